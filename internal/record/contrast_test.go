package record

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestTheFourVerdicts(t *testing.T) {
	base := []float64{100, 200, 400, 800, 400, 100} // a drift that would hide any of these
	for name, c := range map[string]struct {
		ratios  []float64
		margin  float64
		verdict string
		needed  int
	}{
		"equal":                 {[]float64{0.99, 1, 1.01, 1.04, 0.96, 1}, 0, Same, 0},
		"clear but small":       {[]float64{0.97, 0.97, 0.98, 0.96, 0.97, 0.98}, 0, Same, 0},
		"with a small margin":   {[]float64{0.97, 0.97, 0.98, 0.96, 0.97, 0.98}, 0.01, Slower, 0},
		"just below the margin": {[]float64{0.94, 0.97, 0.98, 0.96, 0.97, 0.98}, 0, Slower, 0},
		"just above the margin": {[]float64{1.06, 1.03, 1.02, 1.04, 1.03, 1.02}, 0, Faster, 0},
		"slower":                {[]float64{0.9, 0.8, 0.9, 0.99, 0.9, 0.9}, 0, Slower, 0},
		"faster":                {[]float64{1.1, 1.2, 1.1, 1.01, 3, 1.1}, 0, Faster, 0},
		"one slow repeat":       {[]float64{3.5, 3.4, 3.6, 0.9, 3.5, 3.5}, 0, Unknown, 9},
		"noisy":                 {[]float64{0.9, 1.1, 0.9, 1.1, 1, 1}, 0, Unknown, 51},
		"too few":               {[]float64{3, 3, 3}, 0, Unknown, 6},
	} {
		var values []float64
		for i, ratio := range c.ratios {
			values = append(values, ratio*base[i])
		}
		rec := Record{Method: Method{Margin: c.margin}}
		if got := rec.Contrast(values, base); got.Verdict != c.verdict || got.Needed != c.needed || got.Clear != (got.P <= Alpha) {
			t.Errorf("%s: %+v", name, got)
		}
	}
}

// noises have a median of 1.
var noises = map[string]func(*rand.Rand) float64{
	"log-normal": func(r *rand.Rand) float64 { return math.Exp(0.1 * r.NormFloat64()) },
	"skewed":     func(r *rand.Rand) float64 { return math.Exp(0.15 * (math.Ln2 - r.ExpFloat64())) },
	"stalls": func(r *rand.Rand) float64 {
		if z := r.NormFloat64(); z > -1 {
			return 1 + 0.02*z
		}
		return 0.2 + 0.5*r.Float64()
	},
}

// drifts give the machine's speed at a turn, of which a round has two.
var drifts = map[string]func(r *rand.Rand, turn int, before float64) float64{
	"steady":    func(*rand.Rand, int, float64) float64 { return 1 },
	"slowing":   func(_ *rand.Rand, turn int, _ float64) float64 { return 1 / (1 + 0.03*float64(turn)) },
	"wandering": func(r *rand.Rand, _ int, before float64) float64 { return before * math.Exp(0.05*r.NormFloat64()) },
}

const trials = 2000

// simulate measures two equal cases in rotating order until it is told to stop. It returns in what share of
// the trials the ratio's interval covers the truth, and in what share they are called different.
func simulate(noise, drift string, stops func(a, b []float64) bool) (covered, different float64) {
	r := rand.New(rand.NewPCG(1, 2))
	for range trials {
		var rates [2][]float64
		speed := 1.0
		for turn := 0; turn%2 == 1 || turn == 0 || !stops(rates[0], rates[1]); turn++ {
			speed = drifts[drift](r, turn, speed)
			whose := (turn + turn/2) % 2
			rates[whose] = append(rates[whose], speed*noises[noise](r))
		}
		c := new(Record).Contrast(rates[0], rates[1])
		if *c.Low <= 1 && *c.High >= 1 {
			covered += 1.0 / trials
		}
		if c.Verdict == Slower || c.Verdict == Faster {
			different += 1.0 / trials
		}
	}
	return covered, different
}

func TestRatiosCoverTheTruthAndEqualCasesSeldomDiffer(t *testing.T) {
	rules := map[string]func(a, b []float64) bool{
		"6 repeats":  func(a, _ []float64) bool { return len(a) == 6 },
		"9 repeats":  func(a, _ []float64) bool { return len(a) == 9 },
		"30 repeats": func(a, _ []float64) bool { return len(a) == 30 },
		"until settled": func(a, b []float64) bool {
			return len(a) == 40 || ChecksVerdictsAt(len(a)) && ratioSettled(pairedRatios(a, b), DefaultMargin)
		},
		"until settled within 15%": func(a, b []float64) bool {
			return len(a) == 40 || ChecksVerdictsAt(len(a)) && ratioSettled(pairedRatios(a, b), 0.15)
		},
		"precision": func(a, b []float64) bool {
			return len(a) == 100 || ChecksPrecisionAt(len(a)) && Precise(pairedRatios(a, b), 0.2)
		},
	}
	for noise := range noises {
		for drift := range drifts {
			for name, rule := range rules {
				covered, different := simulate(noise, drift, rule)
				t.Logf("%s, %s, %s: %.1f%% covered, %.1f%% different", noise, drift, name, 100*covered, 100*different)
				if covered < 0.93 || different > 0.05 {
					t.Fail()
				}
			}
		}
	}
}

func TestStoppingAtAPrecisionKeepsARatesCoverage(t *testing.T) {
	for name, noise := range noises {
		for _, precision := range []float64{0.05, 0.1, 0.2} {
			r := rand.New(rand.NewPCG(3, 4))
			covered := 0
			for range trials / 2 {
				var rates []float64
				for !ChecksPrecisionAt(len(rates)) || !Precise(rates, precision) {
					rates = append(rates, noise(r))
				}
				e := Estimated(rates)
				if *e.Low <= 1 && *e.High >= 1 {
					covered++
				}
				if e.Width() > precision {
					t.Fatalf("%s stops at a width of %v", name, e.Width())
				}
			}
			t.Logf("%s, to %v: %d of %d covered", name, precision, covered, trials/2)
			if covered < 0.93*trials/2 {
				t.Fail()
			}
		}
	}
}

func TestTheIntervalOfAMedianIsBetweenTwoRanks(t *testing.T) {
	for n, low := range map[int]float64{6: 1, 9: 2, 12: 3, 20: 6} {
		var values []float64
		for i := n; i > 0; i-- {
			values = append(values, float64(i))
		}
		e := Estimated(values)
		if e.Median != float64(n+1)/2 || *e.Low != low || *e.High != float64(n+1)-low {
			t.Errorf("1 to %d: %v, from %v to %v", n, e.Median, *e.Low, *e.High)
		}
	}
}

// The expected values are those of SciPy's trim_mean and t.ppf(0.985, 5), with the variance of mstats.winsorize.
func TestManyRatiosAreSummarisedByTheirMiddleHalf(t *testing.T) {
	var ratios []float64
	for _, log := range []float64{-0.213, -0.052, -0.011, 0.023, 0.041, 0.067, 0.074, 0.098, 0.119, 0.146, 0.187, 0.902} {
		ratios = append(ratios, math.Exp(log))
	}
	c := new(Record).contrastOf(ratios)
	for i, got := range []float64{math.Log(c.Ratio), math.Log(*c.Low), math.Log(*c.High)} {
		if want := []float64{0.0703333, -0.0073645, 0.1480312}[i]; math.Abs(got-want) > 1e-6 {
			t.Errorf("got %v, want %v", got, want)
		}
	}
}
