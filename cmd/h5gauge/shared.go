package main

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/console"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// The sections, and the flags in this file, belong to several commands.
const (
	unsorted       section = ""
	access         section = "Access"
	datasetSection section = "Dataset"
	library        section = "Library"
	limits         section = "Limits"
	measuring      section = "Measuring"
	parallel       section = "Parallel"
	results        section = "Results"
)

func outputFlags(out *console.Options) []flag {
	return []flag{
		results.list("out", "save to `FILE`, in the format of its suffix: "+output.Suffixes(), onto(&out.Out, anyText)),
		jsonFlag(out),
		results.toggle("cube-derived", "add bandwidth to a .cubex as a derived metric, which pycubexr cannot open",
			&out.CubeDerived),
	}
}

// savingFlags are the outputFlags of a command that saves its result by default.
func savingFlags(out *console.Options) []flag {
	return append(outputFlags(out),
		results.negation("no-save", "save nothing; with no --out, a dated .h5 and .cubex are saved here", &out.Dated))
}

func jsonFlag(out *console.Options) flag {
	return results.toggle("json", "print the result as JSON instead of tables", &out.JSON)
}

func breakdownFlag(out *console.Options) flag {
	return results.toggle("breakdown", "also print each phase's scopes, calls and latency", &out.View.Breakdown)
}

func fullFlag(out *console.Options) flag {
	return results.toggle("full", "print every section of the beff report", &out.View.Full)
}

func emitFlag(out *console.Options) flag {
	usage := "print only the fix, in `FORM`: " + strings.Join(emit.Forms(), ", ") + " or all; the tables go to standard error"
	return results.list("emit", usage, allOnto(&out.View.Emit, someOf(emit.Forms())))
}

func marginFlag(s section, margin *float64) flag {
	return s.value("margin", "a ratio whose interval is within `PERCENT` of 1 is called same (default 5%)", into(margin, share))
}

// methodFlags also gives m its defaults.
func methodFlags(m *app.Measuring) []flag {
	m.Method = runner.Method{Repeats: record.MinRepeats, WarmUp: true, Cold: true, Seed: 1, ByScope: true}
	return []flag{
		measuring.value("page-cache", "`STATE` of the page cache for reads: cold (default) or warm",
			into(&m.Method.Cold, oneOf([]string{record.Cold, record.Warm}, true, false))),
		measuring.negation("no-sync", "end a write at close, without fsync", &m.Method.Sync),
		measuring.negation("no-verify", "do not read the data back", &m.Method.Verify),
		measuring.value("seed", "`N` seeds the data and random walks (default 1)",
			into(&m.Method.Seed, count[uint64](0, math.MaxInt64))),
		measuring.value("dir", "`DIR` gets the scratch folder (default HDF5_PREFIX, or the current folder)",
			into(&m.Dir, anyText)),
	}
}

func repeatFlag(m *app.Measuring) flag {
	usage := fmt.Sprintf("`N` repeats after one warm-up (default %d; fewer give no interval)", record.MinRepeats)
	return measuring.value("repeat", usage, into(&m.Method.Repeats, count[int](1, runner.MaxRepeats)))
}

// verdictFlags need finishVerdicts.
func verdictFlags(m *app.Measuring) []flag {
	return []flag{
		repeatFlag(m),
		marginFlag(measuring, &m.Margin),
		measuring.value("precision", "repeat until no interval is wider than `PERCENT` of its median, and at least --repeat times",
			into(&m.Method.Precision, share)),
		measuring.value("budget", "with --precision, give up after `TIME` (default 5m)", into(&m.Method.Budget, measurableTime)),
	}
}

// finishVerdicts gives the method the defaults that depend on --precision.
func finishVerdicts(m *app.Measuring, a arguments) {
	if m.Method.Precision == 0 {
		m.Method.Budget = 0
		if a.has("budget") && !a.fromVariable["budget"] {
			m.Warnings = append(m.Warnings, "--budget has no effect on a fixed number of repeats")
		}
		return
	}
	if !a.has("budget") {
		m.Method.Budget = 5 * time.Minute
	}
	if !a.has("repeat") {
		m.Method.Repeats = 1
	}
}

func measurableTime(text string) (time.Duration, error) {
	duration, err := units.ParseDuration(text)
	if err == nil && duration < time.Millisecond {
		err = errors.New("too short to measure anything; the least is 1ms")
	}
	return duration, err
}

func workersFlag(m *app.Measuring) flag {
	return parallel.list("workers", "share the work among `N` local processes (default 1; under mpirun, the ranks)",
		allOnto(&m.Workers, numberList(0, math.MaxInt64)))
}

// numberList returns a parser of a list of numbers from lowest to highest.
func numberList(lowest, highest int64) func(string) ([]int, error) {
	return func(text string) (numbers []int, err error) {
		list, err := units.ParseList(text, lowest)
		if err == nil && slices.Max(list) > highest {
			err = fmt.Errorf("the limit is %d", highest)
		}
		for _, n := range list {
			numbers = append(numbers, int(n))
		}
		return numbers, err
	}
}

func scratchFlag(limit *int64) flag {
	*limit = units.GiB
	return limits.value("max-scratch", "use at most `SIZE` of scratch space (default 1G)", into(limit, size(0, largestSize)))
}

const patternHelp = `A pattern is a box, with an extent or : (the whole axis) for each axis, and then options:
  walk=sweep|chunks|random|shuffle  order=3,2,1  stride=2,2,2  step=8,8,1  at=0,10,10  count=50
  batch=100 (boxes in one call)  field=NAME (of a compound type)  flush  reopen
So '1,:,:' is every map in turn, and ':,1,1 walk=random count=100' is a hundred time series.
The box may also be a NumPy index ('tas[:,10,20]'), axes by name ('lat=1,lon=1') or bytes (4KiB).`

func datasetFlags(w *app.Workload) []flag {
	return []flag{
		datasetSection.value("shape", "the dataset's `EXTENTS`, as in 730,180,360, or its size, as in 1GiB",
			into(&w.Shape, someText)),
		datasetSection.value("type", "element `TYPE`: int8 to uint64, float32 (default), float64, or as in NumPy",
			into(&w.Type, storage.ParseType)),
		datasetSection.toggle("extendable", "unlimited dimensions, grown as the writes reach them", &w.Extendable),
	}
}

func cacheFlags(o *hdf5io.Options) []flag {
	fillTimes := []string{hdf5io.FillIfSet.String(), hdf5io.FillAlloc.String(), hdf5io.FillNever.String()}
	return []flag{
		library.value("chunk-cache", "`SIZE` of the chunk cache (default: the library's)", into(&o.CacheBytes, sizeOrOff)),
		library.value("chunk-slots", "`N` hash slots in the chunk cache (default: the library's)", into(&o.CacheSlots, slotCount)),
		library.value("sieve-buffer", "`SIZE` of the sieve buffer of contiguous data (default: the library's)",
			into(&o.SieveBytes, sizeOrOff)),
		library.value("fill-time", "`WHEN` new space is filled: ifset (default), alloc or never",
			into(&o.FillTime, oneOf(fillTimes, hdf5io.FillIfSet, hdf5io.FillAlloc, hdf5io.FillNever))),
	}
}

var slotCount = count[int64](1, 1<<31)

// sizeOrOff reads the size of a buffer for hdf5io.Options, in which 0 would mean the default.
func sizeOrOff(text string) (int64, error) {
	bytes, err := size(0, largestSize)(text)
	if bytes == 0 {
		return hdf5io.Off, err
	}
	return bytes, err
}
