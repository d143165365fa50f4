package suite

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A Performer runs the job with an index. It returns the record, if there is one, even with an error.
type Performer func(ctx context.Context, index int) (*record.Record, error)

// Run takes the jobs in turn into rec, and calls afterJob when each is in it. Only the end of ctx stops it.
func Run(ctx context.Context, file string, jobs []Job, rec *record.Record, perform Performer, afterJob func()) error {
	section := &record.Suite{File: file}
	rec.Section = section
	for _, job := range jobs {
		section.Jobs = append(section.Jobs, job.judge(nil, record.Unknown, "the suite ended before this job"))
	}
	for i, job := range jobs {
		if ctx.Err() != nil {
			break
		}
		part, err := perform(ctx, i)
		switch {
		case err == nil:
			section.Jobs[i] = job.judge(part, record.Pass, "")
		case ctx.Err() != nil && (part == nil || !part.HasFailure()):
			section.Jobs[i] = job.judge(part, record.Unknown, "the job was cut short")
		default:
			section.Jobs[i] = job.judge(part, record.Fail, err.Error())
		}
		if part != nil {
			part.Title = job.Name
			adopt(rec, part)
		}
		afterJob()
	}
	return ctx.Err()
}

// judge gives a job the worst of its own status and its requirements'.
func (j Job) judge(part *record.Record, status, reason string) record.Job {
	judged := record.Job{Name: j.Name, Command: j.Command, Status: status, Reason: reason}
	for _, r := range j.Requirements {
		requirement := r.judge(part)
		judged.Requirements = append(judged.Requirements, requirement)
		judged.Status = record.Worse(judged.Status, requirement.Status)
	}
	return judged
}

// adopt makes a job's record a part of the suite's. Parts have none of their own, so those follow it.
func adopt(rec, part *record.Record) {
	if len(rec.Parts) == 0 {
		rec.Environment = part.Environment
	}
	further := part.Parts
	part.Parts = nil
	for _, p := range further {
		p.Title = part.Title + ": " + p.Title
	}
	rec.Parts = slices.Concat(rec.Parts, []*record.Record{part}, further)
	for _, text := range part.Warnings {
		rec.Warn(part.Title + ": " + text)
	}
}
