package tune

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/storage"
)

// pipelines are the filters of trials, with the values that create them.
type pipelines struct {
	current  []storage.Filter
	new      [][]storage.Filter
	lossless bool // the current filters are lossy, and the new ones stand in for them
	warnings []string
}

// choosePipelines returns the filters for trials, from a dataset's stored filters and the pipelines that the
// user named.
func choosePipelines(stored []storage.Filter, named [][]storage.Filter) (pipelines, error) {
	p := pipelines{new: named}
	for _, filters := range named {
		p.warnings = append(p.warnings, storage.FilterWarnings(filters)...)
	}
	if len(named) == 0 {
		filters, notice, err := storage.Recreate(stored)
		if err != nil {
			return p, err
		}
		p.new = [][]storage.Filter{filters}
		p.lossless = notice != ""
		if p.lossless {
			p.warnings = append(p.warnings, notice)
		}
	}
	for _, f := range stored {
		created, err := storage.CreationValues(f)
		if err != nil {
			created = p.substitute(f)
		}
		p.current = append(p.current, created)
	}
	return p, nil
}

// substitute returns the filter that trials of the current layout use for one whose creation values are unknown:
// the same filter as the user named it, or else with its stored values. That is safe because trials are read
// back.
func (p *pipelines) substitute(stored storage.Filter) storage.Filter {
	for _, f := range slices.Concat(p.new...) {
		if f.ID == stored.ID {
			return f
		}
	}
	p.warnings = append(p.warnings, fmt.Sprintf("the parameters that filter %s was created with are unknown, "+
		"so the test files of the current layout use those in the file, and may behave differently", stored.Name()))
	return storage.Filter{ID: stored.ID, Params: stored.Params}
}

// allPipelines returns the filters that trials need.
func (q *Request) allPipelines() [][]storage.Filter {
	return append(slices.Clone(q.Pipelines), q.Dataset.Filters)
}

// comparesPipelines reports whether new layouts may have other filters than the current one.
func (s *tuner) comparesPipelines() bool {
	return slices.ContainsFunc(s.Pipelines, func(f []storage.Filter) bool { return !s.Dataset.Filters.Equal(f) })
}

// CheckFilters returns what the user should know of the filters, or why trials cannot be written.
func (q *Request) CheckFilters() (warnings []string, err error) {
	p, err := choosePipelines(q.Dataset.Filters, q.Pipelines)
	if err != nil {
		return nil, q.AboutFile(err)
	}
	d := q.Dataset
	d.Chunk = search.H5pyChunk(d)
	for _, filters := range q.Pipelines {
		d.Filters = filters
		notes, err := q.CheckPipeline(filters)
		if err := cmp.Or(err, q.creatable(d)); err != nil {
			return nil, fmt.Errorf("--filter %s: %w", storage.FormatFilters(filters), err)
		}
		p.warnings = append(p.warnings, notes...)
	}
	d = q.Dataset
	d.Filters = p.current
	if err := q.creatable(d); err != nil {
		return nil, q.AboutFile(fmt.Errorf("tune measures copies of the dataset, and cannot write one: %w", err))
	}
	return p.warnings, nil
}

// creatable returns an error if the library cannot create a layout.
func (q *Request) creatable(d storage.Dataset) error {
	return hdf5io.New(q.Options).Check(d)
}
