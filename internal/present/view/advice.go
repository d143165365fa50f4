package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

const fixInProgram = "The fix is in the program that reads or writes the file, and not in its chunks."

// TuneHeadline returns tune's advice in one sentence, and its worst price in another.
// The gain of joining the program's files follows, if that is advised.
func TuneHeadline(rec *record.Record) string { return sentences(adviceHeadline(rec), joinGain(rec)) }

func adviceHeadline(rec *record.Record) string {
	if WasRerun(rec) {
		return rerunHeadline(rec)
	}
	if gains := programGains(rec); gains != "" {
		return sentences(gains, worstPriceOfAll(rec), followerSentence(rec))
	}
	current := rec.Candidate(record.Current)
	if current == nil {
		return "The search was cut short, so there is no advice."
	}
	if rec.Tuning().Design {
		return designHeadline(rec)
	}
	gain := func(c *record.Candidate) string {
		text := units.Times(rec.Speedup(c, current).Median) + " as fast"
		if basis := rec.Basis(c); basis != "measured" {
			text += " (" + basis + ")"
		}
		return text
	}
	quick := rec.Candidate(record.NoRewrite)
	rechunk := cmp.Or(rec.Candidate(record.Rechunk), rec.Candidate(record.RechunkAndCache))
	switch {
	case rechunk == nil && quick == nil:
		return cmp.Or(followerSentence(rec), whyNoAdvice(rec))
	case rechunk == nil:
		return fmt.Sprintf("With no rewrite, %s makes this workload %s.", cacheChange(quick), gain(quick))
	}
	layout := "as contiguous"
	if rechunk.Chunk != nil {
		layout = "with chunk " + rechunk.Chunk.String()
		if !rechunk.Filters.Equal(current.Filters) {
			layout = "with " + describeNewLayout(rechunk.Layout, current)
		}
	}
	if rechunk.Role == record.RechunkAndCache {
		layout += ", and " + cacheChange(rechunk) + ","
	}
	text := fmt.Sprintf("Rewriting %s makes this workload %s", layout, gain(rechunk))
	if quick != nil {
		text += fmt.Sprintf("; with no rewrite, %s makes it %s", cacheChange(quick), gain(quick))
	}
	return sentences(text+".", worstPriceOfAll(rec))
}

// cacheChange names what a program must do to get a candidate's cache.
func cacheChange(c *record.Candidate) string {
	text := "a chunk cache of " + units.Bytes(c.CacheBytes)
	if c.CacheBytes == 0 {
		text = "switching the chunk cache off"
	}
	if c.KeepOpen {
		text += " with the file kept open"
	}
	return text
}

// whyNoAdvice returns a sentence on why tune advises nothing.
func whyNoAdvice(rec *record.Record) string {
	flags := limitFlags(rec)
	switch {
	case followsChunks(rec):
		return readsDependOnChunks
	case rec.Tuning().InProgram:
		return fixInProgram
	case rec.Tuning().SmallGain > 0:
		return "No new layout is advised: " + describeSmallGain(rec)
	case len(flags) > 0:
		return "What would help is ruled out by " + describeLimits(flags) + "."
	case len(rec.Tuning().Rejections) > 0:
		return "Some layouts could not be tried, and of the rest none clearly helps."
	}
	return "No other cache or layout clearly helps."
}

// describeSmallGain says how little the best layout would gain the whole program.
func describeSmallGain(rec *record.Record) string {
	return fmt.Sprintf("the best one that was tried would make the whole program only about %s as fast.", units.Times(rec.Tuning().SmallGain))
}

// onlyInProgram reports whether it is known that no layout helps, and that the fix is in the program.
func onlyInProgram(rec *record.Record) bool { return rec.Tuning().InProgram && !followsChunks(rec) }

func hasAdvice(rec *record.Record) bool {
	return slices.ContainsFunc(record.AdviceRoles, func(role string) bool { return rec.Candidate(role) != nil })
}

// addAdvice adds tune's answers, each with its caveats and rejected candidates, and what they assume.
func addAdvice(d *doc.Document, rec *record.Record, current *record.Candidate) {
	if onlyInProgram(rec) {
		d.Add(doc.Finding, fixInProgram+" No other layout clearly helps.")
		addProgramCauses(d, rec)
	}
	for _, part := range adviceParts(rec, current) {
		d.Add(doc.Finding, part.text)
		for _, caveat := range caveats(rec, part.candidate, current) {
			d.Add(doc.Item, caveat)
		}
		for _, r := range part.rejections {
			d.Add(doc.Item, describeRejection(r, current))
		}
	}
	for _, remark := range readerCaveats(rec) {
		d.Add(doc.Item, remark)
	}
	if !onlyInProgram(rec) {
		addProgramCauses(d, rec)
	}
	if !isTraced(rec) {
		d.Add(doc.Text, assumptions(rec))
	}
}

// addProgramCauses lists the causes that no change to this dataset's layout or cache removes.
func addProgramCauses(d *doc.Document, rec *record.Record) {
	addFileFindings(d, rec.Explanation())
	for _, p := range rec.Tuning().Patterns {
		for _, f := range p.Findings {
			if f.InProgram() {
				d.Addf(doc.Item, "In the program, for '%s': %s", p.Pattern, f.Text)
			}
		}
	}
}

// An advicePart is one answer. Its candidate is nil if the answer is that nothing helps.
type advicePart struct {
	text       string
	candidate  *record.Candidate
	rejections []record.Rejection
}

// worthRewriting is the speed-up over the best cache from which a rewrite is the better answer.
const worthRewriting = 1.1

// adviceParts returns the advice with a rewrite and that without, the better one first, and then any advice that
// changes both layout and cache.
func adviceParts(rec *record.Record, current *record.Candidate) []advicePart {
	rejections := rec.Tuning().Rejections
	switch {
	case hasAdvice(rec):
	case onlyInProgram(rec):
		return []advicePart{{rejections: rejections}}
	default:
		return []advicePart{{text: whyNoAdvice(rec), rejections: rejections}}
	}
	var caches, layouts []record.Rejection
	for _, r := range rejections {
		if r.Flag == record.MaxCacheFlag {
			caches = append(caches, r)
		} else {
			layouts = append(layouts, r)
		}
	}
	quick := rec.Candidate(record.NoRewrite)
	rechunk := rec.Candidate(record.Rechunk)
	change := "With a rewrite"
	if rec.Tuning().Created() {
		change = "With a new layout in the program"
	}
	parts := []advicePart{
		{change + ": " + layoutAdvice(rec, rechunk, current), rechunk, layouts},
		{"With no rewrite: " + cacheAdvice(rec, quick, current), quick, caches},
	}
	if rechunk == nil || quick != nil && rec.Speedup(rechunk, quick).Median < worthRewriting {
		slices.Reverse(parts)
	}
	both := rec.Candidate(record.RechunkAndCache)
	if both != nil {
		text := change + " and a new cache: " + layoutAdvice(rec, both, current)
		parts = append(parts, advicePart{text: text, candidate: both})
	}
	return parts
}

// layoutAdvice describes a new layout and its gain or, if c is nil, says why there is none.
func layoutAdvice(rec *record.Record, c, current *record.Candidate) string {
	if c == nil {
		return whyNoLayout(rec)
	}
	layout := describeNewLayout(c.Layout, current)
	switch {
	case c.DefaultCache:
		layout += ", with the program's cache as it is,"
	case c.Chunk != nil:
		layout += " and " + describeCache(c)
	}
	basis := "extrapolated"
	if c.FileMeasured {
		basis = "measured"
	}
	return fmt.Sprintf("%s makes the workload %s. The file goes from %s to %s (%s). "+
		"By estimate, the library uses up to %s of memory%s.",
		layout, describeGain(rec, c, current), units.Bytes(current.FileBytes), units.Bytes(c.FileBytes), basis,
		units.Bytes(c.MemoryBytes), rewriteTime(rec, c))
}

// rewriteTime returns the end of a sentence, with the time that rechunk takes, or "" if that is not known.
func rewriteTime(rec *record.Record, c *record.Candidate) string {
	if rec.Explanation().Created() || !c.RechunkTimed {
		return ""
	}
	return ", and `h5gauge rechunk` takes " + units.Seconds(c.RewriteSeconds)
}

func whyNoLayout(rec *record.Record) string {
	flags := slices.DeleteFunc(limitFlags(rec), func(flag string) bool { return flag == record.MaxCacheFlag })
	switch {
	case followsChunks(rec):
		return "the gain is not known, since the program's reads depend on the chunks."
	case rec.Tuning().SmallGain > 0:
		return "no layout is advised, since " + describeSmallGain(rec)
	case len(flags) > 0:
		return "the layouts that would help are ruled out by " + describeLimits(flags) + "."
	case rec.Candidate(record.RechunkAndCache) != nil:
		return "no layout clearly helps by itself."
	}
	return "no other layout clearly helps."
}

// describeNewLayout names a layout, with its filters only where they differ from the current ones.
func describeNewLayout(l storage.Layout, current *record.Candidate) string {
	switch {
	case l.Chunk == nil && len(current.Filters) == 0:
		return "contiguous storage"
	case l.Chunk == nil:
		return "contiguous storage without the filters"
	case l.Filters.Equal(current.Filters):
		return "chunk " + l.Chunk.String()
	case len(l.Filters) == 0:
		return fmt.Sprintf("chunk %s with no filter", l.Chunk)
	}
	return fmt.Sprintf("chunk %s with filters %s", l.Chunk, l.Filters)
}

// cacheAdvice describes a new cache and its gain or, if c is nil, says why there is none.
func cacheAdvice(rec *record.Record, c, current *record.Candidate) string {
	if c == nil && slices.Contains(limitFlags(rec), record.MaxCacheFlag) {
		return "the cache that would help is ruled out by " + record.MaxCacheFlag + "."
	}
	if c == nil {
		return "no other cache clearly helps."
	}
	remedy := describeCache(c)
	if c.KeepOpen {
		remedy = "keeping the file open, with " + remedy + ","
	}
	return fmt.Sprintf("%s makes the workload %s. By estimate, the library uses up to %s of memory.",
		remedy, describeGain(rec, c, current), units.Bytes(c.MemoryBytes))
}

func describeCache(c *record.Candidate) string {
	if c.CacheBytes == 0 {
		return "the chunk cache switched off"
	}
	return fmt.Sprintf("a cache of %s with %d slots", units.Bytes(c.CacheBytes), c.CacheSlots)
}

func describeGain(rec *record.Record, c, current *record.Candidate) string {
	speedup := rec.Speedup(c, current)
	spread := "too few repeats for an interval"
	if speedup.Low != nil {
		spread = "interval " + formatInterval(speedup)
	}
	return fmt.Sprintf("%s as fast (%s; %s)", units.Times(speedup.Median), rec.Basis(c), spread)
}

// describeLimits names the limits that the flags lift. Some of the flags set no limit, so those
// are given in words.
func describeLimits(flags []string) string {
	words := map[string]string{
		"--chunk-cache":   "the reader's cache",
		"--library":       "other versions of the reader",
		record.FilterFlag: "its need for a plugin",
	}
	var names []string
	for _, flag := range flags {
		names = append(names, cmp.Or(words[flag], flag))
	}
	return doc.List(names)
}
