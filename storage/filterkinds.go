package storage

import (
	"math"
	"slices"
	"strings"
)

// A filterKind is what is known of a filter, from its own source.
type filterKind struct {
	name       string
	packages   string
	defaults   []uint32 // the creation values of its bare name
	parameters []parameter
	byPosition bool // it is printed with numbers, as in gzip:4
	opaque     bool // only its name is known
	// The filter reads its creation values from index first up to limit, and overwrites or ignores the others.
	first, limit int
	// creation turns stored values, at least one, into creation values.
	creation func(stored []uint32) (params []uint32, ok bool)
}

// A parameter names one of a filter's creation values.
type parameter struct {
	name      string
	at        int
	low, high int64
	words     map[string]uint32 // if set, its only values
	real      bool              // a float64 in two values, low half first
	// mode, if set, replaces the defaults: the parameter chooses a way of working, and excludes the others.
	mode []uint32
	bare bool // it takes no value
}

// The first value of scaleoffset, H5Z_SO_scale_type_t.
const (
	scaleDecimal  = 0
	scaleIntegers = 2
)

// The second value of bitshuffle.
const (
	bitshuffleLZ4  = 2
	bitshuffleZstd = 3
)

const hdf5plugin = "conda-forge's hdf5plugin"

var filterKinds = map[int]filterKind{
	Gzip: {
		name: "gzip", defaults: []uint32{4}, byPosition: true, limit: 1, creation: leading(1),
		parameters: []parameter{{name: "level", high: 9}},
	},
	Shuffle:    {name: "shuffle", creation: leading(0)},
	Fletcher32: {name: "fletcher32", creation: leading(0)},
	Szip: {
		name: "szip", defaults: []uint32{32, 16}, byPosition: true, limit: 2, creation: szipCreation,
		packages: "a libhdf5 built with libaec, as those of Debian and conda-forge are",
		parameters: []parameter{
			{name: "coding", words: map[string]uint32{"ec": 4, "nn": 32}},
			{name: "block", at: 1, low: 2, high: 32},
		},
	},
	Nbit: {name: "nbit", creation: leading(0)},
	ScaleOffset: {
		name: "scaleoffset", defaults: []uint32{scaleIntegers, 0}, limit: 2, creation: leading(2),
		parameters: []parameter{
			{name: "digits", at: 1, low: -308, high: 308, mode: []uint32{scaleDecimal, 0}},
			{name: "bits", at: 1, high: 64, mode: []uint32{scaleIntegers, 0}},
		},
	},
	Bzip2: {
		name: "bzip2", defaults: []uint32{9}, byPosition: true, limit: 1, creation: leading(1),
		packages:   "Debian's hdf5-filter-plugin or " + hdf5plugin,
		parameters: []parameter{{name: "level", low: 1, high: 9}},
	},
	LZF: {name: "lzf", packages: "Debian's liblzf1 or conda-forge's liblzf", creation: leading(0)},
	Blosc: {
		name: "blosc", defaults: []uint32{0, 0, 0, 0, 5, 1, 1}, first: 4, limit: 7, creation: bloscCreation,
		packages: "Debian's hdf5-filter-plugin-blosc-serial or " + hdf5plugin,
		parameters: bloscParameters(
			map[string]uint32{"blosclz": 0, "lz4": 1, "lz4hc": 2, "snappy": 3, "zlib": 4, "zstd": 5},
			map[string]uint32{"none": 0, "byte": 1, "bit": 2}),
	},
	Blosc2: {
		name: "blosc2", defaults: []uint32{0, 0, 0, 0, 5, 1, 1}, first: 4, limit: 7, creation: blosc2Creation,
		packages: hdf5plugin,
		parameters: append(bloscParameters(
			map[string]uint32{"blosclz": 0, "lz4": 1, "lz4hc": 2, "zlib": 4, "zstd": 5},
			map[string]uint32{"none": 0, "byte": 1, "bit": 2, "delta": 3}),
			parameter{name: "block", at: 1, high: math.MaxInt32}),
	},
	LZ4: {
		name: "lz4", limit: 1, creation: leading(1),
		packages:   "Debian's hdf5-filter-plugin or " + hdf5plugin,
		parameters: []parameter{{name: "block", high: 0x7E000000}},
	},
	Bitshuffle: {
		name: "bitshuffle", defaults: []uint32{0, bitshuffleLZ4}, limit: 3, creation: bitshuffleCreation,
		packages: "Debian's bitshuffle or " + hdf5plugin,
		parameters: []parameter{
			{name: "codec", at: 1, words: map[string]uint32{"none": 0, "lz4": bitshuffleLZ4, "zstd": bitshuffleZstd}},
			{name: "level", at: 2, high: 22},
			{name: "block", high: math.MaxInt32},
		},
	},
	ZFP: {
		name: "zfp", defaults: []uint32{zfpReversible, 0, 0, 0, 0, 0}, limit: 6, creation: zfpCreation,
		packages: "Debian's hdf5-filter-plugin-zfp-serial or " + hdf5plugin,
		parameters: []parameter{
			{name: "reversible", bare: true, mode: []uint32{zfpReversible, 0, 0, 0, 0, 0}},
			{name: "accuracy", at: 2, real: true, high: math.MaxInt64, mode: []uint32{zfpAccuracy, 0, 0, 0, 0, 0}},
			{name: "rate", at: 2, real: true, high: 64, mode: []uint32{zfpRate, 0, 0, 0, 0, 0}},
			{name: "precision", at: 2, low: 1, high: 64, mode: []uint32{zfpPrecision, 0, 0, 0, 0, 0}},
		},
	},
	Zstd: {
		name: "zstd", defaults: []uint32{3}, byPosition: true, limit: 1, creation: leading(1),
		packages:   hdf5plugin,
		parameters: []parameter{{name: "level", low: -1 << 17, high: 22}},
	},
	SZ: {name: "sz", packages: hdf5plugin, opaque: true},
}

// NamedFilters returns the filters that have a name, with their default values, by number.
func NamedFilters() (filters []Filter) {
	for id, kind := range filterKinds {
		filters = append(filters, Filter{ID: id, Params: slices.Clone(kind.defaults)})
	}
	slices.SortFunc(filters, func(a, b Filter) int { return a.ID - b.ID })
	return filters
}

func knownFilterNames() string {
	var names []string
	for _, kind := range filterKinds {
		if !kind.opaque {
			names = append(names, kind.name)
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}

func bloscParameters(codecs, shuffles map[string]uint32) []parameter {
	return []parameter{
		{name: "codec", at: 6, words: codecs},
		{name: "level", at: 4, high: 9},
		{name: "shuffle", at: 5, words: shuffles},
	}
}

// leading returns the creation function of a filter that stores its n creation values first, and then what it
// works out itself.
func leading(n int) func([]uint32) ([]uint32, bool) {
	return func(stored []uint32) ([]uint32, bool) {
		if len(stored) < n {
			return nil, false
		}
		return append([]uint32(nil), stored[:n]...), true
	}
}

// szipCreation drops the bits that the library adds to the coding.
func szipCreation(stored []uint32) ([]uint32, bool) {
	if len(stored) < 2 {
		return nil, false
	}
	return []uint32{stored[0] & (4 | 32), stored[1]}, true
}

// bloscCreation skips two versions, the element's size and the chunk's. Level, shuffle and codec
// follow; the plugin takes 5, bytes and blosclz for those that are absent.
func bloscCreation(stored []uint32) ([]uint32, bool) {
	if len(stored) < 4 {
		return nil, false
	}
	params := []uint32{0, 0, 0, 0, 5, 1, 0}
	copy(params[4:], stored[4:])
	return params, true
}

// blosc2Creation also keeps the block size, which has the place of blosc's second version.
// The chunk's shape follows the codec.
func blosc2Creation(stored []uint32) ([]uint32, bool) {
	params, ok := bloscCreation(stored)
	if ok {
		params[1] = stored[1]
	}
	return params, ok
}

// bitshuffleCreation skips two versions and the element's size, which the plugin puts in front.
func bitshuffleCreation(stored []uint32) ([]uint32, bool) {
	if len(stored) < 3 {
		return nil, false
	}
	params := make([]uint32, 3)
	copy(params, stored[3:])
	if params[1] != bitshuffleZstd { // only zstd has a level
		params = params[:2]
	}
	return params, true
}
