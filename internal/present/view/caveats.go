package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// The least factors at which a caveat is reported: for a slowdown, and for a gain that differs between readers.
const (
	clearlySlower = 1.1
	anotherGain   = 1.25
)

// caveats returns sentences on where a piece of advice gains less, more or nothing. It returns none if c is nil.
func caveats(rec *record.Record, c, current *record.Candidate) []string {
	if c == nil {
		return nil
	}
	lines := slowerPatterns(rec, c, current)
	if !slices.Equal(c.Chunk, current.Chunk) && ignoresAppends(rec.Tuning()) {
		text := "The dataset can grow, and appending was not tested: it may be far slower with this chunk."
		if !isTraced(rec) {
			text += " If the file is still being written, describe that with --write."
		}
		lines = append(lines, text)
	}
	if c.Role != record.NoRewrite {
		lines = append(lines, otherReadCaveats(rec, c)...)
		if price := remotePrice(rec.Tuning().Subject, c); price != "" {
			lines = append(lines, price)
		}
		lines = append(lines, newPlugins(c, current)...)
	}
	if c.FileAlone == 0 {
		return lines
	}
	if !c.DefaultCache {
		lines = append(lines, "A program that does not set that cache would be about "+asFast(c.FileAlone)+" on the new file.")
	}
	var others []string
	for _, other := range c.OtherReaders {
		if max(other.Speedup/c.FileAlone, c.FileAlone/other.Speedup) >= anotherGain {
			others = append(others, fmt.Sprintf("%s with %s", units.Times(other.Speedup), other.Reader))
		}
	}
	if len(others) > 0 {
		lines = append(lines, fmt.Sprintf("The gain depends on the library's version, whose default chunk cache differs. "+
			"It is an estimated %s with the assumed version, but %s.", units.Times(c.FileAlone), doc.List(others)))
	}
	if c.IfReopened > 0 && c.IfReopened*clearlySlower < 1 && !isTraced(rec) {
		lines = append(lines, "This needs the file to stay open. A program that opens it for each read or write "+
			"would be about "+asFast(c.IfReopened)+" on the new file; if yours does, add `reopen` to its patterns.")
	}
	return lines
}

// newPlugins returns a sentence for each filter of a candidate that libhdf5 lacks and the file does not have yet.
func newPlugins(c, current *record.Candidate) (lines []string) {
	for _, f := range c.Filters {
		const firstPlugin = 256 // H5Z_FILTER_RESERVED
		had := slices.ContainsFunc(current.Filters, func(old storage.Filter) bool { return old.ID == f.ID })
		if f.ID >= firstPlugin && !had {
			lines = append(lines, fmt.Sprintf("Filter %s is not part of HDF5 itself, so other programs may need a plugin "+
				"to read the file.", f.Name()))
		}
	}
	return lines
}

// ignoresAppends reports whether the dataset can grow, while no pattern writes to it.
func ignoresAppends(t *record.Tuning) bool {
	writes := func(p record.Pattern) bool { return p.Op == record.Write }
	return t.Subject.Extendable && !slices.ContainsFunc(t.Patterns, writes)
}

// slowerPatterns returns a sentence that names the patterns which the advice makes slower, if there are any.
func slowerPatterns(rec *record.Record, c, current *record.Candidate) []string {
	var slower []string
	for i, p := range rec.Tuning().Patterns {
		before := record.Median(rec.PatternSeconds(current, i))
		after := record.Median(rec.PatternSeconds(c, i))
		if after >= clearlySlower*before {
			slower = append(slower, fmt.Sprintf("%s, from %s to %s",
				accessName(rec, p), units.Seconds(before), units.Seconds(after)))
		}
	}
	if len(slower) == 0 {
		return nil
	}
	text := "Slower with this: " + strings.Join(slower, "; ") + "."
	if !isTraced(rec) {
		text += " If that matters more to you, add `weight=N` to its pattern."
	}
	return []string{text}
}

// slowestPattern returns a sentence on the user's own pattern that the advised layout slows most, or "" if there is none.
func slowestPattern(rec *record.Record) (text string) {
	c, current := rec.Candidate(record.Rechunk), rec.Candidate(record.Current)
	if c == nil || isTraced(rec) {
		return ""
	}
	most := anotherGain
	for i, p := range rec.Tuning().Patterns {
		before := record.Median(rec.PatternSeconds(current, i))
		after := record.Median(rec.PatternSeconds(c, i))
		if after > most*before {
			most = after / before
			text = fmt.Sprintf("With the advised layout, %s becomes about %s as slow (the total for %s goes from %s to %s).",
				accessName(rec, p), units.Times(most), units.Plural(p.Transfers, "call"), units.Seconds(before), units.Seconds(after))
		}
	}
	return text
}

// readerCaveats returns sentences on what the trials leave out: netCDF's own work to open the file and, unless a new
// layout is advised, how other versions of the reader fare on the current one.
func readerCaveats(rec *record.Record) []string {
	var lines []string
	for _, p := range rec.Tuning().Patterns {
		if rec.Candidate(record.Rechunk) != nil {
			p.OtherVersions = nil
		}
		for _, remark := range ReaderRemarks(p) {
			lines = append(lines, fmt.Sprintf("When %s: %s", accessName(rec, p), remark))
		}
	}
	return lines
}

func isSlowdown(speedup float64) bool { return speedup*clearlySlower < 1 }

// asFast words a speed-up as "2x as fast" or, if it is a clear slowdown, as "2x as slow".
func asFast(speedup float64) string {
	if isSlowdown(speedup) {
		return units.Times(1/speedup) + " as slow"
	}
	return units.Times(speedup) + " as fast"
}

// limitFlags returns the flags of the limits that ruled out a candidate which would have won.
func limitFlags(rec *record.Record) []string {
	var flags []string
	for _, r := range rec.Tuning().Rejections {
		if r.Flag != "" {
			flags = appendOnce(flags, r.Flag)
		}
	}
	return flags
}

func describeRejection(r record.Rejection, current *record.Candidate) string {
	layout := describeNewLayout(r.Layout, current)
	if r.SameLayout(current.Layout) {
		layout = "the current layout"
	}
	if r.Flag == "" {
		if r.Alike > 0 {
			layout += " and " + units.Plural(r.Alike, "other layout")
		}
		return fmt.Sprintf("Could not test %s: %s.", layout, r.Reason)
	}
	basis := "estimated"
	if r.Tried {
		basis = "on a test file"
	}
	return fmt.Sprintf("Ruled out: %s could be %s as fast (%s), but %s.",
		layout, units.Times(r.Speedup), basis, r.Reason)
}

// assumptions returns sentences on the program and the cache for which the advice holds.
func assumptions(rec *record.Record) []string {
	s := rec.Tuning().Subject
	library := ""
	switch s.Library {
	case reader.NetCDF:
		library = "uses netCDF " + s.LibraryVersions + ", and "
	case reader.HDF5:
		library = "uses HDF5 " + s.LibraryVersions + ", and "
	}
	return []string{
		fmt.Sprintf("The advice assumes that your program %shas a chunk cache of %s. The best chunk depends on "+
			"the cache, whose default differs between versions; if yours differs, give --library or --chunk-cache.", library, ownCache(s)),
		"The times are those inside HDF5. Your program's own time comes on top, so the whole program gains less.",
	}
}
