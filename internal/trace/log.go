package trace

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

type loggedFile struct {
	fileCounts
	path string
}

// A stream is a process's use of one dataset with one chunk cache.
type stream struct {
	streamCounts
	about record.TracedDataset // the dataset's description, with no counts
}

// A processLog is what a process counted.
type processLog struct {
	header
	files   map[int64]loggedFile
	streams []stream
	ticks   ticks
	names   map[int64]string // the later names of streams that began without one
}

var errDamagedLog = errors.New("it is damaged")

// readCounts reads a process's NAME.counts.
func readCounts(path string) (*processLog, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	log := &processLog{files: map[int64]loggedFile{}, names: map[int64]string{}}
	used, err := binary.Decode(data, binary.NativeEndian, &log.header)
	if err != nil || log.PID == 0 {
		return nil, errors.New("the process ended while it began the log")
	}
	if log.TickShift < 0 || log.TickShift > maxTickShift || log.PendingSince < 0 {
		return nil, errDamagedLog
	}
	log.ticks.Shift = log.TickShift
	const wordBytes = 8
	for rest := data[used:max(min(log.CountsBytes, int64(len(data))), int64(used))]; len(rest) >= wordBytes; {
		if binary.NativeEndian.Uint64(rest) == 0 { // the unused end of a segment
			rest = rest[wordBytes:]
			continue
		}
		var h entryHeader
		_, err := binary.Decode(rest, binary.NativeEndian, &h)
		if err != nil || h.Size <= 0 || h.Size > int64(len(rest)) || log.addEntry(h, rest[:h.Size]) != nil {
			return nil, errDamagedLog
		}
		rest = rest[h.Size:]
	}
	signs := signsIn(readScript(cString(log.Script[:])))
	for i := range log.streams {
		s := &log.streams[i]
		s.about.Name = cmp.Or(s.about.Name, log.names[s.Head.Number])
		s.about.Interface = signs.settle(s.about.Interface, s.about.File)
	}
	return log, nil
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

// addEntry decodes one entry, which data holds whole.
func (log *processLog) addEntry(h entryHeader, data []byte) error {
	switch h.Kind {
	case entryFile:
		var f loggedFile
		used, err := binary.Decode(data, binary.NativeEndian, &f.fileCounts)
		f.path = cString(data[used:])
		log.files[h.Number] = f
		return err
	case entryName:
		var name lateName
		used, err := binary.Decode(data, binary.NativeEndian, &name)
		log.names[name.Stream] = cString(data[used:])
		return err
	case entryTicks:
		var block tickBlock
		_, err := binary.Decode(data, binary.NativeEndian, &block)
		if err != nil || block.Index < 0 || block.Index >= tickCount/blockTicks {
			return errDamagedLog
		}
		for i, bits := range block.Bits {
			log.ticks.Bits[int(block.Index)*len(block.Bits)+i] |= bits
		}
		return nil
	case entryStream:
		return log.addStream(data)
	}
	return errDamagedLog
}

func (log *processLog) addStream(data []byte) error {
	var s stream
	used, err := binary.Decode(data, binary.NativeEndian, &s.streamCounts)
	if err != nil || s.Rank < 0 || s.Rank > storage.MaxRank {
		return errDamagedLog
	}
	if s.File == 0 { // the process died while it made the entry
		return nil
	}
	file, known := log.files[s.File]
	if !known {
		return errDamagedLog
	}
	err = s.describe(cString(data[used:]), file)
	log.streams = append(log.streams, s)
	return err
}

// describe sets s.about from the text of the stream's entry.
func (s *stream) describe(text string, file loggedFile) error {
	const layoutVirtual = "3"
	lines := strings.SplitN(text, "\n", lineCount)
	if len(lines) < lineCount {
		return errDamagedLog
	}
	cache := numbers(lines[lineCacheBytes] + " " + lines[lineCacheSlots])
	if len(cache) != 2 {
		return errDamagedLog
	}
	s.about = record.TracedDataset{
		File: file.path, Name: lines[lineName], Address: s.Address,
		Shape: append(record.Extents(nil), s.Shape[:s.Rank]...), Type: s.Type.String(),
		Layout:  storage.Layout{Chunk: numbers(lines[lineChunk]), Filters: parseFilters(lines[lineFilters])},
		Virtual: lines[lineLayout] == layoutVirtual, Extendable: lines[lineGrows] == "1",
		Library: "hdf5:" + lines[lineHDF5], CacheBytes: cache[0], CacheSlots: cache[1],
	}
	s.about.Interface = interfaceOf(s.Hints, lines[lineNetCDF] != "")
	if lines[lineNetCDF] != "" {
		s.about.Library = "netcdf:" + strings.TrimRight(lines[lineNetCDF], ".")
	}
	if s.about.Chunk == nil {
		s.about.Extendable = false
		if file.CacheSlots >= 0 { // without chunks the library reports its default cache, not the file's
			s.about.CacheBytes = file.CacheBytes
			s.about.CacheSlots = file.CacheSlots
		}
	}
	return nil
}

// numbers parses a list of integers with spaces between them.
func numbers(text string) (values []int64) {
	for word := range strings.FieldsSeq(text) {
		value, _ := strconv.ParseInt(word, 10, 64) // the library printed it
		values = append(values, value)
	}
	return values
}

// parseFilters parses the filters of a stream, each written as ID:VALUE:..., with spaces between them.
func parseFilters(text string) storage.Pipeline {
	var filters storage.Pipeline
	for word := range strings.FieldsSeq(text) {
		values := append(numbers(strings.ReplaceAll(word, ":", " ")), 0)
		filter := storage.Filter{ID: int(values[0]), Stored: true}
		for _, value := range values[1 : len(values)-1] {
			filter.Params = append(filter.Params, uint32(value))
		}
		filters = append(filters, filter)
	}
	return filters.Created()
}

// String returns the type as storage.ParseType reads it. Whatever is no plain number is opaque.
func (t elementType) String() string {
	const integer, float = 0, 1
	number := storage.Type{Class: storage.Uint, Size: t.Size, BigEndian: t.BigEndian != 0}
	switch {
	case t.Class == float:
		number.Class = storage.Float
	case t.IsSigned != 0:
		number.Class = storage.Int
	}
	if _, err := storage.ParseType(number.String()); err != nil || t.Class != integer && t.Class != float {
		return fmt.Sprintf("V%d", t.Size)
	}
	return number.String()
}
