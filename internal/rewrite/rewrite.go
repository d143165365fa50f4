// Package rewrite copies an HDF5 file with other chunks and filters for some of its datasets, and
// everything else as it is. The input is only read, and the output appears whole or not at all.
package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/input/classic"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
	"github.com/h5gauge/h5gauge/storage"
)

// A Request is one file to rewrite.
type Request struct {
	In, Out string
	Changes []Change
	Placement
	Options

	// Structure, if it is not empty, names an HDF5 file that is copied in the place of In, such as /proc/self/fd/N for one
	// in memory. In still gives the output its permissions, and must not change. Sources has, by path, the values of the
	// datasets for which the structure holds none. Both are set in the process that calls Prepare.
	Structure string            `json:"-"`
	Sources   map[string]Source `json:"-"`

	// Rereads gives verification the values of the Sources that have no Pieces.
	Rereads func() []Reread

	// Inputs, if the output is made of several files, has all of them. None may change or be replaced, and the output is
	// open to no more people than any of them. They are set in the process that calls Prepare.
	Inputs []Input
	Joined *Joined // for the Result

	reshaped map[string]h5.NewLayout // by path, the datasets that WriteStructure leaves without values

	Keep     []string       // files that Out must not replace, apart from In and those that it links to
	Siblings links.Siblings // all the copies that the same command writes

	SpaceBytes int64 // if not 0, the most that the output and the temporary file may take together

	Notes, Warnings []string // about how the Changes were chosen, for the Result
	LeftOut         []string // what was left out of the Structure, and no reader can reach
	Altered         []string // what the Structure cannot hold as the input has it; the output is then not Verified
}

// StructureName returns the name of the HDF5 file whose objects the output gets.
func (r Request) StructureName() string { return cmp.Or(r.Structure, r.In) }

// Options are the limits and the switches of a rewrite.
type Options struct {
	Memory
	Threads int
	Dir     string // for the temporary file of two passes; Out's folder if empty
	Verify  bool
	Force   bool // Out may exist
	Links   links.Policy
}

// A Change is the new layout for one dataset. What it does not set stays as it is.
type Change struct {
	Dataset    string // a path of hard links
	Chunk      []int64
	Contiguous bool
	Refilter   bool // Filters replace the dataset's, even if there are none
	Filters    storage.Pipeline
	Virtual    *Virtual // set if the dataset is virtual, and is to become a real one
}

// ErrDamaged is in the error of a rewrite that met damage in its input.
var ErrDamaged = errors.New("damaged")

// ErrOverSpace is in the error of a rewrite that needs more than its SpaceBytes.
var ErrOverSpace = errors.New("it needs more scratch space than is allowed")

// A Job is a request that Prepare has checked and planned. It holds the input open.
type Job struct {
	request Request
	began   time.Time
	state   os.FileInfo // the input as it was before anything was read
	in      *h5.File
	tree    *h5.Tree
	target  *publish.Target // where the output goes, once CheckOutput has allowed it

	converted *classic.File // the input, if it is netCDF-3 and is not joined

	conventions   *input.Conventions
	oldSuperblock bool // use the oldest superblock, so that the input's producer does not take the output for its own

	layout        storage.FileLayout // the output's
	metadataBytes int64              // the room for its metadata, if that comes first and there are no pages
	forRemote     bool               // small datasets come first, and chunks are written in order, so that read-ahead works

	listing, preparing time.Duration // the time to read the tree, and the time of all of Prepare

	nextChecked int // the first of the Inputs that checkSomeUnchanged looks at next

	reshaped map[h5.Address]h5.NewLayout
	sources  map[h5.Address]*Source
	known    knownSums
	tasks    map[h5.Address]*task // for the datasets that a Change names, or that have a Source
	ordered  []*task              // the same, in the order of the Changes
	meter    progressMeter

	links links.Plan // set once CheckOutput has allowed the output

	notes, warnings []string
	leftOut         []string // what the input holds that no reader can reach, and the output lacks
}

// Prepare reads the input's structure and plans the work. It refuses what cannot be done, and writes nothing.
func Prepare(ctx context.Context, request Request) (*Job, error) {
	j := &Job{request: request, began: time.Now(), tasks: map[h5.Address]*task{}}
	j.state, _ = remote.Stat(request.In) // opening it explains a failure
	var err error
	j.in, err = input.Open(request.StructureName())
	if err != nil {
		return nil, err
	}
	if err := j.prepare(ctx); err != nil {
		j.Close()
		return nil, cmp.Or(j.checkUnchanged(), err)
	}
	j.preparing = time.Since(j.began)
	return j, nil
}

func (j *Job) prepare(ctx context.Context) (err error) {
	if err := j.in.LimitMetadataCache(); err != nil {
		return err
	}
	j.tree, err = j.in.Tree(ctx)
	if err != nil {
		return err
	}
	if err := j.addReferents(ctx); err != nil {
		return err
	}
	j.listing = time.Since(j.began)
	if err := cmp.Or(j.readConventions(), j.findSources(), j.findReshaped()); err != nil {
		return err
	}
	for _, change := range j.request.Changes {
		if err := j.addTask(ctx, change); err != nil {
			return fmt.Errorf("dataset %s: %w", change.Dataset, err)
		}
	}
	if err := cmp.Or(j.addSources(ctx), j.combineInputs()); err != nil {
		return err
	}
	if err := j.checkUnchangedDatasets(ctx); err != nil {
		return err
	}
	return j.place(ctx)
}

// Close closes the input.
func (j *Job) Close() {
	j.releaseSources()
	_ = j.in.Close() // read-only
	if j.converted != nil {
		j.converted.Close()
	}
}

func (j *Job) note(format string, args ...any) {
	j.notes = append(j.notes, fmt.Sprintf(format, args...))
}

func (j *Job) warn(format string, args ...any) {
	j.warnings = append(j.warnings, fmt.Sprintf(format, args...))
}

func (j *Job) leaveOut(format string, args ...any) {
	j.leftOut = append(j.leftOut, fmt.Sprintf(format, args...))
}

// Run writes the output, which CheckOutput must have allowed. Another goroutine calls progress with the share that is
// done and the name of the current step.
func (j *Job) Run(ctx context.Context, progress func(done float64, doing string)) (Result, error) {
	out, err := j.createOutput(ctx)
	if err != nil {
		return Result{}, j.explain(err)
	}
	defer out.Discard()
	if err := j.fetchInputs(progress); err != nil {
		return Result{}, j.explain(err)
	}

	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stop := j.watch(out, cancel, progress)
	defer stop()

	defer j.addIdleProcessor()()

	err = j.fill(ctx, out.Name(), out.written)
	if err == nil {
		err = j.syncAndVerify(ctx, out)
	}
	if err := cmp.Or(j.checkUnchanged(), context.Cause(ctx), remote.Confirm(), err, j.checkGrowth(out)); err != nil {
		return Result{}, j.explain(err)
	}
	outBytes, err := j.publish(out)
	if err != nil {
		return Result{}, j.explain(err)
	}
	lossy := slices.ContainsFunc(j.ordered, func(t *task) bool { return t.loss != nil })
	result := j.result()
	result.OutBytes = outBytes
	result.ReadBack = j.request.Verify
	result.Verified = j.request.Verify && !lossy && len(j.links.Changed) == 0 && result.Altered == 0
	result.Seconds = time.Since(j.began).Seconds()
	return result, nil
}

// addIdleProcessor gives the runtime one processor more than the job has threads, until restore is called. Without an
// idle one, Go's monitor thread wakes every 20 us to take a processor from a worker that is in a codec.
func (j *Job) addIdleProcessor() (restore func()) {
	before := runtime.GOMAXPROCS(max(runtime.GOMAXPROCS(0), min(j.request.Threads, runtime.NumCPU())+1))
	return func() { runtime.GOMAXPROCS(before) }
}

// beforeVerifying lets a test damage the output.
var beforeVerifying = func(string) {}

// syncAndVerify verifies the output, if that is asked for, while the disk syncs it.
func (j *Job) syncAndVerify(ctx context.Context, out *pendingOutput) (err error) {
	synced := make(chan error, 1)
	go func() { synced <- out.written.Sync() }()
	if j.request.Verify {
		beforeVerifying(out.Name())
		err = j.verify(ctx, out.Name())
	}
	j.meter.begin("flushing to disk")
	return cmp.Or(<-synced, err)
}

// fill creates the structure in an open file that has the given name, and copies the values and the extra bytes.
func (j *Job) fill(ctx context.Context, name string, file *os.File) error {
	j.meter.begin("copying groups and attributes")
	j.releaseSources() // an estimate may have read them
	clone, err := j.tree.Clone(ctx, name, j.changes())
	if err != nil {
		return err
	}
	err = cmp.Or(clone.LimitMetadataCache(), j.eachDataset(func(t *task) error { return j.copyValues(ctx, t, clone) }))
	if err := cmp.Or(err, clone.Close()); err != nil {
		return err
	}
	if clone.Dangling > 0 {
		j.leaveOut("%s that led to no object, now null", units.Plural(clone.Dangling, "reference"))
	}
	return copyExtraBytes(file, j.request.StructureName(), j.tree.ExtraBytes)
}

// changes returns all the ways in which the output is meant to differ from the input.
func (j *Job) changes() h5.Changes {
	changes := h5.Changes{Layouts: maps.Clone(j.reshaped), FileNames: j.links.Renames}
	changes.OldSuperblock = j.oldSuperblock
	changes.PageBytes = j.request.PageBytes
	changes.MetadataBytes = j.metadataBytes
	for address, t := range j.tasks {
		if t.changes {
			changes.Layouts[address] = t.target
		}
	}
	return changes
}

// eachDataset visits every dataset that has values in the file.
func (j *Job) eachDataset(visit func(*task) error) error {
	for _, node := range j.inWritingOrder() {
		if !j.hasValues(node.Address, node.Layout) {
			continue
		}
		if err := visit(j.taskFor(node)); err != nil {
			return fmt.Errorf("dataset %s: %w", node.Path, err)
		}
	}
	return nil
}

// copyValues gives a dataset's copy its values.
func (j *Job) copyValues(ctx context.Context, t *task, clone *h5.Clone) error {
	j.meter.begin(t.node.Path)
	return j.withDatasets(t, clone.File, clone.AddressOf(t.node), func(from, to *h5.Dataset) (err error) {
		switch {
		case t.inPipeline():
			err = j.convert(ctx, t, to, from)
		case t.asRawChunks():
			err = j.copyChunks(ctx, t, to, from)
		default:
			err = j.copyParts(ctx, t, clone, to, from)
		}
		if err != nil || j.tasks[t.node.Address] == nil {
			return err
		}
		t.outBytes, err = to.StorageBytes()
		return err
	})
}

// withDatasets opens the task's dataset and its copy, which is at an address in out, and passes both to use.
func (j *Job) withDatasets(t *task, out *h5.File, at h5.Address, use func(original, copied *h5.Dataset) error) error {
	if t.values != nil && t.values.Release != nil {
		defer t.values.Release()
	}
	sourceCache, targetCache := t.caches(j.request.MemoryBytes)
	original, err := j.in.OpenDatasetAt(t.node.Address, sourceCache)
	if err != nil {
		return err
	}
	defer original.Close() //nolint:errcheck // read-only
	if t.values != nil {   // The library keeps a virtual dataset's sources open as long as any handle on it is.
		_ = original.Close()
	}
	copied, err := out.OpenDatasetAt(at, targetCache)
	if err != nil {
		return err
	}
	if !t.old.VariableLength {
		return cmp.Or(use(original, copied), copied.Close())
	}
	err = cmp.Or(j.in.LimitHeapCache(), out.LimitHeapCache(), use(original, copied))
	return cmp.Or(err, copied.Close(), j.in.LimitMetadataCache(), out.LimitMetadataCache())
}
