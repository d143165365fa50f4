package view

import (
	"cmp"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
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
	return fmt.Sprintf("The program may follow the chunks, as dask and GDAL do: its reads of %s begin and end where the "+
		"chunks (%s) do. If so, it may need only a part of what it reads, and other chunks change its calls and its time "+
		"outside HDF5. Only a run on another file shows what that gains.", g.Title(t), g[0].Chunk)
}

// shownCauses is how many further causes a summary names after the first.
const shownCauses = 3

// addMainCauses tells the cause that costs most, and names those that come next.
func addMainCauses(d *doc.Document, t *record.Trace, groups []trace.Group, follows bool) {
	costs := trace.MainCosts(t)
	if len(costs) == 0 {
		if !follows {
			d.Add(doc.Item, describeNoCause(t, groups))
		}
		return
	}
	first := costs[0]
	opening := "The cause"
	if follows {
		opening = "For the calls as they are, the cause"
	}
	d.Addf(doc.Item, "%s (%s)%s: %s", opening, causeInWords(first.Cause), describeCost(t, first), first.Text)
	if first.Gain > 0 && len(first.Datasets) > 0 && restsOnSyntheticValues(t, first.Datasets[0]) {
		d.Add(doc.Item, "That file is not on disk under a known name, so the bytes that it moves are only an estimate.")
	}
	var others []string
	for _, c := range costs[1:min(len(costs), 1+shownCauses)] {
		if c.Seconds > 0 {
			others = append(others, fmt.Sprintf("%s (%s)", causeInWords(c.Cause), units.Seconds(c.Seconds)))
		}
	}
	if len(others) > 0 {
		d.Addf(doc.Item, "Other fixes would save less, or part of the same time: %s.", doc.List(others))
	}
}

// restsOnSyntheticValues reports whether the model had to guess how well a dataset compresses.
func restsOnSyntheticValues(t *record.Trace, d *record.TracedDataset) bool {
	return len(d.Filters) > 0 && !t.File(d).OnDisk
}

// describeCost says what a cause costs, and in which datasets if the program has several.
func describeCost(t *record.Trace, c trace.Cost) string {
	if c.Seconds == 0 {
		return ""
	}
	text := " costs about " + units.Seconds(c.Seconds)
	if c.PerCall() {
		text += " inside HDF5"
	}
	if len(c.Datasets) == 0 || len(t.Datasets) == 1 {
		return text
	}
	text += ", in " + trace.Name(t, c.Datasets[0])
	if len(c.Datasets) > 1 {
		text += fmt.Sprintf(" and %s. In the first", units.Plural(len(c.Datasets)-1, "other dataset"))
	}
	return text
}

func describeNoCause(t *record.Trace, groups []trace.Group) string {
	if len(groups) == 0 {
		return ""
	}
	costliest := groups[0][0]
	switch {
	case len(costliest.Findings)+len(t.Findings) > 0 && costliest.Simulated:
		return "No cause that was found costs a notable part of the program's time. " +
			"The speed of the storage was not examined."
	case costliest.Simulated:
		return "No cause was found in its layout, its cache or the calls. The speed of the storage was not examined."
	}
	reason := traced.Unexplainable(costliest)
	if reason == "" && costliest.Virtual {
		reason = "its calls could not be followed to a source of that virtual dataset"
	}
	return fmt.Sprintf("Its layout was not examined, since %s.", cmp.Or(reason, "the model could not take it"))
}
