package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// CheckName says why out must not be written. It may not be one of the files to keep.
func CheckName(out string, force bool, keep ...string) error {
	_, err := targetAt(out, force, keep)
	return err
}

// targetAt returns a Target that replaces, if anything, the very file that was checked.
func targetAt(out string, force bool, keep []string) (*publish.Target, error) {
	target := publish.New(out)
	if force {
		target = publish.Replacing(out)
	}
	if err := checkExisting(out, force, keep); err != nil {
		return nil, err
	}
	folder := filepath.Dir(target.Path())
	if err := host.CheckWritable(folder); err != nil {
		return nil, fmt.Errorf("%s: %w", folder, err)
	}
	if err := target.Check(); err != nil {
		return nil, fmt.Errorf("%s: %w", out, err)
	}
	return target, nil
}

func checkExisting(out string, force bool, keep []string) error {
	if _, err := os.Lstat(out); errors.Is(err, os.ErrNotExist) {
		return nil
	}
	existing, err := os.Stat(out)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return fmt.Errorf("%s is a link that leads nowhere; choose another name", out)
	case err != nil:
		return fmt.Errorf("%s: %w; choose another name", out, errors.Unwrap(err))
	}
	for _, name := range keep {
		if info, err := os.Stat(name); err == nil && os.SameFile(info, existing) {
			return fmt.Errorf("%s is the same file as the input %s, which is only ever read; choose another name",
				out, name)
		}
	}
	switch {
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; choose another name", out)
	case !force:
		return fmt.Errorf("%s exists; choose another name, or give --force to replace it", out)
	}
	return nil
}

func (j *Job) checkNames() (err error) {
	keep := append([]string{j.request.In}, j.request.Keep...)
	for _, other := range j.otherFiles() {
		keep = append(keep, other.from(j.request.In))
	}
	j.target, err = targetAt(j.request.Out, j.request.Force, keep)
	return err
}

// CheckOutput refuses a name that must not be written, and a disk that has too little space.
func (j *Job) CheckOutput(ctx context.Context) error {
	if err := j.checkNames(); err != nil {
		return err
	}
	if j.checkSpace(j.largestOutput()) == nil {
		return nil
	}
	estimate, err := j.Estimate(ctx, QuickLook)
	if err != nil {
		return err
	}
	return j.checkSpace(estimate.OutBytes)
}

func (j *Job) outputDir() string { return filepath.Dir(publish.Resolve(j.request.Out)) }

func (j *Job) spillDir() string { return cmp.Or(j.request.Dir, j.outputDir()) }

func (j *Job) checkSpace(outBytes int64) error {
	var spillBytes int64
	for _, t := range j.ordered {
		spillBytes = max(spillBytes, t.plan.SpillBytes)
	}
	out, outErr := host.FileSystemOf(j.outputDir())
	spill, spillErr := host.FileSystemOf(j.spillDir())
	const tooLittle = "not enough space: %s has %s free, and "
	switch {
	case outErr != nil || spillErr != nil: // writing will tell
	case outBytes > out.FreeBytes:
		return fmt.Errorf(tooLittle+"the output needs about %s",
			j.outputDir(), units.Bytes(out.FreeBytes), units.Bytes(outBytes))
	case spillBytes > spill.FreeBytes || spill.Mount == out.Mount && spillBytes+outBytes > out.FreeBytes:
		return fmt.Errorf(tooLittle+"two passes need %s beside the output; choose another --dir, or raise --max-memory",
			j.spillDir(), units.Bytes(spill.FreeBytes), units.Bytes(spillBytes))
	}
	return nil
}

// checkUnchanged says so if the input is no longer the file that was opened.
func (j *Job) checkUnchanged() error {
	now, err := os.Stat(j.request.In)
	same := err == nil && os.SameFile(now, j.state)
	if same && now.Size() == j.state.Size() && now.ModTime().Equal(j.state.ModTime()) {
		return nil
	}
	return errors.New("the input changed while it was read; try again when nothing writes it")
}

// explain puts the cause of a failed rewrite in the user's terms.
func (j *Job) explain(err error) error {
	const nothing = "; nothing was written"
	errno, _ := errors.AsType[syscall.Errno](err)
	_, temporary := errors.AsType[spillError](err)
	if !temporary && slices.Contains([]syscall.Errno{syscall.ENOSPC, syscall.EDQUOT, syscall.EFBIG}, errno) {
		return fmt.Errorf("%w"+nothing, j.cannotWrite(errno))
	}
	return fmt.Errorf("%w"+nothing, err)
}

// An otherFile is one that the input names.
type otherFile struct{ user, name string }

// from returns where the file is looked for from an HDF5 file.
func (o otherFile) from(parent string) string {
	if filepath.IsAbs(o.name) {
		return o.name
	}
	beside, _ := filepath.Split(parent)
	return beside + o.name
}

func (j *Job) otherFiles() (files []otherFile) {
	firstBlock := strings.NewReplacer("%%", "%", "%b", "0")
	for _, node := range j.tree.Nodes {
		for _, link := range node.Links {
			if link.Kind == h5.ExternalLink {
				files = append(files, otherFile{"the link " + node.PathTo(link), link.File})
			}
		}
		if node.Layout == nil {
			continue
		}
		for _, source := range node.Layout.Sources {
			if source.File != "." {
				files = append(files, otherFile{"the virtual dataset " + node.Path, firstBlock.Replace(source.File)})
			}
		}
		for _, name := range node.Layout.ExternalFiles {
			files = append(files, otherFile{"the dataset " + node.Path, name})
		}
	}
	return slices.Compact(files)
}

// lostLinks warns of each file that is found from the input, and not from the output.
func (j *Job) lostLinks() (warnings []string) {
	exists := func(name string) bool {
		_, err := os.Stat(name)
		return err == nil
	}
	for _, other := range j.otherFiles() {
		now := other.from(j.request.Out)
		written := func(sibling string) bool { return filepath.Clean(sibling) == filepath.Clean(now) }
		if exists(other.from(j.request.In)) && !exists(now) && !slices.ContainsFunc(j.request.Siblings, written) {
			warnings = append(warnings, fmt.Sprintf(
				"%s needs the file %s, which is not found from %s; copy or link it to %s",
				other.user, other.name, j.request.Out, now))
		}
	}
	return warnings
}
