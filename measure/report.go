package measure

import (
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A Report is what Run observed.
type Report struct {
	Results  []Result // in the order of the subjects
	Warnings []string // reasons to doubt a figure, in the words of h5gauge run
}

// A Result is one subject's part in a report.
type Result struct {
	Name      string
	Verified  bool    // every repeat was read back, and was right
	FileBytes int64   // of all member files
	Phases    []Phase // the write, and then each read; none if no repeat was completed
}

// A Phase is one sequence of the workload, with every time that it was measured.
type Phase struct {
	Op       string // "write", "read", or "update" for both
	Sequence string // its name
	Cold     bool   // none of the file was in the page cache at the start of any repeat
	Samples  []Sample
	// MiBPerSecond is the median rate. Low and High are its 95% interval, or 0 with
	// fewer than six repeats.
	MiBPerSecond, Low, High float64
}

// A Sample is one repeat of a phase.
type Sample struct {
	Time             time.Duration // from open to close, and for a write through the sync
	Bytes, Transfers int64         // that the sequence asked for
	// These are the kernel's counts for the goroutine that called the back end.
	KernelReadBytes, KernelReadCalls     int64
	KernelWrittenBytes, KernelWriteCalls int64
}

func reportOf(rec *record.Record) Report {
	report := Report{Warnings: rec.Warnings}
	for _, c := range rec.Cases {
		result := Result{Name: c.Backend, Verified: c.Verified, FileBytes: c.FileBytes}
		for i := 0; c.Phase(i) != nil; i++ {
			result.Phases = append(result.Phases, phaseOf(c.Phase(i)))
		}
		report.Results = append(report.Results, result)
	}
	return report
}

func phaseOf(p *record.Phase) Phase {
	rate := p.Summary().Rate
	phase := Phase{Op: p.Op, Sequence: p.Pattern, Cold: p.PageCache == record.Cold, MiBPerSecond: rate.Median}
	if rate.Low != nil {
		phase.Low = *rate.Low
		phase.High = *rate.High
	}
	for _, o := range p.Observations {
		phase.Samples = append(phase.Samples, Sample{
			Time:               time.Duration(o.Seconds * float64(time.Second)),
			Bytes:              o.Bytes,
			Transfers:          o.Transfers,
			KernelReadBytes:    o.OS.ReadBytes,
			KernelReadCalls:    o.OS.ReadCalls,
			KernelWrittenBytes: o.OS.WrittenBytes,
			KernelWriteCalls:   o.OS.WriteCalls,
		})
	}
	return phase
}
