// Package view decides what a record says to a reader: its tables and its findings.
//
// Each command has a report, such as Run, and a headline, such as RunHeadline. They take only
// records with that command's section; package output pairs them up.
package view

import (
	"path/filepath"
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Options choose what a report shows. They are no part of a record.
type Options struct {
	Breakdown bool     // each phase's scopes, calls and latency
	Full      bool     // every section of beff's report
	Emit      []string // the forms of tune's fix; if any, only the fix is standard output
	Result    string   // the file in which the record is saved, for suggested commands to name; may be empty
	InSuite   bool     // the report is for a suite's job, which suggests no next command
	Applying  bool     // the advised rewrite is about to be done
}

// Closing returns the blocks that follow the report of any command: the breakdown, and a note if it was cut short.
func Closing(rec *record.Record, o Options) doc.Document {
	var d doc.Document
	if o.Breakdown {
		addBreakdown(&d, rec)
	}
	if !rec.Complete {
		d.Add(doc.Text, "The command was cut short; the figures are from the repeats that it completed.")
	}
	return d
}

// Standalone returns a report for a reader who did not run the command: with its headline, warnings, environment and
// command line.
func Standalone(rec *record.Record, summary string, report doc.Document) doc.Document {
	headline, rest := report.UnderHeadline(summary)
	for i := 0; i < len(rest) && rest[i].Kind == doc.Finding; i++ {
		rest[i].Kind = doc.Text
	}
	d := doc.Document{{Kind: doc.Heading, Text: headline}}
	d = append(d, rest...)
	if len(rec.Warnings) > 0 {
		d.Add(doc.Heading, "Warnings")
	}
	for _, text := range rec.Warnings {
		d.Add(doc.Item, "Warning: "+text)
	}
	d.Add(doc.Heading, "Environment")
	for _, fact := range rec.Environment.Facts() {
		d.Addf(doc.Item, "%s: %s", fact[0], fact[1])
	}
	d.Addf(doc.Text, "Started %s by:", rec.Started)
	d.Add(doc.Code, rec.CommandLine)
	return d
}

func addNotes(d *doc.Document, rec *record.Record) {
	for _, note := range rec.Notes {
		d.Add(doc.Text, note)
	}
}

// addProblems lists the cases that failed or were skipped, and says where files were kept.
func addProblems(d *doc.Document, rec *record.Record) {
	var reasons []string
	skipped := map[string][]string{} // back ends, by reason
	kept := ""
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		switch {
		case c.Status == record.Failed:
			d.Addf(doc.Item, "%s failed: %s", name, c.Reason)
		case c.Status == record.Skipped:
			reasons = appendOnce(reasons, c.Reason)
			skipped[c.Reason] = appendOnce(skipped[c.Reason], c.Backend)
		case len(c.Files) > 0:
			kept = "The files are kept in " + filepath.Dir(c.Files[0])
		}
	}
	for _, reason := range reasons {
		d.Addf(doc.Item, "%s skipped: %s", doc.List(skipped[reason]), reason)
	}
	d.Add(doc.Item, kept)
}

// appendOnce appends an item unless the list has it already.
func appendOnce(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(list, item)
}
