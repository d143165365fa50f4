package benchmarks

import (
	"math"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A tool does some work once, and returns its figures.
type tool func() []float64

// A series has one value for each round.
type series []float64

// inRounds runs each tool once in each round, in rotating order. It returns the series of each tool's figures.
func inRounds(rounds int, tools ...tool) [][]series {
	all := make([][]series, len(tools))
	for round := range rounds {
		for turn := range tools {
			i := (turn + round) % len(tools)
			if round%2 == 1 && len(tools) > 2 { // so that none always follows the same other
				i = len(tools) - 1 - i
			}
			figures := tools[i]()
			if round == 0 {
				all[i] = make([]series, len(figures))
			}
			for f, value := range figures {
				all[i][f] = append(all[i][f], value)
			}
		}
	}
	return all
}

// timeInRounds is inRounds for tools that have one figure each.
func timeInRounds(rounds int, timers ...func() float64) (all []series) {
	var tools []tool
	for _, timer := range timers {
		tools = append(tools, func() []float64 { return []float64{timer()} })
	}
	for _, figures := range inRounds(rounds, tools...) {
		all = append(all, figures[0])
	}
	return all
}

// over returns the ratio of two series in each round.
func (s series) over(b testing.TB, base series) (ratios series) {
	b.Helper()
	for round := range s {
		ratios = append(ratios, ratio(b, s[round], base[round]))
	}
	return ratios
}

// overNext returns the ratio of each round to the next. It is a control that takes no further runs.
func (s series) overNext(b testing.TB) series {
	b.Helper()
	return s.over(b, slices.Concat(s[1:], s[:1]))
}

// constant returns a series as long as s, in which every round has the given value.
func (s series) constant(value float64) series { return slices.Repeat(series{value}, len(s)) }

// A comparison sets our tools against a peer on the same work. The peer runs twice in each round, and its ratio to
// itself is the control.
type comparison struct {
	figures []string // what a tool returns, in order
	peer    tool
	ours    []namedTool
}

type namedTool struct {
	prefix string // of its figures' names
	tool
}

// peerRatios holds the ratios to the peer's figures, under a tool's prefix and the figure's name.
type peerRatios map[string]series

// control is the prefix of the peer's ratios to itself.
const control = "control-"

// run measures the tools in the given number of rounds.
func (c comparison) run(b *testing.B, rounds int) peerRatios {
	named := append(slices.Clone(c.ours), namedTool{control, c.peer})
	var tools []tool
	for _, t := range named {
		tools = append(tools, t.tool)
	}
	results := inRounds(rounds, append(tools, c.peer)...)
	ratios := peerRatios{}
	for f, figure := range c.figures {
		peer := results[len(named)][f]
		b.Logf("the peer's %s: %s", figure, withInterval(record.Estimated(peer)))
		for i, t := range named {
			ratios[t.prefix+figure] = results[i][f].over(b, peer)
		}
	}
	return ratios
}

// hold holds one tool's ratio against a target.
func (r peerRatios) hold(b reporter, prefix, figure string, t target) {
	b.Helper()
	controlled(r[prefix+figure], r[control+figure]).hold(b, prefix+figure, t)
}

// atLeast runs the comparison, and holds every ratio against one target.
func (c comparison) atLeast(b *testing.B, lowest float64) peerRatios {
	ratios := c.run(b, pairs)
	for _, t := range c.ours {
		for _, figure := range c.figures {
			ratios.hold(b, t.prefix, figure, noLessThan(lowest))
		}
	}
	return ratios
}

// lasting returns the size, a multiple of unit, that takes the given seconds at the highest of the rates.
// It has a margin for a probe that was slow.
func lasting(seconds float64, rates []float64, unit int) int {
	return int(math.Ceil(1.1*seconds*slices.Max(rates)/float64(unit))) * unit
}

func TestEachToolGoesFirstInTurn(t *testing.T) {
	var turn float64
	next := func() float64 {
		turn++
		return turn
	}
	got := timeInRounds(3, next, next)
	if !slices.Equal(got[0], series{1, 4, 5}) || !slices.Equal(got[1], series{2, 3, 6}) {
		t.Errorf("the tools had the turns %v", got)
	}
}
