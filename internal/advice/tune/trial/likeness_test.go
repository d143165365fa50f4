package trial

import (
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func planOf(t *testing.T, p Planner, limits Limits) Trial {
	t.Helper()
	trial, err := p.Plan(price.Option{Layout: p.Workload[0].Sequence.Dataset(), Cache: roomy}, limits)
	if err != nil {
		t.Fatal(err)
	}
	return trial
}

func TestAWriteFinishesItsChunks(t *testing.T) {
	d := rows
	d.Chunk = []int64{16, 64}
	d.Filters = gzip
	slow := table.With(gzip, price.Pipeline{Prices: model.Prices{model.Deflations: 1, model.Transfers: 0.001}})
	for _, text := range []string{":,:", "1,:", "1,8 walk=chunks", ":,1", "1,: batch=3"} {
		for _, seconds := range []float64{0.001, 0.5, 5} {
			p := plannerOf(model.Access{Sequence: patterned(t, d, plan.Write, text), Weight: 1})
			p.Prices = slow
			trial := planOf(t, p, Limits{seconds, seconds, ample})
			part := trial.Parts[0]
			written := part.Sequence.Totals().WrittenBytes
			unfinished := part.cost[model.DeflatedBytes] - float64(written)
			if !slices.Equal(trial.Dataset.Chunk, d.Chunk) || unfinished != 0 || written == d.Bytes() {
				t.Errorf("'%s' in %v s becomes '%s' on %v, which leaves %v B of fill value",
					text, seconds, part.Sequence, trial.Dataset, unfinished)
			}
		}
	}
}

func TestAChunkIsCutToTheValuesAtHand(t *testing.T) {
	d := rows
	d.Filters = gzip
	p := plannerOf(model.Access{Sequence: patterned(t, d, plan.Read, "1,:"), Weight: 1})
	p.RealValues = false
	if trial := planOf(t, p, Limits{ample, ample, ample}); !trial.Copy || trial.Measures(0) {
		t.Errorf("a copy with other values passes for the real thing: %+v", trial)
	}
	p.Fills = func(chunk []int64) bool { return chunk[1] <= 64 }
	if trial := planOf(t, p, Limits{ample, ample, ample}); trial.Dataset.Chunk[1] != 64 {
		t.Errorf("with 64 values the chunk is %v", trial.Dataset.Chunk)
	}
}

func TestATrialHoldsTheChunksThatTheFileDoes(t *testing.T) {
	written := coverage.Of(rows, []int64{8, 9, 10, 11, 12, 13, 14, 15, 40})
	for _, c := range []struct {
		chunk   []int64
		pattern string
		room    float64
		want    string // shape, stored chunks, and whether it measures
	}{
		{rows.Chunk, "1,:", ample, "[64 256] [8 9 10 11 12 13 14 15 40] true"},
		{[]int64{16, 128}, "1,:", ample, "[64 256] [0 1 4 5] true"},
		{rows.Chunk, "4,: at=6,0 count=1", 5, "[64 256] [8 9 10 11] false"},
		{rows.Chunk, ":,1 count=1", 5, "[4 256] [] false"},
	} {
		d := rows
		d.Chunk = c.chunk
		p := plannerOf(model.Access{Sequence: patterned(t, d, plan.Read, c.pattern), Weight: 1})
		p.Prices = table.Holding(written)
		trial := planOf(t, p, Limits{c.room, ample, ample})
		if got := fmt.Sprint(trial.Dataset.Shape, trial.Chunks, trial.Measures(0)); got != c.want {
			t.Errorf("'%s' on chunk %v: the trial is %s, want %s", c.pattern, c.chunk, got, c.want)
		}
	}
}

func TestAnExcerptOfASweepIsFromAllAlongIt(t *testing.T) {
	tall := rows
	tall.Chunk = []int64{4, 256}
	for _, c := range []struct {
		d         storage.Dataset
		transfers int64
		want      []int64
	}{
		{rows, 4, []int64{7, 23, 39, 55}},
		{tall, 8, []int64{12, 13, 14, 15, 44, 45, 46, 47}},
		{tall, 3, []int64{0, 1, 2}},
	} {
		s, err := plan.Excerpt(patterned(t, c.d, plan.Read, "1,:"), c.transfers)
		if err != nil {
			t.Fatal(err)
		}
		var got []int64
		for op := range plan.Ops(s) {
			got = append(got, op.Boxes[0].Start[0])
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%d transfers on chunk %v read the rows %v, want %v", c.transfers, c.d.Chunk, got, c.want)
		}
	}
}

func TestAPatternThatComesBackKeepsSeveralTransfers(t *testing.T) {
	trial := planned(t, patterned(t, rows, plan.Read, ":,1 count=20"), roomy, Limits{ample, 70, ample})
	if got := trial.Parts[0].Sequence.Totals().Transfers(); got < 4 || trial.Dataset.Shape[0] == 64 {
		t.Errorf("the trial has %d transfers on %v", got, trial.Dataset.Shape)
	}
}

func TestOptionsSurviveTheCut(t *testing.T) {
	d := rows
	d.Type = storage.Type{Class: storage.Opaque, Size: 4}
	d.Fields = []storage.Field{{Name: "x", Type: storage.Type{Class: storage.Int, Size: 2}}}
	for _, limits := range []Limits{{ample, 16, ample}, {5, ample, ample}} {
		cut := func(kind plan.Kind, text string) plan.Totals {
			return planned(t, patterned(t, d, kind, text), roomy, limits).Parts[0].Sequence.Totals()
		}
		got := cut(plan.Read, "1,: walk=random count=80 batch=8")
		if got.MostBoxes != 8 || got.ReadBytes != got.Reads<<13 {
			t.Errorf("batches of 8 become %+v", got)
		}
		if got := cut(plan.Read, "1,: field=x"); got.FieldReads != got.Reads || got.Reads == 64 {
			t.Errorf("reads of a field become %+v", got)
		}
		if got := cut(plan.Write, "1,: flush"); got.Flushes != got.Writes || got.Writes == 64 {
			t.Errorf("writes with a flush become %+v", got)
		}
	}
}

func TestTheErrorGrowsWithUntriedWorkAndWithTheDisk(t *testing.T) {
	prices := model.Prices{model.Visits: 1, model.Seeks: 2}
	trial := Trial{Parts: []Part{{cost: model.Cost{model.Visits: 4}}}}
	for seeks, want := range map[float64]float64{0: 0.25, 50: 1} {
		if got := trial.Error(0, prices, model.Cost{model.Visits: 100, model.Seeks: seeks}); math.Abs(got-want) > 1e-9 {
			t.Errorf("with %v seeks the error is %v, want %v", seeks, got, want)
		}
	}
}
