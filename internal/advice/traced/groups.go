package traced

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// A dataset is studied only if it has at least this share of all datasets' time.
const leastShare = 0.02

// A group is datasets that one study stands for.
type group = trace.Group

// Unusable says why a dataset's calls cannot be replayed or tuned, or is "".
func Unusable(d *record.TracedDataset) string {
	if !d.Virtual {
		return Unexplainable(d)
	}
	if slices.ContainsFunc(d.Findings, func(f record.Finding) bool { return f.Cause == record.VirtualMapping }) {
		return "it is virtual, and its mapping is the cause, which no layout or cache removes; " +
			"`h5gauge explain --trace` gives the fix"
	}
	return "it is virtual; tune its source files, or make it a real dataset with `h5gauge rechunk --dataset NAME --chunk CHUNK`"
}

// Unexplainable says why a dataset's calls cannot be simulated, or is "".
func Unexplainable(d *record.TracedDataset) string {
	hasScript := func(s record.Sequence) bool { return len(s.Script) > 0 }
	switch {
	case len(d.Shape) == 0:
		return "it is a scalar, which has no layout"
	case d.RawChunks > 0:
		return "the program reads or writes its raw chunks directly, and so depends on them"
	case len(d.Patterns) == 0 || !slices.ContainsFunc(d.Sequences, hasScript):
		return "the trace has none of its reads or writes"
	}
	return ""
}

func (o Options) unusable(d *record.TracedDataset) string {
	if o.Virtual {
		return Unexplainable(d)
	}
	return Unusable(d)
}

// groupKey is equal for datasets of one group.
func groupKey(d *record.TracedDataset) string {
	return fmt.Sprint(trace.LayoutKey(d), d.Library, d.CacheBytes, d.CacheSlots, trace.UseKey(d))
}

// groupsOf returns the groups, the costliest first. Without merge, each dataset is a group of its own.
func groupsOf(datasets []*record.TracedDataset, merge bool) (groups []group) {
	known := map[string]int{}
	for _, d := range datasets {
		key := groupKey(d)
		if i, ok := known[key]; ok && merge {
			groups[i] = append(groups[i], d)
			continue
		}
		known[key] = len(groups)
		groups = append(groups, group{d})
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(b.Seconds(), a.Seconds()) })
	return groups
}

// choose returns the groups that matter, and notes on the rest.
func (o Options) choose(t *record.Trace) (chosen []group, notes []string) {
	var total float64
	for _, d := range t.Datasets {
		total += d.Seconds
	}
	var usable []*record.TracedDataset
	for i := range t.Datasets {
		d := &t.Datasets[i]
		if reason := o.unusable(d); reason == "" {
			usable = append(usable, d)
		} else if d.Seconds >= leastShare*total {
			notes = append(notes, leftOut(t, group{d}, reason))
		}
	}
	groups := groupsOf(usable, o.Merge || len(usable) > o.MostStudies)
	least := max(leastShare*total, o.LeastSeconds)
	for i, g := range groups {
		if i == 0 || i < o.MostStudies && g.Seconds() >= least {
			chosen = append(chosen, g)
		}
	}
	if rest := slices.Concat(groups[len(chosen):]...); len(rest) > 0 {
		notes = append(notes, fmt.Sprintf("Left out: %s that took only %s in all. Name one with --file and --dataset to include it.",
			units.Plural(len(rest), "other dataset"), units.Seconds(rest.Seconds())))
	}
	return chosen, notes
}

func leftOut(t *record.Trace, g group, reason string) string {
	return fmt.Sprintf("Left out: %s (%s), since %s.", g.Title(t), units.Seconds(g.Seconds()), reason)
}

// Sources returns the files of the datasets that matter, which a rewrite could make faster.
// There are none after a failure, since nothing is then applied.
func Sources(t *record.Trace) (files []string) {
	groups, _ := ForTuning(t).choose(t)
	for _, d := range slices.Concat(groups...) {
		if d.Created {
			continue
		}
		if file := t.File(d); t.ExitStatus != 0 || !file.OnDisk || file.Changed {
			return nil
		}
		files = append(files, trace.PathFromProgram(t, d.File))
	}
	return slices.Compact(slices.Sorted(slices.Values(files)))
}
