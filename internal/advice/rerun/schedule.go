package rerun

import (
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Numbers of runs.
const (
	referenceRuns  = 2 // on the program's own files, before any candidate
	confirmingRuns = 2 // more of those, before a change in the output is believed
	screeningRuns  = 3 // of a layout at most, before the final
	mostLayouts    = 6
	mostRounds     = 12

	// leastRuns are the reference runs, one candidate's screening, and one round.
	leastRuns = referenceRuns + 1 + 2
	// mostRuns holds whatever the budget.
	mostRuns = 45
)

// rewriteRate is a cautious guess of how many bytes of a file rechunk rewrites and verifies in a second.
const rewriteRate = 20 * units.MiB

// A Schedule is how long the runs may take, and how many they may be.
type Schedule struct {
	BudgetSeconds float64
	MostRuns      int
}

// LeastTime returns the time that the fewest runs need, for a program that takes seconds and has files of fileBytes.
func LeastTime(seconds float64, fileBytes int64) time.Duration {
	return time.Duration(1+leastRuns*seconds+float64(fileBytes)/rewriteRate) * time.Second
}

// NewSchedule returns the schedule for a budget of at least LeastTime. A run on a good layout may take almost no time,
// so it allows twice as many runs as would fit at the program's present speed.
func NewSchedule(budget time.Duration, seconds float64) Schedule {
	runs := min(2*budget.Seconds()/seconds, mostRuns)
	return Schedule{BudgetSeconds: budget.Seconds(), MostRuns: max(int(runs), leastRuns+1)}
}

// affords reports whether one more run may be made, which with its preparation takes seconds. It leaves reserve for
// the final.
func (c *contest) affords(seconds, reserve float64) bool {
	runs := 1
	if reserve > 0 {
		runs += min(3*record.MinRepeats, c.MostRuns/2)
	}
	return c.affordsRuns(runs, seconds, reserve)
}

// affordsRuns keeps one run and its time for the last, which is on the program's own files.
func (c *contest) affordsRuns(runs int, seconds, reserve float64) bool {
	return c.runs+runs < c.MostRuns && c.bench.Elapsed()+seconds+reserve+c.current.screened() <= c.BudgetSeconds
}

// finalSeconds returns the time to keep for the final: enough for an interval, but no more than half of the budget.
func (c *contest) finalSeconds() float64 {
	round := 2 * c.current.screened()
	if c.leader != nil {
		round = c.current.screened() + c.leader.screened()
	}
	return max(min(record.MinRepeats*round, c.BudgetSeconds/2), round)
}

// limitSeconds returns the time after which a run is stopped. A candidate that takes so long cannot win, and the
// program as it is must have hung. The margins are for a machine that has become busy.
func (c *contest) limitSeconds(current bool) float64 {
	slowest := c.Trace.Seconds
	for _, seconds := range c.current.FirstSeconds {
		slowest = max(slowest, seconds)
	}
	if current {
		return 5*slowest + 60
	}
	return 2*slowest + 10
}
