package explain

import (
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/plan"
)

// A scenario is a program, with its file and its library's settings.
type scenario struct {
	setup    model.Setup
	sequence plan.Sequence
	// rewritten says that the file has another layout, of whose chunks the index knows nothing.
	rewritten bool
}

// An outcome is a scenario that was simulated. All get the same effort, so their times compare.
type outcome struct {
	scenario
	model.Prediction
	seconds float64 // at typical prices
}

// A change is something that a user could do about a scenario.
type change func(scenario) (scenario, error)

// A remedy is a change whose gain the model has shown.
type remedy struct {
	before, after *outcome // where its figures come from
	choice        int      // which of the changes that were tried it is
	gain          float64  // how many times as fast it makes the program as it is
	masked        bool     // it gains little until other causes are gone
}

// leastSaving is the share of the time that a remedy must save.
const leastSaving = 0.2

// gains reports whether after saves at least leastSaving of before's time.
func gains(before, after *outcome) bool { return after.seconds < (1-leastSaving)*before.seconds }

// simulate applies some changes to an outcome's scenario, and simulates the result. After an error, which it
// keeps in d.err, it returns the outcome as it is.
func (d *diagnosis) simulate(o *outcome, changes ...change) *outcome {
	s := o.scenario
	for _, apply := range changes {
		if d.err == nil {
			s, d.err = apply(s)
		}
	}
	if d.err != nil {
		return o
	}
	p, err := d.predict(s)
	if err != nil {
		d.err = err
		return o
	}
	return &outcome{scenario: s, Prediction: p, seconds: model.Typical.Seconds(p.Cost)}
}

// remedyBetween returns the remedy that takes one outcome to another, or nil if that gains little. Its gain
// includes the changes that led to before, so its text must ask for those too.
func (d *diagnosis) remedyBetween(before, after *outcome) *remedy {
	if !gains(before, after) || after.seconds >= d.current.seconds {
		return nil
	}
	return &remedy{before: before, after: after, gain: d.current.seconds / after.seconds}
}

// bestRemedy returns the best of some changes, or nil if none gains much. It tries them on base, from
// which other causes are gone, so that a remedy is not named for what those lose. One that is named has the gain that it
// brings the program as it is.
func (d *diagnosis) bestRemedy(base *outcome, changes ...change) *remedy {
	r := &remedy{before: base, after: base}
	for i, apply := range changes {
		if after := d.simulate(base, apply); after.seconds < r.after.seconds {
			r.after = after
			r.choice = i
		}
	}
	if !gains(base, r.after) {
		return nil
	}
	saved := base.seconds - r.after.seconds
	if base != d.current {
		alone := d.simulate(d.current, changes[r.choice])
		saved = min(saved, max(d.current.seconds-alone.seconds, 0))
		r.masked = !gains(d.current, alone)
		if !r.masked {
			r.before = d.current
			r.after = alone
			saved = d.current.seconds - alone.seconds
		}
	}
	r.gain = d.current.seconds / (d.current.seconds - saved)
	return r
}
