package tune

import (
	"fmt"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func channels() Request {
	return asked("hdf5:1.10", "i2", "1800000,64", "30000,64", "gzip:1", ":,1 step=1800000,16")
}

func TestALayoutThatSparesOtherReadsIsSureOfTheFinal(t *testing.T) {
	q := channels()
	q.Rest = 0.3
	field, _ := drawn(t, typical(t, q))
	e := field[slices.IndexFunc(field, func(e proposal) bool { return e.expected })]
	if worst, found := tradeoff.Worst(q.Dataset, e.Layout); found && worst.Slowdown() > 4 || e.optional || !e.alwaysFinalist {
		t.Errorf("chunk %v is expected to win, and costs %+v", e.Layout.Chunk, worst)
	}
	if e.Seconds*30 > field[0].Seconds {
		t.Errorf("chunk %v takes %g s of %g", e.Layout.Chunk, e.Seconds, field[0].Seconds)
	}
}

func TestAReaderThatFollowsTheChunksKeepsThem(t *testing.T) {
	q := channels()
	q.FollowsChunks = true
	field, rejected := drawn(t, typical(t, q))
	for _, e := range field {
		if !slices.Equal(e.Layout.Chunk, q.Dataset.Chunk) {
			t.Errorf("chunk %v is proposed", e.Layout.Chunk)
		}
	}
	if slices.ContainsFunc(rejected, func(r record.Rejection) bool { return r.Flag == "" }) {
		t.Errorf("the rejections are %+v", rejected)
	}
}

func TestOtherPipelinesAreTriedOnlyWhereTheFilterTakesTheTime(t *testing.T) {
	for rest, want := range map[float64]bool{0: true, 1: true, 10: false} {
		q := asked("hdf5:1.10", "f4", "8,128,128", "1,128,128", "gzip:9", "1,:,:")
		q.Rest = rest
		s := typical(t, q)
		field, _ := drawn(t, s)
		if layout, got := s.filterBound(field); got != want || !slices.Equal(layout.Chunk, q.Dataset.Chunk) {
			t.Errorf("with %g times as long outside, it is %v for chunk %v", rest, got, layout.Chunk)
		}
	}
}

func TestOnlyTheFiltersOfTheProgramsLibraryAreSure(t *testing.T) {
	const blosc = "blosc:codec=zstd:level=1:shuffle=byte"
	for _, c := range []struct{ library, typeName, filters, want string }{
		{"netcdf4", "f4", "gzip:9", "[shuffle,gzip:1 gzip:1 shuffle,gzip:4]"},
		{"h5py", "u1", "gzip:1", "[lzf gzip:4]"},
		{"pandas", "f4", "shuffle,gzip:1", "[" + blosc + " blosc:codec=lz4:level=5:shuffle=byte gzip:1 shuffle,gzip:4]"},
		{"", "u1", "fletcher32,gzip:4", "[fletcher32,gzip:1]"},
		{"", "u1", "gzip:4,fletcher32", "[gzip:1,fletcher32]"},
	} {
		d := storage.Dataset{Type: must(storage.ParseType(c.typeName)), Filters: must(storage.ParseFilters(c.filters))}
		if got := fmt.Sprint(pipelinesFor(d, c.library).sure); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}
