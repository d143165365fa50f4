package view

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// contrastHeader names the columns of contrastCells after the first, which is the ratio.
var contrastHeader = []string{"its 95%\ninterval", "verdict"}

func contrastCells(c record.Contrast) []string {
	return []string{units.Times(c.Ratio), ratioInterval(c), verdictCell(c.Verdict, c.Needed)}
}

func ratioInterval(c record.Contrast) string {
	if c.Low == nil {
		return "-"
	}
	digits := func(v float64) string {
		if v < 10 && v >= 0.1 {
			return fmt.Sprintf("%.2f", v)
		}
		return units.Figure(v)
	}
	return digits(*c.Low) + "-" + digits(*c.High)
}

// verdictCell returns a verdict for a table. An unknown one is followed by the repeats that would settle it.
func verdictCell(verdict string, needed int) string {
	switch {
	case verdict != record.Unknown:
		return verdict
	case needed >= record.MostNeeded:
		return fmt.Sprintf("%s (%d+)", verdict, needed)
	}
	return fmt.Sprintf("%s (%d)", verdict, needed)
}

// verdictLegend returns the sentence that explains the verdicts in a table.
func verdictLegend(margin float64) string {
	return fmt.Sprintf("Verdicts: same if the interval is within %.3g%%; else slower or faster if it excludes 1; "+
		"else unknown, with about how many repeats would settle it.", 100*margin)
}

// describeContrast returns a contrast for use in a sentence, such as "slower (0.48x)".
func describeContrast(c record.Contrast) string {
	if c.Verdict == record.Unknown {
		return fmt.Sprintf("%s (%s; %s)", c.Verdict, units.Times(c.Ratio), wouldSettle(c.Needed))
	}
	return fmt.Sprintf("%s (%s)", c.Verdict, units.Times(c.Ratio))
}

func wouldSettle(repeats int) string {
	if repeats >= record.MostNeeded {
		return "no number of repeats is likely to settle it"
	}
	return "about " + units.Plural(repeats, "repeat") + " would settle it"
}
