package compare

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A pairKey is what must be equal for two phases to be paired. The library's settings stay out,
// because its defaults change with its version.
type pairKey struct {
	backend, label                     string
	shape, elementType, chunk, filters string
	extendable                         bool
	workers, depth                     int
	hasDuration, syncedEach            bool
	shared                             bool
	condition                          string // from a section that is record.Conditioned
	firstPattern                       string // the pattern that wrote the file
	op, pattern, pageCache             string
	synced                             bool
	occurrence                         int // how many equal phases came before
}

func keyOf(rec *record.Record, c *record.Case, p *record.Phase) pairKey {
	k := pairKey{
		backend:      c.Name(),
		label:        c.Label,
		shape:        c.Shape.String(),
		elementType:  c.Type,
		chunk:        c.Chunk.String(),
		filters:      c.Filters.String(),
		extendable:   c.Extendable,
		workers:      c.Workers,
		depth:        c.Depth,
		hasDuration:  rec.Method.DurationSeconds > 0,
		syncedEach:   rec.Method.SyncEach && p.Op != record.Read,
		shared:       c.Workers > 1 && c.Shared,
		firstPattern: c.Phases[0].Pattern,
		op:           p.Op,
		pattern:      p.Pattern,
		pageCache:    p.CacheAtStart(),
		synced:       rec.Method.Sync && slices.Contains([]string{record.Write, record.Update, record.Create, record.Remove}, p.Op),
	}
	if section, ok := rec.Section.(record.Conditioned); ok {
		k.condition = section.Condition(c)
	}
	return k
}

// A measurement is a measured phase, with its case and that case's name.
type measurement struct {
	key   pairKey
	name  string
	owner *record.Case
	phase *record.Phase
}

// measurements returns the measured phases of a record's own cases.
func measurements(rec *record.Record) (list []measurement) {
	uses := map[pairKey]int{}
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			p := c.Phase(phase)
			k := keyOf(rec, c, p)
			m := measurement{k, name, c, p}
			m.key.occurrence = uses[k]
			uses[k]++
			list = append(list, m)
		}
	}
	return list
}

func (m measurement) phaseName() string {
	if len(m.owner.Phases) > 2 && !m.phase.CountsOperations() {
		return m.phase.Op + " '" + m.phase.Pattern + "'"
	}
	return m.phase.Op
}

// describe names a measurement in full, so that it can be told from those of another record.
func (m measurement) describe() string {
	c := m.owner
	if m.phase.CountsOperations() {
		return fmt.Sprintf("%s (%s, %s): %s", c.Label, m.key.condition, units.Plural(c.Workers, "worker"), m.phase.Op)
	}
	return fmt.Sprintf("%s (%s %s, %s, %s): %s %s '%s'", c.Name(), c.Shape, c.Type, c.ChunkInWords(),
		units.Plural(c.Workers, "worker"), m.key.pageCache, m.phase.Op, m.phase.Pattern)
}

// pairCases pairs the measurements that have equal keys, and lists the others.
func (c *Comparison) pairCases(before, after *record.Record) {
	old := measurements(before)
	unpaired := map[pairKey]measurement{}
	for _, m := range old {
		unpaired[m.key] = m
	}
	for _, m := range measurements(after) {
		partner, ok := unpaired[m.key]
		if !ok {
			c.OnlyNew = append(c.OnlyNew, m.describe())
			continue
		}
		delete(unpaired, m.key)
		c.Pairs = append(c.Pairs, casePair(partner, m))
		c.addDifferences(differing(partner.owner.Settings, m.owner.Settings))
	}
	for _, m := range old {
		if _, ok := unpaired[m.key]; ok {
			c.OnlyOld = append(c.OnlyOld, m.describe())
		}
	}
	c.Failed = append(c.Failed, failures(after)...)
}

// failures returns a sentence for each case that failed.
func failures(rec *record.Record) (texts []string) {
	for i, name := range rec.Names() {
		if c := rec.Cases[i]; c.Status == record.Failed {
			texts = append(texts, fmt.Sprintf("%s failed: %s", name, c.Reason))
		}
	}
	return texts
}

func casePair(before, after measurement) Pair {
	pair := Pair{
		Case:   after.name,
		Phase:  after.phaseName(),
		Unit:   after.phase.RateUnit(),
		before: before.phase.Summary().Rates,
		after:  after.phase.Summary().Rates,
	}
	pair.Old = record.Median(pair.before)
	pair.New = record.Median(pair.after)
	return pair
}
