// Package storage defines an N-dimensional dataset, selections in it, and the interface
// that every back end implements to write and read them.
package storage

import (
	"errors"
	"fmt"
)

// ErrState reports a call out of order, such as a transfer before Begin or after Close.
var ErrState = errors.New("call out of order: the sequence is Begin, transfers, End, Close")

// Unsupported returns an error for Check that wraps errors.ErrUnsupported and has only the
// given text.
func Unsupported(format string, args ...any) error { return unsupported(fmt.Sprintf(format, args...)) }

type unsupported string

func (u unsupported) Error() string { return string(u) }
func (unsupported) Unwrap() error   { return errors.ErrUnsupported }

// A Backend stores one dataset under a path, in one file or several.
type Backend interface {
	// Check says why the dataset cannot be stored, without touching any file. The error wraps
	// errors.ErrUnsupported when the dataset is sound and this back end lacks a feature.
	Check(Dataset) error
	// Create starts a new file at path.
	Create(path string) (Writer, error)
	// Open opens an existing file, read-only.
	Open(path string) (Reader, error)
	// Files lists every member file that exists for path: to size, sync, evict and remove.
	Files(path string) ([]string, error)
}

// An Updater is a Backend that can write to a file that it has closed. Write patterns with
// the reopen option need one.
type Updater interface {
	Backend
	// Update opens an existing file. Begin then opens the dataset and keeps its contents.
	Update(path string) (Writer, error)
}

// A Writer takes Begin, any number of WriteSlab calls, End and Close, from one goroutine at
// a time. Nothing is durable until the caller has synced the member files.
type Writer interface {
	// Begin creates the dataset.
	Begin(Dataset) error
	// WriteSlab stores p, packed row-major, at s. It keeps neither argument and leaves p as
	// it is. An empty selection is legal.
	WriteSlab(s Selection, p []byte) error
	// End closes the dataset, writing out what is buffered.
	End() error
	// Close releases the file, whatever failed before. A second call does nothing.
	Close() error
}

// A Reader mirrors Writer. What it returns for elements never written is unspecified.
type Reader interface {
	// Begin opens the dataset.
	Begin(Dataset) error
	// ReadSlab fills p, packed row-major, from s. It keeps neither argument.
	ReadSlab(s Selection, p []byte) error
	// End closes the dataset.
	End() error
	// Close releases the file, whatever failed before. A second call does nothing.
	Close() error
}

// A Recorder takes the timings of a back end that reports its own steps. Scopes nest.
type Recorder interface {
	// Start enters a scope inside the current one.
	Start(name string)
	// Stop leaves the current scope, which must have that name.
	Stop(name string) error
	// Count adds calls and bytes of an operation to the current scope.
	Count(operation string, calls, bytes int64)
}
