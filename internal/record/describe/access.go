package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Access returns the calls of a pattern in words: "100 reads, each covering all of time at one lat and lon, at
// random places". The noun is what one call is, such as "read". Text that is no pattern for d, such as the name of a traced
// sequence, gives the count alone.
func Access(d storage.Dataset, pattern string, calls int64, noun string) string {
	count := units.Plural(calls, noun)
	p, ok := parse(d, pattern)
	if !ok {
		return count
	}
	what := selection(d, p)
	switch {
	case calls != 1:
		return count + ", each covering " + what + movement(d, p)
	case p.Batch > 1:
		return count + " covering " + what + movement(d, p)
	}
	return count + " covering " + what
}

// Selection returns what one call of a pattern selects: "all of time at one lat and lon", or "one whole row".
// It is "" for text that is no pattern for d.
func Selection(d storage.Dataset, pattern string) string {
	p, ok := parse(d, pattern)
	if !ok {
		return ""
	}
	return selection(d, p)
}

// parse reads a pattern, and gives each axis of its box an extent within the dataset.
func parse(d storage.Dataset, text string) (plan.Pattern, bool) {
	p, err := plan.Parse(text)
	if err != nil || len(p.Box) != len(d.Shape) || len(p.Step) > len(p.Box) || len(p.Stride) > len(p.Box) {
		return p, false
	}
	for a, extent := range p.Box {
		if extent == plan.Whole || extent > d.Shape[a] {
			p.Box[a] = d.Shape[a]
		}
	}
	return p, true
}

func selection(d storage.Dataset, p plan.Pattern) string {
	var text string
	switch {
	case slices.Equal(p.Box, d.Shape):
		text = "the whole dataset"
	case named(d) && len(d.Shape) > 1:
		text = namedExtents(d, p.Box)
	default:
		text = unnamedExtents(d, p.Box)
	}
	var strides []string
	for a, stride := range p.Stride {
		if stride > 1 {
			strides = append(strides, everyNth(d, a, stride))
		}
	}
	if len(strides) > 0 {
		text += " (only " + list(strides) + ")"
	}
	if p.Field != "" {
		text = "the field " + p.Field + " of " + text
	}
	if p.Batch > 1 {
		text = fmt.Sprintf("a list of %s selections of %s", units.Count(p.Batch), text)
	}
	return text
}

func namedExtents(d storage.Dataset, box []int64) string {
	var whole, single, parts []string
	for a, extent := range box {
		switch extent {
		case 1:
			single = append(single, d.Axes[a])
		case d.Shape[a]:
			whole = append(whole, d.Axes[a])
		default:
			parts = append(parts, units.Count(extent)+" along "+d.Axes[a])
		}
	}
	if len(single) == len(box) {
		return "one element"
	}
	var phrases []string
	if len(parts) > 0 {
		phrases = append(phrases, "a block of "+strings.Join(parts, " by "))
	}
	if len(whole) > 0 {
		phrases = append(phrases, "all of "+list(whole))
	}
	text := strings.Join(phrases, " by ")
	if len(single) > 0 {
		text += " at one " + list(single)
	}
	return text
}

func unnamedExtents(d storage.Dataset, box []int64) string {
	switch {
	case len(box) == 1 || slices.Max(box) == 1:
		return counted(box[0], "element")
	case len(box) == 2 && box[1] == d.Shape[1]:
		return counted(box[0], "whole row")
	case len(box) == 2 && box[0] == d.Shape[0]:
		return counted(box[1], "whole column")
	}
	return "a block of " + Shape(box) + " elements"
}

// movement says how the calls of a pattern follow each other, unless they simply go through the dataset in order.
func movement(d storage.Dataset, p plan.Pattern) string {
	var text string
	for a, step := range p.Step {
		switch {
		case p.Walk == plan.Random || step == p.Box[a] || step >= d.Shape[a] || p.Box[a] == d.Shape[a]:
		case p.Box[a] == 1:
			text += ", at " + everyNth(d, a, step)
		default:
			text += ", starting at " + everyNth(d, a, step)
		}
	}
	text += walks[p.Walk]
	if p.Reads > 0 {
		text += fmt.Sprintf(", %d%% of them reading instead", p.Reads)
	}
	if p.Flush {
		text += ", with a flush after each write"
	}
	if p.Reopen {
		text += ", reopening the file each time"
	}
	return text
}

var walks = map[plan.Walk]string{
	plan.Chunks:  ", chunk by chunk",
	plan.Random:  ", at random places",
	plan.Shuffle: ", in random order",
}

// TracedAccess is Access for calls that were observed. Their pattern calls any irregular movement random.
func TracedAccess(d storage.Dataset, pattern string, count int64, noun string) string {
	observed := strings.NewReplacer(walks[plan.Random], ", at scattered places", walks[plan.Shuffle], ", in an irregular order")
	return observed.Replace(Access(d, pattern, count, noun))
}

// everyNth returns "every 16th channel", or "every 16th column" if the axis has no name.
func everyNth(d storage.Dataset, axis int, n int64) string {
	var noun string
	switch {
	case named(d):
		noun = d.Axes[axis]
	case len(d.Shape) == 1:
		noun = "element"
	case len(d.Shape) == 2:
		noun = []string{"row", "column"}[axis]
	default:
		noun = "index of the " + humanize.Ordinal(axis+1) + " axis"
	}
	if n == 1 {
		return "every " + noun
	}
	suffix := strings.TrimLeft(humanize.Ordinal(int(n%100)), "0123456789")
	return "every " + units.Count(n) + suffix + " " + noun
}

func counted(n int64, noun string) string {
	if n == 1 {
		return "one " + noun
	}
	return units.Plural(n, noun)
}

// list joins words as a sentence would: "a, b and c".
func list(words []string) string {
	last := len(words) - 1
	if last == 0 {
		return words[0]
	}
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
