package tune

import (
	"math"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/sample"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Shares of the budget.
const (
	fileSearchShare      = 0.09
	cacheSearchShare     = 0.04
	moderateSearchShare  = 0.015 // for each slack
	pipelinePricingShare = 0.08
	lastEntryShare       = 0.58 // once this much is spent, optional proposals get no trial
	usableShare          = 0.93
	overrunShare         = 1.2 // from here on the user is warned
)

// Shares of the time that is left when the screening begins. The final takes the rest, and may
// spend a third of that on building.
const (
	screenBuildShare = 0.42
	screenRunShare   = 0.11
)

const (
	screenRepeats = 2
	maxRepeats    = 12 // of the final
	maxLeaders    = 8
	maxFinalists  = 3 // among the leaders
)

// LeastBudget returns the time, in whole seconds, that the smallest trials of a request take on a
// current machine.
func (q *Request) LeastBudget() time.Duration {
	const (
		fixed       = 1.0
		perPattern  = 0.25
		perPipeline = 0.5
		// Of a filtered chunk, which every trial of the current layout holds whole.
		perByteWritten, perByteRead = 60e-9, 60e-9
		largestTried                = 32 * units.MiB
	)
	patterns := float64(len(q.Accesses))
	seconds := fixed + perPattern*patterns + perPipeline*float64(len(q.Pipelines))
	if len(q.Dataset.Filters) > 0 {
		seconds += float64(min(q.Dataset.ChunkBytes(), largestTried)) * (perByteWritten + perByteRead*patterns)
	}
	return max(time.Duration(math.Ceil(seconds))*time.Second, MinBudget)
}

// A budget is the time that tuning may take, and what each step can afford of it.
type budget struct {
	began    time.Time
	seconds  float64
	progress func(done float64, next string)
}

// spent returns the share that is gone.
func (b budget) spent() float64 { return time.Since(b.began).Seconds() / b.seconds }

// secondsLeft returns the time that remains for measuring.
func (b budget) secondsLeft() float64 { return (usableShare - b.spent()) * b.seconds }

func (b budget) report(next string) { b.progress(b.spent(), next) }

// explainShare returns the share of its usual effort that the explanation gets.
func (b budget) explainShare() float64 { return min(b.seconds/30, 1) }

// effort returns the model's effort for each access of a candidate that will be measured.
func (b budget) effort(accesses int) float64 {
	return min(b.seconds, 60) * price.Quick / float64(accesses)
}

// searchEffort returns the model's effort for each access of a layout in the search.
func (b budget) searchEffort(accesses int) float64 {
	return min(price.Quick, b.effort(accesses)/8)
}

func (b budget) sampleLimits() sample.Limits {
	return sample.Limits{Bytes: int64(min(b.seconds*3, 96) * units.MiB), Grains: int64(b.seconds * 5000)}
}

// leaders returns how many new layouts to screen.
func (b budget) leaders() int { return min(2+int(b.seconds/5), maxLeaders) }

// cacheLeaders returns how many more layouts to screen, each with a cache of its own.
func (b budget) cacheLeaders() int { return 1 + b.leaders()/4 }

// surePipelines returns how many other pipelines to try of those that the program's library has.
func (b budget) surePipelines() int { return 1 + int(b.seconds/5) }

// pluginPipelines returns how many to try of those that need a plugin.
func (b budget) pluginPipelines() int { return min(int(b.seconds/5), 1+int(b.seconds/20)) }

// repeats returns how often to measure the finalists, if one round takes roundSeconds.
func (b budget) repeats(roundSeconds float64) int {
	return min(max(int(b.secondsLeft()/roundSeconds), contest.LeastRepeats), maxRepeats)
}

// finalists returns how many of the leaders go on to the final.
func (b budget) finalists() int { return min(1+b.leaders()/3, maxFinalists) }
