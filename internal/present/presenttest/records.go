// Package presenttest makes small records with round figures, for the tests of what shows them.
package presenttest

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// Hostile is text that a careless output would take for a formula or for markup.
const Hostile = `=1+2 "é'<script>alert(1)</script>|*a*&`

// spread gives six repeats a median of 1 and an interval of 2% each way.
var spread = []float64{0.98, 0.99, 1, 1, 1.01, 1.02}

// Phase returns six repeats in which one worker moves 1 MiB in 4 transfers, at a median rate.
// The kernel moves 2 MiB in 8 calls. A quarter of the time goes to opening, and the rest to the transfers.
func Phase(op, pattern string, mibPerSecond float64) record.Phase {
	p := record.Phase{Op: op, Pattern: pattern, BoxBytes: units.MiB / 4, PageCache: record.Cold}
	kernel := record.Traffic{ReadBytes: 2 * units.MiB, ReadCalls: 8}
	if op == record.Write {
		kernel = record.Traffic{WrittenBytes: 2 * units.MiB, WriteCalls: 8}
	}
	for repeat, factor := range spread {
		seconds := 1 / (mibPerSecond * factor)
		transfers := []record.Operation{{Name: op, Calls: 4, Bytes: units.MiB}}
		p.Observations = append(p.Observations, record.Observation{
			Repeat:     repeat,
			Seconds:    seconds,
			Bytes:      units.MiB,
			Transfers:  4,
			OS:         kernel,
			LatencyMin: seconds / 8,
			LatencyMax: seconds / 2,
			Scopes: []record.Scope{
				{Path: record.ScopeOpen, Visits: 1, Seconds: seconds / 4},
				{Path: record.ScopeTransfer, Visits: 4, Seconds: seconds * 3 / 4, Operations: transfers},
			},
		})
	}
	return p
}

// Plain returns a verified case on a contiguous dataset of 1 MiB, without the library.
func Plain(backend string, phases ...record.Phase) record.Case {
	return record.Case{
		Backend:   backend,
		Shape:     record.Extents{1024, 1024},
		Type:      "uint8",
		Workers:   1,
		Baseline:  -1,
		Status:    record.OK,
		Verified:  true,
		FileBytes: units.MiB,
		Phases:    phases,
	}
}

// HDF5 is Plain through the library, with the row of its baseline or -1.
func HDF5(backend string, baseline int, phases ...record.Phase) record.Case {
	c := Plain(backend, phases...)
	c.Library = record.LibHDF5
	c.Baseline = baseline
	return c
}

// WithWorkers returns a case of one worker as done by each of several.
func WithWorkers(c record.Case, workers int) record.Case {
	c.Workers = workers
	c.Phases = slices.Clone(c.Phases)
	for i := range c.Phases {
		var all []record.Observation
		for _, o := range c.Phases[i].Observations {
			for worker := range workers {
				o.Worker = worker
				all = append(all, o)
			}
		}
		c.Phases[i].Observations = all
	}
	return c
}

func head(command string, section record.Section, cases []record.Case) *record.Record {
	return &record.Record{
		Command:     command,
		CommandLine: "h5gauge " + command,
		Complete:    true,
		Environment: record.Environment{Host: "node", Dir: "/scratch", FileSystem: "xfs", HDF5: "1.14.6"},
		Method:      record.Method{PageCache: record.Cold, Repeats: len(spread), Seed: 1, Sync: true, Verify: true},
		Hosts:       []string{"node"},
		Cases:       cases,
		Section:     section,
	}
}

// Run returns a record of the run command.
func Run(cases ...record.Case) *record.Record { return head("run", &record.Run{}, cases) }

// Pair returns a run in which plain writes at 100 and reads at 400 MiB/s, and sec2 at 50 and 400.
func Pair() *record.Record {
	return Run(
		Plain("plain", Phase(record.Write, "256,:", 100), Phase(record.Read, "256,:", 400)),
		HDF5("sec2", 0, Phase(record.Write, "256,:", 50), Phase(record.Read, "256,:", 400)))
}

// H5perf returns the cases of Pair as a record of the h5perf command.
func H5perf() *record.Record {
	section := &record.H5perf{
		Buffer:    record.Extents{256, 1024},
		Order:     record.Extents{2, 1},
		POSIXFile: "#sio_tmp.posix",
		HDF5File:  "#sio_tmp.h5",
	}
	return head("h5perf", section, Pair().Cases)
}

// explanation has one pattern, which moves 64 times what it wants.
func explanation() record.Explanation {
	return record.Explanation{
		Subject: record.Subject{
			File:       "data.h5",
			Name:       "/tas",
			Shape:      record.Extents{1024, 1024},
			Type:       "uint8",
			TypeName:   "uint8",
			Library:    "hdf5",
			Layout:     storage.Layout{Chunk: record.Extents{64, 16}},
			CacheBytes: units.KiB,
			CacheSlots: 521,
		},
		Patterns: []record.Pattern{{
			Op:          record.Read,
			Pattern:     "1,:",
			Weight:      1,
			Transfers:   1024,
			WantedBytes: units.MiB,
			Predicted: record.Prediction{
				ReadBytes: 64 * units.MiB, ReadCalls: 500, ChunksTouched: 1024, ChunkLoads: 65536, Simulated: 1,
			},
			Findings: []record.Finding{{Cause: "cache-too-small", Text: "The cache is too small."}},
		}},
	}
}

// Explain returns a record of the explain command, with nothing measured.
func Explain() *record.Record { return head("explain", new(explanation()), nil) }

// Tune returns a record of the tune command in which a cache is twice as fast, and a new chunk ten times.
func Tune() *record.Record {
	t := &record.Tuning{Explanation: explanation()}
	rec := head("tune", t, nil)
	add := func(role string, chunk record.Extents, cacheBytes int64, mibPerSecond float64) {
		t.Candidates = append(t.Candidates, record.Candidate{
			Role:           role,
			Layout:         storage.Layout{Chunk: chunk},
			CacheBytes:     cacheBytes,
			CacheSlots:     521,
			DefaultCache:   cacheBytes == t.Subject.CacheBytes,
			FileBytes:      units.MiB,
			FileMeasured:   true,
			MemoryBytes:    2 * cacheBytes,
			RewriteSeconds: 3,
			Trials:         []record.Trial{{Case: len(rec.Cases), Scale: 1, Whole: true}},
			MovedBytes:     []int64{2 * units.MiB},
		})
		rec.Cases = append(rec.Cases, HDF5("sec2", -1, Phase(record.Read, "1,:", mibPerSecond)))
	}
	add(record.Current, t.Subject.Chunk, units.KiB, 10)
	add(record.NoRewrite, t.Subject.Chunk, units.MiB, 20)
	add(record.Rechunk, record.Extents{1, 1024}, units.KiB, 100)
	add(record.Screened, record.Extents{8, 8}, units.KiB, 5)
	return rec
}

// Beff returns a record of the beff command on one process. At best, its cartesian pattern
// reads at 400 MiB/s and its random one at 100, and the second method is half as fast as the first.
func Beff() *record.Record {
	b := &record.Beff{
		Subject:       record.Storage,
		Lmax:          units.MiB,
		Seconds:       80,
		BudgetSeconds: 90,
		Sizes:         []int64{units.MiB},
		Patterns:      []record.BeffPattern{{Name: "rows", Dimensions: "2"}, {Name: "shuffled", Random: true}},
		Methods:       []string{"one", "two"},
	}
	var cases []record.Case
	for _, rate := range []float64{400, 200, 100, 50} {
		cases = append(cases, Plain("plain", Phase(record.Read, "1M", rate/slices.Max(spread))))
	}
	return head("beff", b, cases)
}

// Trace is of a program that read one dataset.
func Trace() *record.Record {
	return head("trace", &record.Trace{
		Program:     "reader",
		Seconds:     2,
		HDF5Seconds: 1,
		Processes:   []record.Process{{}},
		Files:       []record.TracedFile{{}},
		Datasets:    []record.TracedDataset{{File: "data.h5", Name: "/d", Reads: 4, BytesRead: 4096, Seconds: 1}},
	}, nil)
}

// Meta has one kind and one phase.
func Meta() *record.Record {
	return head("meta", &record.Meta{Count: 4}, []record.Case{Plain("files", Phase(record.Create, "", 100))})
}

// Suite has Pair as its one job.
func Suite() *record.Record {
	job := record.Job{Name: "streaming", Command: "run", Status: record.Pass}
	rec := head("suite", &record.Suite{Jobs: []record.Job{job}}, nil)
	rec.Parts = []*record.Record{Pair()}
	rec.Parts[0].Title = job.Name
	return rec
}

// Overview has one figure in two results.
func Overview() *record.Record {
	levels := []record.ResultRate{{Result: 0, Median: 100, Low: 90, High: 110}, {Result: 1, Median: 200}}
	return head("report", &record.Overview{
		Results: []record.Result{{File: "a.h5", Label: "a"}, {File: "b.h5", Label: "b"}},
		Figures: []record.Figure{{Name: "posix write", Unit: "MiB/s", Rates: levels}},
	}, nil)
}

// Pipeline returns the filters that text describes, and panics if it describes none.
func Pipeline(text string) (filters storage.Pipeline) {
	if err := filters.UnmarshalText([]byte(text)); err != nil {
		panic(err)
	}
	return filters
}
