package rewrite

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// ErrOtherOutput is in the error of CheckEarlier if the existing output is not what the job would write.
var ErrOtherOutput = errors.New("it is not what this command would write")

// CheckEarlier returns nil if the file at Out is what the job would write, with a warning for each dataset that it
// could not compare. Unless the file has the job's stamp, it reads all of both files. The job cannot Run afterwards.
func (j *Job) CheckEarlier(ctx context.Context) (warnings []string, err error) {
	r := j.request
	j.links, err = links.NewPlan(ctx, links.Copy{From: r.In, To: r.Out}, j.namesInOutput(), r.Siblings, r.Links)
	if err != nil {
		return nil, err
	}
	out, err := os.Stat(r.Out)
	if err != nil || j.hasStamp(out) {
		return nil, err
	}
	for _, t := range j.ordered {
		if t.loss == nil {
			continue
		}
		if j.state.ModTime().After(out.ModTime()) {
			return nil, fmt.Errorf("%w (it is older than the input)", ErrOtherOutput)
		}
		warnings = append(warnings, fmt.Sprintf("%s was skipped, but its lossy dataset %s was not compared with the input's",
			r.Out, t.name))
	}
	if err := j.fetchInputs(func(float64, string) {}); err != nil {
		return nil, err
	}
	file, err := h5.Open(r.Out, h5.ReadOnly, h5.Access{})
	if err == nil {
		v := verification{Job: j, out: file, comparison: j.in.Compare(file, j.changes()), earlier: true}
		err = v.compare(ctx, r.Out)
		_ = file.Close() // read-only
	}
	if cause := cmp.Or(context.Cause(ctx), j.checkUnchanged()); cause != nil {
		return nil, cause
	}
	if _, ofInput := errors.AsType[inputError](err); ofInput || err == nil {
		return warnings, err
	}
	return nil, fmt.Errorf("%w (%s)", ErrOtherOutput, err.Error())
}

// compareEarlier compares the checksums of a dataset and of a copy that an earlier run converted. A lossy copy passes,
// since only its writer knew how far it may differ.
func (v *verification) compareEarlier(ctx context.Context, t *task, original, copied *h5.Dataset) error {
	if t.loss != nil {
		return nil
	}
	source, target, err := t.chunkStores(original, copied)
	if err != nil {
		return err
	}
	sumOf := func(store *chunkStore, about h5.Description) (uint64, error) {
		cells, err := reachableCells(ctx, store, about)
		if err != nil {
			return 0, err
		}
		return v.sum(ctx, store, cells, nil)
	}
	before, err := sumOf(source, t.old.Description)
	if err != nil {
		return asInputError(err)
	}
	after, err := sumOf(target, t.newDescription())
	if err == nil && before != after {
		err = errors.New("its values differ from the input's")
	}
	return err
}

// stampAttribute is the extended attribute that spares CheckEarlier the comparison.
const stampAttribute = "user.h5gauge.rewrite"

// stampFor returns a hash of the input's state, the changes and the output's state. It returns nil if the values come
// from other files or from a server, whose state it does not know.
func (j *Job) stampFor(out os.FileInfo) []byte {
	r := j.request
	if len(r.Inputs) > 0 || remote.IsURL(r.In) || r.Structure != "" && j.converted == nil {
		return nil
	}
	changed := j.state.Sys().(*syscall.Stat_t).Ctim // Unlike the time of modification, no program can set it back.
	hash := sha256.Sum256(fmt.Appendf(nil, "%q %d %d %v %#v %t %d %d", publish.Resolve(r.In), j.state.Size(),
		j.state.ModTime().UnixNano(), changed, j.changes(), r.Verify, out.Size(), out.ModTime().UnixNano()))
	return fmt.Appendf(nil, "%x", hash)
}

// stamp marks a finished output, while its owner may still write it. A failure only costs a later comparison.
func (j *Job) stamp(out *pendingOutput) {
	info, err := out.Stat()
	if err != nil {
		return
	}
	if stamp := j.stampFor(info); stamp != nil {
		_ = unix.Setxattr(out.Name(), stampAttribute, stamp, 0)
	}
}

func (j *Job) hasStamp(out os.FileInfo) bool {
	want := j.stampFor(out)
	got := make([]byte, len(want))
	n, err := unix.Getxattr(j.request.Out, stampAttribute, got)
	return want != nil && err == nil && bytes.Equal(got[:n], want)
}
