package traced

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// bindingFactor is the time that an interpreter's binding takes to open a file and its datasets, outside libhdf5, for
// each second inside it. For h5py and netCDF4 it was measured at 2 to 2.5.
const bindingFactor = 2

var interpreted = []string{
	record.InterfaceH5py, record.InterfaceNetCDF4, record.InterfaceXarray, record.InterfaceNetCDF4OrXarray,
	record.InterfacePyTables, record.InterfacePandas, record.InterfacePyTablesOrPandas, record.InterfaceR,
	record.InterfaceXarrayOnH5py,
}

// opens returns how often the program opened the series' files, and all files.
func (r *Series) opens() (own, all int64) {
	for row, file := range r.Study.trace.Files {
		all += file.Opens
		if _, inside := r.place[row]; inside {
			own += file.Opens
		}
	}
	return own, all
}

// transfers returns the traced time and the number of the datasets' reads.
func transfers(datasets []*record.TracedDataset) (seconds, calls float64) {
	for _, d := range datasets {
		seconds += d.Seconds - d.OpenSeconds
		calls += float64(d.Reads)
	}
	return seconds, calls
}

// gain returns the program's speedup if it opens one file once, and its reads of the joined datasets take readSeconds.
// A trace cannot tell what the program does between its calls, so high is the speedup if all of that goes away too.
func (r *Series) gain(readSeconds float64) (gain, high float64) {
	t := r.Study.trace
	own, all := r.opens()
	var opening float64
	for _, kind := range record.BookkeepingCalls {
		if kind != record.Selections {
			opening += t.Count(kind).Seconds * float64(max(own-1, 0)) / float64(max(all, 1))
		}
	}
	reading, calls := transfers(r.alike)

	// Each process saves in proportion to its time on the datasets.
	shares := make([]float64, len(t.Processes))
	var whole float64
	for _, d := range r.alike {
		divide(shares, d, d.Seconds)
		whole += d.Seconds
	}
	saved := make([]float64, len(shares))
	most := make([]float64, len(shares))
	for i, p := range t.Processes {
		share := shares[i] / max(whole, 1e-9)
		saved[i] = min(share*(opening+reading), p.CallSeconds) - share*readSeconds
		between := max(p.LastCall-p.FirstCall-p.HDF5Seconds, 0)
		most[i] = saved[i] + between
		if slices.Contains(interpreted, r.Study.Traced().Interface) && !t.Parallel {
			binding := bindingFactor*opening + callSeconds*max(calls-r.joinedReads, 0)
			saved[i] += min(share*binding, between)
		}
	}
	gain, _, _ = speedup(t, saved)
	high, _, _ = speedup(t, most)
	return gain, high
}

// RestSeconds returns the time that the edited program takes besides its reads of the joined datasets.
func (r *Series) RestSeconds() float64 {
	gain, _ := r.gain(0)
	return r.Study.trace.Seconds / gain
}

// readSeconds returns the time of the joined reads in the program. The model's is scaled as it must be to give the
// traced time of the present reads, apart from the time of each call that no layout changes.
func (r *Series) readSeconds(join *record.Join) float64 {
	traced, calls := transfers(r.Study.group)
	scaled := traced * r.Study.scaledShare(join.ModelSeconds)
	return scaled*join.ModelJoinedSeconds/join.ModelSeconds + (traced-scaled)/max(calls, 1)*r.joinedReads
}

// Promise completes the join that tuning has priced, and moves it from the study's part to the record itself.
// It withdraws the join unless that gains clearly more than all other advice.
func (r *Series) Promise(rec *record.Record) {
	var join record.Join
	for _, part := range rec.WithParts() {
		if t := part.Tuning(); t.Join.ModelSeconds > 0 {
			join = t.Join
			t.Join = record.Join{}
		}
	}
	if join.ModelSeconds == 0 {
		return
	}
	join.Program, join.ProgramHigh = r.gain(r.readSeconds(&join))
	join.ProgramBasis = record.ModelledBasis
	join.Files = r.Files
	join.Output = freeName(filepath.Ext(r.Files[0]))
	join.Patterns = globsFor(r.Files)
	join.Flags = r.flags(join.Chunk)
	join.ByName = r.ByName
	join.Name = r.Study.Traced().Name
	join.Axis = max(r.Axis, 0)
	join.Axes = r.Dataset.Axes
	join.Shape = r.Dataset.Shape
	join.Opens, _ = r.opens()
	_, calls := transfers(r.alike)
	join.Reads = int64(calls)
	join.JoinedReads = int64(r.joinedReads + 0.5)
	rec.Tuning().Join = join
	WithdrawSmallJoin(rec)
}

// WithdrawSmallJoin removes the advice to join, unless it gains clearly more than all other advice, which asks less.
func WithdrawSmallJoin(rec *record.Record) {
	const worthEditing = 1.25
	best := 1.0
	for _, part := range rec.WithParts() {
		for _, c := range part.Tuning().Candidates {
			if slices.Contains(record.AdviceRoles, c.Role) {
				best = max(best, c.Program)
			}
		}
	}
	if t := rec.Tuning(); t.Join.Program < worthEditing*best {
		t.Join = record.Join{}
	}
}

// flags returns those with which rechunk joins the files and gives them the chunk.
func (r *Series) flags(chunk []int64) []string {
	flags := []string{"--join", r.AxisOperand()}
	layout := r.chunkFlags(chunk)
	if r.Axis == NewAxis {
		flags[0] = "--stack"
	} else if layout == nil && r.axisName(r.Axis) == "" { // A number would mean an axis of the default dataset.
		layout = apply.Spec{Datasets: r.Names()}.Flags()
	}
	if r.Unpack {
		flags = append(flags, "--unpack")
	}
	return append(flags, layout...)
}

// chunkFlags gives the chunk by the names of the axes, unless that could change a dataset that the program reads in
// another way.
func (r *Series) chunkFlags(chunk []int64) []string {
	if slices.Equal(chunk, r.Dataset.Chunk) && r.Axis != NewAxis || chunk == nil {
		return nil
	}
	names := r.Names()
	other := func(d record.TracedDataset) bool {
		_, inside := r.place[d.FileRow]
		return inside && len(d.Shape) >= len(chunk) && !slices.Contains(names, d.Name)
	}
	axes := r.Dataset.Axes
	named := apply.Chunk{Extents: chunk, Axes: axes}
	canName := len(axes) == len(chunk) && slices.Equal(plan.ChunkAxes(named.String()), axes)
	if r.Study.Source.NetCDF && canName && !slices.ContainsFunc(r.Study.trace.Datasets, other) &&
		!slices.Contains(axes, strings.TrimPrefix(r.Study.Traced().Name, "/")) {
		return apply.Spec{Chunk: named}.Flags()
	}
	return apply.Spec{Datasets: names, Chunk: apply.Chunk{Extents: chunk}}.Flags()
}
