package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// SuiteHeadline says whether the file system is accepted and, if it is not, why.
func SuiteHeadline(rec *record.Record) string {
	return strings.Join(acceptance(record.SectionOf[record.Suite](rec)).Answer(), " ")
}

// A jobRequirement is a requirement with the name of its job.
type jobRequirement struct {
	record.Requirement
	job string
}

// requirementsOf returns the suite's requirements that have one of the statuses, or all if none is given.
func requirementsOf(s *record.Suite, statuses ...string) (all []jobRequirement) {
	for _, job := range s.Jobs {
		for _, r := range job.Requirements {
			if len(statuses) == 0 || slices.Contains(statuses, r.Status) {
				all = append(all, jobRequirement{r, job.Name})
			}
		}
	}
	return all
}

// acceptance returns a suite's answer, and a list of the shortfalls for which that has no room. Failed requirements
// come first, from the widest miss.
func acceptance(s *record.Suite) (d doc.Document) {
	d.Add(doc.Finding, acceptanceHeadline(s))
	failed := requirementsOf(s, record.Fail)
	slices.SortStableFunc(failed, func(a, b jobRequirement) int { return cmp.Compare(b.missFactor(), a.missFactor()) })
	for _, r := range failed {
		d.Add(doc.Finding, r.shortfall())
	}
	unfinished := map[string]bool{}
	for _, job := range s.Jobs {
		if job.Reason != "" {
			unfinished[job.Name] = true
			d.Addf(doc.Finding, `The job "%s" did not run to its end.`, job.Name)
		}
	}
	for _, r := range requirementsOf(s, record.Unknown) {
		if !unfinished[r.job] {
			d.Add(doc.Finding, r.shortfall())
		}
	}
	hasNote := func(c record.Check) bool { return c.Note != "" }
	if slices.ContainsFunc(requirementsOf(s, record.Pass), func(r jobRequirement) bool { return slices.ContainsFunc(r.Checks, hasNote) }) {
		d.Add(doc.Finding, "Some reads that passed came from a cache and not from storage; they are listed under the table.")
	}
	if len(requirementsOf(s)) == 0 {
		d.Add(doc.Item, "To set requirements, add `require` lines to a suite's file; `h5gauge suite --print` gives one with examples.")
	}
	return answerFirst(d)
}

func acceptanceHeadline(s *record.Suite) string {
	requirements := units.Plural(len(requirementsOf(s)), "requirement")
	jobs := units.Plural(len(s.Jobs), "job")
	failed, undecided := len(requirementsOf(s, record.Fail)), len(requirementsOf(s, record.Unknown))
	failedJobs, undecidedJobs := len(s.JobsWithStatus(record.Fail)), len(s.JobsWithStatus(record.Unknown))
	switch {
	case failed > 0:
		return fmt.Sprintf("Not accepted: the file system failed %d of %s.", failed, requirements)
	case failedJobs > 0:
		return fmt.Sprintf("Not accepted: %d of %s failed.", failedJobs, jobs)
	case undecided > 0:
		return fmt.Sprintf("Undecided: nothing failed, but %d of %s could not be judged.", undecided, requirements)
	case undecidedJobs > 0:
		return fmt.Sprintf("Undecided: nothing failed, but %d of %s did not finish.", undecidedJobs, jobs)
	case len(requirementsOf(s)) == 0:
		return fmt.Sprintf("Not judged: %s ran to the end, but the suite sets no requirement.", jobs)
	}
	return fmt.Sprintf("Accepted: the file system met %d of %s.", len(requirementsOf(s)), requirements)
}

// missFactor returns the larger of the deciding figure and the bound over the smaller, or 0 if either is missing.
func (r jobRequirement) missFactor() float64 {
	check := r.Deciding()
	if check == nil || check.Median <= 0 || r.Bound <= 0 {
		return 0
	}
	return max(check.Median/r.Bound, r.Bound/check.Median)
}

// shortfall says by how much a requirement failed, or that it is undecided.
func (r jobRequirement) shortfall() string {
	check := r.Deciding()
	if check == nil || check.Median == 0 {
		return fmt.Sprintf("In the job \"%s\", `%s` could not be measured.", r.job, r.Text)
	}
	gave := fmt.Sprintf(`The job "%s" measured %s for %s`, r.job, Quantity(check.Median, r.Unit), check.Case)
	end := "."
	if check.Note != "" {
		end = "; " + check.Note + "."
	}
	switch times := r.missFactor(); {
	case r.Status == record.Unknown && check.High > 0 && (check.High < r.Bound || check.Low > r.Bound):
		return fmt.Sprintf("%s, which misses `%s`, but the host was busy enough to explain that.", gave, r.Text)
	case r.Status == record.Unknown && check.High > 0:
		return fmt.Sprintf("%s, but its 95%% interval (%s to %s) includes the limit of `%s`.",
			gave, Quantity(check.Low, r.Unit), Quantity(check.High, r.Unit), r.Text)
	case r.Status == record.Unknown:
		return fmt.Sprintf("%s, which is too uncertain to judge `%s`.", gave, r.Text)
	case times == 0:
		return fmt.Sprintf("%s, which misses `%s`%s", gave, r.Text, end)
	case times >= 2:
		return fmt.Sprintf("%s, which misses `%s` by a factor of %s%s", gave, r.Text, factor(times), end)
	}
	return fmt.Sprintf("%s, which misses `%s` by %.2g%%%s", gave, r.Text, min(100*math.Abs(check.Median/r.Bound-1), 99), end)
}
