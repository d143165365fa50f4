package posixio_test

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"testing"

	"github.com/h5gauge/h5gauge/posixio"
	"github.com/h5gauge/h5gauge/storage"
	"github.com/h5gauge/h5gauge/storage/storagetest"
)

func TestConformance(t *testing.T) {
	for _, o := range []posixio.Options{{}, {Direct: true}, {Direct: true, Shared: true}, {Mapped: true}, {Mapped: true, Shared: true}} {
		t.Run(fmt.Sprintf("%+v", o), func(t *testing.T) {
			storagetest.Run(t, posixio.New(o))
			storagetest.RunAbilities(t, posixio.New(o))
		})
	}
}

func TestLayoutOnDisk(t *testing.T) {
	for want, chunk := range map[string][]int64{"abcdefghi": nil, "abdecfghi": {2, 2}} {
		for _, o := range []posixio.Options{{}, {Direct: true}, {Mapped: true}} {
			d := storage.Dataset{Shape: []int64{3, 3}, Type: storage.Type{Class: storage.Uint, Size: 1}, Chunk: chunk}
			path, all := filepath.Join(t.TempDir(), "f"), storage.Box([]int64{0, 0}, d.Shape)
			backend := posixio.New(o)
			w, err := backend.Create(path)
			if err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(w.Begin(d), w.WriteSlab(all, []byte("abcdefghi")), w.Close()); err != nil {
				t.Fatal(err)
			}
			if got, _ := os.ReadFile(path); string(got) != want {
				t.Errorf("chunk %v, %+v: the file holds %q, want %q", chunk, o, got, want)
			}

			truncated := os.Truncate(path, 4)
			r, err := backend.Open(path)
			if err := errors.Join(truncated, err); err != nil {
				t.Fatal(err)
			}
			if err := errors.Join(r.Begin(d), r.ReadSlab(all, make([]byte, 9)), r.Close()); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Errorf("%+v: reading a truncated file gives %v", o, err)
			}
		}
	}
}

func TestAFileThatShrinksUnderItsMappingGivesErrors(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1 << 18}, Type: storage.Type{Class: storage.Uint, Size: 1}}
	path := filepath.Join(t.TempDir(), "f")
	w, err := posixio.New(posixio.Options{Mapped: true}).Create(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := errors.Join(w.Begin(d), os.Truncate(path, 10)); err != nil {
		t.Fatal(err)
	}
	all, p := storage.Box([]int64{0}, d.Shape), make([]byte, d.Bytes())
	for i, err := range []error{w.WriteSlab(all, p), w.(storage.SlabReader).ReadSlab(all, p), w.Close()} {
		if !errors.Is(err, io.ErrUnexpectedEOF) {
			t.Errorf("call %d gives %v", i, err)
		}
	}
}
