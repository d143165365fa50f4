package trace

import (
	"regexp"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
)

// remoteObject matches the name that h5py gives the library for a file object of fsspec.
var remoteObject = regexp.MustCompile(`^<File-like object (HTTP|S3)FileSystem, (.+)>$`)

// RemoteObject returns the URL that a file object reads, and the reader that it is by default. Both are "" for any
// other file.
func RemoteObject(file *record.TracedFile) (url, reader string) {
	parts := remoteObject.FindStringSubmatch(file.Path)
	switch {
	case parts == nil || !IsObject(file):
		return "", ""
	case parts[1] == "S3":
		return "s3://" + parts[2], readers.S3FS
	}
	return parts[2], readers.FSSpec
}
