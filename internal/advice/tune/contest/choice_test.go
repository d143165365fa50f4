package contest

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/storage"
)

// layout is a finalist with a chunk, whose interval is as narrow as can be.
func layout(name string, speedup, harm float64, filters string) Finalist {
	f := finalist(name, Leader, speedup, speedup)
	f.Harm = harm
	f.Row.Layout = storage.Layout{Chunk: []int64{8}, Filters: presenttest.Pipeline(filters)}
	return f
}

func TestTheKindestWinsATieForTheWholeProgram(t *testing.T) {
	fast := layout("fast", 100, 50, "none")
	for name, c := range map[string]struct {
		rest  float64
		other Finalist
		want  string
	}{
		"within 5% of the workload": {0, layout("kind", 96, 2, "none"), "[fast:runner-up kind:rechunk]"},
		"beyond it":                 {0, layout("kind", 94, 2, "none"), "[fast:rechunk kind:runner-up]"},
		"within 5% of the program":  {0.3, layout("kind", 50, 2, "none"), "[fast:runner-up kind:rechunk]"},
		"beyond that":               {0.1, layout("kind", 50, 2, "none"), "[fast:rechunk kind:runner-up]"},
		"hardly kinder":             {0.3, layout("kind", 50, 45, "none"), "[fast:rechunk kind:runner-up]"},
		"no longer worth a rewrite": {8, layout("kind", 4, 2, "none"), "[fast:rechunk kind:runner-up]"},
	} {
		r := rules
		r.Rest = c.rest
		if got := awarded([]Finalist{fast, c.other}, r); got != c.want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestOtherFiltersWinOnlyByMuchAndAPluginNever(t *testing.T) {
	r := rules
	r.Unasked = []storage.Pipeline{presenttest.Pipeline("gzip:1")}
	r.Plugins = []storage.Pipeline{presenttest.Pipeline("zstd:1")}
	for want, other := range map[string]Finalist{
		"[other:rechunk same:runner-up]":                 layout("other", 2.6, 1, "gzip:1"),
		"[other:runner-up same:rechunk]":                 layout("other", 2.4, 1, "gzip:1"),
		"[plugin:runner-up same:rechunk refused:plugin]": layout("plugin", 9, 1, "zstd:1"),
	} {
		if got := awarded([]Finalist{layout("same", 2, 1, "gzip:9"), other}, r); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestADesignHasAChunkWithAndWithoutCompressionWhateverTheyGain(t *testing.T) {
	finalists := []Finalist{layout("plain", 0.9, 1, "none"), layout("zipped", 0.1, 1, "gzip:1"), layout("slow", 0.05, 1, "gzip:1")}
	for compressed, want := range map[bool]string{
		false: "[plain:rechunk zipped:alternative slow:runner-up]",
		true:  "[plain:alternative zipped:rechunk slow:runner-up]",
	} {
		if got := awarded(finalists, Rules{Design: true, Compressed: compressed}); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
