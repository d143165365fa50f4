package compare

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A pairKey is what must be equal for two phases to be paired. The library's settings stay out,
// because its defaults change with its version. So do the page cache and the queue, which the storage decides.
type pairKey struct {
	backend, label                     string
	shape, elementType, chunk, filters string
	extendable                         bool
	workers, depth                     int
	hasDuration, syncedEach            bool
	shared                             bool
	condition                          string // from a section that is record.Conditioned
	firstPattern                       string // the pattern that wrote the file
	op, pattern                        string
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

// measurements returns the measured phases of a record's own cases. With anyShape, their keys have no shape.
func measurements(rec *record.Record, anyShape bool) (list []measurement) {
	uses := map[pairKey]int{}
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		for phase := 0; c.Phase(phase) != nil; phase++ {
			p := c.Phase(phase)
			k := keyOf(rec, c, p)
			if anyShape {
				k.shape = ""
			}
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
		units.Plural(c.Workers, "worker"), m.phase.CacheAtStart(), m.phase.Op, m.phase.Pattern)
}

// pairCases pairs the measurements that have equal keys, and lists the others.
func (c *Comparison) pairCases(before, after *record.Record) {
	anyShape := probed(before) && probed(after)
	old := measurements(before, anyShape)
	unpaired := map[pairKey]measurement{}
	for _, m := range old {
		unpaired[m.key] = m
	}
	for _, m := range measurements(after, anyShape) {
		partner, ok := unpaired[m.key]
		if !ok {
			c.OnlyNew = append(c.OnlyNew, m.describe())
			continue
		}
		delete(unpaired, m.key)
		pair := casePair(partner, m)
		pair.disturbed = after.Disturbance(m.phase)
		c.Pairs = append(c.Pairs, pair)
		c.addDifferences(differing(partner.owner.Settings, m.owner.Settings))
	}
	for _, m := range old {
		if _, ok := unpaired[m.key]; ok {
			c.OnlyOld = append(c.OnlyOld, m.describe())
		}
	}
	c.Failed = append(c.Failed, failures(after)...)
}

// probed reports whether a probe chose the size of the record's dataset.
func probed(rec *record.Record) bool {
	run := record.SectionOf[record.Run](rec)
	return run != nil && run.Probed
}

// circumstances returns what may differ between the two sides of a pair, and changes their rates.
func (m measurement) circumstances() map[string]string {
	return map[string]string{"page cache": m.phase.CacheAtStart(), "queue": m.phase.Queue, "shape": m.owner.Shape.String()}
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
	var differences []string
	for _, d := range differing(before.circumstances(), after.circumstances()) {
		differences = append(differences, fmt.Sprintf("%s %s -> %s", d.Name, cmp.Or(d.Old, "none"), cmp.Or(d.New, "none")))
	}
	pair.Differs = strings.Join(differences, "; ")
	pair.Old = record.Median(pair.before)
	pair.New = record.Median(pair.after)
	return pair
}
