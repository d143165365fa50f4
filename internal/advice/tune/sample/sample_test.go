package sample

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/storage"
)

// maps has 400 steps of 960 bytes.
var maps = storage.Dataset{
	Shape: []int64{400, 12, 20},
	Chunk: []int64{1, 12, 20},
	Type:  storage.Type{Class: storage.Uint, Size: 4},
}

const stepElements = 12 * 20

// numbered is a field in which each written element has its row-major number, counted from 1.
type numbered struct {
	payload.Field
	grain []int64
}

func (n numbered) Grain() []int64 { return n.grain }

// sampled writes the steps [first, end), and samples so many steps' worth of them.
func sampled(t *testing.T, first, end, steps int64) (*Sample, payload.Field) {
	t.Helper()
	block := &payload.Block{Shape: maps.Shape, ElementBytes: 4, Data: make([]byte, maps.Bytes())}
	var stored []int64
	for step := first; step < end; step++ {
		stored = append(stored, step)
		for i := step * stepElements; i < (step+1)*stepElements; i++ {
			binary.LittleEndian.PutUint32(block.Data[4*i:], uint32(i+1))
		}
	}
	limits := Limits{Bytes: steps * maps.ChunkBytes(), Grains: 1000}
	s, err := Take(t.Context(), numbered{block, maps.Chunk}, maps, coverage.Of(maps, stored), limits)
	if err != nil {
		t.Fatal(err)
	}
	if s.Bytes() > limits.Bytes {
		t.Errorf("the sample has %d B, and the limit is %d", s.Bytes(), limits.Bytes)
	}
	return s, block
}

func valuesIn(t *testing.T, field payload.Field, box storage.Selection) []uint32 {
	t.Helper()
	data := make([]byte, 4*box.Elements())
	for i := range data {
		data[i] = 0xff
	}
	values := make([]uint32, box.Elements())
	if err := field.Fill(box, data); err != nil {
		t.Fatal(err)
	}
	if _, err := binary.Decode(data, binary.LittleEndian, values); err != nil {
		t.Fatal(err)
	}
	return values
}

var everything = storage.Box([]int64{0, 0, 0}, maps.Shape)

func TestAWholeSampleGivesTheDatasetsOwnValues(t *testing.T) {
	for _, c := range [][3]int64{{0, 400, 400}, {130, 200, 120}, {390, 400, 30}} {
		s, field := sampled(t, c[0], c[1], c[2])
		for _, chunk := range [][]int64{nil, {400, 5, 3}, {7, 12, 20}} {
			if !s.Whole || !slices.Equal(valuesIn(t, s.InPlace(chunk), everything), valuesIn(t, field, everything)) {
				t.Errorf("steps %d to %d in chunk %v differ, and whole is %v", c[0], c[1], chunk, s.Whole)
			}
		}
	}
}

func TestNoValueRepeatsInAChunk(t *testing.T) {
	s, _ := sampled(t, 0, 400, 40)
	for _, chunk := range [][]int64{{400, 1, 1}, {400, 4, 4}, {33, 7, 11}, {1, 12, 20}, {30, 12, 20}} {
		d := storage.Dataset{Shape: maps.Shape, Chunk: chunk}
		if !s.Fills(chunk) {
			t.Errorf("the sample does not fill the chunk %v", chunk)
		}
		for _, field := range []payload.Field{s.InPlace(chunk), s.Spread(d)} {
			for number := range int64(model.ChunkCount(d)) {
				values := slices.Sorted(slices.Values(valuesIn(t, field, d.ChunkGrid().Box(number))))
				if count := len(values); values[0] == 0 || len(slices.Compact(values)) != count {
					t.Fatalf("chunk %d of shape %v has values that repeat, or none", number, chunk)
				}
			}
		}
	}
	if s.Whole || s.Fills([]int64{400, 6, 6}) {
		t.Error("a tenth of the data passes for more")
	}
}

func TestValuesDoNotDependOnTheBox(t *testing.T) {
	s, _ := sampled(t, 100, 300, 40)
	d := storage.Dataset{Shape: maps.Shape, Chunk: []int64{64, 5, 3}}
	for _, field := range []payload.Field{s.InPlace(d.Chunk), s.Spread(d)} {
		var steps []uint32
		for step := range maps.Shape[0] {
			steps = append(steps, valuesIn(t, field, maps.ChunkGrid().Box(step))...)
		}
		if !slices.Equal(steps, valuesIn(t, field, everything)) {
			t.Errorf("%s differs when it is taken step by step", field)
		}
	}
}

func TestTrialsAreFromAllOverTheWrittenPart(t *testing.T) {
	for _, c := range [][3]int64{{0, 400, 40}, {0, 400, 400}, {200, 360, 32}} {
		first, end := c[0], c[1]
		s, _ := sampled(t, first, end, c[2])
		d := storage.Dataset{Shape: []int64{32, 12, 20}, Chunk: maps.Chunk}
		var quarters [4]int
		for _, value := range valuesIn(t, s.Spread(d), storage.Box([]int64{0, 0, 0}, d.Shape)) {
			step := (int64(value) - 1) / stepElements
			if value == 0 || step < first || step >= end {
				t.Fatalf("steps %d to %d: a trial has the value %d", first, end, value)
			}
			quarters[(step-first)*4/(end-first)]++
		}
		if slices.Min(quarters[:]) < 5*stepElements {
			t.Errorf("steps %d to %d: a trial has %v elements from their quarters", first, end, quarters)
		}
	}
}

func TestACopyIsBlankWhereTheDatasetIs(t *testing.T) {
	s, field := sampled(t, 130, 330, 40)
	want := valuesIn(t, field, everything)
	for i, value := range valuesIn(t, s.InPlace([]int64{64, 5, 3}), everything) {
		if (value == 0) != (want[i] == 0) {
			t.Fatalf("element %d is %d, and the dataset has %d", i, value, want[i])
		}
	}
}
