package traced

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// New layouts are advised only if all of them together gain the whole program this much, and each adds a little to that.
const (
	worthRewriting = 1.1
	worthAdding    = 1.01
)

// FollowsChunks reports whether the program shapes its reads of the study's datasets after their chunks.
func (s *Study) FollowsChunks() bool {
	return slices.ContainsFunc(s.group, func(d *record.TracedDataset) bool { return d.FollowsChunks && !d.Created })
}

// Rest returns the program's time outside the transfers of the studies, as a multiple of its time inside them.
func Rest(studies []*Study) float64 {
	t := studies[0].trace
	saved := make([]float64, len(t.Processes))
	for _, s := range studies {
		for _, d := range s.group {
			divide(saved, d, d.Seconds-d.OpenSeconds)
		}
	}
	gain, _, _ := speedup(t, saved)
	return 1 / max(gain-1, 1e-6)
}

// Promise gives the advice of each tuning the whole program's gain, and withdraws a layout that gains too little.
// The tunings are those of the studies, in order. Advice for datasets that the program creates is summed up apart,
// since no rewrite brings it about.
func Promise(studies []*Study, tunings []*record.Record) {
	a := answers{studies, tunings}
	for _, role := range []string{record.Rechunk, record.RechunkAndCache} {
		a.withdrawSmallGains(role, false)
		a.withdrawSmallGains(role, true)
	}
	for i, rec := range tunings {
		for _, role := range record.AdviceRoles {
			c := rec.Candidate(role)
			if c == nil {
				continue
			}
			c.Program, c.ProgramLow, c.ProgramHigh = a.gain(role, studies[i].Traced().Created, -1)
			c.ProgramBasis = record.ModelledBasis
		}
	}
}

// answers are studies with their tunings.
type answers struct {
	studies []*Study
	tunings []*record.Record
}

// gain returns the program's speedup from the advice in a role, for the datasets that it creates or for the others.
// It leaves out the study at the position without, if there is one.
func (a answers) gain(role string, created bool, without int) (likely, low, high float64) {
	t := a.studies[0].trace
	saved := make([]float64, len(t.Processes))
	for i, s := range a.studies {
		if s.Traced().Created == created && i != without {
			s.addSavings(saved, a.tunings[i], role)
		}
	}
	return speedup(t, saved)
}

// withdrawSmallGains makes a runner-up of each new layout in a role that the whole program would hardly notice, among
// those for the datasets that it creates or those for the others.
func (a answers) withdrawSmallGains(role string, created bool) {
	all, _, _ := a.gain(role, created, -1)
	small := map[int]float64{}
	for i, rec := range a.tunings {
		if rec.Candidate(role) == nil || a.studies[i].Traced().Created != created {
			continue
		}
		without, _, _ := a.gain(role, created, i)
		if all < worthRewriting {
			small[i] = all
		} else if all < worthAdding*without {
			small[i] = all / without
		}
	}
	for i, gain := range small {
		a.tunings[i].Candidate(role).Role = record.RunnerUp
		tuning := a.tunings[i].Tuning()
		tuning.SmallGain = cmp.Or(tuning.SmallGain, gain)
	}
}

// addSavings adds to saved the seconds that each process gains from the tuning's advice in a role, if there is any.
func (s *Study) addSavings(saved []float64, rec *record.Record, role string) {
	c := rec.Candidate(role)
	if role == record.RechunkAndCache {
		c = cmp.Or(c, rec.Candidate(record.Rechunk))
	}
	if c == nil {
		return
	}
	// The traced time is scaled, since the program's library and machine need not be as fast as the trials'.
	before := transferSeconds(rec, rec.Candidate(record.Current))
	savedShare := (1 - transferSeconds(rec, c)/before) * s.scaledShare(before)
	for _, d := range s.group {
		seconds := (d.Seconds - d.OpenSeconds) * savedShare
		if c.KeepOpen {
			file := s.trace.File(d)
			seconds += d.OpenSeconds * float64(d.DatasetReopens+d.FileReopens) / float64(max(d.Opens, 1))
			seconds += file.OpenSeconds * s.shareOfReopens(d) / float64(max(file.Opens, 1))
		}
		divide(saved, d, seconds)
	}
}

// callSeconds is the most by which a call is taken to be slower in a program than in a trial, whatever the layout.
// A trial makes its calls in a tight loop, while an interpreter empties the processor's caches between them.
const callSeconds = 30e-6

// scaledShare returns the share of the traced transfers' time that changes with the layout and the cache. Where they
// took longer than the trial of the current layout, part of the difference belongs to each call, and stays.
func (s *Study) scaledShare(trialSeconds float64) float64 {
	var traced, calls float64
	for _, d := range s.group {
		traced += d.Seconds - d.OpenSeconds
		calls += float64(d.Transfers())
	}
	if traced <= trialSeconds {
		return 1
	}
	return 1 - min(traced-trialSeconds, calls*callSeconds)/traced
}

// divide adds seconds to those of the processes, in the proportions of their time on a dataset.
func divide(saved []float64, d *record.TracedDataset, seconds float64) {
	for _, sequence := range d.Sequences {
		saved[sequence.Process] += seconds * sequence.Seconds / max(d.Seconds, 1e-9)
	}
}

// shareOfReopens divides a file's reopenings among its datasets, so that none counts twice.
func (s *Study) shareOfReopens(d *record.TracedDataset) float64 {
	var all int64
	for i := range s.trace.Datasets {
		if other := &s.trace.Datasets[i]; other.FileRow == d.FileRow {
			all += other.FileReopens
		}
	}
	return float64(d.FileReopens) * min(float64(s.trace.File(d).Opens)/float64(max(all, 1)), 1)
}

// transferSeconds returns a candidate's time without opening the file, which the trace does not count as the
// dataset's. That time is only modelled, so at most nine tenths are taken off.
func transferSeconds(rec *record.Record, c *record.Candidate) float64 {
	whole := rec.WorkloadTime(c).Median
	return max(whole-c.OpenSeconds, whole/10)
}

// speedup returns the whole program's gain if each process saves the given seconds in its calls. Where the trace of
// a parallel program does not show that all else waits for those calls, low is the gain if the calls wait for other
// work, and high the gain if they never do. Otherwise both are 0.
func speedup(t *record.Trace, saved []float64) (likely, low, high float64) {
	gain := func(seconds float64) float64 { return t.Seconds / max(t.Seconds-seconds, t.Seconds/1e6) }
	var sum, busy float64
	var ofRanks []float64
	for i, p := range t.Processes {
		seconds := saved[i] * p.HDF5Seconds / max(p.CallSeconds, 1e-9) // threads take turns in the library
		sum += seconds
		busy += p.HDF5Seconds
		if p.Rank >= 0 {
			ofRanks = append(ofRanks, seconds)
		}
	}
	if !t.Parallel {
		return gain(sum), 0, 0
	}
	most := t.HDF5Seconds * sum / max(busy, 1e-9)
	least := min(sum, 0) // workers may be hidden behind the main loop
	if len(ofRanks) > 1 {
		least = slices.Min(ofRanks)
	}
	least = min(least, most)
	likely = gain(min(max(sum/concurrency(t), least), most))
	if len(ofRanks) <= 1 && neverWait(t) {
		return likely, 0, 0
	}
	return likely, gain(least), gain(most)
}

// workers returns the processes that do a fair part of the calls, by their first calls. That leaves out a parent that
// only looks at a file before and after its workers read it.
func workers(t *record.Trace) []record.Process {
	const fairPart = 0.05
	var longest float64
	for _, p := range t.Processes {
		longest = max(longest, p.HDF5Seconds)
	}
	return slices.DeleteFunc(slices.Clone(t.Processes), func(p record.Process) bool { return p.HDF5Seconds < fairPart*longest })
}

// neverWait reports whether the workers are inside HDF5 nearly all the time from their first call to their last.
// A slower consumer would hold them up between calls, so it is the consumer that waits for them.
func neverWait(t *record.Trace) bool {
	const nearlyAll = 0.8
	var inside, spans float64
	for _, p := range workers(t) {
		inside += p.HDF5Seconds
		spans += p.LastCall - p.FirstCall
	}
	return inside >= nearlyAll*spans
}

// concurrency is the mean number of workers that are between their first call and their last.
func concurrency(t *record.Trace) float64 {
	var sum, union, end float64
	for _, p := range workers(t) {
		sum += p.LastCall - p.FirstCall
		union += max(p.LastCall-max(p.FirstCall, end), 0)
		end = max(end, p.LastCall)
	}
	return max(sum/max(union, 1e-9), 1)
}
