package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Meta returns the report of the meta command.
func Meta(rec *record.Record, _ Options) doc.Document {
	d := metaConclusions(rec)
	m, env := record.SectionOf[record.Meta](rec), rec.Environment
	d.Addf(doc.Text, "%s of each kind in %s (%s), with %s in each file or dataset; HDF5 %s",
		units.Plural(m.Count, "item"), env.Dir, env.FileSystem, units.Bytes(m.ItemBytes), env.HDF5)
	verified := describeVerified(rec)
	if m.ItemBytes == 0 {
		verified = strings.Replace(verified, "data", "items", 1)
	}
	d.Addf(doc.Text, "Median of %s; %s", completedRepeats(rec), verified)
	addMetaWorkers(&d, rec)
	addNotes(&d, rec)
	rates := d.AddTable("Operations a second", 1, append([]string{""}, record.MetadataOps...)...)
	var spreads [][]string
	for i, name := range rec.MetaNames() {
		medians, intervals := []string{name}, []string{name}
		for phase := 0; rec.Cases[i].Phase(phase) != nil; phase++ {
			rate := rec.Cases[i].Phases[phase].Summary().Rate
			medians = append(medians, units.Grouped(rate.Median))
			if rate.Low != nil {
				intervals = append(intervals, fmt.Sprintf("%+.0f to %+.0f%%", 100*(*rate.Low/rate.Median-1), 100*(*rate.High/rate.Median-1)))
			}
		}
		rates.Add(medians...)
		if len(intervals) > 1 {
			spreads = append(spreads, intervals)
		}
	}
	if len(spreads) > 0 {
		d.AddTable("How far the true rates may lie from those medians (95% intervals)", 1, rates.Header...).Rows = spreads
	}
	addSyncNotes(&d, rec)
	addPageCacheNotes(&d, rec)
	addProblems(&d, rec)
	return d
}

// addMetaWorkers says how many workers there were, if any case had several.
func addMetaWorkers(d *doc.Document, rec *record.Record) {
	var counts []string
	for _, c := range rec.Cases {
		counts = appendOnce(counts, fmt.Sprint(c.Workers))
	}
	if slices.ContainsFunc(rec.Cases, func(c record.Case) bool { return c.Workers > 1 }) {
		d.Addf(doc.Text, "Measured with %s workers; each rate is the total of all workers.", doc.List(counts))
	}
}

// addSyncNotes says what was synced, and how much of the time to create that took.
func addSyncNotes(d *doc.Document, rec *record.Record) {
	if !rec.Method.Sync {
		d.Add(doc.Item, "Nothing was synced, so the new items may still have been only in memory.")
		return
	}
	d.Add(doc.Item, "After all items are created, each file and its folder get an fsync; after all are removed, their "+
		"folder gets an fsync. The times include that. mdtest does not sync by default; to compare with it, give `--no-sync`.")
	var shares []string
	for i, name := range rec.MetaNames() {
		if p := rec.Cases[i].Phase(0); p != nil && syncShare(p) > 0 {
			shares = append(shares, fmt.Sprintf("%s (%s)", percent(syncShare(p)), name))
		}
	}
	if shares != nil {
		d.Addf(doc.Item, "Of the time to create, syncing took %s.", doc.List(shares))
	}
}

// syncShare returns the share of a phase's time, over all repeats and workers, that it spent syncing. It is 0 in a
// result that did not record that.
func syncShare(p *record.Phase) float64 {
	var syncing, all float64
	for _, o := range p.Observations {
		syncing += secondsIn(o, record.ScopeSync)
		all += o.Seconds
	}
	return syncing / all
}

// addMetaBreakdown adds the time of each operation. Listing is not timed name by name, and so has no latencies.
func addMetaBreakdown(d *doc.Document, rec *record.Record) {
	for i, name := range rec.MetaNames() {
		c := &rec.Cases[i]
		if c.Phase(0) == nil {
			continue
		}
		table := d.AddTable(name+": where the time goes (latencies leave out the sync)", 1, "operation", "time for\nall items", "of which\nsyncing",
			"latency\np50", "latency\np99", "latency\np99.9", "latency\nmax", "user\nCPU", "system\nCPU")
		for phase := 0; c.Phase(phase) != nil; phase++ {
			p := c.Phase(phase)
			s := p.Summary()
			row := []string{p.Op, units.Seconds(timeAtMedianRate(p)), "-", "-", "-", "-", "-",
				units.Seconds(s.UserSeconds), units.Seconds(s.SystemSeconds)}
			if share := syncShare(p); share > 0 {
				row[2] = percent(share)
			}
			q := latencies(p)
			for k, seconds := range []float64{q.Median, q.P99, q.P999, q.Max} {
				if seconds > 0 {
					row[3+k] = units.Seconds(seconds)
				}
			}
			table.Add(row...)
		}
	}
}

// addPageCacheNotes says which kinds of item could not be made cold, and why.
func addPageCacheNotes(d *doc.Document, rec *record.Record) {
	if rec.Method.PageCache == record.Warm {
		d.Add(doc.Item, "Nothing was evicted from the page cache.")
	}
	var reasons []string
	kinds := map[string][]string{}
	for _, c := range rec.Cases {
		for _, p := range c.Phases {
			if p.CacheNote != "" {
				reasons = appendOnce(reasons, p.CacheNote)
				kinds[p.CacheNote] = appendOnce(kinds[p.CacheNote], c.Settings["kind"])
			}
		}
	}
	for _, reason := range reasons {
		d.Addf(doc.Item, "The figures for %s are from a warm cache: %s.", doc.List(kinds[reason]), reason)
	}
}

// MetaHeadline returns the answer of the meta command.
func MetaHeadline(rec *record.Record) string { return strings.Join(metaConclusions(rec).Answer(), " ") }

// metaConclusions compares many files with many datasets in one file, each in its faster format and on the most
// workers.
func metaConclusions(rec *record.Record) (d doc.Document) {
	files, datasets := fastestOfKind(rec, record.HDF5Files), fastestOfKind(rec, record.Datasets)
	if files == nil || datasets == nil {
		d.Add(doc.Finding, metaRates(rec))
		return d
	}
	rate := func(c *record.Case, op string) []float64 {
		return c.Phases[slices.Index(record.MetadataOps, op)].Summary().Rates
	}
	creating := rec.Contrast(rate(datasets, record.Create), rate(files, record.Create))
	opening := rec.Contrast(rate(datasets, record.Open), rate(files, record.Open))
	verdicts := []string{creating.Verdict, opening.Verdict}
	faster, slower := slices.Contains(verdicts, record.Faster), slices.Contains(verdicts, record.Slower)
	answer := "Many datasets in one file are as fast as many HDF5 files."
	switch {
	case slices.Contains(verdicts, record.Unknown):
		answer = "It takes more repeats to tell whether many datasets in one file are faster than many HDF5 files."
	case faster && slower:
		answer = "Whether many datasets in one file are faster than many HDF5 files depends on the operation."
	case faster:
		answer = "Many datasets in one file are faster than many HDF5 files."
	case slower:
		answer = "Many HDF5 files are faster than many datasets in one file."
	}
	d.Add(doc.Finding, answer)
	if creating.Low == nil || opening.Low == nil {
		return d
	}
	d.Addf(doc.Finding, "Creating a dataset is %s, and opening one is %s.", gist(creating, "creating a file"), gist(opening, "opening a file"))
	d.Addf(doc.Item, "That takes the faster HDF5 file format for each: the %s for datasets, and the %s for files.",
		datasets.Settings["format"], files.Settings["format"])
	return d
}

// fastestOfKind returns, of a kind's complete cases with the most workers, the one that creates and opens fastest,
// or nil.
func fastestOfKind(rec *record.Record, kind string) (best *record.Case) {
	seconds := func(c *record.Case) float64 {
		return record.Median(c.Phases[0].Summary().Seconds) + record.Median(c.Phases[slices.Index(record.MetadataOps, record.Open)].Summary().Seconds)
	}
	for i := range rec.Cases {
		c := &rec.Cases[i]
		if c.Settings["kind"] != kind || c.Phase(len(record.MetadataOps)-1) == nil {
			continue
		}
		if best == nil || cmp.Or(cmp.Compare(best.Workers, c.Workers), cmp.Compare(seconds(c), seconds(best))) < 0 {
			best = c
		}
	}
	return best
}

// metaRates returns a headline for a result that lacks one of the two kinds which metaConclusions compares.
func metaRates(rec *record.Record) string {
	for i, name := range rec.MetaNames() {
		if p := rec.Cases[i].Phase(0); p != nil {
			kind, conditions, _ := strings.Cut(name, ", ")
			text := fmt.Sprintf("This file system creates %s %s a second", units.Grouped(p.Summary().Rate.Median),
				strings.Replace(kind, record.HDF5Files, "HDF5 files", 1))
			if conditions != "" {
				text += " (" + conditions + ")"
			}
			return text + "."
		}
	}
	return "Nothing was measured."
}
