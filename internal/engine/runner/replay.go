package runner

import (
	"context"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// replay makes the phase's calls, and repeats them until its duration is over, if it has one.
func (p *phaseRun) replay() (err error) {
	for again := true; again; {
		if err := p.replayOnce(); err != nil {
			return err
		}
		if again, err = p.restart(); err != nil {
			return err
		}
	}
	p.countTransfers()
	return nil
}

// replayOnce makes each call of the worker's sequence once. It reads the clock once for each transfer, so a
// transfer's time includes the other operations just before it; only a flush that follows a write is
// charged to that write. Its transfers allocate nothing.
func (p *phaseRun) replayOnce() error {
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
			if last = p.checkTimers(now, int64(len(data))); p.over {
				return nil
			}
		}
	}
	return nil
}

// finishWrite makes the flushes that follow write i in the sequence, and the sync that the method may ask for.
// It returns the number of the last operation that it made.
func (p *phaseRun) finishWrite(i int64) (int64, error) {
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

// countTransfers adds the transfers, once all are made, to the timeline and the current scope.
func (p *phaseRun) countTransfers() {
	p.line.credit(p.total().Bytes)
	if read := p.moved[plan.Read]; p.source == nil || read.Calls > 0 {
		p.scopes.Count(record.Read, read.Calls, read.Bytes)
	}
	if written := p.moved[plan.Write]; p.source != nil {
		p.scopes.Count(record.Write, written.Calls, written.Bytes)
	}
}

// prepare returns a transfer's buffer, and moves its boxes to the file's coordinates.
func (p *phaseRun) prepare(op *plan.Op) (data []byte, err error) {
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
func (p *phaseRun) gather(boxes []storage.Selection) ([]byte, error) {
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
func (p *phaseRun) transferSpecial(op *plan.Op, data []byte) error {
	switch {
	case op.Field != nil:
		return use(p.file, ReadFields, func(r storage.FieldReader) error { return r.ReadField(op.Field.Name, op.Boxes, data) })
	case op.Kind == plan.Write:
		return use(p.file, WriteBatches, func(w storage.BatchWriter) error { return w.WriteSlabs(op.Boxes, data) })
	}
	return use(p.file, ReadBatches, func(r storage.BatchReader) error { return r.ReadSlabs(op.Boxes, data) })
}

// use calls a method of the file's optional interface I. If the file lacks I, the error names the ability.
func use[I any](file openFile, ability Ability, call func(I) error) error {
	able, ok := file.handle.(I)
	if !ok {
		return lacks(ability)
	}
	return call(able)
}

// controlScopes names the scope of each operation that moves no data. They lie inside the scope of the
// transfers.
var controlScopes = [...]string{
	plan.Extend:        "extend",
	plan.Flush:         "flush-file",
	plan.ReopenDataset: "reopen-dataset",
	plan.ReopenFile:    "reopen",
}

// control makes a call that moves no data.
func (p *phaseRun) control(op *plan.Op) error {
	if op.Kind == plan.Skip || op.Kind == plan.Flush && p.syncEach { // each write's sync has flushed already
		return nil
	}
	var err error
	p.scopes.Start(controlScopes[op.Kind])
	switch op.Kind {
	case plan.Extend:
		err = use(p.file, Extend, func(e storage.Extender) error { return e.Extend(op.Shape) })
	case plan.Flush:
		if p.source != nil { // a file that is only read has nothing to flush
			err = use(p.file, Flush, storage.Flusher.Flush)
		}
	case plan.ReopenDataset:
		err = use(p.file, ReopenDataset, storage.Reopener.Reopen)
	case plan.ReopenFile:
		err = p.reopenFile()
	}
	if err != nil {
		return err
	}
	return p.scopes.Stop(controlScopes[op.Kind])
}

func (p *phaseRun) reopenFile() error {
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
