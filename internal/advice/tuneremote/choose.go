package tuneremote

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
)

const (
	mostFinalists = 3
	// worthHarm is how many times as fast a layout must be than one that slows no other reader, to be advised in its place.
	worthHarm = 1.1
)

// rank sorts candidates, the one to advise first.
func (t *tuner) rank(candidates []*record.Candidate) {
	value := func(c *record.Candidate) float64 {
		if len(c.SlowedReaders(t.current)) > 0 {
			return worthHarm * t.score(c)
		}
		return t.score(c)
	}
	slices.SortStableFunc(candidates, func(a, b *record.Candidate) int { return cmp.Compare(value(a), value(b)) })
}

func (t *tuner) isWorthIt(c *record.Candidate) bool {
	return !t.tooLarge(c) && record.WorthRewriting*t.seconds(c) <= t.seconds(t.current)
}

// writesWhole reports whether the scratch space has room for a whole copy, beside what is fetched of a remote input.
func (t *tuner) writesWhole() bool {
	needed := float64(t.current.FileBytes) * (1 + t.Limits.Growth)
	if remote.IsURL(t.File.File) {
		needed += float64(t.current.FileBytes)
	}
	return needed <= float64(t.Limits.ScratchBytes)
}

// choose returns the candidate to advise, or nil. It writes the finalists with their values if there is room, since a
// new chunk may compress differently. The setting becomes the best one for the advised file.
func (t *tuner) choose(ctx context.Context, setting *record.ReaderSetting) (*record.Candidate, error) {
	t.rank(t.ordered)
	var finalists []*record.Candidate
	settings := map[*record.Candidate]*record.ReaderSetting{}
	for i, c := range t.ordered[:min(len(t.ordered), mostFinalists)] {
		// A further one is written only if it may beat those before it, now that their real times are known.
		if !t.isWorthIt(c) || len(finalists) > 0 && (!t.writesWhole() || t.spent() > 1 || 1.02*t.score(c) > t.score(finalists[0])) {
			break
		}
		t.progress(searchShare+(1-searchShare)*float64(i)/mostFinalists, fmt.Sprintf("writing chunk %s with %s", c.Chunk, c.MetadataPlace()))
		settings[c] = &record.ReaderSetting{For: setting.For}
		if err := t.try(ctx, c, t.writesWhole(), settings[c]); err != nil {
			return nil, cmp.Or(context.Cause(ctx), err)
		}
		finalists = append(finalists, c)
		t.rank(finalists)
	}
	if len(finalists) == 0 || !t.isWorthIt(finalists[0]) {
		return nil, nil
	}
	advised := finalists[0]
	advised.Role = record.Rechunk
	*setting = *settings[advised]
	return advised, nil
}

// shown returns the candidates for the record: the current one, the advice, each half of it, and the best of each
// other layout of the file.
func (t *tuner) shown(advised *record.Candidate) []record.Candidate {
	all := []*record.Candidate{t.current}
	add := func(wanted func(*record.Candidate) bool) {
		i := slices.IndexFunc(t.ordered, wanted)
		if i < 0 || slices.Contains(all, t.ordered[i]) {
			return
		}
		if c := t.ordered[i]; c == advised || !c.SameLayout(t.current.Layout) || c.FileLayout != t.current.FileLayout {
			all = append(all, c)
		}
	}
	add(func(c *record.Candidate) bool { return c == advised })
	add(func(c *record.Candidate) bool { return c.FileLayout == metadataFirst && c.SameLayout(t.current.Layout) })
	for _, layout := range append(slices.Clone(otherLayouts), metadataFirst) {
		add(func(c *record.Candidate) bool { return c.FileLayout == layout })
	}
	var candidates []record.Candidate
	for _, c := range all {
		if c != advised {
			c.RechunkFlags = nil
			c.OtherReads = nil
		}
		candidates = append(candidates, *c)
	}
	return candidates
}

// notes say how far the search went. The advice may be nil.
func (t *tuner) notes(advised *record.Candidate) (notes []string) {
	note := fmt.Sprintf("%s were tried, on copies of the file's metadata with chunks of estimated size.", units.Plural(len(t.ordered), "layout"))
	switch {
	case advised == nil:
	case advised.FileMeasured:
		note += " The advised one was then written with its values, and its figures are from that copy."
	default:
		note += " The file is too large for --max-scratch, so the advised one was not written with its values."
	}
	notes = append(notes, note)
	lowest := t.seconds(cmp.Or(advised, t.current))
	refused := func(c *record.Candidate) bool { return t.tooLarge(c) && record.WorthRewriting*t.seconds(c) <= lowest }
	if i := slices.IndexFunc(t.ordered, refused); i >= 0 {
		c := t.ordered[i]
		notes = append(notes, fmt.Sprintf("Chunk %s with %v would be faster, but the file would grow to %s, which --max-growth does not allow.",
			c.Chunk, c.MetadataPlace(), units.Bytes(c.FileBytes)))
	}
	return notes
}
