package record

import (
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
	LibraryCPU                Cause = "library-cpu"
	ExtraIO                   Cause = "extra-io"
	KernelOrDevice            Cause = "kernel-or-device"
)

// A Fix is what has to change for a cause to go.
type Fix int

// The fixes.
const (
	ChangeCache    Fix = iota + 1
	ChangeLayout       // the chunk or the filters
	ChangeProgram      // the one that reads the file, or the one that writes it
	ChangeSettings     // of the library or its driver
)

// Causes has every cause, with its fix.
var Causes = map[Cause]Fix{
	ChunkLargerThanCache:      ChangeCache,
	WorkingSetLargerThanCache: ChangeCache,
	SlotCollisions:            ChangeCache,
	Reopening:                 ChangeCache,
	ShapeAcrossAccess:         ChangeLayout,
	TinyChunks:                ChangeLayout,
	Overhang:                  ChangeLayout,
	CallMemory:                ChangeLayout,
	Compression:               ChangeLayout,
	VirtualMapping:            ChangeProgram,
	CostPerCall:               ChangeProgram,
	Strides:                   ChangeProgram,
	IndexList:                 ChangeProgram,
	Flushing:                  ChangeProgram,
	FieldOfRecord:             ChangeProgram,
	TypeConversion:            ChangeProgram,
	RepeatedReads:             ChangeProgram,
	ManyOpens:                 ChangeProgram,
	ManySmallDatasets:         ChangeProgram,
	ManyAttributes:            ChangeProgram,
	LibraryCPU:                ChangeSettings,
	ExtraIO:                   ChangeSettings,
	KernelOrDevice:            ChangeSettings,
}

// A Finding is one cause of slowness.
type Finding struct {
	Cause Cause   `json:"cause" doc:"The cause's fixed name"`
	Text  string  `json:"text" doc:"The cause in words, with its figure and remedy"`
	Gain  float64 `json:"model_gain" doc:"How many times as fast the model makes the pattern with the remedy, at typical prices"`

	Seconds float64 `json:"seconds" unit:"s" doc:"The traced time inside HDF5 that the remedy is estimated to save; with no trace, 0 unless it was timed on a sample"`
}

// InProgram reports whether no layout or cache can remove the cause.
func (f Finding) InProgram() bool { return Causes[f.Cause] == ChangeProgram }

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
