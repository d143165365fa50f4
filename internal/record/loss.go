package record

import "errors"

// A Loss is the time that a phase takes beyond its POSIX baseline, split by where it goes.
type Loss struct {
	Contrast
	Seconds float64           // in one repeat
	Shares  map[Cause]float64 // of LibraryCPU, ExtraIO and KernelOrDevice; they add up to 1

	Own, Base Traffic // the system calls of the phase and of its baseline

	// MostlyFromStorage says that most of ExtraIO is the wait for more bytes from storage. The system calls need not
	// show those, as when each read straddles two pages.
	MostlyFromStorage bool
}

// LossCauses are the parts of a Loss.
var LossCauses = []Cause{LibraryCPU, ExtraIO, KernelOrDevice}

// systemCallSeconds is about what a read or write system call costs apart from its bytes.
const systemCallSeconds = 1e-6

// Loss returns the loss of a phase, or nil unless it goes through HDF5 and is clearly slower than its baseline.
func (r *Record) Loss(c *Case, phase int) *Loss {
	versus := r.VersusPOSIX(c, phase)
	if !c.HDF5() || versus == nil || versus.Verdict != Slower {
		return nil
	}
	own, base := c.Phase(phase), r.Cases[c.Baseline].Phase(phase)
	ownSummary, baseSummary := own.Summary(), base.Summary()
	rounds := min(len(ownSummary.Seconds), len(baseSummary.Seconds))
	baseSeconds := Median(baseSummary.Seconds[:rounds])
	// With a duration both take as long, so the times are scaled to the baseline's amount of work.
	scale := float64(baseSummary.Bytes) / float64(max(ownSummary.Bytes, 1))
	loss := &Loss{Contrast: *versus, Seconds: baseSeconds * (1/versus.Ratio - 1), Own: ownSummary.OS, Base: baseSummary.OS}

	ownUser, _ := own.meanCPU(rounds)
	baseUser, baseSystem := base.meanCPU(rounds)
	library := min(max(scale*ownUser-baseUser, 0), loss.Seconds)

	// The extra traffic is priced as the baseline's is: bytes through the kernel by its time there, and bytes
	// from storage by its waiting.
	excess := func(own, base int64) float64 { return max(scale*float64(own)-float64(base), 0) }
	extra := excess(loss.Own.Calls(), loss.Base.Calls()) * systemCallSeconds / float64(c.Workers)
	extra += baseSystem * excess(loss.Own.Bytes(), loss.Base.Bytes()) / float64(max(loss.Base.Bytes(), 1))
	waiting := max(baseSeconds-baseUser-baseSystem, 0)
	fromStorage := waiting * excess(loss.Own.StorageReadBytes, loss.Base.StorageReadBytes) / float64(max(baseSummary.Bytes, 1))
	loss.MostlyFromStorage = fromStorage > extra
	extra = min(extra+fromStorage, loss.Seconds-library)

	loss.Shares = map[Cause]float64{
		LibraryCPU: library / loss.Seconds, ExtraIO: extra / loss.Seconds,
		KernelOrDevice: (loss.Seconds - library - extra) / loss.Seconds,
	}
	return loss
}

// MainCause returns the part that takes the most time.
func (l *Loss) MainCause() (main Cause) {
	for _, cause := range LossCauses {
		if l.Shares[cause] > l.Shares[main] {
			main = cause
		}
	}
	return main
}

// meanCPU returns a worker's processor time in the first rounds. It takes means, since the kernel may divide the
// time between program and kernel by sampling, which gives a short phase all or nothing.
func (p *Phase) meanCPU(rounds int) (user, system float64) {
	var count float64
	for _, workers := range p.Repeats()[:rounds] {
		for _, o := range workers {
			user += o.UserSeconds
			system += o.SystemSeconds
			count++
		}
	}
	return user / count, system / count
}

// Calls returns the number of read and write calls.
func (t Traffic) Calls() int64 { return t.ReadCalls + t.WriteCalls }

// Bytes returns the bytes that were read and written.
func (t Traffic) Bytes() int64 { return t.ReadBytes + t.WrittenBytes }

// LeastLossForWhy is the least share of POSIX's rate that a phase must lose for --why to try settings on it.
const LeastLossForWhy = 0.08

// A Remedy is settings of the library that were tried on a case, and made a phase that loses to POSIX faster.
type Remedy struct {
	Case    int               `json:"case" doc:"The row in /cases"`
	Phase   int               `json:"phase" doc:"The phase that it helps, from 0"`
	Changes map[string]string `json:"changes" table:"remedy_settings" doc:"A setting that differs from the case's"`
	Rounds  []RemedyRound     `json:"-" table:"remedy_rounds" doc:"A phase in one of the fresh rounds that confirmed it"`
}

// A RemedyRound is one measurement of a Remedy's gain.
type RemedyRound struct {
	Phase int     `json:"phase" doc:"The phase, from 0"`
	Ratio float64 `json:"ratio" doc:"The rate with the settings over the rate without"`
}

// Gain returns how a remedy changes the rate of a phase of its case.
func (r *Record) Gain(remedy Remedy, phase int) Contrast {
	var ratios []float64
	for _, round := range remedy.Rounds {
		if round.Phase == phase {
			ratios = append(ratios, round.Ratio)
		}
	}
	return r.contrastOf(ratios)
}

// Remedies returns those for a phase of a case.
func (r *Record) Remedies(c *Case, phase int) (remedies []Remedy) {
	run := SectionOf[Run](r)
	if run == nil {
		return nil
	}
	for _, remedy := range run.Remedies {
		if &r.Cases[remedy.Case] == c && remedy.Phase == phase {
			remedies = append(remedies, remedy)
		}
	}
	return remedies
}

// Validate implements Section.
func (run *Run) Validate(r *Record) error {
	for _, remedy := range run.Remedies {
		if remedy.Case < 0 || remedy.Case >= len(r.Cases) || remedy.Phase < 0 || r.Cases[remedy.Case].Phase(remedy.Phase) == nil {
			return errors.New("a remedy is for no measured phase")
		}
		for _, round := range remedy.Rounds {
			if round.Ratio <= 0 {
				return errors.New("a remedy has an impossible gain")
			}
		}
	}
	return nil
}
