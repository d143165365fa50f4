package traced

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// These keep the diagnosis in a trace's own report quick. explain examines more.
const (
	diagnosedStudies  = 5
	diagnosedAccesses = 3
	diagnosisEffort   = 0.5
)

// Diagnose adds the causes that the model finds to the costliest datasets of a trace, and marks them as simulated.
func Diagnose(ctx context.Context, t *record.Trace) error {
	studies, err := Studies(t, Options{MostStudies: diagnosedStudies, MostAccesses: diagnosedAccesses, Merge: true, Seed: 1})
	if err != nil {
		return nil // The report says why each dataset could not be simulated.
	}
	for _, s := range studies {
		e, _, err := s.Answer(ctx, diagnosisEffort/float64(len(studies)), func(float64, string) {})
		if err != nil {
			return err
		}
		var modelled []record.Finding
		for _, p := range e.Patterns {
			modelled = append(modelled, p.Findings...)
		}
		d := s.Traced()
		d.PageCache = s.PageCache(&e)
		d.Findings = merged(modelled, d.Findings)
		d.Simulated = true
		for _, alike := range s.group[1:] {
			alike.Findings = d.Findings
			alike.Simulated = true
		}
	}
	return nil
}

// merged returns each cause once, the model's first. A cause that was also observed gets the text of the observation,
// which has the real counts.
func merged(modelled, observed []record.Finding) (findings []record.Finding) {
	for i, f := range slices.Concat(modelled, observed) {
		known := slices.IndexFunc(findings, func(other record.Finding) bool { return other.Cause == f.Cause })
		if known < 0 {
			findings = append(findings, f)
		} else if i >= len(modelled) {
			findings[known].Text = f.Text
		}
	}
	return findings
}

// AddObserved gives an explanation's first pattern the causes that only the trace shows.
func (s *Study) AddObserved(e *record.Explanation) {
	for _, f := range s.Traced().Findings {
		has := func(p record.Pattern) bool {
			return slices.ContainsFunc(p.Findings, func(other record.Finding) bool { return other.Cause == f.Cause })
		}
		if f.Gain == 0 && f.InProgram() && len(e.Patterns) > 0 && !slices.ContainsFunc(e.Patterns, has) {
			e.Patterns[0].Findings = append(e.Patterns[0].Findings, f)
		}
	}
}
