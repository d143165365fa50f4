package beff

import (
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A timeModel predicts how long loops take, from the size that was measured before. Its times are seconds for
// one repetition.
type timeModel struct {
	emptyWall    float64   // of all cells with the shortest loop, untimed work included
	empty        []float64 // by cell: the timed part of a loop that moves next to nothing
	perIteration []float64 // by cell: the timed part of one iteration at size
	size         int64
	perByte      float64 // the timed part of moving one more byte
	overhead     float64 // wall time over timed time, beyond the empty loops
}

// meanSeconds returns the mean time of a case's phases, and its loop length.
func meanSeconds(c *record.Case) (seconds float64, loop int64) {
	for _, p := range c.Phases {
		for _, s := range p.Summary().Seconds {
			seconds += s * float64(c.Workers) / float64(len(p.Observations))
		}
	}
	return seconds, c.Phases[0].Observations[0].Transfers
}

// calibrate measures empty loops, short ones and large transfers, none of which is recorded.
func (b *run) calibrate(ctx context.Context, lmax int64) error {
	probe := func(size, loop int64) ([]record.Case, float64, error) {
		return b.measure(ctx, new(record.Record), size, b.equalLoops(loop), 1)
	}
	var cases []record.Case
	b.emptyWall = math.Inf(1)
	for range 3 { // the first also warms up
		latest, wall, err := probe(1, 1)
		if err != nil {
			return err
		}
		cases = latest
		b.emptyWall = min(b.emptyWall, wall)
	}
	for i := range cases {
		seconds, _ := meanSeconds(&cases[i])
		b.empty = append(b.empty, seconds)
	}
	// Real loops must have at least half of the time. The advice has a margin, so that it still holds when tried.
	if least := 1 + 2*b.emptyWall*Repetitions*float64(len(Sizes(lmax))); b.Budget.Seconds() < least {
		return fmt.Errorf("--budget %v: %w; the least that works here is %v, with a margin for busier moments",
			b.Budget, ErrBudget, time.Duration(math.Ceil(1.5*least))*time.Second)
	}
	var large timeModel
	for size := min(lmax, 256*units.KiB); size <= lmax; size *= 4 {
		cases, wall, err := probe(size, 1)
		if err != nil {
			return err
		}
		large = b.timeModel
		large.learn(cases, wall)
		if wall >= b.Budget.Seconds()/200 {
			break
		}
	}
	cases, wall, err := probe(1, 256)
	if err != nil {
		return err
	}
	b.learn(cases, wall)
	b.perByte = large.perByte
	b.overhead = large.overhead
	return nil
}

// learn updates the model from the cases of one size, and the wall time of one repetition of them.
func (p *timeModel) learn(cases []record.Case, wall float64) {
	p.size = cases[0].Phases[0].BoxBytes
	p.perIteration = nil
	var busy, bytes float64
	for i := range cases {
		seconds, loop := meanSeconds(&cases[i])
		seconds = max(seconds-p.empty[i], seconds/4) // noise must not make an iteration look free
		p.perIteration = append(p.perIteration, seconds/float64(loop))
		busy += seconds
		bytes += float64(loop * p.size)
	}
	p.overhead = max((wall-p.emptyWall)/busy, 1)
	if p.size >= 64*units.KiB || p.perByte == 0 {
		p.perByte = busy / bytes
	}
}

// iteration predicts the wall time of one more iteration of a cell's loop.
func (p *timeModel) iteration(cell int, size int64) float64 {
	grown := float64(size) / float64(p.size)
	return p.overhead * min(p.perIteration[cell]+float64(size-p.size)*p.perByte, p.perIteration[cell]*grown)
}

// least predicts the wall time of all repetitions of the sizes, with loops of one iteration.
func (p *timeModel) least(sizes []int64) (seconds float64) {
	for _, size := range sizes {
		seconds += Repetitions * (p.emptyWall + p.overhead*p.perByte*float64(size)*float64(len(p.empty)))
	}
	return seconds
}

// secondsFor returns the first size's share of the time that is left. Sizes that need more
// than their share even for one iteration are set aside first.
func (p *timeModel) secondsFor(sizes []int64, left float64) float64 {
	weight := func(size int64) float64 {
		if size > lastDoubled {
			return largeWeight
		}
		return 1
	}
	var weights float64
	for _, size := range sizes {
		weights += weight(size)
	}
	for _, size := range slices.Backward(sizes[1:]) {
		if least := p.least([]int64{size}); least > left*weight(size)/weights {
			left -= least
			weights -= weight(size)
		}
	}
	return left * weight(sizes[0]) / weights
}

// loops returns the loop length of each cell, so that all repetitions together take about the given seconds.
func (p *timeModel) loops(size int64, seconds float64) (loops []int64) {
	// Loops that take no longer than an empty one would measure only that.
	each := max(seconds/Repetitions-p.emptyWall, p.emptyWall/2) / float64(len(p.empty))
	for cell := range p.empty {
		loops = append(loops, max(int64(math.Round(each/p.iteration(cell, size))), 1))
	}
	return loops
}

// fixedShare returns how much of the timed time at the large sizes an empty loop would take too.
func (p *timeModel) fixedShare(rec *record.Record) float64 {
	var fixed, total float64
	for i := len(rec.Cases) - largeSizes*len(p.empty); i < len(rec.Cases); i++ {
		seconds, _ := meanSeconds(&rec.Cases[i])
		fixed += min(p.empty[i%len(p.empty)], seconds)
		total += seconds
	}
	return fixed / total
}
