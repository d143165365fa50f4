package record

import (
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Rerun is a way in which the program was run again: as it is, on files in other layouts, or with another cache.
type Rerun struct {
	Role       string           `json:"role" doc:"current, rechunk or no_rewrite if it is advice, or else runner-up"`
	Layouts    []storage.Layout `json:"layouts" table:"rerun_layouts" doc:"The layout for the subject, and then for that of each part; none for the program's own files"`
	CacheBytes int64            `json:"cache_bytes" unit:"B" doc:"The chunk cache that every dataset was given"`
	CacheSlots int64            `json:"cache_slots" doc:"Its hash slots; 0 if the cache was left to the program"`

	OldBytes       int64   `json:"old_file_bytes" unit:"B" doc:"The size of the files that were rewritten"`
	FileBytes      int64   `json:"file_bytes" unit:"B" doc:"The size of their copies"`
	RewriteSeconds float64 `json:"rewrite_seconds" unit:"s" doc:"The time to write and verify those"`

	Runs          int       `json:"runs" doc:"Times that the program was run so"`
	FirstSeconds  []float64 `json:"screening_seconds" table:"rerun_screening" unit:"s" doc:"The program's wall time in a run by which the finalists were chosen"`
	Seconds       []float64 `json:"seconds" table:"rerun_rounds" unit:"s" doc:"Its wall time in a round of the final"`
	Excluded      string    `json:"excluded" doc:"Why it could not win, whatever its time"`
	ChangesOutput bool      `json:"changes_output" doc:"1 if the program's output differed where its runs as it is agree"`
}

// HasInterval reports whether the final had enough rounds for a 95% interval.
func (r *Rerun) HasInterval() bool { return len(r.Seconds) >= MinRepeats }

// Times returns the wall times from which its figures come: those of the final, or all if those are too few.
func (r *Rerun) Times() []float64 {
	if r.HasInterval() {
		return r.Seconds
	}
	return slices.Concat(r.FirstSeconds, r.Seconds)
}

// OnlyScreened reports whether it was run, but not in the final.
func (r *Rerun) OnlyScreened() bool { return len(r.Seconds) == 0 && len(r.FirstSeconds) > 0 }

// Gain returns how many times as fast the program is as in the current Rerun. Without HasInterval, the bounds are the
// least and the greatest ratio of any two runs. Both must have Times.
func (r *Rerun) Gain(current *Rerun) Estimate {
	if r.HasInterval() && len(r.Seconds) == len(current.Seconds) {
		return EstimatedRatio(pairedRatios(current.Seconds, r.Seconds))
	}
	before, after := current.Times(), r.Times()
	if r.OnlyScreened() && len(current.FirstSeconds) > 0 { // The machine's speed may have changed by the final.
		before = current.FirstSeconds
	}
	return Estimate{
		Median: Median(before) / Median(after),
		Low:    new(slices.Min(before) / slices.Max(after)),
		High:   new(slices.Max(before) / slices.Min(after)),
	}
}

// Rerun returns the first Rerun with a role, or nil.
func (t *Tuning) Rerun(role string) *Rerun {
	if i := slices.IndexFunc(t.Reruns, func(r Rerun) bool { return r.Role == role }); i >= 0 {
		return &t.Reruns[i]
	}
	return nil
}

func (t *Tuning) validateReruns() error {
	if len(t.Reruns) > 0 && (t.Reruns[0].Role != Current || len(t.Reruns[0].Times()) == 0) {
		return errors.New("its reruns lack the program as it is")
	}
	for _, r := range t.Reruns {
		times := slices.Concat(r.FirstSeconds, r.Seconds)
		if len(times) == 0 && r.Role != RunnerUp || len(times) > 0 && slices.Min(times) <= 0 {
			return errors.New("a rerun lacks its times")
		}
	}
	return nil
}
