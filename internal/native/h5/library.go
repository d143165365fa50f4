package h5

// #include "shim.h"
import "C"

import (
	"fmt"
	"sync"

	"github.com/h5gauge/h5gauge/internal/native/lzf"
	"github.com/h5gauge/h5gauge/storage"
)

// Start initialises the library. It refuses one whose version differs from the headers
// that this program was built with, since their types and constants may differ silently.
var Start = sync.OnceValue(func() error {
	// After a failed close, the library's exit handler would crash on the broken file.
	C.H5dont_atexit()
	headers := fmt.Sprintf("%d.%d.%d", C.H5_VERS_MAJOR, C.H5_VERS_MINOR, C.H5_VERS_RELEASE)
	if linked := version(); linked != headers {
		return fmt.Errorf("this program was built with the headers of HDF5 %s but has loaded libhdf5 %s; "+
			"build it again with CGO_CFLAGS and CGO_LDFLAGS naming one copy, or correct LD_LIBRARY_PATH",
			headers, linked)
	}
	var safe C.hbool_t
	C.H5open()
	C.H5is_library_threadsafe(&safe)
	threadSafe = bool(safe)
	if err := useOwnPlugins(); err != nil {
		return err
	}
	if filter := lzf.Filter(); filter != nil { // without liblzf, a plugin may serve
		registerFilter(storage.Filter{ID: storage.LZF}, filter)
	}
	return nil
})

var threadSafe bool

func version() string {
	var major, minor, release C.uint
	C.H5get_libversion(&major, &minor, &release)
	return fmt.Sprintf("%d.%d.%d", major, minor, release)
}

// Info describes the linked library and its defaults.
type Info struct {
	Version                string
	ThreadSafe, Direct     bool
	CacheBytes, CacheSlots int64
	Preemption             float64 // the chunk cache's w0
	SievesChunks           bool    // chunks that bypass the cache go through the sieve buffer
	SieveBytes             int64
}

// Library describes the linked library. It is the zero Info if Start fails.
var Library = sync.OnceValue(func() (info Info) {
	_ = do("query the library", func(c *call) {
		var slots, bytes, sieve C.size_t
		var w0 C.double
		access := c.temp(C.H5Pcreate(C.H5P_CLS_FILE_ACCESS_ID_g))
		check(c, C.H5Pget_cache(access, nil, &slots, &bytes, &w0))
		check(c, C.H5Pget_sieve_buf_size(access, &sieve))
		info = Info{
			Version:      version(),
			ThreadSafe:   threadSafe,
			Direct:       C.H5G_HAS_DIRECT != 0,
			CacheBytes:   int64(bytes),
			CacheSlots:   int64(slots),
			Preemption:   float64(w0),
			SieveBytes:   int64(sieve),
			SievesChunks: C.H5_VERS_MAJOR*100+C.H5_VERS_MINOR >= 201,
		}
	})
	return info
})
