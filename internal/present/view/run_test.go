package view

import (
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/scope"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/compare"
)

// lines returns a report's lines, with every run of white space as one space.
func lines(d doc.Document) []string {
	var all []string
	for _, b := range d {
		for line := range strings.Lines(b.Text) {
			all = append(all, strings.Join(strings.Fields(line), " "))
		}
		if b.Table == nil {
			continue
		}
		for _, row := range slices.Concat([][]string{b.Table.Header}, b.Table.Rows) {
			all = append(all, strings.Join(strings.Fields(strings.Join(row, "|")), " "))
		}
	}
	return all
}

// says requires whole lines, in order. A table's cells are joined by |.
func says(t *testing.T, d doc.Document, want ...string) {
	t.Helper()
	rest := lines(d)
	for _, line := range want {
		i := slices.Index(rest, line)
		if i < 0 {
			t.Errorf("no line %q in its place in\n%s", line, strings.Join(lines(d), "\n"))
			return
		}
		rest = rest[i+1:]
	}
}

func omits(t *testing.T, d doc.Document, text string) {
	t.Helper()
	if all := strings.Join(lines(d), "\n"); strings.Contains(all, text) {
		t.Errorf("%q is in\n%s", text, all)
	}
}

func equal(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got  %q\nwant %q", got, want)
	}
}

func write(rate float64) record.Phase { return presenttest.Phase(record.Write, "256,:", rate) }
func read(rate float64) record.Phase  { return presenttest.Phase(record.Read, "256,:", rate) }

func chunked(c record.Case) record.Case {
	c.Chunk = record.Extents{8, 8}
	return c
}

func TestRunReport(t *testing.T) {
	says(t, Run(presenttest.Pair(), Options{}),
		"HDF5 writes 50% slower than POSIX and reads as fast (within 1%).",
		"With 256 KiB transfers, HDF5 writes at 50.0 MiB/s and reads at 400 MiB/s.",
		"Dataset of 1,024 x 1,024 uint8 (1.0 MiB) in /scratch (xfs), HDF5 1.14.6",
		"Median of 6 repeats, timed from open to close; writes synced, reads cold, data verified",
		"Contiguous; each write and read covers 256 whole rows (256 KiB, '256,:')",
		"write|plain|100|98.0-102|8|",
		"|sec2|50.0|49.0-51.0|8|50% slower (50 to 50%)",
		"read|plain|400|392-408|8|",
		"|sec2|400|392-408|8|the same (within 1%)",
		"sec2|write|10.0 ms|0%|0%|100%|1.00x")

	cutShort := presenttest.Pair()
	cutShort.Cases[1].Phases[0].Observations = cutShort.Cases[1].Phases[0].Observations[:4]
	equal(t, completedRepeats(cutShort), "4 to 6 repeats")
}

func TestConditionsAreAsTheyReallyWere(t *testing.T) {
	rec := presenttest.Pair()
	rec.Method.Sync = false
	rec.Cases[1].Verified = false
	rec.Cases[1].Phases[1].PageCache = record.Warm
	equal(t, describeConditions(rec), "writes not synced, reads cold unless marked warm, not all data verified")
	says(t, Run(rec, Options{}), "|sec2|warm 400|392-408|8|")

	rec.Method.Verify = false
	rec.Cases[0].Phases[1].PageCache = record.Warm
	equal(t, describeConditions(rec), "writes not synced, reads warm, data not verified")
	omits(t, Run(rec, Options{}), "warm 400")

	equal(t, describeConditions(presenttest.Run(presenttest.Plain("p", read(1)))), "reads cold")
	update := presenttest.Plain("p", presenttest.Phase(record.Update, "1,:", 1))
	equal(t, describeConditions(presenttest.Run(update)), "writes synced, reads cold, data verified")
}

func TestExceptions(t *testing.T) {
	unmeasured := func(backend, status, reason string) record.Case {
		c := presenttest.HDF5(backend, -1, write(1))
		c.Phases[0].Observations = nil
		c.Status = status
		c.Reason = reason
		return c
	}
	rec := presenttest.Run(presenttest.Plain("p", write(100)),
		unmeasured("a", record.Skipped, "no MPI"), unmeasured("b", record.Failed, "disk full"), unmeasured("c", record.Skipped, "no MPI"))
	rec.Cases[0].Files = []string{"/scratch/kept/p.bin"}
	says(t, Run(rec, Options{}), "|a|-|skipped|", "b failed: disk full", "a and c skipped: no MPI", "The files are kept in /scratch/kept")
}

func TestCostsAndScaling(t *testing.T) {
	c := presenttest.HDF5("a", -1, write(100), read(200))
	says(t, Run(presenttest.Run(c, chunked(c)), Options{}), "The configurations side by side",
		"chunk 8,8|a|write|100|10.0 ms|1.0 MiB|2.0 MiB|1.0 MiB", "||read|200|5.00 ms|1.0 MiB|2.0 MiB|")

	four := presenttest.WithWorkers(presenttest.HDF5("a", -1, write(50), read(50)), 4)
	four.Shared = true
	rec := presenttest.Run(c, four)
	rec.Hosts = []string{"x", "y", "x", "y"}
	rec.Environment.MPI = "MPICH"
	rec.Section = &record.Run{Decompose: "cyclic"}
	says(t, Run(rec, Options{}), "4 MPI ranks on 2 hosts, with cyclic decomposition; one shared file for a, and a file each for a. "+
		"Rates are for all of them together.", "Scaling",
		"a|write|1|100||", "||4|200|2.0 times as fast (2.0 to 2.0)|50%", "|read|1|200||", "||4|200|the same (within 1%)|25%")
}

func TestCollectivenessComesFromWhatWasCounted(t *testing.T) {
	counted := func(c record.Case, operation string) record.Case {
		c.Phases[0].Observations[0].Scopes[1].Operations[0].Name = operation
		return c
	}
	independent := counted(presenttest.HDF5("alone", -1, write(1)), scope.Independent+"it was not asked for")
	ours := counted(presenttest.Plain("two-phase", write(1)), scope.Collective)
	together := counted(presenttest.HDF5("together", -1, write(1)), scope.Collective)
	broken := counted(presenttest.HDF5("broken", -1, write(1)), scope.Independent+"the elements are converted")

	omits(t, Run(presenttest.Run(independent, ours), Options{}), "collective")
	says(t, Run(presenttest.Run(independent, ours, together), Options{}),
		"together: HDF5 confirms that every transfer was collective.")
	report := Run(presenttest.Run(together, broken), Options{})
	says(t, report, "broken: the write was not all collective, because the elements are converted.")
	omits(t, report, "confirms")
}

func TestClosing(t *testing.T) {
	rec := presenttest.Run(presenttest.Plain("p", write(100)))
	if d := Closing(rec, Options{}); len(d) > 0 {
		t.Errorf("a complete record closes with %q", lines(d))
	}
	rec.Complete = false
	says(t, Closing(rec, Options{Breakdown: true}),
		"p, write '256,:': where the time of an average repeat goes", "open||||1|2.50 ms", "transfer|write|4|256 KiB|4|7.50 ms",
		"The command was cut short; the figures are from the repeats that it completed.")
}

func TestH5perf(t *testing.T) {
	rec := presenttest.H5perf()
	report := H5perfReport(rec, Options{})
	says(t, report, "IO API=posix hdf5", "Number of iterations=6", "Dataset size=1KB 1KB", "Transfer buffer size=256 1KB",
		"Dimension access order=2 1", "HDF5 data storage method=Contiguous", "HDF5 file driver=sec2", "Env HDF5_PREFIX=not set",
		"Transfer Buffer Size (bytes): 262144", "File Size(MB): 1.00", "IO API = POSIX",
		"Write (6 iteration(s)):", "Maximum Throughput: 136.00 MB/s",
		"Write Open-Close (6 iteration(s)):", "Maximum Throughput: 102.00 MB/s", "Minimum Throughput: 98.00 MB/s", "IO API = HDF5")
	omits(t, report, "Raw Data")
	omits(t, report, "filename")

	params := record.SectionOf[record.H5perf](rec)
	params.PrefixSet = true
	params.DebugRaw = true
	params.DebugTimes = true
	params.DebugLevel = 3
	report = H5perfReport(rec, Options{})
	says(t, report, "Env HDF5_PREFIX=", "data filename=#sio_tmp.posix", "Raw Data Write details:", "Iteration 6:",
		"Maximum Throughput: 102.00 MB/s ( 0.010 s)", "data filename=#sio_tmp.h5")
	omits(t, report, "Timer details")
}

func TestBeff(t *testing.T) {
	rec := presenttest.Beff()
	equal(t, BeffHeadline(rec), "The effective storage bandwidth (b_eff) is 200 MiB/s for 1 process. "+
		"That is a mean over regular and random patterns, and over sizes from 1 MiB to 1 MiB (Lmax).")
	short := Beff(rec, Options{})
	says(t, short, "Bandwidth by size (BY-MSGLNG)", "1.0 MiB|200|200|400|100|200|100", "Effective bandwidth (BEFF)", "b_eff|200|200|200|100",
		"b_eff = 200 MiB/s = 200 MiB/s x 1 process, Lmax = 1 MiB, storage on node")
	omits(t, short, "HEAD")
	says(t, Beff(rec, Options{Full: true}), "Processes and sizes (HEAD)", "Cartesian dimensions: rows of rank 2",
		"With calibration and untimed preparation, it took 80.0 s of a budget of 1m30s.",
		"Bandwidth by pattern and method (BY-METHODS)", "rows|400|200|400", "shuffled|100|50.0|100", "b_eff|200|100|200",
		"Bandwidth by method and size (BY-MTHD-MSGLNG)", "shuffled|1.0 MiB|100|50.0|100")

	rec.Complete = false
	equal(t, BeffHeadline(rec), noBeff)
	says(t, Beff(rec, Options{}), noBeff)
}

func TestComparison(t *testing.T) {
	same := compare.Pair{Case: "a", Phase: "read", Old: 100, New: 101, Change: 0.01, Low: new(-0.01), High: new(0.03), Verdict: record.Same}
	open := compare.Pair{Case: "d", Phase: "read", Old: 100, New: 350, Change: 2.5, Verdict: record.Unknown, Needed: 9}
	up := compare.Pair{Case: "b", Phase: "read", Change: 0.2, Verdict: record.Faster}
	down := compare.Pair{Case: "c", Phase: "write", Old: 100, New: 50, Change: -0.5, Verdict: record.Slower}
	for want, c := range map[string]*compare.Comparison{
		"The two results have no measurement in common.":              {},
		"The new result is as fast as the old in 1 of 1 measurement.": {Pairs: []compare.Pair{same}},
		"The new result is not clearly slower or faster than the old. " +
			"Of 2 measurements, 1 is the same and 1 is too noisy to tell.": {Pairs: []compare.Pair{open, same}},
		"The new result is faster in 1 of 2 measurements. The best is b read (+20.0%). Of the others, 1 is the same.": {Pairs: []compare.Pair{same, up}},
		"The new result is slower in 1 of 2 measurements. The worst is c write (-50.0%). Of the others, 1 is faster.": {Pairs: []compare.Pair{up, down}},
	} {
		says(t, Comparison(c), doc.Sentences(want)...)
	}
	report := Comparison(&compare.Comparison{
		Pairs: []compare.Pair{same, open}, OnlyNew: []string{"core"}, Differences: []compare.Difference{{Name: "mpi", New: "MPICH"}},
	})
	says(t, report, "a|read|100|101|+1.0%|the same (within 3%)", "d|read|100|350|+250.0%|about 3.5 times as fast",
		"Only in the new result", "core", "What else differs", "mpi: none -> MPICH")
	omits(t, report, "Only in the old")
}

func TestBeffValuesAreThoseOfTheBusiestProcess(t *testing.T) {
	rec := presenttest.Beff()
	p := &rec.Cases[0].Phases[0]
	p.Observations = []record.Observation{{Worker: 0, Seconds: 1, Bytes: 4 << 20}, {Worker: 1, Seconds: 2, Bytes: 8 << 20}}
	if all := strings.Join(lines(Beff(rec, Options{Full: true})), "\n"); !strings.Contains(all, "|1|4.00|5.33|8.00|4.00|2.00 s") {
		t.Errorf("the values are in\n%s", all)
	}
}
