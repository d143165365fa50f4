package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// isTraced reports whether an explanation or a tuning is for a traced program.
func isTraced(rec *record.Record) bool { return rec.Explanation().Program != "" }

// eachPart joins the reports on a record and its parts, under their titles if there are several.
func eachPart(rec *record.Record, report func(*record.Record) doc.Document) doc.Document {
	var d doc.Document
	for _, part := range rec.WithParts() {
		if len(rec.Parts) > 0 {
			d.Add(doc.Heading, part.Title)
		}
		d = append(d, report(part)...)
	}
	return d
}

// programGains returns a sentence for each kind of advice, on what it gains for the whole traced program.
func programGains(rec *record.Record) (gains []string) {
	kinds := []struct {
		role    string
		created bool
		several string // the advice, if it is for several datasets
	}{
		{record.Rechunk, false, "Rewriting its datasets with new chunks"},
		{record.Rechunk, true, "Creating its datasets with new chunks"},
		{record.NoRewrite, false, "With no rewrite, new chunk caches"},
		{record.NoRewrite, true, "New chunk caches for the datasets that it creates"},
		{record.RechunkAndCache, false, "Rewriting its datasets with new chunks, and new chunk caches,"},
		{record.RechunkAndCache, true, "Creating its datasets with new chunks, and new chunk caches,"},
	}
	for _, kind := range kinds {
		parts := slices.DeleteFunc(slices.Clone(rec.WithParts()), func(part *record.Record) bool {
			c := part.Candidate(kind.role)
			return c == nil || c.Program <= 0 || part.Explanation().Created() != kind.created
		})
		if len(parts) == 0 {
			continue
		}
		c := parts[0].Candidate(kind.role)
		change := kind.several
		if len(parts) == 1 {
			change = describeChange(parts[0], c)
		}
		gains = append(gains, fmt.Sprintf("%s would make the program about %s as fast.", change, units.Times(c.Program)))
		if kind.role == record.NoRewrite && parts[0].CacheLeads() {
			last := len(gains) - 1
			gains = slices.Concat(gains[last:], gains[:last])
		}
	}
	return gains
}

// addProgramGains adds those gains, and what they rest on.
func addProgramGains(d *doc.Document, rec *record.Record) {
	gains := programGains(rec)
	if len(gains) == 0 {
		return
	}
	d.Add(doc.Heading, "The whole program")
	for _, gain := range gains {
		d.Add(doc.Item, gain)
	}
	d.Addf(doc.Item, "The program took %s. Its gain is an estimate: the time of its reads and writes shrinks as it did on "+
		"the test files, and all its other time stays.", units.Seconds(rec.Explanation().ProgramSeconds))
	if mayWait(rec) {
		d.Add(doc.Item, "The program is parallel, and spends time between its calls. It gains less if it is then "+
			"waiting for other work; `h5gauge tune --rerun` measures the gain.")
	}
}

// mayWait reports whether some advice gains clearly less if the program's calls wait for other work.
func mayWait(rec *record.Record) bool {
	return slices.ContainsFunc(rec.WithParts(), func(part *record.Record) bool {
		return slices.ContainsFunc(part.Tuning().Candidates, func(c record.Candidate) bool {
			return c.ProgramLow > 0 && c.ProgramLow*clearlySlower < c.Program
		})
	})
}

// sentences joins those of the texts that are not empty.
func sentences(texts ...string) string {
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), " ")
}

const readsDependOnChunks = "The program's reads depend on the chunks, so only `h5gauge tune --rerun` can judge another chunk."

// followerSentence says that the reads of some dataset depend on its chunks, or is "" if none do.
func followerSentence(rec *record.Record) string {
	if !slices.ContainsFunc(rec.WithParts(), followsChunks) {
		return ""
	}
	return readsDependOnChunks
}

// followsChunks reports whether a tuning has left the chunk alone, only because the program's reads depend on it.
func followsChunks(rec *record.Record) bool {
	t := rec.Tuning()
	return t.FollowsChunks() && !t.ChunkFixed && len(t.Reruns) == 0
}

// addRerunCommand adds the command that measures other chunks, for a program whose reads depend on them.
func addRerunCommand(d *doc.Document, rec *record.Record) {
	if followerSentence(rec) == "" {
		return
	}
	var files []string
	for _, part := range rec.WithParts() {
		for _, use := range part.Tuning().Uses {
			if use.OnDisk && !use.Created {
				files = append(files, use.File)
			}
		}
	}
	files = slices.Compact(slices.Sorted(slices.Values(files)))
	d.Add(doc.Heading, "To try other chunks, by running the program again")
	d.Add(doc.Code, emit.RerunCommand(&record.Trace{Program: rec.Tuning().Program}, files))
}

// tracedSnippets returns the fix for a traced program in the forms that were asked for, or else as our own commands.
func tracedSnippets(rec *record.Record, o Options) (snippets []string) {
	rewrite, check := emit.TracedRewrite(rec, o.Result)
	if len(o.Emit) == 0 {
		cache := emit.TracedCache(rec)
		switch {
		case !o.Applying:
			snippets = append(snippets, rewrite+check)
			if cache != "" && rewrite != "" {
				cache = "# Or keep the old file, and change the chunk cache.\n" + cache
			}
		case cache != "" && rewrite != "": // The rewrite itself ends by saying how to use the new file.
			cache = "# --apply writes the new file, below. To keep the old file instead, change the chunk cache.\n" + cache
		}
		snippets = append(snippets, cache)
		return append(snippets, emit.InProgram(rec.WithParts()...))
	}
	for _, form := range o.Emit {
		if form == emit.OwnCommand && rewrite != "" { // a script that is piped must not run the program
			snippets = append(snippets, rewrite)
			continue
		}
		for _, part := range rec.WithParts() {
			snippets = append(snippets, emit.Snippet(part, form))
		}
	}
	return snippets
}
