package rerun

import (
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	// One run each cannot tell apart two times within the factor closeTimes.
	closeTimes = 1.15
	// Of the layouts within the factor sameGain of the fastest, the one that costs other readers least wins.
	sameGain = 1.05
)

// screen runs a candidate once more, and notes its time. It returns no trace if the candidate is out.
func (c *contest) screen(ctx context.Context, one *candidate) (*record.Trace, error) {
	t, err := c.run(ctx, one)
	if t == nil {
		return nil, err
	}
	one.FirstSeconds = append(one.FirstSeconds, t.Seconds)
	if one == c.current {
		return t, nil
	}
	return t, c.checkOutput(ctx, one)
}

// screenLayouts tries one layout after another, and keeps only the leader's files.
func (c *contest) screenLayouts(ctx context.Context) error {
	proposer := newProposer(c.Targets, c.Trace)
	writeSeconds := 0.0
	for tried := range mostLayouts {
		layouts := proposer.next()
		if layouts == nil {
			return nil
		}
		if tried > 0 && !c.affords(writeSeconds+c.current.screened(), c.finalSeconds()) {
			c.note("The time budget allowed running the program on only %s; a larger --budget tries more.",
				units.Plural(tried, "new layout"))
			return nil
		}
		files, err := c.bench.Write(ctx, layouts)
		if errors.Is(err, ErrNoRoom) && c.leader != nil {
			c.note("The scratch space ran out after %s; a larger --max-scratch tries more.", units.Plural(tried, "layout"))
			return nil
		}
		one := c.enter(record.RunnerUp, layouts, Cache{})
		if err != nil {
			one.Excluded = "it could not be written: " + err.Error()
			if ctx.Err() != nil {
				return err
			}
			continue
		}
		writeSeconds = files.Seconds
		if err := c.tryLayout(ctx, one, files, proposer); err != nil {
			return err
		}
	}
	return nil
}

// tryLayout runs the program on new files, and removes those or the leader's, whichever are worse.
func (c *contest) tryLayout(ctx context.Context, one *candidate, files *Copy, proposer *proposer) error {
	one.files = files
	one.OldBytes = files.OldBytes
	one.FileBytes = files.NewBytes
	one.RewriteSeconds = files.Seconds
	loser := one
	defer func() {
		if loser != nil {
			c.bench.Remove(loser.files)
		}
	}()
	if growth := float64(files.NewBytes)/float64(files.OldBytes) - 1; growth > c.Growth {
		one.Excluded = fmt.Sprintf("the file grows by %.0f%%, which is more than --max-growth allows", math.Ceil(100*growth))
		return nil
	}
	t, err := c.screen(ctx, one)
	if t == nil || err != nil {
		return err
	}
	if err := c.breakTie(ctx, one); err != nil || one.Excluded != "" {
		return err
	}
	proposer.learn(one.Layouts, t, one.screened())
	if c.leader == nil || c.leader.Excluded != "" || c.beatsLeader(one) {
		loser = c.leader
		c.leader = one
	}
	return nil
}

// breakTie gives a candidate and the leader further runs while their times are close.
func (c *contest) breakTie(ctx context.Context, one *candidate) error {
	for c.leader != nil && c.leader.Excluded == "" && one.Excluded == "" {
		ratio := one.screened() / c.leader.screened()
		next := one
		if len(c.leader.FirstSeconds) < len(one.FirstSeconds) {
			next = c.leader
		}
		if max(ratio, 1/ratio) > closeTimes || len(next.FirstSeconds) >= screeningRuns ||
			!c.affords(next.screened(), c.finalSeconds()) {
			break
		}
		if _, err := c.screen(ctx, next); err != nil {
			return err
		}
	}
	return nil
}

// beatsLeader reports whether a layout is clearly faster than the leader's, or as fast and kinder to other readers.
func (c *contest) beatsLeader(one *candidate) bool {
	fastest := math.Inf(1)
	for _, other := range c.candidates {
		if other.files != nil && other.Excluded == "" {
			fastest = min(fastest, other.screened())
		}
	}
	switch {
	case one.screened() > sameGain*fastest:
		return false
	case c.leader.screened() > sameGain*fastest:
		return true
	}
	return c.worstSlowdown(one.Layouts) < c.worstSlowdown(c.leader.Layouts)
}

// worstSlowdown returns the most that another way of reading pays for any of the layouts.
func (c *contest) worstSlowdown(layouts []storage.Layout) (worst float64) {
	for i, target := range c.Targets {
		worst = max(worst, target.worstSlowdown(layouts[i]))
	}
	return worst
}

// screenCache runs the program on its own files with the advised cache. It returns nil if there is none, or it is out.
func (c *contest) screenCache(ctx context.Context) (*candidate, error) {
	if c.Cache == (Cache{}) {
		return nil, nil
	}
	if c.leader != nil && !c.affords(2*c.current.screened(), c.finalSeconds()) {
		c.note("The time budget left no time to run the program with the advised cache.")
		return nil, nil
	}
	one := c.enter(record.RunnerUp, nil, c.Cache)
	t, err := c.screen(ctx, one)
	if t == nil {
		return nil, err
	}
	return one, err
}
