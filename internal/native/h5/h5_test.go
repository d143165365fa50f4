package h5

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/storage"
)

var byteType = storage.Type{Class: storage.Uint, Size: 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func memoryFile(t *testing.T) *File {
	t.Helper()
	f, err := InMemory(Access{})
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func create(t *testing.T, f *File, d storage.Dataset) *Dataset {
	t.Helper()
	dataset, err := f.CreateDataset(d, Cache{}, FillNever)
	must(t, err)
	t.Cleanup(func() { must(t, dataset.Close()) })
	return dataset
}

func TestCauseOf(t *testing.T) {
	for _, c := range []struct {
		text  string
		errno syscall.Errno
		want  error
	}{
		{"file write failed", syscall.ENOSPC, syscall.ENOSPC},
		{"file read failed: time = now\n, filename = 'a', errno = 5, error message = ...", syscall.ENOENT, syscall.EIO},
		{"file signature not found", syscall.ENOENT, ErrNotHDF5},
		{"unable to lock file, errno = 11, error message = ...", syscall.EAGAIN, ErrLocked},
		{"file is already open for write", 0, ErrMarkedOpen},
		{"unable to lock file, errno = 37, error message = ...", syscall.ENOLCK, ErrNoLocks},
		{"file locking disabled on this file system", syscall.ENOSYS, ErrNoLocks},
	} {
		if got := causeOf(c.text, c.errno); !errors.Is(got, c.want) {
			t.Errorf("%q with errno %d gives %v, want %v", c.text, c.errno, got, c.want)
		}
	}
	if got := causeOf("bad value\nand more", syscall.ENOENT); got.Error() != "libhdf5 says: bad value" {
		t.Errorf("an errno left over from a probe gives %q", got)
	}
}

func TestOpenNamesTheCause(t *testing.T) {
	f := memoryFile(t)
	must(t, WriteColumn(f, "numbers", make([]int64, 1000)))
	image, err := f.Image()
	must(t, err)
	for want, content := range map[error][]byte{
		nil:            image,
		ErrTruncated:   image[:len(image)-100],
		ErrNotHDF5:     []byte(strings.Repeat("text\n", 100)),
		os.ErrNotExist: nil,
	} {
		path := filepath.Join(t.TempDir(), "test.h5")
		if content != nil {
			must(t, os.WriteFile(path, content, 0o644))
		}
		opened, err := Open(path, ReadOnly, Access{})
		if !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
		if err == nil {
			must(t, opened.Close())
			must(t, opened.Close())
		}
	}
}

func TestTypesAreDescribedAsCreated(t *testing.T) {
	f := memoryFile(t)
	for _, name := range strings.Fields("i1 u1 i2 >u2 >i4 u8 f2 >f2 f4 >f8 V4 V7") {
		element, err := storage.ParseType(name)
		must(t, err)
		about, err := create(t, f, storage.Dataset{Name: name, Shape: []int64{3}, Type: element}).Describe()
		if err != nil || about.Type != element || !about.Unallocated {
			t.Errorf("%s is described as %+v, %v", name, about, err)
		}
	}
}

func TestConvertReadsHalfPrecision(t *testing.T) {
	d := create(t, memoryFile(t), storage.Dataset{Name: "half", Shape: []int64{1}, Type: storage.Type{Class: storage.Float, Size: 2}})
	s := storage.Box([]int64{0}, []int64{1})
	must(t, d.Transfer(&s, []byte{0x40, 0x56}, true)) // 100 in IEEE binary16
	must(t, d.Convert(byteType))
	got := []byte{0}
	must(t, d.Transfer(&s, got, false))
	if got[0] != 100 {
		t.Errorf("got %d, want 100", got[0])
	}
}

func TestExtendableChunks(t *testing.T) {
	want := storage.Dataset{
		Name: "/data", Shape: []int64{4, 1000}, Type: byteType, Chunk: []int64{1, 1000}, Extendable: true,
		Filters: []storage.Filter{{ID: storage.Shuffle}, {ID: storage.Gzip, Params: []uint32{3}}, {ID: storage.Fletcher32}},
	}
	f := memoryFile(t)
	d := create(t, f, want)
	row := make([]byte, 1000)
	s := storage.Box([]int64{0, 0}, []int64{1, 1000})
	if err := d.Transfer(&s, row, true); err == nil || !strings.HasPrefix(err.Error(), "write the dataset: ") {
		t.Errorf("writing before Extend gives %v", err)
	}
	must(t, d.Extend(want.Shape))
	s.Start[0] = 2
	must(t, d.Transfer(&s, row, true)) // the same shape, in a new space

	about, err := d.Describe()
	must(t, err)
	described := Description{Dataset: want, File: about.File, TypeName: "uint8", FillNever: true}
	described.Limit = []int64{Unlimited, Unlimited}
	if diff := cmp.Diff(described, about); diff != "" {
		t.Error(diff)
	}
	if stored, err := d.StoredBytes([]int64{2, 0}); stored < 1 || stored > 100 || err != nil {
		t.Errorf("a chunk of zeros takes %d bytes, %v", stored, err)
	}
	if stored, err := d.StoredBytes([]int64{1, 0}); stored != 0 || err != nil {
		t.Errorf("a chunk never written takes %d bytes, %v", stored, err)
	}
}

// roundTrip stores values as a column, and the first as its attribute.
func roundTrip[T Value](t *testing.T, wantBytes int64, values ...T) {
	t.Helper()
	f := memoryFile(t)
	must(t, WriteColumn(f, "column", values))
	must(t, SetAttribute(f, "column", "first", values[0]))
	if got, err := Attribute[T](f, "column", "first"); err != nil || got != values[0] {
		t.Errorf("the attribute is %v, %v; want %v", got, err, values[0])
	}

	rows := int64(len(values))
	budget := wantBytes
	if _, err := ReadColumn[T](f, "column", rows-1, &budget); err == nil || !strings.Contains(err.Error(), "its table has") {
		t.Errorf("expecting fewer rows gives %v", err)
	}
	got, err := ReadColumn[T](f, "column", rows, &budget)
	if err != nil || !slices.Equal(got, values) || budget != 0 {
		t.Errorf("got %v, %v, with %d bytes to spare; want %v", got, err, budget, values)
	}
	budget = wantBytes - 1
	if _, err := ReadColumn[T](f, "column", rows, &budget); err == nil || !strings.Contains(err.Error(), "more data") {
		t.Errorf("a short budget gives %v", err)
	}
}

func TestColumnsAndAttributes(t *testing.T) {
	roundTrip[int64](t, 16, 1<<62+1, -5)
	roundTrip(t, 24, 0.1, -2, 1e300)
	roundTrip(t, 15, "café", "", " a ")
	roundTrip(t, 2, "", "")
}

func TestColumnChunksAreEqual(t *testing.T) {
	const full = columnChunkBytes / 8
	for rows, want := range map[int64]int64{1: 1, full: full, full + 1: full/2 + 1, 3 * full: full} {
		if got := columnChunk(rows, 8); got != want {
			t.Errorf("%d rows get chunks of %d, want %d", rows, got, want)
		}
	}
}
