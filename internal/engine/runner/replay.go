package runner

import (
	"context"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// replay makes the stint's calls, as often as its duration asks for.
func (p *pass) replay() (err error) {
	for again := true; again; {
		if err := p.replayOnce(); err != nil {
			return err
		}
		if again, err = p.startOver(); err != nil {
			return err
		}
	}
	p.countTransfers()
	return nil
}

// replayOnce makes each call of the worker's sequence once. It reads the clock once for each transfer, so a
// transfer's time includes the other operations just before it; only a flush that follows a write is
// charged to that write. Its transfers allocate nothing.
func (p *pass) replayOnce() error {
	var op plan.Op
	length := p.own.Len()
	last := clock()
	for i := int64(0); i < length; i++ {
		if p.stopped.Load() {
			return context.Canceled
		}
		p.own.Op(i, &op)
		p.done++
		if !op.Kind.Transfers() {
			if err := p.control(&op); err != nil {
				return err
			}
			continue
		}
		data, err := p.prepare(&op)
		// The back end is called from here, because each frame that is left after a system call
		// costs a mispredicted return: about 2% of a small transfer.
		switch {
		case err != nil:
		case len(op.Boxes) > 1 || op.Field != nil:
			err = p.transferSpecial(&op, data)
		case op.Kind == plan.Read:
			err = p.file.reader.ReadSlab(op.Boxes[0], data)
		default:
			err = p.file.writer.WriteSlab(op.Boxes[0], data)
		}
		if p.flushes && err == nil && op.Kind == plan.Write {
			i, err = p.finishWrite(i)
		}
		if err != nil {
			return err
		}
		now := clock()
		if len(data) > 0 { // an empty transfer only takes part in a collective call
			p.note(op.Kind, int64(len(data)), now-last)
		}
		last = now
		if now >= p.due {
			if last = p.attend(now, int64(len(data))); p.over {
				return nil
			}
		}
	}
	return nil
}

// finishWrite makes the flushes that follow write i in the sequence, and the sync that the method may ask for.
// It returns the number of the last operation that it made.
func (p *pass) finishWrite(i int64) (int64, error) {
	for ; i+1 < p.own.Len(); i++ {
		p.own.Op(i+1, &p.next)
		if p.next.Kind != plan.Flush {
			break
		}
		p.done++
		if err := p.control(&p.next); err != nil {
			return i, err
		}
	}
	if p.syncEach {
		return i, p.makeDurable()
	}
	return i, nil
}

func (p *pass) countTransfers() {
	p.line.settle(p.total().Bytes)
	if read := p.moved[plan.Read]; p.source == nil || read.Calls > 0 {
		p.scopes.Count(record.Read, read.Calls, read.Bytes)
	}
	if written := p.moved[plan.Write]; p.source != nil {
		p.scopes.Count(record.Write, written.Calls, written.Bytes)
	}
}

// prepare returns a transfer's buffer, and moves its boxes to the file's coordinates.
func (p *pass) prepare(op *plan.Op) (data []byte, err error) {
	bytes := op.Bytes(p.dataset.Type)
	switch {
	case op.Kind == plan.Read || bytes == 0:
		data = p.buffer[:bytes]
	case len(op.Boxes) == 1:
		data, err = p.source.Lend(op.Boxes[0])
	default:
		data, err = p.gather(op.Boxes)
	}
	for i := range op.Boxes {
		p.origin.localise(&op.Boxes[i])
	}
	return data, err
}

// gather copies the data of a batch into the buffer, because the source lends one box at a time.
func (p *pass) gather(boxes []storage.Selection) ([]byte, error) {
	data := p.buffer[:0]
	for _, box := range boxes {
		if box.Elements() == 0 {
			continue
		}
		lent, err := p.source.Lend(box)
		if err != nil {
			return nil, err
		}
		data = append(data, lent...)
	}
	return data, nil
}

// transferSpecial makes a transfer that needs an optional ability: of a field, or of a batch.
func (p *pass) transferSpecial(op *plan.Op, data []byte) error {
	if op.Field != nil {
		reader, ok := p.file.handle.(storage.FieldReader)
		if !ok {
			return lacks(ReadFields)
		}
		return reader.ReadField(op.Field.Name, op.Boxes, data)
	}
	if op.Kind == plan.Write {
		writer, ok := p.file.handle.(storage.BatchWriter)
		if !ok {
			return lacks(WriteBatches)
		}
		return writer.WriteSlabs(op.Boxes, data)
	}
	reader, ok := p.file.handle.(storage.BatchReader)
	if !ok {
		return lacks(ReadBatches)
	}
	return reader.ReadSlabs(op.Boxes, data)
}

// The scopes, inside that of the transfers, of the other operations.
var controlScopes = [...]string{
	plan.Extend:        "extend",
	plan.Flush:         "flush-file",
	plan.ReopenDataset: "reopen-dataset",
	plan.ReopenFile:    "reopen",
}

// control makes a call that moves no data.
func (p *pass) control(op *plan.Op) error {
	if op.Kind == plan.Skip || op.Kind == plan.Flush && p.syncEach { // each write's sync has flushed already
		return nil
	}
	var err error
	p.scopes.Start(controlScopes[op.Kind])
	switch op.Kind {
	case plan.Extend:
		err = p.extend(op.Shape)
	case plan.Flush:
		err = p.flush()
	case plan.ReopenDataset:
		err = p.reopenDataset()
	case plan.ReopenFile:
		err = p.reopenFile()
	}
	if err != nil {
		return err
	}
	return p.scopes.Stop(controlScopes[op.Kind])
}

func (p *pass) extend(shape []int64) error {
	extender, ok := p.file.handle.(storage.Extender)
	if !ok {
		return lacks(Extend)
	}
	return extender.Extend(shape)
}

func (p *pass) flush() error {
	if p.source == nil { // a file that is only read has nothing to flush
		return nil
	}
	flusher, ok := p.file.handle.(storage.Flusher)
	if !ok {
		return lacks(Flush)
	}
	return flusher.Flush()
}

func (p *pass) reopenDataset() error {
	reopener, ok := p.file.handle.(storage.Reopener)
	if !ok {
		return lacks(ReopenDataset)
	}
	return reopener.Reopen()
}

func (p *pass) reopenFile() error {
	if err := p.file.End(); err != nil {
		return err
	}
	if err := p.file.Close(); err != nil {
		return err
	}
	if err := p.open(true); err != nil {
		return err
	}
	return p.file.Begin(p.dataset)
}
