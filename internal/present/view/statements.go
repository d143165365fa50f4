package view

import (
	"fmt"
	"math"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// statement says what a ratio of rates means, as in "8% slower (4 to 12%)".
func statement(c record.Contrast) string { return statementAgainst(c, "") }

// statementCell is statement for a table, whose legend says what "about" means.
func statementCell(c record.Contrast) string {
	if c.Low == nil {
		return "about " + difference(c.Ratio, "")
	}
	return statement(c)
}

// pairedCell is statementCell for the median of ratios between paired repeats. Without an interval it gives no ratio,
// since a ratio from a few noisy pairs can contradict the rates beside it.
func pairedCell(c record.Contrast) string {
	if c.Low == nil {
		return "too few repeats"
	}
	return statement(c)
}

// statementLegend explains the statements in a table.
func statementLegend(hasIntervals bool) string {
	if !hasIntervals {
		return fmt.Sprintf("With fewer than %d repeats there is no interval, so the rates are not compared.", record.MinRepeats)
	}
	return "Ranges are 95% intervals. If a range includes both slower and faster, more repeats are needed to tell which is true."
}

// statementAgainst is statement with the other side named, as in "8% slower than POSIX (4 to 12%)". A ratio that is
// not settled is given by its bounds.
func statementAgainst(c record.Contrast, other string) string {
	switch {
	case c.Low == nil:
		return "about " + difference(c.Ratio, other) + " (too few repeats to be sure)"
	case c.Verdict == record.Unknown && !eitherWay(c):
		return oneSided(c, other)
	case c.Verdict == record.Unknown && other == "":
		return difference(*c.Low, "") + " to " + difference(*c.High, "")
	case c.Verdict == record.Unknown:
		return "between " + difference(*c.Low, "") + " and " + difference(*c.High, other)
	case c.Verdict == record.Same:
		within := max(math.Ceil(100*max(1-*c.Low, *c.High-1)-1e-6), 1)
		if other == "" {
			return fmt.Sprintf("the same (within %.0f%%)", within)
		}
		return fmt.Sprintf("as fast as %s (within %.0f%%)", other, within)
	}
	near, far := *c.Low, *c.High
	if c.Verdict == record.Slower {
		near, far = far, near
	}
	if inTimes(c.Ratio) {
		return fmt.Sprintf("%s (%s to %s)", difference(c.Ratio, other), factor(near), factor(far))
	}
	return fmt.Sprintf("%s (%.0f to %.0f%%)", difference(c.Ratio, other), 100*math.Abs(near-1), 100*math.Abs(far-1))
}

// roundsToSame reports whether a ratio would be printed as 0% slower or faster.
func roundsToSame(ratio float64) bool { return math.Abs(ratio-1) < 0.005 }

// eitherWay reports whether an unsettled ratio's interval has both a loss and a gain that would be printed.
func eitherWay(c record.Contrast) bool {
	return c.Low != nil && c.Verdict == record.Unknown && !roundsToSame(*c.Low) && !roundsToSame(*c.High)
}

// oneSided words an interval of which one end is no difference, as in "as fast, or up to 13% faster".
func oneSided(c record.Contrast, other string) string {
	far := *c.High
	if roundsToSame(far) {
		far = *c.Low
	}
	if other != "" {
		other = " as " + other
	}
	return "as fast" + other + ", or up to " + difference(far, "")
}

// gist is statementAgainst for an answer. It leaves out the interval of a difference that is clear.
func gist(c record.Contrast, other string) string {
	switch {
	case c.Low == nil:
		return statementAgainst(c, other)
	case c.Verdict == record.Same && other == "":
		return strings.Replace(statement(c), "the same", "as fast", 1)
	case c.Verdict == record.Same, c.Verdict == record.Unknown:
		return statementAgainst(c, other)
	}
	return difference(c.Ratio, other)
}

// gistAfterVerb is gist to follow "writes" or "reads". A ratio that could lie either way is called unclear, with the
// worst that it could be.
func gistAfterVerb(c record.Contrast, other string) string {
	if !eitherWay(c) {
		return gist(c, other)
	}
	if other != "" {
		other = " from " + strings.TrimPrefix(other, "in ")
	}
	return fmt.Sprintf("with no clear difference%s (at worst %s)", other, difference(*c.Low, ""))
}

// inTimes reports whether a ratio is too far from 1 to be clear as a percentage.
func inTimes(ratio float64) bool { return ratio >= 2 || ratio <= 0.1 }

// factor returns a ratio, or its inverse if that is larger, as a bare number.
func factor(ratio float64) string { return strings.TrimSuffix(units.Times(max(ratio, 1/ratio)), "x") }

// difference says how a rate differs from the other's, which may be unnamed.
func difference(ratio float64, other string) string {
	text, link := percent(ratio-1)+" faster", " than "
	switch {
	case ratio >= 2:
		text, link = factor(ratio)+" times as fast", " as "
	case inTimes(ratio):
		text, link = factor(ratio)+" times as slow", " as "
	case ratio < 1:
		text = percent(1-ratio) + " slower"
	}
	if other == "" {
		return text
	}
	return text + link + other
}
