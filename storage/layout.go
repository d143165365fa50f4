package storage

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Extents are a shape or a chunk. They are nil for contiguous storage.
type Extents []int64

// String returns the extents as they are typed, or "none".
func (e Extents) String() string {
	if len(e) == 0 {
		return "none"
	}
	return units.List(e)
}

// A Layout is how a dataset's elements are stored. The tags describe it in result files.
type Layout struct {
	Chunk   Extents  `json:"chunk" doc:"The chunk's shape; empty unless the dataset is chunked"`
	Filters Pipeline `json:"filters" doc:"The filter pipeline, or none"`
}

// Layout returns the dataset's chunk, and its filters with the values that create them.
func (d Dataset) Layout() Layout { return Layout{d.Chunk, d.Filters.Created()} }

// SameLayout reports whether both have the same chunk and the same filters.
func (l Layout) SameLayout(other Layout) bool {
	return slices.Equal(l.Chunk, other.Chunk) && l.Filters.Equal(other.Filters)
}

// A Pipeline is the filters of a chunk, in the order in which they are applied.
type Pipeline []Filter

// String returns the pipeline as FormatFilters does.
func (p Pipeline) String() string { return FormatFilters(p) }

// Equal reports whether both pipelines are created with the same filters and values.
func (p Pipeline) Equal(other Pipeline) bool {
	return slices.EqualFunc(p.Created(), other.Created(), func(a, b Filter) bool {
		return a.ID == b.ID && slices.Equal(a.Params, b.Params)
	})
}

// Lossy reports whether any of the filters is lossy.
func (p Pipeline) Lossy() bool { return slices.ContainsFunc(p, Filter.Lossy) }

// Created returns the pipeline as its text describes it: no filter is Stored, and each has its creation values.
// A filter whose creation values are not known keeps its stored ones.
func (p Pipeline) Created() (created Pipeline) {
	for _, f := range p {
		f, _ = CreationValues(f) // it returns such a filter unchanged
		f.Stored = false
		created = append(created, f)
	}
	return created
}

// MarshalText implements encoding.TextMarshaler.
func (p Pipeline) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what MarshalText wrote. Unlike ParseFilters, it accepts values that no dataset can be
// created with, since the pipeline may describe a damaged file.
func (p *Pipeline) UnmarshalText(text []byte) (err error) {
	*p, err = parsePipeline(string(text))
	return err
}

// A FileLayout is where a file has its metadata, which decides how many requests a remote reader makes for it.
type FileLayout struct {
	MetadataFirst bool  `json:"metadata_first" doc:"1 if the headers and chunk indexes come before the values"`
	PageBytes     int64 `json:"page_bytes" unit:"B" doc:"The size of the pages in which the file is allocated; 0 if it has none"`
}

// MetadataPlace returns the layout in a few words.
func (l FileLayout) MetadataPlace() string {
	switch {
	case l.PageBytes > 0:
		return "pages of " + units.Bytes(l.PageBytes)
	case l.MetadataFirst:
		return "metadata first"
	}
	return "metadata among the values"
}
