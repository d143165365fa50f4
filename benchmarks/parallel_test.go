package benchmarks

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/backends"
	"github.com/h5gauge/h5gauge/internal/bench"
	"github.com/h5gauge/h5gauge/internal/group"
	"github.com/h5gauge/h5gauge/internal/output"
	"github.com/h5gauge/h5gauge/internal/result"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

var mpirun = strings.Fields("mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo -n 2")

func BenchmarkWorkersAgainstFio(b *testing.B) { againstFio(b, 2, 0.95, "--workers", "2") }

// Both write one shared array of int64, half for each rank, and read the other rank's half
// warm. Each figure is the best of three after a warm-up.
func BenchmarkRanksAgainstIOR(b *testing.B) {
	if os.Getenv("IOR") == "" {
		b.Skip("IOR does not name a built ior")
	}
	const rankBytes = 128 << 20
	for _, api := range [][2]string{{"posix", "-a POSIX"}, {"mpio", "-a HDF5"}, {"mpio-collective", "-a HDF5 -c"}} {
		for _, transfer := range []int{4 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%d", api[0], transfer), func(b *testing.B) {
				dir := b.TempDir()
				flags := strings.Fields(fmt.Sprintf("--backend %s --shared --type int64 --shape %d --transfer %d", api[0], 2*rankBytes/8, transfer/8))
				// On one host, -C shifts by all ranks, and so by none, unless IOR takes each rank for a host.
				ior := slices.Concat(mpirun, []string{"-x", "IOR_FAKE_TASK_PER_NODES=1", os.Getenv("IOR")}, strings.Fields(fmt.Sprintf("%s -w -r -C -i 4 -s 1 -b %d -t %d -O summaryFormat=JSON", api[1], rankBytes, transfer)))
				inTurn(b, 0.97, func() rates { return warmRun(b, dir, append(mpirun, program("h5gauge-mpi")), flags...) }, func() (best rates) {
					type iteration struct{ BwMiB float64 }
					e := execute(b, dir, ior...)
					e.output = e.output[max(bytes.IndexByte(e.output, '{'), 0):] // after its note on the variable
					tests := decode[struct {
						Tests []struct{ Results []iteration }
					}](b, e).Tests
					for i, result := range tests[0].Results[2:] { // a write and a read in turn
						best[i%2] = max(best[i%2], result.BwMiB)
					}
					return best
				})
			})
		}
	}
}

// The peak is that of the largest process: a rank, or mpirun itself.
func BenchmarkRankMemory(b *testing.B) {
	peak := func(shape string) float64 {
		return execute(b, b.TempDir(), append(mpirun, program("h5gauge-mpi"), "run", "--shape", shape, "--repeat", "1", "--backend", "posix,posix-collective,mpio,mpio-collective")...).peakMiB
	}
	small, large := peak("512,256,256"), peak("5120,256,256")
	b.ReportMetric(small, "MiB-at-128MiB")
	atMost(b, large, 1.15*small, "MiB-at-1280MiB")
}

// An echo is a job whose every rank replies exactly what rank 0 does.
type echo int

func (echo) Rank() int                        { return 0 }
func (e echo) Size() int                      { return int(e) }
func (echo) Barrier()                         {}
func (echo) Broadcast(message []byte) []byte  { return message }
func (e echo) Gather(message []byte) [][]byte { return slices.Repeat([][]byte{message}, int(e)) }

// simulate takes one case through six repeats on simulated ranks, and saves it as HDF5 and Cube.
func simulate(b *testing.B, ranks int) float64 {
	ctx, dir, began := context.Background(), b.TempDir(), time.Now()
	runner, err := bench.New(ctx, group.Join(ctx, echo(ranks), func(err error) { panic(err) }), dir, bench.Method{Repeats: 6, ByScope: true})
	must(b, err)
	rec, box := &result.Record{Command: "run", Settings: map[string]string{}}, plan.Pattern{Box: []int64{1024}}
	d := storage.Dataset{Shape: []int64{int64(ranks) << 16}, Type: storage.Type{Class: storage.Float, Size: 4}}
	runner.Introduce(rec)
	must(b, runner.Open(ctx, nil))
	must(b, runner.Run(ctx, rec, []bench.Case{{Backend: backends.POSIX{}, Dataset: d, Write: &box, Reads: []plan.Pattern{box}, Workers: ranks}}, nil))
	must(b, runner.Close(false))
	for _, name := range []string{"result.h5", "result.cubex"} {
		must(b, output.Save(filepath.Join(dir, name), rec, output.Options{}))
	}
	if got := len(rec.Cases[0].Phases[1].Observations); got != 6*ranks {
		b.Fatalf("gathered %d observations", got)
	}
	return time.Since(began).Seconds()
}

func BenchmarkTenThousandRanks(b *testing.B) {
	few, many := simulate(b, 2500), simulate(b, 10000)
	// A child's peak memory starts from its parent's, so later benchmarks need ours reset.
	debug.FreeOSMemory()
	must(b, os.WriteFile("/proc/self/clear_refs", []byte("5"), 0))
	atMost(b, many, 10, "s")
	atMost(b, many/few, 5, "times-a-quarter")
}
