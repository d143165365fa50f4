package rewrite

import (
	"cmp"
	"context"
	"os"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// CanAdopt reports whether the output of an earlier rewrite with the same changes can simply be moved to this one's
// name. It cannot if the input names other files, since what is stored for those depends on the output's folder.
func (j *Job) CanAdopt(written Result) bool {
	file, fileErr := os.Stat(written.Out)
	folder, folderErr := os.Stat(j.outputDir())
	return fileErr == nil && folderErr == nil && file.Size() == written.OutBytes && len(links.Names(j.tree)) == 0 &&
		file.Sys().(*syscall.Stat_t).Dev == folder.Sys().(*syscall.Stat_t).Dev
}

// Adopt takes the place of CheckOutput and Run, if CanAdopt allows it.
func (j *Job) Adopt(ctx context.Context, written Result) (Result, error) {
	if err := cmp.Or(j.checkNames(ctx), j.checkUnchanged()); err != nil {
		return Result{}, err
	}
	file, err := j.target.Adopt(written.Out)
	if err != nil {
		return Result{}, j.cannotWrite(err)
	}
	defer file.Discard()
	if _, err := j.publish(&pendingOutput{File: file}); err != nil {
		return Result{}, j.explain(err)
	}
	written.In = j.request.In
	written.Out = j.request.Out
	return written, nil
}
