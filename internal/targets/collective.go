package targets

import (
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/targets/twophase"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Collective is two-phase I/O on a plain file.
type Collective struct{ twophase.Options }

// Describe implements runner.Target.
func (c Collective) Describe(d storage.Dataset) runner.Traits {
	return runner.Traits{
		Name:           "posix-collective",
		Settings:       c.Settings(),
		Can:            runner.Flush,
		Sparse:         true,
		Collective:     true,
		Alone:          POSIX{},
		CacheBytes:     2 * min(c.Resolved().BufferBytes, d.Bytes()),
		TransferMemory: c.exchangeMemory,
	}
}

// New implements runner.Target.
func (c Collective) New(env runner.Env) storage.Backend { return twophase.New(c.Options, env.Recorder) }

// exchangeMemory returns what a box needs beyond the windows, and refuses what MPI could not
// send in one call.
func (c Collective) exchangeMemory(s plan.Sequence, workers int) (runner.Need, error) {
	data := float64(s.Totals().LargestBytes)
	var list float64
	for op := range plan.Representatives(s) {
		list = max(list, float64(runsOf(op.Boxes[0], s.Dataset())*twophase.RequestBytes))
	}
	window := min(data, float64(c.Resolved().BufferBytes))
	if !plan.GeometryOf(s).Distinct { // every rank may want the same window
		window *= float64(workers)
	}
	inbound := max(list*float64(workers), window) // at worst every rank sends its list to one aggregator
	if max(data, inbound) > mpi.MaxBytes {
		return runner.Need{}, storage.Unsupported("one exchange could exceed 2 GiB, which is MPI's limit; " +
			"use a smaller transfer or --collective-buffer")
	}
	return runner.Need{
		Bytes:  data + 3*list + 2*inbound,
		What:   "exchanging one transfer and the list of its pieces",
		Remedy: "use a smaller transfer",
	}, nil
}

// runsOf returns about how many contiguous runs a box has at most.
func runsOf(box storage.Selection, d storage.Dataset) int64 {
	last := len(box.Count) - 1
	run := box.Count[last] * box.Block[last]
	if box.Stride[last] > box.Block[last] {
		run = box.Block[last]
	}
	if d.Chunk != nil {
		run = min(run, d.Chunk[last])
	}
	return box.Elements() / max(run, 1)
}
