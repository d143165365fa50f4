// Package explain predicts what a workload costs on a layout, and names the causes.
package explain

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// A Question is a dataset, the library's settings and a workload.
type Question struct {
	File     *source.Source // nil if the dataset is only described
	Like     *source.Source // the file that such a dataset is a variation of, if any
	Dataset  storage.Dataset
	Library  reader.Library // what the user's program reads and writes with
	Options  hdf5io.Options // what that program sets itself
	Accesses []model.Access // on the Dataset
	Seed     uint64         // of random walks and synthetic data
	Observed bool           // the library and its cache come from a trace

	Remote      *requests.Options // if not nil, File is priced as if it were on object storage
	Undescribed bool              // the user gave no pattern

	// These say that a trace shows the program's library to be free of a cost that the model would charge.
	QuickLists   bool // it does not merge the boxes of a list one by one
	QuickMapping bool // it does not map the elements of a virtual dataset one by one

	filterTrials *filterTrials // nil until they are needed

	remarks []string // notes on how the user's flags and patterns were interpreted
}

// NewQuestion returns the question about a dataset, with no workload yet. The file may be nil.
// If the dataset differs from the file's, the question is about one that does not exist, and
// the error says why no library could create it. A known filter need not be installed.
func NewQuestion(d storage.Dataset, file *source.Source, options hdf5io.Options, seed uint64) (Question, error) {
	q := Question{Dataset: d, Options: options, Seed: seed}
	if file != nil && file.NetCDF {
		q.Library.Name = reader.NetCDF
	}
	if file != nil && sameLayout(d, file.Dataset) {
		q.File = file
		q.Dataset = file.Dataset
		q.Dataset.Extendable = file.Extendable || d.Extendable
		return q, nil
	}
	if file != nil {
		q.Like = file
		q.Dataset.Name = file.Name
	}
	filters, notice, err := storage.Recreate(d.Filters)
	if err == nil { // otherwise they stay as stored, and CheckData tells
		q.Dataset.Filters = filters
	}
	if notice != "" {
		q.remarks = append(q.remarks, strings.ToUpper(notice[:1])+notice[1:]+".")
	}
	return q, cmp.Or(q.checkLayout(), q.remarkOnProducer())
}

// remarkOnProducer adds a remark if the flags describe a layout that the file's producer could not read.
func (q *Question) remarkOnProducer() error {
	if q.Like == nil || !slices.Equal(q.Like.Shape, q.Dataset.Shape) || q.Like.Type != q.Dataset.Type {
		return nil
	}
	notes, err := q.Like.CheckLayout(q.Dataset.Chunk, q.Dataset.Filters)
	q.remarks = append(q.remarks, notes...)
	if !input.IsRefusal(err) {
		return err
	}
	q.remarks = append(q.remarks, fmt.Sprintf("`h5gauge rechunk` would refuse this layout for %s: %v.", q.Like.Name, err))
	return nil
}

// ChunkRule returns the limits that the producer of the user's file puts on advice.
func (q *Question) ChunkRule() input.ChunkRule {
	if q.synthetic() {
		return input.ChunkRuleByName(q.Dataset.Name)
	}
	return q.origin().ChunkRule
}

// CheckPipeline is source.Source.CheckLayout for new filters alone. With no file, it allows all.
func (q *Question) CheckPipeline(filters []storage.Filter) (notes []string, err error) {
	if q.synthetic() {
		return nil, nil
	}
	return q.origin().CheckLayout(q.origin().Chunk, filters)
}

// checkLayout has the library try to create the dataset. It leaves out the filters that only a measurement
// needs, which CheckData checks.
func (q *Question) checkLayout() error {
	d := q.Dataset
	d.Filters = slices.DeleteFunc(slices.Clone(d.Filters), func(f storage.Filter) bool { return f.Stored })
	if err := d.CheckFilters(); err != nil {
		return err
	}
	d.Filters = slices.DeleteFunc(d.Filters, func(f storage.Filter) bool {
		_, encode := h5.FilterAvailable(f.ID)
		return f.Known() && !encode
	})
	return hdf5io.New(q.Options).Check(d)
}

// CheckData returns the reason why the dataset's values cannot be read, or a copy of them not
// written. A measurement needs them, and Answer does not.
func (q *Question) CheckData() error {
	if !q.synthetic() {
		if err := q.origin().CheckReadable(); err != nil {
			return q.AboutFile(err)
		}
	}
	if q.File != nil {
		return nil
	}
	if _, _, err := storage.Recreate(q.Dataset.Filters); err != nil {
		return q.AboutFile(err)
	}
	return h5.CheckFilters(q.Dataset)
}

// UseRemote has the file priced on object storage too. The options get the question's chunk cache.
func (q *Question) UseRemote(o requests.Options) error {
	switch {
	case q.File == nil && q.Like != nil:
		return errors.New("requests are counted on a real file, so the flags cannot change its layout; " +
			"`h5gauge tune --remote` tries other layouts")
	case q.File == nil:
		return errors.New("requests are counted on a real file; name one, by its path or its URL")
	case slices.ContainsFunc(q.Accesses, func(a model.Access) bool { return a.Sequence.Totals().Writes > 0 }):
		return errors.New("an object is only ever read in parts, and written whole; give only --read patterns")
	}
	o = o.WithDefaults()
	o.CacheBytes = q.Options.CacheBytes
	o.CacheSlots = q.Options.CacheSlots
	q.Remote = &o
	return nil
}

// AboutFile puts the name of the user's file, if there is one, before an error.
func (q *Question) AboutFile(err error) error {
	if q.synthetic() {
		return err
	}
	return fmt.Errorf("%s: %w", q.origin().File, err)
}

func sameLayout(a, b storage.Dataset) bool {
	return slices.Equal(a.Shape, b.Shape) && a.Type == b.Type && a.Layout().SameLayout(b.Layout())
}

// origin returns the user's dataset that the question is about or derives from, or nil.
func (q *Question) origin() *source.Source { return cmp.Or(q.File, q.Like) }

// synthetic reports whether the question has no file to take its values from.
func (q *Question) synthetic() bool { return q.origin() == nil }

// Field returns the values that the dataset has, or would have.
func (q *Question) Field() payload.Field {
	if q.synthetic() {
		return payload.Smooth{Seed: q.Seed, Type: q.Dataset.Type}
	}
	return source.Field{Source: *q.origin(), Shape: q.Dataset.Shape, Type: q.Dataset.Type}
}

// Data returns the data that a measurement writes into the dataset.
func (q *Question) Data() payload.Spec {
	var field payload.Field
	if !q.synthetic() {
		field = q.Field()
	}
	return payload.For([]storage.Dataset{q.Dataset}, field, q.Seed)
}

// Setup returns the model's view of the question, without a real index, and what a look at
// the file's chunks showed.
func (q *Question) Setup() (model.Setup, source.Survey, error) {
	options := q.OptionsFor(q.Dataset)
	setup := model.Setup{
		Dataset:    q.Dataset,
		Preemption: reader.Preemption,
		SieveBytes: effectiveSize(options.SieveBytes, h5.Library().SieveBytes),
		FillNever:  options.FillTime == hdf5io.FillNever,
		FillAlloc:  options.FillTime == hdf5io.FillAlloc,
		Swaps:      options.Native,
		QuickLists: q.QuickLists,
	}
	q.applyLibrary(&setup)
	var survey source.Survey
	var err error
	if q.File != nil {
		setup.FillNever = setup.FillNever || q.File.FillNever
		setup.NoRawReads = q.File.Compact || q.File.Unallocated
		setup.RawEdges = q.File.RawEdges
		if stored := q.File.Stored; stored.Counted {
			setup.Totals = &model.IndexTotals{Chunks: stored.Chunks, Bytes: stored.Bytes}
		}
		survey, err = q.File.Survey()
		if err != nil {
			return setup, survey, err
		}
	}
	setup.Compression, err = q.compression(survey)
	return setup, survey, err
}

// effectiveSize returns the bytes that an option stands for, where 0 asks for the library's default.
func effectiveSize(option, libraryDefault int64) int64 {
	if option == 0 {
		return libraryDefault
	}
	return max(option, 0) // it may be hdf5io.Off
}
