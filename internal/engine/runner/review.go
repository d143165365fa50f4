package runner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Introduce puts a method and the hosts into the record, and warns about the scratch folder.
func (r *Runner) Introduce(rec *record.Record, m Method) {
	rec.Method = record.Method{
		PageCache: record.Warm,
		Repeats:   m.Repeats,
		Seed:      int64(m.Seed),
		Sync:      m.Sync,
		Verify:    m.Verify,

		DurationSeconds: m.Duration.Seconds(),
		SyncEach:        m.SyncEach,
		Margin:          rec.Method.Margin,
		Precision:       m.Precision,
		BudgetSeconds:   m.Budget.Seconds(),
	}
	if m.Cold {
		rec.Method.PageCache = record.Cold
	}
	rec.Hosts = r.Hosts()
	r.introduceSites(rec)
}

// ReviewCache warns once if any read that was meant to be cold was not.
func (r *Runner) ReviewCache(rec *record.Record) {
	for _, c := range rec.Cases {
		if r.inMemory(c.Dir) { // Introduce has said so
			continue
		}
		for _, p := range c.Phases {
			if p.CacheNote != "" && !p.BeganCold() {
				rec.Warn("reads were warm (from a cache), not cold: " + p.CacheNote + "; try another --dir, or a --shape larger than memory")
				return
			}
		}
	}
}

// Thresholds past which a figure is doubtful.
const (
	shortPhaseSeconds = 0.005
	wideInterval      = 0.5 // of the median
)

// A doubt is a reason to distrust a phase's figure.
type doubt struct {
	text    string
	applies func(p *record.Phase, s record.Summary) bool
}

func tooShort(s record.Summary) bool { return record.Estimated(s.Seconds).Median < shortPhaseSeconds }

// doubts returns the reasons to distrust a figure that was measured by m.
func doubts(m Method) []doubt {
	return []doubt{
		{
			"took under " + units.Seconds(shortPhaseSeconds) + ", which is too short to time well; use more data or a higher count",
			func(p *record.Phase, s record.Summary) bool { // of meta's phases only create is judged, as the longest
				return tooShort(s) && (!p.CountsOperations() || p.Op == record.Create)
			},
		},
		{
			"varied so much that the 95% interval is wider than half the median; stop other work, raise --repeat, or use more data",
			func(_ *record.Phase, s record.Summary) bool { return s.Rate.Width() > wideInterval && !tooShort(s) },
		},
		{
			"should have come from the page cache, but came partly from storage; use a --shape that fits in memory",
			func(p *record.Phase, s record.Summary) bool {
				meantWarm := !m.Cold && p.Op == record.Read && p.PageCache == record.Warm
				return meantWarm && s.OS.StorageReadBytes > s.OS.ReadBytes/10+units.MiB
			},
		},
		{
			"left some workers with nothing to do; use more data, smaller transfers or smaller chunks",
			func(p *record.Phase, _ record.Summary) bool {
				return slices.ContainsFunc(p.Observations, func(o record.Observation) bool { return o.Transfers == 0 })
			},
		},
	}
}

// Review warns about the figures in the record that deserve doubt.
func (b *Batch) Review(rec *record.Record) {
	b.runner.ReviewCache(rec)
	var collective []string
	for i := range b.cases {
		if traits := b.cases[i].traits(); traits.Collective && b.skipped[i] == "" && !slices.Contains(collective, traits.Name) {
			collective = append(collective, traits.Name)
		}
	}
	if collective != nil && len(rec.Hosts) > 1 {
		rec.Notes = append(rec.Notes, "The system calls and bytes counted for "+strings.Join(collective, ", ")+
			" are not file I/O alone: they include MPI's messages wherever those travel over TCP.")
	}
	b.runner.ReviewFigures(rec, b.method)
}

// ReviewFigures warns about phases that are too short, too uneven or too seldom repeated. It is the part of
// Review that needs no Batch and is not about cold reads.
func (*Runner) ReviewFigures(rec *record.Record, m Method) {
	all := doubts(m)
	doubtful := make([][]string, len(all))
	variants, kinds := rec.Variants(), rec.MetaNames()
	for row, c := range rec.Cases {
		for index := 0; c.Phase(index) != nil; index++ {
			p := c.Phase(index)
			summary := p.Summary()
			name := c.Name() + " " + p.Op
			if p.CountsOperations() {
				name = fmt.Sprintf("%s (%s)", p.Op, cmp.Or(kinds[row], p.Pattern))
			} else if variants[row] != "" {
				name += " (" + variants[row] + ")"
			}
			for i, d := range all {
				if d.applies(p, summary) && !slices.Contains(doubtful[i], name) {
					doubtful[i] = append(doubtful[i], name)
				}
			}
		}
	}
	for i, names := range doubtful {
		if len(names) > 4 {
			names = append(names[:3], fmt.Sprintf("%d more", len(names)-3))
		}
		if last := len(names) - 1; last > 0 {
			names = []string{strings.Join(names[:last], ", "), names[last]}
		}
		if len(names) > 0 {
			rec.Warn(strings.Join(names, " and ") + " " + all[i].text)
		}
	}
	warnOfCliffs(rec)
	if m.Repeats < record.MinRepeats && m.Budget == 0 {
		rec.Warn(fmt.Sprintf("fewer than %d repeats give no 95%% interval, so no difference is sure; give --repeat %[1]d or more", record.MinRepeats))
	}
}

// warnOfCliffs names the first few phases whose rate falls and stays down, unless the host or the chunk cache
// explains that.
func warnOfCliffs(rec *record.Record) {
	const most = 3
	found := 0
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		for _, p := range c.Phases {
			cliff := p.Cliff()
			if cliff == nil || found == most || rec.Disturbance(&p).Disturbed() || thrashes(c, &p) {
				continue
			}
			found++
			rec.Warn(fmt.Sprintf("%s %s: in most repeats the rate drops sharply after %s, from %s to %s; "+
				"the figure mixes the two, and a longer --duration shows whether the later rate lasts",
				name, p.Op, units.Seconds(cliff.Seconds), units.Rate(cliff.Before), units.Rate(cliff.After)))
		}
	}
}

// thrashes reports whether libhdf5 moved a phase's chunks more than once, or read back those that it was writing.
func thrashes(c *record.Case, p *record.Phase) bool {
	s := p.Summary()
	movedAgain := s.OS.ReadBytes+s.OS.WrittenBytes > s.Bytes*3/2
	readBack := p.Op == record.Write && s.OS.ReadBytes > s.OS.WrittenBytes/10
	return c.HDF5() && len(c.Chunk) > 0 && (movedAgain || readBack)
}
