package cf

import (
	"errors"
	"fmt"
	"math/big"
	"slices"
)

// A Span sums up the coordinate of one input, in a size that does not grow with its length.
// The zero Span is that of an input with no values.
type Span struct {
	variable  Variable // only its type, units and calendar
	low, high *big.Rat
	lowStep   *big.Rat // from the lowest value to the next, or nil if there is only one
	highStep  *big.Rat
	direction int // 1 if the values rise, -1 if they fall, and 0 if there is only one
}

// ErrNoCoordinate says that a variable's values give no order: they are not numbers, or all of them are missing.
var ErrNoCoordinate = errors.New("the coordinate holds no valid number")

// SpanOf takes all stored values of one input's coordinate, and skips those that are missing.
func SpanOf(v Variable, values []byte) (Span, error) {
	if !isNumber(v.Type) || !isFinite(v.scale()) || !isFinite(v.offset()) {
		return Span{}, ErrNoCoordinate
	}
	if len(values) == 0 {
		return Span{}, nil
	}
	t := v.readType()
	missing := v.markers()
	compare := func(a, b uint64) int { return compareWords(t, a, b) }
	var first, last uint64
	var extremes []uint64 // the two lowest and the two highest values so far, in rising order
	for i := range len(values) / int(t.Size) {
		word := load(t, values, i)
		if missing.match(word) || isNotATime(t, word) {
			continue
		}
		if extremes == nil {
			first = word
		}
		last = word
		if at, found := slices.BinarySearchFunc(extremes, word, compare); !found {
			extremes = slices.Insert(extremes, at, word)
		}
		if len(extremes) > 4 {
			extremes = slices.Delete(extremes, 2, 3)
		}
	}
	if extremes == nil {
		return Span{}, ErrNoCoordinate
	}
	return newSpan(v, extremes, compare(last, first)), nil
}

func newSpan(v Variable, extremes []uint64, direction int) Span {
	scale := new(big.Rat).SetFloat64(v.scale())
	offset := new(big.Rat).SetFloat64(v.offset())
	var values []*big.Rat
	for _, word := range extremes {
		x := ratOf(v.readType(), word)
		values = append(values, x.Add(x.Mul(x, scale), offset))
	}
	slices.SortFunc(values, (*big.Rat).Cmp)
	n := len(values)
	s := Span{low: values[0], high: values[n-1], direction: direction * scale.Sign()}
	if n > 1 {
		s.lowStep = new(big.Rat).Sub(values[1], values[0])
		s.highStep = new(big.Rat).Sub(values[n-1], values[n-2])
	}
	s.variable = Variable{Type: v.Type}.AsBoundsOf(v)
	return s
}

// in returns the span in the units of another variable.
func (s Span) in(first Variable) (Span, error) {
	rebase, err := needsRebasing(first, s.variable)
	if err != nil || !rebase {
		return s, err
	}
	r, err := newRebasing(s.variable, first)
	if err != nil {
		return s, err
	}
	for _, x := range []**big.Rat{&s.low, &s.high, &s.lowStep, &s.highStep} {
		if *x != nil {
			*x = new(big.Rat).Mul(*x, r.scale)
		}
	}
	s.low.Add(s.low, r.shift)
	s.high.Add(s.high, r.shift)
	return s, nil
}

// A Conflict says why two inputs have no order. First and Second are indices of the spans.
type Conflict struct {
	First, Second int
	Err           error // a *Difference, or an error that wraps ErrOverlap or ErrDirection
}

func (c *Conflict) Error() string { return c.Err.Error() }
func (c *Conflict) Unwrap() error { return c.Err }

// These are the reasons for a Conflict, besides a Difference.
var (
	ErrOverlap   = errors.New("its values overlap")
	ErrDirection = errors.New("its values rise in one and fall in the other")
)

// A Gap lies between two inputs that are neighbours in the order. Before and After are indices of the spans.
type Gap struct {
	Before, After int
	Steps         float64 // the distance between the two, in the coordinate's usual steps, where 1 would be no gap
}

// gapSteps is the least distance that counts as a gap. The longest month is 1.11 times the shortest.
const gapSteps = 1.5

// Order returns the indices of the spans in the order of their coordinates, which falls if the values within the inputs
// do. Inputs without values come last. Its error is a *Conflict.
func Order(spans []Span) (order []int, gaps []Gap, err error) {
	spans = slices.Clone(spans)
	var empty []int
	directed := -1 // the first span that has a direction
	for i, s := range spans {
		if s.low == nil {
			empty = append(empty, i)
			continue
		}
		order = append(order, i)
		spans[i], err = s.in(spans[order[0]].variable)
		if err != nil {
			return nil, nil, &Conflict{order[0], i, err}
		}
		if s.direction != 0 && directed < 0 {
			directed = i
		}
		if s.direction != 0 && s.direction != spans[directed].direction {
			return nil, nil, &Conflict{directed, i, ErrDirection}
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return spans[a].low.Cmp(spans[b].low) })
	for k := 1; k < len(order); k++ {
		a, b := spans[order[k-1]], spans[order[k]]
		if a.high.Cmp(b.low) >= 0 {
			units := spans[slices.Min(order)].variable.text("units")
			return nil, nil, &Conflict{order[k-1], order[k], overlap(a, b, units)}
		}
	}
	gaps = findGaps(spans, order)
	if directed >= 0 && spans[directed].direction < 0 {
		slices.Reverse(order)
		slices.Reverse(gaps)
		for i, g := range gaps {
			gaps[i] = Gap{g.After, g.Before, g.Steps}
		}
	}
	return append(order, empty...), gaps, nil
}

func overlap(a, b Span, units string) error {
	if units != "" {
		units = " " + units
	}
	return fmt.Errorf("%w: they are %.15g to %.15g in the first, and %.15g to %.15g%s in the second",
		ErrOverlap, approximate(a.low), approximate(a.high), approximate(b.low), approximate(b.high), units)
}

func approximate(x *big.Rat) float64 {
	if x == nil {
		return 0
	}
	f, _ := x.Float64()
	return f
}

// findGaps takes a rising order. The usual step is the larger of those beside the boundary, since a coordinate may be
// uneven. Between inputs of one value each, it is the median distance between inputs.
func findGaps(spans []Span, order []int) []Gap {
	var distances []float64
	for k := 1; k < len(order); k++ {
		distances = append(distances, approximate(new(big.Rat).Sub(spans[order[k]].low, spans[order[k-1]].high)))
	}
	sorted := slices.Sorted(slices.Values(distances))
	var gaps []Gap
	for k, distance := range distances {
		before, after := order[k], order[k+1]
		step := max(approximate(spans[before].highStep), approximate(spans[after].lowStep))
		if step == 0 {
			step = sorted[(len(sorted)-1)/2]
		}
		if distance > gapSteps*step {
			gaps = append(gaps, Gap{before, after, distance / step})
		}
	}
	return gaps
}
