package rewrite

import (
	"fmt"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func TestSharesStayWithinTheirBudget(t *testing.T) {
	for _, c := range []struct {
		threads int
		memory  Memory
		slots   int
	}{
		{1, Memory{MemoryBytes: units.GiB}, 1},
		{64, Memory{MemoryBytes: units.MiB}, 1},
		{7, Memory{MemoryBytes: 400 * units.MiB}, 3},
		{64, DefaultMemory(64 * units.GiB), 64},
		{1024, DefaultMemory(units.GiB << 20), 100},
	} {
		b := NewBudget(c.threads, c.memory, 100)
		if threads, memory := b.Share(b.Slots); b.Slots != c.slots || threads != c.threads || memory != c.memory {
			t.Errorf("%+v has %d slots, which together have %d threads and %+v", c, b.Slots, threads, memory)
		}
		for slots := 1; slots < b.Slots; slots++ {
			threads, memory := b.Share(slots)
			overThreads := threads*b.Slots > c.threads*slots
			overMemory := (memory.limit()+overheadBytes)*int64(b.Slots) > c.memory.limit()*int64(slots)
			if threads < 1 || memory.MemoryBytes < slotValueBytes || overThreads || overMemory {
				t.Errorf("%+v: %d slots have %d threads and %+v", c, slots, threads, memory)
			}
		}
	}
}

func TestRemarksThatDifferOnlyInTheirFilesAreGrouped(t *testing.T) {
	b := NewBatch(false)
	for _, name := range []string{"a.nc", "b.nc", "c.nc"} {
		notes := []string{"in/" + name + " became out/" + name, "same", "same"}
		if name == "b.nc" {
			notes = append(notes, "other")
		}
		b.Add(Attempt{Result: Result{In: "in/" + name, Out: "out/" + name, Notes: notes}})
	}
	const want = "[{in/a.nc became out/a.nc [in/a.nc in/b.nc in/c.nc]} {same [in/a.nc in/b.nc in/c.nc]} {other [in/b.nc]}]"
	if got := fmt.Sprint(b.Remarks(func(a Attempt) []string { return a.Notes })); got != want {
		t.Errorf("got %s", got)
	}
}
