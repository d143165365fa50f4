package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/storage"
)

// A Runner is a group of processes with folders for their scratch files. It has no settings:
// each Batch brings its own.
type Runner struct {
	group    group.Group
	machines []host.Machine // by rank
	dirs     []*directory

	files  int  // how many file names have been used
	kept   bool // the scratch folders have files for the user
	closed bool
}

var errClosed = errors.New("the runner is closed")

// New returns a runner that will put a scratch folder in dir, and in each of the others that a case names. It creates
// no file yet. The runner owns the group, which New closes if it fails.
func New(ctx context.Context, g group.Group, dir string, others ...string) (*Runner, error) {
	r := &Runner{group: g}
	for _, name := range append([]string{dir}, others...) {
		if err := r.addDirectory(ctx, name); err != nil {
			return nil, errors.Join(err, g.Close())
		}
	}
	return r, nil
}

// Machines returns the host of each member of the group.
func (r *Runner) Machines() []host.Machine { return r.machines }

// Hosts returns the name of each member's host.
func (r *Runner) Hosts() []string {
	var names []string
	for _, machine := range r.machines {
		names = append(names, machine.Name)
	}
	return names
}

// Scratch returns the first scratch folder, for work that is no case. If it is to be shared, all hosts must see the same.
func (r *Runner) Scratch(ctx context.Context, shared bool) (string, error) {
	if err := r.openFolder(ctx, r.dirs[0]); err != nil {
		return "", err
	}
	return r.dirs[0].scratch.Path, r.checkSharing(&Case{Shared: shared})
}

// Close ends the group and removes the scratch folders, unless they have files to keep.
// A second call does nothing.
func (r *Runner) Close() error {
	if r.closed {
		return nil
	}
	r.closed = true
	var elsewhere error
	if slices.ContainsFunc(r.dirs, func(d *directory) bool { return d.rankWithoutFolder >= 0 }) { // those hosts have their own
		_, elsewhere = r.group.Run(context.Background(), r.group.Size(), leaveTask{Keep: r.kept})
	}
	ended := r.group.Close()
	var released error
	for _, d := range r.dirs {
		released = errors.Join(released, release(d.scratch, r.kept))
	}
	return cmp.Or(ended, elsewhere, released)
}

// newPath returns where a case has its file: in the scratch folder, under a name that no
// other case has.
func (r *Runner) newPath(c *Case) string {
	if c.Existing != "" {
		return c.Existing
	}
	r.files++
	traits := c.traits()
	numbered := fmt.Sprintf("case%d-%s%s", r.files, traits.Name, traits.suffix())
	return filepath.Join(r.directory(c.Dir).scratch.Path, cmp.Or(c.FileName, numbered))
}

// A Build is a file to write untimed, for later cases to read.
type Build struct {
	Target  Target
	Dataset storage.Dataset
	Data    payload.Spec
	Chunks  []int64 // if not nil, the only ones to write, numbered in storage order
	Verify  bool
}

// A File is in the scratch folder, until the caller removes it or closes the runner.
type File struct {
	Path    string
	Bytes   int64
	Seconds float64 // that it took to write, without the verification
}

// Build writes a file on the first member. It does not sync it; eviction does.
func (r *Runner) Build(ctx context.Context, b Build) (File, error) {
	if err := r.openFolder(ctx, r.dirs[0]); err != nil {
		return File{}, err
	}
	c := Case{Target: b.Target, Dataset: b.Dataset, Data: b.Data, Workers: 1}
	path := r.newPath(&c)
	leader := &dispatcher{ctx: ctx, group: r.group, size: 1}
	leader.do(assignTask{Case: c, Path: path})
	began := clock()
	leader.do(fillTask{Chunks: b.Chunks})
	elapsed := clock() - began
	if b.Verify {
		leader.do(verifyTask{Fill: true, Chunks: b.Chunks})
	}
	files := leader.files(filesTask{})
	return File{Path: path, Bytes: files.Bytes, Seconds: elapsed.Seconds()}, leader.err
}
