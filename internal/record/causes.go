package record

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Cause is the fixed name of a reason for slowness. A model, a survey of a file and a trace each find some
// of them, on their own evidence.
type Cause string

// The causes. docs/causes.md describes each.
const (
	ChunkLargerThanCache      Cause = "chunk-larger-than-cache"
	WorkingSetLargerThanCache Cause = "working-set-larger-than-cache"
	SlotCollisions            Cause = "slot-collisions"
	Reopening                 Cause = "reopening"
	ShapeAcrossAccess         Cause = "shape-across-access"
	TinyChunks                Cause = "tiny-chunks"
	Overhang                  Cause = "overhang"
	CallMemory                Cause = "call-memory"
	Compression               Cause = "compression"
	VirtualMapping            Cause = "virtual-mapping"
	CostPerCall               Cause = "cost-per-call"
	Strides                   Cause = "strides"
	IndexList                 Cause = "index-list"
	Flushing                  Cause = "flushing"
	FieldOfRecord             Cause = "field-of-record"
	TypeConversion            Cause = "type-conversion"
	RepeatedReads             Cause = "repeated-reads"
	ManyOpens                 Cause = "many-opens"
	ManySmallDatasets         Cause = "many-small-datasets"
	ManyAttributes            Cause = "many-attributes"
	ScatteredMetadata         Cause = "scattered-metadata"
	SmallChunks               Cause = "small-chunks"
	WastedReadAhead           Cause = "wasted-read-ahead"
	LibraryCPU                Cause = "library-cpu"
	ExtraIO                   Cause = "extra-io"
	KernelOrDevice            Cause = "kernel-or-device"
)

// A Fix is what has to change for a cause to go.
type Fix int

// The fixes.
const (
	ChangeCache    Fix = iota + 1
	ChangeLayout       // the chunk, the filters or the place of the metadata
	ChangeProgram      // the one that reads the file, or the one that writes it
	ChangeSettings     // of the library or its driver
)

// Causes has every cause, with its fix and its clause for InWords.
var Causes = map[Cause]struct {
	Fix    Fix
	clause string
}{
	ChunkLargerThanCache:      {ChangeCache, "a chunk does not fit in the chunk cache"},
	WorkingSetLargerThanCache: {ChangeCache, "the chunk cache is too small for the chunks in use"},
	SlotCollisions:            {ChangeCache, "the chunk cache has too few hash slots"},
	Reopening:                 {ChangeCache, "the file or the dataset is reopened between calls"},
	ShapeAcrossAccess:         {ChangeLayout, "the layout on disk does not suit the reads or writes"},
	TinyChunks:                {ChangeLayout, "the chunks are too small"},
	Overhang:                  {ChangeLayout, "the chunks reach far past the dataset's edges"},
	CallMemory:                {ChangeLayout, "one call touches so many chunks that HDF5 needs much memory"},
	Compression:               {ChangeLayout, "the compression filter is slow"},
	VirtualMapping:            {ChangeProgram, "the virtual dataset makes HDF5 work element by element"},
	CostPerCall:               {ChangeProgram, "the program makes many small calls"},
	Strides:                   {ChangeProgram, "strided selections are slow in HDF5"},
	IndexList:                 {ChangeProgram, "long index lists are slow in HDF5"},
	Flushing:                  {ChangeProgram, "the file is flushed too often"},
	FieldOfRecord:             {ChangeProgram, "whole records are read to get one field"},
	TypeConversion:            {ChangeProgram, "the values are converted to another type or byte order"},
	RepeatedReads:             {ChangeProgram, "the same data is read more than once"},
	ManyOpens:                 {ChangeProgram, "files or datasets are opened very many times"},
	ManySmallDatasets:         {ChangeProgram, "the data is split into many small datasets"},
	ManyAttributes:            {ChangeProgram, "there are very many attributes"},
	ScatteredMetadata:         {ChangeLayout, "the metadata is scattered through the file"},
	SmallChunks:               {ChangeLayout, "the chunks are too small to be worth a request each"},
	WastedReadAhead:           {ChangeCache, "the reader fetches far more than HDF5 needs"},
	LibraryCPU:                {ChangeSettings, "HDF5 uses more processor time"},
	ExtraIO:                   {ChangeSettings, "HDF5 makes more system calls or moves more bytes"},
	KernelOrDevice:            {ChangeSettings, "the same calls take longer in the kernel or the device"},
}

// InWords returns a clause that can follow "because": "the chunks are too small". A cause that this release does not
// know is given by its name.
func (c Cause) InWords() string {
	return cmp.Or(Causes[c].clause, "there is a problem called "+string(c))
}

// A Finding is one cause of slowness.
type Finding struct {
	Cause Cause   `json:"cause" doc:"The cause's fixed name"`
	Text  string  `json:"text" doc:"The cause in words, with its figure and remedy"`
	Gain  float64 `json:"model_gain" doc:"How many times as fast the model makes the pattern with the remedy, at typical prices"`

	Seconds float64 `json:"seconds" unit:"s" doc:"The traced time inside HDF5 that the remedy is estimated to save; with no trace, 0 unless it was timed on a sample or is on the network"`
}

// InProgram reports whether no layout or cache can remove the cause.
func (f Finding) InProgram() bool { return Causes[f.Cause].Fix == ChangeProgram }

// PerCall reports whether the cause lies in the number of calls or indices, so that its remedy also saves the time that
// the program spends on each outside HDF5.
func (f Finding) PerCall() bool {
	return slices.Contains([]Cause{CostPerCall, Reopening, IndexList, ManyOpens, ManyAttributes}, f.Cause)
}

// Trivial reports whether the finding is known to cost under a twentieth of the given time.
func (f Finding) Trivial(seconds float64) bool { return f.Seconds > 0 && f.Seconds < seconds/20 }

// ManySmallCalls reports whether calls that move bytes in all are many and small enough for CostPerCall.
// Whoever names that cause must also show that the time goes to the calls, and not to their data.
func ManySmallCalls(calls, bytes int64) bool { return calls >= 100 && bytes/calls < 4*units.KiB }
