package survey

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// causes are those of a file. Each function returns the finding's text, or "".
var causes = []struct {
	name record.Cause
	find func(*source.Contents) (string, error)
}{
	{record.ManySmallDatasets, manySmallDatasets},
	{record.ManyAttributes, manyAttributes},
	{record.TinyChunks, tinyChunks},
}

const (
	smallBytes = 32 * units.KiB
	manySmall  = 1000
	// openingBytes take about as long to read as a dataset takes to open.
	openingBytes = 64 * units.KiB
)

// manySmallDatasets finds a file whose reading is mostly the opening of small datasets.
func manySmallDatasets(c *source.Contents) (string, error) {
	var small []*source.Entry
	var dataBytes, otherBytes int64
	for _, e := range c.Datasets {
		if e.Bytes() > smallBytes || e.Virtual || e.External || !e.Stored.Counted {
			otherBytes += e.Stored.Bytes
			continue
		}
		small = append(small, e)
		dataBytes += e.Bytes()
	}
	count := int64(len(small))
	if count < manySmall || count*openingBytes < otherBytes/4 {
		return "", nil
	}
	slices.SortFunc(small, func(a, b *source.Entry) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Name, b.Name))
	})
	total, err := readingCost(small)
	return fmt.Sprintf("There are %s small datasets, of %s on average, and HDF5 must find and open each one. "+
		"Reading them all in order of name takes about %v, for %s of data. No other chunk or cache helps. "+
		"Write them end to end into a few large datasets, with another that holds where each one starts.",
		units.Count(count), units.Bytes(dataBytes/count), total, units.Bytes(dataBytes)), err
}

const (
	manyOnOne = 1000
	// A file also has too many if there are manyInAll, and on average manyOnEach on the objects that have any.
	manyInAll  = 20000
	manyOnEach = 10
)

const attributesRemedy = "Store such values in one dataset instead, as a table with a row for each."

// manyAttributes finds an object, or a whole file, with so many attributes that reading them is slow.
func manyAttributes(c *source.Contents) (string, error) {
	var total int64
	var heavy []source.Annotated
	for _, a := range c.Annotated {
		total += a.Attributes
		if a.Attributes >= manyOnOne {
			heavy = append(heavy, a)
		}
	}
	if len(heavy) > 0 {
		return describeMostAttributes(c, heavy)
	}
	if total < manyInAll || total < manyOnEach*int64(len(c.Annotated)) {
		return "", nil
	}
	var objects []object
	var replayed int64
	for _, a := range c.Annotated {
		objects = append(objects, object{a.File, a.Name})
		replayed += a.Attributes
		if replayed >= manyInAll {
			break
		}
	}
	listing, err := replay(objects, h5.AttributeMetadata)
	return fmt.Sprintf("There are %s attributes on %s objects. Listing them takes about %v, "+
		"and then each is opened and read by itself. %s", units.Count(total), units.Count(int64(len(c.Annotated))),
		listing.times(float64(total)/float64(replayed)), attributesRemedy), err
}

// describeMostAttributes returns the finding for the object that has the most attributes.
func describeMostAttributes(c *source.Contents, heavy []source.Annotated) (string, error) {
	worst := slices.MaxFunc(heavy, func(a, b source.Annotated) int { return cmp.Compare(a.Attributes, b.Attributes) })
	objects := []object{{worst.File, worst.Name}}
	opening, err := replay(objects, h5.HeaderMetadata)
	if err != nil {
		return "", err
	}
	listing, err := replay(objects, h5.AttributeMetadata)
	if err != nil {
		return "", err
	}
	name := worst.Name
	if worst.File != c.File {
		name = worst.File + ":" + name
	}
	text := fmt.Sprintf("%s has %s attributes", name, units.Count(worst.Attributes))
	if len(heavy) > 1 {
		text += fmt.Sprintf(", the most of %s with %s or more",
			units.Plural(len(heavy), "object"), units.Count(manyOnOne))
	}
	if opening.bytes < listing.bytes/2 {
		return fmt.Sprintf("%s. Listing them takes %v, and then each is opened and read by itself. %s",
			text, listing, attributesRemedy), nil
	}
	return fmt.Sprintf("%s. They are stored in its header, so just opening it takes %v. HDF5 finds each by searching "+
		"through the others, so the time to read them all grows with the square of their number. %s "+
		"Or write the file in the format of HDF5 1.8 or later (h5py's `libver='latest'`), which indexes them.",
		text, opening, attributesRemedy), nil
}

const (
	tinyBytes      = units.KiB
	manyTinyChunks = 500
	goodChunkBytes = 16 * units.KiB
)

// tinySeries reports whether a dataset is cut into many tiny chunks along its first axis alone, as a
// time axis often is. Whether other tiny chunks do harm depends on the pattern.
func tinySeries(e *source.Entry) bool {
	tiny := e.Chunk != nil && e.ChunkBytes() < tinyBytes
	if !tiny || e.Stored.Chunks < manyTinyChunks || e.Role == input.HiddenIndex {
		return false
	}
	for a := 1; a < len(e.Shape); a++ {
		if e.Chunk[a] < e.Shape[a] {
			return false
		}
	}
	return true
}

// tinyChunks finds datasets that are a tinySeries, and proposes a chunk for the worst.
func tinyChunks(c *source.Contents) (string, error) {
	var series []*source.Entry
	for _, e := range c.Datasets {
		if tinySeries(e) {
			series = append(series, e)
		}
	}
	series, err := source.Rechunkable(series)
	if err != nil || len(series) == 0 {
		return "", err
	}
	worst := slices.MaxFunc(series, func(a, b *source.Entry) int {
		return cmp.Compare(a.Stored.Chunks, b.Stored.Chunks)
	})
	price := "over " + units.Count(worst.Stored.Chunks) + " read calls"
	if worst.Stored.Counted {
		total, err := readingCost([]*source.Entry{worst})
		if err != nil {
			return "", err
		}
		price = "about " + total.String()
	}
	better := worst.Dataset
	better.Chunk = slices.Clone(worst.Chunk)
	better.Chunk[0] = min(worst.Chunk[0]*goodChunkBytes/worst.ChunkBytes(), worst.Shape[0])
	text := fmt.Sprintf("%s is stored in %s chunks of %s, each with its own index entry and system call. "+
		"Reading it takes %s, for %s of data.", worst.Label(), units.Count(worst.Stored.Chunks),
		units.Bytes(worst.ChunkBytes()), price, units.Bytes(min(worst.Stored.Chunks*worst.ChunkBytes(), worst.Bytes())))
	if worst.Role == input.Coordinate {
		text += " It is a coordinate, which many programs read whole when they open the file."
	}
	text += fmt.Sprintf(" Rechunk it to %s.", describe.Chunk(better))
	if others := slices.DeleteFunc(series, func(e *source.Entry) bool { return e == worst }); len(others) > 0 {
		text += fmt.Sprintf(" The same goes for %s, starting with %s.",
			units.Plural(len(others), "other dataset"), others[0].Label())
	}
	return text, nil
}
