package h5

import (
	"errors"
	"io"
	"os"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/guard"
)

// inputs has the *guard.Input of each name that Distrust was given.
var inputs sync.Map

func inputAt(filename string) *guard.Input {
	known, _ := inputs.Load(filename)
	input, _ := known.(*guard.Input)
	return input
}

// Distrust marks a user's file. From then on, every call on a file of that name tells the supervisor which
// file to blame for a crash or a hang.
func Distrust(filename string) { inputs.LoadOrStore(filename, &guard.Input{Name: filename}) }

// IsHDF5 reports whether an existing regular file is HDF5, or may be since it cannot be read. It looks
// for the signature, at the start and after each size of user block, without the library.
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
