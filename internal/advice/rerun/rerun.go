// Package rerun chooses among layouts and caches by the wall time of the user's own program. It decides what to try
// and what has won; a Bench writes the files and runs the program.
package rerun

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// A Bench acts for Run.
type Bench interface {
	// Write copies the program's files with a layout for each Target. It fails with ErrNoRoom if the copy does not fit
	// beside those that exist.
	Write(ctx context.Context, layouts []storage.Layout) (*Copy, error)
	// Remove deletes a copy.
	Remove(*Copy)
	// Run runs the program once, and stops it after limitSeconds. Without a copy, it gets its own files.
	Run(ctx context.Context, files *Copy, cache Cache, limitSeconds float64) (Outcome, error)
	// Elapsed returns the seconds since the budget began.
	Elapsed() float64
}

// ErrNoRoom means that a copy does not fit in the scratch space.
var ErrNoRoom = errors.New("it does not fit in the scratch space")

// A Copy is the program's files in other layouts.
type Copy struct {
	Folder string
	// The sizes of the files that were rewritten, before and after.
	OldBytes, NewBytes int64
	Seconds            float64 // that writing and verifying took
}

// A Cache is a chunk cache for every dataset. The zero Cache leaves each to the program.
type Cache struct{ Bytes, Slots int64 }

// An Outcome is what one run of the program showed. The Trace names the program's own files, even if it read a copy.
type Outcome struct {
	Trace     *record.Trace
	Output    Output
	LastError string // the last line of its standard error
	TimedOut  bool
	Unswapped string // a file that the program read although the copy has one for it
}

// A Request is a traced program, with what tune's trials suggest for it.
type Request struct {
	Trace   *record.Trace // of its first run
	Targets []Target
	Cache   Cache   // the fix that needs no rewrite, if there is one
	Growth  float64 // of the files, as a share of their size
	Schedule
}

// A Result is what the runs showed.
type Result struct {
	Reruns []record.Rerun // the program as it is comes first
	Winner *Copy          // the files of the Rerun whose role is Rechunk, if there is one
	Notes  []string

	Failure string // why nothing may be applied
	Decided bool   // false if the runs say nothing of the candidates, as when the program cannot be run twice
	// Evidence quotes the program's output. That may hold its data or its secrets, so it is only for the terminal.
	Evidence []string
}

// A candidate is a way to run the program.
type candidate struct {
	record.Rerun
	files   *Copy
	cache   Cache
	outputs []Output
}

// screened returns the candidate's time so far. Interference only ever adds time, so that is the least of its runs.
func (c *candidate) screened() float64 { return slices.Min(c.FirstSeconds) }

// A contest holds the state of Run.
type contest struct {
	Request
	bench      Bench
	current    *candidate
	candidates []*candidate
	leader     *candidate // the best new layout so far, whose files are kept
	last       *candidate // the one that ran last
	runs       int
	notes      []string
	evidence   []string
}

// A failure ends the contest with no advice. Unlike another error, it is a finding about the program.
type failure string

func (f failure) Error() string { return string(f) }

// Run screens the candidates with a run or a few each, and measures the best afresh against the program as it is. The
// last run is always on the program's own files, so that whatever it writes comes from those.
func Run(ctx context.Context, bench Bench, request Request) (Result, error) {
	c := &contest{Request: request, bench: bench}
	c.current = c.enter(record.Current, nil, Cache{})
	err := c.decide(ctx)
	if _, found := errors.AsType[failure](err); (found || err == nil) && c.last != c.current {
		_, lastErr := c.run(ctx, c.current)
		err = errors.Join(err, lastErr)
	}
	result := Result{Notes: c.notes, Evidence: c.evidence, Decided: err == nil}
	found, failed := errors.AsType[failure](err)
	if failed {
		result.Failure = string(found)
	} else if err != nil {
		return Result{}, err
	}
	for _, each := range c.candidates {
		if failed && each != c.current {
			each.Role = record.RunnerUp
		}
		if each.Role == record.Rechunk {
			result.Winner = each.files
		}
		result.Decided = result.Decided || each.ChangesOutput
		result.Reruns = append(result.Reruns, each.Rerun)
	}
	return result, ctx.Err()
}

func (c *contest) decide(ctx context.Context) error {
	for range referenceRuns {
		if _, err := c.screen(ctx, c.current); err != nil {
			return err
		}
	}
	if err := c.screenLayouts(ctx); err != nil {
		return err
	}
	cached, err := c.screenCache(ctx)
	if err != nil {
		return err
	}
	return c.final(ctx, slices.DeleteFunc([]*candidate{c.leader, cached}, func(one *candidate) bool {
		return one == nil || one.screened() > closeTimes*c.current.screened()
	}))
}

// enter adds a candidate that has not run yet.
func (c *contest) enter(role string, layouts []storage.Layout, cache Cache) *candidate {
	entered := &candidate{cache: cache}
	entered.Rerun = record.Rerun{Role: role, Layouts: layouts, CacheBytes: cache.Bytes, CacheSlots: cache.Slots}
	c.candidates = append(c.candidates, entered)
	return entered
}

func (c *contest) note(format string, args ...any) {
	c.notes = append(c.notes, fmt.Sprintf(format, args...))
}

// run runs a candidate once. If that puts the candidate out, it says why in its Excluded, and returns no trace.
func (c *contest) run(ctx context.Context, one *candidate) (*record.Trace, error) {
	limit := c.limitSeconds(one == c.current)
	c.runs++
	c.last = one
	o, err := c.bench.Run(ctx, one.files, one.cache, limit)
	if err != nil {
		return nil, err
	}
	one.Runs++
	if err := CheckRepeatable(o.Trace); err != nil {
		c.last = c.current // so that it is not run again
		return nil, failure(err.Error())
	}
	trouble := describeTrouble(o, limit)
	if trouble != "" && !o.TimedOut && o.LastError != "" {
		c.evidence = append(c.evidence, fmt.Sprintf("With %s, the program's last message was: %s", c.describe(one), o.LastError))
	}
	switch {
	case one == c.current && trouble != "":
		return nil, failure("the program " + trouble + " when it was run again on its own files; it must be able to run twice")
	case one == c.current && bytesRead(o.Trace) < bytesRead(c.Trace)/2:
		return nil, failure(fmt.Sprintf("the program read %s at first, but only %s when it was run again; "+
			"it may have found its earlier output", units.Bytes(bytesRead(c.Trace)), units.Bytes(bytesRead(o.Trace))))
	case o.Unswapped != "":
		return nil, failure("the program cannot be given a copy of " + o.Unswapped + ", since it reaches that file " +
			"through a link, a virtual dataset or a file object")
	case trouble != "":
		one.Excluded = "the program " + trouble
		return nil, nil
	}
	one.outputs = append(one.outputs, o.Output)
	return o.Trace, nil
}

// describeTrouble says how a run went wrong, or returns "".
func describeTrouble(o Outcome, limitSeconds float64) string {
	switch {
	case o.TimedOut:
		return "was stopped after " + units.Seconds(limitSeconds)
	case o.Trace.ExitStatus == 0:
		return ""
	}
	return fmt.Sprintf("failed with status %d", o.Trace.ExitStatus)
}

func bytesRead(t *record.Trace) (sum int64) {
	for _, d := range t.Datasets {
		sum += d.BytesRead
	}
	return sum
}

// checkOutput fails if a candidate's output differs from the program's own. Two runs may agree by chance, as on a
// rounded time, so the program is first run on its own files a few more times.
func (c *contest) checkOutput(ctx context.Context, one *candidate) error {
	for i := 0; i < len(one.outputs); {
		difference := FirstDifference(c.current.outputs, one.outputs[i])
		if difference == nil {
			i++
			continue
		}
		if len(c.current.outputs) >= referenceRuns+confirmingRuns || !c.affords(c.current.screened(), 0) {
			one.Excluded = "the program's output changed"
			one.ChangesOutput = true
			c.evidence = append(c.evidence, difference.Lines()...)
			return failure(fmt.Sprintf("the program's output changes with %s, first in %s, %s",
				c.describe(one), difference.Name, difference.Place))
		}
		if _, err := c.screen(ctx, c.current); err != nil {
			return err
		}
	}
	one.outputs = nil
	return nil
}

// describe names what a candidate changes.
func (c *contest) describe(one *candidate) string {
	if one == c.current {
		return "its own files"
	}
	for i, layout := range one.Layouts {
		switch {
		case layout.SameLayout(c.Targets[i].Dataset.Layout()):
		case layout.Chunk == nil:
			return "contiguous storage"
		default:
			return "chunk " + layout.Chunk.String()
		}
	}
	return "a chunk cache of " + units.Bytes(one.CacheBytes)
}
