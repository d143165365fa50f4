package rewrite

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// Chunks of zeros add nothing to the checksum, so only their places can show that they were misread.
const summedFile = `
f.create_dataset('dense', data=np.zeros((4, 5), 'u1'), chunks=(2, 2))
f.create_dataset('sparse', (12,), 'u1', chunks=(2,))[:4] = 0
f['plain'] = np.zeros(7, 'u1')
f.create_dataset('word', data=np.frombuffer(b'DECODED', 'u1'), chunks=(7,), compression=1)`

// uncount takes a chunk out of a sum, as if the copier had not read it.
func uncount(sum *inputSum, origin, extent []int64, data []byte) {
	sum.values.Add(-sum.checksum.ofChunk(origin, data))
	sum.places.Add(-hashOfPlace(origin, extent))
	sum.chunks.Add(-1)
}

func TestTheInputsChecksumCountsOnlyIfEachChunkWasReadOnce(t *testing.T) {
	dir := t.TempDir()
	request := Request{
		In: filepath.Join(dir, "in.h5"), Out: filepath.Join(dir, "out.h5"),
		Changes: []Change{
			{Dataset: "/dense", Chunk: []int64{4, 1}}, {Dataset: "/sparse", Chunk: []int64{3}},
			{Dataset: "/plain", Chunk: []int64{2}}, {Dataset: "/word", Chunk: []int64{7}, Refilter: true},
		},
		Options: Options{Memory: Memory{MemoryBytes: 16 * units.MiB}, Threads: 2, Verify: true, Force: true},
	}
	editFile(t, request.In, summedFile)
	type place [2][]int64 // an origin and extents
	corner := place{{0, 0}, {2, 2}}
	const otherChunks = "are not those of the input"
	for name, c := range map[string]struct {
		task          int
		skipped, read place
		want          string
	}{
		"skipped":                  {0, corner, place{}, "the input has 6 chunks, and 5 were read"},
		"read twice":               {0, place{}, corner, "the input has 6 chunks, and 7 were read"},
		"read in another's place":  {0, place{{2, 2}, {2, 2}}, corner, otherChunks},
		"not in the copier's list": {1, place{{2}, {2}}, place{}, "the input has 2 chunks, and 1 were read"},
		"never stored":             {1, place{{2}, {2}}, place{{4}, {2}}, otherChunks},
		"cut short":                {2, place{{0}, {7}}, place{{0}, {6}}, otherChunks},
	} {
		err := runMeddling(t, request, func(j *Job, _ string) {
			sum := j.ordered[c.task].inputSum
			if c.skipped[0] != nil {
				uncount(sum, c.skipped[0], c.skipped[1], make([]byte, 7))
			}
			if c.read[0] != nil {
				sum.add(nil, c.read[0], c.read[1], make([]byte, 7))
			}
		})
		if err == nil || !strings.Contains(err.Error(), "verification failed") || !strings.Contains(err.Error(), c.want) {
			t.Errorf("a chunk that was %s: %v", name, err)
		}
	}

	err := runMeddling(t, request, func(j *Job, _ string) { j.ordered[0].inputSum = nil })
	if err == nil || !strings.Contains(err.Error(), "its values were not copied") {
		t.Errorf("a dataset that was passed over: %v", err)
	}

	// A decoder that is wrong gives the same wrong values to the checksum and to the output.
	err = runMeddling(t, request, func(j *Job, pending string) {
		sum := j.ordered[3].inputSum
		uncount(sum, []int64{0}, []int64{7}, []byte("DECODED"))
		sum.add(nil, []int64{0}, []int64{7}, []byte("DEC0DED"))
		image, err := os.ReadFile(pending)
		must(t, err)
		must(t, os.WriteFile(pending, bytes.Replace(image, []byte("DECODED"), []byte("DEC0DED"), 1), 0o600))
	})
	if err == nil || !strings.Contains(err.Error(), "dataset /word: libhdf5 reads other values") {
		t.Errorf("a wrong decoder: %v", err)
	}
	must(t, runMeddling(t, request, func(*Job, string) {}))
}

// runMeddling calls meddle with the job and its output's name, before verification.
func runMeddling(t *testing.T, request Request, meddle func(j *Job, pending string)) error {
	job, err := Prepare(t.Context(), request)
	must(t, err)
	defer job.Close()
	beforeVerifying = func(pending string) { meddle(job, pending) }
	defer func() { beforeVerifying = func(string) {} }()
	_, err = job.Run(t.Context(), func(float64, string) {})
	return err
}
