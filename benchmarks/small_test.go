package benchmarks

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

const smallFile = "256M"

type fioSide struct {
	IOPS    float64
	Latency struct{ Percentile map[string]float64 } `json:"lat_ns"`
}

// fioSmall makes direct random transfers of 4 KiB for a second, on a file that it has just written.
func fioSmall(b *testing.B, dir, engine string, depth int, flags string) (read, write fioSide) {
	common := "fio --output-format=json --name=job --filename=fio.data --direct=1 --iomem=mmap --size=" + smallFile
	execute(b, dir, strings.Fields(common+" --rw=write --bs=1M --fallocate=none --end_fsync=1")...)
	command := fmt.Sprintf("%s --bs=4K --norandommap --time_based --runtime=1 --lat_percentiles=1 --ioengine=%s --iodepth=%d %s",
		common, engine, depth, flags)
	job := decode[struct {
		Jobs []struct{ Read, Write fioSide }
	}](b, execute(b, dir, strings.Fields(command)...)).Jobs[0]
	must(b, os.Remove(filepath.Join(dir, "fio.data")))
	return job.Read, job.Write
}

// bestEngine returns the one that reads fastest at a depth, of those that run here.
func bestEngine(b *testing.B, dir string, depth int) (best string) {
	var most float64
	for _, engine := range []string{"psync", "libaio", "io_uring"} {
		probe := exec.Command("fio", "--name=probe", "--size=4K", "--unlink=1", "--ioengine="+engine)
		probe.Dir = dir
		if engine == "psync" && depth > 1 || probe.Run() != nil {
			continue
		}
		var rates []float64
		for range 3 {
			read, _ := fioSmall(b, dir, engine, depth, "--rw=randread")
			rates = append(rates, read.IOPS)
		}
		if rate := record.Estimated(rates).Median; rate > most {
			best, most = engine, rate
		}
	}
	return best
}

func BenchmarkSmallTransfersAgainstFio(b *testing.B) {
	type result struct {
		Cases []struct {
			Phases []struct {
				IOPS    record.Estimate
				Latency record.Quantiles `json:"latency_seconds"`
			}
		}
	}
	for _, depth := range []int{1, 16} {
		b.Run(fmt.Sprint("depth=", depth), func(b *testing.B) {
			dir := b.TempDir()
			engine := bestEngine(b, dir, depth)
			b.Log("fio's best engine is", engine)
			peer := func() []float64 {
				read, _ := fioSmall(b, dir, engine, depth, "--rw=randread")
				reads, writes := fioSmall(b, dir, engine, depth, "--rw=randrw --rwmixread=70 --end_fsync=1")
				return []float64{read.IOPS, reads.IOPS + writes.IOPS, read.Latency.Percentile["99.000000"] / 1e3}
			}
			ours := func() []float64 {
				command := h5gauge("run --json --no-save --no-verify --repeat 1 --duration 1s --backend posix-direct",
					"--shape", smallFile+"iB", "--depth", strconv.Itoa(depth),
					"--read", "4KiB walk=random", "--update", "4KiB walk=random reads=70%")
				phases := decode[result](b, execute(b, dir, command...)).Cases[0].Phases
				return []float64{phases[1].IOPS.Median, phases[2].IOPS.Median, phases[1].Latency.P99 * 1e6}
			}
			c := comparison{[]string{"read-IOPS", "mix-IOPS", "p99-us"}, peer, []namedTool{{"", ours}}}.run(b, pairs)
			c.hold(b, "", "read-IOPS", noLessThan(0.97))
			c.hold(b, "", "mix-IOPS", noLessThan(0.97))
			c.hold(b, "", "p99-us", target{0.9, 1.1})
		})
	}
}

var mdtestRate = regexp.MustCompile(`File (?:creation|stat|read|removal) +:? *([\d.]+)`)

// In memory, a phase of a second takes no minutes to prepare, and the tools' own costs show most.
// mdtest's read of an empty file is an open and a close.
func BenchmarkMetaAgainstMdtest(b *testing.B) {
	mdtest := filepath.Join(filepath.Dir(os.Getenv("IOR")), "mdtest")
	if os.Getenv("IOR") == "" {
		b.Skip("IOR does not name a built ior, beside which mdtest lies")
	}
	dir, err := os.MkdirTemp("/dev/shm", "h5gauge-bench-")
	must(b, err)
	defer os.RemoveAll(dir) //nolint:errcheck // temporary
	count := 200_000
	peer := func() (rates []float64) {
		output := execute(b, dir, mdtest, "-F", "-n", strconv.Itoa(count), "-d", dir+"/m").output
		for _, match := range mdtestRate.FindAllSubmatch(output, 4) {
			rate, err := strconv.ParseFloat(string(match[1]), 64)
			must(b, err)
			rates = append(rates, rate)
		}
		return rates
	}
	count = lasting(1, peer(), 1000)
	b.Log(count, "files")
	ours := func() []float64 {
		type result struct {
			Cases []struct {
				Phases []struct {
					Rate record.Estimate `json:"ops_per_s"`
				}
			}
		}
		command := h5gauge("meta --json --no-save --no-sync --no-verify --page-cache warm --repeat 1 --kind files --count", strconv.Itoa(count))
		p := decode[result](b, execute(b, dir, command...)).Cases[0].Phases
		return []float64{p[0].Rate.Median, p[1].Rate.Median, p[2].Rate.Median, p[4].Rate.Median}
	}
	comparison{[]string{"create", "stat", "open", "remove"}, peer, []namedTool{{"", ours}}}.atLeast(b, 0.95)
}

func BenchmarkMemoryOverADuration(b *testing.B) {
	peak := func(duration string) float64 {
		command := h5gauge("run --no-save --repeat 1 --backend posix --shape 16MiB --page-cache warm --read none",
			"--update", "4KiB walk=random reads=70%", "--duration", duration)
		return execute(b, b.TempDir(), command...).peakMiB
	}
	short := peak("1s")
	b.ReportMetric(short, "MiB-at-1s")
	atMost(b, peak("10s"), 1.1*short, "MiB-at-10s")
}
