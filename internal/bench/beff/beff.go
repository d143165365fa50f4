// Package beff measures effective bandwidth by the b_eff method, for storage or for the MPI
// network: every pattern and method at 21 sizes, in loops that fit a budget.
package beff

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
)

const (
	// Repetitions is how often each loop is measured.
	Repetitions = 3
	lastDoubled = 4 * units.KiB
	largeSizes  = 8
	// MinLmax leaves room for eight distinct sizes above 4 KiB.
	MinLmax = 8 * units.KiB
	// The mean over the sizes is mostly the large ones, so each gets this many shares of the time.
	largeWeight = 4
	// The default Lmax is at most this much for each second of the budget. It does not follow the measured speed,
	// which would give another Lmax from run to run.
	lmaxBytesPerSecond = 256 * units.KiB
)

// ErrBudget marks a budget in which nothing can be measured.
var ErrBudget = errors.New("too short to measure anything")

// A Subject is what the method is applied to.
type Subject interface {
	// describe returns the subject's name, patterns and methods.
	describe() record.Beff
	// largest returns the limit on a size, and its reason.
	largest() (int64, string)
	// measure appends a case for each cell to the record. It may shorten a loop.
	measure(ctx context.Context, rec *record.Record, cells []cell, repeats int) error
}

// A cell is one pattern, method and size, with its loop length.
type cell struct {
	pattern, method int
	size, loop      int64
	label           string
}

// A Benchmark is one measurement of a subject.
type Benchmark struct {
	Subject  Subject
	Machines []host.Machine // by process
	Budget   time.Duration
	Loop     int64 // if not 0, the iterations of every loop; Budget then plays no part
	MaxSize  int64 // 0 for a 128th of the memory per process
	// AfterSize is called when a size is in the record.
	AfterSize func()
	Progress  func(done float64, next string)
}

// A run is a Benchmark under way.
type run struct {
	Benchmark
	timeModel
	began time.Time
	about record.Beff
}

// Sizes returns 1 B to 4 KiB by doubling, and eight more in equal ratios up to lmax.
func Sizes(lmax int64) (sizes []int64) {
	for size := int64(1); size <= lastDoubled; size *= 2 {
		sizes = append(sizes, size)
	}
	for i := 1.0; i < largeSizes; i++ {
		exact := lastDoubled * math.Pow(float64(lmax)/lastDoubled, i/largeSizes)
		sizes = append(sizes, int64(math.Round(exact/tileRows))*tileRows)
	}
	return append(sizes, lmax)
}

// memoryPerProcess returns the least share of a host's memory, installed and available.
func memoryPerProcess(machines []host.Machine) (installed, available int64) {
	processes := map[string]int64{}
	for _, m := range machines {
		processes[m.Name]++
	}
	installed = math.MaxInt64
	available = math.MaxInt64
	for _, m := range machines {
		installed = min(installed, m.MemoryBytes/processes[m.Name])
		available = min(available, m.AvailableBytes/processes[m.Name])
	}
	return installed, available
}

// Run puts the cases and their arrangement into the record.
func (b Benchmark) Run(ctx context.Context, rec *record.Record) error {
	r := &run{Benchmark: b, began: time.Now(), about: b.Subject.describe()}
	r.about.BudgetSeconds = b.Budget.Seconds()
	r.about.Loop = b.Loop
	b.Progress(0, "calibrating")
	if err := r.chooseLmax(ctx, rec); err != nil {
		return err
	}
	r.about.Sizes = Sizes(r.about.Lmax)
	rec.Section = &r.about
	if err := r.measureSizes(ctx, rec); err != nil {
		return err
	}
	r.review(rec)
	return nil
}

// measureSizes measures each size in turn, and learns from it how long the next one's loops may be.
func (b *run) measureSizes(ctx context.Context, rec *record.Record) error {
	for i, size := range b.about.Sizes {
		done, loops := b.next(i)
		b.Progress(done, units.Bytes(size))
		cases, wall, err := b.measure(ctx, rec, size, loops, Repetitions)
		b.about.Seconds = time.Since(b.began).Seconds()
		if err != nil {
			return err
		}
		if b.Loop == 0 {
			b.learn(cases, wall)
		}
		b.AfterSize()
	}
	return nil
}

// next returns the share of the work that is done before a size, and that size's loop lengths.
func (b *run) next(index int) (done float64, loops []int64) {
	sizes := b.about.Sizes
	if b.Loop > 0 {
		return float64(index) / float64(len(sizes)), b.equalLoops(b.Loop)
	}
	return 1 - b.left()/b.Budget.Seconds(), b.loops(sizes[index], b.secondsFor(sizes[index:], b.left()))
}

// equalLoops returns the same loop length for every cell.
func (b *run) equalLoops(iterations int64) []int64 {
	return slices.Repeat([]int64{iterations}, len(b.about.Patterns)*len(b.about.Methods))
}

// review warns if the machine was busy, or the loops too short to mean much.
func (b *run) review(rec *record.Record) {
	if spent, rebuilt := rec.Elapsed(); spent > rebuilt*(1+record.DedicatedGap) {
		rec.Warn(fmt.Sprintf("the timed loops took %.0f%% longer than their bandwidths account for, "+
			"so other work probably disturbed them; stop other work, or use fewer processes", 100*(spent/rebuilt-1)))
	}
	if b.Loop > 0 { // no empty loop was measured
		return
	}
	if share := b.fixedShare(rec); share > 0.5 {
		rec.Warn(fmt.Sprintf("the loops above 4 KiB are so short that %.0f%% of their time is what an empty loop takes, "+
			"such as its fsync; raise --budget or --max-scratch", 100*share))
	}
}

// left returns the seconds that are left, but for a margin in which to save and print.
func (b *run) left() float64 { return 0.97*b.Budget.Seconds() - time.Since(b.began).Seconds() }

// measure runs every pattern and method at one size, with a loop length for each. It returns
// their cases and the wall time of one repetition.
func (b *run) measure(
	ctx context.Context, rec *record.Record, size int64, loops []int64, repeats int,
) ([]record.Case, float64, error) {
	var cells []cell
	for p, pattern := range b.about.Patterns {
		for m, method := range b.about.Methods {
			label := fmt.Sprintf("%s, %s, %d B", pattern.Name, method, size)
			cells = append(cells, cell{pattern: p, method: m, size: size, loop: loops[len(cells)], label: label})
		}
	}
	first := len(rec.Cases)
	began := time.Now()
	err := b.Subject.measure(ctx, rec, cells, repeats)
	cases := rec.Cases[first:]
	failed := slices.IndexFunc(cases, func(c record.Case) bool { return c.Status == record.Failed })
	if failed >= 0 && err == nil {
		err = errors.New(cases[failed].Reason)
	}
	return cases, time.Since(began).Seconds() / float64(repeats), err
}

// chooseLmax starts from the wanted size, and lowers it to fit the limits.
func (b *run) chooseLmax(ctx context.Context, rec *record.Record) error {
	installed, available := memoryPerProcess(b.Machines)
	wanted := b.MaxSize
	if wanted == 0 {
		wanted = max(installed/128&^(units.MiB-1), MinLmax)
	}
	lmax := wanted
	reason := ""
	lower := func(why string, tooLarge func() bool) {
		for lmax > MinLmax && tooLarge() {
			lmax = max(lmax/4, MinLmax)
			reason = why
		}
	}
	limit, limiter := b.Subject.largest()
	lower(limiter, func() bool { return lmax > limit })
	lower("the available memory", func() bool { return lmax > available/10 })
	if b.Loop == 0 && b.MaxSize == 0 {
		lower("--budget", func() bool { return float64(lmax) > lmaxBytesPerSecond*b.Budget.Seconds() })
	}
	if b.Loop == 0 {
		if err := b.calibrate(ctx, lmax); err != nil {
			return err
		}
		if err := b.checkFit(lmax); err != nil {
			return err
		}
	}
	b.about.MemoryBytes = installed
	b.about.Lmax = lmax
	if reason == "" {
		return nil
	}
	text := fmt.Sprintf("The largest size (Lmax) is lowered from %s to %s to fit %s", units.Size(wanted), units.Size(lmax), reason)
	if b.MaxSize > 0 {
		rec.Warn(text + "; raise that to keep --max-size")
	} else {
		rec.Notes = append(rec.Notes, text+". To compare machines, give each the same --max-size.")
	}
	return nil
}

// checkFit refuses an Lmax that the budget is too short for. Its advice has a margin, so that it holds when tried.
func (b *run) checkFit(lmax int64) error {
	least := b.least(Sizes(lmax))
	if least <= b.left() {
		return nil
	}
	smaller := lmax
	for smaller > MinLmax && b.least(Sizes(smaller)) > 0.7*b.left() {
		smaller = max(smaller/4&^(units.KiB-1), MinLmax)
	}
	return fmt.Errorf("--budget %v: %w with sizes up to %s; give --max-size %s, or --max-size %[3]s --budget %[5]v",
		b.Budget, ErrBudget, units.Size(lmax), units.Size(smaller), time.Duration(math.Ceil(2*least))*time.Second)
}
