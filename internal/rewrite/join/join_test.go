package join

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/codec"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

const threeInputs = `
import h5py, numpy as np
for i in range(3):
    with h5py.File('%d.h5' % i, 'w') as f:
        f.create_dataset('d', data=np.arange(40000).reshape(4, -1) + i, chunks=(3, 700), compression='gzip')
        f['names'] = ['%d %d' % (i, k) for k in range(4)]`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// countRereads counts the boxes whose values verification reads from the inputs.
func countRereads(request *rewrite.Request) *atomic.Int64 {
	var count atomic.Int64
	rereads := request.Rereads()
	for i, reread := range rereads {
		rereads[i] = func(coder *codec.Coder, visit func(rewrite.Origin) error) error {
			return reread(coder, func(o rewrite.Origin) error {
				read := o.Read
				o.Read = func() ([]byte, error) {
					count.Add(1)
					return read()
				}
				return visit(o)
			})
		}
	}
	request.Rereads = func() []rewrite.Reread { return rereads }
	return &count
}

func TestAWrongJoinIsNotPublished(t *testing.T) {
	dir := t.TempDir()
	python := exec.Command("/usr/bin/python3", "-c", threeInputs)
	python.Dir = dir
	if out, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	plan := Plan{
		Options: Options{Axis: "0"}, Progress: func(float64, string) {},
		Leaders: func(string) ([]string, error) { return []string{"/d"}, nil },
	}
	for i := range 3 {
		plan.Inputs = append(plan.Inputs, filepath.Join(dir, fmt.Sprint(i, ".h5")))
	}
	const failed = "verification failed"
	for _, c := range []struct {
		name   string
		meddle func(*Join)
		want   string
	}{
		{"right", func(*Join) {}, ""},
		{"misplaced", func(j *Join) { j.order = []int{0, 2, 1} }, failed},
		{"doubled", func(j *Join) { j.order = []int{0, 1, 1} }, failed},
		{"shifted", func(j *Join) { j.dimensions[0].offsets = []int64{0, 3, 8, 12} }, failed},
		{"missing", func(j *Join) { j.order, j.dimensions[0].offsets = []int{0, 2}, []int64{0, 4, 12} }, failed},
		{"changed", func(j *Join) { must(t, os.Chtimes(j.Inputs[2], time.Time{}, time.Unix(1, 0))) }, "2.h5 changed"},
	} {
		request := rewrite.Request{
			Out:     filepath.Join(dir, c.name),
			Options: rewrite.Options{Memory: rewrite.Memory{MemoryBytes: 16 * units.MiB}, Threads: 2, Verify: true},
		}
		j, err := Prepare(t.Context(), request, plan)
		must(t, err)
		decodedAgain := countRereads(&j.Request)
		job, err := rewrite.Prepare(t.Context(), j.Request)
		must(t, err)
		c.meddle(j)
		_, err = job.Run(t.Context(), plan.Progress)
		job.Close()
		_, missing := os.Stat(request.Out)
		if (err == nil) != (c.want == "") || (missing == nil) != (c.want == "") || err != nil && !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: %v; the output: %v", c.name, err, missing)
		}
		if c.want == "" && decodedAgain.Load() > 0 {
			t.Errorf("verification decoded %d chunks again", decodedAgain.Load())
		}
		if c.want == failed && c.name != "shifted" { // the same fault in the strings
			j.Request.Structure = ""
			j.Close()
			if err := j.writeStructure(t.Context()); err == nil || !strings.Contains(err.Error(), "/names: "+failed) {
				t.Errorf("%s strings: %v", c.name, err)
			}
		}
		j.Close()
	}
}
