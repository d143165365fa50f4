package tune

import (
	"encoding/binary"
	"math"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/sample"
	"github.com/h5gauge/h5gauge/internal/advice/tune/trial"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func emptyShelf(t *testing.T) *trialFiles {
	t.Helper()
	r, err := runner.New(t.Context(), group.Single(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = r.Close() })
	return newTrialFiles(r)
}

func need[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// noisier returns values whose noise grows along the first axis, up to a step from which they are zero.
func noisier(d storage.Dataset, steps int64) *payload.Block {
	block := &payload.Block{Shape: d.Shape, ElementBytes: 4, Data: make([]byte, d.Bytes())}
	random := rand.New(rand.NewPCG(1, 1))
	stepElements := d.Elements() / d.Shape[0]
	for i := range steps * stepElements {
		value := 1 + random.Int64N(2+i/stepElements*200/steps)
		binary.LittleEndian.PutUint32(block.Data[4*i:], math.Float32bits(float32(value)))
	}
	return block
}

// firstChunks returns the numbers of the chunks that overlap so many steps of the first axis.
func firstChunks(d storage.Dataset, steps int64) (numbers []int64) {
	d.Shape = append([]int64{steps}, d.Shape[1:]...)
	for number := range int64(model.ChunkCount(d)) {
		numbers = append(numbers, number)
	}
	return numbers
}

// The sample is a quarter of the data, and a trial at most a third, whatever the machine's speed.
func TestSizesAreThoseOfARewrite(t *testing.T) {
	const steps = 1024
	for _, length := range []int64{steps, 3 * steps} {
		d := maps
		d.Shape = []int64{length, 16, 24}
		d.Chunk = []int64{1, 16, 24}
		data := payload.Spec{Field: noisier(d, steps)}
		copies, trials := emptyShelf(t), emptyShelf(t)
		rewrite := func(d storage.Dataset) trialFile {
			return need(copies.file(t.Context(), runner.Build{Dataset: d, Data: data, Chunks: firstChunks(d, steps)}))
		}
		file := need(source.Inspect(rewrite(d).Path))
		s := &tuner{budget: budget{began: time.Now(), seconds: 1, progress: func(float64, string) {}}}
		s.Question = explain.Question{File: file, Dataset: file.Dataset}
		if err := s.SetPatterns(nil, []plan.Pattern{need(plan.Parse(":,1,1 walk=random count=2"))}); err != nil {
			t.Fatal(err)
		}
		rec := new(record.Record)
		quarter := sample.Limits{Bytes: 384 << 10, Grains: 1e4}
		s.sample = need(takeSample(t.Context(), rec, s.Request, source.Survey{}, quarter))
		pipeline := price.Pipeline{Prices: model.Typical, Compression: model.Compression{Data: 0.3, Fill: 0.005}}
		s.prices = price.NewTable(model.Setup{}).With(d.Filters, pipeline).Holding(s.sample.Written)

		var rows []record.Candidate
		var wanted []int64
		for _, chunk := range [][]int64{d.Chunk, {steps, 2, 2}, {100, 8, 12}, {8, 16, 24}, {4, 8, 12}} {
			d.Chunk = chunk
			e := proposal{buildBias: 1, runBias: 1, row: record.Candidate{Layout: storage.Layout{Chunk: chunk, Filters: presenttest.Pipeline("gzip:1")}}}
			e.Option = price.Option{Layout: d, Cache: price.Cache{Bytes: units.MiB, Slots: 521}}
			limits := trial.Limits{BuildSeconds: 1e9, RunSeconds: 1e9, Bytes: 512 << 10}
			if chunk[0] == 4 {
				limits.RunSeconds = 0 // the trial is one chunk
			}
			rows = append(rows, need(s.prepare(t.Context(), trials, e, limits, nil)).row)
			wanted = append(wanted, rewrite(d).Bytes)
		}
		for i, row := range s.correctSizes(rec, rows) {
			if row.FileMeasured || math.Abs(float64(row.FileBytes)/float64(wanted[i])-1) > 0.05 {
				t.Errorf("%d steps in chunk %s: %d B, measured is %v; a rewrite has %d B",
					length, row.Chunk, row.FileBytes, row.FileMeasured, wanted[i])
			}
		}
	}
}

// fickle is a field that gives other values when it is asked again, as a faulty filter would.
type fickle struct {
	payload.Field
	asked bool
}

func (f *fickle) Fill(box storage.Selection, p []byte) error {
	err := f.Field.Fill(box, p)
	for i := 3; f.asked && i < len(p); i += 4 {
		p[i] ^= 0x80
	}
	f.asked = true
	return err
}

func TestATrialThatReadsBackWrongIsRefused(t *testing.T) {
	twoDigits := []storage.Filter{{ID: storage.ScaleOffset, Params: []uint32{0, 2}}}
	for _, filters := range [][]storage.Filter{maps.Filters, twoDigits} {
		d := maps
		d.Shape = []int64{4, 32, 32}
		d.Filters = filters
		files := emptyShelf(t)
		build := runner.Build{Dataset: d, Data: payload.Spec{Field: payload.Smooth{Type: d.Type}}, Verify: true}
		sound := need(files.file(t.Context(), build))
		if err := files.keepOnly(); err != nil {
			t.Fatal(err)
		}
		build.Data.Field = &fickle{Field: build.Data.Field}
		_, err := files.file(t.Context(), build)
		left, _ := filepath.Glob(filepath.Join(filepath.Dir(sound.Path), "*.h5"))
		if err == nil || !strings.Contains(err.Error(), "verification failed") || len(left) > 0 {
			t.Errorf("%s: the error is %v, and %v are left", storage.FormatFilters(filters), err, left)
		}
	}
}
