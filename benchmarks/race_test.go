package benchmarks

import (
	"math"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A race is a comparison with a peer on the same work. The peer runs twice in each round, so that its
// ratio to itself shows what the machine's noise alone makes of a ratio.
type race struct {
	figures []string // what a tool returns, in order
	peer    tool
	ours    []entrant
}

// A tool does the work once.
type tool func() []float64

type entrant struct {
	prefix string // of its figures' names
	tool
}

// A course holds ratios to the peer's figure, one for each round, by the figure's name.
type course map[string][]float64

const control = "control-"

// run is runRounds with the usual number of rounds.
func (r race) run(b *testing.B) course { return r.runRounds(b, pairs) }

// runRounds takes the tools through the rounds in rotating order.
func (r race) runRounds(b *testing.B, rounds int) course {
	field := append(slices.Clone(r.ours), entrant{control, r.peer}, entrant{"", r.peer})
	ratios := course{}
	levels := course{}
	for round := range rounds {
		results := make([][]float64, len(field))
		for turn := range field {
			i := (turn + round) % len(field)
			if round%2 == 1 { // so that none always follows the same other
				i = len(field) - 1 - i
			}
			results[i] = field[i].tool()
		}
		base := results[len(field)-1]
		for f, figure := range r.figures {
			levels[figure] = append(levels[figure], base[f])
			for i, e := range field[:len(field)-1] {
				ratios[e.prefix+figure] = append(ratios[e.prefix+figure], ratio(b, results[i][f], base[f]))
			}
		}
	}
	b.ReportMetric(0, "ns/op")
	for _, figure := range r.figures {
		b.ReportMetric(record.Estimated(levels[figure]).Median, "peer-"+figure)
	}
	return ratios
}

// hold reports a ratio beside its control, and fails if its 95% interval lies wholly outside lowest to highest.
func (c course) hold(b reporter, prefix, figure string, lowest, highest float64) {
	b.Helper()
	ours, noise := record.Estimated(c[prefix+figure]), record.Estimated(c[control+figure])
	if ours.Low == nil {
		b.Errorf("%s%s has no interval; PAIRS must be at least %d", prefix, figure, record.MinRepeats)
		return
	}
	b.ReportMetric(ours.Median, prefix+figure+"-ratio")
	b.Logf("%s%s: %.3f (%.3f to %.3f); the peer against itself %.3f (%.3f to %.3f)",
		prefix, figure, ours.Median, *ours.Low, *ours.High, noise.Median, *noise.Low, *noise.High)
	if !(*ours.High >= lowest && *ours.Low <= highest) {
		b.Errorf("%s%s misses its target, %.2f to %.2f", prefix, figure, lowest, highest)
	}
}

// atLeast runs the race, and holds every figure against one target.
func (r race) atLeast(b *testing.B, target float64) course {
	c := r.run(b)
	for _, e := range r.ours {
		for _, figure := range r.figures {
			c.hold(b, e.prefix, figure, target, math.Inf(1))
		}
	}
	return c
}

// lasting returns the size, a multiple of unit, at which the fastest of a tool's rates a second takes so long.
// It has a margin for a probe that was slow.
func lasting(seconds float64, rates []float64, unit int) int {
	return int(math.Ceil(1.1*seconds*slices.Max(rates)/float64(unit))) * unit
}

func (*failureCount) Logf(string, ...any) {}

func TestARatioFailsOnlyWhenItsIntervalMisses(t *testing.T) {
	for failures, samples := range [][][]float64{
		{{1, 1, 1, 1, 1, 1}, {0.8, 0.8, 0.9, 0.9, 0.9, 0.96}},
		{{0.8, 0.8, 0.9, 0.9, 0.9, 0.94}, {1, 1, 1}, {1.2, 1.2, 1.2, 1.2, 1.2, 1.2}},
	} {
		for _, ratios := range samples {
			f := &failureCount{TB: t}
			course{"x": ratios, control + "x": ratios}.hold(f, "", "x", 0.95, 1.1)
			if f.n != failures {
				t.Errorf("%v fails %d times", ratios, f.n)
			}
		}
	}
}
