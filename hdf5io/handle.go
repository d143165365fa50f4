package hdf5io

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// A handle is an open file and, between Begin and End, its dataset. It is a storage.Reader
// with every optional ability of one.
type handle struct {
	backend   *Backend
	mode      h5.Mode
	file      *h5.File
	begun     bool
	dataset   *h5.Dataset
	about     storage.Dataset
	extent    []int64 // how far an extendable dataset has grown
	operation string  // what the last transfer was counted as

	field      string // what reads deliver of each element; "" for all of it
	fieldBytes int64
	merger     merger
}

// A writer is a storage.Writer with every optional ability.
type writer struct{ *handle }

func (b *Backend) open(path string, mode h5.Mode) (*handle, error) {
	if b.invalid != nil {
		return nil, b.invalid
	}
	file, err := h5.Open(path, mode, b.access)
	if err != nil {
		return nil, err
	}
	return &handle{backend: b, mode: mode, file: file}, nil
}

func (h *handle) Begin(d storage.Dataset) (err error) {
	if h.file == nil || h.begun {
		return storage.ErrState
	}
	if err := d.Validate(); err != nil {
		return err
	}
	h.begun = true
	h.about = named(d)
	if h.mode != h5.Create {
		return h.openDataset()
	}
	h.extent = make([]int64, len(d.Shape))
	h.dataset, err = h.file.CreateDataset(h.about, h.backend.cache, h5.FillTime(h.backend.fill))
	if err != nil {
		return err
	}
	return h.resetField()
}

// openDataset opens the existing dataset, and checks it against its description.
func (h *handle) openDataset() (err error) {
	h.dataset, err = h.file.OpenDataset(h.about.Name, h.backend.cache)
	if err != nil {
		return err
	}
	if err := h.matchFile(); err != nil {
		_ = h.End() // the mismatch is the cause
		return err
	}
	return h.resetField()
}

// resetField makes a dataset that was just opened deliver whole elements, in the byte order asked for.
func (h *handle) resetField() error {
	h.field = ""
	if !h.backend.native {
		return nil
	}
	return h.chooseField("")
}

// chooseField makes reads deliver one field of each element, or all of it for "".
func (h *handle) chooseField(name string) error {
	bytes, err := h.dataset.ReadAs(name, h.backend.native)
	if err != nil {
		return err
	}
	h.field = name
	h.fieldBytes = bytes
	return nil
}

// matchFile learns the dataset's extent. The buffer sizes that CheckSlab vouches for are only
// safe if the file agrees with the description.
func (h *handle) matchFile() error {
	extent, elementBytes, err := h.dataset.Extent()
	if err != nil {
		return err
	}
	d := h.about
	shapeFits := slices.Equal(extent, d.Shape) || d.Extendable && len(extent) == len(d.Shape)
	if !shapeFits || elementBytes != d.Type.Size {
		return fmt.Errorf("the file's dataset has shape %v and %d-byte elements, not %v and %d",
			extent, elementBytes, d.Shape, d.Type.Size)
	}
	h.extent = extent
	return nil
}

func (w writer) WriteSlab(s storage.Selection, p []byte) error { return w.transfer(&s, p, true) }

func (h *handle) ReadSlab(s storage.Selection, p []byte) error { return h.transfer(&s, p, false) }

func (h *handle) transfer(s *storage.Selection, p []byte, write bool) error {
	if h.dataset == nil {
		return storage.ErrState
	}
	if err := h.about.CheckSlab(s, len(p)); err != nil {
		return err
	}
	if write && h.about.Extendable && len(p) > 0 {
		if err := h.grow(s.End); err != nil {
			return err
		}
	}
	if h.field != "" && !write {
		if err := h.chooseField(""); err != nil {
			return err
		}
	}
	if err := h.dataset.Transfer(s, p, write); err != nil {
		return err
	}
	h.count(int64(len(p)))
	return nil
}

func (h *handle) ReadSlabs(selections []storage.Selection, p []byte) error {
	return h.ReadField("", selections, p)
}

// ReadField implements storage.FieldReader. An empty name reads whole elements.
func (h *handle) ReadField(name string, selections []storage.Selection, p []byte) (err error) {
	if h.dataset == nil {
		return storage.ErrState
	}
	if name != h.field {
		if err := h.chooseField(name); err != nil {
			return fmt.Errorf("field %s: %w", name, err)
		}
	}
	delivered := h.about
	if name != "" {
		delivered.Type.Size = h.fieldBytes
	}
	if err := delivered.CheckSlabs(selections, len(p)); err != nil {
		return err
	}
	if len(selections) == 1 {
		err = h.dataset.Transfer(&selections[0], p, false)
	} else {
		err = h.dataset.TransferUnion(selections, h.backend.points, p, false)
	}
	if err != nil {
		return err
	}
	h.count(int64(len(p)))
	return nil
}

func (w writer) WriteSlabs(selections []storage.Selection, p []byte) error {
	if w.dataset == nil {
		return storage.ErrState
	}
	if err := w.about.CheckSlabs(selections, len(p)); err != nil {
		return err
	}
	if w.about.Extendable {
		if err := w.grow(func(axis int) int64 { return endOfAll(selections, axis) }); err != nil {
			return err
		}
	}
	merged := w.merger.merge(selections, p, w.about.Type.Size)
	if err := w.dataset.TransferUnion(selections, w.backend.points, merged, true); err != nil {
		return err
	}
	w.count(int64(len(p)))
	return nil
}

// endOfAll returns the index just past the last element that any selection has along an axis.
func endOfAll(selections []storage.Selection, axis int) (end int64) {
	for _, s := range selections {
		if s.Elements() > 0 {
			end = max(end, s.End(axis))
		}
	}
	return end
}

// count tells the recorder, if there is one, whether the last transfer was collective.
func (h *handle) count(bytes int64) {
	if h.backend.counter == nil || bytes == 0 {
		return
	}
	why := h.dataset.WhyIndependent()
	if why == "" {
		h.operation = scope.Collective
	} else if strings.TrimPrefix(h.operation, scope.Independent) != why { // most transfers then allocate nothing
		h.operation = scope.Independent + why
	}
	h.backend.counter.Count(h.operation, 1, bytes)
}

// grow extends the dataset until it reaches an end along each axis.
func (h *handle) grow(end func(axis int) int64) error {
	grown := false
	for a, extent := range h.extent {
		if end(a) > extent {
			h.extent[a] = end(a)
			grown = true
		}
	}
	if !grown {
		return nil
	}
	return h.dataset.Extend(h.extent)
}

func (w writer) Extend(shape []int64) error {
	if w.dataset == nil {
		return storage.ErrState
	}
	if err := w.about.CheckExtension(shape); err != nil {
		return err
	}
	return w.grow(func(axis int) int64 { return shape[axis] })
}

func (w writer) Flush() error {
	if w.dataset == nil {
		return storage.ErrState
	}
	return w.file.Flush()
}

func (h *handle) Reopen() error {
	if err := h.End(); err != nil {
		return err
	}
	return h.openDataset()
}

func (h *handle) End() error {
	dataset := h.dataset
	if dataset == nil {
		return storage.ErrState
	}
	h.dataset = nil
	return dataset.Close()
}

func (h *handle) Close() error {
	var ended, closed error
	if h.dataset != nil {
		ended = h.End()
	}
	if h.file != nil {
		closed = h.file.Close()
		h.file = nil
	}
	return cmp.Or(ended, closed)
}
