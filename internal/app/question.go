package app

import (
	"context"
	"errors"
	"fmt"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const maxPatterns = 32

// A Question is what Explain and Tune are asked about: a file, a trace, or a dataset that the Workload describes.
type Question struct {
	Measuring
	Workload
	Remotely
	File    string // FILE[:DATASET]
	Trace   TraceInput
	Library *reader.Library // if not nil, it replaces the reader that the file or the trace suggests
	HDF5    hdf5io.Options
}

// Isolation implements Request.
func (*Question) Isolation() Isolation { return Supervised }

// explore returns the dataset that File names, or nil if the Workload describes one.
func (q *Question) explore() (*source.Source, error) {
	if q.File == "" && q.Shape == "" {
		return nil, errors.New("name a FILE[:DATASET], give --trace, or describe a dataset with --shape")
	}
	if q.File == "" {
		return nil, nil
	}
	operand, err := q.labelled(q.File)
	var file *source.Source
	if err == nil {
		file, err = source.Explore(operand)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", remote.RedactOperand(q.File), err)
	}
	return file, nil
}

// resolve returns the question about a dataset with these filters. With needsData, it must be possible to
// measure that dataset.
func (q *Question) resolve(with resolver, filters storage.Pipeline, needsData bool) (asked explain.Question, err error) {
	virtualReads, err := q.virtualReads(with)
	if err != nil {
		return asked, err
	}
	d, err := with.dataset()
	if err != nil {
		return asked, err
	}
	layouts, err := with.layouts(d, filters)
	if err != nil {
		return asked, err
	}
	if len(layouts) > 1 {
		return asked, Blame("chunk", q.Chunks[1], errors.New("give one chunk, the current one; `h5gauge run` compares several"))
	}
	d = layouts[0]
	asked, err = explain.NewQuestion(d, with.file, q.HDF5, q.Method.Seed)
	if err != nil {
		return asked, fmt.Errorf("--chunk %s --filter %s: %w", d.Layout().Chunk, d.Filters, err)
	}
	if q.Library != nil {
		asked.Library = *q.Library
	} else if q.isRemote(q.File) { // Even netCDF files are mostly read through h5py there.
		asked.Library = reader.Library{}
	}
	if needsData {
		if err := asked.CheckData(); err != nil {
			return asked, err
		}
	}
	if virtualReads != nil {
		err = asked.SetVirtualPatterns(virtualReads)
	} else {
		err = setPatterns(&asked, with)
	}
	if err != nil {
		return asked, err
	}
	return asked, q.useRemote(&asked)
}

// virtualReads returns the patterns if they are reads with the axes of a virtual dataset, which its source lacks.
// The file then becomes the source of which the first takes most.
func (q *Question) virtualReads(with resolver) ([]plan.Pattern, error) {
	if with.file == nil || with.file.Virtual() == nil || len(q.Reads) == 0 || len(q.Reads) < len(q.patternTexts()) {
		return nil, nil
	}
	v := with.file.Virtual()
	if q.Shape != "" || len(v.Shape) == len(with.file.Shape) || plan.Rank(q.Reads[0]) != len(v.Shape) {
		return nil, nil
	}
	p, err := with.patterns(v.Dataset)
	if err != nil {
		return nil, err
	}
	ops, err := explain.VirtualCalls(v, p.reads[0], q.Method.Seed)
	if err != nil {
		return nil, err
	}
	if err := with.file.ChooseBusiest(ops); err != nil {
		return nil, fmt.Errorf("%s is virtual, and %w; give a pattern for one of its sources", v.Name, err)
	}
	return p.reads, nil
}

func setPatterns(asked *explain.Question, with resolver) error {
	p, err := with.patterns(asked.Dataset)
	writes, reads := append(p.writes, p.transfers...), p.reads
	if reads == nil {
		reads = p.transfers
	}
	switch {
	case err != nil:
		return err
	case len(writes) > 1:
		return Blame("write", writes[1].String(), errors.New("a file is written once; give one write pattern"))
	case len(writes)+len(reads) == 0 && len(with.Reads) > 0:
		return Blame("read", "none", errors.New("that leaves no access to examine; give a pattern, or --write"))
	case len(reads) > maxPatterns:
		return Blame("read", reads[maxPatterns].String(), fmt.Errorf("too many patterns; the limit is %d", maxPatterns))
	}
	return asked.SetPatterns(writes, reads)
}

// useFile records the user's dataset, if there is one, and that the default pattern stands in if none was given.
// It returns the name of the dataset's file.
func (q *Question) useFile(j *job, file *source.Source) string {
	name := j.useFile(file)
	if len(q.patternTexts()) == 0 {
		j.note(explain.DefaultNote)
	}
	return name
}

// studies returns the traced datasets that matter. wanted says how many, for a given trace.
func (q *Question) studies(ctx context.Context, j *job, wanted func(*record.Trace) traced.Options) ([]*traced.Study, error) {
	t, err := j.loadTrace(ctx, q.Trace, q.fetchable)
	if err != nil {
		return nil, err
	}
	return q.studiesOf(t, wanted(t))
}

// studiesOf is studies for a trace that is loaded.
func (q *Question) studiesOf(t *record.Trace, options traced.Options) ([]*traced.Study, error) {
	options.HDF5 = q.HDF5
	options.Seed = q.Method.Seed
	options.Library = q.Library
	options.Remote = q.remoteOptions()
	options.AlwaysRemote = q.isRemote("")
	return traced.Studies(t, options)
}
