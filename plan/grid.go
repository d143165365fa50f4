package plan

import (
	"iter"

	"github.com/h5gauge/h5gauge/storage"
)

// A Grid divides selections among the chunks of a dataset. It reuses its state, so it
// allocates nothing and serves one iteration at a time.
type Grid struct {
	shape, chunk []int64
	piece        Piece
}

// A Piece is the part of a selection that lies in one chunk. It is valid until the next.
type Piece struct {
	Chunk  []int64 // the chunk's place in the grid
	Origin []int64 // the chunk's first element
	Extent []int64 // the chunk's extent, clipped to the dataset

	shape []int64
	spans []span
}

// A span is a selection along one axis. Of the elements that it selects, numbers [from, to) lie in the current
// piece.
type span struct {
	start, stride, block, total int64
	from, to                    int64
}

// A Run is a stretch of elements that is contiguous both in a chunk and in the transfer buffer.
type Run struct {
	Stored int64 // offset in the chunk, in elements
	Packed int64 // offset in the buffer, in elements
	Len    int64
}

// NewGrid returns the grid of chunks in an array. A nil chunk makes the array one chunk.
func NewGrid(shape, chunk []int64) *Grid {
	if chunk == nil {
		chunk = shape
	}
	rank := len(shape)
	piece := Piece{
		Chunk:  make([]int64, rank),
		Origin: make([]int64, rank),
		Extent: make([]int64, rank),
		shape:  shape,
		spans:  make([]span, rank),
	}
	return &Grid{shape: shape, chunk: chunk, piece: piece}
}

// Pieces yields a piece for each chunk in which s selects an element, in storage order.
func (g *Grid) Pieces(s storage.Selection) iter.Seq[*Piece] {
	return func(yield func(*Piece) bool) {
		if g.load(&s) {
			g.pieces(0, yield)
		}
	}
}

// Touched returns how many pieces s has, without visiting them.
func (g *Grid) Touched(s storage.Selection) int64 {
	if !g.load(&s) {
		return 0
	}
	count := int64(1)
	for a, sp := range g.piece.spans {
		chunk := g.chunk[a]
		switch {
		case sp.stride-sp.block < chunk: // no gap can hold a whole chunk
			count *= sp.position(sp.total-1)/chunk - sp.start/chunk + 1
		case sp.block == 1:
			count *= sp.total
		default:
			var chunks int64
			for r := int64(0); r < sp.total; {
				nextChunk := (sp.position(r)/chunk + 1) * chunk
				r = sp.before(nextChunk)
				chunks++
			}
			count *= chunks
		}
	}
	return count
}

// load makes s the selection to divide, and reports whether it has any element.
func (g *Grid) load(s *storage.Selection) bool {
	for a := range g.piece.spans {
		sp := &g.piece.spans[a]
		sp.start = s.Start[a]
		sp.stride = s.Stride[a]
		sp.block = s.Block[a]
		sp.total = s.Count[a] * s.Block[a]
		if sp.total == 0 {
			return false
		}
		if s.Count[a] == 1 || sp.stride == sp.block {
			sp.stride, sp.block = 1, 1
		}
	}
	return true
}

// pieces yields every piece along axis a and the faster ones, with the slower axes fixed. It reports false once
// yield has.
func (g *Grid) pieces(a int, yield func(*Piece) bool) bool {
	p := &g.piece
	if a == len(p.spans) {
		return yield(p)
	}
	sp := &p.spans[a]
	chunk := g.chunk[a]
	for sp.from = 0; sp.from < sp.total; sp.from = sp.to {
		p.Chunk[a] = 0 // spares contiguous data the division
		if position := sp.position(sp.from); position >= chunk {
			p.Chunk[a] = position / chunk
		}
		p.Origin[a] = p.Chunk[a] * chunk
		p.Extent[a] = min(chunk, g.shape[a]-p.Origin[a])
		sp.to = sp.before(p.Origin[a] + chunk)
		if !g.pieces(a+1, yield) {
			return false
		}
	}
	return true
}

// position returns the index of the r-th selected element.
func (s *span) position(r int64) int64 {
	if s.block == 1 {
		return s.start + r*s.stride
	}
	return s.start + r/s.block*s.stride + r%s.block
}

// before returns how many selected elements lie below an index, which must be past the span's start.
func (s *span) before(index int64) int64 {
	n := index - s.start
	if s.stride > 1 {
		n = n/s.stride*s.block + min(n%s.stride, s.block)
	}
	return min(n, s.total)
}

// Elements returns how many elements of the chunk are selected.
func (p *Piece) Elements() int64 {
	n := int64(1)
	for a := range p.spans {
		n *= p.spans[a].to - p.spans[a].from
	}
	return n
}

// Offset returns where the chunk starts, in elements, when all chunks are stored one after
// the other in storage order, each clipped to the dataset.
func (p *Piece) Offset() int64 {
	offset, slower := int64(0), int64(1)
	for a, size := range p.shape {
		offset = offset*size + p.Origin[a]*slower
		slower *= p.Extent[a]
	}
	return offset
}

// Runs yields the piece's runs in order, for a chunk stored row-major with the given extent:
// Extent if chunks are clipped to the dataset, the whole chunk's if they are padded.
func (p *Piece) Runs(extent []int64) iter.Seq[Run] {
	return func(yield func(Run) bool) { p.runs(extent, yield) }
}

func (p *Piece) runs(extent []int64, yield func(Run) bool) {
	// Trailing axes that are whole on both sides merge into the run.
	last := len(p.spans) - 1
	unit := int64(1)
	for ; last > 0; last-- {
		sp := &p.spans[last]
		if sp.to-sp.from != extent[last] || sp.total != extent[last] {
			break
		}
		unit *= extent[last]
	}
	p.descend(extent[:last+1], unit, 0, 0, 0, yield)
}

// descend yields the runs along axis a and the faster ones. The slower axes have led to the offsets
// stored and packed, and each index along the last axis of extent stands for unit elements.
func (p *Piece) descend(extent []int64, unit int64, a int, stored, packed int64, yield func(Run) bool) bool {
	sp := &p.spans[a]
	stored = stored*extent[a] - p.Origin[a]
	packed *= sp.total
	for r := sp.from; r < sp.to; {
		if a < len(extent)-1 {
			if !p.descend(extent, unit, a+1, stored+sp.position(r), packed+r, yield) {
				return false
			}
			r++
			continue
		}
		n := sp.to - r
		if sp.stride > 1 {
			n = min(n, sp.block-r%sp.block)
		}
		if !yield(Run{Stored: (stored + sp.position(r)) * unit, Packed: (packed + r) * unit, Len: n * unit}) {
			return false
		}
		r += n
	}
	return true
}
