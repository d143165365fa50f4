package rerun

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// AdvisedCache returns the one cache that gives every dataset of a tuning what its trials advise. It is the zero Cache
// if there is none, or the advice needs the program to be edited.
func AdvisedCache(rec *record.Record) Cache {
	var advised []*record.Candidate
	for _, part := range rec.WithParts() {
		if c := part.Candidate(record.NoRewrite); c != nil {
			advised = append(advised, c)
		}
	}
	var cache Cache
	for _, c := range advised {
		if c.KeepOpen || (c.CacheBytes == 0) != (advised[0].CacheBytes == 0) {
			return Cache{}
		}
		cache = Cache{Bytes: max(cache.Bytes, c.CacheBytes), Slots: max(cache.Slots, c.CacheSlots, 1)}
	}
	return cache
}

// HasWork reports whether there is anything to run the program with.
func (r Request) HasWork() bool {
	return r.Cache != (Cache{}) || newProposer(r.Targets, r.Trace).next() != nil
}

// AdviceFor returns a record that advises just the layouts, for the datasets of a tuning and its parts.
func AdviceFor(rec *record.Record, layouts []storage.Layout) *record.Record {
	var parts []*record.Record
	for i, part := range rec.WithParts() {
		t := &record.Tuning{Explanation: record.Explanation{Subject: part.Tuning().Subject, Uses: part.Tuning().Uses}}
		if !layouts[i].SameLayout(part.Candidate(record.Current).Layout) {
			t.Candidates = []record.Candidate{{Role: record.Rechunk, Layout: layouts[i], DefaultCache: true}}
		}
		parts = append(parts, &record.Record{Section: t})
	}
	parts[0].Parts = parts[1:]
	return parts[0]
}

// Advise replaces the advice of a tuning's trials by what the runs showed. Advice that no run could try stays as it is.
func (r Request) Advise(rec *record.Record, reruns []record.Rerun) {
	top := rec.Tuning()
	top.Reruns = reruns
	changed := slices.ContainsFunc(reruns, func(r record.Rerun) bool { return r.ChangesOutput })
	triedCache := slices.ContainsFunc(reruns, func(r record.Rerun) bool { return r.CacheSlots > 0 })
	best := 1.0
	for _, role := range []string{record.Rechunk, record.NoRewrite} {
		if won := top.Rerun(role); won != nil {
			best = max(best, won.Gain(&reruns[0]).Median)
		}
	}
	for i, part := range rec.WithParts() {
		if c := part.Candidate(record.NoRewrite); c != nil && (triedCache || changed) {
			settle(c, top, record.NoRewrite)
		}
		if part.Tuning().Created() {
			continue
		}
		both := part.Candidate(record.RechunkAndCache)
		if both != nil && (changed || r.Targets[i].Follows || both.Program < search.WorthMore*best) {
			demote(both)
		}
		if c := part.Candidate(record.Rechunk); c != nil {
			demote(c)
		}
		if won := top.Rerun(record.Rechunk); won != nil && !won.Layouts[i].SameLayout(r.Targets[i].Dataset.Layout()) {
			c := r.Targets[i].rowFor(part.Tuning(), won.Layouts[i])
			settle(c, top, record.Rechunk)
			noteCommand(rec, part, c, won)
		}
	}
}

// settle gives a candidate a role and the measured gain, if a rerun has won that role.
func settle(c *record.Candidate, top *record.Tuning, role string) {
	won := top.Rerun(role)
	if won == nil {
		demote(c)
		return
	}
	gain := won.Gain(&top.Reruns[0])
	c.Role = role
	c.Program = gain.Median
	c.ProgramLow = *gain.Low
	c.ProgramHigh = *gain.High
	c.ProgramBasis = record.MeasuredBasis
}

func demote(c *record.Candidate) {
	c.Role = record.RunnerUp
	c.Program = 0
	c.ProgramLow = 0
	c.ProgramHigh = 0
	c.ProgramBasis = ""
}

// rowFor returns the candidate that has a layout. One that no trial had is added, without trials.
func (t Target) rowFor(tuning *record.Tuning, layout storage.Layout) *record.Candidate {
	i := slices.IndexFunc(tuning.Candidates, func(c record.Candidate) bool {
		return c.Role == record.RunnerUp && c.DefaultCache && !c.KeepOpen && c.SameLayout(layout)
	})
	if i < 0 {
		i = len(tuning.Candidates)
		tuning.Candidates = append(tuning.Candidates, record.Candidate{Layout: layout, DefaultCache: true})
	}
	c := &tuning.Candidates[i]
	if len(c.OtherReads) == 0 {
		c.OtherReads = tradeoff.Of(t.Dataset, t.with(layout))
	}
	return c
}

// noteCommand gives advice the flags with which rechunk applies it, if it is for a single dataset.
func noteCommand(rec, part *record.Record, c *record.Candidate, won *record.Rerun) {
	uses := part.Tuning().Uses
	if len(rec.Parts) > 0 || len(uses) > 1 {
		return
	}
	if spec, err := apply.Advised(part, c, uses[0].File, nil); err == nil {
		c.RechunkFlags = spec.Flags()
		c.RewriteSeconds = won.RewriteSeconds
		c.RechunkTimed = true
	}
}
