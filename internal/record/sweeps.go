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
		return Subject{Type: c.Type, Layout: c.Layout}.Dataset().ChunkBytes()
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

// Name returns the series' back end and variant.
func (s Series) Name() string { return strings.TrimSpace(s.Cases[0].Name() + " " + s.Variant) }
