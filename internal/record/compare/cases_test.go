package compare

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func twoWorkers() *record.Record {
	rec := synthetic(rand.New(rand.NewPCG(1, 2)), 1, 6, 0.01, 1)
	rec.Section = &record.Run{Decompose: "block"}
	rec.Cases[0].Workers = 2
	return rec
}

func TestOnlyLikePhasesArePaired(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*record.Record, *record.Case)
		pairs  int
	}{
		"nothing":    {func(*record.Record, *record.Case) {}, 1},
		"settings":   {func(_ *record.Record, c *record.Case) { c.Settings = map[string]string{"chunk-cache": "8M"} }, 1},
		"no section": {func(r *record.Record, _ *record.Case) { r.Section = nil }, 1},
		"chunk":      {func(_ *record.Record, c *record.Case) { c.Chunk = record.Extents{4} }, 0},
		"shared":     {func(_ *record.Record, c *record.Case) { c.Shared = true }, 0},
		"page cache": {func(_ *record.Record, c *record.Case) { c.Phases[0].PageCache = record.Warm }, 1},
		"sync":       {func(r *record.Record, _ *record.Case) { r.Method.Sync = true }, 0},
		"sync each":  {func(r *record.Record, _ *record.Case) { r.Method.SyncEach = true }, 0},
		"duration":   {func(r *record.Record, _ *record.Case) { r.Method.DurationSeconds = 1 }, 0},
		"cyclic":     {func(r *record.Record, _ *record.Case) { r.Section = &record.Run{Decompose: "cyclic"} }, 0},
		"h5perf":     {func(r *record.Record, _ *record.Case) { r.Section = &record.H5perf{} }, 0},
	} {
		after := twoWorkers()
		test.change(after, &after.Cases[0])
		c := compared(t, twoWorkers(), after)
		if len(c.Pairs) != test.pairs || len(c.OnlyOld) != 1-test.pairs || len(c.OnlyNew) != 1-test.pairs {
			t.Errorf("with %s changed: %+v", name, c)
		}
	}
}

func TestEqualPhasesArePairedInOrder(t *testing.T) {
	rec := synthetic(rand.New(rand.NewPCG(1, 2)), 2, 6, 0.01, 5)
	rec.Cases[1].Backend = rec.Cases[0].Backend
	c := compared(t, rec, rec)
	if len(c.Pairs) != 2 || c.Pairs[0].Change != 0 || c.Pairs[1].Change != 0 {
		t.Errorf("the pairs are %+v", c.Pairs)
	}
}

func TestDifferencesNameTheEnvironmentAndTheCasesSettings(t *testing.T) {
	before, after := twoWorkers(), twoWorkers()
	after.Environment.HDF5 = "2.0.0"
	after.Cases[0].Settings = map[string]string{"chunk-cache": "8M"}
	want := []Difference{{"HDF5", "", "2.0.0"}, {"chunk-cache", "", "8M"}}
	if got := compared(t, before, after).Differences; !slices.Equal(got, want) {
		t.Errorf("the differences are %v", got)
	}
}

func TestEffectiveBandwidthsArePairedByFigure(t *testing.T) {
	beff := func(lmax int64, slowdown float64) *record.Record {
		rec := synthetic(rand.New(rand.NewPCG(1, 2)), 1, 8, 0.01, slowdown)
		rec.Complete = true
		rec.Section = &record.Beff{Lmax: lmax, Sizes: []int64{1}, Patterns: make([]record.BeffPattern, 1), Methods: []string{"posix"}}
		return rec
	}
	c := compared(t, beff(1024, 1), beff(1024, 4))
	if len(c.Slower(0.5)) != 2 || c.Pairs[1].Case != "posix" || math.Abs(c.Pairs[0].Change+0.75) > 1e-9 {
		t.Errorf("the pairs are %+v", c.Pairs)
	}
	for want, other := range map[string]*record.Record{"--max-size 1K": beff(2048, 1), "only with another": twoWorkers()} {
		if _, err := Records(beff(1024, 1), other, record.DefaultMargin); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSettingsAreThoseThatApplied(t *testing.T) {
	method := record.Method{PageCache: record.Cold, Repeats: 3, Seed: 7, Sync: true, Margin: 0.07}
	limits := record.Limits{BudgetSeconds: 90.1, CacheBytes: 1 << 20, ScratchBytes: 1000, Growth: 0.5}
	for want, rec := range map[string]record.Record{
		"page-cache=cold repeat=3 seed=7 sync=true verify=false margin=7%": {Method: method},
		"decompose=block rank-shape=4,8":                                   {Section: &record.Run{Decompose: "block", RankShape: record.Extents{4, 8}}},
		"file=a.nc dataset=/t":                                             {Input: record.Input{File: "a.nc", Dataset: "/t"}, Section: &record.Explanation{}},
		"budget=1m30.1s max-cache=1M max-scratch=1000 max-growth=50%":      {Section: &record.Tuning{Limits: limits}},
		"budget=5s max-scratch=1G":                                         {Section: &record.Beff{BudgetSeconds: 5, ScratchBytes: 1 << 30}},
		"count=9 size=0":                                                   {Section: &record.Meta{Count: 9}},
	} {
		settings := map[string]string{}
		for setting := range strings.FieldsSeq(want) {
			name, value, _ := strings.Cut(setting, "=")
			settings[name] = value
		}
		if got := settingsOf(&rec); !maps.Equal(got, settings) {
			t.Errorf("got %v, want %s", got, want)
		}
	}
}

func TestWhatTheStorageDecidesIsPairedAndStated(t *testing.T) {
	for probed, want := range map[bool]int{true: 1, false: 0} {
		side := func(length int64, pageCache, queue string) *record.Record {
			rec := twoWorkers()
			rec.Section = &record.Run{Probed: probed}
			c := &rec.Cases[0]
			c.Shape, c.Phases[0].PageCache, c.Phases[0].Queue = record.Extents{length}, pageCache, queue
			return rec
		}
		pairs := compared(t, side(8, record.Cold, record.Ring), side(16, record.Warm, record.Threads)).Pairs
		if len(pairs) != want || probed && pairs[0].Differs != "page cache cold -> warm; queue io_uring -> threads; shape 8 -> 16" {
			t.Errorf("probed %v: %+v", probed, pairs)
		}
	}
}
