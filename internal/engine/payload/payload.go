// Package payload makes the data that benchmarks write. The bytes of a transfer depend only
// on the Spec, the sequence and the box.
package payload

import (
	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Source lends out the data for one transfer at a time.
type Source interface {
	// Lend returns the bytes to store at s, valid until the next call.
	Lend(s storage.Selection) ([]byte, error)
}

// A Field has a value for every element of a dataset, like real data.
type Field interface {
	// Fill sets p to the values of a box with no strides, packed row-major.
	Fill(box storage.Selection, p []byte) error
	// Grain returns the blocks in which the field is cheapest to read, or nil.
	Grain() []int64
	// String tells fields apart.
	String() string
}

// A Spec says what data to write.
type Spec struct {
	Seed uint64
	// Field gives the values. Without one they are noise.
	Field Field
	// Span is the extent within which a field's values must not repeat: the largest chunk.
	Span []int64
	// PoolBytes is how much of a field to hold in memory, unless Span needs more.
	PoolBytes int64
	// Ramp makes every transfer the bytes 0 to 127, over and over.
	Ramp bool
}

// For returns data that suits every one of a dataset's layouts, so that all store the same
// bytes: the given field's, or else noise, or a Smooth field if any layout has a filter.
func For(layouts []storage.Dataset, field Field, seed uint64) Spec {
	s := Spec{Seed: seed, Field: field}
	if field != nil {
		s.PoolBytes = 256 * units.MiB
	}
	for _, d := range layouts {
		if len(d.Filters) == 0 {
			continue
		}
		if s.Span == nil {
			s.Span = make([]int64, len(d.Shape))
		}
		for a, chunk := range d.Chunk {
			s.Span[a] = max(s.Span[a], chunk)
		}
		if s.Field == nil {
			s.Field = Smooth{Seed: seed, Type: d.Type}
			s.PoolBytes = 8 * units.MiB
		}
	}
	return s
}

// Pool returns a source for a sequence's writes that does its work beforehand: Lend then only
// picks a part of a buffer and stamps it with the box's place, and allocates nothing.
func (s Spec) Pool(writes plan.Sequence) (Source, error) {
	d := writes.Dataset()
	largest := writes.Totals().LargestBytes
	if s.Ramp {
		return &Ramp{elementBytes: d.Type.Size, buffer: aligned.Make(largest)}, nil
	}
	if s.Field == nil {
		return newNoise(s.Seed, d, largest), nil
	}
	if axes := plan.GeometryOf(writes).Axes; axes != nil {
		return newFieldPool(s.Field, newTiling(s, d.Type, axes))
	}
	return newListPool(s, writes)
}

// PoolSize returns about how much memory Pool takes.
func (s Spec) PoolSize(writes plan.Sequence) int64 {
	if s.Field == nil {
		return writes.Totals().LargestBytes
	}
	if axes := plan.GeometryOf(writes).Axes; axes != nil {
		t := newTiling(s, writes.Dataset().Type, axes)
		return t.sample.Bytes() + t.slack
	}
	return listPoolSize(s, writes)
}

// Stream returns a source for untimed writes of boxes with no strides. It takes a field's
// values as they are needed, so it holds one box and the values never repeat.
func (s Spec) Stream(writes plan.Sequence) (Source, error) {
	if s.Field == nil {
		return s.Pool(writes)
	}
	buffer := aligned.Make(writes.Totals().LargestBytes)
	return &stream{field: s.Field, elementBytes: writes.Dataset().Type.Size, buffer: buffer}, nil
}

// A stream is a Source that reads each box from a field when it is asked for.
type stream struct {
	field        Field
	elementBytes int64
	buffer       []byte
}

func (s *stream) Lend(box storage.Selection) ([]byte, error) {
	p := s.buffer[:box.Elements()*s.elementBytes]
	return p, s.field.Fill(box, p)
}

// A Ramp is the data of h5perf_serial.
type Ramp struct {
	elementBytes int64
	buffer       []byte
}

// Generate fills the buffer. It is apart from Pool, because h5perf_serial times it.
func (r *Ramp) Generate() {
	for i := range r.buffer {
		r.buffer[i] = byte(i % 128)
	}
}

// Lend implements Source.
func (r *Ramp) Lend(s storage.Selection) ([]byte, error) {
	return r.buffer[:s.Elements()*r.elementBytes], nil
}
