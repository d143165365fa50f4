package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// WorstPrice returns a sentence on the plain read that a candidate's layout slows most, or "" if it clearly slows none.
func WorstPrice(s record.Subject, c *record.Candidate) string {
	worst, found := record.WorstRead(c.OtherReads)
	if !found {
		return ""
	}
	return fmt.Sprintf("With the new layout, reading %s becomes %s as slow (estimated: from %s to %s).",
		OtherReadName(s, worst), units.Times(worst.Slowdown()), units.Seconds(worst.BeforeSeconds), units.Seconds(worst.AfterSeconds))
}

// worstPriceOfAll is WorstPrice for the worst of the layouts that a record and its parts advise.
func worstPriceOfAll(rec *record.Record) string {
	var text string
	var most float64
	for _, part := range rec.WithParts() {
		c := cmp.Or(part.Candidate(record.Rechunk), part.Candidate(record.RechunkAndCache))
		if c == nil {
			continue
		}
		worst, found := record.WorstRead(c.OtherReads)
		if !found || worst.Slowdown() <= most {
			continue
		}
		most = worst.Slowdown()
		text = WorstPrice(part.Tuning().Subject, c)
		if len(rec.Parts) > 0 {
			text = strings.Replace(text, "layout", "layout of "+part.Tuning().Subject.Name, 1)
		}
	}
	return text
}

// otherReadCaveats returns sentences on what other reads pay for an advised layout, and on a faster layout that was
// passed over because they would pay more.
func otherReadCaveats(rec *record.Record, c *record.Candidate) []string {
	if len(c.OtherReads) == 0 {
		if isTraced(rec) {
			return []string{"Only this program was considered; one that reads the file in another way may be slower."}
		}
		return nil
	}
	subject := rec.Tuning().Subject
	lines := []string{cmp.Or(WorstPrice(subject, c),
		"By estimate, reading a slice, a line along an axis or the whole dataset does not get clearly slower.")}
	least := 1.0
	if own, found := record.WorstRead(c.OtherReads); found {
		least = own.Slowdown()
	}
	for _, other := range rec.Tuning().Candidates { // The finalists are in order of speed.
		if other.Role == c.Role {
			break
		}
		worst, found := record.WorstRead(other.OtherReads)
		rival := other.Role == record.RunnerUp && other.DefaultCache == c.DefaultCache && other.Filters.Equal(c.Filters)
		if rival && other.Chunk != nil && found && worst.Slowdown() > anotherGain*least {
			return append(lines, fmt.Sprintf("Chunk %s was faster on the test files, but would make reading %s %s as slow.",
				other.Chunk, OtherReadName(subject, worst), units.Times(worst.Slowdown())))
		}
	}
	return lines
}

const tieForTheProgram = "Some other chunk shapes were faster on small test files, but by estimate they would speed up the " +
	"whole program by under 5%. " + keepsOtherReads

// keepsOtherReads says how a tie between layouts was decided.
const keepsOtherReads = "Of these nearly equal choices, the advised one slows other ways of reading the file least."

// passedOverForOtherReads reports whether a layout beat the advised one on the test files, and slows other reads more.
// One that a limit ruled out, or that the program was run on, lost for another reason.
func passedOverForOtherReads(rec *record.Record, reruns []record.Rerun) bool {
	advised := rec.Candidate(record.Rechunk)
	if advised == nil || len(advised.Trials) == 0 {
		return false
	}
	var judged []storage.Layout
	for _, r := range rec.Tuning().Rejections {
		judged = append(judged, r.Layout)
	}
	for _, r := range reruns {
		judged = append(judged, r.Layouts...)
	}
	own, slows := record.WorstRead(advised.OtherReads)
	return slices.ContainsFunc(rec.Tuning().Candidates, func(c record.Candidate) bool {
		worst, found := record.WorstRead(c.OtherReads)
		slowsMore := found && (!slows || worst.Slowdown() > own.Slowdown())
		rival := c.Role == record.RunnerUp && c.DefaultCache && !slices.ContainsFunc(judged, c.SameLayout)
		return rival && slowsMore && rec.Speedup(&c, advised).Median > 1
	})
}

// OtherReadName names what a plain read takes, with the axis's name if it has one, and otherwise as an index.
func OtherReadName(s record.Subject, r record.OtherRead) string {
	if r.Kind == record.WholeRead || r.Axis < 0 || r.Axis >= len(s.Shape) {
		return "the whole dataset"
	}
	name := ""
	if len(s.Axes) == len(s.Shape) {
		name = s.Axes[r.Axis]
	}
	switch {
	case r.Kind == record.LineRead && name != "":
		return "all of " + name + " at one point"
	case r.Kind == record.LineRead:
		return "one line " + indexText(len(s.Shape), r.Axis, ":", "i")
	case len(s.Shape) == 1:
		return "one element"
	case strings.EqualFold(name, "time"):
		return "one time step"
	case name != "":
		return "one slice at a fixed " + name
	case len(s.Shape) == 2 && r.Axis == 0:
		return "one row"
	case len(s.Shape) == 2:
		return "one column"
	}
	return "one slice " + indexText(len(s.Shape), r.Axis, "i", ":")
}

// indexText returns a NumPy index that has one text on the axis, and another everywhere else.
func indexText(rank, axis int, on, elsewhere string) string {
	return "[" + strings.Repeat(elsewhere+",", axis) + on + strings.Repeat(","+elsewhere, rank-axis-1) + "]"
}
