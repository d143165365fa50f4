package explain

import (
	"cmp"
	"fmt"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/storage"
)

// CacheFor returns the chunk cache that the unedited program gets on layout d: what the options
// ask for, or else its library's default.
func (q *Question) CacheFor(d storage.Dataset) (bytes, slots int64) {
	bytes, slots = q.Library.Cache(d)
	return effectiveSize(q.Options.CacheBytes, bytes), cmp.Or(q.Options.CacheSlots, slots)
}

// withLibrary returns the same question about another library.
func (q *Question) withLibrary(library reader.Library) *Question {
	other := *q
	other.Library = library
	return &other
}

// OptionsFor returns the options with which the linked libhdf5 treats layout d as the unedited
// program's library does.
func (q *Question) OptionsFor(d storage.Dataset) hdf5io.Options {
	options := q.Options
	bytes, slots := q.CacheFor(d)
	options.CacheBytes = cmp.Or(bytes, hdf5io.Off)
	options.CacheSlots = slots
	options.Native = options.Native || q.Library.ConvertsByteOrder()
	neverFilled := !q.synthetic() && q.origin().FillNever
	if options.FillTime == hdf5io.FillIfSet && q.Library.SetsFillValue() && !neverFilled {
		options.FillTime = hdf5io.FillAlloc
	}
	return options
}

// applyLibrary sets the parts of a setup that depend on the library's version.
func (q *Question) applyLibrary(setup *model.Setup) {
	setup.CacheBytes, setup.CacheSlots = q.CacheFor(setup.Dataset)
	setup.SievesChunks = q.Library.SievesChunks()
	setup.CompactHeaders = q.Library.CompactHeaders()
}

// libraryNote says what was assumed of the user's program.
func (q *Question) libraryNote() string {
	if q.Observed {
		return fmt.Sprintf("The reads, writes and chunk cache are those seen in the program. "+
			"HDF5's other settings are assumed to be the defaults of %v.", q.Library)
	}
	note := fmt.Sprintf("%s %v", reader.Assumption, q.Library)
	switch {
	case q.Options.CacheBytes != 0 || q.Options.CacheSlots != 0:
		note += ", with the chunk cache that the flags give"
	case q.Dataset.Chunk != nil:
		note += ", with its default chunk cache"
	}
	if q.Library.Assumed() {
		note += ". If it uses another, give `--library hdf5|netcdf[:VERSION]`"
	}
	return note + "."
}
