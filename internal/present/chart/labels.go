package chart

import (
	"math"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
)

// A pointLabel is a text that belongs to a place on the canvas.
type pointLabel struct {
	text string
	at   vg.Point
}

const (
	labelHeight vg.Length = 12
	glyphRoom   vg.Length = 6 // from a glyph's centre to beyond its edge
	widestLabel vg.Length = 170
)

// placeLabels returns a box for each label, inside the area and as near to its point as the glyphs and the earlier
// labels allow. Where no place is free, it takes the one that covers least.
func placeLabels(labels []pointLabel, area vg.Rectangle) (boxes []vg.Rectangle) {
	var taken []vg.Rectangle
	for _, label := range labels {
		reach := vg.Point{X: glyphRoom - 1, Y: glyphRoom - 1}
		taken = append(taken, vg.Rectangle{Min: label.at.Sub(reach), Max: label.at.Add(reach)})
	}
	for _, label := range labels {
		var best vg.Rectangle
		least := vg.Length(math.Inf(1))
		for _, box := range placesAround(label, area) {
			var covered vg.Length
			for _, other := range taken {
				covered += overlap(box, other)
			}
			if covered < least {
				best = box
				least = covered
			}
		}
		boxes = append(boxes, best)
		taken = append(taken, best)
	}
	return boxes
}

// placesAround returns boxes for a label to the right and the left of its point, the nearest first.
func placesAround(label pointLabel, area vg.Rectangle) (boxes []vg.Rectangle) {
	size := vg.Point{X: textStyle().Width(label.text) + 2, Y: labelHeight}
	for distance := vg.Length(0); distance <= area.Size().Y; distance += labelHeight / 2 {
		gap := glyphRoom + min(distance, 2*labelHeight)
		for _, left := range []vg.Length{label.at.X + gap, label.at.X - gap - size.X} {
			for _, middle := range []vg.Length{label.at.Y + distance, label.at.Y - distance} {
				corner := vg.Point{
					X: max(min(left, area.Max.X-size.X), area.Min.X+1),
					Y: max(min(middle-size.Y/2, area.Max.Y-size.Y), area.Min.Y+1),
				}
				boxes = append(boxes, vg.Rectangle{Min: corner, Max: corner.Add(size)})
			}
		}
	}
	return boxes
}

// overlap returns the area that two boxes share.
func overlap(a, b vg.Rectangle) vg.Length {
	across := min(a.Max.X, b.Max.X) - max(a.Min.X, b.Min.X)
	down := min(a.Max.Y, b.Max.Y) - max(a.Min.Y, b.Min.Y)
	return max(across, 0) * max(down, 0)
}

// paintLabels draws the labels, and a line from each that is not beside its point.
func paintLabels(c draw.Canvas, labels []pointLabel) {
	for i, box := range placeLabels(labels, c.Rectangle) {
		at := labels[i].at
		middle := (box.Min.Y + box.Max.Y) / 2
		nearest := vg.Point{X: max(min(at.X, box.Max.X), box.Min.X), Y: middle}
		if math.Abs(float64(middle-at.Y)) > 1 {
			segment(c, draw.LineStyle{Color: grey, Width: 0.4}, at, nearest)
		}
		c.FillText(textStyle(), vg.Point{X: box.Min.X + 1, Y: middle}, labels[i].text)
	}
}
