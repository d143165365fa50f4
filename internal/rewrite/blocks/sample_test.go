package blocks

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func sampleOf(t *testing.T, job Job) (Plan, *Sample) {
	t.Helper()
	job.ElementBytes = 4
	job.SourceCopies = 2
	job.TargetCopies = 2
	plan, err := Make(job)
	if err != nil {
		t.Fatal(err)
	}
	return plan, plan.Sample(job.Source != nil, plan.WrittenBytes())
}

func TestASampleIsCheapAndCoversTheDataset(t *testing.T) {
	maps := []int64{1, 180, 360}
	for _, c := range []struct {
		steps          int64
		source, target []int64
		arrays         int
		ahead          bool
	}{
		{4, maps, []int64{4, 12, 12}, 0, false},
		{8, maps, []int64{8, 180, 360}, 0, false},
		{2000, maps, maps, 15, true},
		{2000, nil, []int64{250, 12, 12}, 28, true},
		{2000, maps, []int64{250, 12, 12}, 28, false},
	} {
		shape := []int64{c.steps, 180, 360}
		_, s := sampleOf(t, Job{Shape: shape, Source: c.source, Target: c.target, MemoryBytes: units.GiB, Threads: 2})
		if s == nil || c.arrays == 0 {
			if s != nil || c.arrays != 0 {
				t.Errorf("%v: the sample is %v", c, s)
			}
			continue
		}
		eighths := map[int64]bool{}
		for _, origin := range s.origins {
			eighths[origin[0]*8/c.steps] = true
		}
		if len(s.origins) != c.arrays || (s.Ahead != nil) != c.ahead || len(eighths) != 8 {
			t.Errorf("%v: %d arrays in %d eighths, and %d cells ahead", c, len(s.origins), len(eighths), len(s.Ahead))
		}
	}
}

func TestEveryPlanHasTheSameSampleAndReadsItInTime(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	chunk := func() []int64 {
		return []int64{1 + random.Int64N(40), 4 + random.Int64N(40), 4 + random.Int64N(40)}
	}
	inRegions := 0
	for round := range 60 {
		job := Job{Shape: []int64{300, 100, 110}, Source: chunk(), Target: chunk()}
		switch round % 3 {
		case 1:
			job.Source = nil
		case 2:
			var stored Some
			for cell := range (Grid{job.Shape, job.Source}).Cells() {
				if random.IntN(3) == 0 {
					stored = append(stored, cell)
				}
			}
			job.Stored = stored
		}
		var first *Sample
		for i, memory := range []int64{units.GiB, 8 * units.MiB, 2 * units.MiB} {
			job.MemoryBytes = memory
			job.Threads = 3 - i
			plan, s := sampleOf(t, job)
			if i == 0 {
				first = s
			}
			if !reflect.DeepEqual(s, first) {
				t.Fatalf("%+v has another sample", job)
			}
			if s != nil && s.Ahead == nil && plan.Passes == 1 {
				inRegions++
				checkReadInTime(t, plan, s)
			}
		}
	}
	if inRegions == 0 {
		t.Error("no sample was taken region by region")
	}
}

// checkReadInTime fails if a cell adds to an array after a block has been written that may depend on that array.
func checkReadInTime(t *testing.T, plan Plan, s *Sample) {
	t.Helper()
	decided := int64(-1)
	for step := range plan.Steps() {
		for i := range step.Sources.Len() {
			if slices.ContainsFunc(s.arraysIn[step.Sources.At(i)], func(array int) bool { return s.RegionOf[array] <= decided }) {
				t.Fatalf("from %v to %v, block %d comes too late", plan.Source.Cell, plan.Target.Cell, step.Block)
			}
		}
		decided = s.LastRegion(step.Box)
	}
}
