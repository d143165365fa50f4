package output

import (
	"encoding/json"
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/page"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A suite shows each job as its own command would, so its entry refers to the table of commands. In the
// table's literal, that would be an initialization cycle.
func init() {
	commands["suite"] = command{
		section: &record.Suite{},
		report: func(rec *record.Record, o view.Options) doc.Document {
			o.InSuite = true
			return view.Suite(rec, func(part *record.Record) doc.Document { return report(part, o) })
		},
		headline: view.SuiteHeadline,
		page: func(d *page.Draft, rec *record.Record) {
			page.Suite(d, rec, func(part *record.Record) page.Layout { return commandOf(part).page })
		},
	}
}

type (
	jsonSuite struct {
		File  string            `json:"file"`
		Jobs  []json.RawMessage `json:"jobs"`
		Parts []json.RawMessage `json:"parts,omitempty"` // the parts that are no job, such as a job's further datasets
	}
	jsonJob struct {
		Name         string               `json:"name"`
		Command      string               `json:"command,omitempty"` // only if the job has no record, which would have this key
		Status       string               `json:"status"`
		Reason       string               `json:"reason"`
		Requirements []record.Requirement `json:"requirements"`
	}
)

// suiteKeys joins each job's verdict with the keys of its record. The slice parts has the JSON of each of rec.Parts.
func suiteKeys(rec *record.Record, suite *record.Suite, parts []json.RawMessage) (jsonSuite, error) {
	out := jsonSuite{File: suite.File}
	for _, job := range suite.Jobs {
		verdict := jsonJob{job.Name, job.Command, job.Status, job.Reason, job.Requirements}
		own := json.RawMessage(`{"cases":[]}`)
		if i := slices.Index(rec.Parts, rec.Part(job.Name)); i >= 0 {
			verdict.Command = ""
			own, parts[i] = parts[i], nil
		}
		object, err := joinObjects(verdict, own)
		if err != nil {
			return out, err
		}
		out.Jobs = append(out.Jobs, object)
	}
	out.Parts = slices.DeleteFunc(parts, func(part json.RawMessage) bool { return part == nil })
	return out, nil
}
