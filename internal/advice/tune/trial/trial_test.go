package trial

import (
	"fmt"
	"math"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

var (
	gzip    = []storage.Filter{{ID: storage.Gzip}}
	element = storage.Type{Class: storage.Float, Size: 4}
	// rows has 64 chunks of 1 KiB.
	rows  = storage.Dataset{Name: "/a/b", Shape: []int64{64, 256}, Chunk: []int64{1, 256}, Type: element}
	roomy = price.Cache{Bytes: 1 << 20, Slots: 521}

	// In table a chunk takes a second to visit, and about as long to build.
	table = price.NewTable(model.Setup{}).
		With(nil, price.Pipeline{Prices: model.Prices{model.Visits: 1}}).
		With(gzip, price.Pipeline{Prices: model.Prices{model.Visits: 1}, Compression: model.Compression{Data: 0.5}})
)

const ample = 1e9

func patterned(t *testing.T, d storage.Dataset, kind plan.Kind, text string) plan.Sequence {
	t.Helper()
	pattern, err := plan.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	s, err := plan.Apply(d, pattern, kind, 1)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// onRows transfers so many whole rows.
func onRows(kind plan.Kind, first, count int64) plan.Op {
	return plan.Op{Kind: kind, Boxes: []storage.Selection{storage.Box([]int64{first, 0}, []int64{count, 256})}}
}

func listed(t *testing.T, ops ...plan.Op) plan.Sequence {
	t.Helper()
	s, err := plan.NewList(rows, "list", ops)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func plannerOf(workload ...model.Access) Planner {
	always := func([]int64) bool { return true }
	return Planner{Prices: table, Workload: workload, Effort: price.Quick, Fills: always, RealValues: true}
}

func planned(t *testing.T, s plan.Sequence, cache price.Cache, limits Limits) Trial {
	t.Helper()
	planner := plannerOf(model.Access{Sequence: s, Weight: 1})
	trial, err := planner.Plan(price.Option{Layout: s.Dataset(), Cache: cache}, limits)
	if err != nil {
		t.Fatal(err)
	}
	if on := trial.Parts[0].Sequence.Dataset(); fmt.Sprint(on) != fmt.Sprint(trial.Dataset) || on.Name != "" {
		t.Errorf("the trial is of %+v, and its part is on %+v", trial.Dataset, on)
	}
	return trial
}

func TestPlan(t *testing.T) {
	read := func(text string) plan.Sequence { return patterned(t, rows, plan.Read, text) }
	write := func(text string) plan.Sequence { return patterned(t, rows, plan.Write, text) }
	contiguous, growing := rows, rows
	contiguous.Chunk = nil
	growing.Extendable = true
	ofGrowing := patterned(t, growing, plan.Read, "1,: count=2")
	unequal := listed(t, onRows(plan.Read, 3, 1), onRows(plan.Read, 40, 4), onRows(plan.Read, 10, 2))
	mixed := listed(t, onRows(plan.Read, 3, 1), onRows(plan.Write, 40, 4))
	emptyFirst := listed(t, onRows(plan.Read, 0, 0), onRows(plan.Read, 0, 4), onRows(plan.Read, 9, 1))
	for name, c := range map[string]struct {
		sequence plan.Sequence
		limits   Limits
		want     string // shape, chunk, stored chunks, transfers, and whether it is whole
	}{
		"everything fits":        {read("1,:"), Limits{ample, ample, ample}, "[64 256] [1 256] [] 64 true"},
		"fewer boxes":            {read("1,:"), Limits{ample, 16, ample}, "[64 256] [1 256] [] 16 false"},
		"touched and near them":  {read("1,: at=5,0 count=3"), Limits{10, ample, ample}, "[64 256] [1 256] [2 3 4 5 6 7 8 9 10] 3 true"},
		"of a growing dataset":   {ofGrowing, Limits{5, ample, ample}, "[64 256] [1 256] [0 1 2 3] 2 true"},
		"little time to build":   {read("1,:"), Limits{20, ample, ample}, "[16 256] [1 256] [] 16 false"},
		"little space":           {read("1,:"), Limits{ample, ample, 10000}, "[8 256] [1 256] [] 8 false"},
		"one box is too slow":    {read(":,1 count=1"), Limits{ample, 5, ample}, "[8 256] [1 256] [] 1 false"},
		"a random walk goes on":  {read("1,: walk=random count=500"), Limits{5, ample, ample}, "[4 256] [1 256] [] 500 false"},
		"a slow chunk is kept":   {read("1,:"), Limits{0.5, ample, ample}, "[1 256] [1 256] [] 1 false"},
		"a huge chunk is cut":    {read("1,:"), Limits{ample, ample, 600}, "[1 128] [1 128] [] 1 false"},
		"a write stores all":     {write("1,: count=3"), Limits{10, ample, ample}, "[8 256] [1 256] [] 3 false"},
		"a write fits the space": {write("1,: count=100"), Limits{ample, ample, 80000}, "[64 256] [1 256] [] 70 false"},
		"contiguous":             {patterned(t, contiguous, plan.Read, "1,:"), Limits{ample, ample, 20000}, "[64 64] [] [] 64 false"},
		"a list's chunks":        {unequal, Limits{10, ample, ample}, "[64 256] [1 256] [2 3 4 10 11 40 41 42 43] 3 true"},
		"a list's head":          {unequal, Limits{10, 6, ample}, "[64 256] [1 256] [2 3 4 39 40 41 42 43 44] 2 false"},
		"a head that moves data": {emptyFirst, Limits{ample, 3, ample}, "[64 256] [1 256] [] 2 false"},
		"an update stores all":   {mixed, Limits{10, ample, ample}, "[8 256] [1 256] [] 2 false"},
		"and is filled each run": {mixed, Limits{ample, 12, ample}, "[16 256] [1 256] [] 2 false"},
	} {
		trial := planned(t, c.sequence, roomy, c.limits)
		part := trial.Parts[0]
		got := fmt.Sprint(trial.Dataset.Shape, trial.Dataset.Chunk, trial.Chunks, part.Sequence.Totals().Transfers(), part.Whole)
		if got != c.want {
			t.Errorf("%s: the trial is %s, want %s", name, got, c.want)
		}
		if trial.Chunks != nil && (trial.Dataset.Extendable || math.Abs(trial.BuildSeconds-float64(len(trial.Chunks))) > 0.01) {
			t.Errorf("%s: a trial of some chunks is %+v", name, trial)
		}
	}
}

func TestAccessesShareTheTime(t *testing.T) {
	s := patterned(t, rows, plan.Read, "1,: weight=3 reopen")
	planner := plannerOf(model.Access{Sequence: s, Weight: 3}, model.Access{Sequence: s, Weight: 3})
	trial, err := planner.Plan(price.Option{Layout: rows, Cache: roomy, KeepOpen: true}, Limits{ample, 32, ample})
	if err != nil || len(trial.Parts) != 2 {
		t.Fatal(trial, err)
	}
	for _, part := range trial.Parts {
		if got := part.Sequence.String(); got != "8 stretches of '1,: count=64'" || part.Seconds != 16 {
			t.Errorf("a part is '%s', of %v s", got, part.Seconds)
		}
	}
}

func TestATrialThrashesIfTheWholeDoes(t *testing.T) {
	zipped := rows
	zipped.Filters = gzip
	columns := patterned(t, zipped, plan.Read, ":,1 count=4") // comes back to 64 KiB, and its trial to 16
	for cacheBytes, want := range map[int64]int64{128 << 10: 128 << 10, 32 << 10: 8 << 10, 2 << 10: 1 << 10, 500: 500} {
		trial := planned(t, columns, price.Cache{Bytes: cacheBytes, Slots: 521}, Limits{20, ample, ample})
		if got := trial.Parts[0].Cache; got != (price.Cache{Bytes: want, Slots: 521}) || trial.Dataset.Shape[0] != 16 {
			t.Errorf("a cache of %d B becomes %+v on %v, want %d B", cacheBytes, got, trial.Dataset.Shape, want)
		}
	}
}

func TestScalingUp(t *testing.T) {
	zipped := rows
	zipped.Filters = gzip
	twice := 1 + 32<<10/table.FileBytes(zipped)
	for name, c := range map[string]struct {
		layout   storage.Dataset
		pattern  string
		limits   Limits
		size     float64 // over the model's, when the trial's file is twice what the model expects, but for an index
		measured bool
		scale    float64
		whole    bool
	}{
		"a whole copy":        {rows, "1,:", Limits{ample, ample, ample}, 2, true, 1, true},
		"fewer boxes":         {rows, "1,:", Limits{ample, 16, ample}, 2, true, 4, false},
		"a part, plain":       {rows, "1,:", Limits{10, ample, ample}, 1, false, 8, false},
		"a part, zipped":      {zipped, "1,:", Limits{10, ample, ample}, twice, false, 8, false},
		"some chunks, zipped": {zipped, "1,: count=6", Limits{10, ample, ample}, twice, false, 1, false},
	} {
		trial := planned(t, patterned(t, c.layout, plan.Read, c.pattern), roomy, c.limits)
		sizes := Sizes{FileBytes: int64(2 * table.FileBytes(trial.Dataset)), SampleBytes: int64(len(trial.SizeSample)) << 10}
		bytes, measured := trial.FileBytes(table, c.layout, sizes)
		if size := float64(bytes) / table.FileBytes(c.layout); math.Abs(size-c.size) > 0.001 || measured != c.measured {
			t.Errorf("%s: the size is %v times the model's, and measured is %v", name, size, measured)
		}
		scale, whole := trial.Scale(0, 64), trial.Measures(0)
		if (trial.Error(0, model.Typical, trial.Parts[0].cost) == 0) != whole || scale != c.scale || whole != c.whole {
			t.Errorf("%s: the scale is %v, and whole is %v", name, scale, whole)
		}
	}
}

func TestAChunkThatIsFarTooSlowToWriteInEachRunIsCut(t *testing.T) {
	const chunkBytes = 16 << 20
	d := storage.Dataset{Shape: []int64{chunkBytes / 4}, Chunk: []int64{chunkBytes / 4}, Type: element, Filters: gzip}
	aSecondAMiB := model.Prices{model.DeflatedBytes: 1.0 / (1 << 20), model.InflatedBytes: 1.0 / (1 << 20)}
	for _, c := range []struct {
		kind       plan.Kind
		runSeconds float64
		wantBytes  int64
	}{
		{plan.Write, 5, chunkBytes},
		{plan.Write, 0.6, 2 << 20},
		{plan.Write, 0.01, linearBytes},
		{plan.Read, 0.6, chunkBytes},
	} {
		planner := plannerOf(model.Access{Sequence: patterned(t, d, c.kind, ":"), Weight: 1})
		planner.Prices = table.With(gzip, price.Pipeline{Prices: aSecondAMiB, Compression: model.Compression{Data: 0.5}})
		trial, err := planner.Plan(price.Option{Layout: d, Cache: roomy}, Limits{ample, c.runSeconds, ample})
		if err != nil || trial.Dataset.ChunkBytes() != c.wantBytes {
			t.Errorf("%+v: the trial's chunk has %d B; the error is %v", c, trial.Dataset.ChunkBytes(), err)
		}
	}
}
