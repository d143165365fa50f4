package hdf5io_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/storage"
)

func ExampleBackend() {
	const path = "example.h5"
	backend := hdf5io.New(hdf5io.Options{Driver: drivers.Stdio{}, CacheBytes: 4 << 20})
	d := storage.Dataset{Name: "letters", Shape: []int64{2, 4}, Type: storage.Type{Class: storage.Uint, Size: 1}, Chunk: []int64{2, 2}}
	w, err := backend.Create(path)
	if err != nil {
		log.Fatal(err)
	}
	written := errors.Join(w.Begin(d), w.WriteSlab(storage.Box([]int64{0, 0}, d.Shape), []byte("abcdefgh")), w.End(), w.Close())

	r, err := backend.Open(path)
	if err != nil {
		log.Fatal(err)
	}
	column := make([]byte, 2)
	read := errors.Join(r.Begin(d), r.ReadSlab(storage.Box([]int64{0, 2}, []int64{2, 1}), column), r.End(), r.Close())
	fmt.Println(string(column), errors.Join(written, read, os.Remove(path)))
	// Output: cg <nil>
}
