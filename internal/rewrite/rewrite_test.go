package rewrite

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Each marker lies in the file once, as it is.
const markedFile = `
import h5py, numpy as np, sys
def marked(word, size): return np.frombuffer(word.ljust(size, b'.'), 'u1')
with h5py.File(sys.argv[1], 'w', userblock_size=512) as f:
    f.create_dataset('d', data=marked(b'.' * 4500 + b'REWRITTEN', 10000), chunks=(10,))
    f.create_dataset('raw', data=marked(b'RAWCHUNK', 100), chunks=(50,))
    f['plain'] = marked(b'CONTIGUOUS', 100)
    f['strings'] = ['a', 'HEAPSTRING']
    f['plain'].attrs['a'] = np.bytes_('ATTRIBUTE')
    f['soft'] = h5py.SoftLink('LINKTARGET')
open(sys.argv[1], 'r+b').write(b'USERBLOCK')`

func markedRequest(t *testing.T) Request {
	dir := t.TempDir()
	request := Request{
		In: filepath.Join(dir, "in.h5"), Out: filepath.Join(dir, "out.h5"),
		Changes: []Change{{Dataset: "/d", Chunk: []int64{1000}}},
		Options: Options{Memory: Memory{MemoryBytes: 16 * units.MiB}, Threads: 2, Verify: true},
	}
	if out, err := exec.Command("/usr/bin/python3", "-c", markedFile, request.In).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return request
}

// runWith calls meddle with the output's name before it is verified. A failure must leave nothing behind.
func runWith(ctx context.Context, t *testing.T, request Request, meddle func(pending string)) error {
	beforeVerifying = meddle
	defer func() { beforeVerifying = func(string) {} }()
	job, err := Prepare(ctx, request)
	must(t, err)
	defer job.Close()
	_, err = job.Run(ctx, func(float64, string) {})
	if left, _ := os.ReadDir(filepath.Dir(request.In)); err != nil && len(left) != 1 {
		t.Errorf("after %v, the folder holds %v", err, left)
	}
	return err
}

func TestAFlippedByteIsCaughtWhereverItLies(t *testing.T) {
	request := markedRequest(t)
	for marker, place := range map[string]string{
		"REWRITTEN": "dataset /d", "RAWCHUNK": "dataset /raw", "CONTIGUOUS": "dataset /plain", "HEAPSTRING": "dataset /strings",
		"ATTRIBUTE": `attribute "a"`, "LINKTARGET": "links", "USERBLOCK": "user block",
	} {
		err := runWith(t.Context(), t, request, func(pending string) {
			image, err := os.ReadFile(pending)
			must(t, err)
			image[bytes.Index(image, []byte(marker))] ^= 1
			must(t, os.WriteFile(pending, image, 0o600))
		})
		if err == nil || !strings.Contains(err.Error(), "verification failed") || !strings.Contains(err.Error(), place) {
			t.Errorf("%s: %v", marker, err)
		}
	}
	must(t, runWith(t.Context(), t, request, func(string) {}))
}

// Each change leaves two of the input's identity, size and time as they were, and none harms verification.
func TestAnInputThatChangesIsNamed(t *testing.T) {
	for name, script := range map[string]string{
		"size":     `touch -r in.h5 time; echo more >>in.h5; touch -r time in.h5; rm time`,
		"time":     `touch -d 2001-02-03 in.h5`,
		"identity": `cp -p in.h5 new; mv new in.h5`,
	} {
		request := markedRequest(t)
		err := runWith(t.Context(), t, request, func(string) {
			change := exec.Command("sh", "-ec", script)
			change.Dir = filepath.Dir(request.In)
			must(t, change.Run())
		})
		if err == nil || !strings.Contains(err.Error(), "the input changed") {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestACancelledRewriteGivesItsCause(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	defer cancel(nil)
	cause := errors.New("enough")
	if err := runWith(ctx, t, markedRequest(t), func(string) { cancel(cause) }); !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

func TestAnOutputThatAppearsMeanwhileIsKept(t *testing.T) {
	request := markedRequest(t)
	request.Out = filepath.Join(t.TempDir(), "out.h5")
	err := runWith(t.Context(), t, request, func(string) { must(t, os.WriteFile(request.Out, []byte("theirs"), 0o600)) })
	if kept, _ := os.ReadFile(request.Out); err == nil || string(kept) != "theirs" {
		t.Errorf("got %v, and the file holds %.20q", err, kept)
	}
}

func TestAnExcerptKeepsTheSizeOfAChunk(t *testing.T) {
	for _, c := range [][3][]int64{
		{{730, 1, 2}, {32, 180, 360}, {32, 23, 2}},
		{{730, 90, 4}, {32, 180, 360}, {32, 180, 45}},
		{{16, 7, 7}, {32, 180, 360}, {16, 7, 7}},
	} {
		if got := fitChunk(c[0], c[1]); !slices.Equal(got, c[2]) {
			t.Errorf("%v in %v becomes %v, want %v", c[0], c[1], got, c[2])
		}
	}
}
