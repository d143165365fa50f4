package storage

import (
	"fmt"
	"slices"
	"strconv"
)

// A Filter is one stage of an HDF5 filter pipeline.
type Filter struct {
	ID     int // as registered with The HDF Group
	Params []uint32
	// Stored marks Params that come from a file. A filter rewrites its values when a dataset is
	// created, so these create no other dataset as they are: see CreationValues.
	Stored bool
}

// The filters built into libhdf5.
const (
	Gzip        = 1 // one parameter: the level, 0 to 9
	Shuffle     = 2
	Fletcher32  = 3
	Szip        = 4 // two parameters: the coding (4 entropy, 32 nearest neighbour) and pixels per block
	Nbit        = 5
	ScaleOffset = 6
)

// The other filters that have a name here.
const (
	Bzip2      = 307
	LZF        = 32000
	Blosc      = 32001
	LZ4        = 32004
	Bitshuffle = 32008
	ZFP        = 32013
	Zstd       = 32015
	SZ         = 32017
	Blosc2     = 32026
)

// Name returns the filter's name, or else its number.
func (f Filter) Name() string {
	if name := filterKinds[f.ID].name; name != "" {
		return name
	}
	return strconv.Itoa(f.ID)
}

// Known reports whether the meaning of the filter's values is known.
func (f Filter) Known() bool {
	kind, named := filterKinds[f.ID]
	return named && !kind.opaque
}

// Lossy reports whether the filter, with these values, may read back other numbers than were written.
// It is false for a filter with no name, of which nothing is known.
func (f Filter) Lossy() bool {
	switch f.ID {
	case SZ:
		return true
	case Nbit: // its second stored value is 0 if the type leaves bits out
		return f.Stored && len(f.Params) > 1 && f.Params[1] == 0
	case ScaleOffset:
		return len(f.Params) < 2 || f.Params[0] != scaleIntegers || f.Params[1] != 0
	case ZFP:
		created, err := CreationValues(f)
		return err != nil || len(created.Params) == 0 || created.Params[0] != zfpReversible
	}
	return false
}

// SuitsVariableLength reports whether the filter is known to work on variable-length data. For such data
// libhdf5 does not tell a filter the element's type or the chunk's size, and one that needs them crashes or
// writes a dataset that cannot be opened. Shuffle needs them too, but is then skipped without harm.
func (f Filter) SuitsVariableLength() bool {
	return slices.Contains([]int{Gzip, Shuffle, LZF, Zstd, Bzip2, LZ4}, f.ID)
}

// ChoosesCodec reports whether the filter is to compress with one of several codecs,
// of which a build of its plugin may lack some.
func (f Filter) ChoosesCodec() bool {
	f, err := CreationValues(f)
	switch {
	case err != nil:
		return false
	case f.ID == Bitshuffle:
		return len(f.Params) > 1 && f.Params[1] != 0
	}
	return (f.ID == Blosc || f.ID == Blosc2) && len(f.Params) > 6 && f.Params[4] > 0
}

// Package names the packages that provide the filter. It is "" for an unknown filter, and
// for one that every libhdf5 has.
func (f Filter) Package() string { return filterKinds[f.ID].packages }

// Remedy says how to give libhdf5 the filter.
func (f Filter) Remedy() string {
	switch {
	case f.ID == LZF || f.ID == Szip: // these are libraries, not plugins
		return "install " + f.Package()
	case f.Package() == "":
		return "install its plugin and name the folder in HDF5_PLUGIN_PATH"
	}
	return "install " + f.Package() + "; a plugin outside libhdf5's own folder needs HDF5_PLUGIN_PATH"
}

// CreationValues returns the filter with the values that create it again, in a chunk of any shape.
// One that is not Stored has them already. The values of an unknown filter are an error.
func CreationValues(stored Filter) (Filter, error) {
	if !stored.Stored || len(stored.Params) == 0 {
		return Filter{ID: stored.ID, Params: stored.Params}, nil
	}
	if !stored.Known() {
		return stored, cannotRecreate(stored, "is not one whose stored values are known")
	}
	params, ok := filterKinds[stored.ID].creation(stored.Params)
	if !ok {
		return stored, cannotRecreate(stored, "has stored values in an unknown form")
	}
	return Filter{ID: stored.ID, Params: params}, nil
}

func cannotRecreate(f Filter, why string) error {
	return fmt.Errorf("the dataset's filter %s %s, and a guess could corrupt the data; "+
		"give --filter with the values that it was created with (%[1]s:N:N), or with one of %[3]s",
		f.Name(), why, knownFilterNames())
}

// Recreate returns the pipeline with which a file's dataset is written in another chunk, with its values
// unchanged. A lossy pipeline would round them again, so a lossless one replaces it, and the notice says so.
// Filters that are not Stored were named by the user, and stay as they are.
func Recreate(stored []Filter) (filters []Filter, notice string, err error) {
	if slices.ContainsFunc(stored, func(f Filter) bool { return f.Stored && f.Lossy() }) {
		filters = []Filter{{ID: Shuffle}, {ID: Gzip, Params: []uint32{4}}}
		if slices.ContainsFunc(stored, func(f Filter) bool { return f.ID == Fletcher32 }) {
			filters = append(filters, Filter{ID: Fletcher32})
		}
		notice = fmt.Sprintf("the dataset's filters (%s) are lossy, so a new layout uses %s, which changes no value; "+
			"--filter chooses others", FormatFilters(stored), FormatFilters(filters))
		return filters, notice, nil
	}
	for _, f := range stored {
		created, err := CreationValues(f)
		if err != nil {
			return nil, "", err
		}
		filters = append(filters, created)
	}
	return filters, "", nil
}
