package app

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// A failureLog tells of the first failure of each kind at once, and names the files that failed alike at the end.
type failureLog struct {
	console Console
	told    map[string]bool // by kind
	first   map[string]bool // by input
}

func newFailureLog(console Console) *failureLog {
	return &failureLog{console: console, told: map[string]bool{}, first: map[string]bool{}}
}

func (l *failureLog) add(o outcome) {
	if o.err == nil {
		return
	}
	kind := o.result.Kind(o.err.Error())
	if l.told[kind] {
		return
	}
	l.told[kind] = true
	l.first[o.result.In] = true
	l.console.ClearProgress()
	l.console.Tell("h5gauge: %v", o.err)
}

// finish names the files that add has not told of.
func (l *failureLog) finish(summary *rewrite.Batch) {
	const mostNames = 50
	failures := summary.Remarks(func(a rewrite.Attempt) []string {
		if a.Error == "" {
			return nil
		}
		return []string{a.Error}
	})
	for _, failure := range failures {
		if len(failure.Inputs) == 1 {
			continue
		}
		first := max(slices.IndexFunc(failure.Inputs, func(in string) bool { return l.first[in] }), 0)
		others := slices.Delete(slices.Clone(failure.Inputs), first, first+1)
		names := strings.Join(others[:min(len(others), mostNames)], ", ")
		if more := len(others) - mostNames; more > 0 {
			names += ", and " + units.Count(int64(more)) + " more, which --json names"
		}
		l.console.Tell("h5gauge: %s failed for the same reason as %s: %s", units.Plural(len(others), "more file"), failure.Inputs[first], names)
	}
}
