package app

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// Measuring is where and how a request measures.
type Measuring struct {
	Dir      string // gets the scratch folder; if empty, HDF5_PREFIX or the current folder does
	Method   runner.Method
	Margin   float64  // 0 for the default
	Workers  []int    // the numbers of workers to measure with; if empty, one, or the ranks
	Warnings []string // about the request itself, for the record
}

// newJob starts the job of a command that measures this way.
func (m Measuring) newJob(env Env, command string) *job {
	j := env.newJob(command)
	j.rec.Method.Margin = m.Margin
	j.warn(m.Warnings...)
	return j
}

func defaultDir(given string) string { return cmp.Or(given, os.Getenv("HDF5_PREFIX"), ".") }

// scratchDir returns the folder in which to make the scratch folder.
func (m Measuring) scratchDir() (string, error) {
	dir := defaultDir(m.Dir)
	if remote.IsURL(dir) {
		return dir, Blame("dir", dir, errors.New("only `h5gauge run` measures object storage; give a local folder"))
	}
	err := host.CheckWritable(dir)
	if err != nil && m.Dir == "" && dir != "." {
		err = fmt.Errorf("%w (it comes from HDF5_PREFIX)", err)
	}
	return dir, Blame("dir", dir, err)
}

// scratchLimit lowers a limit to nine tenths of what a folder has free, and refuses one below least.
func scratchLimit(dir string, limit, least int64) (int64, error) {
	if limit < least {
		return 0, Blame("max-scratch", units.Size(limit), fmt.Errorf("out of range; give at least %s", units.Size(least)))
	}
	disk, err := host.FileSystemOf(dir)
	if err != nil {
		return limit, nil // Its free space is unknown.
	}
	limit = min(limit, disk.FreeBytes/10*9)
	if limit < least {
		free, needed := units.Bytes(disk.FreeBytes), units.Bytes(least/9*10)
		return 0, Blame("dir", dir, fmt.Errorf("it has %s free, and this needs %s; choose another", free, needed))
	}
	return limit, nil
}

// workerCounts returns the distinct numbers of workers, from the least up.
func (m Measuring) workerCounts(env Env) ([]int, error) {
	counts := slices.Compact(slices.Sorted(slices.Values(m.Workers)))
	var err error
	switch {
	case len(counts) == 0 && env.Ranks != nil:
		return []int{env.Ranks.Size()}, nil
	case len(counts) == 0:
		return []int{1}, nil
	case counts[0] < 1:
		err = errors.New("give at least 1")
	case env.Ranks != nil && !slices.Equal(counts, []int{env.Ranks.Size()}):
		err = errors.New("under mpirun the ranks are the workers; give the number to mpirun -n")
	case env.Ranks == nil && slices.Max(counts) > group.MaxWorkers:
		err = fmt.Errorf("the limit is %d; use MPI for more", group.MaxWorkers)
	}
	return counts, Blame("workers", units.List(m.Workers), err)
}

// startGroup returns the ranks, or else a group of that many local workers.
func (env Env) startGroup(workers int) (group.Group, error) {
	switch {
	case env.Ranks != nil && env.inSuite:
		return sharedGroup{env.Ranks}, nil
	case env.Ranks != nil:
		return env.Ranks, nil
	case workers == 1:
		return group.Single(), nil
	}
	g, err := group.Local(workers, isolate.RuntimeStderr)
	if err != nil {
		return nil, fmt.Errorf("--workers %d: %w; use fewer, or raise the limit with ulimit", workers, err)
	}
	return g, nil
}

// A sharedGroup stays open when a job closes it, since later jobs of a suite use it too.
type sharedGroup struct{ group.Group }

func (sharedGroup) Close() error { return nil }
