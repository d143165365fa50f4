package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Suite returns a suite's report: whether the file system is accepted, the table of requirements, and then the report
// of each job, from reportOf.
func Suite(rec *record.Record, reportOf func(*record.Record) doc.Document) doc.Document {
	s, env := record.SectionOf[record.Suite](rec), rec.Environment
	d := acceptance(s)
	d.Addf(doc.Text, "%s of %s, on %s in %s (%s)", units.Plural(len(s.Jobs), "job"),
		cmp.Or(s.File, "the built-in suite"), env.Host, env.Dir, env.FileSystem)
	d.Add(doc.Heading, "Requirements")
	addVerdicts(&d, s)
	for _, part := range rec.Parts {
		d.Add(doc.Heading, "Job: "+part.Title)
		for _, block := range reportOf(part) {
			if block.Kind == doc.Finding { // only the suite's own finding is emphasised
				block.Kind = doc.Text
			}
			d = append(d, block)
		}
	}
	d.Add(doc.Finding, acceptanceHeadline(s)) // By now the answer has scrolled out of a terminal.
	return d
}

// StatusInWords returns the status of a job, a requirement or a check as a report shows it.
func StatusInWords(status string) string {
	if status == record.Unknown {
		return "undecided"
	}
	return status
}

func addVerdicts(d *doc.Document, s *record.Suite) {
	which := "case"
	rule := "A requirement passes if its whole 95% interval meets it. " +
		"It fails if the whole interval misses it, even after allowing for any time lost to other work on the host"
	if slices.ContainsFunc(requirementsOf(s), func(r jobRequirement) bool { return len(r.Checks) > 1 }) {
		which = "worst\ncase"
		rule = "A requirement passes if the whole 95% interval of every case meets it. " +
			"It fails if one whole interval misses it, even after allowing for any time lost to other work on the host"
	}
	table := d.AddTable("", 4, "job", "requirement", "result", which, "median", "95%\ninterval")
	var remarks []string
	for _, job := range s.Jobs {
		if job.Reason != "" {
			remarks = append(remarks, job.Name+": "+job.Reason)
		}
		if len(job.Requirements) == 0 || job.Reason != "" {
			table.Add(job.Name, "runs to its end", StatusInWords(job.Status))
		}
		for _, r := range job.Requirements {
			table.Add(append([]string{job.Name, r.Text, StatusInWords(r.Status)}, checkCells(r)...)...)
			for _, check := range r.Checks {
				if check.Note != "" {
					remarks = appendOnce(remarks, fmt.Sprintf("%s, %s, for %s: %s", job.Name, r.Text, check.Case, check.Note))
				}
			}
			if len(r.Checks) == 0 && job.Reason == "" {
				remarks = append(remarks, fmt.Sprintf("%s, %s: nothing in the job measures this figure", job.Name, r.Text))
			}
		}
	}
	for _, remark := range remarks {
		d.Add(doc.Item, remark)
	}
	if len(requirementsOf(s)) > 0 {
		d.Add(doc.Text, rule+", and is otherwise undecided.")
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
	return []string{check.Case, Quantity(check.Median, r.Unit), units.Grouped(check.Low) + "-" + units.Grouped(check.High)}
}

// Quantity prints a requirement's figure.
func Quantity(value float64, unit string) string {
	switch unit {
	case record.InSeconds:
		return units.Seconds(value)
	case record.AsRatio:
		return units.Times(value)
	}
	return units.Grouped(value) + " " + unit
}
