package chart

import (
	"encoding/xml"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/plot"
)

// texts returns the words that a chart shows. It fails unless that is XML with finite coordinates.
func texts(t *testing.T, c Chart) []string {
	t.Helper()
	svg := c.SVG()
	var parsed struct {
		Texts []string `xml:"g>text"`
	}
	if err := xml.Unmarshal([]byte(svg), &parsed); err != nil || !strings.HasPrefix(svg, "<svg") {
		t.Fatalf("%v in %.200s", err, svg)
	}
	if strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf") {
		t.Errorf("a %T has a coordinate that is not finite", c)
	}
	for i, text := range parsed.Texts {
		parsed.Texts[i] = strings.TrimSpace(text)
	}
	return parsed.Texts
}

func TestTextStaysText(t *testing.T) {
	const name = "<b>&\x1b"
	axis := TileAxis{Title: name, Length: 10, Tile: 3, To: 4}
	for _, c := range []Chart{
		Bars{Unit: name, Parts: []string{name}, Rows: []Bar{{Label: name}, {Label: name, Values: []float64{1}}}},
		Lines{X: Axis{Title: name}, Y: Axis{Title: name}, Series: []Series{{Name: name}, {Name: name}}},
		Tiles{Axes: [2]TileAxis{axis, {Length: 1, Tile: 1, To: 1}}, BoxName: name, TileName: name},
	} {
		if got := texts(t, c); !slices.Contains(got, `<b>&\x1b`) {
			t.Errorf("a %T shows %q", c, got)
		}
	}
}

func TestUnusableValuesAreLeftOut(t *testing.T) {
	for _, v := range []float64{math.NaN(), math.Inf(1), 0, -1} {
		texts(t, Bars{Rows: []Bar{{Values: []float64{v}, Low: v, High: v, Mark: v}}})
		points := []Point{{X: 1, Y: 2, Low: v, High: v}, {X: v, Y: 1}, {X: 4, Y: v}}
		texts(t, Lines{X: Axis{Base: 2}, Series: []Series{{Points: points}}})
		if end := (Bar{Values: []float64{1, v, 2}, High: v, Mark: v}).end(); end != 3 {
			t.Errorf("with %v, a bar of 3 ends at %v", v, end)
		}
	}
}

func TestLegendHasOnlyWhatIsShown(t *testing.T) {
	got := texts(t, Bars{Parts: []string{"open", "sync", "close"}, Mark: "posix", Rows: []Bar{{Values: []float64{1, 0}, Mark: 2}}})
	for name, want := range map[string]bool{"open": true, "posix": true, "sync": false, "close": false, "95% interval": false} {
		if slices.Contains(got, name) != want {
			t.Errorf("%q is shown: %v", name, !want)
		}
	}
}

func TestTicks(t *testing.T) {
	for _, c := range []struct {
		base   float64
		values []float64
		want   string
	}{
		{0, []float64{7}, "0 2 4 6"},
		{0, []float64{1900}, "0 500 1,000 1,500"},
		{0, []float64{0.3}, "0 0.1 0.2 0.3"},
		{10, []float64{1000, 1e5}, "1,000 10,000 100,000"},
		{10, []float64{10}, "10 100"},
		{2, []float64{1, 200}, "1 4 16 64 256"},
	} {
		var labels []string
		for _, tick := range (Axis{Base: c.base}).apply(new(plot.Axis), c.values) {
			labels = append(labels, tick.Label)
		}
		if got := strings.Join(labels, " "); got != c.want {
			t.Errorf("base %v, values %v: got %s, want %s", c.base, c.values, got, c.want)
		}
	}
}

func TestFitShortensOnlyWhatIsTooWide(t *testing.T) {
	if got := shorten("short", 100); got != "short" {
		t.Errorf("got %q", got)
	}
	if got := shorten(strings.Repeat("é", 500), 100); !strings.HasSuffix(got, "éé…") || textStyle().Width(got) > 100 {
		t.Errorf("got %q", got)
	}
}

func TestTilesZoomToTheBox(t *testing.T) {
	for _, c := range []struct {
		given, want TileAxis
		start       int64
	}{
		{TileAxis{"x", 800, 10, 5, 700}, TileAxis{"x", 800, 10, 5, 700}, 0},
		{TileAxis{"x", 9995, 10, 505, 9000}, TileAxis{"x (of 9995)", 880, 10, 505, 880}, 480},
		{TileAxis{"x", 9995, 10, 9990, 9995}, TileAxis{"x (of 9995)", 9995, 10, 9990, 9995}, 9600},
	} {
		if got, start := c.given.zoomed(); got != c.want || start != c.start {
			t.Errorf("%+v gives %+v from %d, want %+v from %d", c.given, got, start, c.want, c.start)
		}
	}
	if from, to := (TileAxis{Length: 25, Tile: 10, From: 12, To: 21}).touched(); from != 10 || to != 25 {
		t.Errorf("the box touches %v to %v, want 10 to 25", from, to)
	}
}
