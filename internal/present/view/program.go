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

// programGains returns a sentence on what each kind of advice gains for the whole traced program, or "" if there is
// none.
func programGains(rec *record.Record) string {
	kinds := []struct {
		role    string
		created bool
		words   string
	}{
		{record.Rechunk, false, "with a rewrite"},
		{record.Rechunk, true, "if it creates its datasets in the new layout"},
		{record.RechunkAndCache, false, "with a rewrite and a new cache"},
		{record.RechunkAndCache, true, "with the new layout and cache for what it creates"},
		{record.NoRewrite, false, "with no rewrite"},
		{record.NoRewrite, true, "with the new cache for what it creates"},
	}
	var gains []string
	for _, kind := range kinds {
		parts := rec.WithParts()
		i := slices.IndexFunc(parts, func(part *record.Record) bool {
			c := part.Candidate(kind.role)
			return c != nil && c.Program > 0 && part.Explanation().Created() == kind.created
		})
		if i >= 0 {
			gains = append(gains, describeProgramGain(parts[i].Candidate(kind.role))+" "+kind.words)
		}
	}
	if len(gains) == 0 {
		return ""
	}
	return fmt.Sprintf("The whole program, which took %s, becomes %s.",
		units.Seconds(rec.Explanation().ProgramSeconds), strings.Join(gains, "; "))
}

func describeProgramGain(c *record.Candidate) string {
	return "about " + units.Times(c.Program) + " as fast"
}

// addProgramGains adds those gains, the worst price of the rewrite, and what the gains rest on.
func addProgramGains(d *doc.Document, rec *record.Record) {
	gains := programGains(rec)
	if gains == "" {
		return
	}
	d.Add(doc.Heading, "In all")
	d.Add(doc.Finding, sentences(gains, worstPriceOfAll(rec), followerSentence(rec)))
	d.Add(doc.Item, "That scales the traced time of these datasets by the trials, and leaves all other time as it is.")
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

const readsDependOnChunks = "The program's reads depend on the chunks, so one trace cannot tell what another chunk " +
	"would gain. `h5gauge tune --rerun` measures that."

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
		if !o.Applying {
			snippets = append(snippets, rewrite+check)
		}
		snippets = append(snippets, emit.TracedCache(rec))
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
