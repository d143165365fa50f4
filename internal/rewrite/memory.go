package rewrite

import (
	"context"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// Memory is the limit on the data that a rewrite holds.
type Memory struct {
	MemoryBytes int64

	// MaxBytes, if it is higher, is the limit for a single chunk or value that cannot be moved within MemoryBytes.
	MaxBytes int64
}

const (
	usualMemoryBytes = units.GiB
	// overheadBytes is what the process takes beside its data: the library's caches, the codecs and the stacks.
	overheadBytes = 100 * units.MiB
)

// DefaultMemory returns the limits for a process that can take spareBytes more. It uses only half of that, since limits
// on a process also count memory that its allocators have reserved and not used.
func DefaultMemory(spareBytes int64) Memory {
	limit := max((spareBytes-overheadBytes)/2/units.MiB, 1) * units.MiB
	return Memory{MemoryBytes: min(usualMemoryBytes, limit), MaxBytes: limit}
}

func (m Memory) limit() int64 { return max(m.MemoryBytes, m.MaxBytes) }

// checkFits returns an error if needBytes exceed the limit. The error says that what needs them, and which --max-memory
// would do.
func (m Memory) checkFits(what string, needBytes int64) error {
	if needBytes <= m.limit() {
		return nil
	}
	enough := units.Size(roundUp(needBytes, units.MiB))
	if m.MaxBytes > 0 {
		return fmt.Errorf("%s needs %s of memory, and this process can safely take only %s; "+
			"run it with more memory, or give --max-memory %s to try all the same",
			what, units.Bytes(needBytes), units.Bytes(m.limit()), enough)
	}
	return fmt.Errorf("%s needs more memory than the limit of %s; give --max-memory %s", what, units.Bytes(m.limit()), enough)
}

// These are the memory that one thread needs, as multiples of a chunk's size.
const (
	codecCopies   = 2.125 // a filter's input and output, with codec.Room for data that grows
	libraryCopies = 3     // ours, and the input and output of a filter in the library
)

// sourceCopies returns the memory that a thread needs to read an old chunk, as a multiple of its size.
func (t *task) sourceCopies() float64 {
	if t.values != nil && t.values.Cell != nil {
		return codecCopies + float64(t.values.ExtraBytes)/float64(wholeBox(t.values.Cell).Elements()*t.old.Type.Size)
	}
	if t.old.Chunk == nil || isRaw(t.old.Description) {
		return codecCopies
	}
	return libraryCopies
}

// targetCopies returns the memory that a thread needs to write a new chunk and to verify it, as a multiple of its size.
// To verify it, both our codecs and the library decode it.
func (t *task) targetCopies() float64 {
	switch {
	case len(t.target.Filters) == 0:
		return codecCopies
	case isRaw(t.newDescription()):
		return libraryCopies
	}
	return codecCopies + libraryCopies
}

// storedCopies is how many copies of a stored chunk are held to compare the input with the output.
const storedCopies = 2

// checkStoredChunksFit refuses a dataset that is copied as raw chunks, if one of them is too large.
func (j *Job) checkStoredChunksFit(ctx context.Context, t *task) error {
	if storedCopies*min(t.old.ChunkBytes(), j.state.Size()) <= j.request.limit() {
		return nil
	}
	dataset, err := j.in.OpenDatasetAt(t.node.Address, noCache)
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	about, err := withTotals(dataset, t.old.Description)
	if err != nil {
		return err
	}
	var largest int64
	_, err = eachStored(ctx, dataset, about, func(chunk h5.Chunk) error {
		largest = max(largest, chunk.Bytes)
		return nil
	})
	if err != nil {
		return err
	}
	return j.request.checkFits("copying its chunk of "+units.Bytes(largest), storedCopies*largest)
}

// checkIndirectChunksFit refuses a dataset that the library copies, if it cannot hold a chunk of each file.
func (j *Job) checkIndirectChunksFit(t *task) error {
	if t.old.Chunk == nil {
		return nil
	}
	bytes := t.old.ChunkBytes()
	return j.request.checkFits("copying its chunk of "+units.Bytes(bytes), (libraryCopies+1)*bytes)
}

// valueCopies is how many copies of a variable-length value exist at once. For each of the two files there is ours, the
// library's buffer for conversion, and the heap in its cache.
const valueCopies = 6

const (
	// minValueBytes of variable-length values fit in the overhead, whatever the limit.
	minValueBytes = 4 * units.MiB
	// partValueBytes is enough to move variable-length values at full speed.
	partValueBytes = 2 * units.MiB
)

// valueLimit returns the most that the variable-length values of a part with this many elements may take.
// Only a single value, which cannot be divided, may use all of the memory.
func (m Memory) valueLimit(elements int64) int64 {
	if elements > 1 {
		return partValueBytes
	}
	return max(m.limit()/valueCopies, minValueBytes)
}
