package rewrite

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"errors"
	"io"
	"os"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// appendTrailer copies the last bytes of the input, which lie past the end of the HDF5 file proper, to the end of
// the output. The library never reads them, but another program may.
func appendTrailer(output, input string, length int64) error {
	if length == 0 {
		return nil
	}
	in, err := os.Open(input)
	if err != nil {
		return err
	}
	defer in.Close() //nolint:errcheck // read-only
	if _, err := in.Seek(-length, io.SeekEnd); err != nil {
		return err
	}
	out, err := os.OpenFile(output, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return err
	}
	_, err = io.CopyN(out, in, length)
	return cmp.Or(err, out.Close())
}

// compareEnds compares the user blocks of two files, and the bytes after their ends.
func compareEnds(first, second string, ends h5.Ends) error {
	want, err := digestEnds(first, ends)
	if err != nil {
		return inInput(err)
	}
	got, err := digestEnds(second, ends)
	if err == nil && !bytes.Equal(want, got) {
		return errors.New("the user block or the bytes after the end differ")
	}
	return err
}

func digestEnds(filename string, ends h5.Ends) ([]byte, error) {
	file, err := os.Open(filename)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	hash := sha256.New()
	if _, err := io.CopyN(hash, file, ends.UserBlockBytes); err != nil {
		return nil, err
	}
	if _, err := file.Seek(-ends.TrailingBytes, io.SeekEnd); err != nil {
		return nil, err
	}
	_, err = io.Copy(hash, file)
	return hash.Sum(nil), err
}
