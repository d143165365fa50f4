package rewrite

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// Virtual is what is known of the sources of a virtual dataset. The caller has found all of them, since the library
// reads a missing one as the fill value.
type Virtual struct {
	Chunk       []int64 // the first source's; nil if it has none
	StoredBytes int64
	Files       int // how many files the library may open for it
}

// becomesReal reports whether a dataset is virtual, and its copy is to hold the values.
func (j *Job) becomesReal(address h5.Address) bool {
	t := j.tasks[address]
	return t != nil && t.old.Virtual
}

// namesInOutput returns the names of other files that the output still has.
func (j *Job) namesInOutput() []links.Name {
	kept := slices.DeleteFunc(slices.Clone(j.tree.Nodes), func(node *h5.Node) bool { return j.becomesReal(node.Address) })
	return links.Names(&h5.Tree{Nodes: kept})
}

// checkVirtual refuses a change to a virtual dataset that cannot be made.
func checkVirtual(t *task, change Change) error {
	const spareDescriptors = 64
	switch {
	case change.Virtual == nil || change.Chunk == nil && !change.Contiguous:
		return errors.New("it is virtual, and has no layout of its own; --chunk makes it a real dataset")
	case t.old.Refers:
		return errors.New("it is virtual, and holds references to objects of its sources' files")
	}
	// The library takes a file that it cannot open for a missing one, and keeps each open that it has read.
	var limit unix.Rlimit
	need := uint64(change.Virtual.Files + spareDescriptors)
	if unix.Getrlimit(unix.RLIMIT_NOFILE, &limit) == nil && limit.Cur < need {
		return fmt.Errorf("libhdf5 may open all %d files of its sources at once; raise `ulimit -n` to %d", change.Virtual.Files, need)
	}
	return nil
}

// readThroughLibrary gives a virtual dataset's task the Source of the values that the library reads.
func (j *Job) readThroughLibrary(t *task, about *Virtual) {
	t.stored.Bytes = about.StoredBytes
	if t.old.Indirect || t.old.Empty {
		return
	}
	v := &virtualReader{file: j.in, task: t, readsPerOpening: max(minReadsPerOpening, about.Files/openingsPerPass)}
	t.values = &Source{
		Cell: virtualCell(t.old, about.Chunk), StoredBytes: about.StoredBytes, Read: v.read, Release: v.close,
	}
	t.values.ExtraBytes = libraryCopies * wholeBox(t.values.Cell).Elements() * t.old.Type.Size
	t.values.Pieces = func(yield func(Piece, error) bool) {
		cells := blocks.Grid{Shape: t.old.Shape, Cell: t.values.Cell}
		for i := range cells.Cells() {
			box := blocks.NewBox(len(cells.Shape))
			cells.Box(i, box)
			if !yield(func(coder *codec.Coder) (blocks.Array, error) { return v.read(coder, box) }, nil) {
				return
			}
		}
	}
	j.sources[t.node.Address] = t.values
}

// virtualCell returns the boxes in which a virtual dataset is read: whole chunks of its first source, whose axes are taken
// to be its last ones. Small chunks are read several at a time, since each read goes through all the mappings.
func virtualCell(l *h5.Layout, sourceChunk []int64) []int64 {
	rank := len(l.Shape)
	if sourceChunk == nil || len(sourceChunk) > rank {
		return blocks.Slab(l.Shape, sourceSlabBytes/l.Type.Size)
	}
	chunk := clipped(slices.Concat(slices.Repeat([]int64{1}, rank-len(sourceChunk)), sourceChunk), l.Shape)
	grid := make([]int64, rank)
	for a, extent := range chunk {
		grid[a] = (l.Shape[a] + extent - 1) / extent
	}
	chunks := sourceSlabBytes / (wholeBox(chunk).Elements() * l.Type.Size)
	cell := blocks.Slab(grid, min(chunks, maxTouchedChunks))
	for a := range cell {
		cell[a] *= chunk[a]
	}
	return cell
}

// Opening a virtual dataset takes a time that grows with its mappings, so one with many is opened less often.
const (
	minReadsPerOpening = 64
	openingsPerPass    = 64
)

// A virtualReader reads a virtual dataset. It opens it afresh from time to time, since the library holds about 1 MiB for
// each source that it has read.
type virtualReader struct {
	file            *h5.File
	task            *task
	readsPerOpening int

	mutex   sync.Mutex
	dataset *h5.Dataset
	reads   int
}

func (v *virtualReader) read(coder *codec.Coder, box blocks.Box) (array blocks.Array, err error) {
	array = blocks.Array{Box: box, Data: coder.Buffer(box.Elements() * v.task.old.Type.Size)}
	blocks.Repeat(array.Data, v.task.old.Fill) // the library leaves what no mapping covers, if there is no fill value
	v.mutex.Lock()
	defer v.mutex.Unlock()
	if v.reads == v.readsPerOpening {
		v.closeLocked()
	}
	if v.dataset == nil {
		v.dataset, err = v.file.OpenDatasetAt(v.task.node.Address, noCache)
		if err != nil {
			return array, err
		}
	}
	v.reads++
	return array, unreadable(false, box.Start, v.dataset.ReadBox(box.Start, box.Extent, box.Extent, array.Data))
}

func (v *virtualReader) close() {
	v.mutex.Lock()
	defer v.mutex.Unlock()
	v.closeLocked()
}

func (v *virtualReader) closeLocked() {
	if v.dataset != nil {
		_ = v.dataset.Close() // read-only
	}
	v.dataset = nil
	v.reads = 0
}
