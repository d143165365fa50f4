package chart

import (
	"strings"
	"testing"

	"gonum.org/v1/plot/vg"
)

func TestLabelsOfCrowdedPointsStayApartAndInside(t *testing.T) {
	area := vg.Rectangle{Max: vg.Point{X: 290, Y: 220}}
	var labels []pointLabel
	for i := range 12 {
		labels = append(labels, pointLabel{"1460,16,16", vg.Point{X: 280 + vg.Length(i%3), Y: 215}})
	}
	boxes := placeLabels(labels, area)
	for i, box := range boxes {
		if box.Min.X < 0 || box.Min.Y < 0 || box.Max.X > area.Max.X+0.01 || box.Max.Y > area.Max.Y+0.01 {
			t.Errorf("label %d is at %v", i, box)
		}
		for k, other := range boxes[:i] {
			if overlap(box, other) > 0 {
				t.Errorf("labels %d and %d overlap", k, i)
			}
		}
	}
}

func TestALabelIsDrawnAsText(t *testing.T) {
	svg := Lines{Series: []Series{{Points: []Point{{X: 1, Y: 1, Label: "<b>"}}}}}.SVG()
	if !strings.Contains(svg, "&lt;b&gt;") {
		t.Errorf("the label is missing, or is not escaped:\n%s", svg)
	}
}
