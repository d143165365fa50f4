package posixio_test

import (
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/h5gauge/h5gauge/posixio"
	"github.com/h5gauge/h5gauge/storage"
)

// A chunked file is its chunks, one after the other.
func ExampleBackend() {
	const path = "example.bin"
	d := storage.Dataset{Shape: []int64{2, 4}, Type: storage.Type{Class: storage.Uint, Size: 1}, Chunk: []int64{2, 2}}
	w, err := posixio.New(posixio.Options{}).Create(path)
	if err != nil {
		log.Fatal(err)
	}
	err = errors.Join(w.Begin(d), w.WriteSlab(storage.Box([]int64{0, 0}, d.Shape), []byte("abcdefgh")), w.End(), w.Close())
	stored, readErr := os.ReadFile(path)
	fmt.Println(string(stored), errors.Join(err, readErr, os.Remove(path)))
	// Output: abefcdgh <nil>
}
