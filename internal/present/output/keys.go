package output

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// These are the JSON keys of the commands that add to their section, or reshape it.
type (
	jsonExplanation struct {
		*record.Explanation
		Subject    []record.Subject       `json:"subject"` // one, or none if no dataset has a layout
		Patterns   []record.Pattern       `json:"patterns,omitempty"`
		Datasets   []record.ListedDataset `json:"datasets"`
		Findings   []record.Finding       `json:"findings"`
		Unexamined []record.Unexamined    `json:"unexamined"`
	}
	jsonTuning struct {
		*record.Tuning
		Subject    []record.Subject          `json:"subject"` // one
		Patterns   []record.Pattern          `json:"patterns,omitempty"`
		Candidates []jsonCandidate           `json:"candidates,omitempty"`
		Advice     map[string]*jsonCandidate `json:"advice"` // by role; null where nothing helps
	}
	jsonCandidate struct {
		*record.Candidate
		*jsonTrialFigures // nil if only the program was run on it
	}
	jsonTrialFigures struct {
		Measured       bool      `json:"measured"`
		Seconds        float64   `json:"seconds"`
		SecondsLow     *float64  `json:"seconds_low"`
		SecondsHigh    *float64  `json:"seconds_high"`
		PatternSeconds []float64 `json:"pattern_seconds"`
		Speedup        float64   `json:"speedup"`
		Basis          string    `json:"speedup_basis"`
		SpeedupLow     *float64  `json:"speedup_low"`
		SpeedupHigh    *float64  `json:"speedup_high"`
	}
	jsonEffective struct {
		Rate *float64 `json:"beff_mib_per_s,omitempty"`
		Beff jsonBeff `json:"beff"`
	}
	jsonBeff struct {
		*record.Beff
		// Totals over all processes, by method or "all", and then by operation or "all".
		Rates   map[string]map[string]float64 `json:"mib_per_s"`
		Spent   float64                       `json:"elapsed_seconds"`
		Rebuilt float64                       `json:"rebuilt_seconds"`
	}
)

func explainKeys(rec *record.Record) any {
	e := rec.Explanation()
	return jsonExplanation{
		Explanation: e,
		Subject:     listSubject(e),
		Patterns:    e.Patterns,
		Datasets:    e.Datasets,
		Findings:    e.Findings,
		Unexamined:  e.Unexamined,
	}
}

func listSubject(e *record.Explanation) []record.Subject {
	if !e.HasSubject() {
		return nil
	}
	return []record.Subject{e.Subject}
}

func tuneKeys(rec *record.Record) any {
	t := rec.Tuning()
	out := jsonTuning{
		Tuning:   t,
		Subject:  listSubject(&t.Explanation),
		Patterns: t.Patterns,
		Advice:   map[string]*jsonCandidate{},
	}
	for _, role := range record.AdviceRoles {
		out.Advice[role] = nil
	}
	for i := range t.Candidates {
		c := summariseCandidate(rec, &t.Candidates[i])
		out.Candidates = append(out.Candidates, c)
		if _, advised := out.Advice[c.Role]; advised {
			out.Advice[c.Role] = &c
		}
	}
	return out
}

func summariseCandidate(rec *record.Record, c *record.Candidate) jsonCandidate {
	if t := rec.Tuning(); t.IsRemote() {
		current := rec.Candidate(record.Current)
		reader := current.WorstOff(t.Remote.Readers)
		outcome := c.Outcome(reader)
		return jsonCandidate{c, &jsonTrialFigures{
			Seconds: outcome.TotalSeconds(), PatternSeconds: outcome.PatternSeconds,
			Speedup: current.Outcome(reader).TotalSeconds() / outcome.TotalSeconds(), Basis: record.ModelledBasis,
		}}
	}
	if len(c.Trials) == 0 {
		return jsonCandidate{Candidate: c}
	}
	speedup := rec.Speedup(c, rec.Candidate(record.Current))
	seconds := rec.WorkloadTime(c)
	out := &jsonTrialFigures{
		Measured:    c.Measured(),
		Seconds:     seconds.Median,
		SecondsLow:  seconds.Low,
		SecondsHigh: seconds.High,
		Speedup:     speedup.Median,
		Basis:       rec.Basis(c),
		SpeedupLow:  speedup.Low,
		SpeedupHigh: speedup.High,
	}
	for pattern := range rec.Tuning().Patterns {
		out.PatternSeconds = append(out.PatternSeconds, record.Median(rec.PatternSeconds(c, pattern)))
	}
	return jsonCandidate{c, out}
}

func beffKeys(rec *record.Record) any {
	b := jsonBeff{Beff: rec.Beff(), Rates: map[string]map[string]float64{}}
	b.Spent, b.Rebuilt = rec.Elapsed()
	tables := rec.Bandwidths()
	if tables == nil {
		return jsonEffective{Beff: b}
	}
	for method, name := range slices.Concat([]string{"all"}, b.Methods) {
		part := record.Subset{Method: method}
		rates := map[string]float64{"all": record.Effective(tables, part)}
		for phase, table := range tables {
			rates[rec.Cases[0].Phases[phase].Op] = table.Effective(part)
		}
		b.Rates[name] = rates
	}
	return jsonEffective{Rate: new(b.Rates["all"]["all"]), Beff: b}
}

// traceKeys returns the section with a scalar's shape as [] and not null.
func traceKeys(rec *record.Record) any {
	t := *rec.Trace()
	t.Datasets = slices.Clone(t.Datasets)
	for i, d := range t.Datasets {
		t.Datasets[i].Shape = append(record.Extents{}, d.Shape...)
	}
	return t
}

// runKeys adds the conclusions to the section of run.
func runKeys(rec *record.Record) any {
	type conclusion struct {
		Text string `json:"text"`
	}
	keys := struct {
		*record.Run
		Conclusions []conclusion `json:"conclusions"`
	}{Run: record.SectionOf[record.Run](rec)}
	for _, text := range view.Conclusions(rec) {
		keys.Conclusions = append(keys.Conclusions, conclusion{text})
	}
	return keys
}
