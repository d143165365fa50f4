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
	access         section = "Reading and writing"
	datasetSection section = "The dataset"
	library        section = "HDF5's settings"
	limits         section = "Limits"
	measuring      section = "Measuring"
	parallel       section = "Several processes"
	results        section = "Output"
)

// sectionOrder is the order of all sections in --help-all.
var sectionOrder = []section{
	unsorted, changing, items, datasetSection, access, tracing, changeProgram, joining, rewriting, measuring, limits, results,
	objectStorage, parallel, library, driverSection, collective,
}

// outputFlags takes what is saved without --out, for the help.
func outputFlags(out *console.Options, otherwise string) []flag {
	return []flag{
		results.list("out",
			"save the result to `FILE`, whose suffix chooses the format: "+output.Suffixes()+" (default: "+
				otherwise+")",
			onto(&out.Out, anyText)),
		jsonFlag(out),
		results.toggle("cube-derived",
			"add bandwidth to a saved .cubex file as a derived metric; pycubexr cannot open such a file",
			&out.CubeDerived),
	}
}

// savingFlags are the outputFlags of a command that saves its result by default.
func savingFlags(out *console.Options) []flag {
	return append(outputFlags(out, "a dated .h5 and .cubex file in the current folder"),
		results.negation("no-save", "do not save the result to a file", &out.Dated))
}

func jsonFlag(out *console.Options) flag {
	return results.toggle("json", "print the result as JSON instead of tables", &out.JSON)
}

func breakdownFlag(out *console.Options) flag {
	return results.toggle("breakdown",
		"also print the time, the number of calls and the latency of each step, such as open and sync",
		&out.View.Breakdown)
}

func fullFlag(out *console.Options) flag {
	return results.toggle("full", "print every table of a beff result, instead of its summary", &out.View.Full)
}

func emitFlag(out *console.Options) flag {
	usage := "print tune's advice as code for `TOOL`, and the report on standard error: " + strings.Join(emit.Forms(), ", ") +
		" or all (default: print the report)"
	return results.list("emit", usage, allOnto(&out.View.Emit, someOf(emit.Forms())))
}

func marginFlag(s section, margin *float64) flag {
	return s.value("margin", "call two speeds the same when they surely differ by less than `PERCENT` (default: 5%)",
		into(margin, share))
}

// methodFlags also gives m its defaults.
func methodFlags(m *app.Measuring) []flag {
	m.Method = runner.Method{Repeats: record.MinRepeats, WarmUp: true, Cold: true, Seed: 1, ByScope: true}
	return []flag{
		measuring.value("page-cache",
			"the `STATE` of the page cache before reading: cold drops the file from it, and warm does not (default: cold)",
			into(&m.Method.Cold, oneOf([]string{record.Cold, record.Warm}, true, false))),
		measuring.negation("no-sync", "do not call fsync after writing, so that the data may still be only in memory",
			&m.Method.Sync),
		measuring.negation("no-verify", "do not check that the data reads back as it was written", &m.Method.Verify),
		measuring.value("seed", "seed the generated data and the random patterns with `N` (default: 1)",
			into(&m.Method.Seed, count[uint64](0, math.MaxInt64))),
		measuring.value("dir", "put the temporary test files in the folder `DIR` (default: $HDF5_PREFIX, or the current folder)",
			into(&m.Dir, anyText)),
	}
}

func repeatFlag(m *app.Measuring) flag {
	usage := fmt.Sprintf("repeat each measurement `N` times (default: %d, the fewest that give a confidence interval)",
		record.MinRepeats)
	return measuring.value("repeat", usage, into(&m.Method.Repeats, count[int](1, runner.MaxRepeats)))
}

// verdictFlags need finishVerdicts.
func verdictFlags(m *app.Measuring) []flag {
	return []flag{
		repeatFlag(m),
		marginFlag(measuring, &m.Margin),
		measuring.value("precision",
			"repeat until each 95% confidence interval is narrower than `PERCENT` of its median, and at least --repeat "+
				"times (default: no such target)",
			into(&m.Method.Precision, share)),
		measuring.value("budget", "stop trying to reach --precision after `TIME` (default: 5m)",
			into(&m.Method.Budget, measurableTime)),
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
		err = errors.New("that is too short to measure anything; give at least 1ms")
	}
	return duration, err
}

func workersFlag(m *app.Measuring) flag {
	return parallel.list("workers",
		"divide the work among `N` processes on this machine (default: 1, or the MPI ranks under mpirun)",
		allOnto(&m.Workers, numberList(0, math.MaxInt64)))
}

// numberList returns a parser of a list of numbers from lowest to highest.
func numberList(lowest, highest int64) func(string) ([]int, error) {
	return func(text string) (numbers []int, err error) {
		list, err := units.ParseList(text, lowest)
		if err == nil && slices.Max(list) > highest {
			err = fmt.Errorf("that is too many; the limit is %d", highest)
		}
		for _, n := range list {
			numbers = append(numbers, int(n))
		}
		return numbers, err
	}
}

func scratchFlag(limit *int64) flag {
	*limit = units.GiB
	return limits.value("max-scratch", "use at most `SIZE` of disk space for temporary test files (default: 1G)",
		into(limit, size(0, largestSize)))
}

func datasetFlags(w *app.Workload, defaultShape string) []flag {
	return []flag{
		datasetSection.value("shape",
			"the dataset's `SHAPE`, such as 730,180,360, or its size, such as 1GiB (default: "+defaultShape+")",
			into(&w.Shape, someText)),
		datasetSection.value("type",
			"the `TYPE` of the dataset's elements: int8 to uint64, float32, float64, or a NumPy code such as f4 (default:"+
				" the input file's, or float32)",
			into(&w.Type, storage.ParseType)),
		datasetSection.toggle("extendable", "append to the dataset: make it unlimited, and extend it as it is written",
			&w.Extendable),
	}
}

func cacheFlags(o *hdf5io.Options) []flag {
	fillTimes := []string{hdf5io.FillIfSet.String(), hdf5io.FillAlloc.String(), hdf5io.FillNever.String()}
	return []flag{
		library.value("chunk-cache", "the `SIZE` of HDF5's chunk cache (default: the library's own)",
			into(&o.CacheBytes, sizeOrOff)),
		library.value("chunk-slots", "give HDF5's chunk cache `N` hash slots (default: the library's own)",
			into(&o.CacheSlots, slotCount)),
		library.value("sieve-buffer",
			"the `SIZE` of HDF5's sieve buffer, which merges small reads and writes of contiguous data (default: the "+
				"library's own)",
			into(&o.SieveBytes, sizeOrOff)),
		library.value("fill-time",
			"`WHEN` HDF5 writes fill values to new space: alloc (always), never, or ifset (if a fill value is set) "+
				"(default: ifset)",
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
