package view

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/record"
)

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
