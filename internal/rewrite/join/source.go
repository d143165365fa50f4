package join

import (
	"slices"
	"sort"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
)

// addSources gives the request the values of the joined variables.
func (j *Join) addSources() {
	// A second coder decodes the grains of a cell that has several, and its two buffers may hold converted values.
	const grainCopies = 2
	j.Request.Sources = map[string]rewrite.Source{}
	for _, v := range j.variables {
		if v.indirect {
			continue
		}
		growth := max(v.output.Type.Size/v.meaning(j.order[0]).Type.Size, 1)
		j.Request.Sources[v.path] = rewrite.Source{
			Cell: j.cellOf(v), Chunk: v.oldChunk, StoredBytes: v.storedBytes, ExtraBytes: grainCopies * growth * codec.Room(v.grainBytes),
			Read:    func(coder *codec.Coder, box blocks.Box) (blocks.Array, error) { return j.read(coder, v, box) },
			Observe: func(observe rewrite.ChunkObserver) { v.observe = observe },
			Release: j.pool.close,
		}
	}
	j.Request.Rereads = j.rereads
}

// cellOf returns the boxes in which a variable is read. A cell is as long as any input's grain along each axis, so that
// a grain lies in few cells and is decoded few times. It is made smaller if inputs with very different chunks would
// take it past a share of the memory.
func (j *Join) cellOf(v *variable) []int64 {
	const cellsPerThread = 8
	limit := max(j.Request.MemoryBytes/cellsPerThread/int64(j.Request.Threads), v.grainBytes)
	cell := slices.Clone(v.cell)
	for arith.Product(cell)*v.meaning(0).Type.Size > limit {
		longest := slices.Index(cell, slices.Max(cell))
		cell[longest] = (cell[longest] + 1) / 2
	}
	return cell
}

// read returns a box of a joined variable. If the box lies in one grain of one input, the result is that grain.
func (j *Join) read(coder *codec.Coder, v *variable, box blocks.Box) (blocks.Array, error) {
	var result blocks.Array
	var helper *codec.Coder
	defer func() {
		if helper != nil {
			j.pool.putCoder(helper)
		}
	}()
	elementBytes := v.output.Type.Size
	err := j.eachInputPart(v, box, func(r *reader, part blocks.Box, offset int64) (err error) {
		if part.Elements() == box.Elements() {
			result, err = r.read(coder, part)
			if err == nil {
				result.Box = shifted(result.Box, v.axis, offset)
			}
			return err
		}
		if helper == nil {
			helper = j.pool.takeCoder()
			result = blocks.Array{Box: box, Data: coder.Buffer(box.Elements() * elementBytes)}
		}
		array, err := r.read(helper, part)
		if err == nil {
			blocks.Copy(blocks.Array{Box: shifted(box, v.axis, -offset), Data: result.Data}, array, part, elementBytes)
		}
		return err
	})
	return result, err
}

// eachInputPart visits the parts of a box that each lie in one grain of one input. A part is in its input's own
// coordinates, which begin at offset along the axis.
func (j *Join) eachInputPart(v *variable, box blocks.Box, visit func(r *reader, part blocks.Box, offset int64) error) error {
	offsets := v.dimension.offsets
	start := box.Start[v.axis]
	end := start + box.Extent[v.axis]
	place := sort.Search(len(j.order), func(k int) bool { return offsets[k+1] > start })
	for ; place < len(j.order) && offsets[place] < end; place++ {
		from := max(start, offsets[place])
		own := blocks.Box{Start: slices.Clone(box.Start), Extent: slices.Clone(box.Extent)}
		own.Start[v.axis] = from - offsets[place]
		own.Extent[v.axis] = min(end, offsets[place+1]) - from
		if own.Extent[v.axis] == 0 {
			continue
		}
		input := j.order[place]
		r, err := j.pool.take(readerKey{v, input}, func() (*reader, func(), error) { return j.openConverted(v, input) })
		if err != nil {
			return j.blame(input, err)
		}
		for _, part := range r.split(own) {
			if err == nil {
				err = visit(r.reader, part, offsets[place])
			}
		}
		j.pool.put(r)
		if err != nil {
			return j.blame(input, err)
		}
	}
	return nil
}

func (j *Join) openConverted(v *variable, input int) (*reader, func(), error) {
	r, release, err := j.openInput(v, input)
	if err != nil {
		return nil, nil, err
	}
	if err := v.convert(r, input); err != nil {
		release()
		return nil, nil, err
	}
	if v.observe != nil && r.conversion == nil {
		r.observe = func(chunk blocks.Array, used []int64) {
			chunk.Box = j.placed(v, input, chunk.Box)
			v.observe(input, chunk, used)
		}
	}
	return r, release, nil
}

// shifted returns a box that is moved along an axis. It shares its extents with the original.
func shifted(box blocks.Box, axis int, by int64) blocks.Box {
	box.Start = slices.Clone(box.Start)
	box.Start[axis] += by
	return box
}
