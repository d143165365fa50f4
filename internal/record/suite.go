package record

import (
	"cmp"
	"errors"
	"slices"
)

// The statuses of a job, a requirement or a check. Unknown is also a verdict of a Contrast.
const (
	Pass    = "pass"
	Unknown = "unknown"
	Fail    = "fail"
)

var bestToWorst = []string{Pass, Unknown, Fail}

// Worse returns the worse of two statuses.
func Worse(a, b string) string {
	return bestToWorst[max(slices.Index(bestToWorst, a), slices.Index(bestToWorst, b))]
}

// Units of a Requirement that are printed in a way of their own.
const (
	InSeconds = "s"
	AsRatio   = "x"
)

// A Suite is the section of the suite command. A job's own record is the part with its name.
type Suite struct {
	File string `json:"file" doc:"The suite's file; empty for the built-in one"`
	Jobs []Job  `json:"jobs" doc:"A job, whose figures are in the part with its name as title"`
}

// A Job is one command of a suite.
type Job struct {
	Name         string        `json:"name" doc:"The job's name"`
	Command      string        `json:"command" doc:"Its command"`
	Status       string        `json:"status" doc:"pass, fail or unknown"`
	Reason       string        `json:"reason" doc:"Why the command failed, or did not run to its end"`
	Requirements []Requirement `json:"requirements" doc:"A bound on a figure of every case"`
}

// A Requirement is a bound on a figure, with a check of each case against it.
type Requirement struct {
	Text   string  `json:"require" doc:"The requirement as it was written"`
	Status string  `json:"status" doc:"pass, fail or unknown"`
	Bound  float64 `json:"bound" doc:"Its value"`
	Unit   string  `json:"unit" doc:"Of the bound and the checks: MiB/s, IOPS, ops/s, s, or x for a ratio"`
	Checks []Check `json:"checks" doc:"One phase of one case, held against a requirement"`
}

// A Check is one phase of one case, held against a requirement.
type Check struct {
	Case    string  `json:"case" doc:"The case's name"`
	Pattern string  `json:"pattern" doc:"The phase's pattern"`
	Status  string  `json:"status" doc:"pass, fail or unknown"`
	Median  float64 `json:"median,omitempty" doc:"The figure; 0 if there is none"`
	Low     float64 `json:"low,omitempty" doc:"The lower end of its 95% interval; 0 if there is none"`
	High    float64 `json:"high,omitempty" doc:"The upper end"`
	Note    string  `json:"note" doc:"Why the check is unknown, or what limits its meaning"`
}

// Deciding returns the check that decides the requirement, or nil if there is none. It has the worst status. Among
// passes it is the closest to the bound, and otherwise the farthest from it.
func (r *Requirement) Deciding() *Check {
	if len(r.Checks) == 0 {
		return nil
	}
	distance := func(c Check) float64 {
		away := max(c.Median-r.Bound, r.Bound-c.Median)
		if c.Status == Pass {
			return -away
		}
		return away
	}
	return new(slices.MaxFunc(r.Checks, func(a, b Check) int {
		return cmp.Or(slices.Index(bestToWorst, a.Status)-slices.Index(bestToWorst, b.Status), cmp.Compare(distance(a), distance(b)))
	}))
}

// Validate implements Section.
func (s *Suite) Validate(*Record) error {
	if slices.ContainsFunc(s.Jobs, func(j Job) bool { return !slices.Contains(bestToWorst, j.Status) }) {
		return errors.New("a job has no known status")
	}
	return nil
}

// HasFigures implements Savable: a suite is worth saving once a job has ended or failed.
func (s *Suite) HasFigures() bool {
	return slices.ContainsFunc(s.Jobs, func(j Job) bool { return j.Reason == "" || j.Status == Fail })
}

// JobsWithStatus returns the names of the jobs with a status.
func (s *Suite) JobsWithStatus(status string) (names []string) {
	for _, job := range s.Jobs {
		if job.Status == status {
			names = append(names, job.Name)
		}
	}
	return names
}
