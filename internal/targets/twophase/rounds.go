package twophase

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/storage"
)

const scopeExchange = "exchange"

// rounds moves the data. In each round, every aggregator serves the next window of its
// domain that some rank needs.
func (h *handle) rounds(p []byte) {
	for {
		var window span
		more := false
		h.step(scopeExchange, func() { window, more = h.nextWindow() })
		switch {
		case !more:
			return
		case h.write:
			h.step(scopeExchange, func() {
				h.copyOwn(p)
				h.exchange(h.toAggregators, h.toRanks)
				h.copyWindow(window)
			})
			h.step(scope.ContiguousIO, func() { h.moveWindow(window) })
		default:
			h.step(scope.ContiguousIO, func() { h.moveWindow(window) })
			h.step(scopeExchange, func() {
				h.copyWindow(window)
				h.exchange(h.toRanks, h.toAggregators)
				h.copyOwn(p)
			})
		}
	}
}

// nextWindow picks this aggregator's window, and has every rank learn how many bytes it
// trades with each. It reports whether any aggregator has a window.
func (h *handle) nextWindow() (window span, more bool) {
	window.from = storage.MaxBytes
	for _, list := range h.others {
		if len(list) > 0 {
			window.from = min(window.from, list[0].from)
		}
	}
	window.to = window.from + h.options.BufferBytes
	if h.options.BufferBytes >= h.blockBytes { // later windows then start on a block too
		window.to -= window.to % h.blockBytes
	}
	const idle = -1
	h.covered = h.covered[:0]
	for rank, list := range h.others {
		h.counts[rank] = 0
		for ; len(list) > 0 && list[0].from < window.to; list = list[1:] {
			part := span{list[0].from, min(list[0].to, window.to)}
			h.covered = append(h.covered, part)
			h.counts[rank] += part.to - part.from
		}
		if window.from == storage.MaxBytes {
			h.counts[rank] = idle
		}
	}
	h.covered = union(h.covered)
	if len(h.covered) > 0 {
		h.window = resize(h.window, h.covered[len(h.covered)-1].to-window.from)
	}
	h.swapCounts()
	h.layOutParts(&h.toRanks, h.counts)
	h.layOutParts(&h.toAggregators, h.peerCounts)
	return window, slices.Max(h.peerCounts) > idle
}

// copyOwn copies between the transfer buffer and this round's messages with the aggregators.
func (h *handle) copyOwn(p []byte) {
	for _, rank := range h.aggregators {
		message := h.toAggregators.Part(rank)
		consume(&h.mine[rank], storage.MaxBytes, int64(len(message)), func(r request) {
			message = message[transfer(message, p[r.packed:][:r.to-r.from], h.write):]
		})
	}
}

// copyWindow copies between the window and this round's messages with the ranks.
func (h *handle) copyWindow(window span) {
	for rank := range h.others {
		message := h.toRanks.Part(rank)
		consume(&h.others[rank], window.to, storage.MaxBytes, func(r request) {
			message = message[transfer(message, h.window[r.from-window.from:r.to-window.from], !h.write):]
		})
	}
}

// transfer copies data into a message if sending is set, and otherwise out of it. It returns the bytes copied.
func transfer(message, data []byte, sending bool) int {
	if sending {
		return copy(message, data)
	}
	return copy(data, message)
}

// moveWindow makes one call for each stretch that the ranks' requests cover without a gap.
func (h *handle) moveWindow(window span) {
	call := "pread"
	if h.write {
		call = "pwrite"
	}
	for _, s := range h.covered {
		if h.failure != nil {
			return
		}
		h.stretch.Start[0] = s.from
		h.stretch.Count[0] = s.to - s.from
		h.step(scope.POSIXCall, func() {
			h.fail(h.move(h.stretch, h.window[s.from-window.from:s.to-window.from]))
			h.scopes.Count(call, 1, s.to-s.from)
		})
	}
}

// swapCounts sends each rank its entry of counts, and receives peerCounts.
func (h *handle) swapCounts() {
	h.comm.Alltoall(h.counts, h.peerCounts)
	h.scopes.Count("MPI_Alltoall", 1, 8*int64(len(h.counts)))
}

// layOutParts gives each rank a part of counts[rank] bytes in one buffer, and returns their sum.
func (h *handle) layOutParts(parts *mpi.Parts, counts []int64) (total int64) {
	for rank, count := range counts {
		parts.Offsets[rank] = int32(total)
		parts.Counts[rank] = int32(max(count, 0))
		total += max(count, 0)
	}
	parts.Buffer = resize(parts.Buffer, total)
	return total
}

// exchange sends and receives one message with each rank, by the method that the options choose.
func (h *handle) exchange(send, receive mpi.Parts) {
	if !h.options.Isend {
		h.comm.Alltoallv(send, receive)
		h.scopes.Count("MPI_Alltoallv", 1, int64(len(send.Buffer)))
		return
	}
	h.comm.Nonblocking(send, receive)
	h.countMessages("MPI_Irecv", receive)
	h.countMessages("MPI_Isend", send)
	h.scopes.Count("MPI_Waitall", 1, 0)
}

func (h *handle) countMessages(routine string, parts mpi.Parts) {
	var messages int64
	for _, count := range parts.Counts {
		if count > 0 {
			messages++
		}
	}
	h.scopes.Count(routine, messages, int64(len(parts.Buffer)))
}
