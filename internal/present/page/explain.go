package page

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Explain is the Layout of the explain command.
func Explain(d *Draft, rec *record.Record) {
	next := d.takeNextStep()
	d.eachPart(rec, explainPart)
	d.add(next)
}

// takeNextStep moves the end of the report, from its heading view.NextStep, into a section.
func (d *Draft) takeNextStep() section {
	start := slices.Index(d.report, doc.Block{Kind: doc.Heading, Text: view.NextStep})
	if start < 0 {
		return section{}
	}
	next := section{Title: view.NextStep, Body: d.report[start+1:]}
	d.report = d.report[:start]
	return next
}

func explainPart(d *Draft, rec *record.Record) {
	if rec.Explanation().IsRemote() {
		d.add(remoteSection(rec.Explanation()))
		return
	}
	if !rec.Explanation().HasSubject() {
		return
	}
	d.add(gridSection(rec.Explanation()), movesSection(rec))
	Run(d, rec)
}

// gridSection draws each pattern's first box on the chunk grid, and lists the findings.
func gridSection(e *record.Explanation) section {
	s := section{Title: "One call on the chunk grid"}
	if e.Subject.Chunk == nil {
		s.Title = "One call in the dataset"
	}
	dataset := e.Subject.Dataset()
	for _, p := range atMost(e.Patterns, mostCharts) {
		if box, ok := firstBox(dataset, p.Pattern); ok {
			s.Figures = append(s.Figures, figure{view.DescribeCalls(e, p), boxOnGrid(dataset, box)})
		}
	}
	if len(s.Figures) > 0 {
		s.Note = "What the first call of each pattern selects."
		if len(e.Subject.Shape) > 2 {
			s.Note += " The two axes shown are those along which it covers the fewest and the most chunks."
		}
	}
	for _, finding := range e.Findings {
		s.Body.Add(doc.Item, "The file: "+finding.Text)
	}
	for _, p := range e.Patterns {
		remarks := view.ReaderRemarks(p)
		if len(p.Findings)+len(remarks) > 0 {
			s.Body.Add(doc.Text, view.DescribeCalls(e, p)+":")
		}
		for _, finding := range p.Findings {
			s.Body.Add(doc.Item, finding.Text)
		}
		for _, remark := range remarks {
			s.Body.Add(doc.Item, remark)
		}
	}
	return s
}

// firstBox returns the first box of a pattern. It returns false for the name of an explicit sequence, whose boxes a
// record does not hold.
func firstBox(d storage.Dataset, text string) (storage.Selection, bool) {
	pattern, err := plan.Parse(text)
	if err != nil {
		return storage.Selection{}, false
	}
	sequence, err := plan.Apply(d, pattern, plan.Read, 1)
	if err != nil {
		return storage.Selection{}, false
	}
	for op := range plan.Ops(sequence) {
		if op.Kind.Transfers() {
			return op.Boxes[0], true
		}
	}
	return storage.Selection{}, false
}

// boxOnGrid draws the axes on which the box covers the fewest and the most chunks.
func boxOnGrid(d storage.Dataset, box storage.Selection) chart.Tiles {
	tiles := chart.Tiles{BoxName: "the selection", TileName: "the chunks that it touches"}
	tile := d.Chunk
	if tile == nil {
		tile = d.Shape
		tiles.TileName = "the dataset"
	}
	var axes []chart.TileAxis
	for a, size := range d.Shape {
		title := fmt.Sprintf("index on axis %d", a+1)
		if d.Axes != nil && d.Axes[a] != "" {
			title = d.Axes[a]
		}
		axes = append(axes, chart.TileAxis{
			Title:  title,
			Length: size,
			Tile:   tile[a],
			From:   box.Start[a],
			To:     box.End(a),
		})
	}
	if len(axes) == 1 {
		tiles.Axes = [2]chart.TileAxis{axes[0], {Length: 1, Tile: 1, To: 1}}
		return tiles
	}
	order := make([]int, len(axes))
	for a := range order {
		order[a] = a
	}
	covered := func(a int) float64 { return float64(axes[a].To-axes[a].From) / float64(axes[a].Tile) }
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(covered(a), covered(b)) })
	fewest, most := order[0], order[len(order)-1]
	tiles.Axes = [2]chart.TileAxis{axes[max(fewest, most)], axes[min(fewest, most)]} // the later axis goes across
	return tiles
}

// movesSection charts the bytes that each pattern moves at the kernel, as predicted and as measured.
func movesSection(rec *record.Record) section {
	var rows []chart.Bar
	for _, p := range rec.Explanation().Patterns {
		rows = append(rows, chart.Bar{Label: patternTitle(rec.Explanation().Subject, p)})
		rows = append(rows, trafficBar("estimated", p.Predicted.ReadBytes+p.Predicted.WrittenBytes, p.WantedBytes))
		if phase := view.MeasuredPhase(rec, p); phase != nil {
			seen := phase.Summary().OS
			rows = append(rows, trafficBar("measured", seen.ReadBytes+seen.WrittenBytes, p.WantedBytes))
		}
	}
	bars := trafficBars(atMost(rows, mostRows))
	return section{Title: "Bytes read and written", Figures: []figure{{"In the file, against what the program requests", bars}}}
}
