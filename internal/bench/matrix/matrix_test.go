package matrix

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

var bytes = storage.Dataset{Shape: []int64{64}, Type: storage.Type{Class: storage.Uint, Size: 1}}

func boxes(extents ...int64) []plan.Pattern {
	patterns := []plan.Pattern{}
	for _, extent := range extents {
		patterns = append(patterns, plan.Pattern{Box: []int64{extent}})
	}
	return patterns
}

func spelled(t *testing.T, m Matrix, spell func(runner.Case) string) string {
	cases, err := m.Cases()
	if err != nil {
		return err.Error()
	}
	var words []string
	for _, c := range cases {
		if !slices.Equal(c.Write.Dataset().Chunk, c.Dataset.Chunk) {
			t.Errorf("%+v has a sequence of another layout", c)
		}
		words = append(words, spell(c))
	}
	return strings.Join(words, "; ")
}

func TestWritesAndReadsOverrideTheirHalfOfTransfers(t *testing.T) {
	for want, m := range map[string]Matrix{
		"32 [32]":          {},
		"1 [1]; 2 [2]":     {Transfers: boxes(1, 2, 1)},
		"3 [1 2]":          {Transfers: boxes(1, 2), Writes: boxes(3)},
		"1 [4 5]; 2 [4 5]": {Transfers: boxes(1, 2), Reads: boxes(4, 5)},
		"3 []":             {Writes: boxes(3), Reads: boxes()},
	} {
		m.Layouts, m.Workers, m.Backends = []storage.Dataset{bytes}, []int{2}, []targets.Choice{{Target: targets.POSIX{}}}
		if got := spelled(t, m, func(c runner.Case) string { return fmt.Sprint(c.Write, c.Reads) }); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestCasesFitTheirBackEnds(t *testing.T) {
	layout, err := Family{Plain: bytes, Filters: []storage.Filter{{ID: storage.Shuffle}}}.With([]int64{8})
	if err != nil {
		t.Fatal(err)
	}
	for names, want := range map[string]string{
		"posix,sec2": "posix 1 none true; sec2 1 shuffle false; posix 2 none true; sec2 2 shuffle false",
		"mpio":       "mpio 1 shuffle true; mpio 2 shuffle true",
		"sec2":       "--shared: the serial HDF5 drivers cannot share a file",
	} {
		backends, _ := targets.Settings{}.Choose(nil, names)
		m := Matrix{Layouts: []storage.Dataset{layout}, Workers: []int{1, 2}, Backends: backends, Shared: true}
		got := spelled(t, m, func(c runner.Case) string {
			return fmt.Sprintf("%s %d %s %t", targets.Name(c.Target), c.Workers, storage.FormatFilters(c.Dataset.Filters), c.Shared)
		})
		if !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", names, got)
		}
	}
}

func TestLayouts(t *testing.T) {
	float := storage.Type{Class: storage.Float, Size: 4}
	if got := fmt.Sprint(DefaultShape(float, 0, nil), DefaultShape(float, 0, []string{"none", "1,:"})); got != "[512 256 256] [8192 4096]" {
		t.Errorf("the default shapes are %s", got)
	}
	if _, err := (Family{Plain: bytes}).With([]int64{100}); err == nil {
		t.Error("a fixed dataset takes a chunk that is longer than it")
	}
	for chunk, want := range map[int64]bool{8: false, 100: true} {
		if d, err := (Family{Plain: bytes, Unlimited: true}).With([]int64{chunk}); err != nil || d.Extendable != want {
			t.Errorf("chunk %d gives %+v, %v", chunk, d, err)
		}
	}
}
