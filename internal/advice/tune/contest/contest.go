// Package contest judges measured candidates: which go on to the final, and which become
// advice. It takes numbers and returns choices.
package contest

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// Leader is the role of a layout from the search, until the contest gives it another.
const Leader = ""

// Rules are the limits that advice must keep.
type Rules struct {
	Growth float64 // of the file, as a share of its size
	// TrialBytes is the size of the current layout as its trial shows it. Filtered layouts are
	// held against that, because their sizes come from the same sample.
	TrialBytes float64
	// RealBytes is its size by the index of the user's file, or 0 if there is none.
	RealBytes float64
	// InProgram says that the time is lost in the program's own way of calling the library.
	InProgram bool
	// Rest is the program's time that no advice changes, as a multiple of the workload's. It is 0 if unknown.
	Rest float64
	// Unasked and Plugins are pipelines that the user did not name. The first may become advice, and the second not.
	Unasked, Plugins []storage.Pipeline
	// Design says that the dataset does not exist yet, and Compressed that its main design has compression.
	Design, Compressed bool
}

func hasPipeline(pipelines []storage.Pipeline, c record.Candidate) bool {
	return slices.ContainsFunc(pipelines, c.Filters.Equal)
}

// InProgram reports whether most of a workload's time, given for each pattern, goes to patterns
// that have a cause in the program and none in the layout or the cache. A cause of the whole file
// counts for the patterns that move little.
func InProgram(e record.Explanation, seconds []float64) bool {
	const little = units.MiB
	ofFile := slices.ContainsFunc(e.Findings, record.Finding.InProgram)
	var inProgram, all float64
	for i, p := range e.Patterns {
		all += p.Weight * seconds[i]
		inLayout := slices.ContainsFunc(p.Findings, func(f record.Finding) bool { return !f.InProgram() })
		hasCause := len(p.Findings) > 0 || ofFile && p.WantedBytes < little
		if hasCause && !inLayout {
			inProgram += p.Weight * seconds[i]
		}
	}
	return inProgram > all/2
}

// Breach returns the limit that a new layout breaks: by its file's size, by what the file
// alone would do to a reader, or by its plugin.
func (r Rules) Breach(c record.Candidate) search.Breach {
	present := r.TrialBytes
	if r.RealBytes > 0 && !filtered(c) {
		present = r.RealBytes
	}
	size := float64(c.FileBytes) / present
	if size > 1+r.Growth {
		return search.Breach{Limit: search.FileGrowth, Amount: size}
	}
	if !c.DefaultCache && c.FileAlone > 0 && c.FileAlone < search.Harmless {
		return search.Breach{Limit: search.HarmsUnedited, Amount: 1 / c.FileAlone}
	}
	for _, other := range c.OtherReaders {
		if other.Speedup < search.Harmless {
			return search.Breach{Limit: search.HarmsVersion, Amount: 1 / other.Speedup, Reader: other.Reader}
		}
	}
	if hasPipeline(r.Plugins, c) {
		return search.Breach{Limit: search.NeedsPlugin}
	}
	return search.Breach{}
}

// allow reports whether a layout breaks no limit.
func (r Rules) allow(c record.Candidate) bool { return r.Breach(c).Limit == search.NoLimit }

func filtered(c record.Candidate) bool { return len(c.Filters) > 0 }

// A Screened is a candidate with its time on a small trial.
type Screened struct {
	Row            record.Candidate
	Seconds        float64
	AlwaysFinalist bool // it is in the final whatever its time
}

// Finalists divides the screened candidates, and returns their positions. A candidate is a finalist if it has a
// role or is AlwaysFinalist. So are the fastest leaders at the default cache, as many as places; the fastest
// leader with a cache of its own; and the fastest of all, even if it breaks the rules. The others are returned
// fastest first.
func Finalists(screened []Screened, places int, rules Rules) (finalists, others []int) {
	var leaders []int
	for i, c := range screened {
		if c.Row.Role == Leader {
			leaders = append(leaders, i)
		} else {
			finalists = append(finalists, i)
		}
	}
	slices.SortStableFunc(leaders, func(a, b int) int { return cmp.Compare(screened[a].Seconds, screened[b].Seconds) })
	free := map[bool]int{true: places, false: 1} // by DefaultCache
	for rank, i := range leaders {
		c := screened[i]
		switch {
		case rules.allow(c.Row) && free[c.Row.DefaultCache] > 0:
			free[c.Row.DefaultCache]--
			finalists = append(finalists, i)
		case c.AlwaysFinalist || rank == 0:
			finalists = append(finalists, i)
		default:
			others = append(others, i)
		}
	}
	return finalists, others
}

// LeastRepeats is the fewest repeats from which a speed-up is claimed.
const LeastRepeats = 3

// A Finalist is a challenger, held against the current layout and cache.
type Finalist struct {
	Row      record.Candidate
	Speedup  record.Estimate // as measured
	Repeats  int
	Modelled float64 // the speed-up that the model expects
	Harm     float64 // to the reads that are not in the workload
	Rewrites bool    // its layout is not the current one
}

// The least speed-ups of advice.
const (
	modelledGain        = 1.03
	gainWithoutInterval = 2
	// Beside a cause in the program, a smaller gain in the library is lost in the program's own time.
	gainDespiteProgram = 4
)

// helps reports whether both the model and every part of the interval show a gain.
func (f Finalist) helps(rules Rules) bool {
	gain := f.Speedup.Median
	switch {
	case f.Repeats < LeastRepeats, f.Modelled < modelledGain, gain < search.ClearGain:
		return false
	case rules.InProgram && f.Rewrites && gain < gainDespiteProgram:
		return false
	case f.Speedup.Low == nil:
		return gain >= gainWithoutInterval && f.Modelled >= search.WorthMore
	}
	return *f.Speedup.Low > 1
}

// A Refusal is a finalist that would have been advice but for a limit.
type Refusal struct {
	Finalist
	search.Breach
}

// Award returns the finalists' rows with their roles, the fastest first, and the refusals.
// Of the new layouts that help and keep the rules, one at the default cache becomes
// advice: the fastest, or the kindest that ties with it. So does one with its own cache, if it adds much to either change alone.
// A winner that had a role has a row for each.
func Award(finalists []Finalist, rules Rules) ([]record.Candidate, []Refusal) {
	finalists = slices.Clone(finalists)
	slices.SortStableFunc(finalists, func(a, b Finalist) int {
		return cmp.Compare(b.Speedup.Median, a.Speedup.Median)
	})
	won := winners(finalists, rules)
	var rows []record.Candidate
	for i, f := range finalists {
		row := f.Row
		switch {
		case won[i] != "":
			if row.Role != Leader {
				rows = append(rows, row)
			}
			row.Role = won[i]
		case row.Role == Leader, row.Role == record.NoRewrite && !f.helps(rules):
			row.Role = record.RunnerUp
		}
		rows = append(rows, row)
	}
	return rows, refusals(finalists, won, rules)
}

// winners returns the role of advice that each finalist has won, if any. The fastest comes first.
func winners(finalists []Finalist, rules Rules) []string {
	if rules.Design {
		return designs(finalists, rules)
	}
	rewrite := func(f Finalist) bool { return f.Rewrites && f.helps(rules) && rules.allow(f.Row) }
	fileAlone := func(f Finalist) bool { return rewrite(f) && f.Row.DefaultCache }
	var eitherAlone float64
	for _, f := range finalists {
		if fileAlone(f) || !f.Rewrites && f.helps(rules) {
			eitherAlone = max(eitherAlone, f.Speedup.Median)
		}
	}
	file := choose(finalists, rules, fileAlone)
	both := choose(finalists, rules, func(f Finalist) bool {
		return rewrite(f) && !f.Row.DefaultCache && rules.addsMuch(f.Speedup.Median, eitherAlone)
	})

	won := make([]string, len(finalists))
	if file >= 0 {
		won[file] = record.Rechunk
	}
	if both >= 0 {
		won[both] = record.RechunkAndCache
	}
	return won
}

// refusals returns the finalists that break the rules, and are clearly ahead of the advised layout.
func refusals(finalists []Finalist, won []string, rules Rules) []Refusal {
	if rules.Design {
		return nil
	}
	advised := 1.0
	if i := slices.Index(won, record.Rechunk); i >= 0 {
		advised = finalists[i].Speedup.Median
	}
	var refused []Refusal
	for _, f := range finalists {
		ahead := rules.programGain(f.Speedup.Median) >= search.ClearGain*rules.programGain(advised)
		if f.Rewrites && f.helps(rules) && !rules.allow(f.Row) && ahead {
			refused = append(refused, Refusal{Finalist: f, Breach: rules.Breach(f.Row)})
		}
	}
	return refused
}

// Rescaled returns the rows with the sizes of filtered layouts multiplied by a factor.
func Rescaled(rows []record.Candidate, factor float64) []record.Candidate {
	rows = slices.Clone(rows)
	for i, row := range rows {
		if filtered(row) {
			rows[i].FileBytes = int64(factor * float64(row.FileBytes))
			rows[i].FileMeasured = false
		}
	}
	return rows
}
