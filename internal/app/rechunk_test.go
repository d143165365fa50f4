package app

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// In the folder, user.h5 links to used.h5, and only user.h5 and plain.h5 have a dataset of rank 1.
func withLinkedFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = `
import h5py, numpy as np
for name, shape in ('user', 9), ('plain', 9), ('used', (3, 3)):
    with h5py.File(name + '.h5', 'w') as f:
        f['d'] = np.ones(shape)
        if name == 'user': f['link'] = h5py.ExternalLink('used.h5', 'd')`
	if out, err := exec.Command("/usr/bin/python3", "-c", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func rechunkInto(folder, chunk string, inputs ...string) *Rechunk {
	return &Rechunk{
		Inputs: inputs, Output: folder, Options: rewrite.Options{Threads: 1, Verify: true},
		Spec: apply.Spec{Datasets: []string{"d"}, Chunk: apply.TypedChunk(chunk)},
	}
}

func TestABatchGoesOnAfterAFailureAndWritesNoBrokenLink(t *testing.T) {
	withLinkedFiles(t)
	console, err := perform(t, rechunkInto("some/", "3", "user.h5", "used.h5", "plain.h5"))
	requireError(t, err, "2 of 3 files failed")
	written, _ := filepath.Glob("some/*")
	summary := console.shown[0].(*rewrite.Batch)
	if !slices.Equal(written, []string{"some/plain.h5"}) || exit.Status(err) != exit.StatusUsage || summary.Verified ||
		!summary.Files[2].Verified || summary.Files[0].Error == "" {
		t.Errorf("status %d leaves %q and says %+v", exit.Status(err), written, summary)
	}

	console, err = perform(t, rechunkInto("all/", "24B", "user.h5", "used.h5"))
	if written, _ := filepath.Glob("all/*"); err != nil || len(written) != 2 || !console.shown[0].(*rewrite.Batch).Verified {
		t.Errorf("got %q, %v", written, err)
	}
}

func TestABatchForTuneStopsAtAFailure(t *testing.T) {
	withLinkedFiles(t)
	request := rechunkInto("new/", "3")
	order := newRewriteOrder(request.Options)
	order.Spec = request.Spec
	b, cleanUp, err := newFolderBatch(order, []string{"used.h5", "plain.h5"}, "new/")
	if err != nil {
		t.Fatal(err)
	}
	requireError(t, b.runUntilFailure(t.Context(), new(recorder)), "used.h5: dataset /d: --chunk 3")
	cleanUp()
	if _, err := os.Stat("new"); err == nil {
		t.Error("the new folder stays")
	}
}

func TestTwoInputsCannotHaveOneOutput(t *testing.T) {
	t.Chdir(t.TempDir())
	_, err := perform(t, rechunkInto("new/", "3", "a/f.h5", "b/f.h5"))
	requireError(t, err, "would both become")
}
