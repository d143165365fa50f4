package plan_test

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "1000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

var int16Type = storage.Type{Class: storage.Int, Size: 2}

func perAxis(t *rapid.T, label string, shape []int64, limits func(size int64) (int64, int64)) []int64 {
	values := make([]int64, len(shape))
	for a, size := range shape {
		values[a] = rapid.Int64Range(limits(size)).Draw(t, label)
	}
	return values
}

func maybe(t *rapid.T, values []int64) []int64 {
	if rapid.Bool().Draw(t, "given") {
		return values
	}
	return nil
}

func drawDataset(t *rapid.T) storage.Dataset {
	shape := rapid.SliceOfN(rapid.Int64Range(1, 9), 1, 4).Draw(t, "shape")
	chunk := perAxis(t, "chunk", shape, func(n int64) (int64, int64) { return 1, n })
	return storage.Dataset{Shape: shape, Type: int16Type, Chunk: maybe(t, chunk)}
}

func drawPattern(t *rapid.T, shape []int64, walks ...plan.Walk) plan.Pattern {
	axes := []int64{1, 2, 3, 4}[:len(shape)]
	return plan.Pattern{
		Box:    perAxis(t, "box", shape, func(n int64) (int64, int64) { return 0, n + 1 }),
		Walk:   rapid.SampledFrom(walks).Draw(t, "walk"),
		Order:  maybe(t, rapid.Permutation(axes).Draw(t, "order")),
		Stride: maybe(t, perAxis(t, "stride", shape, func(int64) (int64, int64) { return 1, 4 })),
		Step:   maybe(t, perAxis(t, "step", shape, func(int64) (int64, int64) { return 1, 5 })),
		At:     maybe(t, perAxis(t, "at", shape, func(n int64) (int64, int64) { return 0, n - 1 })),
		Count:  rapid.SampledFrom([]int64{0, 0, 1, 5, 23, 150}).Draw(t, "count"),
	}
}

// cartesian returns every combination of one value per axis, the last axis fastest.
func cartesian(axes [][]int64) [][]int64 {
	points := [][]int64{{}}
	for _, values := range axes {
		var longer [][]int64
		for _, point := range points {
			for _, v := range values {
				longer = append(longer, append(slices.Clone(point), v))
			}
		}
		points = longer
	}
	return points
}

func progression(from, below, step int64) (values []int64) {
	for v := from; v < below; v += step {
		values = append(values, v)
	}
	return values
}

func points(s storage.Selection) [][]int64 {
	axes := make([][]int64, len(s.Start))
	for a := range axes {
		for i := range s.Count[a] {
			first := s.Start[a] + i*s.Stride[a]
			axes[a] = append(axes[a], progression(first, first+s.Block[a], 1)...)
		}
	}
	return cartesian(axes)
}

func valueOr(values []int64, a int, otherwise int64) int64 {
	if values == nil || values[a] == 0 {
		return otherwise
	}
	return values[a]
}

// reference lists the elements of each box of a sweep, by enumerating and sorting.
func reference(d storage.Dataset, p plan.Pattern) (boxes [][][]int64) {
	rank := len(d.Shape)
	starts := make([][]int64, rank)
	for a, size := range d.Shape {
		starts[a] = progression(valueOr(p.At, a, 0), size, valueOr(p.Step, a, valueOr(p.Box, a, size)))
	}
	key := func(corner []int64) (key []int64) {
		var chunks []int64
		for speed := rank - 1; speed >= 0; speed-- {
			a := valueOr(p.Order, speed, int64(rank-speed)) - 1
			key = append(key, corner[a])
			if p.Walk == plan.Chunks && d.Chunk != nil {
				chunks = append(chunks, corner[a]/d.Chunk[a])
			}
		}
		return append(chunks, key...)
	}
	corners := cartesian(starts)
	slices.SortFunc(corners, func(x, y []int64) int { return slices.Compare(key(x), key(y)) })
	for i := range cmp.Or(int(p.Count), len(corners)) {
		axes := make([][]int64, rank)
		for a, start := range corners[i%len(corners)] {
			axes[a] = progression(start, min(start+valueOr(p.Box, a, d.Shape[a]), d.Shape[a]), valueOr(p.Stride, a, 1))
		}
		boxes = append(boxes, cartesian(axes))
	}
	return boxes
}

func mustPlan(t interface{ Fatal(...any) }, d storage.Dataset, p plan.Pattern, seed uint64) *plan.Plan {
	steps, err := plan.New(d, p, seed)
	if err != nil {
		t.Fatal(err)
	}
	return steps
}

func TestSweepsMatchBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDataset(t)
		p := drawPattern(t, d.Shape, plan.Sweep, plan.Chunks)
		var got [][][]int64
		for s := range mustPlan(t, d, p, 0).All() {
			got = append(got, points(s))
		}
		if want := reference(d, p); fmt.Sprint(got) != fmt.Sprint(want) {
			t.Fatalf("%q: got %v, want %v", p, got, want)
		}
	})
}

func TestSummariesAgreeWithTheBoxes(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDataset(t)
		steps := mustPlan(t, d, drawPattern(t, d.Shape, plan.Sweep, plan.Chunks, plan.Random), 7)
		var boxes, bytes, largest int64
		owner, overlap := map[string]string{}, false
		for s := range steps.All() {
			size := s.Elements() * d.Type.Size
			if err := d.CheckSlab(&s, int(size)); err != nil {
				t.Fatal(err)
			}
			boxes++
			bytes += size
			largest = max(largest, size)
			for _, point := range points(s) {
				at, corner := fmt.Sprint(point), fmt.Sprint(s.Start)
				overlap = overlap || owner[at] != "" && owner[at] != corner
				owner[at] = corner
			}
		}
		if boxes != steps.Len() || bytes != steps.Bytes() || largest != steps.BoxBytes() {
			t.Fatalf("walked %d boxes, %d bytes, largest %d; told %d, %d, %d",
				boxes, bytes, largest, steps.Len(), steps.Bytes(), steps.BoxBytes())
		}
		if steps.Covers() && int64(len(owner)) != d.Elements() {
			t.Fatalf("Covers holds with %d of %d elements", len(owner), d.Elements())
		}
		if overlap && !steps.Overlaps() {
			t.Fatal("two boxes share an element, and Overlaps denies it")
		}
	})
}

// The property above would accept a Covers that never holds, and an Overlaps that always does.
func TestCoversAndOverlapsAreNotMerelyCautious(t *testing.T) {
	d := storage.Dataset{Shape: []int64{10, 10}, Type: int16Type}
	for text, want := range map[string]struct{ covers, overlaps bool }{
		"3,:":                       {true, false},
		"3,: step=2,1":              {true, true},
		"3,: count=3":               {false, false},
		":,: walk=random":           {true, false},
		"2,: walk=random":           {false, true},
		"2,: walk=random step=2,10": {false, false},
	} {
		steps := mustPlan(t, d, mustParse(t, text), 0)
		if steps.Covers() != want.covers || steps.Overlaps() != want.overlaps {
			t.Errorf("%q: Covers %v and Overlaps %v, want %+v", text, steps.Covers(), steps.Overlaps(), want)
		}
	}
}

func mustParse(t *testing.T, text string) plan.Pattern {
	t.Helper()
	p, err := plan.Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestCutNeverDividesAChunk(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		d := drawDataset(t)
		drawn := drawPattern(t, d.Shape, plan.Sweep, plan.Chunks)
		steps := mustPlan(t, d, plan.Pattern{Box: drawn.Box, Walk: drawn.Walk, Order: drawn.Order}, 0)
		wish := rapid.Int64Range(0, steps.Len()).Draw(t, "wish")
		cut := steps.Cut(wish)
		if cut > wish || d.Chunk == nil && cut != wish {
			t.Fatalf("Cut(%d) = %d", wish, cut)
		}
		if d.Chunk == nil {
			return
		}
		grid, early := plan.NewGrid(d.Shape, d.Chunk), map[string]bool{}
		var s storage.Selection
		for i := range steps.Len() {
			steps.Box(i, &s)
			for piece := range grid.Pieces(s) {
				if chunk := fmt.Sprint(piece.Chunk); i < cut {
					early[chunk] = true
				} else if early[chunk] {
					t.Fatalf("chunk %s is on both sides of box %d", chunk, cut)
				}
			}
		}
	})
}

func TestCutStaysClose(t *testing.T) {
	d := storage.Dataset{Shape: []int64{64, 64}, Type: int16Type, Chunk: []int64{16, 16}}
	for text, want := range map[string]int64{"1,:": 32, "16,16 count=100": 37, "4,4": 0, "4,4 walk=chunks": 32} {
		if got := mustPlan(t, d, mustParse(t, text), 0).Cut(37); got != want {
			t.Errorf("%q: Cut(37) = %d, want %d", text, got, want)
		}
	}
}

func TestRandomIsSeededAndUniform(t *testing.T) {
	d := storage.Dataset{Shape: []int64{5, 5}, Type: int16Type}
	walk := func(seed uint64) (corners []int64) {
		for s := range mustPlan(t, d, plan.Pattern{Box: []int64{2, 2}, Walk: plan.Random, Count: 16000}, seed).All() {
			corners = append(corners, s.Start[0]*4+s.Start[1])
		}
		return corners
	}
	if !slices.Equal(walk(1), walk(1)) || slices.Equal(walk(1), walk(2)) {
		t.Error("the places must depend on the seed, and on nothing else")
	}
	var hits [16]int
	for _, corner := range walk(1) {
		hits[corner]++
	}
	if slices.Min(hits[:]) < 880 || slices.Max(hits[:]) > 1120 {
		t.Errorf("places are not uniform: %v", hits)
	}
}

func TestHugePlansNeedNoWalk(t *testing.T) {
	d := storage.Dataset{Shape: slices.Repeat([]int64{3}, 32), Type: int16Type, Chunk: slices.Repeat([]int64{2}, 32)}
	steps := mustPlan(t, d, plan.Pattern{Box: slices.Repeat([]int64{1}, 32), Walk: plan.Chunks}, 0)
	var last storage.Selection
	steps.Box(steps.Len()-1, &last)
	if steps.Bytes() != d.Bytes() || !slices.Equal(last.Start, slices.Repeat([]int64{2}, 32)) {
		t.Errorf("%d bytes of %d; the last box is at %v", steps.Bytes(), d.Bytes(), last.Start)
	}
	if allocs := testing.AllocsPerRun(10, func() { steps.Box(12345, &last) }); allocs != 0 {
		t.Errorf("Box allocates %v times", allocs)
	}
}

func TestSequential(t *testing.T) {
	d := storage.Dataset{Shape: []int64{730, 180, 360}, Type: int16Type}
	for bytes, want := range map[int64]string{1: "1,1,1", 100: "1,1,50", 2000: "1,2,:", 1 << 20: "8,:,:", 1 << 30: ":,:,:"} {
		if got := plan.Sequential(d, bytes).String(); got != want {
			t.Errorf("%d bytes: got %s, want %s", bytes, got, want)
		}
	}
}

func TestParseTakesWhatPeopleType(t *testing.T) {
	want := plan.Pattern{Box: []int64{plan.Whole, 1, 2048}, Walk: plan.Random, Stride: []int64{2, 1, 1}, Count: 100, Reopen: true}
	for _, text := range []string{
		":,1,2048 walk=random stride=2,1,1 count=100 reopen",
		"  (:, 1, 2K)  REOPEN Walk = Random, stride=(2, 1, 1) count= 100",
		":x1x2048 stride=2x1x1 walk=random reopen count=100\r\n",
	} {
		got, err := plan.Parse(text)
		if diff := gocmp.Diff(want, got); err != nil || diff != "" {
			t.Errorf("%q: %v\n%s", text, err, diff)
		}
	}
}

func TestBadPatternsNameTheCause(t *testing.T) {
	d := storage.Dataset{Shape: []int64{10, 10}, Type: int16Type}
	for text, want := range map[string]string{
		"":                    "starts with the shape of each selection",
		"0,:":                 "has length 0",
		"1,a":                 "not a whole number",
		"1":                   "rank 1",
		"1,1 stride=2":        "stride has rank 1",
		"1,1 order=1,1":       "not a permutation",
		"1,1 order=0,1":       "not a permutation",
		"1,1 at=10,0":         "outside",
		"1,1 walk=zigzag":     "sweep, chunks, random",
		"1,1 colour=red":      "unknown option",
		"1,1 count=0":         "at least 1",
		"1,1 count=1 count=2": "twice",
		"1,1 weight=nan":      "above 0",
		":,: count=8000000T":  "4 EiB",
		"1,1 step=0,1":        "at least 1",
	} {
		p, err := plan.Parse(text)
		if err == nil {
			_, err = plan.New(d, p, 0)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, want %q", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{
		"1,:,: walk=chunks order=1,2,3",
		"(:, 1, 1) walk=random count=9 reopen weight=0.5",
		"4x4x4 stride=2,2,2 step=1,9,9 at=1,2,3",
		"9999999T,1,1 step=8000000T,1,1",
	} {
		f.Add(seed)
	}
	d := storage.Dataset{Shape: []int64{7, 8, 9}, Type: int16Type, Chunk: []int64{2, 3, 4}}
	f.Fuzz(func(t *testing.T, text string) {
		p, err := plan.Parse(text)
		if err != nil {
			return
		}
		if again, err := plan.Parse(p.String()); err != nil || !gocmp.Equal(p, again) {
			t.Fatalf("%q prints as %q, which reads as %v, %v", text, p, again, err)
		}
		if steps, err := plan.New(d, p, 0); err == nil {
			var s storage.Selection
			steps.Box(steps.Len()-1, &s)
			if err := d.CheckSlab(&s, int(2*s.Elements())); err != nil || steps.Bytes() < steps.Len() {
				t.Fatalf("%q: %v, %d bytes", text, err, steps.Bytes())
			}
		}
	})
}
