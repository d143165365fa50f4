package output

import (
	"github.com/h5gauge/h5gauge/cube"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/page"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/resultfile"
)

// commands says how each command's section is saved and shown. A new command adds one entry.
var commands = map[string]command{
	"run": {
		section: &record.Run{},
		json:    runKeys,
	},
	"h5perf": {
		section: &record.H5perf{},
		report:  view.H5perfReport,
	},
	"trace": {
		section:  &record.Trace{},
		report:   view.Trace,
		headline: view.TraceHeadline,
		page:     page.Trace,
		json:     traceKeys,
		csv:      tracedDatasetRows,
		cube:     tracedCalls,
	},
	"explain": {
		section:  &record.Explanation{},
		report:   view.Explain,
		headline: view.ExplainHeadline,
		page:     page.Explain,
		json:     explainKeys,
		csv:      observationOrPredictionRows,
	},
	"tune": {
		section:  &record.Tuning{},
		report:   view.Tune,
		headline: view.TuneHeadline,
		page:     page.Tune,
		json:     tuneKeys,
		csv:      observationOrPredictionRows,
	},
	"meta": {
		section:  &record.Meta{},
		report:   view.Meta,
		headline: view.MetaHeadline,
		page:     page.Meta,
	},
	"report": {
		section:  &record.Overview{},
		report:   view.Overview,
		headline: view.OverviewHeadline,
		page:     page.Overview,
		csv:      overviewRows,
	},
	"beff": {
		section:  &record.Beff{},
		report:   view.Beff,
		headline: view.BeffHeadline,
		page:     page.Beff,
		json:     beffKeys,
	},
}

// A command needs only its section. Whatever else it leaves out is as for run, which shows the cases.
type command struct {
	// section is blank. Its type and tags say how it is saved.
	section record.Section
	// report is for the terminal, Markdown and the page's tables.
	report func(*record.Record, view.Options) doc.Document
	// headline sums the result up. Its first sentence heads the page, and should fit one line.
	headline func(*record.Record) string
	// page adds the charts.
	page page.Layout
	// json returns a struct whose keys follow those of the common head. By default it is the section.
	json func(*record.Record) any
	// csv gives the header and then each row.
	csv func(*record.Record, rowFunc)
	// cube gives the calls under the root.
	cube func(*record.Record, profile) []*cube.Call
}

// commandOf returns the record's entry, with the defaults filled in.
func commandOf(rec *record.Record) command {
	if comparisonOf(rec) != nil {
		return comparison
	}
	c := commands[rec.Command]
	if c.report == nil {
		c.report = view.Run
	}
	if c.headline == nil {
		c.headline = view.RunHeadline
	}
	if c.page == nil {
		c.page = page.Run
	}
	if c.json == nil {
		c.json = func(rec *record.Record) any { return rec.Section }
	}
	if c.csv == nil {
		c.csv = observationRows
	}
	if c.cube == nil {
		c.cube = measuredCalls
	}
	return c
}

// Sections returns an empty section for each command's name. They are shared, and not to be changed.
func Sections() map[string]record.Section {
	sections := map[string]record.Section{}
	for name, c := range commands {
		sections[name] = c.section
	}
	return sections
}

// Load reads a result that any command saved.
func Load(path string) (*record.Record, error) {
	return resultfile.Load(path, Sections())
}
