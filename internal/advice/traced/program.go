package traced

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// Promise gives the advice of each tuning the whole program's gain. The tunings are those of the studies, in order.
// Advice for datasets that the program creates is summed up apart, since no rewrite brings it about.
func Promise(studies []*Study, tunings []*record.Record) {
	for i, rec := range tunings {
		for _, role := range record.AdviceRoles {
			c := rec.Candidate(role)
			if c == nil {
				continue
			}
			t := studies[i].trace
			saved := make([]float64, len(t.Processes))
			for k, other := range tunings {
				if studies[k].Traced().Created == studies[i].Traced().Created {
					studies[k].addSavings(saved, other, role)
				}
			}
			c.Program, c.ProgramLow, c.ProgramHigh = speedup(t, saved)
			c.ProgramBasis = record.ModelledBasis
		}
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
	kept := transferSeconds(rec, c) / transferSeconds(rec, rec.Candidate(record.Current))
	for _, d := range s.group {
		seconds := (d.Seconds - d.OpenSeconds) * (1 - kept)
		if c.KeepOpen {
			file := s.trace.File(d)
			seconds += d.OpenSeconds * float64(d.DatasetReopens+d.FileReopens) / float64(max(d.Opens, 1))
			seconds += file.OpenSeconds * s.shareOfReopens(d) / float64(max(file.Opens, 1))
		}
		for _, sequence := range d.Sequences {
			saved[sequence.Process] += seconds * sequence.Seconds / d.Seconds
		}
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

// speedup returns the whole program's gain if each process saves the given seconds in its calls. A parallel program
// also gets the least and the most that it may be, since the trace does not show who waits for whom.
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
	most := t.HDF5Seconds * sum / busy
	least := min(sum, 0) // workers may be hidden behind the main loop
	if len(ofRanks) > 1 {
		least = slices.Min(ofRanks)
	}
	least = min(least, most)
	return gain(min(max(sum/concurrency(t), least), most)), gain(least), gain(most)
}

// concurrency is the mean number of processes that are between their first call and their last.
func concurrency(t *record.Trace) float64 {
	var sum, union, end float64
	for _, p := range t.Processes { // by their first calls
		sum += p.LastCall - p.FirstCall
		union += max(p.LastCall-max(p.FirstCall, end), 0)
		end = max(end, p.LastCall)
	}
	return max(sum/max(union, 1e-9), 1)
}
