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

	// MostBytes, if it is higher, may be taken for a chunk or a value that cannot be moved in less.
	MostBytes int64
}

const (
	usualMemoryBytes = units.GiB
	// overheadBytes is what the process takes beside its data: the library's caches, the codecs and the stacks.
	overheadBytes = 100 * units.MiB
)

// DefaultMemory returns the limits for a process that can take spareBytes more. It leaves half of that, since
// limits on a process also count memory that its allocators have reserved and not used.
func DefaultMemory(spareBytes int64) Memory {
	most := max((spareBytes-overheadBytes)/2/units.MiB, 1) * units.MiB
	return Memory{MemoryBytes: min(usualMemoryBytes, most), MostBytes: most}
}

func (m Memory) most() int64 { return max(m.MemoryBytes, m.MostBytes) }

// allow returns an error, with the limit that would do, if what is described needs more than can be had.
func (m Memory) allow(what string, needBytes int64) error {
	if needBytes <= m.most() {
		return nil
	}
	enough := units.Size(roundUp(needBytes, units.MiB))
	if m.MostBytes > 0 {
		return fmt.Errorf("%s needs %s of memory, and this process can safely take only %s; "+
			"run it with more memory, or give --max-memory %s to try all the same",
			what, units.Bytes(needBytes), units.Bytes(m.most()), enough)
	}
	return fmt.Errorf("%s needs more memory than the limit of %s; give --max-memory %s", what, units.Bytes(m.most()), enough)
}

// How many times the size of a chunk one thread holds.
const (
	codecCopies   = 2.125 // a filter's input and output, with codec.Room for data that grows
	libraryCopies = 3     // ours, and the input and output of a filter in the library
)

// sourceCopies is how many times the size of an old chunk a thread holds to read it.
func (t *task) sourceCopies() float64 {
	if t.old.Chunk == nil || isRaw(t.old.Description) {
		return codecCopies
	}
	return libraryCopies
}

// targetCopies is how many times the size of a new chunk a thread holds to write it and to verify it, for which
// both we and the library decode it.
func (t *task) targetCopies() float64 {
	switch {
	case len(t.target.Filters) == 0:
		return codecCopies
	case isRaw(t.newDescription()):
		return libraryCopies
	}
	return codecCopies + libraryCopies
}

// storedCopies of a chunk are held to compare it with its copy.
const storedCopies = 2

// checkStoredChunksFit refuses a dataset that is copied as raw chunks, if one of them is too large.
func (j *Job) checkStoredChunksFit(ctx context.Context, t *task) error {
	if storedCopies*min(t.old.ChunkBytes(), j.state.Size()) <= j.request.most() {
		return nil
	}
	dataset, err := j.in.OpenDatasetAt(t.node.Address, noCache)
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	about, err := counted(dataset, t.old.Description)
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
	return j.request.allow("copying its chunk of "+units.Bytes(largest), storedCopies*largest)
}

// checkIndirectChunksFit refuses a dataset that the library copies, if it cannot hold a chunk of each file.
func (j *Job) checkIndirectChunksFit(t *task) error {
	if t.old.Chunk == nil {
		return nil
	}
	bytes := t.old.ChunkBytes()
	return j.request.allow("copying its chunk of "+units.Bytes(bytes), (libraryCopies+1)*bytes)
}

// valueCopies of a variable-length value exist at once: for each of the two files there is ours, the library's
// buffer for conversion, and the heap in its cache.
const valueCopies = 6

const (
	// leastValueBytes of variable-length values fit in the overhead, whatever the limit.
	leastValueBytes = 4 * units.MiB
	// partValueBytes is enough to move variable-length values at full speed.
	partValueBytes = 2 * units.MiB
)

// valueLimit returns the most that the variable-length values of a part with this many elements may take.
// Only a single value, which cannot be divided, may use all of the memory.
func (m Memory) valueLimit(elements int64) int64 {
	if elements > 1 {
		return partValueBytes
	}
	return max(m.most()/valueCopies, leastValueBytes)
}
