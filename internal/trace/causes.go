package trace

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A Cost is one cause with all the time that goes to it. Its text is that of the finding that costs most.
type Cost struct {
	record.Finding
	Datasets []*record.TracedDataset // those that have the cause, that of the text first; nil for the program's own
}

// Costs sums up the findings of some datasets, and any of the program's own, by their causes. The costliest comes first.
func Costs(datasets []*record.TracedDataset, own []record.Finding) (costs []Cost) {
	largest := map[record.Cause]float64{}
	for _, d := range datasets {
		for _, f := range d.Findings {
			i := slices.IndexFunc(costs, func(c Cost) bool { return c.Cause == f.Cause })
			if i < 0 {
				costs = append(costs, Cost{f, []*record.TracedDataset{d}})
				largest[f.Cause] = f.Seconds
				continue
			}
			c := &costs[i]
			c.Seconds += f.Seconds
			c.Datasets = append(c.Datasets, d)
			if f.Seconds > largest[f.Cause] {
				largest[f.Cause] = f.Seconds
				c.Text = f.Text
				c.Datasets[0], c.Datasets[len(c.Datasets)-1] = d, c.Datasets[0]
			}
		}
	}
	for _, f := range own {
		costs = append(costs, Cost{Finding: f})
	}
	slices.SortStableFunc(costs, func(a, b Cost) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return costs
}

// A cause matters if it has these shares of the time.
const (
	leastOfCalls   = 0.1
	leastOfProgram = 0.02
	// A cause that lies in the number of calls costs several times as much again, in the code around each call.
	leastOfProgramPerCall = 0.005
)

// MainCosts returns the causes that matter to the whole program, the costliest first.
func MainCosts(t *record.Trace) []Cost {
	datasets := make([]*record.TracedDataset, len(t.Datasets))
	for i := range t.Datasets {
		datasets[i] = &t.Datasets[i]
	}
	costs := Costs(datasets, t.Findings)
	if !slices.ContainsFunc(costs, func(c Cost) bool { return c.Seconds > 0 || c.Cause == record.CallMemory }) {
		return costs // An earlier release saved no times.
	}
	return slices.DeleteFunc(costs, func(c Cost) bool {
		return !matters(t, c.Finding) || c.Cause == record.Compression && mayReadTooMuch(t, c.Datasets[0])
	})
}

// mayReadTooMuch reports whether the chunks may make a program read more than it needs, so that they, and not the
// filters, would be to blame. That is unlikely for one loop that takes the whole dataset, or one record at a time.
func mayReadTooMuch(t *record.Trace, d *record.TracedDataset) bool {
	if !d.FollowsChunks || len(d.Chunk) == 0 || len(d.Chunk) != len(d.Shape) {
		return false
	}
	covers := func(chunk, size int64) bool { return chunk >= size }
	takesRecords := d.Chunk[0] == 1 && slices.EqualFunc(d.Chunk[1:], d.Shape[1:], covers)
	return t.Parallel || !takesRecords && d.BytesRead < d.Dataset().Bytes()
}

func matters(t *record.Trace, f record.Finding) bool {
	least := leastOfProgram
	if f.PerCall() {
		least = leastOfProgramPerCall
	}
	ofCalls := f.Seconds / CallSeconds(t)
	return ofCalls >= leastOfCalls && ofCalls*t.HDF5Seconds >= least*t.Seconds
}

// CallSeconds returns the time of all calls, summed over the processes. It is never 0, so that it can be divided by.
func CallSeconds(t *record.Trace) (sum float64) {
	for _, p := range t.Processes {
		sum += p.CallSeconds
	}
	return max(sum, 1e-9)
}

// SortFindings puts the finding that costs most first.
func SortFindings(findings []record.Finding) {
	slices.SortStableFunc(findings, func(a, b record.Finding) int { return cmp.Compare(b.Seconds, a.Seconds) })
}

// KeepsOutsideTime reports whether the program's time outside HDF5 stays as it is under every fix. It does not if a fix
// could change the calls, their number, or who waits for whom.
func KeepsOutsideTime(t *record.Trace) bool {
	outside := func(f record.Finding) bool { return f.InProgram() || f.PerCall() }
	if t.Parallel || t.HDF5Seconds >= t.Seconds || slices.ContainsFunc(t.Findings, outside) {
		return false
	}
	for _, d := range t.Datasets {
		unknownCalls := d.Partial || d.RawChunks > 0
		// Reads of a dataset in one piece cannot show whether they would follow its chunks.
		inOnePiece := d.Chunk == nil || d.Dataset().ChunkGrid().Len() <= 1
		mayFollow := d.FollowsChunks || inOnePiece && d.Reads > 0 && d.Seconds >= leastOfCalls*t.HDF5Seconds
		if mayFollow || unknownCalls || slices.ContainsFunc(d.Findings, outside) {
			return false
		}
	}
	return true
}
