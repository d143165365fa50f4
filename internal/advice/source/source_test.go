package source

import (
	"bytes"
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

var oneByte = storage.Type{Class: storage.Uint, Size: 1}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// usersFile has a colon in its name. /counting holds 0 to 11, and the first half of /g/half is written.
func usersFile(t *testing.T) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "my: data.h5")
	file, err := h5.Open(path, h5.Create, h5.Access{})
	must(t, err)
	must(t, file.CreateGroup("g"))
	add := func(d storage.Dataset, written []int64) {
		d.Type = oneByte
		dataset, err := file.CreateDataset(d, h5.Cache{}, h5.FillIfSet)
		must(t, err)
		if written != nil {
			box := storage.Box(make([]int64, len(written)), written)
			values := make([]byte, box.Elements())
			for i := range values {
				values[i] = byte(i)
			}
			must(t, dataset.Transfer(&box, values, true))
		}
		must(t, dataset.Close())
	}
	add(storage.Dataset{Name: "counting", Shape: []int64{3, 4}}, []int64{3, 4})
	add(storage.Dataset{Name: "g/half", Shape: []int64{1000}, Chunk: []int64{10}}, []int64{500})
	add(storage.Dataset{Name: "un:written", Shape: []int64{5}}, nil)
	must(t, file.Close())
	return path
}

func inspect(t *testing.T, operand string) *Source {
	t.Helper()
	s, err := Inspect(operand)
	must(t, err)
	return s
}

func TestInspect(t *testing.T) {
	path := usersFile(t)
	if s := inspect(t, path); s.Name != "/g/half" || !strings.Contains(s.Choice, "the largest of 3 datasets") {
		t.Errorf("with no name: %+v", s)
	}
	if s := inspect(t, path+":un:written"); s.Name != "/un:written" || s.File != path || s.Choice != "" {
		t.Errorf("with colons on both sides: %+v", s)
	}
	for name, want := range map[string]string{"COUNTNG": "/counting", "half": "/g/half", "g": "/g/half", "unwritten": "/un:written"} {
		if _, err := Inspect(path + ":" + name); err == nil || !strings.Contains(err.Error(), "nearest names are "+want) {
			t.Errorf("%s: got %v, want %s first", name, err, want)
		}
	}
}

func TestUnusableDatasets(t *testing.T) {
	array := storage.Dataset{Shape: []int64{4}, Type: oneByte}
	plugin := storage.Dataset{Shape: []int64{4}, Type: oneByte, Chunk: []int64{2}, Filters: []storage.Filter{{ID: 40000}}}
	for want, d := range map[string]h5.Description{
		"variable-length": {Dataset: array, VariableLength: true},
		"virtual":         {Dataset: array, Virtual: true},
		"external":        {Dataset: array, External: true},
		"scalar":          {},
		"empty":           {Dataset: storage.Dataset{Shape: []int64{0}, Type: oneByte}},
		"filter 40000":    {Dataset: plugin},
	} {
		s := Source{Description: d}
		err := cmp.Or(checkLayout(&d), s.CheckReadable())
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSurvey(t *testing.T) {
	path := usersFile(t)
	half, err := inspect(t, path+":g/half").Survey()
	must(t, err)
	if half.Written < 0.4 || half.Written > 0.6 || half.Ratio != 1 {
		t.Errorf("half written: %+v", half)
	}
	none, err := inspect(t, path+":un:written").Survey()
	must(t, err)
	if none.Unwritten() != "over 99%" || none.Ratio != 0 {
		t.Errorf("never written: %+v", none)
	}
}

func TestIndex(t *testing.T) {
	index, err := inspect(t, usersFile(t)+":g/half").NewIndex()
	must(t, err)
	defer index.Close()
	must(t, index.Open())
	index.Traffic()
	for _, c := range []struct {
		origin, stored int64
		reads          bool
	}{{490, 10, true}, {480, 10, false}, {500, 0, false}} {
		stored, err := index.StoredBytes([]int64{c.origin})
		must(t, err)
		if read, _ := index.Traffic(); stored != c.stored || (read > 0) != c.reads {
			t.Errorf("got %d bytes stored and %d read, want %+v", stored, read, c)
		}
	}
}

func TestField(t *testing.T) {
	path := usersFile(t)
	s := inspect(t, path+":counting")
	for name, c := range map[string]struct {
		shape, start, extent []int64
		element              storage.Type
		want                 []byte
	}{
		"the same shape": {[]int64{3, 4}, []int64{1, 1}, []int64{2, 2}, oneByte, []byte{5, 6, 9, 10}},
		"a larger one":   {[]int64{6, 4}, []int64{2, 0}, []int64{2, 2}, oneByte, []byte{8, 9, 0, 1}},
		"another rank":   {[]int64{20}, []int64{3}, []int64{11}, oneByte, []byte{3, 4, 5, 6, 7, 8, 9, 10, 11, 0, 1}},
		"another type":   {[]int64{3, 4}, []int64{0, 3}, []int64{1, 1}, storage.Type{Class: storage.Uint, Size: 2}, []byte{3, 0}},
	} {
		got := bytes.Repeat([]byte{0xff}, len(c.want))
		must(t, Field{Source: *s, Shape: c.shape, Type: c.element}.Fill(storage.Box(c.start, c.extent), got))
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}

	must(t, os.Truncate(path, 100))
	err := Field{Source: *s, Shape: s.Shape, Type: s.Type}.Fill(storage.Box([]int64{0, 0}, []int64{1, 1}), make([]byte, 1))
	if !errors.Is(err, ErrUnreadable) {
		t.Errorf("a damaged file gave %v", err)
	}
}
