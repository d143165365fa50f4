package storage

import (
	"errors"
	"fmt"
)

// The interfaces in this file are optional abilities of an open Writer or Reader. They may be
// used between Begin and End. A workload that needs one is skipped on a back end that lacks it.

// A SlabReader is a Writer that can also read, and sees what it has written.
type SlabReader interface {
	// ReadSlab works as Reader.ReadSlab does.
	ReadSlab(s Selection, p []byte) error
}

// A Flusher is a Writer that can hand what it has buffered to the kernel, and stay open.
type Flusher interface {
	// Flush makes the file consistent. It does not make it durable.
	Flush() error
}

// An Extender is a Writer that can grow an extendable dataset ahead of the writes.
type Extender interface {
	// Extend grows the dataset to at least shape, which lies within the one given to Begin.
	Extend(shape []int64) error
}

// A Reopener is a Writer or Reader that can close and open its dataset while the file stays open.
type Reopener interface {
	// Reopen writes out and forgets whatever is cached of the dataset.
	Reopen() error
}

// A BatchReader is a Reader, or a Writer that reads, that can take several selections in one call.
type BatchReader interface {
	// ReadSlabs reads the elements of all selections into p, which has room for the sum of their
	// sizes. The order is the back end's, and an element that several select may come only once.
	ReadSlabs(selections []Selection, p []byte) error
}

// A BatchWriter is a Writer that can take several selections in one call.
type BatchWriter interface {
	// WriteSlabs stores p, which holds what WriteSlab would take for each selection, one after
	// the other. Where selections overlap, the last one counts.
	WriteSlabs(selections []Selection, p []byte) error
}

// A FieldReader is a Reader, or a Writer that reads, that can take one of a dataset's Fields.
type FieldReader interface {
	// ReadField is ReadSlabs for that part of each element. Of one selection, it is packed row-major.
	ReadField(name string, selections []Selection, p []byte) error
}

// A Queuer is a Writer or Reader that can have several transfers in flight.
type Queuer interface {
	// Queue returns a queue with depth slots. It must be closed before End.
	Queue(depth int) (Queue, error)
}

// A Queue is used from one goroutine. Writes that are in flight at once must not overlap.
type Queue interface {
	// Submit hands over a transfer in a free slot. It begins at the latest in the next Wait,
	// and s and p must be left alone until its slot is returned.
	Submit(slot int, s Selection, p []byte, write bool) error
	// Wait returns the slots whose transfers have ended: at least one, if any is in flight.
	// The slice is valid until the next call.
	Wait() (slots []int, err error)
	// Close waits for every transfer.
	Close() (QueueReport, error)
}

// A QueueReport says how a Queue did its work.
type QueueReport struct {
	Threads bool // threads made some of the transfers, by ordinary system calls
	// These count the requests that went another way, such as io_uring, which the kernel's counters for the process miss.
	Reads, Writes, ReadBytes, WrittenBytes int64
}

// CheckSlabs returns an error unless the selections and a buffer of bufferBytes are a valid batch in d.
func (d *Dataset) CheckSlabs(selections []Selection, bufferBytes int) error {
	var total int64
	for i := range selections {
		bytes := selections[i].Elements() * d.Type.Size
		if err := d.CheckSlab(&selections[i], int(bytes)); err != nil {
			return err
		}
		total += bytes
	}
	if total != int64(bufferBytes) {
		return fmt.Errorf("the selections have %d bytes but the buffer has %d", total, bufferBytes)
	}
	return nil
}

// CheckExtension returns an error if d cannot be extended to the shape.
func (d *Dataset) CheckExtension(shape []int64) error {
	if !d.Extendable {
		return errors.New("the dataset is not extendable")
	}
	if len(shape) != len(d.Shape) {
		return fmt.Errorf("the new shape does not have the dataset's rank, %d", len(d.Shape))
	}
	for a, extent := range shape {
		if extent < 0 || extent > d.Shape[a] {
			return fmt.Errorf("the new shape leaves the dataset along axis %d", a+1)
		}
	}
	return nil
}
