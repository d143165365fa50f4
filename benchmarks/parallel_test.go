package benchmarks

import (
	"bytes"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

var mpirun = strings.Fields("mpirun --allow-run-as-root --mca btl self,vader --mca oob_tcp_if_include lo -n 2")

func BenchmarkWorkersAgainstFio(b *testing.B) { againstFio(b, 2, 0.95) }

// Both write one shared array of int64, half for each rank, and read the other rank's half
// warm. Each figure is the better of two after a warm-up.
func BenchmarkRanksAgainstIOR(b *testing.B) {
	if os.Getenv("IOR") == "" {
		b.Skip("IOR does not name a built ior")
	}
	for _, api := range []struct{ backend, iorFlags string }{
		{"posix", "-a POSIX"},
		{"mpio", "-a HDF5"},
		{"mpio-collective", "-a HDF5 -c"},
	} {
		for _, transfer := range []int{4 << 10, 1 << 20} {
			b.Run(fmt.Sprintf("%s/%d", api.backend, transfer), func(b *testing.B) {
				dir := b.TempDir()
				rankBytes := 128 << 20
				peer := func() []float64 { return ior(b, dir, api.iorFlags, rankBytes, transfer) }
				rankBytes = lasting(leastPhase, peer(), 2<<20) / 2
				b.ReportMetric(float64(rankBytes>>20), "MiB/rank")
				flags := fmt.Sprintf("--backend %s --shared --type int64 --shape %d --transfer %d", api.backend, 2*rankBytes/8, transfer/8)
				ours := func() []float64 { return warmRun(b, dir, onRanks(), strings.Fields(flags)...) }
				comparison{writeAndRead, peer, []namedTool{{"", ours}}}.atLeast(b, 0.97)
			})
		}
	}
}

// onRanks returns a command line of the MPI build, under mpirun.
func onRanks(arguments ...string) []string {
	return slices.Concat(mpirun, []string{program("h5gauge-mpi")}, arguments)
}

func ior(b *testing.B, dir, api string, rankBytes, transfer int) []float64 {
	best := make([]float64, 2)
	// On one host, -C shifts by all ranks, and so by none, unless IOR takes each rank for a host.
	launch := []string{"-x", "IOR_FAKE_TASK_PER_NODES=1", os.Getenv("IOR")}
	flags := fmt.Sprintf("%s -w -r -C -i 3 -s 1 -b %d -t %d -O summaryFormat=JSON", api, rankBytes, transfer)
	e := execute(b, dir, slices.Concat(mpirun, launch, strings.Fields(flags))...)
	if start := bytes.IndexByte(e.output, '{'); start > 0 { // after its note on the variable
		e.output = e.output[start:]
	}
	type summary struct {
		Tests []struct {
			Results []struct{ BwMiB float64 }
		}
	}
	for i, one := range decode[summary](b, e).Tests[0].Results[2:] { // a write and a read in turn
		best[i%2] = max(best[i%2], one.BwMiB*(1<<20))
	}
	return best
}

// The peak is that of the largest process: a rank, or mpirun itself.
func BenchmarkRankMemory(b *testing.B) {
	peak := func(shape string) float64 {
		command := onRanks("run", "--shape", shape, "--repeat", "1", "--backend", "posix,posix-collective,mpio,mpio-collective")
		return execute(b, b.TempDir(), command...).peakMiB
	}
	small := peak("512,256,256")
	large := peak("5120,256,256")
	b.ReportMetric(small, "MiB-at-128MiB")
	atMost(b, large, 1.15*small, "MiB-at-1280MiB")
}
