package trace

import (
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// This file repeats internal/native/preload/src/format.h, which describes each definition.
// TestTheLogHasOneLayoutInCAndInGo holds the two together.

// Limits of the log.
const (
	maxSwaps       = 64
	maxStreamBoxes = 100_000
	maxEventsBytes = 32 * units.MiB
	tickCount      = 1 << 18
	blockTicks     = 1 << 12
	maxTickShift   = 44 // with more, the instant of the last tick would overflow
)

// callKinds has the name of each CALL_ constant.
var callKinds = [...]string{
	"reads", "writes", "raw chunk reads", "raw chunk writes", record.FileOpens, record.FileCloses,
	record.DatasetOpens, record.DatasetCloses, record.OtherOpens, record.AttributeReads, "attribute writes",
	"flushes", "extensions", record.Selections, record.Listings, record.FailedCalls,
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
	Swaps                        [maxSwaps]struct{ Swapped, Writable, Outdated int32 }
	Host, Command                [64]byte
	Script                       [512]byte
}

// usage is what the processes of a host count together.
type usage struct{ Bytes, Unlogged, Error int64 }

// errorTotalReached stands in the place of an errno.
const errorTotalReached = -1

type entryHeader struct{ Kind, Size, Number int64 }

const (
	entryFile = 1 + iota
	entryStream
	entryName
	entryTicks
)

type tickBlock struct {
	Head  entryHeader
	Index int64
	Bits  [blockTicks / 64]uint64
}

type lateName struct {
	Head   entryHeader
	Stream int64
}

type fileCounts struct {
	Head                   entryHeader
	Opens, Flushes         tally
	Writable, Created      int64
	OnDisk, Size, Modified int64
	CacheBytes, CacheSlots int64
}

type elementType struct{ Class, Size, BigEndian, IsSigned int64 }

// These are the bits of a stream's Hints.
const (
	fromH5py = 1 << iota
	fromPyTables
	fromRhdf5
	loadedNetCDF4
	loadedPandas
	loadedHDF5Fortran
	loadedNetCDFFortran
	loadedInterpreter
)

type streamCounts struct {
	Head                        entryHeader
	File, Address               int64
	Reads, Writes               tally
	Raw, Converted, Lists       tally
	Opens, Flushes, Extends     tally
	DatasetReopens, FileReopens int64
	StorageBytes                int64
	Unsized                     int64
	Created, Hints              int64
	Boxes, Partial              int64
	FileFlushesSeen, HasField   int64
	Type, ConvertedType         elementType
	Rank                        int64
	Shape                       [storage.MaxRank]int64
}

// These are the lines of a stream's text.
const (
	lineHDF5 = iota
	lineNetCDF
	lineLayout
	lineGrows
	lineCacheBytes
	lineCacheSlots
	lineChunk
	lineFilters
	lineName
	lineCount
)

const eventField = 7

// eventKinds has the operation of every event other than eventField.
var eventKinds = map[int64]plan.Kind{
	1: plan.Read, 2: plan.Write, 3: plan.Extend, 4: plan.Flush, 5: plan.ReopenDataset, 6: plan.ReopenFile,
}
