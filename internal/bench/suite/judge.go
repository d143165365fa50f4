package suite

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// judge holds every case of a job's record, which may be nil, against the requirement.
func (r Requirement) judge(rec *record.Record) record.Requirement {
	judged := record.Requirement{Text: r.Text, Unit: metrics[r.Metric].unit, Bound: r.Bound, Status: record.Unknown}
	if rec == nil {
		return judged
	}
	names := rec.Names()
	if record.SectionOf[record.Meta](rec) != nil {
		names = rec.MetaNames()
	}
	for i, name := range names {
		c := &rec.Cases[i]
		if r.Metric == versusPOSIX && !c.HDF5() {
			continue
		}
		for phase, p := range c.Phases {
			if p.Op != r.Op || r.Direction != "" && c.Phase(phase) != nil && !p.Mixed() {
				continue
			}
			check := r.check(rec, c, phase)
			check.Case = name
			check.Pattern = p.Pattern
			judged.Checks = append(judged.Checks, check)
		}
	}
	if worst := judged.Deciding(); worst != nil {
		judged.Status = worst.Status
	}
	return judged
}

func (r Requirement) check(rec *record.Record, c *record.Case, phase int) record.Check {
	switch c.Status {
	case record.Failed:
		return record.Check{Status: record.Fail, Note: "it failed: " + c.Reason}
	case record.Skipped:
		return record.Check{Status: record.Unknown, Note: "it was skipped: " + c.Reason}
	}
	values, missing := r.sample(rec, c, phase)
	if len(values) == 0 {
		return record.Check{Status: record.Unknown, Note: missing}
	}
	e := record.Estimated(values)
	if r.Metric == versusPOSIX {
		e = record.EstimatedRatio(values)
	}
	check := record.Check{Status: record.Unknown, Median: e.Median}
	if e.Low == nil {
		check.Note = fmt.Sprintf("fewer than %d repeats give no interval", record.MinRepeats)
		return check
	}
	check.Low, check.High = *e.Low, *e.High
	ends := []float64{check.Low, check.High}
	switch {
	case r.holds(check.Low) && r.holds(check.High):
		check.Status = record.Pass
	case !slices.ContainsFunc(ends, r.holds):
		check.Status = record.Fail
		if d := rec.Disturbance(&c.Phases[phase]); d.Disturbed() && r.holds(r.undisturbed(check, d)) {
			check.Status = record.Unknown
			check.Note = "it misses the requirement, but the host was disturbed enough to explain that: " + d.Causes
		} else if d.Disturbed() {
			check.Note = "the host was busy, but the miss is too large for that to explain"
		}
	default:
		check.Note = "the required value lies inside the 95% interval; more repeats (--repeat) may decide it"
	}
	if p := c.Phases[phase]; check.Status == record.Pass && rec.Method.PageCache == record.Cold && p.Op != record.Write {
		check.Note = cacheNote(&p)
	}
	return check
}

// undisturbed returns the best figure that the check might have had without the disturbance.
func (r Requirement) undisturbed(check record.Check, d record.Disturbance) float64 {
	switch {
	case r.Metric == "p99" || r.Metric == "p99.9": // the lost time may all have fallen on the slowest transfers
		return min(check.Median/d.Slowdown(), max(check.Median-d.Seconds, 0))
	case metrics[r.Metric].unit == record.InSeconds:
		return check.Median / d.Slowdown()
	}
	return check.Median * d.Slowdown()
}

// cacheNote says that a figure which passed is in part a cache's.
func cacheNote(p *record.Phase) string {
	if p.CountsOperations() || p.PageCache == "" || p.CacheLabel() == record.Cold {
		return ""
	}
	return "not all from storage: the reads were " + p.CacheLabel()
}

func (r Requirement) sample(rec *record.Record, c *record.Case, phase int) (values []float64, missing string) {
	if metrics[r.Metric].of == nil {
		return rec.RatiosToPOSIX(c, phase), "the job has no POSIX back end to compare with; add posix to its backend list"
	}
	return metrics[r.Metric].of(c.Phases[phase].Samples(r.Direction)), "this command does not keep that figure for each repeat"
}

func (r Requirement) holds(value float64) bool {
	switch r.Relation {
	case ">=":
		return value >= r.Bound
	case "<=":
		return value <= r.Bound
	case ">":
		return value > r.Bound
	}
	return value < r.Bound
}
