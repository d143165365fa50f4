// Package reader knows what the library of the user's program does unless it is told otherwise:
// above all, which chunk cache it gives a dataset.
package reader

import (
	"cmp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// The names of the libraries.
const (
	HDF5   = "hdf5"   // libhdf5, and what keeps its defaults: h5py, h5netcdf
	NetCDF = "netcdf" // netCDF-C, and what is built on it: netCDF4, NCO, CDO
)

// A Library is what the user's program reads and writes with. The zero value is the libhdf5 that
// this program is linked to.
type Library struct {
	Name    string  // HDF5 or NetCDF
	Version Version // zero if the user gave none
}

// A Version is a release's major, minor and patch number.
type Version [3]int

// A versionRange is a range of versions with the same defaults. It ends where the next begins.
type versionRange struct {
	first                  Version
	from, to               string // in words; the oldest range has no start, and the newest no end
	cacheBytes, cacheSlots int64
	sievesChunks           bool
	probeBytes             int64
}

// versionRanges lists the ranges of each library, oldest first.
var versionRanges = map[string][]versionRange{
	HDF5: {
		{first: Version{1, 8, 0}, to: "1.14", cacheBytes: units.MiB, cacheSlots: 521},
		{first: Version{2, 0, 0}, from: "2.0", to: "2.0", cacheBytes: 8 * units.MiB, cacheSlots: 8191},
		{first: Version{2, 1, 0}, from: "2.1", cacheBytes: 8 * units.MiB, cacheSlots: 8191, sievesChunks: true},
	},
	NetCDF: {
		{
			first: Version{4, 6, 3}, to: "4.7.3",
			cacheBytes: 4 * units.MiB, cacheSlots: 1009, probeBytes: 4 * units.KiB,
		},
		{
			first: Version{4, 7, 4}, from: "4.7.4", to: "4.9.0",
			cacheBytes: 16 * units.MiB, cacheSlots: 4133, probeBytes: 4 * units.KiB,
		},
		{
			first: Version{4, 9, 1}, from: "4.9.1", to: "4.9.2",
			cacheBytes: 16 * units.MiB, cacheSlots: 4133, probeBytes: 4 * units.MiB,
		},
		{
			first: Version{4, 9, 3}, from: "4.9.3",
			cacheBytes: 64 * units.MiB, cacheSlots: 1000, probeBytes: 4 * units.MiB,
		},
	},
}

// assumedNetCDF stands for a version that was not given. Of the two caches in wide use it has the
// smaller, so that chunks which are made for it fit the other too.
var assumedNetCDF = Version{4, 9, 0}

// Where one chunk exceeds its cache, netCDF makes room for some chunks, up to a limit. It does so
// when it opens a variable and when it defines one (nc4_adjust_var_cache).
const (
	grownChunks    = 10
	mostGrownBytes = 64 * units.MiB
)

// Preemption is the chunk cache's w0 in every version of both libraries.
const Preemption = 0.75

// Kind returns HDF5 or NetCDF.
func (l Library) Kind() string { return cmp.Or(l.Name, HDF5) }

// Assumed reports whether the version was left open.
func (l Library) Assumed() bool { return l.Version == Version{} }

// version returns the version that was given, or else the one that is assumed.
func (l Library) version() Version {
	switch {
	case !l.Assumed():
		return l.Version
	case l.Name == NetCDF:
		return assumedNetCDF
	}
	linked, _ := parseVersion(h5.Library().Version) // the oldest range, if the library did not start
	return linked
}

func (l Library) versionRange() versionRange {
	all := versionRanges[l.Kind()]
	version := l.version()
	for _, e := range slices.Backward(all) {
		if slices.Compare(version[:], e.first[:]) >= 0 {
			return e
		}
	}
	return all[0]
}

// Cache returns the chunk cache that the library gives d.
func (l Library) Cache(d storage.Dataset) (bytes, slots int64) {
	e := l.versionRange()
	if l.Name == NetCDF && d.Chunk != nil && d.ChunkBytes() > e.cacheBytes {
		return min(grownChunks*d.ChunkBytes(), mostGrownBytes), e.cacheSlots
	}
	return e.cacheBytes, e.cacheSlots
}

// SievesChunks reports whether chunks that bypass the cache go through the sieve buffer. netCDF is
// taken to run on the linked libhdf5.
func (l Library) SievesChunks() bool {
	if l.Name == NetCDF {
		return Library{}.SievesChunks()
	}
	return l.versionRange().sievesChunks
}

// CompactHeaders reports whether new files have the format of HDF5 1.8, which is the default from 2.0.
func (l Library) CompactHeaders() bool { return l.Name != NetCDF && l.version()[0] >= 2 }

// SetsFillValue reports whether each new dataset gets a fill value, so that new space is filled
// before it is written.
func (l Library) SetsFillValue() bool { return l.Name == NetCDF }

// ConvertsByteOrder reports whether every read has libhdf5 deliver the machine's byte order. h5py's
// indexing keeps the file's.
func (l Library) ConvertsByteOrder() bool { return l.Name == NetCDF }

// Others returns a version of the library from each of its other ranges, oldest first.
func (l Library) Others() []Library {
	var others []Library
	for _, e := range versionRanges[l.Kind()] {
		if e != l.versionRange() {
			others = append(others, Library{Name: l.Kind(), Version: e.first})
		}
	}
	return others
}

// ProbeBytes returns how much of a file's start netCDF reads, at each open, to learn its format.
func (l Library) ProbeBytes() int64 { return l.versionRange().probeBytes }

// Versions names the versions that have this one's defaults, as in "4.7.4 to 4.9.0".
func (l Library) Versions() string { return formatRange(l.versionRange().from, l.versionRange().to) }

// String returns the library and its Versions, as in "netCDF 4.7.4 to 4.9.0".
func (l Library) String() string { return Describe([]Library{l}) }

// Example returns what Parse reads as one of the library's Versions.
func (l Library) Example() string {
	return l.Kind() + ":" + cmp.Or(l.versionRange().from, l.versionRange().to)
}

var titles = map[string]string{HDF5: "HDF5", NetCDF: "netCDF"}

// Describe names some versions of one library, and joins the ranges that meet.
func Describe(libraries []Library) string {
	kind := libraries[0].Kind()
	var spans []versionRange
	continues := false
	for _, e := range versionRanges[kind] {
		included := slices.ContainsFunc(libraries, func(l Library) bool { return l.versionRange() == e })
		if included && continues {
			spans[len(spans)-1].to = e.to
		} else if included {
			spans = append(spans, e)
		}
		continues = included
	}
	if spans[0].from == "" && spans[0].to == "" {
		return "every version of " + titles[kind]
	}
	var words []string
	for _, e := range spans {
		words = append(words, formatRange(e.from, e.to))
	}
	return titles[kind] + " " + strings.Join(words, ", and ")
}

func formatRange(from, to string) string {
	switch {
	case from == "":
		return "up to " + to
	case to == "":
		return from + " and later"
	case from == to:
		return from
	}
	return from + " to " + to
}

// Assumption begins the note on which library a program that was not traced is taken to use.
const Assumption = "Your program is assumed to use"

// GivesCache reports whether a library, named as a result names it, gives d that chunk cache unasked. If the versions
// are not those of one range, the default of any range counts.
func GivesCache(name, versions string, d storage.Dataset, bytes, slots int64) (gives bool) {
	for _, e := range versionRanges[name] {
		library := Library{Name: name, Version: e.first}
		ownBytes, ownSlots := library.Cache(d)
		same := ownBytes == bytes && ownSlots == slots
		if library.Versions() == versions {
			return same
		}
		gives = gives || same
	}
	return gives
}

// UsualSlots reports whether a number of hash slots is the default of some library.
func UsualSlots(slots int64) bool {
	return slices.ContainsFunc(slices.Concat(versionRanges[HDF5], versionRanges[NetCDF]),
		func(e versionRange) bool { return e.cacheSlots == slots })
}
