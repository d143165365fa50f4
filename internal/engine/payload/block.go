package payload

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Block is a Field held in memory, row-major. Beyond its shape it repeats.
type Block struct {
	Shape        []int64
	ElementBytes int64
	Data         []byte
}

// NewBlock reads the box of a field that has the given origin and d's shape.
func NewBlock(field Field, origin []int64, d storage.Dataset) (*Block, error) {
	d.Chunk = d.Shape
	data, err := gather(field, origin, d, 0)
	return &Block{d.Shape, d.Type.Size, data}, err
}

// Grain implements Field.
func (*Block) Grain() []int64 { return nil }

func (b *Block) String() string { return fmt.Sprintf("block %p", b) }

// Fill implements Field.
func (b *Block) Fill(box storage.Selection, p []byte) error {
	return Repeat(b.Shape, b.ElementBytes, box, p, b.copyOut)
}

// copyOut is the TileFiller of a block.
func (b *Block) copyOut(_ []int64, inside storage.Selection, values []byte) error {
	for piece := range plan.NewGrid(b.Shape, nil).Pieces(inside) {
		for run := range piece.Runs(b.Shape) {
			copy(values[run.Packed*b.ElementBytes:], b.Data[run.Stored*b.ElementBytes:][:run.Len*b.ElementBytes])
		}
	}
	return nil
}

// A TileFiller sets values to those of the box inside, which is relative to one tile. The tile has the given
// index along each axis.
type TileFiller func(tile []int64, inside storage.Selection, values []byte) error

// Repeat fills p with a box of an array that is divided into tiles of the shape period. It calls fill for each
// tile that the box touches.
func Repeat(period []int64, elementBytes int64, box storage.Selection, p []byte, fill TileFiller) error {
	bounds := make([]int64, len(period))
	for a := range bounds {
		bounds[a] = box.End(a)
	}
	inside := storage.Box(bounds, bounds)
	var values []byte
	for piece := range plan.NewGrid(bounds, period).Pieces(box) {
		place := storage.Box(bounds, bounds)
		for a, origin := range piece.Origin {
			inside.Start[a] = max(box.Start[a]-origin, 0)
			inside.Count[a] = piece.Extent[a] - inside.Start[a]
			place.Start[a] = origin + inside.Start[a] - box.Start[a]
			place.Count[a] = inside.Count[a]
		}
		if slices.Equal(inside.Count, box.Count) {
			return fill(piece.Chunk, inside, p)
		}
		bytes := int(inside.Elements() * elementBytes)
		values = slices.Grow(values[:0], bytes)[:bytes]
		if err := fill(piece.Chunk, inside, values); err != nil {
			return err
		}
		for whole := range plan.NewGrid(box.Count, nil).Pieces(place) {
			for run := range whole.Runs(box.Count) {
				copy(p[run.Stored*elementBytes:], values[run.Packed*elementBytes:][:run.Len*elementBytes])
			}
		}
	}
	return nil
}
