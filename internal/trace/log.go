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
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// These are the definitions of the library's format.h, which describes them.

// Limits of the log.
const (
	MaxSwaps       = 64
	maxStreamBoxes = 100_000
	maxEventsBytes = 32 * units.MiB
	tickCount      = 1 << 18
	blockTicks     = 1 << 12
)

var callKinds = [...]string{
	"reads", "writes", "raw chunk reads", "raw chunk writes", record.FileOpens, record.FileCloses,
	record.DatasetOpens, record.DatasetCloses, record.OtherOpens, record.AttributeReads, "attribute writes",
	"flushes", "extensions", record.Selections, "failed calls",
}

// transferKinds is how many of the callKinds, from the first, are reads and writes of a dataset.
const transferKinds = 4

type tally struct {
	Calls, Bytes int64
	Time         time.Duration
}

type header struct {
	PID, Rank                    int64
	Forked, Threaded, Overlapped int64
	FirstCall, LastCall          time.Duration
	PendingSince                 time.Duration
	PendingStream                int64
	CountsBytes, EventsBytes     int64
	Error                        int64
	Calls                        [len(callKinds)]tally
	TickShift                    int64
	Swaps                        [MaxSwaps]struct{ Swapped, Writable, Outdated int32 }
	Host, Command                [64]byte
}

// usage is what the processes of a host count together.
type usage struct{ Bytes, Unlogged, Error int64 }

// errorTotalReached stands in the place of an errno.
const errorTotalReached = -1

type heading struct{ Kind, Size, Number int64 }

const (
	entryFile = 1 + iota
	entryStream
	entryName
	entryTicks
)

type tickBlock struct {
	Heading heading
	Index   int64
	Bits    [blockTicks / 64]uint64
}

type lateName struct {
	Heading heading
	Stream  int64
}

type fileCounts struct {
	Heading                heading
	Opens, Flushes         tally
	Writable, Created      int64
	OnDisk, Size, Modified int64
	CacheBytes, CacheSlots int64
}

type elementType struct{ Class, Size, BigEndian, Signed int64 }

type streamCounts struct {
	Heading                     heading
	File, Address               int64
	Reads, Writes               tally
	Raw, Converted, Lists       tally
	Opens, Flushes, Extends     tally
	DatasetReopens, FileReopens int64
	StorageBytes                int64
	Unsized                     int64
	Created                     int64
	Boxes, Partial              int64
	_, _                        int64
	Type, ConvertedType         elementType
	Rank                        int64
	Shape                       [storage.MaxRank]int64
}

type loggedFile struct {
	fileCounts
	path string
}

// A stream is a process's use of a dataset. About has what its text says.
type stream struct {
	streamCounts
	about record.TracedDataset
}

// A processLog is what a process counted.
type processLog struct {
	header
	files   map[int64]loggedFile
	streams []stream
	ticks   ticks
	names   map[int64]string // of streams that began without one
}

var errDamagedLog = errors.New("it is damaged")

func readCounts(path string) (*processLog, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return decodeCounts(data)
}

func decodeCounts(data []byte) (*processLog, error) {
	log := &processLog{files: map[int64]loggedFile{}, names: map[int64]string{}}
	used, err := binary.Decode(data, binary.NativeEndian, &log.header)
	if err != nil || log.PID == 0 {
		return nil, errors.New("the process ended while it began the log")
	}
	if log.TickShift < 0 {
		return nil, errDamagedLog
	}
	log.ticks.Shift = log.TickShift
	const wordBytes = 8
	for rest := data[used:max(min(log.CountsBytes, int64(len(data))), int64(used))]; len(rest) >= wordBytes; {
		if binary.NativeEndian.Uint64(rest) == 0 { // the unused end of a segment
			rest = rest[wordBytes:]
			continue
		}
		var h heading
		_, err := binary.Decode(rest, binary.NativeEndian, &h)
		if err != nil || h.Size <= 0 || h.Size > int64(len(rest)) || log.addEntry(h, rest[:h.Size]) != nil {
			return nil, errDamagedLog
		}
		rest = rest[h.Size:]
	}
	for i := range log.streams {
		s := &log.streams[i]
		s.about.Name = cmp.Or(s.about.Name, log.names[s.Heading.Number])
	}
	return log, nil
}

func cString(data []byte) string {
	text, _, _ := bytes.Cut(data, []byte{0})
	return string(text)
}

func (log *processLog) addEntry(h heading, data []byte) error {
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
	err = s.describe(cString(data[used:]), log.files[s.File])
	log.streams = append(log.streams, s)
	return err
}

const layoutVirtual = "3"

func (s *stream) describe(text string, file loggedFile) error {
	lines := strings.SplitN(text, "\n", 9)
	if len(lines) < 9 {
		return errDamagedLog
	}
	cache := numbers(lines[4] + " " + lines[5])
	if len(cache) != 2 {
		return errDamagedLog
	}
	s.about = record.TracedDataset{
		File: file.path, Name: lines[8], Address: s.Address,
		Shape: append(record.Extents(nil), s.Shape[:s.Rank]...), Type: s.Type.String(),
		Layout:  storage.Layout{Chunk: numbers(lines[6]), Filters: parseFilters(lines[7])},
		Virtual: lines[2] == layoutVirtual, Extendable: lines[3] == "1",
		Library: "hdf5:" + lines[0], CacheBytes: cache[0], CacheSlots: cache[1],
	}
	if lines[1] != "" {
		s.about.Library = "netcdf:" + strings.TrimRight(lines[1], ".")
	}
	if s.about.Chunk == nil {
		s.about.Extendable = false
		if file.CacheSlots >= 0 { // the library tells of no cache but its default
			s.about.CacheBytes = file.CacheBytes
			s.about.CacheSlots = file.CacheSlots
		}
	}
	return nil
}

func numbers(text string) (values []int64) {
	for word := range strings.FieldsSeq(text) {
		value, _ := strconv.ParseInt(word, 10, 64) // the library printed it
		values = append(values, value)
	}
	return values
}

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
	case t.Signed != 0:
		number.Class = storage.Int
	}
	if _, err := storage.ParseType(number.String()); err != nil || t.Class != integer && t.Class != float {
		return fmt.Sprintf("V%d", t.Size)
	}
	return number.String()
}
