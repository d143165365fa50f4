package h5

// #include "clone.h"
import "C"

import (
	"context"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

// NoPages is the PageBytes of Changes for a copy that is not allocated in pages.
const NoPages = -1

// place applies the changes to where a new file has its metadata.
func (k *Clone) place(c *call, creation, access C.hid_t) {
	const defaultPageBytes = 4 * units.KiB
	switch bytes := k.changes.PageBytes; {
	case bytes > 0:
		check(c, C.H5Pset_file_space_strategy(creation, C.H5F_FSPACE_STRATEGY_PAGE, false, 1))
		check(c, C.H5Pset_file_space_page_size(creation, C.hsize_t(bytes)))
	case bytes == NoPages && c.pageBytes(creation) > 0:
		check(c, C.H5Pset_file_space_strategy(creation, C.H5F_FSPACE_STRATEGY_FSM_AGGR, false, 1))
		check(c, C.H5Pset_file_space_page_size(creation, defaultPageBytes))
	}
	if k.changes.MetadataBytes > 0 {
		check(c, C.H5Pset_meta_block_size(access, C.hsize_t(k.changes.MetadataBytes)))
	}
}

// MetadataBytes returns an upper bound on the metadata of a copy. It makes the structure in scratch, which names an
// empty file that has no link, and adds a bound on each chunk index. chunks says how many chunks a dataset's copy gets.
func (t *Tree) MetadataBytes(ctx context.Context, scratch string, changes Changes, chunks func(*Node) (int64, error)) (int64, error) {
	changes.PageBytes = NoPages
	changes.MetadataBytes = 0
	changes.Hollow = true
	k, err := t.Clone(ctx, scratch, changes)
	if err != nil {
		return 0, err
	}
	defer k.Close() //nolint:errcheck // nothing in it is needed
	var bytes int64
	for _, node := range t.Nodes {
		if node.Layout == nil || node.Layout.Virtual || node.Layout.External {
			continue
		}
		count, err := chunks(node)
		if err == nil {
			err = k.do("size the chunk index", func(c *call) { bytes += k.growth(c, node, count) })
		}
		if err != nil {
			return 0, err
		}
	}
	err = k.do("size the structure", func(c *call) {
		var end C.haddr_t
		check(c, C.H5Fget_eoa(k.id, &end))
		bytes += int64(end) - t.UserBlockBytes
	})
	return bytes + bytes/64 + 4*units.KiB, err
}

// growth returns what a dataset's copy adds to the metadata when it gets its chunks, less the values that it has already.
func (k *Clone) growth(c *call, node *Node, chunks int64) int64 {
	id := k.open(c, node)
	var about Description
	c.describe(id, c.temp(C.H5Dget_space(id)), c.temp(C.H5Dget_type(id)), c.temp(C.H5Dget_create_plist(id)), &about)
	allocated := c.storageBytes(id)
	switch {
	case c.err != nil || about.Compact:
		return 0
	case about.Chunk == nil || chunks == 0 || allocated > 0: // Early allocation has made the index too.
		return -allocated
	}
	var treeRank C.uint
	check(c, C.H5Pget_istore_k(c.temp(C.H5Fget_create_plist(k.id)), &treeRank))
	return indexBound(c.indexType(id), &about, chunks, int64(treeRank))
}

// indexBound returns the most bytes that a chunk index takes, in whatever order its chunks are written. The sizes are
// those of the HDF5 File Format Specification, with addresses of 8 bytes.
func indexBound(kind C.H5D_chunk_index_t, about *Description, chunks, treeRank int64) int64 {
	const entryBytes = 20 // an address, a size and a filter mask
	rank := int64(len(about.Shape))
	places := 1.0 // An array has one for each chunk that the dataset could have, but grows along an unlimited axis.
	for a, chunk := range about.Chunk {
		places *= float64(arith.CeilDiv(max(about.Shape[a], about.Limit[a]), chunk))
	}
	switch kind {
	case C.H5D_CHUNK_IDX_BTREE:
		// A node has room for 2K entries. All but the first and the last of a level hold at least K.
		nodes := int64(1)
		for entries := chunks; entries > 2*treeRank; nodes += entries {
			entries = min(entries/treeRank+2, entries-1)
		}
		return nodes * (24 + 2*treeRank*8 + (2*treeRank+1)*(16+8*rank))
	case C.H5D_CHUNK_IDX_BT2: // Its nodes of 2 KiB are split in halves.
		return 6*units.KiB + chunks*(entryBytes+8*rank)*9/4
	case C.H5D_CHUNK_IDX_FARRAY:
		return 128 + int64(min(places, math.MaxInt32))*(entryBytes+1)
	case C.H5D_CHUNK_IDX_EARRAY: // Only the blocks that get a chunk exist, and they grow with the root of their place.
		blockBytes := (8*math.Sqrt(places) + 64) * entryBytes
		return units.KiB + int64(min(places*(entryBytes+3), float64(chunks)*blockBytes)+blockBytes)
	}
	return 0
}

// HasChunks reports whether any dataset of the tree is chunked.
func (t *Tree) HasChunks() bool {
	return slices.ContainsFunc(t.Nodes, func(node *Node) bool { return node.Layout != nil && node.Layout.Chunk != nil })
}
