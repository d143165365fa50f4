package h5

// #include "clone.h"
import "C"

import (
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// An openDataset is the original or the copy of a dataset, with temporary handles on its type and its creation list.
type openDataset struct {
	*Layout
	datatype, list C.hid_t
}

func (c *call) openDataset(id, list C.hid_t) openDataset {
	datatype := c.temp(C.H5Dget_type(id))
	return openDataset{c.layout(id, datatype, list), datatype, list}
}

// compareDatasets compares everything but the values and the attributes.
func (k *Comparison) compareDatasets(c *call, p *Pair, a, b openDataset) {
	p.Layout = a.Layout
	change, changed := k.changes.Layouts[p.Original]
	if r := change.Reshape; r != nil {
		c.require(slices.Equal(r.Shape, b.Shape) && slices.Equal(r.Limit, b.Limit), "its shape is not what it should be")
		if r.Type.Size > 0 {
			c.require(r.Type == b.Type, "its type is not what it should be")
		} else {
			k.compareTypes(c, p, a.datatype, b.datatype)
		}
		return
	}
	k.compareTypes(c, p, a.datatype, b.datatype)
	// A virtual dataset that can grow reaches as far as the sources that are found.
	grows := b.Virtual && slices.Contains(a.Limit, Unlimited)
	sameShape := slices.Equal(a.Shape, b.Shape) && a.Empty == b.Empty
	c.require(slices.Equal(a.Limit, b.Limit) && (grows || sameShape), "its shape differs")

	const layoutDiffers = "its chunk or its filters are not what they should be"
	if changed {
		sameID := func(x, y storage.Filter) bool { return x.ID == y.ID }
		c.require(slices.Equal(change.Chunk, b.Chunk), layoutDiffers)
		c.require(slices.EqualFunc(change.Filters, b.Pipeline, sameID), layoutDiffers)
	} else {
		c.require(c.sameStorage(a, b), layoutDiffers)
	}

	const fillDiffers = "its fill value or its fill time differs"
	c.require(a.fillTime == b.fillTime && a.fillStatus == b.fillStatus, fillDiffers)
	c.withFillValue(a.list, a.datatype, func(e *element, before []byte) {
		c.withFillValue(b.list, b.datatype, func(_ *element, after []byte) {
			c.require(valueComparer{Comparison: k, call: c}.same(e, before, after), fillDiffers)
		})
	})
	if a.Virtual && changed {
		c.require(!b.Virtual && !b.External, "it is still virtual")
		return
	}
	k.compareSources(c, a, b)
}

// sameStorage reports whether two datasets have the same chunk, allocation time and filter pipeline.
func (c *call) sameStorage(a, b openDataset) bool {
	same := slices.Equal(a.Chunk, b.Chunk) && a.RawEdges == b.RawEdges && a.Compact == b.Compact &&
		c.allocationTime(a.list) == c.allocationTime(b.list) && len(a.Pipeline) == len(b.Pipeline)
	for i := 0; same && i < len(a.Pipeline); i++ {
		x, y := a.Pipeline[i], b.Pipeline[i]
		// Only some versions store a size for shuffle, and only for some types.
		sameValues := x.ID == storage.Shuffle || slices.Equal(x.Params, y.Params)
		same = x.ID == y.ID && sameValues && c.filterFlags(a.list, i) == c.filterFlags(b.list, i)
	}
	return same
}

// compareSources compares where a virtual dataset, or one in raw data files, finds its values.
func (k *Comparison) compareSources(c *call, a, b openDataset) {
	const differ = "its sources differ"
	segments := c.rawSegments(a.list)
	for i := range segments {
		segments[i].file = k.changes.fileName(RawDataFile, segments[i].file)
	}
	c.require(slices.Equal(segments, c.rawSegments(b.list)) && a.Virtual == b.Virtual, differ)
	if !a.Virtual || c.err != nil {
		return
	}
	c.require(c.mappingCount(a.list) == c.mappingCount(b.list), differ)
	c.eachMapping(a.list, func(i C.size_t, want mapping) {
		got := c.mapping(b.list, i)
		want.source.File = k.changes.fileName(VirtualSourceFile, want.source.File)
		c.require(want.source == got.source, differ)
		c.require(c.sameSelection(want.virtual, got.virtual) && c.sameSelection(want.inSource, got.inSource), differ)
	})
}
