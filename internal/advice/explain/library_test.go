package explain

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// readWith returns the question about reading d with a library's defaults.
func readWith(t *testing.T, library string, d storage.Dataset, reads ...string) *Question {
	t.Helper()
	q, err := NewQuestion(d, nil, hdf5io.Options{}, 1)
	must(t, err)
	q.Library, err = reader.Parse(library)
	must(t, err)
	must(t, q.SetPatterns(nil, patterns(t, reads...)))
	return &q
}

func TestFlagsWinOverTheLibrarysCache(t *testing.T) {
	large := layout([]int64{10, 5 << 20}, []int64{1, 5 << 20})
	for options, want := range map[hdf5io.Options]string{
		{}:                               "64M/4133 64M/1009 64M/4133 64M/1000",
		{CacheSlots: 7}:                  "64M/7 64M/7 64M/7 64M/7",
		{CacheBytes: units.MiB}:          "1M/4133 1M/1009 1M/4133 1M/1000",
		{CacheBytes: -1, CacheSlots: 11}: "0/11 0/11 0/11 0/11",
	} {
		q := Question{Library: reader.Library{Name: reader.NetCDF}, Options: options}
		var got []string
		for _, library := range append([]reader.Library{q.Library}, q.Library.Others()...) {
			bytes, slots := q.withLibrary(library).CacheFor(large)
			got = append(got, fmt.Sprintf("%s/%d", units.Size(bytes), slots))
		}
		if strings.Join(got, " ") != want {
			t.Errorf("%+v: got %v, want %s", options, got, want)
		}
	}
}

func TestVerdictNamesTheVersionsThatDiffer(t *testing.T) {
	tiles := layout([]int64{250, 64, 128}, []int64{1, 32, 32})
	maps := layout([]int64{30, 256, 256}, []int64{1, 256, 256})
	large := layout([]int64{4, 1 << 19}, []int64{1, 1 << 19})
	const series = ":,1,1 count=32"
	for _, c := range []struct {
		library         string
		dataset         storage.Dataset
		read            string
		holds, differs  string
		otherHasFinding bool
	}{
		{"netcdf", tiles, series, "netCDF up to 4.9.2", "netCDF 4.9.3 and later", true},
		{"netcdf:4.10", tiles, series, "netCDF 4.9.3 and later", "netCDF up to 4.9.2", false},
		{"netcdf", maps, "1,:,:", "every version of netCDF", "", false},
		{"netcdf", maps, "1,:,: reopen", "netCDF up to 4.9.0", "netCDF 4.9.1 and later", false},
		{"hdf5:1.14", large, "1,32768", "HDF5 up to 1.14", "HDF5 2.0 and later", false},
	} {
		e, _ := answer(t, readWith(t, c.library, c.dataset, c.read))
		p := e.Patterns[0]
		var other record.OtherVersion
		if len(p.OtherVersions) > 0 {
			other = p.OtherVersions[0]
		}
		if p.HoldsFor != c.holds || other.Versions != c.differs || c.otherHasFinding && other.Cause == "" {
			t.Errorf("%s, '%s': it holds for %s, and not for %+v", c.library, c.read, p.HoldsFor, p.OtherVersions)
		}
	}
}

func TestNetCDFMakesACallForEachBoxOfABatch(t *testing.T) {
	for library, want := range map[string]int64{"hdf5": 2, "netcdf": 100} {
		q := readWith(t, library, layout([]int64{10000}, nil), "1 walk=random count=100 batch=50")
		if got := q.Accesses[0].Sequence.Totals().Reads; got != want {
			t.Errorf("%s makes %d calls, want %d", library, got, want)
		}
	}
}

func TestACopyNeedsNoFilterToBeExplained(t *testing.T) {
	const unknown = 40000
	for _, c := range []struct {
		stored storage.Filter
		note   string
		usable bool
	}{
		{storage.Filter{ID: unknown, Params: []uint32{1, 2}, Stored: true}, "compress as the file does", false},
		{storage.Filter{ID: storage.ScaleOffset, Params: []uint32{0, 2, 1000}, Stored: true}, "lossy", true},
	} {
		file := halfWritten(t)
		file.Filters = []storage.Filter{c.stored}
		rechunked := file.Dataset
		rechunked.Chunk = []int64{1, 500}
		q := ask(t, rechunked, file)
		must(t, q.SetPatterns(nil, nil))
		_, notes := answer(t, q)
		said := slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, c.note) })
		if !said || (q.CheckData() == nil) != c.usable {
			t.Errorf("%+v: the notes are %q, and the data: %v", c.stored, notes, q.CheckData())
		}
	}
}

func TestADescribedDatasetNeedsNoFilter(t *testing.T) {
	d := layout([]int64{10, 1000}, []int64{1, 1000})
	filters, err := storage.ParseFilters("blosc2")
	must(t, err)
	d.Filters = filters
	if _, installed := h5.FilterAvailable(storage.Blosc2); installed {
		t.Skip("blosc2 is installed")
	}
	_, notes := answer(t, readWith(t, "hdf5", d))
	if !strings.Contains(strings.Join(notes, " "), "compress as with shuffle,gzip:1") {
		t.Errorf("the notes are %q", notes)
	}
}
