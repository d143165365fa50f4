package rewrite

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// copyExtraBytes copies the parts of the input that the library never reads, but another program may: the user
// block, for which the library has left room, and the bytes after the end of the HDF5 file proper.
func copyExtraBytes(out *os.File, input string, extra h5.ExtraBytes) error {
	in, err := openSeekable(input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // read-only
	if _, err := io.CopyN(out, in, extra.UserBlockBytes); err != nil {
		return err
	}
	_, inErr := in.Seek(-extra.TrailingBytes, io.SeekEnd)
	_, outErr := out.Seek(0, io.SeekEnd)
	if err := cmp.Or(inErr, outErr); err != nil {
		return err
	}
	_, err = io.CopyN(out, in, extra.TrailingBytes)
	return err
}

// compareExtraBytes compares the user blocks of two files, and the bytes after their ends.
func compareExtraBytes(first, second string, extra h5.ExtraBytes) error {
	want, err := digestExtraBytes(first, extra)
	if err != nil {
		return asInputError(err)
	}
	got, err := digestExtraBytes(second, extra)
	if err == nil && !bytes.Equal(want, got) {
		return errors.New("the user block or the bytes after the end of the HDF5 data differ")
	}
	return err
}

func digestExtraBytes(filename string, extra h5.ExtraBytes) ([]byte, error) {
	file, err := openSeekable(filename)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	hash := sha256.New()
	if _, err := io.CopyN(hash, file, extra.UserBlockBytes); err != nil {
		return nil, err
	}
	if _, err := file.Seek(-extra.TrailingBytes, io.SeekEnd); err != nil {
		return nil, err
	}
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}

// openSeekable opens a file, which may be remote, for reading from any place.
func openSeekable(name string) (io.ReadSeekCloser, error) {
	file, err := remote.Open(name)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return struct {
		io.ReadSeeker
		io.Closer
	}{io.NewSectionReader(file, 0, info.Size()), file}, nil
}
