package record

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// Validate checks what summaries and outputs rely on, for a record that came from a file.
func (r *Record) Validate() error {
	for i := range r.Cases {
		if err := r.validateCase(&r.Cases[i]); err != nil {
			return fmt.Errorf("case %d %w", i, err)
		}
	}
	if r.Section == nil {
		return nil
	}
	return r.Section.Validate(r)
}

func (r *Record) validateCase(c *Case) error {
	switch {
	case c.Backend == "" || !slices.Contains([]string{OK, Skipped, Failed}, c.Status):
		return errors.New("has no back end or no known status")
	case c.Workers < 1 || c.Workers > len(r.Hosts):
		return fmt.Errorf("has %d workers, but the result lists %d", c.Workers, len(r.Hosts))
	case !r.baselineMatches(c):
		return errors.New("has a baseline that does not match it")
	}
	for i := range c.Phases {
		if err := c.Phases[i].validate(c.Workers); err != nil {
			return err
		}
	}
	return nil
}

// baselineMatches reports whether a case has no baseline, or one that exists and has as many phases.
func (r *Record) baselineMatches(c *Case) bool {
	if c.Baseline < 0 || c.Baseline >= len(r.Cases) {
		return c.Baseline == -1
	}
	return len(r.Cases[c.Baseline].Phases) == len(c.Phases)
}

func (p *Phase) validate(workers int) error {
	known := p.CountsOperations() || slices.Contains([]string{Write, Read, Update, Exchange}, p.Op)
	if !known || len(p.Observations)%workers != 0 {
		return errors.New("has a phase of no known kind, or one that lacks observations")
	}
	for _, repeat := range p.Repeats() {
		if !slices.ContainsFunc(repeat, func(o Observation) bool { return p.amount(o) > 0 }) {
			return errors.New("has a repeat that moved nothing")
		}
	}
	if slices.ContainsFunc(p.Tallies, func(t Tally) bool { return t.Repeat < 0 || t.Repeat >= len(p.Observations)/workers }) {
		return errors.New("has a tally of a repeat that it lacks")
	}
	for i, o := range p.Observations {
		inOrder := o.Repeat == i/workers && o.Worker == i%workers
		possible := o.Seconds >= 1e-12 && o.Bytes >= 0 && o.Bytes <= storage.MaxBytes<<2
		if !inOrder || !possible {
			return errors.New("has observations that are out of order or impossible")
		}
		if slices.ContainsFunc(o.Scopes, Scope.malformed) {
			return errors.New("has a scope with a malformed path or a negative time")
		}
	}
	return nil
}

func (s Scope) malformed() bool {
	return !fs.ValidPath(s.Path) || path.Base(s.Path) == "." || s.Seconds < 0
}
