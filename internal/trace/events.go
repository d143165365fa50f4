package trace

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// An eventReader decodes the numbers of a log's events. It keeps its first error.
type eventReader struct {
	*bufio.Reader
	err error
}

func (r *eventReader) number() int64 {
	value, err := binary.ReadUvarint(r)
	r.err = cmp.Or(r.err, err)
	return int64(value)
}

func (r *eventReader) numbers(count int64) []int64 {
	var values []int64
	for ; count > 0 && r.err == nil; count-- {
		values = append(values, r.number())
	}
	return values
}

// boxes reads the selections of a transfer on a dataset of this rank.
func (r *eventReader) boxes(rank int64) (boxes []storage.Selection) {
	if rank == 0 { // the stream is unknown, since transfers on a scalar have no event
		r.err = errDamagedLog
	}
	count := r.number()
	strided := r.number() != 0
	ones := slices.Repeat([]int64{1}, int(rank))
	for ; count > 0 && r.err == nil; count-- {
		box := storage.Selection{Stride: ones, Block: ones}
		box.Start = r.numbers(rank)
		box.Count = r.numbers(rank)
		if strided {
			box.Stride = r.numbers(rank)
			box.Block = r.numbers(rank)
		}
		boxes = append(boxes, box)
	}
	return boxes
}

// An eventLog is the file with a process's calls.
type eventLog struct {
	path  string
	bytes int64           // how much of it is valid
	ranks map[int64]int64 // the rank of each stream's dataset
}

// read passes each call in the log to visit, with the number of its stream.
func (log eventLog) read(visit func(stream int64, call Call)) error {
	file, err := os.Open(log.path)
	if err != nil {
		return err
	}
	defer file.Close() //nolint:errcheck // read-only
	valid := &io.LimitedReader{R: file, N: log.bytes}
	r := &eventReader{Reader: bufio.NewReader(valid)}
	fields := map[int64]*storage.Field{}
	for valid.N > 0 || r.Buffered() > 0 {
		event := r.number()
		stream := r.number()
		call := Call{Start: time.Duration(r.number()), Duration: time.Duration(r.number())}
		kind, isOperation := eventKinds[event]
		call.Kind = kind
		switch {
		case event == eventField:
			fields[stream] = fieldNamed(r.numbers(r.number()))
		case !isOperation:
			return errDamagedLog
		case kind.Transfers():
			call.Boxes = r.boxes(log.ranks[stream])
		case kind == plan.Extend:
			call.Shape = r.numbers(log.ranks[stream])
		}
		if r.err != nil {
			return errDamagedLog
		}
		if kind == plan.Read {
			call.Field = fields[stream]
		}
		if isOperation {
			visit(stream, call)
		}
	}
	return nil
}

// fieldNamed returns the field whose name has these bytes, or nil for an empty name.
func fieldNamed(codes []int64) *storage.Field {
	if len(codes) == 0 {
		return nil
	}
	name := make([]byte, len(codes))
	for i, code := range codes {
		name[i] = byte(code)
	}
	return &storage.Field{Name: string(name)}
}
