package traced

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// OnlyVirtual returns tune's answer for a trace in which nothing can be tuned, since the datasets are virtual.
// It returns nil for any other trace.
func OnlyVirtual(t *record.Trace) *record.VirtualAdvice {
	groups, _ := ForTuning(t).choose(t)
	i := slices.IndexFunc(t.Datasets, func(d record.TracedDataset) bool { return d.Virtual })
	if len(groups) > 0 || i < 0 {
		return nil
	}
	d := &t.Datasets[i]
	advice := &record.VirtualAdvice{
		File: trace.PathFromHere(d.File), Opened: trace.PathFromHere(trace.RequestedPath(t, d.File)), Name: d.Name,
		Program: trace.CommandFromHere(t),
	}
	file := t.File(d)
	hasElements := len(d.Shape) > 0 && slices.Min(d.Shape) > 0
	if trace.Unchanged(file) && !file.Writable && !trace.IsObject(file) && d.Name != "" && hasElements {
		advice.Chunk = search.H5pyChunk(d.Dataset())
	}
	for _, f := range d.Findings {
		if f.Cause == record.VirtualMapping {
			advice.Mapping = f.Text
		}
	}
	return advice
}
