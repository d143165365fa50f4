package join

import (
	"bytes"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/input/cf"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/storage"
)

// A member is an open input.
type member struct {
	*input.File
	structure *h5.File // nil for netCDF-3, until it is listed

	// These are set by list.
	inventory *h5.Inventory
	items     map[string]*h5.Item
	datasets  []*h5.Item
}

func openMember(name string) (*member, error) {
	file, err := input.OpenAny(name)
	if err != nil {
		return nil, err
	}
	m := &member{File: file}
	if file.Classic == nil {
		m.structure, err = file.Structure()
	}
	return m, err
}

// listMember opens an input and reads its objects.
func listMember(name string) (*member, error) {
	m, err := openMember(name)
	if err != nil {
		return nil, err
	}
	if m.structure == nil {
		m.structure, err = m.Structure()
	}
	if err == nil {
		m.inventory, err = m.structure.Inventory()
	}
	if err != nil {
		m.close()
		return nil, err
	}
	m.items = map[string]*h5.Item{}
	for _, item := range m.inventory.Items {
		m.items[item.Path] = item
		if item.Layout != nil {
			m.datasets = append(m.datasets, item)
		}
	}
	return m, nil
}

func (m *member) close() {
	if m.structure != nil {
		_ = m.structure.Close() // read-only
	}
	m.Close()
}

// noCache is too small for any chunk. Chunks are read whole, and so need none.
var noCache = h5.Cache{Bytes: 1, Slots: 1}

// A reader reads a dataset of one input, whose elements have a fixed size. Several goroutines may use it at once.
type reader struct {
	shape        []int64
	grain        []int64 // the boxes in which it is best read
	chunked      bool    // A box costs as much as the whole grains that it touches.
	elementBytes int64
	fill         []byte
	readBox      func(origin, extent, shape []int64, array []byte) error

	dataset *h5.Dataset      // nil unless the input is HDF5
	filters []storage.Filter // nil unless our codecs decode its chunks

	added      int            // 1 if the lists above begin with a new axis that the input lacks, and otherwise 0
	conversion *cf.Conversion // nil if the values stay as they are

	observe func(chunk blocks.Array, used []int64) // if not nil, it is shown each chunk that our codecs decode
}

// slabBytes is the size of the grain of contiguous values.
const slabBytes = units.MiB

// grainOf returns the boxes in which a dataset is best read. The library reads many small plain chunks faster in one
// call than in a call for each.
func grainOf(l *h5.Layout) []int64 {
	const smallBytes = 4 * units.KiB
	const chunksPerCall = 256
	if l.Chunk == nil {
		return blocks.Slab(l.Shape, slabBytes/l.Type.Size)
	}
	if len(l.Filters) > 0 || l.ChunkBytes() >= smallBytes {
		return l.Chunk
	}
	grid := make([]int64, len(l.Shape))
	for a, length := range l.Shape {
		grid[a] = (length + l.Chunk[a] - 1) / l.Chunk[a]
	}
	grain := blocks.Slab(grid, chunksPerCall)
	for a := range grain {
		grain[a] *= l.Chunk[a]
	}
	return grain
}

// openReader opens a dataset. With again, a netCDF-3 variable is read by its second route, which is for verification.
func (m *member) openReader(path string, again bool) (*reader, error) {
	if m.Classic != nil {
		v := m.Classic.Variable(path)
		if v == nil {
			return nil, fmt.Errorf("it has no variable %s", path)
		}
		r := &reader{shape: v.Shape, grain: blocks.Slab(v.Shape, slabBytes/v.Type.Size), elementBytes: v.Type.Size, readBox: v.ReadBox}
		if again {
			r.readBox = v.RereadBox
		}
		return r, nil
	}
	dataset, err := m.structure.OpenDataset(path, noCache)
	if err != nil {
		return nil, err
	}
	l, err := m.layoutOf(path, dataset)
	if err != nil {
		_ = dataset.Close() // read-only
		return nil, err
	}
	r := &reader{
		shape: l.Shape, grain: grainOf(l), chunked: l.Chunk != nil, elementBytes: l.Type.Size, fill: l.Fill,
		readBox: dataset.ReadBox, dataset: dataset,
	}
	if len(l.Filters) > 0 && !l.RawEdges && codec.Handles(l.Filters) {
		r.filters = l.Pipeline
	}
	if l.FillNever && l.Chunk != nil || l.Unallocated { // the library leaves the buffer as it is where nothing was written
		r.readBox = func(origin, extent, shape []int64, array []byte) error {
			blocks.Repeat(array, r.fill)
			return dataset.ReadBox(origin, extent, shape, array)
		}
	}
	return r, nil
}

func (m *member) layoutOf(path string, dataset *h5.Dataset) (*h5.Layout, error) {
	if item := m.items[path]; item != nil {
		return item.Layout, nil
	}
	return dataset.Layout()
}

// memoryReader returns a reader of values that are in memory.
func memoryReader(values blocks.Array, elementBytes int64) *reader {
	readBox := func(origin, extent, shape []int64, array []byte) error {
		to := blocks.Array{Box: blocks.Box{Start: origin, Extent: shape}, Data: array}
		blocks.Copy(to, values, blocks.Box{Start: origin, Extent: extent}, elementBytes)
		return nil
	}
	return &reader{shape: values.Extent, grain: values.Extent, elementBytes: elementBytes, readBox: readBox}
}

// addAxis gives the reader a new first axis of length 1.
func (r *reader) addAxis() {
	r.added = 1
	r.shape = slices.Concat([]int64{1}, r.shape)
	r.grain = slices.Concat([]int64{1}, r.grain)
}

func (r *reader) close() {
	if r.dataset != nil {
		_ = r.dataset.Close() // read-only
	}
}

// split yields the parts of a box that read can take.
func (r *reader) split(box blocks.Box) []blocks.Box {
	if !r.chunked {
		return []blocks.Box{box}
	}
	grid := blocks.Grid{Shape: slices.Clone(box.Start), Cell: r.grain}
	for a, extent := range box.Extent {
		grid.Shape[a] += extent
	}
	cells := grid.Overlapping(box)
	parts := make([]blocks.Box, cells.Len())
	for i := range parts {
		parts[i] = blocks.NewBox(len(box.Start))
		grid.Box(cells.At(int64(i)), parts[i])
		parts[i].Intersect(parts[i], box)
	}
	return parts
}

// read returns an array in the coder's Buffer that contains a box, with its values converted. If the reader is chunked,
// the box lies in one grain. What lies past the dataset's end has the fill value, as netCDF reads it.
func (r *reader) read(coder *codec.Coder, box blocks.Box) (blocks.Array, error) {
	array, err := r.readStored(coder, box)
	if err != nil || r.conversion == nil {
		return array, rewrite.Unreadable(r.chunked, box.Start[r.added:], err)
	}
	stored := packed(coder, array, box, r.elementBytes)
	converted := blocks.Array{Box: box, Data: coder.Buffer(box.Elements() * r.conversion.To.Size)}
	if err := r.conversion.Convert(converted.Data, stored.Data); err != nil {
		return converted, rewrite.Unusable(err)
	}
	return converted, nil
}

// packed copies a box of an array in the coder's Buffer to its Spare.
func packed(coder *codec.Coder, array blocks.Array, box blocks.Box, elementBytes int64) blocks.Array {
	part := blocks.Array{Box: box, Data: coder.Spare(box.Elements() * elementBytes)}
	blocks.Copy(part, array, box, elementBytes)
	return part
}

func (r *reader) readStored(coder *codec.Coder, box blocks.Box) (blocks.Array, error) {
	inside := slices.Clone(box.Extent)
	for a, length := range r.shape {
		inside[a] = max(min(inside[a], length-box.Start[a]), 0)
	}
	whole := slices.Equal(inside, box.Extent)
	if whole && r.filters != nil {
		if chunk, decoded, err := r.decode(coder, box.Start); decoded || err != nil {
			return chunk, err
		}
	}
	array := blocks.Array{Box: box, Data: coder.Buffer(box.Elements() * r.elementBytes)}
	if !whole {
		if r.fill == nil {
			return array, fmt.Errorf("the shape is only %s", shapeText(r.shape))
		}
		blocks.Repeat(array.Data, r.fill)
	}
	if slices.Contains(inside, 0) {
		return array, nil
	}
	return array, r.readBox(box.Start[r.added:], inside[r.added:], box.Extent[r.added:], array.Data)
}

// decode returns the chunk that holds an element, decoded outside the library's lock. It leaves a chunk that was never
// written to the library.
func (r *reader) decode(coder *codec.Coder, element []int64) (chunk blocks.Array, decoded bool, err error) {
	chunk.Box = blocks.Box{Start: slices.Clone(element), Extent: r.grain}
	for a, extent := range r.grain {
		chunk.Start[a] -= chunk.Start[a] % extent
	}
	stored, mask, err := r.dataset.ReadChunk(chunk.Start[r.added:], coder.Buffer)
	if err != nil {
		if size, lookUpErr := r.dataset.StoredBytes(chunk.Start[r.added:]); size == 0 && lookUpErr == nil {
			err = nil
		}
		return chunk, false, err
	}
	size := chunk.Elements() * r.elementBytes
	chunk.Data, err = coder.Decode(stored, mask, r.filters, size)
	if err != nil {
		return chunk, true, err
	}
	used := make([]int64, len(r.grain))
	for a, extent := range r.grain {
		used[a] = min(extent, r.shape[a]-chunk.Start[a])
	}
	if int64(len(chunk.Data)) == size {
		if r.observe != nil {
			r.observe(chunk, used)
		}
		return chunk, true, nil
	}
	// A chunk that was stored short is valid if it has every element that lies in the dataset.
	var last int64
	for a, extent := range r.grain {
		last = last*extent + used[a] - 1
	}
	if int64(len(chunk.Data)) < (last+1)*r.elementBytes {
		return chunk, true, fmt.Errorf("it holds %d bytes, and a chunk has %d", len(chunk.Data), size)
	}
	return chunk, true, nil
}

// eachGrain visits the grains of a shape, which may reach past the dataset's end. It takes only one grain in every stride,
// beginning with the one numbered first.
func (r *reader) eachGrain(shape []int64, first, stride int64, visit func(blocks.Box) error) error {
	if slices.Contains(shape, 0) {
		return nil
	}
	grid := blocks.Grid{Shape: shape, Cell: r.grain}
	for i := first; i < grid.Cells(); i += stride {
		box := blocks.NewBox(len(shape))
		grid.Box(i, box)
		if err := visit(box); err != nil {
			return err
		}
	}
	return nil
}

// readExactly is read, but returns the values of the box and no others.
func (r *reader) readExactly(coder *codec.Coder, box blocks.Box) ([]byte, error) {
	array, err := r.read(coder, box)
	if err == nil && !slices.Equal(array.Extent, box.Extent) { // converted values are always exact
		array = packed(coder, array, box, r.elementBytes)
	}
	return array.Data, err
}

// readAll returns a copy of the stored values of a box.
func (r *reader) readAll(coder *codec.Coder, box blocks.Box) ([]byte, error) {
	if box.Elements() == 0 {
		return []byte{}, nil
	}
	parts := r.split(box)
	var all blocks.Array
	for _, part := range parts {
		array, err := r.readStored(coder, part)
		if err != nil {
			return nil, rewrite.Unreadable(r.chunked, part.Start[r.added:], err)
		}
		if len(parts) == 1 && slices.Equal(array.Extent, box.Extent) {
			return bytes.Clone(array.Data), nil
		}
		if all.Data == nil {
			all = blocks.Array{Box: box, Data: make([]byte, box.Elements()*r.elementBytes)}
		}
		blocks.Copy(all, array, part, r.elementBytes)
	}
	return all.Data, nil
}

func wholeBox(shape []int64) blocks.Box {
	return blocks.Box{Start: make([]int64, len(shape)), Extent: shape}
}
