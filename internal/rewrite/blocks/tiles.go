package blocks

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
)

// Tiles are a block in memory, one tile after another. A tile is a row-major array of whole target
// chunks, mostly of one. In a single array, a chunk's rows would each lie in another page of memory.
type Tiles struct {
	Box
	tile         []int64 // those at the far edges are cut short
	inner        []int64 // the block's elements for each step along an axis
	elementBytes int64
	data         []byte
}

// amplePieceBytes is how much of a source chunk a tile should hold, so that the fixed cost of each piece is
// small.
const amplePieceBytes = 512

// Tiles lays a block out in an arena.
func (p Plan) Tiles(block Box, arena []byte) *Tiles {
	t := &Tiles{
		Box: block, tile: slices.Clone(p.Target.Cell), inner: make([]int64, len(block.Extent)),
		elementBytes: p.ElementBytes, data: arena,
	}
	pieceBytes := func() int64 {
		bytes := p.ElementBytes
		for a, extent := range t.tile {
			bytes *= min(extent, p.Source.Cell[a], block.Extent[a])
		}
		return bytes
	}
	for a := range slices.Backward(t.tile) {
		t.inner[a] = arith.Product(block.Extent[a+1:])
		for t.tile[a] < min(p.Source.Cell[a], block.Extent[a]) && pieceBytes() < amplePieceBytes {
			t.tile[a] *= 2
		}
	}
	return t
}

// A Cursor is one goroutine's scratch space for addressing Tiles.
type Cursor struct{ tile, piece Box }

// NewCursor returns a cursor for arrays of the given rank.
func NewCursor(rank int) Cursor { return Cursor{NewBox(rank), NewBox(rank)} }

// enter moves the cursor, along an axis, to the tile that holds an index. It returns the size of the tiles
// before that one on this axis, in elements for each index of the slower axes.
func (t *Tiles) enter(c Cursor, axis int, index int64) (elements int64) {
	before := (index - t.Start[axis]) / t.tile[axis] * t.tile[axis]
	c.tile.Start[axis] = t.Start[axis] + before
	c.tile.Extent[axis] = min(t.tile[axis], t.Extent[axis]-before)
	return before * t.inner[axis]
}

// Holding returns the tile that holds an element. Its box lasts until the cursor's next use.
func (t *Tiles) Holding(c Cursor, element []int64) Array {
	var offset int64
	across := int64(1)
	for a, index := range element {
		offset += across * t.enter(c, a, index)
		across *= c.tile.Extent[a]
	}
	return Array{Box: c.tile, Data: t.data[offset*t.elementBytes:][:across*t.elementBytes]}
}

// Put copies a part that both the block and an array hold.
func (t *Tiles) Put(c Cursor, from Array, part Box) { t.put(c, &from, &part, 0, 0, 1) }

// put copies the part along one axis and the faster ones. On the slower axes the cursor is in place: its tiles
// start at offset, and span across elements.
func (t *Tiles) put(c Cursor, from *Array, part *Box, axis int, offset, across int64) {
	end := part.Start[axis] + part.Extent[axis]
	for index := part.Start[axis]; index < end; index += c.piece.Extent[axis] {
		here := offset + across*t.enter(c, axis, index)
		c.piece.Start[axis] = index
		c.piece.Extent[axis] = min(c.tile.Start[axis]+c.tile.Extent[axis], end) - index
		if axis+1 < len(t.tile) {
			t.put(c, from, part, axis+1, here, across*c.tile.Extent[axis])
			continue
		}
		width := t.tile[axis]
		series := loop{count: 1, to: across * width * t.elementBytes, from: width * t.elementBytes}
		if c.piece.Extent[axis] == width { // the tiles that follow get the same piece, as long as they are spanned
			series.count = (end - index) / width
			index += (series.count - 1) * width
		}
		copyRepeated(Array{Box: c.tile, Data: t.data[here*t.elementBytes:]}, *from, c.piece, t.elementBytes, series)
	}
}
