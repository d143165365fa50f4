package view

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func TestExplain(t *testing.T) {
	rec := presenttest.Explain()
	rec.CommandLine = "h5gauge explain data.h5 --read 1,:"
	report := Explain(rec, Options{})
	says(t, report,
		"Reading 1.0 MiB of /tas makes HDF5 read about 64 MiB, which is 64x as much. "+
			"The main cause is that there is a problem called cache-too-small.",
		"data.h5:/tas: 1,024 x 1,024 uint8 (1.0 MiB)",
		"Chunk 64,16 elements (1.0 KiB), no filter; chunk cache 1.0 KiB",
		"1,024 reads, each covering one whole row (pattern '1,:')",
		"requested by the program|1.0 MiB|", "read from the file|64 MiB|64x", "read system calls|500|",
		"loads of a whole chunk|65,536|", "The cache is too small.", "h5gauge tune data.h5 --read 1,:")
	omits(t, report, "written")
	omits(t, report, "sampling")

	rec.Cases = []record.Case{presenttest.HDF5("sec2", -1, presenttest.Phase(record.Read, "1,:", 100))}
	says(t, Explain(rec, Options{}), "|estimated|x requested|measured", "read from the file|64 MiB|64x|2.0 MiB",
		"loads of a whole chunk|65,536||", "time (page cache cold, median of 6 repeats)|||10.0 ms",
		"The estimates come from simulating HDF5 on this layout. The measurement used h5gauge's own HDF5, 1.14.6.")
}

func TestExplainCountsIndexListsAsLists(t *testing.T) {
	rec := presenttest.Explain()
	rec.Explanation().Patterns[0].Pattern = "1,: batch=8"
	says(t, Explain(rec, Options{}), "1,024 reads, each covering a list of 8 selections of one whole row (pattern '1,: batch=8')")
}

func TestExplainAnUpdateThatIsNoPattern(t *testing.T) {
	rec := presenttest.Explain()
	p := &rec.Explanation().Patterns[0]
	p.Op = record.Update
	p.Pattern = "what pid 7 did"
	p.Predicted.WriteCalls = 9
	p.Predicted.WrittenBytes = 1 << 20
	p.Predicted.Simulated = 0.25
	p.Findings[0].Cause = record.TinyChunks
	p.Findings = append(p.Findings, record.Finding{Text: "Another."})
	says(t, Explain(rec, Options{}), "1,024 calls (pattern 'what pid 7 did')", "write system calls|9|", "read system calls|500|",
		"writes of a whole chunk|0|", "Main cause: The cache is too small.", "Another.",
		"These figures come from sampling: 25.0% of the pattern was simulated, and the rest extrapolated.")
	equal(t, ExplainHeadline(rec), "Updating 1.0 MiB of /tas makes HDF5 read and write about 65 MiB, which is 65x as much. "+
		"The main cause is that the chunks are too small.")
}

func TestExplainHeadlineNamesTheWorstPatternThatHasACause(t *testing.T) {
	rec := presenttest.Explain()
	e := rec.Explanation()
	wasteful := e.Patterns[0]
	wasteful.Findings = []record.Finding{{Cause: record.TinyChunks}}
	blameless := record.Pattern{Op: record.Read, WantedBytes: 1, Predicted: record.Prediction{ReadBytes: 1000}}
	slow := record.Pattern{Op: record.Write, Pattern: "1,1", WantedBytes: 100, Findings: []record.Finding{{Cause: record.CostPerCall}}}
	for _, c := range []struct {
		patterns []record.Pattern
		want     string
	}{
		{[]record.Pattern{slow, wasteful, blameless}, "Reading 1.0 MiB of /tas makes HDF5 read about 64 MiB, which is 64x as much. " +
			"That is for reading one whole row, and the main cause is that the chunks are too small."},
		{[]record.Pattern{blameless, slow}, "Writing /tas is slower than it needs to be. That is for writing one element, " +
			"and the main cause is that the program makes many small calls. The fix is in the program, not in the file's layout."},
		{[]record.Pattern{blameless, blameless}, "No cause of slowness was found for this access to /tas. " +
			"The speed of the storage and of your own code was not examined."},
	} {
		e.Patterns = c.patterns
		equal(t, ExplainHeadline(rec), c.want)
	}
}

func TestExplainWithNoCauseSaysHowFarFiltersWereExamined(t *testing.T) {
	rec := presenttest.Explain()
	e := rec.Explanation()
	e.Patterns[0].Findings = nil
	omits(t, Explain(rec, Options{}), "Compression")
	e.Subject.Filters = storage.Pipeline{{ID: storage.Gzip, Params: []uint32{4}}}
	says(t, Explain(rec, Options{}), "Compression is named as a cause only if it takes most of the time, and another "+
		"lossless filter is much faster on a sample of the file. No sample is tried without a file, with a lossy "+
		"filter, or if a plugin is missing.")
}

func TestTheNextCommandKeepsTheQuestionAndNotTheOutputs(t *testing.T) {
	for line, want := range map[string]string{
		"h5gauge explain 'a --out b.nc' --measure --read '1,: count=2'": "h5gauge tune 'a --out b.nc' --read '1,: count=2'",
		"h5gauge explain out --out e.h5 '--out=a b.html' --repeat 3":    "h5gauge tune out",
		"H5GAUGE_OUT=e.h5 H5GAUGE_SEED=2 h5gauge explain --trace t.h5":  "H5GAUGE_SEED=2 h5gauge tune --trace t.h5",
		"h5gauge suite jobs.toml":                                       "",
	} {
		equal(t, asTuneCommand(line), want)
	}
}
