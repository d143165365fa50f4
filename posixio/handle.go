package posixio

import (
	"cmp"
	"os"
	"sync"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/aligned"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// copyBufferBytes bounds a stretch of the file that is scattered over the transfer buffer.
const copyBufferBytes = 1 << 20

// Copy buffers outlive files, so that opening one in a timed phase allocates none.
var copyBuffers = sync.Pool{New: func() any { return new(aligned.Make(copyBufferBytes)) }}

// A handle is an open file and, between Begin and End, its dataset. It is a storage.Reader
// with every optional ability of one, but for reading a field.
type handle struct {
	backend *Backend
	file    file
	begun   bool
	dataset storage.Dataset
	grid    *plan.Grid

	// The stretch of the file being collected, and the parts of the buffer that make it up.
	offset, length int64
	parts          []part
}

// A part is the bytes [from, to) of the transfer buffer.
type part struct{ from, to int64 }

// A writer is a storage.Writer with the abilities of a handle, and those for writing.
type writer struct{ *handle }

func (h *handle) Begin(d storage.Dataset) error {
	if h.file.fd < 0 || h.begun {
		return storage.ErrState
	}
	if err := h.backend.Check(d); err != nil {
		return err
	}
	if h.file.Mapped {
		if err := h.file.mapDataset(d.Bytes()); err != nil {
			return err
		}
	}
	h.begun = true
	h.dataset = d
	h.grid = plan.NewGrid(d.Shape, d.Chunk)
	return nil
}

func (w writer) WriteSlab(s storage.Selection, p []byte) error { return w.transfer(&s, p, true) }

func (h *handle) ReadSlab(s storage.Selection, p []byte) error { return h.transfer(&s, p, false) }

// transfer moves a selection with one call for each contiguous stretch of the file.
func (h *handle) transfer(s *storage.Selection, p []byte, write bool) error {
	if h.grid == nil {
		return storage.ErrState
	}
	if err := h.dataset.CheckSlab(s, len(p)); err != nil {
		return err
	}
	size := h.dataset.Type.Size
	if offset, ok := h.singleRun(s); ok {
		switch { // bypassing move saves a function call, which shows in small transfers
		case h.file.Direct, h.file.Mapped:
			return h.file.move(p, offset*size, write)
		case write:
			return h.file.write(p, offset*size)
		}
		return h.file.read(p, offset*size, len(p))
	}
	h.parts = h.parts[:0]
	h.length = 0
	for piece := range h.grid.Pieces(*s) {
		chunk := piece.Offset()
		for run := range piece.Runs(piece.Extent) {
			offset := (chunk + run.Stored) * size
			next := part{run.Packed * size, (run.Packed + run.Len) * size}
			if h.join(offset, next) {
				continue
			}
			if err := h.moveStretch(p, write); err != nil {
				return err
			}
			h.offset = offset
			h.length = next.to - next.from
			h.parts = append(h.parts[:0], next)
		}
	}
	return h.moveStretch(p, write)
}

// singleRun returns where a selection starts if it is plainly one run of a row-major file.
// Finding that out through the grid takes a tenth of the time of a warm 4 KiB read.
func (h *handle) singleRun(s *storage.Selection) (offset int64, ok bool) {
	spanning := false // an earlier axis selects several indices, so this one must be whole
	for a, size := range h.dataset.Shape {
		count := s.Count[a] * s.Block[a]
		gaps := s.Count[a] > 1 && s.Stride[a] != s.Block[a]
		if count == 0 || gaps || spanning && count != size {
			return 0, false
		}
		offset = offset*size + s.Start[a]
		spanning = spanning || count > 1
	}
	return offset, h.dataset.Chunk == nil
}

// join adds a part to the stretch if it comes next in the file, and reports whether it did.
func (h *handle) join(offset int64, next part) bool {
	if h.length == 0 || offset != h.offset+h.length {
		return false
	}
	length := h.length + next.to - next.from
	switch {
	case len(h.parts) == 1 && h.parts[0].to == next.from:
		h.parts[0].to = next.to
	case length <= copyBufferBytes:
		h.parts = append(h.parts, next)
	default:
		return false
	}
	h.length = length
	return true
}

// moveStretch moves the collected stretch with one call.
func (h *handle) moveStretch(p []byte, write bool) error {
	switch len(h.parts) {
	case 0:
		return nil
	case 1:
		return h.file.move(p[h.parts[0].from:h.parts[0].to], h.offset, write)
	}
	buffer := copyBuffers.Get().(*[]byte)
	defer copyBuffers.Put(buffer)
	stretch := (*buffer)[:h.length]
	done := 0
	if write {
		for _, part := range h.parts {
			done += copy(stretch[done:], p[part.from:part.to])
		}
		return h.file.move(stretch, h.offset, true)
	}
	err := h.file.move(stretch, h.offset, false)
	for _, part := range h.parts {
		done += copy(p[part.from:part.to], stretch[done:])
	}
	return err
}

func (h *handle) End() error {
	if h.grid == nil {
		return storage.ErrState
	}
	h.grid = nil
	if h.file.paddedEnd > h.dataset.Bytes() {
		return os.NewSyscallError("ftruncate", unix.Ftruncate(h.file.fd, h.dataset.Bytes()))
	}
	return h.file.unmap()
}

func (h *handle) Close() (err error) {
	if h.grid != nil {
		err = h.End()
	}
	if fd := h.file.fd; fd >= 0 {
		h.file.fd = -1
		err = cmp.Or(err, os.NewSyscallError("close", unix.Close(fd)))
	}
	return err
}
