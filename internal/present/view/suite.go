package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Suite returns a suite's report: that of each job, from reportOf, and then the verdicts.
func Suite(rec *record.Record, reportOf func(*record.Record) doc.Document) doc.Document {
	var d doc.Document
	s, env := record.SectionOf[record.Suite](rec), rec.Environment
	d.Addf(doc.Text, "%s of %s, on %s in %s (%s)", units.Plural(len(s.Jobs), "job"),
		cmp.Or(s.File, "the built-in suite"), env.Host, env.Dir, env.FileSystem)
	for _, part := range rec.Parts {
		d.Add(doc.Heading, part.Title)
		for _, block := range reportOf(part) {
			if block.Kind == doc.Finding { // only the suite's own finding is emphasised
				block.Kind = doc.Text
			}
			d = append(d, block)
		}
	}
	d.Add(doc.Heading, "Verdicts")
	addVerdicts(&d, s)
	d.Add(doc.Finding, SuiteHeadline(rec))
	return d
}

func addVerdicts(d *doc.Document, s *record.Suite) {
	table := d.AddTable("", 4, "job", "requirement", "status", "deciding case", "median", "95%\ninterval")
	var remarks []string
	for _, job := range s.Jobs {
		if job.Reason != "" {
			remarks = append(remarks, job.Name+": "+job.Reason)
		}
		if len(job.Requirements) == 0 || job.Reason != "" {
			table.Add(job.Name, "runs to its end", job.Status)
		}
		for _, r := range job.Requirements {
			table.Add(append([]string{job.Name, r.Text, r.Status}, checkCells(r)...)...)
			for _, check := range r.Checks {
				if check.Note != "" {
					remarks = appendOnce(remarks, fmt.Sprintf("%s, %s, for %s: %s", job.Name, r.Text, check.Case, check.Note))
				}
			}
			if len(r.Checks) == 0 && job.Reason == "" {
				remarks = append(remarks, fmt.Sprintf("%s, %s: no case has this figure", job.Name, r.Text))
			}
		}
	}
	for _, remark := range remarks {
		d.Add(doc.Item, remark)
	}
}

// checkCells returns the case, the median and the interval of a requirement's deciding check, as far as it has them.
func checkCells(r record.Requirement) []string {
	check := r.Deciding()
	switch {
	case check == nil:
		return nil
	case check.Median == 0:
		return []string{check.Case}
	case check.High == 0:
		return []string{check.Case, Quantity(check.Median, r.Unit), "-"}
	}
	if r.Unit == record.InSeconds {
		return []string{check.Case, units.Seconds(check.Median), units.Seconds(check.Low) + " to " + units.Seconds(check.High)}
	}
	return []string{check.Case, Quantity(check.Median, r.Unit), units.Figure(check.Low) + "-" + units.Figure(check.High)}
}

// Quantity prints a requirement's figure.
func Quantity(value float64, unit string) string {
	switch unit {
	case record.InSeconds:
		return units.Seconds(value)
	case record.AsRatio:
		return units.Times(value)
	}
	return units.Figure(value) + " " + unit
}

// SuiteHeadline says which jobs did not pass.
func SuiteHeadline(rec *record.Record) string {
	s := record.SectionOf[record.Suite](rec)
	failed, unknown := s.JobsWithStatus(record.Fail), s.JobsWithStatus(record.Unknown)
	requirements := 0
	for _, job := range s.Jobs {
		requirements += len(job.Requirements)
	}
	jobs := units.Plural(len(s.Jobs), "job")
	var exceptions []string
	if len(failed) > 0 {
		exceptions = append(exceptions, "Fail: "+strings.Join(failed, "; ")+".")
	}
	if len(unknown) > 0 {
		exceptions = append(exceptions, "Unknown: "+strings.Join(unknown, "; ")+".")
	}
	switch {
	case len(exceptions) > 0:
		return fmt.Sprintf("%s %d of %s passed.", strings.Join(exceptions, " "), len(s.JobsWithStatus(record.Pass)), jobs)
	case requirements == 0:
		return fmt.Sprintf("%s ran to the end. No requirement was set, so no figure was judged.", jobs)
	}
	return fmt.Sprintf("Pass: %s met, in %s.", units.Plural(requirements, "requirement"), jobs)
}
