package storage

import (
	"errors"
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Limits of a Dataset.
const (
	MaxRank  = 32
	MaxBytes = 1 << 60
)

// A Dataset describes a row-major array and how it is laid out in a file.
type Dataset struct {
	Name       string  // "data" when empty; plain files ignore it
	Shape      []int64 // elements along each axis, slowest axis first
	Type       Type
	Chunk      []int64  // nil for contiguous storage
	Filters    Pipeline // applied to each chunk, in this order
	Extendable bool     // unlimited dimensions, grown as the writes reach them

	Axes   []string // the name of each axis, "" for one that has none; nil if none has
	Fields []Field  // of a compound element, whose Type is Opaque; nil for any other
}

// A Field is a named part of a compound element.
type Field struct {
	Name   string
	Offset int64 // bytes from the element's start
	Type   Type  // Opaque for whatever is no plain number
}

// Field returns the field with the given name.
func (d Dataset) Field(name string) (Field, error) {
	if len(d.Fields) == 0 {
		return Field{}, fmt.Errorf("the elements (%s) have no fields; name a dataset of a compound type", d.Type)
	}
	names := make([]string, len(d.Fields))
	for i, field := range d.Fields {
		if field.Name == name {
			return field, nil
		}
		names[i] = field.Name
	}
	return Field{}, fmt.Errorf("no field is called %q; choose from %s", name, strings.Join(names, ", "))
}

// Elements returns the number of elements.
func (d Dataset) Elements() int64 { return arith.Product(d.Shape) }

// Bytes returns the size of the data, before any filter.
func (d Dataset) Bytes() int64 { return d.Elements() * d.Type.Size }

// ChunkBytes returns the size of one whole chunk before any filter, or 0 when contiguous.
func (d Dataset) ChunkBytes() int64 {
	if d.Chunk == nil {
		return 0
	}
	return arith.Product(d.Chunk) * d.Type.Size
}

// Validate returns an error if no back end could store the dataset.
func (d Dataset) Validate() error {
	if len(d.Shape) < 1 || len(d.Shape) > MaxRank {
		return fmt.Errorf("the shape has %d axes; give 1 to %d", len(d.Shape), MaxRank)
	}
	if err := d.Type.validate(); err != nil {
		return err
	}
	if err := checkExtents("dataset", d.Shape, d.Type.Size); err != nil {
		return err
	}
	if d.Chunk != nil {
		return d.validateChunk()
	}
	if len(d.Filters) > 0 {
		return errors.New("filters work on chunks, and this dataset is contiguous; give a chunk shape")
	}
	if d.Extendable {
		return errors.New("only a chunked dataset can be extendable; give a chunk shape")
	}
	return nil
}

func (d Dataset) validateChunk() error {
	if len(d.Chunk) != len(d.Shape) {
		return fmt.Errorf("the chunk has rank %d but the dataset (%s) has rank %d; give one extent for each axis",
			len(d.Chunk), units.List(d.Shape), len(d.Shape))
	}
	for a, extent := range d.Chunk {
		if extent > d.Shape[a] && !d.Extendable {
			return fmt.Errorf("the chunk (%d) is larger than the dataset (%d) along axis %d; "+
				"shorten it or make the dataset extendable", extent, d.Shape[a], a+1)
		}
	}
	return checkExtents("chunk", d.Chunk, d.Type.Size)
}

// checkExtents refuses an extent below 1, and an array of more than MaxBytes whose elements have the given
// bytes.
func checkExtents(what string, extents []int64, bytes int64) error {
	for a, extent := range extents {
		if extent < 1 {
			return fmt.Errorf("axis %d of the %s is %d; it must be at least 1", a+1, what, extent)
		}
		if extent > MaxBytes/bytes {
			return fmt.Errorf("the %s is too large: the limit is %s; use smaller extents", what, units.Bytes(MaxBytes))
		}
		bytes *= extent
	}
	return nil
}
