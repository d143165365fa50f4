package compare

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
)

// irrelevantWarnings has phrases of the warnings that say nothing about a comparison's figures, or that
// warnOfFewRepeats says better. They are matched as text, since a saved warning has nothing else.
var irrelevantWarnings = []string{"left its scratch folder", "repeats give no 95% interval"}

// doubtsOf returns the reasons to doubt a record's figures.
func doubtsOf(rec *record.Record) []string {
	doubts := slices.DeleteFunc(slices.Clone(rec.Warnings), func(text string) bool {
		return slices.ContainsFunc(irrelevantWarnings, func(phrase string) bool { return strings.Contains(text, phrase) })
	})
	if !rec.Complete {
		doubts = append(doubts, "the command was cut short, and the figures are from the repeats that it completed")
	}
	return doubts
}

// inheritWarnings passes on each record's doubts, and those that they share only once.
func (c *Comparison) inheritWarnings(before, after *record.Record) {
	old := doubtsOf(before)
	recent := doubtsOf(after)
	for _, text := range old {
		where := "in the old result, "
		if slices.Contains(recent, text) {
			where = "in both results, "
		}
		c.Warnings = append(c.Warnings, where+text)
	}
	for _, text := range recent {
		if !slices.Contains(old, text) {
			c.Warnings = append(c.Warnings, "in the new result, "+text)
		}
	}
}
