package view

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// followerOf returns the costliest group whose reads may follow the chunks, or nil if none takes much of the time.
func followerOf(groups []trace.Group) trace.Group {
	for _, g := range groups {
		if g[0].FollowsChunks && g.Seconds() >= groups[0].Seconds()/4 {
			return g
		}
	}
	return nil
}

func describeFollower(t *record.Trace, g trace.Group) string {
	return fmt.Sprintf("The reads of %s begin and end at the edges of its chunks of %s, so the program may size its "+
		"reads to the chunks, as dask and GDAL do. If so, it may read more than it needs, and other chunks would change "+
		"both its calls and its time outside HDF5.", g.Title(t), describe.Chunk(tracedSubject(g[0]).Dataset()))
}

// causeSentences returns what the answer says about the main cause, or about there being none.
func causeSentences(t *record.Trace, groups []trace.Group) (sentences []string) {
	costs := trace.MainCosts(t)
	follows := followerOf(groups) != nil
	if len(costs) > 0 {
		opening := "The"
		if follows {
			opening = "For the calls as they are, the"
		}
		sentences = append(sentences,
			fmt.Sprintf("%s main cause of slowness is that %s%s.", opening, costs[0].Cause.InWords(), describeCost(t, costs[0])))
	}
	if follows {
		return append(sentences,
			"Its reads line up with the chunks, so only running it on a rechunked file shows what other chunks would gain.")
	}
	if len(costs) == 0 {
		return doc.Sentences(describeNoCause(t, groups))
	}
	return sentences
}

// shownCauses is how many further causes a summary names after the first.
const shownCauses = 3

// addMainCauses gives the finding of the cause that costs most, and names the causes that come next.
func addMainCauses(d *doc.Document, t *record.Trace) {
	costs := trace.MainCosts(t)
	if len(costs) == 0 {
		return
	}
	first := costs[0]
	d.Add(doc.Item, describePlace(t, first)+first.Text)
	if first.Gain > 0 && len(first.Datasets) > 0 && restsOnSyntheticValues(t, first.Datasets[0]) {
		d.Add(doc.Item, "That file is not on disk under a known name, so its compressed sizes are only a guess.")
	}
	if first.Cause.IsRemote() {
		d.Add(doc.Item, "For that, h5gauge fetched the file's metadata. It assumes that the file object has its default cache, "+
			"and that a request takes 30 ms and delivers 90 MB/s.")
	}
	var others []string
	for _, c := range costs[1:min(len(costs), 1+shownCauses)] {
		if c.Seconds > 0 {
			others = append(others, fmt.Sprintf("%s (about %s)", c.Cause.InWords(), units.Seconds(c.Seconds)))
		}
	}
	if len(others) > 0 {
		d.Addf(doc.Item, "Time is also lost because %s. That may overlap with the time lost to the main cause, so the savings do not add up.",
			strings.Join(others, ", and because "))
	}
}

// restsOnSyntheticValues reports whether the model had to guess how well a dataset compresses.
func restsOnSyntheticValues(t *record.Trace, d *record.TracedDataset) bool {
	return len(d.Filters) > 0 && !t.File(d).OnDisk && !t.File(d).Fetched
}

// describeCost returns a clause on what removing a cause saves, or "" if that is not known.
func describeCost(t *record.Trace, c trace.Cost) string {
	if c.Seconds == 0 {
		return ""
	}
	text := "; fixing that would save about " + units.Seconds(c.Seconds)
	if c.PerCall() {
		text += " inside HDF5"
	}
	if len(t.Processes) > 1 {
		text += ", summed over the processes"
	}
	return text
}

// describePlace returns what stands before a cause's finding to say which dataset that is about. It is "" if the
// program has only one.
func describePlace(t *record.Trace, c trace.Cost) string {
	switch {
	case len(c.Datasets) == 0 || len(t.Datasets) == 1:
		return ""
	case len(c.Datasets) == 1:
		return fmt.Sprintf("In %s: ", trace.Name(t, c.Datasets[0]))
	}
	return fmt.Sprintf("The cause is in %s, and costs most in %s: ",
		units.Plural(len(c.Datasets), "dataset"), trace.Name(t, c.Datasets[0]))
}

func describeNoCause(t *record.Trace, groups []trace.Group) string {
	if len(groups) == 0 {
		return ""
	}
	costliest := groups[0][0]
	switch {
	case len(costliest.Findings)+len(t.Findings) > 0 && costliest.Simulated:
		return "No cause that was found costs much of that time, but the speed of the storage was not examined."
	case costliest.Simulated:
		return "No cause of slowness was found in the slowest dataset's layout, its chunk cache or the calls, " +
			"but the speed of the storage was not examined."
	}
	reason := traced.Unexplainable(costliest)
	if reason == "" && costliest.Virtual {
		reason = "its calls could not be followed to a source of that virtual dataset"
	}
	return fmt.Sprintf("The slowest dataset's layout was not examined, since %s.",
		cmp.Or(reason, "its calls could not be simulated"))
}
