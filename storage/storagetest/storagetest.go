// Package storagetest is the conformance suite for a storage.Backend.
package storagetest

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

// Run checks b against the contracts of package storage, in temporary folders. It leaves
// out the datasets that b.Check calls unsupported, and fails if that is all of them.
func Run(t *testing.T, b storage.Backend) {
	t.Helper()
	supported := 0
	for name, d := range datasets() {
		t.Run(name, func(t *testing.T) {
			err := b.Check(d)
			if errors.Is(err, errors.ErrUnsupported) {
				t.Skip(err)
			}
			must(t, err)
			supported++
			roundTrip(t, b, d)
		})
	}
	if supported == 0 {
		t.Fatal("the back end supports none of the datasets")
	}
	t.Run("bad datasets", func(t *testing.T) { badDatasets(t, b) })
	t.Run("bad calls", func(t *testing.T) { badCalls(t, b) })
	t.Run("files", func(t *testing.T) { memberFiles(t, b) })
}

var (
	int16Type = storage.Type{Class: storage.Int, Size: 2}
	small     = storage.Dataset{Shape: []int64{6, 5}, Type: int16Type}
)

func datasets() map[string]storage.Dataset {
	float := func(size int64) storage.Type { return storage.Type{Class: storage.Float, Size: size} }
	deep := append(slices.Repeat([]int64{1}, storage.MaxRank-4), 3, 2, 4, 3)
	return map[string]storage.Dataset{
		"rank 1":       {Shape: []int64{5003}, Type: storage.Type{Class: storage.Uint, Size: 1}},
		"rank 32":      {Shape: deep, Type: float(2)},
		"contiguous":   {Shape: []int64{13, 17, 19}, Type: float(8)},
		"large":        {Shape: []int64{700, 1001}, Type: float(4), Chunk: []int64{600, 1000}},
		"ragged":       {Shape: []int64{13, 17, 19}, Type: storage.Type{Class: storage.Int, Size: 4, BigEndian: true}, Chunk: []int64{4, 17, 5}},
		"odd elements": {Shape: []int64{31, 9}, Type: storage.Type{Class: storage.Opaque, Size: 7}, Chunk: []int64{8, 2}},
		"extendable":   {Shape: []int64{11, 23}, Type: int16Type, Chunk: []int64{16, 5}, Extendable: true},
		"filtered": {Shape: []int64{40, 30}, Type: float(4), Chunk: []int64{16, 16},
			Filters: []storage.Filter{{ID: storage.Shuffle}, {ID: storage.Gzip, Params: []uint32{1}}, {ID: storage.Fletcher32}}},
	}
}

func must(t *testing.T, errs ...error) {
	t.Helper()
	if err := errors.Join(errs...); err != nil {
		t.Fatal(err)
	}
}

// scratch returns a path in a folder whose name trips naive handling.
func scratch(t *testing.T) string {
	dir := filepath.Join(t.TempDir(), "a%sb 50%d:é")
	must(t, os.Mkdir(dir, 0o755))
	return filepath.Join(dir, "test.h5")
}

func whole(d storage.Dataset) storage.Selection {
	return storage.Box(make([]int64, len(d.Shape)), d.Shape)
}

func roundTrip(t *testing.T, b storage.Backend, d storage.Dataset) {
	path, m := scratch(t), newMirror(d)
	write := func(open func(string) (storage.Writer, error), selections []storage.Selection) {
		w, err := open(path)
		must(t, err)
		must(t, w.Begin(d))
		for _, s := range selections {
			p := m.overwrite(s)
			given := slices.Clone(p)
			must(t, w.WriteSlab(s, given))
			if !bytes.Equal(given, p) {
				t.Fatal("WriteSlab changed its buffer")
			}
		}
		must(t, w.End(), w.Close())
	}
	write(b.Create, slices.Concat(m.selections(3), []storage.Selection{whole(d)}, m.selections(12)))
	if updater, ok := b.(storage.Updater); ok {
		write(updater.Update, m.selections(6))
	}

	r, err := b.Open(path)
	must(t, err)
	must(t, r.Begin(d))
	for _, s := range append(m.selections(18), whole(d)) {
		want := m.read(s)
		got := make([]byte, len(want))
		must(t, r.ReadSlab(s, got))
		if !bytes.Equal(got, want) {
			t.Errorf("reading %+v gives other bytes than were written", s)
		}
	}
	must(t, r.End(), r.Close())
}

func badDatasets(t *testing.T, b storage.Backend) {
	for name, d := range map[string]storage.Dataset{
		"no shape":    {Type: int16Type},
		"no type":     {Shape: []int64{4}},
		"zero extent": {Shape: []int64{4, 0}, Type: int16Type},
		"overflow":    {Shape: []int64{1 << 40, 1 << 40}, Type: int16Type},
		"chunk rank":  {Shape: []int64{4, 4}, Type: int16Type, Chunk: []int64{2}},
	} {
		if b.Check(d) == nil {
			t.Errorf("Check accepts a dataset with %s", name)
		}
	}
}

type session interface {
	Begin(storage.Dataset) error
	End() error
	Close() error
}

func badCalls(t *testing.T, b storage.Backend) {
	path := scratch(t)
	if r, err := b.Open(path); err == nil {
		t.Error("Open succeeds on a missing file")
		must(t, r.Close())
	}
	misuse := func(s session, transfer func(storage.Selection, []byte) error) {
		all, p := whole(small), make([]byte, small.Bytes())
		refused := func(what string, err error) {
			if err == nil {
				t.Errorf("no error for %s", what)
			}
		}
		refused("a transfer before Begin", transfer(all, p))
		must(t, s.Begin(small))
		refused("a short buffer", transfer(all, p[1:]))
		refused("a selection outside the dataset", transfer(storage.Box([]int64{0, 1}, small.Shape), p))
		refused("a selection of another rank", transfer(storage.Box([]int64{0}, []int64{small.Elements()}), p))
		must(t, transfer(all, p), s.End())
		refused("a transfer after End", transfer(all, p))
		must(t, s.Close(), s.Close())
		refused("a transfer after Close", transfer(all, p))
		refused("Begin after Close", s.Begin(small))
	}
	w, err := b.Create(path)
	must(t, err)
	misuse(w, w.WriteSlab)
	r, err := b.Open(path)
	must(t, err)
	misuse(r, r.ReadSlab)
}

// memberFiles also checks that Close without End leaves no descriptor open.
func memberFiles(t *testing.T, b storage.Backend) {
	path := scratch(t)
	if files, err := b.Files(path); err != nil || len(files) > 0 {
		t.Errorf("before Create, Files gives %v, %v", files, err)
	}
	w, err := b.Create(path)
	must(t, err)
	must(t, w.Begin(small), w.WriteSlab(whole(small), make([]byte, small.Bytes())), w.Close())

	files, err := b.Files(path)
	must(t, err)
	entries, err := os.ReadDir(filepath.Dir(path))
	must(t, err)
	var present []string
	for _, entry := range entries {
		present = append(present, filepath.Join(filepath.Dir(path), entry.Name()))
	}
	if !slices.Equal(slices.Sorted(slices.Values(files)), present) {
		t.Errorf("Files gives %q, but the folder holds %q", files, present)
	}
	descriptors, err := filepath.Glob("/proc/self/fd/*")
	must(t, err)
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); slices.Contains(present, target) {
			t.Errorf("%s is still open after Close", target)
		}
	}
}
