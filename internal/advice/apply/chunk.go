package apply

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Chunk is the chunk that a rewrite is to give its datasets. The zero value keeps each dataset's own.
type Chunk struct {
	Contiguous bool

	// Text is a chunk as the user typed it. A size or a colon can be read only once the dataset is known.
	Text string

	// Extents are an advised chunk. With Axes, they are for the axes of those names, and any others keep theirs.
	Extents storage.Extents
	Axes    []string
}

// TypedChunk returns the Chunk for a value of --chunk.
func TypedChunk(text string) Chunk {
	if strings.EqualFold(strings.TrimSpace(text), "none") {
		return Chunk{Contiguous: true}
	}
	return Chunk{Text: text, Axes: plan.ChunkAxes(text)}
}

// String returns the value of --chunk that asks for the chunk, or "" for the zero value.
func (c Chunk) String() string {
	switch {
	case c.Contiguous:
		return "none"
	case c.Text != "":
		return c.Text
	case c.Axes == nil:
		return units.List(c.Extents)
	}
	words := make([]string, len(c.Axes))
	for a, axis := range c.Axes {
		words[a] = fmt.Sprintf("%s=%d", axis, c.Extents[a])
	}
	return strings.Join(words, ",")
}

// extentsFor returns the chunk for d, whose axes can grow to limits. It returns nil if no chunk is asked for.
func (c Chunk) extentsFor(d storage.Dataset, limits []int64) (chunk []int64, err error) {
	switch {
	case c.Text != "":
		chunk, err = plan.ParseChunkWithin(c.Text, d, limits)
	case c.Axes != nil:
		chunk, err = c.alongAxes(d)
	default:
		chunk = c.Extents
	}
	if err == nil && chunk != nil && len(chunk) != len(d.Shape) {
		err = fmt.Errorf("it has %s, and the shape %s has %d; give one for each axis",
			units.Plural(len(chunk), "number"), units.List(d.Shape), len(d.Shape))
	}
	return chunk, err
}

// alongAxes returns d's chunk, or else its shape, with the advised extents on the named axes.
func (c Chunk) alongAxes(d storage.Dataset) ([]int64, error) {
	chunk := slices.Clone(d.Chunk)
	if chunk == nil {
		chunk = slices.Clone(d.Shape)
	}
	for i, name := range c.Axes {
		if !slices.Contains(d.Axes, name) {
			return nil, fmt.Errorf("it has no axis called %q", name)
		}
		for a := range d.Axes {
			if d.Axes[a] == name {
				chunk[a] = c.Extents[i]
			}
		}
	}
	return chunk, nil
}
