package app

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite/join"
)

// findSeries returns the costliest dataset that the program reads in many files, if rechunk would join those.
func findSeries(ctx context.Context, console Console, studies []*traced.Study) *traced.Series {
	defer console.ClearProgress()
	for _, s := range studies {
		series := s.Series()
		if series == nil {
			continue
		}
		for _, axis := range series.Axes() {
			if series.Along(axis) == nil && canJoin(ctx, console, series) {
				return series
			}
		}
	}
	return nil
}

// canJoin reports whether rechunk would make the series' joined dataset. If so, it records how.
func canJoin(ctx context.Context, console Console, series *traced.Series) bool {
	for _, unpack := range []bool{false, true} {
		options := join.Options{Axis: series.AxisOperand(), Stack: series.Axis == traced.NewAxis, Unpack: unpack}
		preview, err := previewApart.Call(ctx, joinQuestion{series.Files, options, series.Names()}, console.Progress)
		if err != nil { // Files that cannot be joined just get no such advice.
			continue
		}
		series.Unpack = unpack
		series.ByName = !preview.Ordered
		return slices.Equal(preview.Shapes[series.Study.Traced().Name], series.Dataset.Shape) &&
			(preview.Ordered || !series.NeedsCoordinate())
	}
	return false
}

// A joinQuestion asks whether files can be joined.
type joinQuestion struct {
	Inputs  []string
	Options join.Options
	Leaders []string // the datasets whose axis a number means
}

var previewApart = isolate.Define("preview a join",
	func(ctx context.Context, q joinQuestion, progress isolate.Progress) (join.Preview, error) {
		leaders := func(string) ([]string, error) { return q.Leaders, nil }
		return join.Check(ctx, join.Plan{Inputs: q.Inputs, Options: q.Options, Leaders: leaders, Progress: progress})
	})
