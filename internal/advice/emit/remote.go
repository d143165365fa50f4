package emit

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// RemoteOpen returns one line of Python that opens a remote file with a reader's settings. It takes the file's URL from
// the variable url, and fsspec's file system from fs.
func RemoteOpen(s record.ReaderSetting) string {
	file := `url, driver="ros3"`
	switch r := readers.Named(s.For); {
	case s.BlockBytes > 0 || r.Name == readers.BlockCache:
		file = fmt.Sprintf(`fs.open(url, cache_type="blockcache", block_size=%d)`, cmp.Or(s.BlockBytes, r.BlockBytes))
	case r.FileObject:
		file = "fs.open(url)"
	}
	arguments := []string{file}
	if s.PageBufferBytes > 0 {
		arguments = append(arguments, fmt.Sprintf("page_buf_size=%d", s.PageBufferBytes))
	}
	if s.CacheBytes > 0 {
		arguments = append(arguments, fmt.Sprintf("rdcc_nbytes=%d, rdcc_nslots=%d", s.CacheBytes, s.CacheSlots))
	}
	return "f = h5py.File(" + strings.Join(arguments, ", ") + ")\n"
}

// RemoteRewrite returns the command that writes a copy of a file, with flags of rechunk.
func RemoteRewrite(file string, flags []string) string {
	return fmt.Sprintf("h5gauge rechunk %s %s %s\n", operand(file), operand(OutputName(file)), quote.Command(flags))
}
