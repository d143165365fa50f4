// Package describe puts datasets, types, chunks and access patterns into words, for every report and finding.
package describe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// Type returns an element type in words: "records of 56 bytes" for V56, and "big-endian int16" for >i2.
// Any other name, such as "float32" or "variable-length string", stays as it is.
func Type(name string) string {
	t, err := storage.ParseType(name)
	switch {
	case err != nil:
		return name
	case t.Class == storage.Opaque:
		return "records of " + units.Plural(t.Size, "byte")
	case t.BigEndian:
		t.BigEndian = false
		return "big-endian " + t.String()
	}
	return name
}

// Shape returns extents for reading: "730 x 1,800 x 3,600".
func Shape(extents []int64) string {
	var counts []string
	for _, extent := range extents {
		counts = append(counts, units.Count(extent))
	}
	return strings.Join(counts, " x ")
}

// Array returns a dataset's shape, type and size: "730 x 180 x 360 float32 (time, lat, lon; 180 MiB)", or
// "4,000,000 records of 56 bytes (214 MiB)". The typeName is as Type takes it.
func Array(d storage.Dataset, typeName string) string {
	elements := Type(typeName)
	if fields, compound := strings.CutPrefix(elements, "compound of "); compound {
		elements = "records of " + fields
	}
	return fmt.Sprintf("%s %s (%s%s)", Shape(d.Shape), elements, axesBefore(d), units.Bytes(d.Bytes()))
}

// Chunk returns a dataset's chunk as --chunk takes it, with what its numbers are: "1,180,360 (time, lat, lon; 253 KiB)",
// or "1,180,360 elements (253 KiB)" if the axes have no names.
func Chunk(d storage.Dataset) string {
	extents := units.List(d.Chunk)
	if len(d.Chunk) == 1 {
		extents = units.Plural(d.Chunk[0], "element")
	} else if !named(d) {
		extents += " elements"
	}
	return fmt.Sprintf("%s (%s%s)", extents, axesBefore(d), units.Bytes(d.ChunkBytes()))
}

// named reports whether every axis has a name.
func named(d storage.Dataset) bool {
	return len(d.Axes) > 0 && len(d.Axes) == len(d.Shape) && !slices.Contains(d.Axes, "")
}

// axesBefore returns the names of the axes, to stand before a size, or "" if no axis has one.
func axesBefore(d storage.Dataset) string {
	if strings.Join(d.Axes, "") == "" {
		return ""
	}
	names := slices.Clone(d.Axes)
	for a, name := range names {
		if name == "" {
			names[a] = "unnamed"
		}
	}
	return strings.Join(names, ", ") + "; "
}
