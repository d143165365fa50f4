package rewrite

import "github.com/h5gauge/h5gauge/internal/base/units"

// A Budget divides one host's threads and memory into equal slots, for rewrites that run at once in several processes.
// A small file takes one slot, and a large one several.
type Budget struct {
	Slots   int
	threads int
	memory  Memory
}

const (
	// minSlotBytes is the least memory of a slot: a process's overhead, and room for a small file's data.
	minSlotBytes = overheadBytes + 28*units.MiB
	// slotValueBytes is the data for which a file gets one more slot.
	slotValueBytes = 16 * units.MiB
)

// NewBudget returns a Budget with a slot for each thread, as far as the memory and mostSlots allow.
func NewBudget(threads int, memory Memory, mostSlots int) Budget {
	slots := min(int64(threads), int64(mostSlots), memory.limit()/minSlotBytes)
	return Budget{Slots: int(max(slots, 1)), threads: threads, memory: memory}
}

// Share returns the limits of a rewrite that has some of the slots. Unless it has all, its process's overhead comes out
// of its share, so that more processes take no more memory.
func (b Budget) Share(slots int) (threads int, memory Memory) {
	if slots == b.Slots {
		return b.threads, b.memory
	}
	bytes := b.memory.limit()/int64(b.Slots)*int64(slots) - overheadBytes
	memory = Memory{MemoryBytes: min(b.memory.MemoryBytes, bytes), MaxBytes: min(b.memory.MaxBytes, bytes)}
	return b.threads * slots / b.Slots, memory
}

// SlotsFor returns how many slots a file with this much data can keep busy.
func SlotsFor(valueBytes int64) int { return int(max(valueBytes-1, 0)/slotValueBytes) + 1 }
