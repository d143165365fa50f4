package explain

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// causes are the reasons for which a sequence can be slow. To add one, write a function that
// recognises it and has the diagnosis simulate its remedy, and list it here under its fixed name.
// Of two whose remedies gain the same, the earlier is told first.
var causes = []struct {
	name record.Cause
	find func(*diagnosis) *loss // nil where it does not apply, or its remedy gains little
}{
	{record.Reopening, reopening},
	{record.ShapeAcrossAccess, shapeAcrossAccess},
	{record.WorkingSetLargerThanCache, workingSetLargerThanCache},
	{record.ChunkLargerThanCache, chunkLargerThanCache},
	{record.SlotCollisions, slotCollisions},
	{record.TinyChunks, tinyChunks},
	{record.Overhang, overhang},
	{record.FieldOfRecord, fieldOfRecord},
	{record.Flushing, flushing},
	{record.IndexList, indexList},
	{record.Strides, strides},
	{record.CostPerCall, costPerCall},
	{record.TypeConversion, typeConversion},
	{record.VirtualMapping, virtualMapping},
	{record.Compression, compression},
	{record.CallMemory, callMemory},
}

const (
	practicalCache = 256 * units.MiB
	tinyBytes      = 4 * units.KiB // of a chunk or a call
)

// A loss is what a cause costs.
type loss struct {
	gain float64 // of its remedy
	text string  // the cause in words, with its figure and remedy

	seconds float64 // what the remedy saves, if that was timed
}

// lossf returns the loss that the remedy removes.
func (r *remedy) lossf(format string, args ...any) *loss {
	text := fmt.Sprintf(format, args...)
	if r.masked {
		text += " These figures apply once the other causes are fixed."
	}
	return &loss{gain: r.gain, text: text}
}

// findings returns the causes that apply, by the gain of their remedies.
func (d *diagnosis) findings() ([]record.Finding, error) {
	var findings []record.Finding
	for _, cause := range causes {
		if d.err != nil {
			break
		}
		if found := cause.find(d); found != nil {
			findings = append(findings, record.Finding{Cause: cause.name, Text: found.text, Gain: found.gain, Seconds: found.seconds})
		}
	}
	slices.SortStableFunc(findings, func(a, b record.Finding) int { return cmp.Compare(b.Gain, a.Gain) })
	return findings, d.err
}
