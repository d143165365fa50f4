package runner

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/scratch"
)

// MaxDirs is the most folders of one runner. The supervisor must be able to list all their scratch folders.
const MaxDirs = 32

// A directory is one of the user's folders, on storage that is under test.
type directory struct {
	name     string // as the user gave it
	absolute string // for members with another working folder
	sites    []site // the leader's first

	scratch           *scratch.Folder // nil until a file is needed
	rankWithoutFolder int             // a member that does not see the leader's scratch folder, or -1
}

// addDirectory asks each member what it has under a folder.
func (r *Runner) addDirectory(ctx context.Context, name string) error {
	absolute, err := filepath.Abs(name)
	if err != nil {
		return err
	}
	if _, err := host.FileSystemOf(name); err != nil {
		return err
	}
	members, err := group.Do[site](ctx, r.group, r.group.Size(), joinTask{absolute})
	if err != nil {
		return err
	}
	r.dirs = append(r.dirs, &directory{name: name, absolute: absolute, sites: distinctSites(members), rankWithoutFolder: -1})
	r.machines = nil
	for _, member := range members {
		r.machines = append(r.machines, member.Machine)
	}
	return nil
}

// directory returns the runner's folder with the name in a case's Dir, or nil if it has none.
func (r *Runner) directory(name string) *directory {
	i := slices.IndexFunc(r.dirs, func(d *directory) bool { return name == "" || d.name == name })
	if i < 0 {
		return nil
	}
	return r.dirs[i]
}

// openFolder creates a directory's scratch folder on every host, unless it is there.
func (r *Runner) openFolder(ctx context.Context, d *directory) error {
	if r.closed {
		return errClosed
	}
	if d.scratch != nil {
		return nil
	}
	folder, err := scratch.Make(d.name, r.machines[0].BootID)
	if err != nil {
		return fmt.Errorf("--dir %s: %w; choose a folder that can be written", d.name, err)
	}
	d.scratch = folder
	visible, err := group.Do[bool](ctx, r.group, r.group.Size(), folderTask{Path: folder.Path})
	d.rankWithoutFolder = slices.Index(visible, false)
	return err
}

// release removes a scratch folder, which may be nil, or leaves it to the user.
func release(folder *scratch.Folder, keep bool) error {
	switch {
	case folder == nil:
		return nil
	case keep:
		return folder.Keep()
	}
	return folder.Remove()
}
