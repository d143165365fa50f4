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
	bigEndian := storage.Type{Class: storage.Int, Size: 4, BigEndian: true}
	odd := storage.Type{Class: storage.Opaque, Size: 7}
	deep := append(slices.Repeat([]int64{1}, storage.MaxRank-4), 3, 2, 4, 3)
	filters := []storage.Filter{
		{ID: storage.Shuffle},
		{ID: storage.Gzip, Params: []uint32{1}},
		{ID: storage.Fletcher32},
	}
	return map[string]storage.Dataset{
		"rank 1":       {Shape: []int64{5003}, Type: storage.Type{Class: storage.Uint, Size: 1}},
		"rank 32":      {Shape: deep, Type: float(2)},
		"contiguous":   {Shape: []int64{13, 17, 19}, Type: float(8)},
		"large":        {Shape: []int64{700, 1001}, Type: float(4), Chunk: []int64{600, 1000}},
		"ragged":       {Shape: []int64{13, 17, 19}, Type: bigEndian, Chunk: []int64{4, 17, 5}},
		"odd elements": {Shape: []int64{31, 9}, Type: odd, Chunk: []int64{8, 2}},
		"extendable":   {Shape: []int64{11, 23}, Type: int16Type, Chunk: []int64{16, 5}, Extendable: true},
		"filtered":     {Shape: []int64{40, 30}, Type: float(4), Chunk: []int64{16, 16}, Filters: filters},
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func refused(t *testing.T, what string, err error) {
	t.Helper()
	if err == nil {
		t.Errorf("no error for %s", what)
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

// A session is a Writer or a Reader.
type session interface {
	Begin(storage.Dataset) error
	End() error
	Close() error
}

// open opens path with one of a back end's methods. The file is closed when the test ends, at the latest.
func open[S session](t *testing.T, method func(path string) (S, error), path string) S {
	t.Helper()
	s, err := method(path)
	must(t, err)
	t.Cleanup(func() { _ = s.Close() }) // only a test that failed or skipped has left it open
	return s
}

func finish(t *testing.T, s session) {
	t.Helper()
	must(t, s.End())
	must(t, s.Close())
}

// write stores new values at the selections, and in the mirror.
func write(t *testing.T, w storage.Writer, m *mirror, selections ...storage.Selection) {
	t.Helper()
	for _, s := range selections {
		p := m.overwrite(s)
		given := slices.Clone(p)
		must(t, w.WriteSlab(s, given))
		if !bytes.Equal(given, p) {
			t.Fatal("WriteSlab changed its buffer")
		}
	}
}

// verify checks that r reads what the mirror holds at the selections.
func verify(t *testing.T, r storage.SlabReader, m *mirror, selections ...storage.Selection) {
	t.Helper()
	for _, s := range selections {
		want := m.read(s)
		got := make([]byte, len(want))
		must(t, r.ReadSlab(s, got))
		if !bytes.Equal(got, want) {
			t.Errorf("reading %+v gives other bytes than were written", s)
		}
	}
}

// verifyFile is verify for a closed file, and ends with the whole dataset.
func verifyFile(t *testing.T, b storage.Backend, path string, m *mirror, selections ...storage.Selection) {
	t.Helper()
	r := open(t, b.Open, path)
	must(t, r.Begin(m.dataset))
	verify(t, r, m, selections...)
	verify(t, r, m, whole(m.dataset))
	finish(t, r)
}

// roundTrip writes overlapping selections to a new file, updates it if the back end can, and reads it back.
func roundTrip(t *testing.T, b storage.Backend, d storage.Dataset) {
	path := scratch(t)
	m := newMirror(d)

	w := open(t, b.Create, path)
	must(t, w.Begin(d))
	write(t, w, m, m.selections(3)...)
	write(t, w, m, whole(d))
	write(t, w, m, m.selections(12)...)
	finish(t, w)

	if updater, ok := b.(storage.Updater); ok {
		w := open(t, updater.Update, path)
		must(t, w.Begin(d))
		write(t, w, m, m.selections(6)...)
		finish(t, w)
	}
	verifyFile(t, b, path, m, m.selections(18)...)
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

func badCalls(t *testing.T, b storage.Backend) {
	path := scratch(t)
	if r, err := b.Open(path); err == nil {
		t.Error("Open succeeds on a missing file")
		must(t, r.Close())
	}
	w := open(t, b.Create, path)
	misuse(t, w, w.WriteSlab)
	r := open(t, b.Open, path)
	misuse(t, r, r.ReadSlab)
}

// misuse checks that s refuses malformed transfers and calls out of order.
func misuse(t *testing.T, s session, transfer func(storage.Selection, []byte) error) {
	all := whole(small)
	outside := storage.Box([]int64{0, 1}, small.Shape)
	flat := storage.Box([]int64{0}, []int64{small.Elements()})
	p := make([]byte, small.Bytes())

	refused(t, "a transfer before Begin", transfer(all, p))

	must(t, s.Begin(small))
	refused(t, "a short buffer", transfer(all, p[1:]))
	refused(t, "a selection outside the dataset", transfer(outside, p))
	refused(t, "a selection of another rank", transfer(flat, p))
	must(t, transfer(all, p))

	must(t, s.End())
	refused(t, "a transfer after End", transfer(all, p))

	must(t, s.Close())
	must(t, s.Close())
	refused(t, "a transfer after Close", transfer(all, p))
	refused(t, "Begin after Close", s.Begin(small))
}

// memberFiles checks that Files lists exactly what the back end made, and that Close without End leaves no
// descriptor open.
func memberFiles(t *testing.T, b storage.Backend) {
	path := scratch(t)
	if files, err := b.Files(path); err != nil || len(files) > 0 {
		t.Errorf("before Create, Files gives %v, %v", files, err)
	}
	w, err := b.Create(path)
	must(t, err)
	must(t, w.Begin(small))
	must(t, w.WriteSlab(whole(small), make([]byte, small.Bytes())))
	must(t, w.Close())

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
