package rerun

import (
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

const (
	leastGain = 1.05 // of advice
	// The final ends early once each gain's interval is at most this share of it.
	enoughWidth = 0.2
)

// final measures the finalists and the program as it is in fresh rounds, so that no luck in the screening enters the
// promise. It gives a role to each finalist that is clearly faster.
func (c *contest) final(ctx context.Context, finalists []*candidate) error {
	for round := range mostRounds {
		finalists = slices.DeleteFunc(finalists, func(one *candidate) bool { return one.Excluded != "" })
		field := append(slices.Clone(finalists), c.current)
		var seconds float64
		for _, one := range field {
			seconds += one.screened()
		}
		if len(finalists) == 0 || round > 0 && (c.settled(finalists) || !c.affordsRuns(len(field), seconds, 0)) {
			break
		}
		if round%2 == 0 && round > 0 { // so that a drift does not favour one side
			slices.Reverse(field)
		}
		for _, one := range field {
			t, err := c.run(ctx, one)
			if err != nil {
				return err
			}
			if t != nil {
				one.Seconds = append(one.Seconds, t.Seconds)
			}
		}
	}
	for _, one := range finalists {
		if err := c.checkOutput(ctx, one); err != nil {
			return err
		}
		c.award(one)
	}
	return nil
}

func (c *contest) settled(finalists []*candidate) bool {
	return !slices.ContainsFunc(finalists, func(one *candidate) bool {
		return len(one.Seconds) < record.MinRepeats || one.Gain(&c.current.Rerun).Width() > enoughWidth
	})
}

// award makes a finalist advice if its whole spread shows a gain.
func (c *contest) award(one *candidate) {
	if one.Excluded != "" {
		return
	}
	switch gain := one.Gain(&c.current.Rerun); {
	case gain.Median < leastGain || *gain.Low <= 1:
	case one.files != nil:
		one.Role = record.Rechunk
	default:
		one.Role = record.NoRewrite
	}
}
