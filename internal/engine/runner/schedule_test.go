package runner

import (
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func TestAPrecisionRepeatsUntilItIsReachedOrTheBudgetEnds(t *testing.T) {
	now := ticking(t)
	for name, c := range map[string]struct {
		least, noisy, repeats int
		budget                time.Duration
		warns                 bool
	}{
		"steady":          {1, 0, 12, time.Hour, false},
		"at least 20":     {20, 0, 22, time.Hour, false},
		"noisy at first":  {1, 4, 22, time.Hour, false},
		"noisy for ever":  {1, 1000, 20, 31 * time.Second, true},
		"too short a one": {1, 0, 3, 3 * time.Second, true},
	} {
		target, writes := inMemory("a"), 0
		target.hook = func(store storeFunc, _ int, s storage.Selection, p []byte) error {
			writes++
			*now += time.Second
			if writes <= c.noisy && (c.noisy < 10 || writes%2 == 0) {
				*now += time.Second
			}
			return store(s, p)
		}
		rec := measure(t, Method{Repeats: c.least, Precision: 0.05, Budget: c.budget}, writeAlone(t, target, ":,:"))
		warned := strings.Contains(strings.Join(rec.Warnings, ""), "--precision 5% was not reached")
		if got := len(rec.Cases[0].Phases[0].Observations); got != c.repeats || rec.Method.Repeats != got || warned != c.warns {
			t.Errorf("%s: %d repeats, and %q", name, got, rec.Warnings)
		}
	}
}

// timed returns a case whose nth write takes the seconds that the function gives, and adds its name to order.
func timed(t *testing.T, now *time.Duration, order *[]string, name string, seconds func(n int) float64) Case {
	target, writes := inMemory(name), 0
	if name != "posix" {
		target.traits.Baseline = "posix"
	}
	target.hook = func(store storeFunc, _ int, s storage.Selection, p []byte) error {
		writes++
		*order = append(*order, name)
		*now += time.Duration(seconds(writes) * float64(time.Second))
		return store(s, p)
	}
	return writeAlone(t, target, ":,:")
}

func TestABudgetGoesToTheCasesThatAreNotSettled(t *testing.T) {
	now := ticking(t)
	steady := func(seconds float64) func(int) float64 { return func(int) float64 { return seconds } }
	noisy := func(n int) float64 { return []float64{0.5, 1.5}[n%2] }
	wild := func(n int) float64 { return math.Exp(3 * math.Sin(float64(n))) }
	for name, c := range map[string]struct {
		last    func(int) float64
		budget  time.Duration
		repeats []int
		remark  string
	}{
		"all settle":       {steady(1.01), time.Hour, []int{8, 8, 8}, ""},
		"one stays noisy":  {noisy, 61 * time.Second, []int{20, 8, 20}, ""},
		"short repeats":    {wild, time.Hour, []int{maxSettlingRepeats, 8, maxSettlingRepeats}, ""},
		"slow storage":     {steady(1), 13 * time.Second, []int{3, 3, 3}, "give --budget 29s"},
		"a small overrun":  {steady(1), 25 * time.Second, []int{6, 6, 6}, ""},
		"one round at all": {steady(1), time.Second, []int{1, 1, 1}, "no room for a warm-up"},
	} {
		var order []string
		began := *now
		rec := measure(t, Method{Repeats: 1, WarmUp: true, Budget: c.budget},
			timed(t, now, &order, "posix", steady(1)), timed(t, now, &order, "slow", steady(2)), timed(t, now, &order, "last", c.last))
		var repeats []int
		for _, row := range rec.Cases {
			repeats = append(repeats, len(row.Phases[0].Observations))
		}
		remarks := strings.Join(append(rec.Warnings, rec.Notes...), " ")
		allowed := max(c.budget, 4*time.Second)
		if repeats[0] == record.MinRepeats {
			allowed += c.budget / overrunDivisor
		}
		if !slices.Equal(repeats, c.repeats) || !strings.Contains(remarks, c.remark) || *now-began > allowed {
			t.Errorf("%s: %v repeats in %v, and %q", name, repeats, *now-began, remarks)
		}
	}
}

func TestCasesLieOnBothSidesOfTheirBaselineInChangingOrder(t *testing.T) {
	now := ticking(t)
	var order []string
	var cases []Case
	for _, name := range []string{"posix", "a", "b", "c", "d"} {
		cases = append(cases, timed(t, now, &order, name, func(int) float64 { return 1 }))
	}
	measure(t, Method{Repeats: 20}, cases...)
	before := map[string]bool{}
	for round := range slices.Chunk(order, len(cases)) {
		if round[2] != "posix" {
			t.Fatalf("a round is %q", round)
		}
		before[round[1]] = true
	}
	if len(before) != 4 {
		t.Errorf("only %v ever come just before the baseline", before)
	}
}
