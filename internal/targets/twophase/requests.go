package twophase

import (
	"cmp"
	"slices"
	"sync"
	"unsafe"

	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/storage"
)

// A span is the bytes of the file from one offset up to another.
type span struct{ from, to int64 }

// A request is a span, and where its data is in the transfer buffer of the rank that wants it.
type request struct {
	span
	packed int64
}

// RequestBytes is what each contiguous run of a box takes in a list, or in a message.
const RequestBytes = int64(unsafe.Sizeof(request{}))

// A workspace is the memory of one call. Collective calls cannot overlap, so a process has
// one, and a timed phase finds it grown by the warm-up.
type workspace struct {
	failure   error
	errorCode [1]int64

	own      []request // ascending
	ranges   []int64   // each rank's first and last offset
	covered  []span    // ascending and disjoint
	bounds   []int64   // domain i is from bounds[i] to bounds[i+1]
	split    []request // own, cut at the bounds
	received []request
	// By rank, what is left of this rank's requests to it, and of its requests to this rank.
	mine, others [][]request

	counts, peerCounts []int64
	toAggregators      mpi.Parts // between this rank's buffer and the aggregators
	toRanks            mpi.Parts // between this aggregator's window and the ranks
	window             []byte
	stretch            storage.Selection
}

var sharedWorkspace = sync.OnceValue(func() *workspace {
	n := mpi.Data().Size()
	return &workspace{
		ranges:        make([]int64, 2*n),
		mine:          make([][]request, n),
		others:        make([][]request, n),
		counts:        make([]int64, n),
		peerCounts:    make([]int64, n),
		toAggregators: mpi.ForEachRank(n),
		toRanks:       mpi.ForEachRank(n),
		stretch:       storage.Box([]int64{0}, []int64{0}),
	}
})

// locate lists the spans of the file that the selection touches.
func (h *handle) locate(s *storage.Selection) {
	h.own = h.own[:0]
	if h.failure != nil {
		return
	}
	size := h.about.Type.Size
	for piece := range h.grid.Pieces(*s) {
		chunk := piece.Offset()
		for run := range piece.Runs(piece.Extent) {
			from := (chunk + run.Stored) * size
			h.own = append(h.own, request{span{from, from + run.Len*size}, run.Packed * size})
		}
	}
}

// gatherRanges tells every rank the first and last offset that each one touches.
func (h *handle) gatherRanges() {
	clear(h.ranges)
	own := h.ranges[2*h.comm.Rank():][:2]
	if len(h.own) > 0 {
		own[0] = h.own[0].from
		own[1] = h.own[len(h.own)-1].to
	}
	if h.options.Allgather {
		h.bounds = append(h.bounds[:0], own...) // MPI wants two separate buffers
		h.comm.Allgather(h.bounds, h.ranges)
		h.scopes.Count("MPI_Allgather", 1, 16)
	} else {
		h.comm.AllreduceMax(h.ranges)
		h.scopes.Count("MPI_Allreduce", 1, 8*int64(len(h.ranges)))
	}
}

// analyse joins the ranges that interleave or touch, which leaves out the gaps between the rest.
func (h *handle) analyse() {
	h.covered = h.covered[:0]
	for r := range slices.Chunk(h.ranges, 2) {
		if r[0] < r[1] {
			h.covered = append(h.covered, span{r[0], r[1]})
		}
	}
	h.covered = union(h.covered)
}

// union sorts and joins spans in place.
func union(spans []span) []span {
	slices.SortFunc(spans, func(a, b span) int { return cmp.Compare(a.from, b.from) })
	joined := spans[:0]
	for _, s := range spans {
		if last := len(joined) - 1; last >= 0 && s.from <= joined[last].to {
			joined[last].to = max(joined[last].to, s.to)
		} else {
			joined = append(joined, s)
		}
	}
	return joined
}

func (h *handle) partition() {
	h.bounds = partition(h.bounds[:0], h.covered, len(h.aggregators), h.blockBytes)
}

// partition appends the bounds of n domains with equal shares of the covered bytes, each
// moved to the nearest multiple of block.
func partition(bounds []int64, covered []span, n int, block int64) []int64 {
	var total, passed int64
	for _, s := range covered {
		total += s.to - s.from
	}
	bounds = append(bounds, 0)
	share := (total + int64(n) - 1) / int64(n)
	for _, s := range covered {
		for len(bounds) < n && int64(len(bounds))*share < passed+s.to-s.from {
			bounds = append(bounds, (s.from+int64(len(bounds))*share-passed+block/2)/block*block)
		}
		passed += s.to - s.from
	}
	for len(bounds) <= n {
		bounds = append(bounds, storage.MaxBytes)
	}
	return bounds
}

// splitByDomain finds what this rank needs from each aggregator.
func (h *handle) splitByDomain() {
	h.split = slices.Grow(h.split[:0], len(h.own)+len(h.aggregators))
	clear(h.mine)
	rest := h.own
	for domain, rank := range h.aggregators {
		first := len(h.split)
		consume(&rest, h.bounds[domain+1], storage.MaxBytes, func(r request) { h.split = append(h.split, r) })
		h.mine[rank] = h.split[first:]
	}
}

// consume removes the front of an ascending list, up to the offset end and at most limit bytes, and calls use
// with each part that it removes.
func consume(list *[]request, end, limit int64, use func(request)) {
	for len(*list) > 0 && (*list)[0].from < end && limit > 0 {
		rest := &(*list)[0]
		part := *rest
		part.to = min(part.to, end, part.from+limit)
		use(part)
		limit -= part.to - part.from
		rest.from = part.to
		rest.packed += part.to - part.from
		if rest.from == rest.to {
			*list = (*list)[1:]
		}
	}
}

// swapRequests tells each aggregator what the ranks need from it.
func (h *handle) swapRequests() {
	for rank, list := range h.mine {
		h.counts[rank] = int64(len(list)) * RequestBytes
	}
	h.swapCounts()
	h.layOutParts(&h.toAggregators, h.counts)
	h.received = resize(h.received, h.layOutParts(&h.toRanks, h.peerCounts)/RequestBytes)
	for rank, list := range h.mine {
		copy(h.toAggregators.Part(rank), asBytes(list))
	}
	h.exchange(h.toAggregators, h.toRanks)
	copy(asBytes(h.received), h.toRanks.Buffer)
	for rank := range h.others {
		h.others[rank] = h.received[int64(h.toRanks.Offsets[rank])/RequestBytes:][:h.peerCounts[rank]/RequestBytes]
	}
}

func asBytes(list []request) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(list))), int64(len(list))*RequestBytes)
}

func resize[T any](s []T, n int64) []T { return slices.Grow(s[:0], int(n))[:n] }
