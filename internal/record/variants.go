package record

import (
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
)

// ChunkInWords names how the case's dataset is stored.
func (c *Case) ChunkInWords() string {
	if c.Chunk == nil {
		return "contiguous"
	}
	return "chunk " + c.Chunk.String()
}

// Name returns the case's back end, followed by any settings that tell it from other cases of that back end.
func (c *Case) Name() string {
	if c.Knobs == "" {
		return c.Backend
	}
	return c.Backend + " [" + c.Knobs + "]"
}

// Filtered reports whether the case has any filter.
func (c *Case) Filtered() bool { return len(c.Filters) > 0 }

// HDF5 reports whether the case goes through the library.
func (c *Case) HDF5() bool { return c.Library == LibHDF5 }

// Variants returns for each case what tells it from other cases of its back end, such as
// "chunk 64,64, 2 workers". It is "" where nothing but the back end varies.
func (r *Record) Variants() []string { return r.VariantsBut() }

// An aspect is one way in which cases can differ.
type aspect struct {
	setting string
	of      func(*Case) string // describes the setting in a case; "" if there is nothing to say
}

// aspects returns the ways in which the record's cases can differ, in the order in which a name gives them.
func (r *Record) aspects() []aspect {
	label := aspect{"label", func(c *Case) string { return c.Label }}
	if _, ok := r.Section.(LabelledCases); ok {
		return []aspect{label}
	}
	return []aspect{
		label,
		{ByChunk, (*Case).ChunkInWords},
		{"filter", r.filterNamer()},
		{ByTransfer, r.boxNamer()},
		{ByWorkers, func(c *Case) string { return units.Plural(c.Workers, "worker") }},
		{"depth", func(c *Case) string { return "depth " + strconv.Itoa(c.Depth) }},
		{ByDir, dirInWords},
	}
}

func dirInWords(c *Case) string {
	if c.Dir == "" {
		return ""
	}
	return "folder " + c.Dir
}

// VariantsBut is Variants with some settings left out.
func (r *Record) VariantsBut(settings ...string) []string {
	parts := make([][]string, len(r.Cases))
	for _, aspect := range r.aspects() {
		if slices.Contains(settings, aspect.setting) {
			continue
		}
		values := make([]string, len(r.Cases))
		for i := range r.Cases {
			values[i] = aspect.of(&r.Cases[i])
		}
		varies := slices.ContainsFunc(values, func(v string) bool { return v != values[0] })
		for i, value := range values {
			if varies && value != "" {
				parts[i] = append(parts[i], value)
			}
		}
	}
	variants := make([]string, len(parts))
	for i := range parts {
		variants[i] = strings.Join(parts[i], ", ")
	}
	return variants
}

// filterNamer returns a function that names a chunked case's filters. It names none unless some chunk was
// measured with more than one pipeline.
func (r *Record) filterNamer() func(*Case) string {
	several := differWithin(r.Cases, (*Case).HDF5, (*Case).ChunkInWords, func(c *Case) string { return c.Filters.String() })
	return func(c *Case) string {
		switch {
		case !several || c.Chunk == nil:
			return ""
		case c.Filtered():
			return "filter " + c.Filters.String()
		}
		return "no filter"
	}
}

// boxNamer returns a function that names a case's write pattern: by its size, unless two patterns have the
// same size. It names none if the patterns differ only with the number of workers, as the workers' blocks do.
func (r *Record) boxNamer() func(*Case) string {
	pattern := func(c *Case) string { return c.Phases[0].Pattern }
	size := func(c *Case) string {
		return strings.Replace(units.Bytes(c.Phases[0].BoxBytes), ".0 ", " ", 1) + " transfers"
	}
	chosen := differWithin(r.Cases, (*Case).writesFirst, func(c *Case) int { return c.Workers }, pattern)
	ambiguous := differWithin(r.Cases, (*Case).writesFirst, size, pattern)
	ordered := func(c *Case) string { return c.SizeAndOrder(0) }
	alike := differWithin(r.Cases, (*Case).writesFirst, ordered, pattern)
	return func(c *Case) string {
		switch {
		case !c.writesFirst() || !chosen:
			return ""
		case ordered(c) != "" && !alike:
			return ordered(c) + " transfers"
		case ambiguous && len(c.Shape) == 1:
			return size(c) + " ('" + pattern(c) + "')"
		case ambiguous:
			return "selection " + pattern(c)
		}
		return size(c)
	}
}

// SizeAndOrder names a phase's transfers as "4 MiB" or "4 KiB random". It is "" if that would leave out something
// other than their number: if the dataset has several axes, or the pattern has a stride, a mix or the like.
func (c *Case) SizeAndOrder(phase int) string {
	p, err := plan.Parse(c.Phases[phase].Pattern)
	if err != nil || len(c.Shape) != 1 {
		return ""
	}
	gaps := p.Stride != nil || p.At != nil || p.Step != nil && !slices.Equal(p.Step, p.Box)
	if gaps || p.Walk == plan.Chunks || p.Reopen || p.Flush || p.Batch > 1 || p.Reads > 0 || p.Field != "" {
		return ""
	}
	size := strings.Replace(units.Bytes(c.Phases[phase].BoxBytes), ".0 ", " ", 1)
	if p.Walk.Scatters() {
		return size + " random"
	}
	return size
}

// MetaNames returns what to call each case of the meta command: its kind of item, and its variant.
func (r *Record) MetaNames() []string {
	names := r.Variants()
	for i, c := range r.Cases {
		if !strings.HasPrefix(names[i], c.Label) {
			names[i] = strings.TrimSuffix(c.Label+", "+names[i], ", ")
		}
	}
	return names
}

// differWithin reports whether two of the included cases have the same key and different values.
func differWithin[K comparable](cases []Case, included func(*Case) bool, key func(*Case) K, value func(*Case) string) bool {
	seen := map[K]string{}
	for i := range cases {
		c := &cases[i]
		if !included(c) {
			continue
		}
		if earlier, ok := seen[key(c)]; ok && earlier != value(c) {
			return true
		}
		seen[key(c)] = value(c)
	}
	return false
}

func (c *Case) writesFirst() bool { return len(c.Phases) > 0 && c.Phases[0].Op == Write }

// Names returns a name for each case: its back end and its variant.
func (r *Record) Names() []string {
	names := r.Variants()
	for i, c := range r.Cases {
		names[i] = strings.TrimSpace(c.Name() + " " + names[i])
	}
	return names
}

// A Group is the cases that differ only in their back end.
type Group struct {
	Variant string
	Cases   []*Case
}

// Groups returns the groups, in the order in which their first cases appear.
func (r *Record) Groups() (groups []Group) {
	index := map[string]int{}
	for i, variant := range r.Variants() {
		if _, ok := index[variant]; !ok {
			index[variant] = len(groups)
			groups = append(groups, Group{Variant: variant})
		}
		g := &groups[index[variant]]
		g.Cases = append(g.Cases, &r.Cases[i])
	}
	return groups
}

// Filters returns the pipeline of the group's filtered cases, or "".
func (g Group) Filters() string {
	for _, c := range g.Cases {
		if c.Filtered() {
			return c.Filters.String()
		}
	}
	return ""
}

// Name returns what to call one of the group's cases. A case that has no filters beside cases that do, as POSIX's,
// is marked as uncompressed.
func (g Group) Name(c *Case) string {
	if c.Uncompressed || !c.Filtered() && g.Filters() != "" {
		return c.Name() + " (uncompressed)"
	}
	return c.Name()
}

// Phase returns the case's phase at an index if it has been measured, and otherwise nil.
func (c *Case) Phase(index int) *Phase {
	if index >= len(c.Phases) || len(c.Phases[index].Observations) == 0 {
		return nil
	}
	return &c.Phases[index]
}
