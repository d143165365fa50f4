package classic

import (
	"bufio"
	"encoding/binary"
	"io"
	"math"
	"sync"
)

// RereadBox gives what ReadBox gives, for verification. It shares only the parsed header with ReadBox. It finds each
// row from its index and not by steps, takes the size of a record from where the variables begin and not from the sum of
// their sizes, and decodes each value by itself.
func (v *Variable) RereadBox(origin, extent, shape []int64, array []byte) error {
	hasValues, err := v.checkBox(origin, extent, shape, array)
	if !hasValues {
		return err
	}
	s := rowStream{Variable: v, array: array, buffer: rowBuffers.Get().(*bufio.Reader), position: math.MaxInt64}
	defer rowBuffers.Put(s.buffer)

	// A row runs along the last axis, unless that is the records'.
	outer := len(extent)
	rowBytes := v.Type.Size
	if outer > 1 || outer == 1 && !v.isRecord {
		outer--
		rowBytes *= extent[outer]
	}
	recordSpan := v.recordSpan()
	index := make([]int64, len(extent))
	for more := true; more; more = advance(index[:outer], extent) {
		var record, inFile, inArray int64
		for a, i := range index {
			inArray = inArray*shape[a] + i
			if a == 0 && v.isRecord {
				record = origin[a] + i
			} else {
				inFile = inFile*v.Shape[a] + origin[a] + i
			}
		}
		row := stretch{v.begin + record*recordSpan + inFile*v.Type.Size, inArray * v.Type.Size, rowBytes}
		if err := s.add(row); err != nil {
			return err
		}
	}
	return s.flush()
}

// advance moves index to the next place in a box, and reports whether there is one.
func advance(index, extent []int64) bool {
	for a := len(index) - 1; a >= 0; a-- {
		index[a]++
		if index[a] < extent[a] {
			return true
		}
		index[a] = 0
	}
	return false
}

// recordSpan returns the bytes from the start of a record to the end of its last variable, with that one's padding.
func (v *Variable) recordSpan() int64 {
	if !v.isRecord {
		return 0
	}
	last := v.neighbours[len(v.neighbours)-1]
	span := last.Type.Size
	for _, length := range last.Shape[1:] {
		span *= length
	}
	for len(v.neighbours) > 1 && span%4 != 0 {
		span++
	}
	return last.begin - v.neighbours[0].begin + span
}

// A stretch is some bytes of the file, and their place in the array.
type stretch struct{ inFile, inArray, bytes int64 }

// A rowStream reads rows that come in the order of the file, and joins those that are adjacent.
type rowStream struct {
	*Variable
	array    []byte
	pending  stretch
	buffer   *bufio.Reader
	position int64 // of the buffer's next byte in the file
}

var rowBuffers = sync.Pool{New: func() any { return bufio.NewReader(nil) }}

func (s *rowStream) add(row stretch) error {
	p := &s.pending
	if p.inFile+p.bytes == row.inFile && p.inArray+p.bytes == row.inArray && p.bytes < windowBytes {
		p.bytes += row.bytes
		return nil
	}
	err := s.flush()
	s.pending = row
	return err
}

func (s *rowStream) flush() error {
	p := s.pending
	if p.bytes == 0 {
		return nil
	}
	if gap := p.inFile - s.position; gap >= 0 && gap <= int64(s.buffer.Buffered()) {
		_, _ = s.buffer.Discard(int(gap)) // it holds them
	} else {
		s.buffer.Reset(io.NewSectionReader(s.file, p.inFile, maxBytes))
	}
	s.position = p.inFile + p.bytes
	values := s.array[p.inArray:][:p.bytes]
	if _, err := io.ReadFull(s.buffer, values); err != nil {
		return readFailure(err)
	}
	decode(values, s.Type.Size)
	return nil
}

// decode is toNative, one value at a time.
func decode(values []byte, size int64) {
	switch size {
	case 2:
		for i := 0; i+2 <= len(values); i += 2 {
			value := values[i : i+2 : i+2]
			binary.NativeEndian.PutUint16(value, binary.BigEndian.Uint16(value))
		}
	case 4:
		for i := 0; i+4 <= len(values); i += 4 {
			value := values[i : i+4 : i+4]
			binary.NativeEndian.PutUint32(value, binary.BigEndian.Uint32(value))
		}
	case 8:
		for i := 0; i+8 <= len(values); i += 8 {
			value := values[i : i+8 : i+8]
			binary.NativeEndian.PutUint64(value, binary.BigEndian.Uint64(value))
		}
	}
}
