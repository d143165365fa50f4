// Package twophase is collective I/O on a plain file, done in the open so that its steps can
// be timed. In each transfer, the ranks divide the bytes that they touch into disjoint file
// domains, one for each aggregator. Data travels between ranks and aggregators, and only
// those touch the file, so no locks are needed. The file is laid out as posixio's.
package twophase

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/posixio"
	"github.com/h5gauge/h5gauge/storage"
)

// Options are the settings of two-phase I/O. The zero value of each is its default.
type Options struct {
	Isend       bool  // exchange with Irecv, Isend and Waitall instead of Alltoallv
	Allgather   bool  // gather the ranges with Allgather instead of Allreduce
	Even        bool  // do not align the domains to the file system's block
	Aggregators int   // default: one for each host
	BufferBytes int64 // what an aggregator holds of the file at once
}

// DefaultBufferBytes is the collective buffer's size, as in ROMIO.
const DefaultBufferBytes = 16 * units.MiB

// The names of each setting's choices, the default first.
var (
	Exchanges = []string{"alltoallv", "isend"}
	Gathers   = []string{"allreduce", "allgather"}
	Domains   = []string{"aligned", "even"}
)

// Resolved returns the options with their defaults filled in.
func (o Options) Resolved() Options {
	if comm := mpi.Data(); comm != nil && o.Aggregators == 0 {
		for _, seat := range comm.LocalRanks() {
			if seat == 0 {
				o.Aggregators++
			}
		}
	}
	o.BufferBytes = cmp.Or(o.BufferBytes, DefaultBufferBytes)
	return o
}

// Settings lists what applies, by the names of the flags.
func (o Options) Settings() map[string]string {
	o = o.Resolved()
	settings := map[string]string{
		"exchange":          Exchanges[0],
		"gather":            Gathers[0],
		"domains":           Domains[0],
		"aggregators":       strconv.Itoa(o.Aggregators),
		"collective-buffer": units.Size(o.BufferBytes),
	}
	if o.Isend {
		settings["exchange"] = Exchanges[1]
	}
	if o.Allgather {
		settings["gather"] = Gathers[1]
	}
	if o.Even {
		settings["domains"] = Domains[1]
	}
	return settings
}

// A Backend is a storage.Updater whose every call but Check and Files is collective over all
// ranks. A failure to open or move data is every rank's error.
type Backend struct {
	*posixio.Backend
	options     Options
	comm        mpi.Comm
	scopes      storage.Recorder
	aggregators []int // ranks, in the order of their domains
}

// New returns a back end that times its steps in scopes.
func New(o Options, scopes storage.Recorder) *Backend {
	b := &Backend{Backend: posixio.New(posixio.Options{}), options: o.Resolved(), comm: mpi.Data(), scopes: scopes}
	if b.comm == nil {
		return b
	}
	for rank := range b.comm.Size() {
		b.aggregators = append(b.aggregators, rank)
	}
	// No host gets a second aggregator before each has one.
	seats := b.comm.LocalRanks()
	slices.SortStableFunc(b.aggregators, func(r, s int) int { return cmp.Compare(seats[r], seats[s]) })
	b.aggregators = b.aggregators[:min(b.options.Aggregators, len(b.aggregators))]
	return b
}

// Check implements storage.Backend.
func (b *Backend) Check(d storage.Dataset) error {
	if err := cmp.Or(b.Backend.Check(d), mpi.Require()); err != nil {
		return err
	}
	if b.options.Aggregators > b.comm.Size() {
		return fmt.Errorf("--aggregators %d is more than the %s; lower it",
			b.options.Aggregators, units.Plural(b.comm.Size(), "rank"))
	}
	return nil
}

// Create implements storage.Backend.
func (b *Backend) Create(path string) (storage.Writer, error) {
	var err error
	if b.comm.Rank() == 0 {
		err = b.createEmpty(path)
	}
	if err := b.shareError(err); err != nil {
		return nil, err
	}
	return b.Update(path)
}

func (b *Backend) createEmpty(path string) error {
	file, err := b.Backend.Create(path)
	if err != nil {
		return err
	}
	return file.Close()
}

// Update implements storage.Updater.
func (b *Backend) Update(path string) (storage.Writer, error) {
	file, err := b.Backend.Update(path)
	h, err := b.open(path, file, err)
	if err != nil {
		return nil, err
	}
	h.write = true
	h.move = file.WriteSlab
	return writer{h}, nil
}

// Open implements storage.Backend.
func (b *Backend) Open(path string) (storage.Reader, error) {
	file, err := b.Backend.Open(path)
	h, err := b.open(path, file, err)
	if err != nil {
		return nil, err
	}
	h.move = file.ReadSlab
	return reader{h}, nil
}

// A plainFile is the file as one long array of bytes.
type plainFile interface {
	Begin(storage.Dataset) error
	End() error
	Close() error
}

// A handle is an open file and, between Begin and End, its dataset.
type handle struct {
	*Backend
	plainFile
	*workspace
	write      bool
	move       func(storage.Selection, []byte) error
	blockBytes int64 // domains start at multiples of this
	about      storage.Dataset
	grid       *plan.Grid
}

type (
	writer struct{ *handle }
	reader struct{ *handle }
)

func (w writer) WriteSlab(s storage.Selection, p []byte) error { return w.transfer(&s, p) }
func (r reader) ReadSlab(s storage.Selection, p []byte) error  { return r.transfer(&s, p) }

// Flush has nothing to hand over, because every transfer ends with its aggregators' writes.
func (w writer) Flush() error {
	if w.grid == nil {
		return storage.ErrState
	}
	return nil
}

// open makes a handle of a file that this rank tried to open, with opened as the result. It fails on all ranks
// if any has failed.
func (b *Backend) open(path string, file plainFile, opened error) (*handle, error) {
	if err := b.shareError(opened); err != nil {
		if opened == nil {
			_ = file.Close() // the other rank's error is the cause
		}
		return nil, err
	}
	block := []int64{1}
	if info, err := os.Stat(path); err == nil && !b.options.Even {
		block[0] = max(int64(info.Sys().(*syscall.Stat_t).Blksize), 1) //nolint:unconvert // it is narrower on arm64
	}
	b.comm.AllreduceMax(block)
	return &handle{Backend: b, plainFile: file, workspace: sharedWorkspace(), blockBytes: block[0]}, nil
}

// shareError tells all ranks whether this one has failed. It returns this rank's error, or else one that names
// another rank that has one.
func (b *Backend) shareError(err error) error {
	errorCode := sharedWorkspace().errorCode[:]
	errorCode[0] = -1
	if err != nil {
		errno, _ := errors.AsType[syscall.Errno](err)
		errorCode[0] = int64(b.comm.Rank())<<16 | int64(cmp.Or(errno, syscall.EIO))
	}
	b.comm.AllreduceMax(errorCode)
	b.scopes.Count("MPI_Allreduce", 1, 8)
	if err != nil || errorCode[0] < 0 {
		return err
	}
	return fmt.Errorf("the call failed on rank %d: %w", errorCode[0]>>16, syscall.Errno(errorCode[0]&0xffff))
}

func (h *handle) Begin(d storage.Dataset) error {
	if err := h.Backend.Backend.Check(d); err != nil {
		return err
	}
	bytes := storage.Dataset{Shape: []int64{d.Bytes()}, Type: storage.Type{Class: storage.Uint, Size: 1}}
	if err := h.plainFile.Begin(bytes); err != nil {
		return err
	}
	h.about = d
	h.grid = plan.NewGrid(d.Shape, d.Chunk)
	return nil
}

func (h *handle) End() error {
	h.grid = nil
	return h.plainFile.End()
}

func (h *handle) Close() error {
	h.grid = nil
	return h.plainFile.Close()
}

// transfer makes one collective read or write. Each rank's data, and each aggregator's share of a window, must
// stay below mpi.MaxBytes.
func (h *handle) transfer(s *storage.Selection, p []byte) error {
	if h.grid == nil {
		return storage.ErrState
	}
	h.scopes.Start(scope.CollectiveCall)
	h.failure = h.about.CheckSlab(s, len(p))
	h.step("offsets", func() { h.locate(s) })
	h.step("gather", h.gatherRanges)
	h.step("analysis", h.analyse)
	h.step("partition", h.partition)
	h.step("my-requests", h.splitByDomain)
	h.step("others-requests", h.swapRequests)
	h.rounds(p)
	h.scopes.Count(scope.Collective, 1, int64(len(p)))
	agreed := h.shareError(h.failure)
	stopped := h.scopes.Stop(scope.CollectiveCall)
	return cmp.Or(agreed, stopped)
}

// fail notes an error. The rank goes on through the call, so that no other is left waiting.
func (h *handle) fail(err error) { h.failure = cmp.Or(h.failure, err) }

// step calls do inside a timed scope.
func (h *handle) step(name string, do func()) {
	h.scopes.Start(name)
	do()
	h.fail(h.scopes.Stop(name))
}
