package benchmarks

import (
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A cell is one workload of the comparison with h5perf_serial, on rows of 4096 bytes.
type cell struct {
	api, box, chunk string
	rows            int
}

const rowBytes = 4096

func cells() (list []cell) {
	for _, box := range []string{"1,256", "1,4096", "16,4096", "256,4096"} {
		// h5perf_serial has no chunked POSIX.
		list = append(list, cell{"posix", box, "", 4096}, cell{"hdf5", box, "", 4096}, cell{"hdf5", box, "16,4096", 4096})
	}
	return list
}

func (c cell) shape() string { return fmt.Sprintf("%d,%d", c.rows, rowBytes) }

var openClose = regexp.MustCompile(`Open-Close.*\n.*Maximum Throughput: *([\d.]+)`)

// h5perf runs either program with the original's flags. It has no warm-up, so this is the best of three.
func (c cell) h5perf(b *testing.B, dir string, command ...string) (rates []float64) {
	command = append(command, "-A", c.api, "-e", c.shape(), "-x", c.box, "-r", "2,1", "-i", "3")
	if c.chunk != "" {
		command = append(command, "-c", c.chunk)
	}
	output := execute(b, dir, command...).output
	for _, match := range openClose.FindAllSubmatch(output, 2) {
		rate, err := strconv.ParseFloat(string(match[1]), 64)
		must(b, err)
		rates = append(rates, rate*(1<<20))
	}
	if len(rates) < 2 {
		b.Fatalf("no rates for writing and reading in %s", output)
	}
	return rates
}

func (c cell) comparison(b *testing.B) comparison {
	dir := b.TempDir()
	peer := func() []float64 { return c.h5perf(b, dir, "h5perf_serial") }
	for _, seconds := range []float64{leastPhase / 4, leastPhase} { // the first probe fits the processor's cache
		c.rows = lasting(seconds, peer(), 256*rowBytes) / rowBytes
	}
	flags := []string{"--type", "uint8", "--shape", c.shape(), "--transfer", c.box, "--backend", strings.Replace(c.api, "hdf5", "sec2", 1)}
	if c.chunk != "" {
		flags = append(flags, "--chunk", c.chunk)
	}
	b.ReportMetric(float64(c.rows*rowBytes>>20), "MiB")
	return comparison{writeAndRead, peer, []namedTool{
		{"run-", func() []float64 { return warmRun(b, dir, h5gauge(""), flags...) }},
		{"h5perf-", func() []float64 { return c.h5perf(b, dir, program("h5gauge"), "h5perf") }},
	}}
}

func BenchmarkAgainstH5perfSerial(b *testing.B) {
	var all []peerRatios
	for _, c := range cells() {
		b.Run(fmt.Sprintf("%s/box=%s/chunk=%s", c.api, c.box, c.chunk), func(b *testing.B) {
			all = append(all, c.comparison(b).atLeast(b, 0.95))
		})
	}
	b.Run("mean", func(b *testing.B) {
		means := peerRatios{}
		for _, prefix := range []string{"run-", "h5perf-", control} {
			for round := range pairs {
				var ratios []float64
				for _, c := range all {
					ratios = append(ratios, c[prefix+record.Write][round], c[prefix+record.Read][round])
				}
				means[prefix+"mean"] = append(means[prefix+"mean"], record.GeometricMean(ratios))
			}
		}
		means.hold(b, "run-", "mean", noLessThan(1))
		means.hold(b, "h5perf-", "mean", noLessThan(1))
	})
}

// fio writes a new file for each job and reads it warm. It takes the better of two rounds after a
// warm-up. Its buffer is page-aligned like ours: from malloc it copies far slower on some processors.
func fio(b *testing.B, dir string, jobs int, transfer string, jobBytes int) (best []float64) {
	type side struct {
		Rate float64 `json:"bw_bytes"`
	}
	for round := range 3 {
		if round <= 1 {
			best = make([]float64, 2)
		}
		for op, flags := range []string{"--rw=write --create_on_open=1", "--rw=read"} {
			command := fmt.Sprintf("fio --output-format=json --name=job --ioengine=psync --invalidate=0 --end_fsync=0 "+
				"--fallocate=none --iomem=mmap --group_reporting --filename_format=fio.$jobnum --numjobs=%d --bs=%s --size=%d %s",
				jobs, transfer, jobBytes, flags)
			job := decode[struct{ Jobs []struct{ Read, Write side } }](b, execute(b, dir, strings.Fields(command)...)).Jobs[0]
			best[op] = max(best[op], job.Write.Rate+job.Read.Rate)
		}
		for job := range jobs {
			must(b, os.Remove(fmt.Sprintf("%s/fio.%d", dir, job)))
		}
	}
	return best
}

func againstFio(b *testing.B, jobs int, lowest float64) {
	for _, transfer := range []string{"4K", "1M"} {
		b.Run(transfer, func(b *testing.B) {
			dir := b.TempDir()
			bytes := 512 << 20
			peer := func() []float64 { return fio(b, dir, jobs, transfer, bytes/jobs) }
			bytes = lasting(leastPhase, peer(), jobs<<20)
			flags := strings.Fields(fmt.Sprintf("--backend posix --type uint8 --shape %d --transfer %s --workers %d", bytes, transfer, jobs))
			ours := func() []float64 { return warmRun(b, dir, h5gauge(""), flags...) }
			comparison{writeAndRead, peer, []namedTool{{"", ours}}}.atLeast(b, lowest)
		})
	}
}

func BenchmarkRunAgainstFio(b *testing.B) { againstFio(b, 1, 0.97) }

func BenchmarkRunMemory(b *testing.B) {
	for _, shape := range []string{"512,256,256", "5120,256,256"} {
		b.Run(shape, func(b *testing.B) {
			command := h5gauge("run --repeat 1 --backend posix,sec2,family --chunk none --chunk 4,64,64 --shape", shape)
			e := execute(b, b.TempDir(), command...)
			atMost(b, e.peakMiB, 64, "peak-MiB")
		})
	}
}
