package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/internal/bench/why"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/storage"
)

// Run compares back ends and layouts on a workload.
type Run struct {
	Measuring
	Workload
	Decomposition
	Backends  Backends
	Like      string     // FILE[:DATASET], which gives the defaults and the data
	Trace     TraceInput // or else the calls to replay
	OtherDirs []string   // folders to hold against Dir
	Depths    []int
	Shared    bool
	Access    remote.Access // for a Dir on S3

	// Settle repeats each case until it is settled or the Method's Budget ends, which has a default.
	Settle bool
	Why    bool // then try settings on the cases that lose to POSIX
}

// Isolation implements Request.
func (r *Run) Isolation() Isolation {
	if r.Like != "" || r.Trace.given() {
		return Supervised
	}
	return Unsupervised
}

// Check implements Request.
func (r *Run) Check(ctx context.Context, env Env) (Action, error) {
	j := r.newJob(env, "run")
	if remote.IsURL(r.Dir) || slices.ContainsFunc(r.OtherDirs, remote.IsURL) {
		return r.checkObjects(ctx, j)
	}
	like, likeErr := r.inspectLike()
	dirs, dirErr := r.scratchDirs()
	workers, workersErr := r.workerCounts(env)
	if err := cmp.Or(Blame("like", r.Like, likeErr), dirErr, workersErr); err != nil {
		return nil, err
	}
	j.dirs = dirs
	dir := dirs[0]
	j.warn(storage.FilterWarnings(slices.Concat(r.Pipelines...))...)
	section := &record.Run{Why: r.Why}
	var matrices []matrix.Matrix
	var err error
	if r.Trace.given() {
		matrices, like, err = r.replay(ctx, j)
	} else {
		matrices, section.RankShape, err = r.matrices(resolver{r.Workload, like, j}, workers)
	}
	if err != nil {
		return nil, err
	}
	cases, err := j.casesOf(matrices)
	if err != nil {
		return nil, err
	}
	if slices.Max(workers) > 1 {
		section.Decompose = r.Decompose
	}
	j.rec.Section = section
	err = j.open(ctx, dir, j.useFile(like), r.Trace.Path)
	r.Backends.review(j, cases, r.Method.Verify)
	return func(ctx context.Context) error { return r.measure(ctx, j, dir, workers, cases) }, err
}

func (r *Run) measure(ctx context.Context, j *job, dir string, workers []int, cases []runner.Case) error {
	began := time.Now()
	method := r.Method
	budget := cmp.Or(method.Budget, defaultBudget(len(cases)))
	if r.Settle {
		method.Repeats, method.Budget = 1, budget
	}
	g, err := j.startGroup(slices.Max(workers))
	if err != nil {
		return err
	}
	if err := j.start(ctx, g, dir, method); err != nil {
		return err
	}
	if r.probes(workers) {
		cases = r.probe(ctx, j, cases, budget)
	}
	if r.Settle { // The probe and the saving are part of the budget.
		method.Budget = max(budget-budget/50-time.Since(began), time.Millisecond)
	}
	batch, err := j.admitStarted(ctx, method, cases)
	if err != nil {
		return err
	}
	err = batch.Run(ctx, j.rec, j.hooks())
	batch.Review(j.rec)
	if err == nil && r.Why {
		j.Console.Checkpoint(j.rec)
		err = why.Search{Runner: j.runner, Method: method, Cases: cases, Budget: budget, Progress: j.Console.Progress}.Run(ctx, j.rec)
	}
	return j.finish(err)
}

// scratchDirs returns the distinct folders under test.
func (r *Run) scratchDirs() (dirs []string, err error) {
	seen := map[string]bool{}
	for _, given := range append([]string{r.Dir}, r.OtherDirs...) {
		dir, err := Measuring{Dir: given}.scratchDir()
		if err != nil {
			return nil, err
		}
		absolute, err := filepath.Abs(dir)
		if err != nil {
			return nil, Blame("dir", dir, err)
		}
		if !seen[absolute] {
			dirs = append(dirs, dir)
		}
		seen[absolute] = true
	}
	if len(dirs) > runner.MaxDirs {
		return nil, fmt.Errorf("--dir: there are %d folders, and the limit is %d", len(dirs), runner.MaxDirs)
	}
	return dirs, nil
}

// inspectLike returns the dataset that Like names, or nil if it is empty.
func (r *Run) inspectLike() (*source.Source, error) {
	if r.Like == "" {
		return nil, nil
	}
	operand, err := r.labelled(r.Like)
	if err != nil {
		return nil, err
	}
	file, err := source.Inspect(operand)
	if err == nil && file.Text {
		err = fmt.Errorf("dataset %s holds strings; name a dataset of numbers", file.Name)
	}
	return file, err
}

// casesOf returns the cases of all matrices, and records the remarks about them.
func (j *job) casesOf(matrices []matrix.Matrix) (all []runner.Case, err error) {
	for _, m := range matrices {
		cases, err := m.Cases()
		all = append(all, cases...)
		if err := cmp.Or(err, runner.CheckCount(len(all))); err != nil {
			return nil, err
		}
		notes, warnings := m.Remarks(cases)
		j.note(notes...)
		j.warn(warnings...)
	}
	return all, nil
}

// matrix returns what to compare on d.
func (r *Run) matrix(with resolver, d storage.Dataset, backends Backends, workers []int) (matrix.Matrix, error) {
	m := matrix.Matrix{
		Workers: workers, Shared: r.Shared, Seed: r.Method.Seed, Cyclic: r.Decompose == Cyclic, Dirs: with.job.dirs,
		Depths: slices.Compact(slices.Sorted(slices.Values(r.Depths))),
	}
	pipelines := orZero(r.Pipelines)
	if like := with.file; like != nil {
		if like.Type != d.Type && (like.Type.Class == storage.Opaque || d.Type.Class == storage.Opaque) {
			return m, Blame("type", d.Type.String(), errors.New("the file's elements cannot be converted to this type; leave it out"))
		}
		m.WholeChunks = true
		m.Field = source.Field{Source: *like, Shape: d.Shape, Type: d.Type}
		if len(r.Pipelines) == 0 {
			pipelines[0] = like.Filters
		}
	}
	for _, filters := range pipelines {
		layouts, err := with.layouts(d, filters)
		if err != nil {
			return m, err
		}
		m.Layouts = append(m.Layouts, layouts...)
	}
	m.Layouts = matrix.Distinct(m.Layouts)
	p, err := with.patterns(d)
	if err != nil {
		return m, err
	}
	m.Transfers, m.Writes, m.Reads, m.Updates = p.transfers, p.writes, p.reads, p.updates
	m.Backends, err = backends.choices()
	if r.Settle && len(backends.Names) == 0 && m.Workloads() > mostWorkloadsOfAllDrivers {
		m.Backends = slices.DeleteFunc(m.Backends, func(c targets.Choice) bool {
			return !slices.Contains([]string{"posix", "sec2"}, targets.Name(c))
		})
		with.job.note("With this many configurations, only posix and the default driver, sec2, are measured. --backend names others.")
	}
	return m, err
}

// mostWorkloadsOfAllDrivers is the largest sweep for which the default budget settles all the default drivers.
const mostWorkloadsOfAllDrivers = 8

// replayedProcesses is the most processes whose calls are replayed.
const replayedProcesses = 4

// replay returns the matrix for the costliest traced dataset that can be replayed, and that dataset if its file
// is still there. The back ends get the traced cache, unless the request gives another.
func (r *Run) replay(ctx context.Context, j *job) ([]matrix.Matrix, *source.Source, error) {
	if len(r.Workers) > 0 || r.Grid != nil || r.RankShape != "" || j.Ranks != nil && j.Ranks.Size() > 1 {
		return nil, nil, errors.New("--trace: a process's calls are replayed in their order, by one worker; " +
			"leave out --workers and mpirun")
	}
	t, err := j.loadTrace(ctx, r.Trace, nil)
	if err != nil {
		return nil, nil, err
	}
	studies, err := traced.Studies(t, traced.Options{
		MostStudies: traced.MostStudies, MostAccesses: replayedProcesses, NeedsData: true,
		HDF5: orZero(r.Backends.Settings)[0].HDF5, Seed: r.Method.Seed,
	})
	if err != nil {
		return nil, nil, err
	}
	s := studies[0]
	j.note(fmt.Sprintf("This replays the traced calls on %s, on scratch data and with no pauses.", s.Title))
	j.note(s.Notes...)

	with := resolver{r.Workload, s.Source, j}
	if s.Source == nil {
		with.file = new(source.Source)
		with.file.Dataset = s.Dataset
	}
	d, err := with.dataset()
	if err != nil {
		return nil, nil, err
	}
	backends := r.Backends
	reader := s.OptionsFor(s.Dataset)
	backends.Settings = slices.Clone(orZero(backends.Settings))
	for i := range backends.Settings {
		own := &backends.Settings[i].HDF5
		own.CacheBytes = cmp.Or(own.CacheBytes, reader.CacheBytes)
		own.CacheSlots = cmp.Or(own.CacheSlots, reader.CacheSlots)
	}
	m, err := r.matrix(with, d, backends, []int{1})
	if s.Source == nil {
		m.Field = nil
	}
	for _, access := range s.Accesses {
		m.Replayed = append(m.Replayed, access.Sequence)
	}
	return []matrix.Matrix{m}, s.Source, err
}
