package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

const fixInProgram = "No other chunk clearly helps: the fix is in the program that reads or writes the file."

// cacheHasRoom says why tune names a larger cache than trace and explain do.
const cacheHasRoom = "That cache includes a safety margin, so it is a little larger than the least that works."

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
		return describeSmallGain(rec)
	case len(flags) > 0:
		return describeRuledOut(rec, func(r record.Rejection) bool { return r.Flag != "" })
	case len(rec.Tuning().Rejections) > 0:
		return "Some layouts could not be tested, and none of the others is clearly faster."
	}
	return "Keep the current layout and chunk cache: nothing that was tested is clearly faster."
}

// describeSmallGain says how little the best layout would gain the whole program.
func describeSmallGain(rec *record.Record) string {
	return fmt.Sprintf("Keep the layout: the best other one would make the program only about %s as fast.",
		units.Times(rec.Tuning().SmallGain))
}

func hasAdvice(rec *record.Record) bool {
	return slices.ContainsFunc(record.AdviceRoles, func(role string) bool { return rec.Candidate(role) != nil })
}

// addAdvice adds the figures of each piece of advice, with its caveats and the rejected candidates, and what they assume.
func addAdvice(d *doc.Document, rec *record.Record, current *record.Candidate) {
	for _, part := range adviceParts(rec, current) {
		d.Add(doc.Heading, part.title)
		d.Add(doc.Item, part.text)
		for _, caveat := range caveats(rec, part.candidate, current) {
			d.Add(doc.Item, caveat)
		}
		for _, r := range part.rejections {
			d.Add(doc.Item, describeRejection(r, current))
		}
	}
	addProgramCauses(d, rec)
	addAssumptions(d, rec)
}

// addAssumptions adds for which program the figures hold, and what they leave out.
func addAssumptions(d *doc.Document, rec *record.Record) {
	remarks := readerCaveats(rec)
	if !isTraced(rec) {
		remarks = append(assumptions(rec), remarks...)
	}
	if len(remarks) > 0 {
		d.Add(doc.Heading, "What this assumes")
	}
	for _, remark := range remarks {
		d.Add(doc.Item, remark)
	}
}

// addProgramCauses adds the programCauses under their heading, if there are any.
func addProgramCauses(d *doc.Document, rec *record.Record) {
	if causes := programCauses(rec); len(causes) > 0 {
		d.Add(doc.Heading, "What no chunk or cache can fix")
		*d = append(*d, causes...)
	}
}

// programCauses lists the causes that no change to this dataset's layout or cache removes.
func programCauses(rec *record.Record) (causes doc.Document) {
	addFileFindings(&causes, rec.Explanation())
	for _, p := range rec.Tuning().Patterns {
		for _, f := range p.Findings {
			if f.InProgram() {
				causes.Addf(doc.Item, "In the program, when %s: %s", accessName(rec, p), f.Text)
			}
		}
	}
	return causes
}

// An advicePart is one answer. Its candidate is nil if the answer is that nothing helps.
type advicePart struct {
	title      string
	text       string
	candidate  *record.Candidate
	rejections []record.Rejection
}

// adviceParts returns the advice with a rewrite and that without, the better one first, and then any advice that
// changes both layout and cache.
func adviceParts(rec *record.Record, current *record.Candidate) []advicePart {
	rejections := rec.Tuning().Rejections
	if !hasAdvice(rec) {
		return []advicePart{{rejections: rejections}}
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
		{change, layoutAdvice(rec, rechunk, current), rechunk, layouts},
		{"With no rewrite", cacheAdvice(rec, quick, current), quick, caches},
	}
	if rechunk == nil || rec.CacheLeads() {
		slices.Reverse(parts)
	}
	both := rec.Candidate(record.RechunkAndCache)
	if both != nil {
		parts = append(parts, advicePart{change + " and a new cache", layoutAdvice(rec, both, current), both, nil})
	}
	return parts
}

// layoutAdvice describes a new layout and its gain or, if c is nil, says why there is none.
func layoutAdvice(rec *record.Record, c, current *record.Candidate) string {
	if c == nil {
		return whyNoLayout(rec)
	}
	layout := capitalized(describeNewLayout(c.Layout, current))
	switch {
	case c.DefaultCache:
		layout += ", with the program's cache as it is,"
	case c.Chunk != nil:
		layout += ", with " + describeCache(rec, c) + ","
	}
	return fmt.Sprintf("%s makes %s %s. On disk, the dataset goes from %s to %s. HDF5 needs up to about %s of memory.%s",
		layout, theseAccesses(rec), describeGain(rec, c, current), sizeOnDisk(current, "about "), sizeOnDisk(c, "about "),
		units.Bytes(c.MemoryBytes), rewriteTime(rec, c))
}

// sizeOnDisk returns the size of a candidate's dataset, after the mark if that is extrapolated.
func sizeOnDisk(c *record.Candidate, mark string) string {
	if c.FileMeasured {
		return units.Bytes(c.FileBytes)
	}
	return mark + units.Bytes(c.FileBytes)
}

// rewriteTime returns a further sentence, with the time that rechunk takes, or "" if that is not known.
func rewriteTime(rec *record.Record, c *record.Candidate) string {
	if rec.Explanation().Created() || !c.RechunkTimed {
		return ""
	}
	return " `h5gauge rechunk` takes about " + units.Seconds(c.RewriteSeconds) + "."
}

func whyNoLayout(rec *record.Record) string {
	flags := slices.DeleteFunc(limitFlags(rec), func(flag string) bool { return flag == record.MaxCacheFlag })
	switch {
	case followsChunks(rec):
		return "The gain is not known, since the program's reads depend on the chunks."
	case rec.Tuning().SmallGain > 0:
		return describeSmallGain(rec)
	case len(flags) > 0:
		return describeRuledOut(rec, func(r record.Rejection) bool { return slices.Contains(flags, r.Flag) })
	case rec.Candidate(record.RechunkAndCache) != nil:
		return "No layout is clearly faster without a new cache."
	}
	return "No other layout is clearly faster."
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

// namedLayout is describeNewLayout to follow "with". The names of the axes follow the chunk, if all have one.
func namedLayout(rec *record.Record, l storage.Layout) string {
	text := strings.Replace(describeNewLayout(l, rec.Candidate(record.Current)), " with ", " and ", 1)
	if axes := axisNames(rec.Tuning().Subject); axes != "" && l.Chunk != nil {
		return strings.Replace(text, l.Chunk.String(), l.Chunk.String()+" "+axes, 1)
	}
	return text
}

// axisNames returns "(time, lat, lon)", or "" unless every axis has a name.
func axisNames(s record.Subject) string {
	if len(s.Axes) != len(s.Shape) || slices.Contains(s.Axes, "") {
		return ""
	}
	return "(" + strings.Join(s.Axes, ", ") + ")"
}

// cacheAdvice describes a new cache and its gain or, if c is nil, says why there is none.
func cacheAdvice(rec *record.Record, c, current *record.Candidate) string {
	if c == nil && slices.Contains(limitFlags(rec), record.MaxCacheFlag) {
		return describeRuledOut(rec, func(r record.Rejection) bool { return r.Flag == record.MaxCacheFlag })
	}
	if c == nil {
		return "No other chunk cache is clearly faster."
	}
	remedy := describeCache(rec, c)
	if c.KeepOpen {
		remedy = "keeping the file open, with " + remedy + ","
	}
	return fmt.Sprintf("%s makes %s %s. HDF5 needs up to about %s of memory.",
		capitalized(remedy), theseAccesses(rec), describeGain(rec, c, current), units.Bytes(c.MemoryBytes))
}

func describeCache(rec *record.Record, c *record.Candidate) string {
	if c.CacheBytes == 0 {
		return "the chunk cache switched off"
	}
	return "a chunk cache of " + emit.CacheSize(rec.Tuning().Subject, c)
}

func describeGain(rec *record.Record, c, current *record.Candidate) string {
	speedup := rec.Speedup(c, current)
	spread := "too few repeats for an interval"
	if speedup.Low != nil {
		spread = "95% interval " + units.Times(*speedup.Low) + " to " + units.Times(*speedup.High)
	}
	return fmt.Sprintf("%s as fast (%s; %s)", units.Times(speedup.Median), rec.Basis(c), spread)
}

// describeRuledOut says why the fastest of the chosen rejections is no advice. There must be one.
func describeRuledOut(rec *record.Record, chosen func(record.Rejection) bool) string {
	rejections := slices.DeleteFunc(slices.Clone(rec.Tuning().Rejections), func(r record.Rejection) bool { return !chosen(r) })
	best := slices.MaxFunc(rejections, func(a, b record.Rejection) int { return cmp.Compare(a.Speedup, b.Speedup) })
	switch best.Flag {
	case record.MaxCacheFlag:
		return "A larger chunk cache would be faster, but --max-cache does not allow it."
	case "--chunk-cache":
		return "Another layout would be faster, but only if every program that reads the file sets a chunk cache."
	case "--library":
		return "Another layout would be faster here, but slower with other versions of HDF5 or netCDF."
	case record.FilterFlag:
		return "Another filter would be faster, but every program that reads the file would need its plugin."
	case "--max-growth":
		return "Another layout would be faster, but the file would grow by more than --max-growth allows."
	}
	return "Another layout may be faster, but " + best.Flag + " rules it out."
}
