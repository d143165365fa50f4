package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// TuneHeadline returns tune's answer in at most three sentences: the main advice, the next one if there is room, and
// what other reads pay for it. The advice to join files comes first, since it is only given where it gains most.
func TuneHeadline(rec *record.Record) string {
	if rec.Tuning().IsRemote() {
		return remoteTuneHeadline(rec)
	}
	const mostSentences = 3
	isEmpty := func(text string) bool { return text == "" }
	advice := slices.DeleteFunc(append([]string{joinGain(rec)}, adviceSentences(rec)...), isEmpty)
	caveats := slices.DeleteFunc([]string{cmp.Or(slowestPattern(rec), worstPriceOfAll(rec)), followerSentence(rec)}, isEmpty)
	caveats = slices.DeleteFunc(caveats, func(text string) bool { return slices.Contains(advice, text) })
	room := min(len(advice), 2, mostSentences-len(caveats))
	return sentences(slices.Concat(advice[:room], caveats)...)
}

// adviceSentences returns a sentence for each kind of advice, or one on why there is none.
func adviceSentences(rec *record.Record) []string {
	if WasRerun(rec) {
		return rerunSentences(rec)
	}
	if gains := programGains(rec); len(gains) > 0 {
		return gains
	}
	if rec.Tuning().Join.Advised() && !hasAdvice(rec) {
		return nil
	}
	return datasetSentences(rec)
}

// datasetSentences is adviceSentences for the time that one dataset takes.
func datasetSentences(rec *record.Record) (texts []string) {
	current := rec.Candidate(record.Current)
	switch {
	case current == nil:
		return []string{"The search was cut short, so there is no advice."}
	case rec.Tuning().Design:
		return designSentences(rec)
	case !hasAdvice(rec):
		return []string{cmp.Or(followerSentence(rec), whyNoAdvice(rec))}
	}
	layout := cmp.Or(rec.Candidate(record.Rechunk), rec.Candidate(record.RechunkAndCache))
	for _, c := range []*record.Candidate{layout, rec.Candidate(record.NoRewrite)} {
		if c == nil {
			continue
		}
		gain := units.Times(rec.Speedup(c, current).Median)
		if rec.Basis(c) != record.MeasuredBasis {
			gain = "about " + gain
		}
		texts = append(texts, fmt.Sprintf("%s makes %s %s as fast.", describeChange(rec, c), theseAccesses(rec), gain))
	}
	if rec.CacheLeads() {
		slices.Reverse(texts)
	}
	return texts
}

// describeChange returns a piece of advice as the subject of a sentence.
func describeChange(rec *record.Record, c *record.Candidate) string {
	created := rec.Tuning().Created()
	if c.Role == record.NoRewrite && c.KeepOpen && c.CacheBytes > 0 {
		return fmt.Sprintf("Keeping the file open, with a chunk cache of %s,", units.Bytes(c.CacheBytes))
	}
	if c.Role == record.NoRewrite && created {
		return capitalized(cacheChange(c))
	}
	if c.Role == record.NoRewrite {
		return "With no rewrite, " + cacheChange(c)
	}
	layout := namedLayout(rec, c.Layout)
	if c.Role == record.RechunkAndCache {
		layout += ", and " + cacheChange(c) + ","
	}
	if created {
		return "Creating the dataset with " + layout
	}
	return "Rewriting with " + layout
}

// theseAccesses names a tuning's workload by what it does.
func theseAccesses(rec *record.Record) string {
	patterns := rec.Tuning().Patterns
	switch {
	case !slices.ContainsFunc(patterns, func(p record.Pattern) bool { return writes(p.Op) }):
		return "these reads"
	case !slices.ContainsFunc(patterns, func(p record.Pattern) bool { return reads(p.Op) }):
		return "these writes"
	}
	return "these reads and writes"
}

// capitalized takes a text that begins with an ASCII letter.
func capitalized(text string) string { return strings.ToUpper(text[:1]) + text[1:] }
