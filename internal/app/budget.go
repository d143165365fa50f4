package app

import (
	"cmp"
	"fmt"
	"time"
)

// The default time for tuning the first dataset, and what each further one adds to it.
const (
	firstBudget   = 30 * time.Second
	furtherBudget = 10 * time.Second
)

// A Budget is the time that tuning may take. The default is raised to what the work needs; a given one is not.
type Budget struct {
	Total time.Duration // if it is not Given, 0 or another default
	Given bool
}

// divide returns a time for each dataset. Each gets the least that it needs, and a share of the rest in the
// proportions of the defaults.
func (b Budget) divide(least []time.Duration) ([]time.Duration, error) {
	var needed time.Duration
	for _, duration := range least {
		needed += duration
	}
	usual := firstBudget + time.Duration(len(least)-1)*furtherBudget
	if !b.Given {
		b.Total = max(cmp.Or(b.Total, usual), needed)
	}
	if b.Total < needed {
		return nil, Blame("budget", b.Total.String(), fmt.Errorf("that is too short to measure anything; give at least %v", needed))
	}
	budgets := make([]time.Duration, len(least))
	for i := range budgets {
		share := furtherBudget
		if i == 0 {
			share = firstBudget
		}
		budgets[i] = least[i] + time.Duration(float64(b.Total-needed)*(float64(share)/float64(usual)))
	}
	return budgets, nil
}
