package runner

import (
	"cmp"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Target is a back end with its settings, as the runner sees it. To reach worker processes,
// its type is registered with encoding/gob.
type Target interface {
	// Describe tells how the back end behaves on a dataset, which may be the zero value.
	Describe(storage.Dataset) Traits
	// New builds the back end in the process that will use it.
	New(Env) storage.Backend
}

// Env is what a process brings to its back end.
type Env struct {
	Shared   bool // other processes write the same file
	Recorder storage.Recorder
}

// Traits are all that the runner knows about a back end. Only Name is required.
type Traits struct {
	Name     string            // as flags and results have it
	Settings map[string]string // by the names of their flags, with defaults filled in
	Library  string            // the library that it goes through, such as record.LibHDF5
	Suffix   string            // of its files; ".bin" by default
	Baseline string            // the name of the target that it is compared with
	Can      Ability

	Unbuffered bool // bypasses the page cache
	InMemory   bool // holds the whole file in memory
	Sparse     bool // the gaps between its writes take no space and no time
	PadsChunks bool // stores unfiltered edge chunks whole
	Threaded   bool // hands I/O to other threads, so the kernel's counts are taken for the process
	// NoFile, if not empty, names the setting because of which it leaves no file.
	NoFile string

	// Collective says that all workers share one file and make every call together.
	Collective bool
	// Alone is a target with which one process can read the file's bytes as they were written.
	// One that is collective, or converts what it reads, needs it to be verified; an unbuffered one is quicker with it.
	Alone Target

	// MemberBytes, if not 0, is the size of the member files, which all stay open. MemberFlag sets it.
	MemberBytes int64
	MemberFlag  string

	CacheBytes int64 // memory for caches and copy buffers
	// TransferMemory, if not nil, returns what one of a sequence's transfers needs beyond that,
	// or refuses the sequence.
	TransferMemory func(s plan.Sequence, workers int) (Need, error)
}

// A Need is an amount of memory.
type Need struct {
	Bytes  float64
	What   string // as in "the transfer buffer"
	Remedy string // as in "use a smaller transfer"
}

// An Ability is a set of things that not every back end can do.
type Ability uint

// The abilities. Most stand for an optional interface of package storage.
const (
	Filter           Ability = 1 << iota // apply the dataset's filters
	Share                                // let independent processes write one file
	ReadWhileWriting                     // storage.SlabReader
	Flush                                // storage.Flusher
	Extend                               // storage.Extender
	ReopenDataset                        // storage.Reopener
	ReadBatches                          // storage.BatchReader
	WriteBatches                         // storage.BatchWriter
	ReadFields                           // storage.FieldReader
	Queue                                // storage.Queuer

	// AnySequence is what it takes to replay every kind of operation.
	AnySequence = ReadWhileWriting | Flush | Extend | ReopenDataset | ReadBatches | WriteBatches | ReadFields
)

// Has reports whether a includes all of b.
func (a Ability) Has(b Ability) bool { return a&b == b }

// lacks returns the error for a back end that does not have an ability of AnySequence.
func lacks(ability Ability) error {
	words := map[Ability]string{
		ReadWhileWriting: "read a file that it is writing",
		Flush:            "flush a file and keep it open",
		Extend:           "extend a dataset",
		ReopenDataset:    "reopen a dataset in an open file",
		ReadBatches:      "read several selections in one call",
		WriteBatches:     "write several selections in one call",
		ReadFields:       "read one field of an element",
	}
	return storage.Unsupported("this back end cannot %s; choose another", words[ability])
}

// checkAbilities returns an error if the back end cannot replay a sequence with these totals.
func (t *Traits) checkAbilities(totals plan.Totals) error {
	for _, need := range []struct {
		ability Ability
		applies bool
	}{
		{ReadWhileWriting, totals.Reads > 0 && totals.Writes > 0},
		{Flush, totals.Flushes > 0 && totals.Writes > 0},
		{Extend, totals.Extends > 0},
		{ReopenDataset, totals.DatasetReopens > 0},
		{ReadBatches, totals.MostBoxes > 1 && totals.Reads > 0},
		{WriteBatches, totals.BatchWrites > 0},
		{ReadFields, totals.FieldReads > 0},
	} {
		if need.applies && !t.Can.Has(need.ability) {
			return lacks(need.ability)
		}
	}
	return nil
}

func (t *Traits) suffix() string { return cmp.Or(t.Suffix, ".bin") }
