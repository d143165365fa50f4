package model

import (
	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/storage"
)

// An Index is the chunk index of a real file.
type Index interface {
	// Open opens the file and the dataset, again if they are open.
	Open() error
	// StoredBytes returns the size in the file of the chunk at origin, or 0 if there is none.
	StoredBytes(origin []int64) (int64, error)
	// Traffic returns what the kernel has read for the index since the last call.
	Traffic() (bytes, calls int64)
}

// Without a file, the index is taken to be what the library writes by default: a version 1
// B-tree, whose nodes have room for 64 entries and hold 57 when filled in order.
const (
	nodeEntries        = 57
	metadataCacheBytes = 2 << 20
	headerBytes        = 1500 // the superblock, the root group and the dataset's header
	superblockBytes    = 96
	datasetHeaderBytes = 272
	headerReadBytes    = 1864
	headerReadCalls    = 8
	compactReadBytes   = 1080 // the format of HDF5 1.8 keeps a small group's links in its header
	compactHeaderBytes = 480
	compactReadCalls   = 4
)

// nodeBytes returns the size of one node of d's B-tree.
func nodeBytes(d storage.Dataset) float64 { return float64(24 + 64*8 + 65*(16+8*len(d.Shape))) }

func treeDepth(chunks int64) int {
	depth := 1
	for ; chunks > 64; depth++ {
		chunks = arith.CeilDiv(chunks, nodeEntries)
	}
	return depth
}

// A tree stands in for the index of a file that does not exist. Its two generations of
// nodes approximate the library's metadata cache.
type tree struct {
	depth         int
	recent, older map[int64]bool
}

// headerReads returns what opening the file and the dataset reads.
func (s *simulation) headerReads() (calls, bytes float64) {
	if s.CompactHeaders {
		return compactReadCalls, compactReadBytes
	}
	return headerReadCalls, headerReadBytes
}

// openIndex opens the real index, or else counts the header's reads and empties the simulated metadata cache.
func (s *simulation) openIndex() {
	if s.Index != nil {
		s.fail(s.Index.Open())
		s.work += 5000
		return
	}
	s.tree.recent = map[int64]bool{}
	s.tree.older = nil
	s.work += 10
	if !s.creates || s.cost[Opens] > 1 {
		s.countMetadata(s.headerReads())
	}
}

// lookUp returns the stored size of a chunk of an existing dataset, and counts what finding it costs.
func (s *simulation) lookUp(v *visit) int64 {
	if s.Index == nil {
		s.descend(v.chunk)
		return s.storedAt(v)
	}
	stored := s.storedAt(v)
	s.work += 50
	if stored == 0 { // the library reports that as an error, which is slow
		s.work += 150
	} else {
		s.found++
	}
	s.lookups++
	if s.lookups%64 == 0 {
		s.countIndexTraffic()
	}
	return stored
}

// storedAt returns the size in the file of a chunk of an existing dataset, or 0 if it is not there.
func (s *simulation) storedAt(v *visit) int64 {
	if s.Index != nil {
		stored, err := s.Index.StoredBytes(v.origin)
		s.fail(err)
		return stored
	}
	dataBytes := s.dataBytes(v)
	if dataBytes == 0 {
		return 0
	}
	return s.storedSize(v.validBytes, dataBytes)
}

// dataBytes returns how much of an existing chunk is not fill value.
func (s *simulation) dataBytes(v *visit) int64 {
	if s.Written == nil {
		return v.validBytes
	}
	return s.Written(v.origin)
}

// descend reads the nodes on the way to a chunk that are not cached.
func (s *simulation) descend(chunk int64) {
	t := &s.tree
	size := nodeBytes(s.Dataset)
	position := chunk // among the nodes of a level
	for level := range t.depth {
		position /= nodeEntries
		if level == t.depth-1 {
			position = 0
		}
		node := position<<4 | int64(level)
		if t.recent[node] {
			break
		}
		if float64(len(t.recent))*size > metadataCacheBytes*2/3 {
			t.older = t.recent
			t.recent = map[int64]bool{}
		}
		t.recent[node] = true
		if !t.older[node] {
			s.countMetadata(1, size)
			s.cost[Seeks] += 0.5 // a node lies among its chunks
		}
	}
}

// writeHeader counts the given number of superblock writes and, the first time, the rest of a new file's header.
func (s *simulation) writeHeader(superblocks float64) {
	s.countWrites(superblocks, superblocks*superblockBytes)
	if s.newHeader {
		s.cost[WrittenBytes] += headerBytes
		s.newHeader = false
	}
}

// flushHeader writes what has changed in the superblock and the dataset's header.
func (s *simulation) flushHeader() {
	switch { // the library joins neighbours in one write
	case s.allocated && s.creates && s.tree.depth == 1: // the index's only node follows the header
		s.cost[WrittenBytes] += s.headerSize()
	case s.allocated && s.resized && s.CompactHeaders:
		s.countWrites(1, s.headerSize())
	default:
		if s.allocated || s.newHeader {
			s.writeHeader(1)
		}
		if s.resized {
			s.countWrites(1, datasetHeaderBytes)
		}
	}
	s.newHeader = false
	s.allocated = false
	s.resized = false
}

// headerSize returns the bytes of a new file before its index.
func (s *simulation) headerSize() float64 {
	if s.CompactHeaders {
		return compactHeaderBytes
	}
	return headerBytes
}

func (s *simulation) countMetadata(calls, bytes float64) {
	s.countReads(calls, bytes)
	s.cost[MetadataCalls] += calls
	s.cost[MetadataBytes] += bytes
}

// countIndexTraffic adds what the real index, if there is one, has read since the last call.
func (s *simulation) countIndexTraffic() {
	if s.Index != nil {
		bytes, calls := s.Index.Traffic()
		s.countMetadata(float64(calls), float64(bytes))
		s.work += 300 * float64(calls)
	}
}
