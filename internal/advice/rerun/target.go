package rerun

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// A Target is the traced datasets of one tuning, which all get one layout.
type Target struct {
	Dataset   storage.Dataset // the costliest, as it is
	Uses      []record.Use
	Proposals []storage.Layout // from tune's trials, the advised one first
	Filters   storage.Pipeline // for a chunk that the trials did not propose
	Follows   bool             // the trace suggests that the program shapes its reads after the chunks
	Fixed     bool             // its chunk cannot be changed
}

// mostFromTrials is how many layouts of a tuning's trials are worth a run.
const mostFromTrials = 3

// TargetOf returns the target of a tuning or of one of its parts, with the pipelines that the user named. It opens the
// dataset's file.
func TargetOf(rec *record.Record, named [][]storage.Filter) Target {
	t := rec.Tuning()
	target := Target{Dataset: t.Subject.Dataset(), Uses: t.Uses, Fixed: true}
	target.Dataset.Filters = rec.Candidate(record.Current).Filters
	file, err := source.Explore(t.Uses[0].File + ":" + t.Uses[0].Name)
	if err != nil || t.Created() {
		return target
	}
	target.Fixed = t.ChunkFixed
	target.Follows = t.FollowsChunks() && !t.ChunkFixed
	target.Filters, _, err = storage.Recreate(file.Filters)
	if len(named) > 0 {
		target.Filters = named[0]
	} else if err != nil {
		target.Fixed = true
	}
	if advised := rec.Candidate(record.Rechunk); advised != nil {
		target.Filters = advised.Filters
		target.Proposals = []storage.Layout{advised.Layout}
	}
	target.addRunnersUp(rec)
	return target
}

// addRunnersUp proposes the other new chunks that the trials found clearly faster, with the program unedited.
func (t *Target) addRunnersUp(rec *record.Record) {
	const clearGain = 1.1
	current := rec.Candidate(record.Current)
	for _, c := range rec.Tuning().Candidates {
		known := c.SameLayout(current.Layout) || slices.ContainsFunc(t.Proposals, c.SameLayout)
		if !known && c.Chunk != nil && c.DefaultCache && !c.KeepOpen && c.Filters.Equal(t.Filters) &&
			len(t.Proposals) < mostFromTrials && rec.Speedup(&c, current).Median >= clearGain {
			t.Proposals = append(t.Proposals, c.Layout)
		}
	}
}

// with returns the target's dataset in another layout.
func (t Target) with(layout storage.Layout) storage.Dataset {
	d := t.Dataset
	d.Chunk = layout.Chunk
	d.Filters = layout.Filters
	return d
}

// worstSlowdown returns how many times as long another plain way of reading takes on a layout, at worst.
func (t Target) worstSlowdown(layout storage.Layout) float64 {
	return tradeoff.Harm(tradeoff.Of(t.Dataset, t.with(layout)))
}

// tracedIn returns the target's datasets in a trace, the costliest first.
func (t Target) tracedIn(trace *record.Trace) (datasets []*record.TracedDataset) {
	type place struct{ file, name string }
	own := map[place]bool{}
	for _, u := range t.Uses {
		own[place{u.Path, u.Name}] = true
	}
	for i := range trace.Datasets {
		if d := &trace.Datasets[i]; own[place{d.File, d.Name}] {
			datasets = append(datasets, d)
		}
	}
	return datasets
}

// costliestIn returns the first of tracedIn, or nil.
func (t Target) costliestIn(trace *record.Trace) *record.TracedDataset {
	if datasets := t.tracedIn(trace); len(datasets) > 0 {
		return datasets[0]
	}
	return nil
}

// A traffic is how much a program asks of the library.
type traffic struct{ calls, bytes float64 }

func (t Target) trafficIn(trace *record.Trace) (sum traffic) {
	for _, d := range t.tracedIn(trace) {
		sum.calls += float64(d.Reads)
		sum.bytes += float64(d.BytesRead)
	}
	return sum
}

// differsFrom allows for a program that draws its reads at random.
func (t traffic) differsFrom(other traffic) bool {
	const apart = 1.1
	return max(t.calls, other.calls) > apart*min(t.calls, other.calls) ||
		max(t.bytes, other.bytes) > apart*min(t.bytes, other.bytes)
}

// CheckRepeatable refuses a program that changes a file which it finds: another run would change that again.
func CheckRepeatable(t *record.Trace) error {
	found := map[int]bool{} // by the file's row: the program read a dataset there that it had not created
	for _, d := range t.Datasets {
		found[d.FileRow] = found[d.FileRow] || d.Reads > 0 && !d.Created
	}
	for row, file := range t.Files {
		name := trace.PathFromHere(file.Path)
		switch {
		case file.Changed:
			return fmt.Errorf("%s changed while the program ran, so another run would not do the same work", name)
		case file.OnDisk && file.Writable && (!file.Created || found[row]):
			return fmt.Errorf("the program opens its input %s for writing, so another run could change that file again. "+
				"Open it read-only, or leave out --rerun", name)
		}
	}
	return nil
}
