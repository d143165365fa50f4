package main

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// oldCache is the default before HDF5 2.0, under which these cases were reported.
const oldCache = " --chunk-cache 1M --chunk-slots 521 "

// noSieve makes HDF5 2.1 and later read an uncached chunk run by run, as earlier ones do.
const noSieve = " --sieve-buffer 0 "

const reportedCases = `
r = np.random.default_rng(1)
with h5py.File('cases.h5', 'w') as f:
    f.create_dataset('viewer', data=r.random((8, 30, 9, 717)).astype('>f4'), chunks=(4, 30, 9, 717), compression=6)
    f.create_dataset('columns', data=r.random((100000, 40), 'f4'), chunks=(100000, 10))
    f.create_dataset('time', data=r.random(50000), chunks=(1,))
    f.create_dataset('thin', data=r.random((60, 80, 80)), chunks=(20, 10, 10), compression=6)
    f.create_dataset('one', data=r.random(10000), chunks=(1000,))
    f.create_dataset('maps', data=r.random((200, 90, 180), 'f4').round(2), chunks=(1, 90, 180), compression=1, shuffle=True)
    f.create_dataset('slots', data=r.random((64, 1024), 'f4'), chunks=(8, 16), compression=1)
    f['plain'] = r.random((300, 5000), 'f4')
    f.create_dataset('sparse', (4000, 4000), 'f4', chunks=(100, 100), compression=1)[:150, :1000] = r.random((150, 1000))`

type explanation struct {
	summary
	Patterns []record.Pattern
}

// explained runs explain --measure, and requires every prediction within 5% and 64 KiB of the kernel's count.
func (w workplace) explained(flags string) explanation {
	w.Helper()
	const line = "h5gauge explain --measure --repeat 1 --page-cache warm --no-sync --json --no-save "
	e := decode[explanation](w, w.run(0, line+flags).stdout.Bytes())
	if len(e.Patterns) == 0 {
		w.Fatalf("%s: no pattern was explained", flags)
	}
	phases := e.Cases[0].Phases
	for i, p := range e.Patterns {
		seen := phases[len(phases)-len(e.Patterns)+i].OS
		for _, pair := range [][2]int64{{p.Predicted.ReadBytes, seen.ReadBytes}, {p.Predicted.WrittenBytes, seen.WrittenBytes}} {
			if max(pair[0]-pair[1], pair[1]-pair[0]) > pair[1]/20+64*units.KiB {
				w.Errorf("%s: %s '%s': predicted %+v, and the kernel saw %+v", flags, p.Op, p.Pattern, p.Predicted, seen)
			}
		}
		for _, pair := range [][2]int64{{p.Predicted.ReadCalls, seen.ReadCalls}, {p.Predicted.WriteCalls, seen.WriteCalls}} {
			if max(pair[0]-pair[1], pair[1]-pair[0]) > pair[1]/10+16 {
				w.Errorf("%s: %s '%s': predicted the calls %+v, and the kernel saw %+v", flags, p.Op, p.Pattern, p.Predicted, seen)
			}
		}
	}
	return e
}

func TestExplainNamesTheCauseOfEachReportedCase(t *testing.T) {
	w := newWorkplace(t)
	w.python(reportedCases)
	const appending = "--shape 10,10,100,100 --type f8 --extendable --chunk 64,2,13,13 --write 1,:,:,:"
	for flags, want := range map[string][]string{
		"cases.h5:viewer --read '1,1,1,: count=20'":        {"shape-across-access", "chunk-larger-than-cache"},
		noSieve + "cases.h5:columns --read :,:":            {"chunk-larger-than-cache"},
		"cases.h5:time --read :":                           {"tiny-chunks"},
		"cases.h5:thin --read ':,:,: stride=2,2,2'":        {"strides"},
		"cases.h5:one --read 1":                            {"cost-per-call"},
		"cases.h5:maps --read ':,1,1 walk=random count=5'": {"shape-across-access", "working-set-larger-than-cache"},
		"cases.h5:maps --read '1,1,: count=200 reopen'":    {"cost-per-call", "reopening"},
		"cases.h5:slots --read 1,: --chunk-slots 7":        {"tiny-chunks", "slot-collisions"},
		"cases.h5:plain --read ':,1 count=20'":             {"shape-across-access"},
		"cases.h5:maps --read 1,:,:":                       nil,
		"cases.h5:plain --read 50,:":                       nil,
		"cases.h5:sparse --read 100,:":                     nil,
		appending:                                          {"shape-across-access", "working-set-larger-than-cache", "overhang"},
	} {
		var causes []string
		cache := oldCache
		if strings.Contains(flags, "--chunk-slots") {
			cache = " --chunk-cache 1M "
		}
		for _, f := range w.explained(cache + flags).Patterns[0].Findings {
			causes = append(causes, string(f.Cause))
		}
		if len(causes) < len(want) || !slices.Equal(causes[:len(want)], want) || want == nil && causes != nil {
			t.Errorf("%s: the causes are %v, want %v", flags, causes, want)
		}
	}
	w.run(0, "h5gauge explain cases.h5:viewer --no-save --read '1,1,1,: count=135'"+oldCache).
		fitsTheTerminal().says("loads 1 chunk a total of 135 times", "With a cache of at least 3.0 MiB")
	w.run(0, "h5gauge explain cases.h5:maps --read 1,:,: --out e.h5 --out e.cubex").says("No cause of slowness was found")
}

// randomQuestion returns a shape and chunk, and flags for a cache and a pattern.
func randomQuestion(r *rand.Rand) (shape, chunk []int64, cache, pattern string) {
	rank := 1 + r.IntN(3)
	typicalSize := []int64{200000, 600, 70}[rank-1]
	mostChunks := []int64{300, 25, 9}[rank-1]
	var box, stride []int64
	for range rank {
		size := typicalSize/2 + r.Int64N(typicalSize)
		shape = append(shape, size)
		chunk = append(chunk, size/(1+r.Int64N(mostChunks)))
		box = append(box, 1+r.Int64N(size/(1+r.Int64N(12))))
		stride = append(stride, 1+r.Int64N(2)*r.Int64N(3))
	}
	cache = fmt.Sprintf("--chunk-cache %dK --chunk-slots %d", r.IntN(2)*r.IntN(1500)+r.IntN(100), []int{3, 64, 521, 10007}[r.IntN(4)])
	pattern = fmt.Sprintf("%s stride=%s count=%d %s", units.List(box), units.List(stride), 20+r.IntN(100),
		[]string{"", "walk=random", "walk=chunks", "reopen", "order=" + "1,2,3"[:2*rank-1]}[r.IntN(5)])
	return shape, chunk, cache, pattern
}

func TestExplainPredictsRandomLayouts(t *testing.T) {
	w := newWorkplace(t)
	r := rand.New(rand.NewPCG(1, 2))
	script := "r = np.random.default_rng(1)\nold, new = h5py.File('0.h5', 'w'), h5py.File('1.h5', 'w', libver='latest')\n"
	var questions []string
	for i := range 40 {
		shape, chunk, cache, pattern := randomQuestion(r)
		layout := ""
		if i%6 > 0 {
			extras := []string{"", "compression=1", fmt.Sprintf("shuffle=True, maxshape=(None,)*%d", len(shape))}
			layout = fmt.Sprintf("chunks=(%s,), %s", units.List(chunk), extras[i%3])
		}
		script += fmt.Sprintf("%s.create_dataset('%d', data=r.random((%s,), 'f4').round(2), %s)\n",
			[]string{"old", "new"}[i%5/4], i, units.List(shape), layout)
		questions = append(questions, fmt.Sprintf("%d.h5:%d %s --read '%s'", i%5/4, i, cache, pattern))
		if i%2 == 0 {
			described := fmt.Sprintf("--shape %s %s --write '%s' --no-verify", units.List(shape), cache, pattern)
			if i%8 > 0 {
				described += " --chunk " + units.List(chunk) + []string{"", " --extendable", " --fill-time never"}[i%3]
			}
			questions = append(questions, described)
		}
	}
	w.python(script)
	for _, flags := range questions {
		w.explained(flags)
	}
}

func TestExplainSamplesAHugeDataset(t *testing.T) {
	w := newWorkplace(t)
	const line = "h5gauge explain --no-save --shape 75000,1000,1000 --chunk 100,50,50 --read 1,1,1 --read 1,:,: --chunk-cache "
	w.run(0, line+"1M").says("sampling")
	for cache, loads := range map[string][2]float64{"1M": {1.5e9, 3e7}, "512M --chunk-slots 100003": {3e5, 3e5}} {
		for i, p := range decode[explanation](w, w.run(0, line+cache+" --json").stdout.Bytes()).Patterns {
			if ratio := float64(p.Predicted.ChunkLoads) / loads[i]; ratio < 0.95 || ratio > 1.05 {
				t.Errorf("cache %s, %s: %d loads, want %g", cache, p.Pattern, p.Predicted.ChunkLoads, loads[i])
			}
		}
	}
}

func TestUnusualDatasets(t *testing.T) {
	w := newWorkplace(t)
	w.python(usersFile + `
with h5py.File('odd.h5', 'w') as f:
    f.create_dataset('half', data=np.ones((50, 50), 'f2'), chunks=(5, 50))
    f.create_dataset('table', data=np.ones(900, [('a', '>i2'), ('b', 'S5')]), chunks=(90,), compression=1)
    f['soft'], f['far'] = h5py.SoftLink('/half'), h5py.ExternalLink('my: data.h5', '/g/big one')
    layout = h5py.VirtualLayout((5,), 'i8')
    layout[:] = h5py.VirtualSource('my: data.h5', 'small', (5,))
    f.create_virtual_dataset('virtual', layout)
    f.create_dataset('plugin', (9,), 'f4', chunks=(3,), compression=40000, allow_unknown_filter=True)`)
	for _, operand := range []string{"odd.h5:half", "odd.h5:table", "odd.h5:soft", "odd.h5:far", "'my: data.h5:names'", "'my: data.h5'"} {
		w.explained(operand)
	}
	for flags, want := range map[string]string{
		"cut.h5":                        "truncated",
		"old.nc":                        "h5gauge rechunk old.nc new.nc --filter shuffle,gzip:1",
		"none.h5":                       "no such file",
		"odd.h5:HALV":                   "nearest names are /half",
		"'my: data.h5:g'":               "/g/big one",
		"'my: data.h5:scalar'":          "scalar",
		"'my: data.h5:lines' --measure": "variable-length",
		"odd.h5:far --out odd.h5":       "odd.h5",
		"odd.h5:plugin --measure":       "filter 40000",
		"odd.h5:half --read 1":          "rank",
		"":                              "--shape",
		"odd.h5:half --out odd.h5":      "only ever read",
	} {
		w.refuses("h5gauge explain "+flags, want)
	}
	w.run(0, "h5gauge explain odd.h5:virtual --no-save").says("is virtual", "my: data.h5:/small")
	w.run(0, "h5gauge explain odd.h5:plugin --no-save").says("No cause of slowness was found")
	w.refuses("flock odd.h5 h5gauge explain odd.h5", "locked")
	w.run(0, "flock -s odd.h5 h5gauge explain odd.h5:half --measure --no-save")
}
