package tune

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// asked returns a request about a dataset in a group. A pattern is read, unless it follows "write ".
func asked(library, typeName, shape, chunk, filters string, patterns ...string) Request {
	d := storage.Dataset{
		Name:    "/group/d",
		Type:    must(storage.ParseType(typeName)),
		Shape:   must(units.ParseList(shape, 1)),
		Chunk:   must(units.ParseList(chunk, 1)),
		Filters: must(storage.ParseFilters(filters)),
	}
	q := Request{
		Question:  explain.Question{Dataset: d, Library: must(reader.Parse(library)), Seed: 1},
		Limits:    Limits{CacheBytes: 256 * units.MiB, ScratchBytes: units.GiB, Growth: 0.5},
		Pipelines: [][]storage.Filter{d.Filters},
	}
	q.Options.SieveBytes = hdf5io.Off // which only some versions use for chunks
	for _, text := range patterns {
		kind := plan.Read
		text, writes := strings.CutPrefix(text, "write ")
		if writes {
			kind = plan.Write
			q.Dataset.Extendable = true
		}
		sequence := must(plan.Apply(q.Dataset, must(plan.Parse(text)), kind, 1))
		q.Accesses = append(q.Accesses, model.Access{Sequence: sequence, Weight: 1})
	}
	return q
}

// typical returns a study at typical prices, whose clock never reaches the budget. Filters halve the data.
func typical(t *testing.T, q Request) *tuner {
	t.Helper()
	setup, _, err := q.Setup()
	if err != nil {
		t.Fatal(err)
	}
	prices := price.NewTable(setup)
	for _, filters := range append(q.allPipelines(), nil) {
		prices = prices.With(filters, price.Pipeline{Prices: model.Typical, Compression: model.Compression{Data: 0.5}})
	}
	b := budget{began: time.Now().Add(24 * time.Hour), seconds: 8, progress: func(float64, string) {}}
	return &tuner{Request: q, budget: b, setup: setup, prices: prices}
}

func drawn(t *testing.T, s *tuner) ([]proposal, []record.Rejection) {
	t.Helper()
	rejected := &rejections{limits: s.Limits}
	field, err := s.proposals(t.Context(), rejected)
	if err != nil {
		t.Fatal(err)
	}
	return field, rejected.list
}

// fastest returns the proposal that the model expects to win a role.
func fastest(t *testing.T, field []proposal, role string) proposal {
	t.Helper()
	var best *proposal
	for i, e := range field {
		rewrites := !price.Same(e.Layout, field[0].Layout)
		contends := e.row.Role == role || role == record.Rechunk && rewrites && e.row.DefaultCache
		if contends && (best == nil || e.Seconds < best.Seconds) {
			best = &field[i]
		}
	}
	if best == nil {
		t.Fatalf("no proposal could be %s: %+v", role, field)
	}
	return *best
}

func newRunner(t *testing.T, dir string) *runner.Runner {
	t.Helper()
	r := must(runner.New(t.Context(), group.Single(), dir))
	t.Cleanup(func() {
		if err := r.Close(); err != nil {
			t.Error(err)
		}
	})
	return r
}

// kernelCounts runs a request's one pattern on the real library, with an option.
func kernelCounts(t *testing.T, q Request, o price.Option) record.Traffic {
	t.Helper()
	q.Accesses = []model.Access{{Sequence: must(q.workload().Under(o))[0].Sequence}}
	q.Dataset = o.Layout
	q.Options = withCache(q.Options, o.Cache).Options
	cases, _, err := q.Cases()
	if err != nil {
		t.Fatal(err)
	}
	var rec record.Record
	err = runCases(t.Context(), newRunner(t, t.TempDir()), runner.Method{Repeats: 1}, cases, &rec, runner.Hooks{})
	if err != nil {
		t.Fatal(err)
	}
	phases := rec.Cases[0].Phases
	return phases[len(phases)-1].Summary().OS
}

func TestTheReportedCasesAreFixed(t *testing.T) {
	const old = "hdf5:1.10"
	viewer := asked(old, ">f4", "8,30,9,717", "4,30,9,717", "gzip:6", "1,1,1,: count=20")
	reopening := asked(old, "f4", "200,90,180", "1,90,180", "shuffle,gzip:1", "1,1,: count=200 reopen")
	for name, c := range map[string]struct {
		request      Request
		role         string
		bytes, calls int64
	}{
		"viewer, cache":  {viewer, record.NoRewrite, 3e6, 20},
		"viewer, layout": {viewer, record.Rechunk, 7e5, 40},
		"columns":        {asked(old, "f4", "100000,40", "100000,10", "none", ":,:"), record.NoRewrite, 17e6, 20},
		"time axis":      {asked(old, "f8", "50000", "1", "none", ":"), record.Rechunk, 5e5, 109},
		"reopening":      {reopening, record.NoRewrite, 2e5, 30},
		"append":         {asked(old, "f8", "10,10,100,100", "64,2,13,13", "none", "write 1,:,:,:"), record.Rechunk, 9e6, 200},
	} {
		t.Run(name, func(t *testing.T) {
			field, rejected := drawn(t, typical(t, c.request))
			fix := fastest(t, field, c.role)
			seen := kernelCounts(t, c.request, fix.Option)
			if seen.ReadBytes+seen.WrittenBytes > c.bytes || seen.ReadCalls+seen.WriteCalls > c.calls {
				t.Errorf("with %+v the kernel sees %+v", fix.row, seen)
			}
			failed := slices.ContainsFunc(rejected, func(r record.Rejection) bool { return r.Flag == "" })
			if fix.KeepOpen != (name == "reopening") || failed {
				t.Errorf("the fix is %+v, beside %+v", fix.row, rejected)
			}
		})
	}
}

func TestEveryLeaderHoldsAtEveryDefaultCache(t *testing.T) {
	s := typical(t, asked("netcdf", "f4", "120,180,360", "1,180,360", "gzip:1", "1,:,: count=30", ":,1,1 count=4"))
	field, _ := drawn(t, s)
	forecaster := must(s.newForecaster())
	for _, e := range field {
		if e.row.Role != contest.Leader {
			continue
		}
		if err := forecaster.addGains(&e.row, e.Layout); err != nil {
			t.Fatal(err)
		}
		harmed := slices.ContainsFunc(e.row.OtherReaders, func(g record.ReaderGain) bool { return g.Speedup < search.Harmless })
		if len(e.row.OtherReaders) != len(s.Library.Others()) || harmed || e.row.FileAlone < search.Harmless || e.row.IfReopened == 0 {
			t.Errorf("a leader is %+v", e.row)
		}
	}
	best := fastest(t, field, record.Rechunk)
	if best.Cache != (price.Cache{Bytes: 16 * units.MiB, Slots: 4133}) || best.Seconds*2 > field[0].Seconds {
		t.Errorf("the best at the default cache is %+v", best)
	}
}

func TestOtherVersionsCountOnlyIfTheyMayBeTheReader(t *testing.T) {
	s := tuner{Request: asked("netcdf:4.9.3", "f4", "9", "3", "none")}
	if others := s.otherReaders(); others != nil {
		t.Errorf("beside a named version there are %v", others)
	}
	s.Library = reader.Library{Name: reader.NetCDF}
	s.Options = hdf5io.Options{CacheBytes: 1, CacheSlots: 1}
	if others := s.otherReaders(); others != nil {
		t.Errorf("beside a named cache there are %v", others)
	}
}

func TestH5pysChunkGetsBothCaches(t *testing.T) {
	field, _ := drawn(t, typical(t, asked("hdf5:1.10", "f4", "64,180,360", "64,4,4", "gzip:1", "1,:,: count=16")))
	plain, tuned := fastest(t, field, record.H5py), fastest(t, field, record.H5pyAndCache)
	if !plain.row.DefaultCache || tuned.Cache.Bytes <= plain.Cache.Bytes || !price.Same(plain.Layout, tuned.Layout) {
		t.Errorf("h5py's rows are %+v and %+v", plain.row, tuned.row)
	}
}

func TestLimitsAreNamedAndEachPipelineIsEntered(t *testing.T) {
	q := asked("hdf5:1.10", "f4", "200,90,180", "1,90,180", "gzip:1", ":,1,1 walk=random count=5")
	q.Pipelines = [][]storage.Filter{nil, {{ID: storage.Shuffle}}}
	q.Growth = 0.01
	q.CacheBytes = 2 * units.MiB
	s := typical(t, q)
	s.prices = s.prices.With(q.Pipelines[1], price.Pipeline{Prices: model.Typical, Compression: model.Compression{Data: 1}})
	field, rejected := drawn(t, s)
	if len(rejected) != 2 || rejected[0].Flag != "--max-cache" || rejected[1].Flag != "--max-growth" {
		t.Fatalf("the rejections are %+v", rejected)
	}
	if !strings.Contains(rejected[0].Reason, "--max-cache 14M") || !strings.Contains(rejected[1].Reason, "limit is 1%") {
		t.Errorf("the rejections are %+v", rejected)
	}
	for _, filters := range []string{"none", "shuffle"} {
		if !slices.ContainsFunc(field, func(e proposal) bool { return e.alwaysFinalist && !e.optional && e.row.Filters.String() == filters }) {
			t.Errorf("%s is not sure of a row: %+v", filters, field)
		}
	}
}

func TestDroppingGoodFiltersIsNoRefusedWinner(t *testing.T) {
	_, rejected := drawn(t, typical(t, asked("hdf5:1.10", "f4", "8,128,128", "1,128,128", "gzip:1", "1,:,:")))
	if len(rejected) > 0 {
		t.Errorf("the rejections are %+v", rejected)
	}
}

func TestRejections(t *testing.T) {
	r := rejections{limits: Limits{Growth: 0.5}, lossy: must(storage.ParseFilters("scaleoffset:0:2"))}
	for _, chunk := range []int64{1, 1, 2, 3} {
		r.failed(storage.Dataset{Chunk: []int64{chunk}}, errors.New("no"))
	}
	doubles := search.Breach{Limit: search.FileGrowth, Amount: 2}
	r.byModel(search.Ranked{Candidate: price.Candidate{Cost: price.Cost{Seconds: 1}}, Breach: doubles}, 9)
	for _, filters := range []string{"gzip:1", "gzip:1", "gzip:2"} {
		r.byTrial(contest.Refusal{Finalist: contest.Finalist{Row: record.Candidate{Layout: storage.Layout{Filters: presenttest.Pipeline(filters)}}}, Breach: doubles})
	}
	if len(r.list) != 3 || r.list[0].Alike != 2 || r.list[1].Filters.String() != "gzip:1" || r.list[2].Filters.String() != "gzip:2" {
		t.Fatalf("the rejections are %+v", r.list)
	}
	for _, want := range []string{"grow by 100%", "--max-growth 110%", "lossless", "--filter scaleoffset"} {
		if !strings.Contains(r.list[1].Reason, want) {
			t.Errorf("%q lacks %q", r.list[1].Reason, want)
		}
	}
}

func TestChoosePipelines(t *testing.T) {
	stored := func(id int, values ...uint32) []storage.Filter {
		return []storage.Filter{{ID: id, Params: values, Stored: true}}
	}
	for name, c := range map[string]struct {
		stored                       []storage.Filter
		named, current, new, warning string
	}{
		"stored values":     {stored(storage.Bitshuffle, 0, 3, 2, 0, 2), "", "32008:0:2", "32008:0:2", ""},
		"lossy":             {must(lossyAsStored()), "", "scaleoffset:0:2", "shuffle,gzip:4", "lossy"},
		"lossy, as named":   {must(lossyAsStored()), "scaleoffset:0:2", "scaleoffset:0:2", "scaleoffset:0:2", "scaleoffset"},
		"unknown, as named": {stored(40000, 7, 7, 1), "40000:1", "40000:1", "40000:1", ""},
		"unknown, replaced": {stored(40000, 7, 7, 1), "gzip:1", "40000:7:7:1", "gzip:1", "may behave differently"},
	} {
		var named [][]storage.Filter
		if c.named != "" {
			named = append(named, must(storage.ParseFilters(c.named)))
		}
		is := func(got []storage.Filter, want string) bool {
			return storage.FormatFilters(got) == storage.FormatFilters(must(storage.ParseFilters(want)))
		}
		p, err := choosePipelines(c.stored, named)
		if err != nil || !is(p.current, c.current) || !is(p.new[0], c.new) || p.lossless != (name == "lossy") {
			t.Errorf("%s: the pipelines are %+v, %v", name, p, err)
		}
		if !strings.Contains(strings.Join(p.warnings, " "), c.warning) {
			t.Errorf("%s: the warnings are %q", name, p.warnings)
		}
	}
	if _, err := choosePipelines(stored(40000, 7), nil); err == nil || !strings.Contains(err.Error(), "gzip") {
		t.Errorf("an unknown filter gives %v", err)
	}
}

// lossyAsStored keeps two decimals.
func lossyAsStored() ([]storage.Filter, error) {
	filters, err := storage.ParseFilters("scaleoffset:0:2")
	filters[0].Stored = true
	return filters, err
}

func TestASpentBudgetStillGivesSeveralRepeats(t *testing.T) {
	b := budget{began: time.Now().Add(-time.Hour), seconds: 2}
	if got := b.repeats(1); got != contest.LeastRepeats {
		t.Errorf("there are %d repeats", got)
	}
}

// The library refuses a chunk that is longer than a fixed axis.
func TestAnEntrantThatFailsIsReportedAndTheOthersGoOn(t *testing.T) {
	q := asked("hdf5:1.10", "f4", "16,16", "1,16", "none", ":,1 count=2")
	s := typical(t, q)
	rec := &record.Record{Section: &record.Tuning{Explanation: record.Explanation{Patterns: []record.Pattern{{Weight: 1}}}}}
	s.sample = must(takeSample(t.Context(), rec, q, source.Survey{}, s.budget.sampleLimits()))
	field, _ := drawn(t, s)
	broken := field[0]
	broken.row.Role = contest.Leader
	broken.Layout.Chunk = []int64{32, 32}

	var rejected rejections
	rows, err := s.evaluate(t.Context(), newRunner(t, t.TempDir()), rec, slices.Insert(field, 1, broken), &rejected)
	if err != nil || len(rows) < len(field) || len(rejected.list) == 0 || rejected.list[0].Chunk.String() != "32,32" {
		t.Errorf("the rows are %+v, %v, beside %+v", rows, err, rejected.list)
	}
}
