package benchmarks

// This file sorts last on purpose: it grows the harness, and a child's peak memory starts from its parent's.

import (
	"context"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// An echo is a job whose every rank replies exactly what rank 0 does.
type echo int

func (echo) Rank() int                        { return 0 }
func (e echo) Size() int                      { return int(e) }
func (echo) AllreduceMax([]int64)             {}
func (echo) Barrier()                         {}
func (echo) Broadcast(message []byte) []byte  { return message }
func (e echo) Gather(message []byte) [][]byte { return slices.Repeat([][]byte{message}, int(e)) }

// simulate takes one case through six repeats on simulated ranks, and saves it as HDF5 and Cube.
func simulate(b *testing.B, ranks int) float64 {
	ctx := context.Background()
	dir := b.TempDir()
	began := time.Now()
	r, err := runner.New(ctx, group.Join(ctx, echo(ranks), func(err error) { panic(err) }), dir)
	must(b, err)
	d := storage.Dataset{Shape: []int64{int64(ranks) << 16}, Type: storage.Type{Class: storage.Float, Size: 4}}
	m := matrix.Matrix{
		Layouts: []storage.Dataset{d}, Backends: []targets.Choice{{Target: targets.POSIX{}}},
		Workers: []int{ranks}, Transfers: []plan.Pattern{{Box: []int64{1024}}},
	}
	cases, err := m.Cases()
	must(b, err)
	method := runner.Method{Repeats: 6, ByScope: true}
	rec := &record.Record{Command: "run", Section: new(record.Run)}
	r.Introduce(rec, method)
	batch, err := r.Admit(ctx, method, cases)
	must(b, err)
	must(b, batch.Run(ctx, rec, runner.Hooks{}))
	must(b, r.Close())
	for _, name := range []string{"result.h5", "result.cubex"} {
		_, err := output.Destination{Paths: []string{filepath.Join(dir, name)}}.Save(rec)
		must(b, err)
	}
	if got := len(rec.Cases[0].Phases[1].Observations); got != 6*ranks {
		b.Fatalf("gathered %d observations", got)
	}
	return time.Since(began).Seconds()
}

func BenchmarkTenThousandRanks(b *testing.B) {
	seconds := timeInRounds(fewPairs,
		func() float64 { return simulate(b, 10000) },
		func() float64 { return simulate(b, 2500) })
	absolute(b, seconds[0]).hold(b, "s", noMoreThan(10))
	relative(b, seconds[0], seconds[1]).hold(b, "times-a-quarter", noMoreThan(5))
}
