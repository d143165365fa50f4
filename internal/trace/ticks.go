package trace

import (
	"math/bits"
	"time"
)

// ticks sample a run at regular instants: bit n is set if a call was in progress at n << Shift nanoseconds. A run spans
// at least half of the bits, so the union of several processes' calls is known to a few parts in a thousand.
type ticks struct {
	Shift int64
	Bits  [tickCount / 64]uint64
}

func (t *ticks) has(tick int64) bool { return tick < tickCount && t.Bits[tick/64]>>(tick%64)&1 != 0 }

func (t *ticks) set(tick int64) { t.Bits[tick/64] |= 1 << (tick % 64) }

// ticksFor returns ticks that reach to the end of a run.
func ticksFor(end time.Duration) *ticks {
	t := &ticks{Shift: 10}
	for int64(end)>>t.Shift >= tickCount {
		t.Shift++
	}
	return t
}

// include sets the ticks that are set in other, which may have a finer interval.
func (t *ticks) include(other *ticks) {
	for i, word := range other.Bits {
		for ; word != 0; word &= word - 1 {
			instant := int64(64*i+bits.TrailingZeros64(word)) << other.Shift
			if tick := instant >> t.Shift; tick<<t.Shift == instant && tick < tickCount {
				t.set(tick)
			}
		}
	}
}

// addCall sets the ticks that fall within a call.
func (t *ticks) addCall(began, ended time.Duration) {
	for tick := int64(began)>>t.Shift + 1; tick <= min(int64(ended)>>t.Shift, tickCount-1); tick++ {
		t.set(tick)
	}
}

// busy returns the time with a call in progress.
func (t *ticks) busy() time.Duration {
	var count int64
	for _, word := range t.Bits {
		count += int64(bits.OnesCount64(word))
	}
	return time.Duration(count << t.Shift)
}

// timelineParts is how many equal parts a timeline has.
const timelineParts = 100

// timeline returns the busy share of each part of a run.
func (t *ticks) timeline(end time.Duration) []float64 {
	shares := make([]float64, timelineParts)
	last := int64(end) >> t.Shift
	for part := range int64(timelineParts) {
		from, to := last*part/timelineParts, last*(part+1)/timelineParts
		var count float64
		for tick := from; tick < to; tick++ {
			if t.has(tick) {
				count++
			}
		}
		shares[part] = count / float64(max(to-from, 1))
	}
	return shares
}
