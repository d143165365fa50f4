package h5

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// inputs maps each file name that Distrust has marked to its *isolate.Input.
var inputs sync.Map

// inputAt returns nil for a file that is not marked.
func inputAt(filename string) *isolate.Input {
	known, _ := inputs.Load(filename)
	input, _ := known.(*isolate.Input)
	return input
}

// Distrust marks a user's file. From then on, every call on a file of that name tells the supervisor which
// file to blame for a crash or a hang.
func Distrust(filename string) { inputs.LoadOrStore(filename, &isolate.Input{Name: filename}) }

// IsHDF5 reports whether an existing regular file is HDF5. An unreadable file counts as HDF5, so that
// nobody overwrites it. It looks for the
// signature without the library, at the start and after each possible size of user block.
func IsHDF5(filename string) bool {
	const signature = "\x89HDF\r\n\x1a\n"
	f, err := os.Open(filename)
	if err != nil {
		return true
	}
	defer f.Close() //nolint:errcheck // read-only
	found := make([]byte, len(signature))
	for offset := int64(0); ; offset = max(2*offset, 512) {
		if _, err := f.ReadAt(found, offset); err != nil {
			return !errors.Is(err, io.EOF)
		}
		if string(found) == signature {
			return true
		}
	}
}

// IsNetCDF3 reports whether filename is a regular file in one of the three variants of netCDF-3.
func IsNetCDF3(filename string) bool {
	if info, err := remote.Stat(filename); err != nil || !info.Mode().IsRegular() { // opening a pipe would wait
		return false
	}
	f, err := remote.Open(filename)
	if err != nil {
		return false
	}
	defer f.Close() //nolint:errcheck // read-only
	head, _ := io.ReadAll(io.NewSectionReader(f, 0, 4))
	return slices.Contains([]string{"CDF\x01", "CDF\x02", "CDF\x05"}, string(head))
}
