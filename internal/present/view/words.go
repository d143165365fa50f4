package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// verbs has the words for each operation of a phase.
var verbs = map[string]struct{ doing, does string }{
	record.Write:    {"Writing", "writes"},
	record.Read:     {"Reading", "reads"},
	record.Update:   {"Updating", "updates"},
	record.Exchange: {"Exchanging", "exchanges"},
	record.Create:   {"Creating", "creates"},
	record.Stat:     {"Looking up", "looks up"},
	record.Open:     {"Opening", "opens"},
	record.List:     {"Listing", "lists"},
	record.Remove:   {"Removing", "removes"},
}

func reads(op string) bool  { return op == record.Read || op == record.Update }
func writes(op string) bool { return op == record.Write || op == record.Update }

// phaseNumber numbers, from 1, a case's phases that have the same operation. It is 0 if the operation alone tells
// the phase from the others.
func phaseNumber(c *record.Case, index int) int {
	var number, all int
	for i, p := range c.Phases {
		if p.Op == c.Phases[index].Op {
			all++
		}
		if i == index {
			number = all
		}
	}
	if all == 1 {
		return 0
	}
	return number
}

// phaseName returns "write" or "read", or "read 2" where a case has several reads.
func phaseName(c *record.Case, index int) string {
	op := c.Phases[index].Op
	if n := phaseNumber(c, index); n > 0 {
		return fmt.Sprintf("%s %d", op, n)
	}
	return op
}

// PhaseTitle returns "Writing" or "Reading", with the pattern where a case has several reads.
func PhaseTitle(c *record.Case, index int) string {
	return verbs[c.Phases[index].Op].doing + whichPattern(c, index)
}

// whichPattern returns what must follow a verb to tell a phase from the others.
func whichPattern(c *record.Case, index int) string {
	if phaseNumber(c, index) == 0 {
		return ""
	}
	name := c.SizeAndOrder(index)
	for i, p := range c.Phases {
		if i != index && p.Op == c.Phases[index].Op && c.SizeAndOrder(i) == name {
			name = ""
		}
	}
	if name != "" {
		return " (" + name + ")"
	}
	return " '" + c.Phases[index].Pattern + "'"
}

// PatternName returns a pattern with its operation: read '1,:'.
func PatternName(p record.Pattern) string { return fmt.Sprintf("%s '%s'", p.Op, p.Pattern) }

// hostCount returns the number of different hosts in words, such as "2 hosts".
func hostCount(rec *record.Record) string {
	distinct := slices.Compact(slices.Sorted(slices.Values(rec.Hosts)))
	return units.Plural(len(distinct), "host")
}

func formatInterval(e record.Estimate) string {
	if e.Low == nil {
		return "-"
	}
	return units.Grouped(*e.Low) + "-" + units.Grouped(*e.High)
}

// gainInterval is formatInterval for a factor, with the digits that units.Times gives the factor itself.
func gainInterval(e record.Estimate) string {
	if e.Low == nil {
		return "-"
	}
	return units.Times(*e.Low) + " to " + units.Times(*e.High)
}

func percent(share float64) string { return fmt.Sprintf("%.0f%%", 100*share) }

// exactBytes prints a size in the largest unit that divides it.
func exactBytes(n int64) string {
	size := units.Size(n)
	number := strings.TrimRight(size, "KMGT")
	if number == size {
		return size + " B"
	}
	return number + " " + size[len(number):] + "iB"
}

// sizeInWords prints a size without a needless decimal, as in "4 KiB".
func sizeInWords(n int64) string { return strings.Replace(units.Bytes(n), ".0 ", " ", 1) }
