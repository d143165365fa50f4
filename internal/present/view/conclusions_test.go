package view

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestARatioReadsAsAStatement(t *testing.T) {
	for want, bounds := range map[string][3]float64{
		"8% slower (4 to 12%)":           {0.88, 0.92, 0.96},
		"12% faster (5 to 20%)":          {1.05, 1.12, 1.2},
		"the same (within 3%)":           {0.975, 0.99, 1.01},
		"12% slower to 11% faster":       {0.88, 1, 1.11},
		"as fast, or up to 13% faster":   {0.998, 1.05, 1.13},
		"as fast, or up to 8% slower":    {0.92, 0.95, 1.001},
		"2.3 times as fast (2.1 to 2.5)": {2.1, 2.3, 2.5},
		"50 times as slow (40 to 100)":   {0.01, 0.02, 0.025},
	} {
		c := record.Contrast{Low: &bounds[0], Ratio: bounds[1], High: &bounds[2]}
		c.Judge(record.DefaultMargin)
		equal(t, statement(c), want)
	}
	equal(t, statementAgainst(record.Contrast{Ratio: 0.9}, "POSIX"), "about 10% slower than POSIX (too few repeats to be sure)")
}

// sweep has POSIX and sec2 at transfers of 4 KiB, 16 KiB and so on. sec2 writes at the given percentages of POSIX.
func sweep(percentages ...float64) *record.Record {
	var cases []record.Case
	for i, percentage := range percentages {
		sized := func(rate float64) record.Phase {
			p := presenttest.Phase(record.Write, fmt.Sprint(i+1), rate)
			p.BoxBytes = 4096 << (2 * i)
			return p
		}
		base := float64(100 * (i + 1))
		cases = append(cases, presenttest.Plain("posix", sized(base)), presenttest.HDF5("sec2", 2*i, sized(base*percentage/100)))
	}
	return presenttest.Run(cases...)
}

func TestASweepSaysWhereTheCostEndsAndNamesItsLargestLoss(t *testing.T) {
	const worst = "At worst, HDF5 is 40% slower than POSIX, when writing with 16 KiB transfers."
	for _, c := range []struct {
		rec  *record.Record
		want []string
	}{
		{sweep(130, 60, 85, 93, 99), []string{"HDF5 costs under 10% of POSIX's speed with transfers of 256 KiB to 1 MiB.", worst}},
		{sweep(95, 60, 95, 80), []string{
			"HDF5 costs over 10% of POSIX's speed even with the largest transfers, of 256 KiB.", worst,
			"At the largest size, writing with 256 KiB transfers is 20% slower than POSIX (20 to 20%).",
		}},
		{sweep(100, 99), []string{
			"HDF5 costs under 10% of POSIX's speed with transfers of 4 KiB to 16 KiB.", "HDF5 is nowhere clearly slower than POSIX.",
			"HDF5 does least well at writing with 16 KiB transfers, which is as fast as POSIX (within 1%).",
		}},
	} {
		if got := Conclusions(c.rec); !slices.Equal(got[:len(c.want)], c.want) {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

func TestTheNextCommandReplacesNoSavedFile(t *testing.T) {
	rec := presenttest.Pair()
	rec.Section, rec.CommandLine = &record.Run{}, "h5gauge run --dir x"
	says(t, Run(rec, Options{}), "Next", "h5gauge run --dir x --transfer 4K..16M --why")
	omits(t, Run(rec, Options{InSuite: true}), "--transfer")
	rec.CommandLine += " --out r.h5"
	omits(t, Run(rec, Options{}), "r.h5")
}

func TestATieGoesToTheSimplestChoice(t *testing.T) {
	hdf5 := func(backend string, rate float64) record.Case { return presenttest.HDF5(backend, -1, write(rate)) }
	for want, cases := range map[string][]record.Case{
		"Use HDF5's default driver, sec2; it ties with split.\nThe slowest driver, core, is 50% slower than sec2 (50 to 50%).": {
			hdf5("split", 104), hdf5("core", 50), hdf5("sec2", 100),
		},
		"Use HDF5's stdio driver, which is 20% faster than sec2 (20 to 20%) overall; it ties with family.\n" +
			"The slowest driver, sec2, is 17% slower than stdio (17 to 17%).": {hdf5("family", 123), hdf5("sec2", 100), hdf5("stdio", 120)},
		"Use HDF5's default driver, sec2, except as listed below.\nWith chunk 8,8, stdio is 50% faster than sec2 (50 to 50%).": {
			hdf5("sec2", 100), hdf5("stdio", 100), chunked(hdf5("sec2", 100)), chunked(hdf5("stdio", 150)),
		},
	} {
		says(t, Run(presenttest.Run(cases...), Options{}), strings.Split(want, "\n")...)
	}
	equal(t, RunHeadline(presenttest.Run()), "Nothing was measured.")
	equal(t, RunHeadline(presenttest.Run(presenttest.Plain("mine", write(100), read(200)))),
		"With 256 KiB transfers, mine writes at 100 MiB/s and reads at 200 MiB/s.")
}

func TestOnlyASettingThatHelpedGetsCode(t *testing.T) {
	withHint := func(rate float64) *record.Record {
		hinted, plain := presenttest.HDF5("mpio", -1, write(rate)), presenttest.HDF5("mpio", -1, write(100))
		hinted.Knobs, hinted.Settings = "cb_nodez=1", map[string]string{"hint cb_nodez": "1"}
		plain.Knobs = "no hint set"
		return presenttest.Run(hinted, plain)
	}
	report := Run(withHint(103), Options{})
	says(t, report, "To write through HDF5, use mpio [no hint set] (100 MiB/s).",
		"To write through HDF5, mpio [no hint set] ties with mpio [cb_nodez=1].")
	omits(t, report, "H5P")
	says(t, Run(withHint(130), Options{}),
		"To write through HDF5, use mpio [cb_nodez=1] (130 MiB/s).",
		"To write through HDF5, mpio [cb_nodez=1] is 30% faster than mpio [no hint set] (30 to 30%).",
		`MPI_Info_set(info, "cb_nodez", "1");`)
}

func TestALossIsSplitAndItsRemedyGivenWithItsPrice(t *testing.T) {
	rec := presenttest.Pair() // sec2 writes for 20 ms, and POSIX for 10
	base, own := rec.Cases[0].Phases[0].Observations, rec.Cases[1].Phases[0].Observations
	for i := range own {
		base[i].UserSeconds, base[i].SystemSeconds = 0.001, 0.006
		own[i].UserSeconds = 0.003
		own[i].OS.WrittenBytes = 3 << 20
	}
	remedy := record.Remedy{Case: 1, Changes: map[string]string{"alignment": "64K", "align-threshold": "64K"}}
	for range 6 {
		remedy.Rounds = append(remedy.Rounds, record.RemedyRound{Phase: 0, Ratio: 1.4}, record.RemedyRound{Phase: 1, Ratio: 0.9})
	}
	rec.Section = &record.Run{Why: true, Remedies: []record.Remedy{remedy}}
	var got []string
	for _, f := range PhaseFindings(rec, &rec.Cases[1], 0) {
		got = append(got, fmt.Sprint(f.Cause, ": ", f.Text))
	}
	equal(t, strings.Join(got, "\n"), `kernel-or-device: Of the lost time, 50% is spent in the kernel or the device.
extra-io: Of the lost time, 30% goes to extra system calls and bytes: 3.0 MiB in 8 calls, against POSIX's 2.0 MiB in 8 calls.
library-cpu: Of the lost time, 20% is HDF5's own CPU time.
kernel-or-device: With `+"`--alignment 64K --align-threshold 64K`"+`, writing is 40% faster than before (40 to 40%); reading is 10% slower (10 to 10%).`)
	says(t, Run(rec, Options{}), "With `--alignment 64K --align-threshold 64K`, writing is an estimated 30% slower than POSIX.", "Settings that help", "# In Python, with h5py",
		"f = h5py.File(name, mode, alignment_threshold=65536, alignment_interval=65536)", "/* In C */", "H5Pset_alignment(fapl, 65536, 65536);")
	if findings := PhaseFindings(rec, &rec.Cases[1], 1); findings != nil {
		t.Errorf("a phase with no loss has %v", findings)
	}
}

func TestALossToReadingMoreFromStorageGivesThoseBytes(t *testing.T) {
	rec := presenttest.Run(presenttest.Plain("posix", read(100)), presenttest.HDF5("sec2", 0, read(50)))
	for i, c := range rec.Cases {
		for k := range c.Phases[0].Observations {
			c.Phases[0].Observations[k].OS.StorageReadBytes = int64(i+1) << 20
		}
	}
	says(t, Run(rec, Options{}),
		"Of the time that HDF5 loses in reading, 100% goes to reading more from storage: 2.0 MiB, against POSIX's 1.0 MiB.",
		"sec2|read|10.0 ms|0%|100%|0%|2.0x")
}

func TestARemedyForOneOfSeveralAccessesNamesThatOne(t *testing.T) {
	rec := sweep(130, 60)
	remedy := record.Remedy{Case: 3, Changes: map[string]string{"sieve-buffer": "0"}, Rounds: slices.Repeat([]record.RemedyRound{{Ratio: 1.5}}, 6)}
	rec.Section = &record.Run{Why: true, Remedies: []record.Remedy{remedy}}
	says(t, conclusions(rec), "With `--sieve-buffer 0`, writing with 16 KiB transfers is 50% faster than before (50 to 50%).",
		"`--sieve-buffer 0` may slow other kinds of access, so measure those with it first.")
}

func TestASettingIsChosenForEachPattern(t *testing.T) {
	var cases []record.Case
	for i, rates := range [][]float64{{100, 200}, {300, 150}, {400, 200}} {
		for k, size := range []string{"64K", "0"} {
			p := presenttest.Phase(record.Write, fmt.Sprint(i+1), rates[k])
			p.BoxBytes = 4096 << (2 * i)
			c := presenttest.HDF5("sec2", -1, p)
			c.Knobs = "sieve-buffer " + size
			c.Settings = map[string]string{"sieve-buffer": size, "alignment": "1M"}
			cases = append(cases, c)
		}
	}
	rec := presenttest.Run(cases...)
	rec.Environment.SieveBytes = 64 << 10
	says(t, Run(rec, Options{}), "Use HDF5's sec2 driver with sieve-buffer 64K, except as listed below.",
		"With 4 KiB transfers, sec2 [sieve-buffer 0] is 2.0 times as fast as sec2 [sieve-buffer 64K] (2.0 to 2.0).",
		"HDF5 ran with alignment 1M, in place of its defaults.")
}

func TestChunksThatAreWrittenTwiceAreNamedWithoutABaseline(t *testing.T) {
	c := chunked(presenttest.HDF5("mpio", -1, write(100)))
	says(t, Run(presenttest.Run(c), Options{}),
		"mpio: HDF5 wrote 2.0 MiB for 1.0 MiB of data, probably because it fills each chunk first; `--fill-time never` skips that.")
	c.Settings = map[string]string{"fill-time": "never"}
	omits(t, Run(presenttest.Run(c), Options{}), "--fill-time")
}

func TestEachFolderIsHeldAgainstTheFirst(t *testing.T) {
	in := func(dir string, c record.Case) record.Case {
		c.Dir = dir
		return c
	}
	rec := presenttest.Run(
		in("a", presenttest.Plain("posix", write(100))), in("a", presenttest.HDF5("sec2", 0, write(100))),
		in("b", presenttest.Plain("posix", write(80))), in("b", presenttest.HDF5("sec2", 2, write(40))))
	want := []string{
		"In b, HDF5 writes 60% slower than in the first folder.",
		"At worst, HDF5 is 50% slower than POSIX, when writing in folder b.",
	}
	if got := Conclusions(rec); !slices.Equal(got[:2], want) {
		t.Errorf("got  %q\nwant %q", got, want)
	}

	rec = presenttest.Run(in("a", presenttest.Plain("posix", read(100))), in("b", presenttest.Plain("posix", read(400))))
	rec.Cases[1].Phases[0].PageCache = record.Warm
	if got := Conclusions(rec)[1]; got != "Reads in b were warm (from memory), but those in the first folder were cold (from storage)." {
		t.Errorf("got %q", got)
	}
}

func TestAnUnclearDifferenceBetweenFoldersIsCalledThat(t *testing.T) {
	for want, transferBytes := range map[string][]int64{
		"In b, posix writes with no clear difference from the first folder (at worst 20% slower).": {4096},
		"In b, posix is nowhere clearly slower than in the first folder.":                          {4096, 8192},
	} {
		var cases []record.Case
		for dir, factors := range [][]float64{{1, 1, 1, 1, 1, 1}, {1.25, 1.1, 1, 1, 0.9, 0.8}} {
			for _, size := range transferBytes {
				p := presenttest.Phase(record.Write, fmt.Sprint(size), 100)
				p.BoxBytes = size
				for i, factor := range factors {
					p.Observations[i].Seconds *= factor
				}
				c := presenttest.Plain("posix", p)
				c.Dir = []string{"a", "b"}[dir]
				cases = append(cases, c)
			}
		}
		equal(t, Conclusions(presenttest.Run(cases...))[0], want)
	}
}

func TestTooFewRepeatsGiveNoRatio(t *testing.T) {
	rec := presenttest.Pair()
	for _, c := range rec.Cases {
		for i := range c.Phases {
			c.Phases[i].Observations = c.Phases[i].Observations[:5]
		}
	}
	report := Run(rec, Options{})
	says(t, report, "Comparing HDF5 with POSIX needs 6 repeats, and this run had fewer.")
	omits(t, report, "% slower")
}

func TestARatioThatIsNotThatOfTheMediansIsExplained(t *testing.T) {
	const note = "Each repeat is compared with the POSIX repeat next to it in time, so a difference need not match that of the two medians."
	rec := presenttest.Pair()
	omits(t, Run(rec, Options{}), note)
	for i, seconds := range [][2]float64{{1, 2}, {1, 2}, {1, 2}, {4, 2}, {4, 8}, {4, 8}} {
		rec.Cases[0].Phases[0].Observations[i].Seconds = seconds[0]
		rec.Cases[1].Phases[0].Observations[i].Seconds = seconds[1]
	}
	says(t, Run(rec, Options{}), note)
}

func TestASweepNamesItsGainsAndItsDoubt(t *testing.T) {
	rec := sweep(185, 150, 100)
	rec.Cases[5].Phases[0].Observations[0].Seconds *= 2
	says(t, Run(rec, Options{}),
		"HDF5 is 85% faster than POSIX when writing with 4 KiB transfers, and 50% faster when writing with 16 KiB transfers.",
		"HDF5 seems to cost under 10% with transfers of 4 KiB to 64 KiB, but the timings vary too much to rule out a larger cost.",
		"The least certain case is writing with 64 KiB transfers, which is as fast as POSIX, or up to 50% slower.",
		"Where HDF5 gains most, in writing with 4 KiB transfers, it moves 2.0 MiB in 8 system calls, "+
			"against POSIX's 2.0 MiB in 8 calls. Those counts do not explain the gain.",
		"The configurations side by side", "4 KiB transfers|posix|write|100|10.0 ms|1.0 MiB|2.0 MiB|1.0 MiB")
}

func TestTheTableGivesTheLatencyThatARequirementJudges(t *testing.T) {
	p := read(100)
	p.BoxBytes = 4096
	for repeat, p99 := range []float64{0.002, 0.002, 0.002, 0.002, 0.002, 0.5} {
		p.Tallies = append(p.Tallies, record.Tally{Repeat: repeat, P50: 0.001, P99: p99, P999: 2 * p99})
	}
	says(t, Run(presenttest.Run(presenttest.Plain("posix", p)), Options{}), "read|posix|100|400|392-408|1.00 ms|2.00 ms|4.00 ms")
}

func TestTransfersOnOneAxisAreNamedByBytesAndOrder(t *testing.T) {
	rec := sweep(100, 50)
	for i := range rec.Cases {
		c := &rec.Cases[i]
		c.Shape = record.Extents{1 << 20}
		c.Phases[0].Pattern, c.Phases[0].BoxBytes = []string{"4096", "4096 walk=shuffle"}[i/2], 4096
	}
	report := Run(rec, Options{})
	says(t, report, "At worst, HDF5 is 50% slower than POSIX, when doing 4 KiB random writes.",
		"Contiguous; 4 KiB writes", "Contiguous; 4 KiB random writes (each place once)")
	omits(t, report, "4096")
}

func TestTooFewRepeatsGiveNoAdviceAndATimeThatMatchesItsRate(t *testing.T) {
	rec := sweep(100, 50)
	rec.Cases = append(rec.Cases, presenttest.HDF5("stdio", 0, rec.Cases[1].Phases[0]))
	for _, c := range rec.Cases {
		p := &c.Phases[0]
		p.Observations = p.Observations[:2]
		p.Observations[0].Seconds, p.Observations[1].Seconds = 1.0/20, 1.0/180
	}
	report := Run(rec, Options{})
	says(t, report, "With under 6 repeats, the 2 transfer sizes cannot be ranked.",
		"There are too few repeats to choose among HDF5's drivers.", "4 KiB transfers|posix|write|100|10.0 ms|1.0 MiB|2.0 MiB|1.0 MiB")
	omits(t, report, "Use HDF5")
	omits(t, report, "fastest")
}

func TestAnInterruptedSearchDoesNotClaimThatNothingHelps(t *testing.T) {
	rec := presenttest.Pair()
	rec.Section, rec.Complete = &record.Run{Why: true}, false
	says(t, Run(rec, Options{}), "`--why` was cut short before it could tell whether any setting helps.")
}
