package payload

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A tiling repeats a sample of a field over a dataset. The sample is a small dataset whose
// chunks are the pattern's boxes: period of them along each axis, and then one more where
// the dataset's edge clips the last. Stored chunk after chunk, each box is ready to write.
// When the sample is the whole dataset, a plain sweep writes the field exactly.
type tiling struct {
	sample storage.Dataset
	axes   []plan.Spacing
	period []int64
	slack  int64 // spare bytes after the sample, since overlapping boxes are clipped in more ways than it holds
}

// newTiling returns the smallest tiling that spans spec.Span, enlarged as far as spec.PoolBytes allows.
// A box at a random place takes the data of the box in which it starts.
func newTiling(spec Spec, element storage.Type, axes []plan.Spacing) tiling {
	rank := len(axes)
	t := tiling{axes: axes, period: make([]int64, rank)}
	t.sample = storage.Dataset{Shape: make([]int64, rank), Type: element, Chunk: make([]int64, rank)}
	unclipped := make([]int64, rank)
	overlaps := false
	for a, axis := range axes {
		remainder := axis.LastCount % axis.Count
		unclipped[a] = axis.Boxes
		if remainder > 0 {
			unclipped[a]--
		}
		t.period[a] = 1
		if spec.Span != nil {
			t.period[a] = min((spec.Span[a]-1)/axis.Step+1, unclipped[a])
		}
		t.sample.Chunk[a] = axis.Count
		t.sample.Shape[a] = t.period[a]*axis.Count + remainder
		overlaps = overlaps || axis.Boxes > 1 && axis.Step < axis.Extent
	}
	for a, axis := range slices.Backward(axes) {
		layer := t.sample.Bytes() / t.sample.Shape[a] * axis.Count
		more := min(max(spec.PoolBytes-t.sample.Bytes(), 0)/layer, unclipped[a]-t.period[a])
		t.period[a] += more
		t.sample.Shape[a] += more * axis.Count
	}
	if overlaps {
		t.slack = t.sample.ChunkBytes()
	}
	return t
}

// A fieldPool is a Source that holds the sample of a tiling.
type fieldPool struct {
	tiling
	stamp
	buffer []byte
}

func newFieldPool(field Field, t tiling) (*fieldPool, error) {
	buffer, err := gather(field, nil, t.sample, t.slack)
	return &fieldPool{tiling: t, stamp: newStamp(t.sample.Type), buffer: buffer}, err
}

// Slabs returns the pattern for untimed passes over a whole dataset: whole chunks, and few
// enough at a time that the library's map of them stays small.
func Slabs(d storage.Dataset) plan.Pattern {
	if d.Chunk == nil {
		return plan.Sequential(d, 4*units.MiB)
	}
	return plan.WholeChunks(d, min(4*units.MiB, 512*d.ChunkBytes()))
}

// gather returns a field's values in the box at origin that has d's shape. They are stored chunk after chunk,
// and followed by spare unused bytes.
func gather(field Field, origin []int64, d storage.Dataset, spare int64) ([]byte, error) {
	source := storage.Dataset{Shape: d.Shape, Type: d.Type, Chunk: field.Grain(), Extendable: field.Grain() != nil}
	slabs, err := plan.New(source, Slabs(source), 0)
	if err != nil {
		return nil, err
	}
	size := d.Type.Size
	slab := make([]byte, slabs.BoxBytes())
	buffer := aligned.Make(d.Bytes() + spare)
	chunks := plan.NewGrid(d.Shape, d.Chunk)
	for s := range slabs.All() {
		from := storage.Box(s.Start, s.Count)
		for a := range origin {
			from.Start[a] += origin[a]
		}
		if err := field.Fill(from, slab[:s.Elements()*size]); err != nil {
			return nil, err
		}
		for piece := range chunks.Pieces(s) {
			chunk := buffer[piece.Offset()*size:]
			for run := range piece.Runs(piece.Extent) {
				copy(chunk[run.Stored*size:], slab[run.Packed*size:][:run.Len*size])
			}
		}
	}
	return buffer, nil
}

// Lend stamps a box with the number of its tile, which leaves the first tile as it is.
func (p *fieldPool) Lend(s storage.Selection) ([]byte, error) {
	var offset int64
	var tile uint64
	slower := int64(1)
	for a, size := range p.sample.Shape {
		full := p.sample.Chunk[a]
		k := (s.Start[a] - p.axes[a].Start) / p.axes[a].Step
		origin := k % p.period[a] * full
		tiles := k / p.period[a]
		if s.Count[a] < full && size%full > 0 {
			origin = p.period[a] * full
			tiles = k - p.period[a]
		}
		offset = offset*size + origin*slower
		slower *= min(full, size-origin)
		tile = tile*1000003 + uint64(tiles)
	}
	size := p.sample.Type.Size
	return p.move(p.buffer[offset*size:][:s.Elements()*size], tile), nil
}
