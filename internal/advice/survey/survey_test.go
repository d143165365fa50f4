package survey

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// contentsOf builds a file and lists it.
func contentsOf(t *testing.T, build func(*testing.T, *h5.File)) *source.Contents {
	t.Helper()
	path := filepath.Join(t.TempDir(), "f.h5")
	file, err := h5.Open(path, h5.Create, h5.Access{Format: h5.NewestFormat})
	must(t, err)
	build(t, file)
	must(t, file.Close())
	contents, err := source.List(path)
	must(t, err)
	return contents
}

// members returns a builder of datasets, or of attributes on one group, with 8 bytes each.
func members(count int, m h5.Member) func(*testing.T, *h5.File) {
	return func(t *testing.T, file *h5.File) {
		must(t, file.CreateGroup("g"))
		for i := range count {
			m.Name = fmt.Sprint("m", i)
			must(t, file.CreateMember(m, make([]byte, 8)))
		}
	}
}

// written returns a builder of one dataset of bytes that is written whole.
func written(shape, chunk []int64) func(*testing.T, *h5.File) {
	return func(t *testing.T, file *h5.File) {
		d := storage.Dataset{Name: "d", Shape: shape, Chunk: chunk, Type: storage.Type{Class: storage.Uint, Size: 1}}
		dataset, err := file.CreateDataset(d, h5.Cache{}, h5.FillIfSet)
		must(t, err)
		all := storage.Box(make([]int64, len(shape)), shape)
		must(t, dataset.Transfer(&all, make([]byte, d.Bytes()), true))
		must(t, dataset.Close())
	}
}

func TestEachCauseIsFoundFromItsThresholdOn(t *testing.T) {
	dataset := h5.Member{Kind: h5.DatasetMember}
	attribute := h5.Member{Kind: h5.AttributeMember, Holder: "g"}
	for name, c := range map[string]struct {
		build func(*testing.T, *h5.File)
		cause string
		says  []string
	}{
		"999 datasets":    {build: members(999, dataset)},
		"1000 datasets":   {members(1000, dataset), "many-small-datasets", []string{"1,000 small datasets, of 8 B", "7.8 KiB of data"}},
		"999 attributes":  {build: members(999, attribute)},
		"1000 attributes": {members(1000, attribute), "many-attributes", []string{"/g has 1,000 attributes"}},
		"499 tiny chunks": {build: written([]int64{499, 64}, []int64{1, 64})},
		"500 tiny chunks": {written([]int64{500, 64}, []int64{1, 64}), "tiny-chunks", []string{"500 chunks of 64 B", "to 256,64"}},
		"tiny tiles":      {build: written([]int64{500, 64}, []int64{1, 32})},
		"chunks of 1 KiB": {build: written([]int64{500, 1024}, []int64{1, 1024})},
	} {
		t.Run(name, func(t *testing.T) {
			var e record.Explanation
			must(t, Examine(contentsOf(t, c.build), &e))
			var causes, text string
			for _, f := range e.Findings {
				causes += fmt.Sprint(f.Cause)
				text += f.Text
			}
			lacking := slices.ContainsFunc(c.says, func(part string) bool { return !strings.Contains(text, part) })
			if causes != c.cause || lacking {
				t.Errorf("found %q: %s", causes, text)
			}
		})
	}
}

func TestDatasetsAreListedWithWhatTheyStore(t *testing.T) {
	for want, chunk := range map[string][]int64{"/d contiguous 0 100": nil, "/d chunked 4 120": {30}} {
		row := Datasets(contentsOf(t, written([]int64{100}, chunk)))[0]
		if got := fmt.Sprintf("%s %s %d %d", row.Name, row.Storage, row.StoredChunks, row.StoredBytes); got != want || row.Estimated {
			t.Errorf("got %+v, want %s", row, want)
		}
	}
}

func TestReadingCostsACallForEachChunkBesideTheIndex(t *testing.T) {
	contents := contentsOf(t, written([]int64{500, 64}, []int64{1, 64}))
	total, err := readingCost(contents.Datasets)
	if err != nil || total.calls <= 500 || total.calls > 550 || total.bytes <= 32000 || total.bytes > 64000 {
		t.Errorf("reading takes %v, %v", total, err)
	}
}
