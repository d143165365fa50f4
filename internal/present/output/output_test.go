package output

import (
	"encoding/csv"
	"encoding/json"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/cube"
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// samples has a record for each entry of commands.
var samples = map[string]func() *record.Record{
	"run":     presenttest.Pair,
	"h5perf":  presenttest.H5perf,
	"explain": presenttest.Explain,
	"tune":    presenttest.Tune,
	"beff":    presenttest.Beff,
	"trace":   presenttest.Trace,
	"meta":    presenttest.Meta,
	"suite":   presenttest.Suite,
	"report":  presenttest.Overview,
}

func encoded(t *testing.T, suffix string, rec *record.Record) string {
	t.Helper()
	var out strings.Builder
	must(t, formats[suffix](&out, rec, Options{}))
	return out.String()
}

// at returns the JSON at a path of keys and indices, compacted, or "" if there is none.
func at(t *testing.T, text string, path ...any) string {
	t.Helper()
	var value any
	must(t, json.Unmarshal([]byte(text), &value))
	for _, step := range path {
		if index, ok := step.(int); ok {
			value = value.([]any)[index]
			continue
		}
		inner, ok := value.(map[string]any)[step.(string)]
		if !ok {
			return ""
		}
		value = inner
	}
	compact, err := json.Marshal(value)
	must(t, err)
	return string(compact)
}

func TestEveryCommandIsSavedShownAndLoaded(t *testing.T) {
	topKey := regexp.MustCompile(`(?m)^ "[^"]*":`)
	for name := range commands {
		t.Run(name, func(t *testing.T) {
			if samples[name] == nil {
				t.Fatal("add a record of this command to samples")
			}
			rec := samples[name]()
			dir := t.TempDir()
			var d Destination
			for suffix := range formats {
				must(t, d.Add(filepath.Join(dir, "r"+suffix), ""))
			}
			_, err := d.Save(rec)
			must(t, err)
			loaded, err := Load(filepath.Join(dir, "r.h5"))
			must(t, err)
			want := contents(t, filepath.Join(dir, "r.json"))
			if got := encoded(t, ".json", loaded); got != want {
				t.Errorf("loaded, the JSON is\n%s\nwant\n%s", got, want)
			}
			keys := slices.Sorted(slices.Values(topKey.FindAllString(want, -1)))
			if len(slices.Compact(slices.Clone(keys))) < len(keys) {
				t.Errorf("the section repeats a key of the head: %s", keys)
			}
		})
	}
}

func TestEachCommandIsShownItsOwnWay(t *testing.T) {
	for name, want := range map[string]struct{ report, headline, section string }{
		"run":     {"50% slower than POSIX", "HDF5 writes", "Throughput"},
		"h5perf":  {"IO API=posix hdf5 \n", "HDF5 writes", "Throughput"},
		"tune":    {"With a rewrite", "Rewriting with chunk", "The layouts and caches tested"},
		"explain": {"loads of a whole chunk", "Reading 1.0 MiB of /tas makes", "One call on the chunk grid"},
		"beff":    {"b_eff = ", "The effective storage", "Bandwidth against size"},
	} {
		rec := samples[name]()
		if out, _ := Terminal(rec, view.Options{}); !strings.Contains(out.Terminal(false), want.report) {
			t.Errorf("%s prints\n%s", name, out.Terminal(false))
		}
		if got := encoded(t, ".md", rec); !strings.HasPrefix(got, "## "+want.headline) {
			t.Errorf("%s: the Markdown is\n%s", name, got)
		}
		if !strings.Contains(encoded(t, ".html", rec), "<h2>"+want.section) {
			t.Errorf("%s: the page lacks %q", name, want.section)
		}
	}
}

type toySection struct {
	Spins int `json:"spins" doc:"Spins"`
}

func (*toySection) Validate(*record.Record) error { return nil }

func TestANewCommandNeedsOnlyItsSection(t *testing.T) {
	commands["toy"] = command{section: &toySection{}}
	defer delete(commands, "toy")
	rec := presenttest.Pair()
	rec.Command = "toy"
	rec.Section = &toySection{Spins: 7}
	path := filepath.Join(t.TempDir(), "r.h5")
	_, err := Destination{Paths: []string{path}}.Save(rec)
	must(t, err)
	loaded, err := Load(path)
	must(t, err)
	if got := at(t, encoded(t, ".json", loaded), "spins"); got != "7" {
		t.Errorf("spins is %q", got)
	}
}

func TestJSONKeys(t *testing.T) {
	for _, c := range []struct {
		command string
		path    []any
		want    string
	}{
		{"run", []any{"format"}, `2`},
		{"run", []any{"notes"}, `[]`},
		{"run", []any{"method", "repeat"}, `6`},
		{"run", []any{"settings"}, ``},
		{"meta", []any{"cases", 0, "phases", 0, "operations"}, `4`},
		{"meta", []any{"cases", 0, "phases", 0, "transfers"}, ``},
		{"run", []any{"subject"}, ``},
		{"run", []any{"cases", 0, "settings"}, `{}`},
		{"run", []any{"cases", 0, "phases", 0, "vs_posix"}, `null`},
		{"run", []any{"cases", 1, "phases", 0, "vs_posix", "ratio"}, `0.5`},
		{"run", []any{"cases", 1, "phases", 0, "os", "write_calls"}, `8`},
		{"run", []any{"cases", 1, "phases", 0, "scopes", 0, "operations"}, `[]`},
		{"explain", []any{"cases"}, `[]`},
		{"explain", []any{"subject", 0, "chunk"}, `[64,16]`},
		{"explain", []any{"patterns", 0, "predicted", "read_calls"}, `500`},
		{"explain", []any{"advice"}, ``},
		{"tune", []any{"subject", 0, "dataset"}, `"/tas"`},
		{"tune", []any{"candidates", 3, "role"}, `"screened"`},
		{"tune", []any{"advice", "no_rewrite", "speedup"}, `2`},
		{"tune", []any{"advice", "rechunk", "pattern_seconds"}, `[0.01]`},
		{"tune", []any{"advice", "current"}, ``},
		{"beff", []any{"beff", "lmax_bytes"}, `1048576`},
	} {
		if got := at(t, encoded(t, ".json", samples[c.command]()), c.path...); got != c.want {
			t.Errorf("%s %v is %s, want %s", c.command, c.path, got, c.want)
		}
	}
}

func TestJSONOfBeff(t *testing.T) {
	rec := presenttest.Beff()
	text := encoded(t, ".json", rec)
	for want, path := range map[float64][]any{200: {"beff_mib_per_s"}, 100: {"beff", "mib_per_s", "two", "read"}} {
		if got, _ := strconv.ParseFloat(at(t, text, path...), 64); math.Abs(got-want) > 1e-6 {
			t.Errorf("%v is %v, want %v", path, got, want)
		}
	}
	rec.Complete = false
	if got := at(t, encoded(t, ".json", rec), "beff_mib_per_s"); got != "" {
		t.Errorf("cut short, b_eff is %s", got)
	}
}

func TestJSONSaysWhatIsAbsent(t *testing.T) {
	rec := presenttest.Tune()
	rec.Candidate(record.Rechunk).Role = record.RunnerUp
	rec.Tuning().Patterns[0].Findings = nil
	text := encoded(t, ".json", rec)
	if at(t, text, "advice", "rechunk") != "null" || at(t, text, "patterns", 0, "findings") != "[]" {
		t.Errorf("the JSON is\n%s", text)
	}
}

func TestEmitPrintsOnlyTheFix(t *testing.T) {
	rec := presenttest.Tune()
	must(t, CheckEmit(rec))
	out, aside := Terminal(rec, view.Options{Emit: []string{"c"}})
	if got, want := out.Terminal(false), emit.Snippet(rec, "c"); got != want {
		t.Errorf("the output is\n%s\nwant\n%s", got, want)
	}
	if got := aside.Terminal(false); !strings.Contains(got, "Time for these reads") || strings.Contains(got, "//") {
		t.Errorf("standard error is\n%s", got)
	}
	err := CheckEmit(presenttest.Pair())
	if err == nil || err.Error() != "only tune gives a fix, and this result is from run" {
		t.Errorf("for run: %v", err)
	}
}

func TestCSVCells(t *testing.T) {
	for want, value := range map[string]any{
		"'=1+2": "=1+2", "' @a": " @a", "'-1": "-1", "'\t1": "\t1", "a=b": "a=b", "": "", "-1": -1, "0.5": 0.5,
		"64x8": record.Extents{64, 8}, "none": record.Extents(nil),
	} {
		if got := cell(value); got != want {
			t.Errorf("%q became %q, want %q", value, got, want)
		}
	}
}

func TestCSVRows(t *testing.T) {
	run := presenttest.Pair()
	run.Cases[1].Label = presenttest.Hostile
	twoHosts := presenttest.Run(presenttest.WithWorkers(presenttest.Pair().Cases[0], 2))
	twoHosts.Hosts = []string{"x", "y"}
	for _, c := range []struct {
		rec  *record.Record
		rows int
		last map[string]string
	}{
		{run, 2 * 2 * 6, map[string]string{
			"case": "1", "label": "'" + presenttest.Hostile, "op": "read", "repeat": "5",
			"host": "node", "mib_per_s": "408", "os_read_calls": "8",
		}},
		{presenttest.Explain(), 1, map[string]string{"pattern": "1,:", "predicted_read_calls": "500", "predicted_chunk_loads": "65536"}},
		{twoHosts, 2 * 2 * 6, map[string]string{"worker": "1", "host": "y"}},
		{presenttest.Tune(), 4 * 6, map[string]string{"case": "3", "transfers": "4"}},
	} {
		table, err := csv.NewReader(strings.NewReader(encoded(t, ".csv", c.rec))).ReadAll()
		must(t, err)
		if len(table) != 1+c.rows {
			t.Fatalf("%s has %d rows, want %d", c.rec.Command, len(table)-1, c.rows)
		}
		for column, want := range c.last {
			if got := table[c.rows][slices.Index(table[0], column)]; got != want {
				t.Errorf("%s: %s is %q, want %q", c.rec.Command, column, got, want)
			}
		}
	}
}

// outline returns a call's name and those of its callees, in brackets.
func outline(c *cube.Call) string {
	var callees []string
	for _, callee := range c.Callees {
		callees = append(callees, outline(callee))
	}
	if callees == nil {
		return c.Name
	}
	return c.Name + "(" + strings.Join(callees, ", ") + ")"
}

func TestCubeTree(t *testing.T) {
	read := presenttest.Phase(record.Read, "1,:", 1)
	c := presenttest.WithWorkers(presenttest.Plain("p", read, read), 3)
	c.Phases[0].Observations[1].Scopes = []record.Scope{{Path: "transfer/outer/inner", Visits: 5, Seconds: 2}}
	rec := presenttest.Run(c, presenttest.WithWorkers(presenttest.Plain("skipped", record.Phase{Op: record.Read}), 3))
	rec.Hosts = []string{"x", "y", "x"}
	report := cubeReport(rec, true)
	if got, want := outline(report.Root), "run(p(read(open, transfer(outer(inner))), read 2(open, transfer)))"; got != want {
		t.Fatalf("the tree is %s, want %s", got, want)
	}
	if len(report.Nodes) != 2 || report.Nodes[0].Processes[1].Rank != 2 {
		t.Errorf("the hosts are %+v", report.Nodes)
	}
	// Rank 1 is alone on the second host, so its values come last.
	const mib = 1 << 20
	transfer := report.Root.Callees[0].Callees[0].Callees[1]
	outer := transfer.Callees[0]
	for name, c := range map[string]struct{ got, want []float64 }{
		"bytes":       {report.Root.Values["bytes_read"], []float64{12 * mib, 12 * mib, 11 * mib}},
		"calls":       {report.Root.Values["kernel_read_calls"], []float64{96, 96, 96}},
		"time":        {outer.Values["time"], []float64{0, 0, 2}},
		"wall time":   {outer.Values["wall_time"], []float64{0, 0, 2}},
		"visits":      {outer.Values["visits"], nil},
		"min latency": {transfer.Values["min_latency"], slices.Repeat([]float64{read.Observations[5].LatencyMin}, 3)},
		"max latency": {transfer.Values["max_latency"], slices.Repeat([]float64{read.Observations[0].LatencyMax}, 3)},
	} {
		if !slices.Equal(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
	isDerived := func(m cube.Metric) bool { return m.Formula != "" }
	if !slices.ContainsFunc(report.Metrics, isDerived) || slices.ContainsFunc(cubeReport(rec, false).Metrics, isDerived) {
		t.Error("the derived metric does not follow the option")
	}
}

func TestCubeCountsEachDirectionApart(t *testing.T) {
	phase := presenttest.Phase(record.Write, "1,:", 1)
	phase.Observations = phase.Observations[:1]
	phase.Observations[0].OS = record.Traffic{ReadBytes: 1, ReadCalls: 2, WrittenBytes: 3, WriteCalls: 4}
	root := cubeReport(presenttest.Run(presenttest.Plain("p", phase)), false).Root
	for metric, want := range map[string]float64{
		"kernel_read_bytes": 1, "kernel_read_calls": 2, "kernel_written_bytes": 3, "kernel_write_calls": 4,
		"bytes_written": 1 << 20,
	} {
		if got := root.Values[metric]; !slices.Equal(got, []float64{want}) {
			t.Errorf("%s is %v, want %v", metric, got, want)
		}
	}
}
