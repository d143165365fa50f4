package record

import (
	"cmp"
	"slices"
	"strings"
)

// A Sweep is the cases lined up along a setting that took several values.
type Sweep struct {
	Setting string // one of the names below
	Series  []Series
}

// The settings that can be swept.
const (
	ByTransfer = "transfer size"
	ByChunk    = "chunk size"
	ByWorkers  = "workers"
)

// ByDir names the folder among the settings that vary. It has no order, and so no Sweep.
const ByDir = "dir"

// A Series is the measured cases that differ in the swept setting alone, in ascending order of it.
type Series struct {
	Variant string // what tells it from other series of its back end
	Cases   []*Case
}

// Value returns the swept setting of a case, in bytes or workers, or 0 if it has none.
func (s Sweep) Value(c *Case) int64 {
	switch s.Setting {
	case ByTransfer:
		return c.Phases[0].BoxBytes
	case ByChunk:
		return c.ChunkBytes()
	}
	return int64(c.Workers)
}

// Sweeps returns a sweep for each setting that took several values within some series.
func (r *Record) Sweeps() (sweeps []Sweep) {
	for _, setting := range []string{ByTransfer, ByChunk, ByWorkers} {
		sweep := Sweep{Setting: setting}
		for _, series := range r.seriesAlong(sweep) {
			cases := series.Cases
			slices.SortStableFunc(cases, func(a, b *Case) int { return cmp.Compare(sweep.Value(a), sweep.Value(b)) })
			if sweep.Value(cases[0]) != sweep.Value(cases[len(cases)-1]) {
				sweep.Series = append(sweep.Series, series)
			}
		}
		if len(sweep.Series) > 0 {
			sweeps = append(sweeps, sweep)
		}
	}
	return sweeps
}

// seriesAlong groups the measured cases that have the swept setting by their back end and all else that varies.
func (r *Record) seriesAlong(sweep Sweep) (all []Series) {
	type key struct{ backend, variant string }
	index := map[key]int{}
	for i, variant := range r.VariantsBut(sweep.Setting) {
		c := &r.Cases[i]
		if c.Phase(0) == nil || sweep.Value(c) <= 0 {
			continue
		}
		if apart := r.apartIn(sweep, c); apart != "" {
			variant = strings.TrimPrefix(variant+", "+apart, ", ")
		}
		k := key{c.Name(), variant}
		if _, ok := index[k]; !ok {
			index[k] = len(all)
			all = append(all, Series{Variant: variant})
		}
		series := &all[index[k]]
		series.Cases = append(series.Cases, c)
	}
	return all
}

// apartIn returns what keeps a case out of the series of others that have its size: the options of its pattern, or the
// shape of its chunk or box. It is "" if no other has that size.
func (r *Record) apartIn(sweep Sweep, c *Case) string {
	pattern := &c.Phases[0]
	var options, shape string
	for i := range r.Cases {
		other := &r.Cases[i]
		switch {
		case other.Phase(0) == nil:
		case sweep.Setting == ByChunk && !slices.Equal(other.Chunk, c.Chunk) && sweep.Value(other) == sweep.Value(c):
			return c.ChunkInWords()
		case sweep.Setting != ByTransfer || other.Workers != c.Workers || other.Phases[0].Pattern == pattern.Pattern:
		case other.Phases[0].Options() != pattern.Options():
			options = pattern.Options()
		case sweep.Value(other) == sweep.Value(c):
			shape = "box " + pattern.Pattern
		}
	}
	return cmp.Or(shape, options)
}

// ChunkBytes returns the size of the case's chunk, or 0 if it is contiguous.
func (c *Case) ChunkBytes() int64 {
	if c.Chunk == nil {
		return 0
	}
	return Subject{Type: c.Type, Layout: c.Layout}.Dataset().ChunkBytes()
}

// WritePattern returns the pattern that wrote the case's file, or "" if the file was there before.
func (c *Case) WritePattern() string {
	if !c.writesFirst() {
		return ""
	}
	return c.Phases[0].Pattern
}

// Options returns the options of the phase's pattern, but for those that follow the size of its box.
func (p *Phase) Options() string {
	_, options, _ := strings.Cut(p.Pattern, " ")
	words := slices.DeleteFunc(strings.Fields(options), func(word string) bool {
		return strings.HasPrefix(word, "step=") || strings.HasPrefix(word, "count=")
	})
	return strings.Join(words, " ")
}

// Name returns the series' back end and variant.
func (s Series) Name() string { return strings.TrimSpace(s.Cases[0].Name() + " " + s.Variant) }
