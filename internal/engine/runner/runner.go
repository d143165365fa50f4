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
	"github.com/h5gauge/h5gauge/internal/engine/scratch"
	"github.com/h5gauge/h5gauge/storage"
)

// A Runner is a group of processes with a folder for their scratch files. It has no settings:
// each Batch brings its own.
type Runner struct {
	group    group.Group
	machines []host.Machine // by rank
	dir      string
	absolute string // dir, for members with another working folder
	sites    []site // the leader's first

	folder            *scratch.Folder // nil until a file is needed
	rankWithoutFolder int             // a member that does not see the leader's folder, or -1
	files             int             // how many file names have been used
	kept              bool            // the folder has files for the user
	closed            bool
}

var errClosed = errors.New("the runner is closed")

// New returns a runner that will put its scratch folder in dir. It creates no file yet.
// The runner owns the group, which New closes if it fails.
func New(ctx context.Context, g group.Group, dir string) (*Runner, error) {
	absolute, err := filepath.Abs(dir)
	if err == nil {
		_, err = host.FileSystemOf(dir)
	}
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	members, err := group.Do[site](ctx, g, g.Size(), joinTask{absolute})
	if err != nil {
		return nil, errors.Join(err, g.Close())
	}
	r := &Runner{group: g, dir: dir, absolute: absolute, sites: distinctSites(members), rankWithoutFolder: -1}
	for _, member := range members {
		r.machines = append(r.machines, member.Machine)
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

// openFolder creates the scratch folder on every host, unless it is there.
func (r *Runner) openFolder(ctx context.Context) error {
	if r.closed {
		return errClosed
	}
	if r.folder != nil {
		return nil
	}
	folder, err := scratch.Make(r.dir, r.machines[0].BootID)
	if err != nil {
		return fmt.Errorf("--dir %s: %w; choose a folder that can be written", r.dir, err)
	}
	r.folder = folder
	visible, err := group.Do[bool](ctx, r.group, r.group.Size(), folderTask{Path: folder.Path})
	r.rankWithoutFolder = slices.Index(visible, false)
	return err
}

// Scratch returns the scratch folder, for work that is no case. If it is to be shared, all hosts must see the same.
func (r *Runner) Scratch(ctx context.Context, shared bool) (string, error) {
	if err := r.openFolder(ctx); err != nil {
		return "", err
	}
	return r.folder.Path, r.checkSharing(&Case{Shared: shared})
}

// Close ends the group and removes the scratch folder, unless it has files to keep.
// A second call does nothing.
func (r *Runner) Close() error {
	if r.closed {
		return nil
	}
	r.closed = true
	if r.folder == nil {
		return r.group.Close()
	}
	var elsewhere error
	if r.rankWithoutFolder >= 0 { // those hosts have folders of their own
		_, elsewhere = r.group.Run(context.Background(), r.group.Size(), leaveTask{Keep: r.kept})
	}
	if r.kept {
		return errors.Join(r.group.Close(), elsewhere, r.folder.Keep())
	}
	ended := r.group.Close()
	removed := r.folder.Remove()
	return cmp.Or(ended, elsewhere, removed)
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
	return filepath.Join(r.folder.Path, cmp.Or(c.FileName, numbered))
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
	if err := r.openFolder(ctx); err != nil {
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
