package compare

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Slower returns the pairs whose rate clearly fell by at least the given share.
func (c *Comparison) Slower(share float64) (slower []Pair) {
	for _, p := range c.Pairs {
		if p.fell(share) {
			slower = append(slower, p)
		}
	}
	return slower
}

// fell reports whether the rate clearly fell by at least the share.
func (p Pair) fell(share float64) bool { return p.Clear && p.Change < 0 && p.Change <= -share }

// HostMayExplain reports whether the rate might have fallen by less than the share, had the new side's host not been
// disturbed.
func (p Pair) HostMayExplain(share float64) bool {
	return p.disturbed.Disturbed() && (1+p.Change)*p.disturbed.Slowdown() > 1-share
}

// Lost counts, in words, the cases that failed in the new result and the measurements that vanished from it.
func (c *Comparison) Lost() []string {
	return append(counted(len(c.Failed), "configuration", "failed"), counted(len(c.OnlyOld), "measurement", "missing from the new result")...)
}

// counted returns a phrase about count things, or nothing if there are none.
func counted(count int, noun, text string) []string {
	if count == 0 {
		return nil
	}
	return []string{units.Plural(count, noun) + " " + text}
}

// Undecided lists what keeps a gate from vouching for the new result: cases that failed or have no partner, and
// pairs with too few repeats. With a threshold above 0, that includes the pairs whose intervals leave open a fall by
// that share.
func (c *Comparison) Undecided(threshold float64) (spots []string) {
	spots = c.Lost()
	add := func(count int, noun, text string) { spots = append(spots, counted(count, noun, text)...) }
	add(len(c.OnlyNew), "measurement", "missing from the old result")
	var tooFew, open int
	for _, p := range c.Pairs {
		switch {
		case threshold > 0 && p.fell(threshold):
		case p.Low == nil || !p.Clear && c.tooFew(len(p.before), len(p.after)):
			tooFew++
		case threshold > 0 && *p.Low <= -threshold:
			open++
		}
	}
	add(tooFew, "measurement", "with too few repeats to show any change")
	add(open, "measurement", fmt.Sprintf("with too few repeats to rule out a fall of %.3g%%", 100*threshold))
	if len(c.Pairs) == 0 && spots == nil {
		return []string{"no measurement in common"}
	}
	return spots
}
