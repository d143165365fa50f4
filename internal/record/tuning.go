package record

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Tuning is the section of the tune command.
type Tuning struct {
	Explanation
	Limits     Limits             `json:"limits" doc:"The limits on the search and the advice"`
	Candidates []Candidate        `json:"candidates" doc:"A layout and cache that were tried"`
	Rejections []Rejection        `json:"rejections" doc:"A candidate that failed, or would have won but for a limit"`
	Pipelines  []storage.Pipeline `json:"pipelines" doc:"The filters of new layouts, if any differ from the current ones"`
	InProgram  bool               `json:"fix_in_program" doc:"1 if most of the time goes to causes that no layout or cache removes"`
	Design     bool               `json:"design,omitempty" doc:"1 if the dataset does not exist yet, so that the current layout is only a baseline"`
	ChunkFixed bool               `json:"chunk_fixed,omitempty" doc:"1 if the library that wrote the file depends on the current chunk"`
	SmallGain  float64            `json:"small_program_speedup,omitempty" doc:"The whole program's gain from a rewrite, if that is too small to advise one"`
	Reruns     []Rerun            `json:"reruns,omitempty" doc:"A way in which the program was run again, with --rerun"`
	Join       Join               `json:"join,omitzero" doc:"The advice to join the program's files"`
}

// MaxCacheFlag is the Flag of a Rejection that needs no rewrite.
const MaxCacheFlag = "--max-cache"

// FilterFlag is the Flag of a Rejection whose filter is a plugin that the user did not ask for.
const FilterFlag = "--filter"

// A Rejection is a candidate that could not become advice.
type Rejection struct {
	storage.Layout
	Flag    string  `json:"flag" doc:"The flag that lifts the limit; empty if the candidate failed"`
	Reason  string  `json:"reason" doc:"The limit or the failure in words"`
	Speedup float64 `json:"speedup" doc:"What a refused candidate would have gained"`
	Tried   bool    `json:"tried" doc:"1 if that comes from trials, 0 if from the model"`
	Alike   int     `json:"alike" doc:"How many other layouts failed for the same reason"`
}

// HasFigures implements Savable. The predictions that tuning starts from are not worth saving by themselves.
func (*Tuning) HasFigures() bool { return false }

// Limits bound the search and the advice.
type Limits struct {
	BudgetSeconds float64 `json:"budget_seconds" setting:"budget" unit:"s" doc:"The time that tuning may take"`
	CacheBytes    int64   `json:"max_cache_bytes" setting:"max-cache" unit:"B" doc:"The largest chunk cache to advise"`
	ScratchBytes  int64   `json:"max_scratch_bytes" setting:"max-scratch" unit:"B" doc:"The most scratch space to use"`
	Growth        float64 `json:"max_growth" setting:"max-growth" doc:"How much the file may grow, as a share of its size"`
}

// Tuning returns the section of tune, and nil for another command's record.
func (r *Record) Tuning() *Tuning { return SectionOf[Tuning](r) }

// The roles of a Candidate. A Screened one was only tried briefly; all others were measured again in the last rounds.
const (
	Current         = "current"
	NoRewrite       = "no_rewrite"        // the advice that needs no rewrite
	Rechunk         = "rechunk"           // the best new layout at the cache that the unedited program gets on it
	RechunkAndCache = "rechunk_and_cache" // the best with both the layout and the cache changed
	H5py            = "h5py"              // the chunk that h5py would choose
	H5pyAndCache    = "h5py_and_cache"    // that chunk with the cache that suits it
	Alternative     = "alternative"       // a design with compression if the Rechunk has none, and the reverse
	RunnerUp        = "runner-up"
	Screened        = "screened"
)

// A Candidate is a layout and cache that tune tried.
type Candidate struct {
	Role string `json:"role" doc:"current, no_rewrite, rechunk, rechunk_and_cache, alternative, h5py, h5py_and_cache, runner-up or screened"`
	storage.Layout
	CacheBytes     int64   `json:"cache_bytes" unit:"B" doc:"The chunk cache"`
	CacheSlots     int64   `json:"cache_slots" doc:"Its hash slots"`
	DefaultCache   bool    `json:"default_cache" doc:"1 if that is the cache that the unedited program gets on this layout"`
	KeepOpen       bool    `json:"keep_open" doc:"1 if the program must stop reopening the file"`
	FileBytes      int64   `json:"file_bytes" unit:"B" doc:"The dataset's size on disk"`
	FileMeasured   bool    `json:"file_measured" doc:"1 if that is the size of a whole copy, 0 if it is extrapolated"`
	MemoryBytes    int64   `json:"memory_bytes" unit:"B" doc:"An estimate of the library's memory: cache, slots and one transfer"`
	RewriteSeconds float64 `json:"rewrite_seconds" unit:"s" doc:"An estimate of the time to get this layout; see rechunk_timed"`
	Trials         []Trial `json:"trials" doc:"How a candidate was measured on each pattern, in order"`

	WriteSeconds float64 `json:"write_all_seconds" unit:"s" doc:"An estimate of the time to write all of it in whole chunks"`
	ReadSeconds  float64 `json:"read_all_seconds" unit:"s" doc:"An estimate of the time to read all of it in whole chunks"`
	MovedBytes   []int64 `json:"pattern_bytes" unit:"B" doc:"For a finalist, the kernel's bytes in each whole pattern: measured if its trial is whole, else by the model"`

	RechunkFlags []string `json:"rechunk_flags" empty:"null" doc:"For advice, a word of the flags with which h5gauge rechunk applies it"`
	RechunkTimed bool     `json:"rechunk_timed" doc:"1 if rewrite_seconds is for that command, 0 if for copying the dataset through libhdf5"`

	OpenSeconds float64 `json:"open_seconds" unit:"s" doc:"The part of the workload's time that the model gives to opening the file"`

	// Only advice for a traced program has these.
	Program      float64 `json:"program_speedup,omitempty" doc:"The whole program's gain, if all advice of this role is followed"`
	ProgramLow   float64 `json:"program_speedup_low,omitempty" doc:"The lower end of its spread"`
	ProgramHigh  float64 `json:"program_speedup_high,omitempty" doc:"The upper end"`
	ProgramBasis string  `json:"program_speedup_basis,omitempty" doc:"measured, if the program was run again, or modelled"`

	// The model gives these for a finalist with a new layout. Elsewhere they are 0 or empty.
	FileAlone    float64      `json:"file_alone_speedup" doc:"The model's speed-up of the unedited program on the new file"`
	IfReopened   float64      `json:"reopening_speedup" doc:"The same if it opened the file for each box; 0 if that changes nothing"`
	OtherReaders []ReaderGain `json:"other_readers" doc:"The same with the default cache of another version of the library"`

	OtherReads []OtherRead `json:"other_reads,omitempty" doc:"For a new layout, what a plain way of reading takes before and after"`

	// Only a tuning for object storage has these. Its candidates have no Trials, and their FileBytes are the whole file's.
	storage.FileLayout
	Remote []RemoteOutcome `json:"remote,omitempty" table:"candidate_remote" doc:"What the workload costs a reader on object storage"`
}

// The values of a Candidate's ProgramBasis.
const (
	MeasuredBasis = "measured"
	ModelledBasis = "modelled"
)

// A ReaderGain is what a new file does for the unedited program on some versions of its library.
type ReaderGain struct {
	Reader  string  `json:"reader" doc:"The library and its versions"`
	Speedup float64 `json:"speedup" doc:"The model's speed-up"`
}

// AdviceRoles are the roles that are advice.
var AdviceRoles = []string{NoRewrite, Rechunk, RechunkAndCache}

// A Trial ties a candidate's time for one pattern to the case that measured it.
type Trial struct {
	Case  int     `json:"case" doc:"The row in /cases"`
	Scale float64 `json:"scale" doc:"The whole pattern's time over the trial's, by the model"`
	Added float64 `json:"added_seconds" unit:"s" doc:"The estimated time of the seeks that a file of only some chunks lacks, added before scaling"`
	Whole bool    `json:"whole" doc:"1 if the trial was the whole pattern on the whole dataset"`
	Error float64 `json:"model_error" doc:"The share by which an extrapolated time may be off, either way"`
}

// Candidate returns the candidate with a role, or nil.
func (r *Record) Candidate(role string) *Candidate {
	tuning := r.Tuning()
	if tuning == nil {
		return nil
	}
	i := slices.IndexFunc(tuning.Candidates, func(c Candidate) bool { return c.Role == role })
	if i < 0 {
		return nil
	}
	return &tuning.Candidates[i]
}

// WorthRewriting is the speed-up over the best cache from which a rewrite is the better answer.
const WorthRewriting = 1.1

// CacheLeads reports whether the advice that needs no rewrite is the better answer, and so is given first.
func (r *Record) CacheLeads() bool {
	cache := r.Candidate(NoRewrite)
	layout := cmp.Or(r.Candidate(Rechunk), r.Candidate(RechunkAndCache))
	if cache == nil || layout == nil {
		return cache != nil
	}
	if cache.Program > 0 && layout.Program > 0 {
		return layout.Program < WorthRewriting*cache.Program
	}
	return len(layout.Trials) > 0 && r.Speedup(layout, cache).Median < WorthRewriting
}

// Compresses reports whether the candidate has a filter that makes its chunks smaller.
func (c *Candidate) Compresses() bool {
	return slices.ContainsFunc(c.Filters, func(f storage.Filter) bool {
		return f.ID != storage.Shuffle && f.ID != storage.Fletcher32
	})
}

// FollowsChunks reports whether the traced program shapes its reads of the subject after the chunks.
func (t *Tuning) FollowsChunks() bool {
	return slices.ContainsFunc(t.Uses, func(u Use) bool { return u.FollowsChunks && !u.Created })
}

// Measured reports whether none of the candidate's times is extrapolated.
func (c *Candidate) Measured() bool {
	return !slices.ContainsFunc(c.Trials, func(t Trial) bool { return !t.Whole })
}

// PatternSeconds returns a candidate's time for one whole pattern, in each repeat.
func (r *Record) PatternSeconds(c *Candidate, pattern int) []float64 {
	trial := c.Trials[pattern]
	seconds := r.Cases[trial.Case].Phases[0].Summary().Seconds
	for i := range seconds {
		seconds[i] = (seconds[i] + trial.Added) * trial.Scale
	}
	return seconds
}

// WorkloadSeconds returns a candidate's weighted time for all patterns, in each repeat.
func (r *Record) WorkloadSeconds(c *Candidate) (total []float64) {
	for pattern, p := range r.Tuning().Patterns {
		seconds := r.PatternSeconds(c, pattern)
		if pattern == 0 {
			total = make([]float64, len(seconds))
		}
		total = total[:min(len(total), len(seconds))]
		for i := range total {
			total[i] += p.Weight * seconds[i]
		}
	}
	return total
}

// Speedup returns base's median time divided by c's. If both ran in the same rounds it has an interval: that of the
// rounds' ratios, widened by the model's error.
func (r *Record) Speedup(c, base *Candidate) Estimate {
	ours := r.WorkloadSeconds(c)
	theirs := r.WorkloadSeconds(base)
	speedup := Estimate{Median: Median(theirs) / Median(ours)}
	if len(ours) != len(theirs) {
		return speedup
	}
	if rounds := Estimated(pairedRatios(theirs, ours)); rounds.Low != nil {
		speedup.Low = new(min(*rounds.Low, speedup.Median))
		speedup.High = new(max(*rounds.High, speedup.Median))
	}
	if slices.Equal(c.Trials, base.Trials) { // one candidate in two roles, so the model's errors cancel
		return speedup
	}
	// The two errors are independent, so their logarithms add as squares.
	together := math.Hypot(math.Log1p(r.modelError(c)), math.Log1p(r.modelError(base)))
	return speedup.widened(math.Expm1(together))
}

// WorkloadTime returns a candidate's weighted time for all patterns. Its interval has the model's error in it.
func (r *Record) WorkloadTime(c *Candidate) Estimate {
	return Estimated(r.WorkloadSeconds(c)).widened(r.modelError(c))
}

// modelError returns the share by which a candidate's workload time may be off: the mean of its trials' errors,
// weighted by their times.
func (r *Record) modelError(c *Candidate) float64 {
	var seconds, uncertain float64
	for pattern, p := range r.Tuning().Patterns {
		part := p.Weight * Median(r.PatternSeconds(c, pattern))
		seconds += part
		uncertain += part * c.Trials[pattern].Error
	}
	if uncertain == 0 {
		return 0
	}
	return uncertain / seconds
}

// widened returns the estimate with each end of its interval further out by a share.
func (e Estimate) widened(share float64) Estimate {
	if e.Low != nil && e.High != nil {
		e.Low = new(*e.Low / (1 + share))
		e.High = new(*e.High * (1 + share))
	}
	return e
}

// Basis returns "measured" if the times of both c and the current layout were measured whole, and otherwise
// "extrapolated".
func (r *Record) Basis(c *Candidate) string {
	if c.Measured() && r.Candidate(Current).Measured() {
		return "measured"
	}
	return "extrapolated"
}

// Validate implements Section.
func (t *Tuning) Validate(r *Record) error {
	if err := t.Explanation.Validate(r); err != nil {
		return err
	}
	if !t.HasSubject() {
		return errors.New("it does not describe one dataset")
	}
	if (len(t.Candidates) > 0 || t.IsRemote()) && r.Candidate(Current) == nil {
		return errors.New("no candidate is the current layout")
	}
	for _, c := range t.Candidates {
		if c.Chunk != nil && (len(c.Chunk) != len(t.Subject.Shape) || slices.Min(c.Chunk) < 1) {
			return errors.New("a candidate's chunk does not suit its dataset")
		}
		if len(c.Trials) == 0 && t.IsRemote() && c.hasOutcomes(t) {
			continue
		}
		if len(c.Trials) == 0 && c.Role == Rechunk && c.ProgramBasis == MeasuredBasis {
			continue // only the program was run on it
		}
		if t.IsRemote() || len(c.Trials) == 0 || len(c.Trials) != len(t.Patterns) || slices.ContainsFunc(c.Trials, r.lacksTrial) {
			return errors.New("a candidate does not match its patterns or trials")
		}
	}
	if err := t.Join.validate(); err != nil {
		return err
	}
	return t.validateReruns()
}

// lacksTrial reports whether the record has no time for a trial.
func (r *Record) lacksTrial(t Trial) bool {
	if t.Case < 0 || t.Case >= len(r.Cases) {
		return true
	}
	return r.Cases[t.Case].Phase(0) == nil || t.Scale <= 0 || t.Error < 0
}
