package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// CheckName returns an error if out must not be written. It must not be one of the files in keep.
func CheckName(out string, force bool, keep ...string) error {
	_, err := targetAt(out, force, keep)
	return err
}

// CheckAhead returns an error if the request's output must not be written. It is for a caller that has long work to do
// before Prepare.
func CheckAhead(ctx context.Context, request Request) error {
	names, _ := links.NamesIn(ctx, request.In) // Prepare explains a failure
	_, _, err := request.checkOutput(ctx, names, names)
	return err
}

// checkOutput returns where the output goes, and what becomes of the names of other files that it keeps of the input's.
func (r Request) checkOutput(ctx context.Context, names, kept []links.Name) (*publish.Target, links.Plan, error) {
	inputs := append([]string{r.In}, r.Keep...)
	for _, in := range r.Inputs {
		inputs = append(inputs, in.Name)
	}
	target, err := targetAt(r.Out, r.Force, inputs)
	if err != nil {
		return nil, links.Plan{}, err
	}
	if target.Replaces() {
		reached, err := links.Reach(ctx, r.In, names)
		if err := CheckNotLinked(r.Out, r.In, reached); err != nil {
			return nil, links.Plan{}, err
		}
		if err != nil {
			return nil, links.Plan{}, fmt.Errorf("the input may link to %s through a file that cannot be read (%w); "+
				"choose another name", r.Out, err)
		}
	}
	plan, err := links.NewPlan(ctx, links.Copy{From: r.In, To: r.Out}, kept, r.Siblings, r.Links)
	return target, plan, err
}

// CheckNotLinked refuses an output that is among the files that an input reaches.
func CheckNotLinked(out, in string, reached []string) error {
	existing, err := os.Stat(out)
	if err != nil || findSameFile(existing, reached) == "" {
		return nil
	}
	return fmt.Errorf("%s holds data that %s links to, and is only ever read; choose another name", out, in)
}

// findSameFile returns the first of the paths that leads to file, or "".
func findSameFile(file os.FileInfo, paths []string) string {
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil && os.SameFile(info, file) {
			return path
		}
	}
	return ""
}

// targetAt checks that out may be written. The Target that it returns replaces no file other than the one that was
// checked.
func targetAt(out string, force bool, keep []string) (*publish.Target, error) {
	if remote.IsURL(out) {
		return nil, fmt.Errorf("%s: the output must be a local file; upload it afterwards", out)
	}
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

// checkExisting returns an error if there is a file at out that must not be replaced.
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
	if name := findSameFile(existing, keep); name != "" {
		return fmt.Errorf("%s is the same file as the input %s, which is only ever read; choose another name", out, name)
	}
	switch {
	case !existing.Mode().IsRegular():
		return fmt.Errorf("%s is not a regular file; choose another name", out)
	case !force:
		return fmt.Errorf("%s exists; choose another name, or give --force to replace it", out)
	}
	return nil
}

// checkNames checks the output's name and the input's links, and keeps the results in the job.
func (j *Job) checkNames(ctx context.Context) (err error) {
	j.target, j.links, err = j.request.checkOutput(ctx, links.Names(j.tree), j.namesInOutput())
	return err
}

// Needs returns the outputs of the Siblings that this one points to, once CheckOutput has allowed it.
func (j *Job) Needs() []string { return j.links.Needs }

// CheckOutput refuses a name that must not be written, links that would lead to other data, and a disk
// that has too little space.
func (j *Job) CheckOutput(ctx context.Context) error {
	if err := j.checkNames(ctx); err != nil {
		return err
	}
	if j.checkSpace(j.largestOutput()) == nil {
		return nil
	}
	estimate, err := j.Estimate(ctx, SmallExcerptBytes)
	if err != nil {
		return err
	}
	return j.checkSpace(estimate.OutBytes)
}

func (j *Job) outputDir() string { return filepath.Dir(publish.Resolve(j.request.Out)) }

func (j *Job) spillDir() string { return cmp.Or(j.request.Dir, j.outputDir()) }

func (j *Job) spillBytes() (most int64) {
	for _, t := range j.ordered {
		most = max(most, t.plan.SpillBytes)
	}
	return most
}

// checkAllowance holds an output of outBytes, and the temporary file, against the request's SpaceBytes.
func (j *Job) checkAllowance(outBytes int64) error {
	if limit := j.request.SpaceBytes; limit > 0 && outBytes+j.spillBytes() > limit {
		return ErrOverSpace
	}
	return nil
}

// checkGrowth is checkAllowance for what has been written so far.
func (j *Job) checkGrowth(out *pendingOutput) error {
	info, err := out.written.Stat()
	if err != nil {
		return nil // it has been closed
	}
	return j.checkAllowance(info.Size())
}

// checkSpace returns an error if the disks lack room for an output of outBytes and the temporary files.
func (j *Job) checkSpace(outBytes int64) error {
	fetchedBytes := j.unfetchedBytes()
	spillBytes := j.spillBytes() + fetchedBytes
	if err := j.checkAllowance(outBytes); err != nil {
		return err
	}
	out, outErr := host.FileSystemOf(j.outputDir())
	spill, spillErr := host.FileSystemOf(j.spillDir())
	const tooLittle = "not enough space: %s has %s free, and "
	switch {
	case outErr != nil || spillErr != nil: // the free space is unknown, and a write reports a full disk
	case outBytes > out.FreeBytes:
		return fmt.Errorf(tooLittle+"the output needs about %s",
			j.outputDir(), units.Bytes(out.FreeBytes), units.Bytes(outBytes))
	case spillBytes <= spill.FreeBytes && (spill.Mount != out.Mount || spillBytes+outBytes <= out.FreeBytes):
	case fetchedBytes > 0:
		return fmt.Errorf(tooLittle+"fetching the input needs %s besides the output; choose another --dir",
			j.spillDir(), units.Bytes(spill.FreeBytes), units.Bytes(spillBytes))
	default:
		return fmt.Errorf(tooLittle+"the temporary file needs %s besides the output; choose another --dir, or raise --max-memory",
			j.spillDir(), units.Bytes(spill.FreeBytes), units.Bytes(spillBytes))
	}
	return nil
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
