package posixio

import "github.com/h5gauge/h5gauge/storage"

// ReadSlabs reads the selections one after the other.
func (h *handle) ReadSlabs(selections []storage.Selection, p []byte) error {
	return h.transferEach(selections, p, false)
}

// WriteSlabs writes the selections one after the other.
func (w writer) WriteSlabs(selections []storage.Selection, p []byte) error {
	return w.transferEach(selections, p, true)
}

func (h *handle) transferEach(selections []storage.Selection, p []byte, write bool) error {
	if h.grid == nil {
		return storage.ErrState
	}
	if err := h.dataset.CheckSlabs(selections, len(p)); err != nil {
		return err
	}
	for i := range selections {
		bytes := selections[i].Elements() * h.dataset.Type.Size
		if err := h.transfer(&selections[i], p[:bytes], write); err != nil {
			return err
		}
		p = p[bytes:]
	}
	return nil
}

// Reopen has nothing to forget, because nothing is cached.
func (h *handle) Reopen() error { return h.requireDataset() }

// Flush has nothing to hand over, because every write goes straight to the kernel.
func (w writer) Flush() error { return w.requireDataset() }

// Extend has nothing to record, because a plain file has no header and grows with its writes.
func (w writer) Extend(shape []int64) error {
	if err := w.requireDataset(); err != nil {
		return err
	}
	return w.dataset.CheckExtension(shape)
}

func (h *handle) requireDataset() error {
	if h.grid == nil {
		return storage.ErrState
	}
	return nil
}
