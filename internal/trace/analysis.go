package trace

import (
	"cmp"
	"fmt"
	"hash/maphash"
	"math"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// analyze derives a dataset's patterns, repeated bytes, page cache state and findings from its sequences.
func (s *aggregator) analyze(d *record.TracedDataset, totals sharedCounts) {
	var reads []plan.Op
	used := datasetUse{TracedDataset: d, trace: s.Trace, totals: totals}
	for i := range d.Sequences {
		sequence := &d.Sequences[i]
		calls, err := Calls(d, sequence)
		if err != nil {
			s.rec.Warn(err.Error())
			sequence.Script = nil
			sequence.Partial = true
		}
		patterns := findPatterns(d.Dataset(), calls)
		scaleToFields(patterns, sequence)
		sequence.Pattern = MainPatterns(patterns)
		d.Patterns = mergePatterns(d.Patterns, patterns)
		d.RepeatedBytes += repeatedBytes(d, sequence, calls, &used.repeats)
		d.Partial = d.Partial || sequence.Partial
		reads = appendReads(reads, calls)
	}
	d.FollowsChunks = followsChunks(d, reads)
	d.PageCache = PageCache(d, min(d.BytesRead, s.File(d).Bytes))
	d.Findings = used.findings()
}

// scaleToFields lowers the bytes of the patterns that read only some fields, until they add up to the sequence's. A
// script does not have the sizes of fields, so those reads were counted with whole elements.
func scaleToFields(patterns []record.TracedPattern, s *record.Sequence) {
	takesField := func(p record.TracedPattern) bool { return strings.Contains(p.Pattern, "field=") }
	named := slices.ContainsFunc(patterns, takesField)
	shrinks := func(p record.TracedPattern) bool { return p.Op == record.Read && takesField(p) == named }
	excess := -s.Bytes
	var shrinking int64
	for _, p := range patterns {
		excess += p.Bytes
		if shrinks(p) {
			shrinking += p.Bytes
		}
	}
	for i, p := range patterns {
		if shrinks(p) && 0 < excess && excess < shrinking {
			patterns[i].Bytes -= int64(math.Round(float64(excess) * float64(p.Bytes) / float64(shrinking)))
		}
	}
}

// PageCache returns record.Cold if at least half of the neededBytes of the dataset's file came from storage, and
// otherwise record.Warm.
func PageCache(d *record.TracedDataset, neededBytes int64) string {
	if neededBytes > 0 && d.StorageBytes >= neededBytes/2 {
		return record.Cold
	}
	return record.Warm
}

// MainPatterns returns the texts of the costliest patterns, up to three. They are sorted as texts, so that sequences with
// the same patterns get the same result whatever their times.
func MainPatterns(patterns []record.TracedPattern) string {
	var total float64
	for _, p := range patterns {
		total += p.Seconds
	}
	var texts []string
	for i, p := range patterns {
		if i < 3 && (p.Seconds >= total/50 || p.Calls >= patterns[0].Calls/10) && !slices.Contains(texts, p.Pattern) {
			texts = append(texts, p.Pattern)
		}
	}
	slices.Sort(texts)
	return strings.Join(texts, " and ")
}

// mergePatterns adds more patterns to all, and sorts them with the costliest first. Two that differ only in their
// position (at=) become one without it.
func mergePatterns(all, more []record.TracedPattern) []record.TracedPattern {
	for _, p := range more {
		i := slices.IndexFunc(all, func(other record.TracedPattern) bool {
			return other.Op == p.Op && WithoutPositions(other.Pattern) == WithoutPositions(p.Pattern)
		})
		if i < 0 {
			all = append(all, p)
			continue
		}
		if all[i].Pattern != p.Pattern {
			all[i].Pattern = WithoutPositions(p.Pattern)
		}
		all[i].Varied = all[i].Varied || p.Varied
		all[i].Calls += p.Calls
		all[i].Bytes += p.Bytes
		all[i].Seconds += p.Seconds
	}
	slices.SortStableFunc(all, func(a, b record.TracedPattern) int { return cmp.Compare(b.Seconds, a.Seconds) })
	return all
}

// WithoutPositions returns the text of patterns without their positions (at=).
func WithoutPositions(patterns string) string {
	words := slices.DeleteFunc(strings.Split(patterns, " "), func(word string) bool { return strings.HasPrefix(word, "at=") })
	return strings.Join(words, " ")
}

// repeatedBytes returns a lower bound on the bytes that a sequence read more than once. It is the largest of three: the
// bytes of boxes that were read before, the excess over the bounding box of all reads, and the excess over the dataset.
// It adds the first kind to exact.
func repeatedBytes(d *record.TracedDataset, s *record.Sequence, calls []Call, exact *repeats) int64 {
	layout := d.Dataset()
	if len(d.Shape) == 0 || d.Writes > 0 {
		return 0
	}
	seed := maphash.MakeSeed()
	seen := map[uint64]bool{}
	var bounds plan.Span
	var elements, repeated int64
	for _, call := range calls {
		if call.Kind != plan.Read || call.Field != nil {
			continue
		}
		for _, box := range call.Boxes {
			key := maphash.String(seed, fmt.Sprint(box))
			elements += box.Elements()
			if seen[key] {
				repeated += box.Elements()
				exact.bytes += box.Elements() * layout.Type.Size
				exact.seconds += call.Duration.Seconds() / float64(len(call.Boxes))
			}
			seen[key] = true
			bounds.Add(box)
		}
	}
	repeated = max(repeated, elements-bounds.Box().Elements())
	// Reads of some fields have fewer bytes than their elements.
	if elements*layout.Type.Size > s.Bytes {
		repeated = 0
	}
	return max(repeated*layout.Type.Size, s.Bytes-layout.Bytes(), 0)
}
