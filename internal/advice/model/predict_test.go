package model

import (
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const ample = 1e9 // effort

var (
	oneByte = storage.Type{Class: storage.Uint, Size: 1}
	gzip    = []storage.Filter{{ID: storage.Gzip, Params: []uint32{1}}}

	flush         = plan.Op{Kind: plan.Flush}
	reopenDataset = plan.Op{Kind: plan.ReopenDataset}
	reopenFile    = plan.Op{Kind: plan.ReopenFile}
)

// span returns elements [from, to) of a line.
func span(from, to int64) storage.Selection { return storage.Box([]int64{from}, []int64{to - from}) }

func rect(row, column, rows, columns int64) storage.Selection {
	return storage.Box([]int64{row, column}, []int64{rows, columns})
}

func read(boxes ...storage.Selection) plan.Op  { return plan.Op{Kind: plan.Read, Boxes: boxes} }
func write(boxes ...storage.Selection) plan.Op { return plan.Op{Kind: plan.Write, Boxes: boxes} }
func extend(shape ...int64) plan.Op            { return plan.Op{Kind: plan.Extend, Shape: shape} }

func list(t *testing.T, d storage.Dataset, ops ...plan.Op) plan.Sequence {
	t.Helper()
	s, err := plan.NewList(d, "list", ops)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func applied(t *testing.T, d storage.Dataset, text string, kind plan.Kind) *plan.Patterned {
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

func predict(t *testing.T, setup Setup, s plan.Sequence, effort float64) Prediction {
	t.Helper()
	p, err := Predict(setup, s, effort)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// cached returns a setup whose cache holds so many chunks. Filters halve the data.
func cached(d storage.Dataset, chunks int64) Setup {
	return Setup{Dataset: d, CacheBytes: chunks * d.ChunkBytes(), CacheSlots: 521, Preemption: 0.75, Compression: Compression{Data: 0.5}}
}

type counts map[Term]float64

func (want counts) check(t *testing.T, p Prediction) {
	t.Helper()
	for term, amount := range want {
		if p.Cost[term] != amount {
			t.Errorf("term %d is %g, want %g", term, p.Cost[term], amount)
		}
	}
}

// A fakeIndex has chunks of 1-D origins, and costs no traffic.
type fakeIndex struct {
	sizes map[int64]int64
	asked []int64
	opens int
	err   error
}

func (x *fakeIndex) Open() error {
	x.opens++
	return nil
}

func (x *fakeIndex) StoredBytes(origin []int64) (int64, error) {
	x.asked = append(x.asked, origin[0])
	return x.sizes[origin[0]], x.err
}

func (*fakeIndex) Traffic() (bytes, calls int64) { return 0, 0 }

func TestChunkedLists(t *testing.T) {
	line := storage.Dataset{Shape: []int64{1000}, Type: oneByte, Chunk: []int64{100}, Filters: gzip}
	square := storage.Dataset{Shape: []int64{20, 20}, Type: oneByte, Chunk: []int64{10, 10}}
	node := nodeBytes(line)
	const header = headerBytes + 2*superblockBytes
	blocks := storage.Selection{Start: []int64{0, 8}, Stride: []int64{1, 6}, Count: []int64{1, 2}, Block: []int64{1, 4}}
	for name, c := range map[string]struct {
		setup Setup
		ops   []plan.Op
		want  counts
	}{
		// Chunk 0 is loaded, and changed in the cache; 1 is overwritten unread; 2 is loaded to be changed.
		"unequal reads and writes": {
			cached(line, 10),
			[]plan.Op{read(span(0, 10)), write(span(50, 230)), read(span(100, 101)), read(span(900, 1000))},
			counts{
				Transfers: 4, Visits: 6, Chunks: 4, WantedBytes: 291, Loads: 3, InflatedBytes: 300, Stores: 3,
				ReadBytes: 3*50 + node + headerReadBytes, WrittenBytes: 3*50 + node + 2*superblockBytes,
			},
		},
		"a read evicts a changed chunk": {
			cached(line, 1),
			[]plan.Op{write(span(0, 10)), read(span(100, 110)), write(span(10, 20))},
			counts{Loads: 3, Stores: 2},
		},
		"writes alone make a new file": {
			cached(line, 10),
			[]plan.Op{write(span(0, 10)), write(span(100, 200))},
			counts{Loads: 0, ReadBytes: 0, Stores: 2, WrittenBytes: 5 + 50 + node + header},
		},
		"a flush writes changed chunks and keeps them": {
			cached(line, 10),
			[]plan.Op{write(span(0, 110)), flush, flush, write(span(110, 120))},
			counts{Loads: 0, Stores: 3, WrittenBytes: 50 + 5 + 10 + 2*node + header},
		},
		"reopening the dataset empties the cache, and keeps the index": {
			cached(line, 10),
			[]plan.Op{read(span(0, 10)), reopenDataset, read(span(10, 20))},
			counts{Opens: 1, DatasetReopens: 1, Loads: 2, ReadBytes: 100 + node + headerReadBytes, WrittenBytes: 0},
		},
		"reopening the file loses both": {
			cached(line, 10),
			[]plan.Op{read(span(0, 10)), reopenFile, read(span(10, 20))},
			counts{Opens: 2, DatasetReopens: 0, Loads: 2, ReadBytes: 100 + 2*node + 2*headerReadBytes},
		},
		"several boxes visit each chunk once": {
			cached(line, 0),
			[]plan.Op{read(span(500, 510), span(0, 10), span(520, 530), span(20, 130))},
			counts{Transfers: 1, Visits: 3, Loads: 3, WantedBytes: 140},
		},
		"and in storage order": { // which leaves chunk 5 in the cache
			cached(line, 1),
			[]plan.Op{read(span(500, 510), span(0, 10)), read(span(510, 520))},
			counts{Loads: 2},
		},
		"several boxes can overwrite a chunk together": {
			cached(line, 1),
			[]plan.Op{write(span(50, 100), span(0, 50)), read(span(0, 1))},
			counts{Loads: 0, Stores: 1},
		},
		"boxes that meet in a row are one call": {
			cached(square, 0),
			[]plan.Op{read(rect(0, 4, 1, 6), rect(0, 0, 1, 4), rect(1, 0, 1, 3))},
			counts{Bypasses: 1, Runs: 2, WantedBytes: 13, ReadCalls: 2 + 1 + headerReadCalls},
		},
		"a chunk's edge cuts a block": { // 8-9, and then 10-11 and 14-17
			cached(square, 0),
			[]plan.Op{read(blocks)},
			counts{Visits: 2, Runs: 3},
		},
		"an existing chunk is changed in place": {
			cached(square, 0),
			[]plan.Op{write(rect(0, 0, 3, 2)), read(rect(0, 0, 1, 1))},
			counts{Bypasses: 2, Stores: 0, WrittenBytes: 6 + 2*superblockBytes},
		},
	} {
		t.Run(name, func(t *testing.T) {
			c.want.check(t, predict(t, c.setup, list(t, c.setup.Dataset, c.ops...), ample))
		})
	}
}

// With 4 slots, chunks (0,0) and (1,0) collide only once a row has 4 chunks.
func TestExtendingMovesChunksToOtherSlots(t *testing.T) {
	d := storage.Dataset{Shape: []int64{20, 40}, Type: oneByte, Chunk: []int64{10, 10}, Extendable: true}
	setup := cached(d, 8)
	setup.CacheSlots = 4
	first := write(rect(0, 0, 20, 1))
	second := write(rect(0, 1, 20, 1))
	counts{Loads: 0, Stores: 2}.check(t, predict(t, setup, list(t, d, first, extend(20, 20), second), ample))
	counts{Loads: 2, Stores: 4}.check(t, predict(t, setup, list(t, d, first, extend(20, 40), second), ample))
}

func TestContiguousLists(t *testing.T) {
	setup := Setup{Dataset: storage.Dataset{Shape: []int64{1000}, Type: oneByte}, SieveBytes: 100}
	const closing = 2 * superblockBytes
	for name, c := range map[string]struct {
		ops           []plan.Op
		read, written float64 // without the header
	}{
		"a read leaves the buffer dirty":        {[]plan.Op{write(span(0, 10)), read(span(20, 30))}, 100, 100 + closing},
		"a long read writes what it overlaps":   {[]plan.Op{write(span(0, 10)), read(span(0, 300)), write(span(0, 1))}, 400, 200 + closing},
		"a read does not lengthen the buffer":   {[]plan.Op{write(span(950, 960)), read(span(940, 950))}, 50 + 60, 50 + closing},
		"reopening the dataset empties it":      {[]plan.Op{read(span(0, 1)), reopenDataset, read(span(1, 2))}, 200, 0},
		"several boxes go in storage order":     {[]plan.Op{read(span(50, 60), span(0, 10))}, 100, 0},
		"boxes that meet go around it together": {[]plan.Op{read(span(60, 120), span(0, 60))}, 120, 0},
		"a flush keeps it": {
			[]plan.Op{write(span(0, 10)), flush, read(span(20, 30)), write(span(40, 50))}, 100, 200 + closing,
		},
	} {
		t.Run(name, func(t *testing.T) {
			want := counts{ReadBytes: c.read + headerReadBytes, WrittenBytes: c.written}
			want.check(t, predict(t, setup, list(t, setup.Dataset, c.ops...), ample))
		})
	}
}

func TestARealIndexGivesTheSizes(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1000}, Type: oneByte, Chunk: []int64{100}, Filters: gzip}
	index := &fakeIndex{sizes: map[int64]int64{0: 7, 200: 11}}
	setup := cached(d, 1)
	setup.Index = index
	s := list(t, d, read(span(200, 201), span(0, 150)), write(span(0, 1)), reopenFile, read(span(0, 1)))
	counts{Loads: 4, Unwritten: 1, ReadBytes: 7 + 11 + 7 + 50}.check(t, predict(t, setup, s, ample))
	if want := []int64{0, 100, 200, 0, 0}; !slices.Equal(index.asked, want) || index.opens != 2 {
		t.Errorf("it looked up %v in %d opens, want %v in 2", index.asked, index.opens, want)
	}

	index.err = errors.New("damaged")
	if _, err := Predict(setup, s, ample); !errors.Is(err, index.err) {
		t.Errorf("a failing index gave %v", err)
	}
}

func TestASequenceOnAnotherShapeIsRefused(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1000}, Type: oneByte}
	s := list(t, d, read(span(0, 1)))
	d.Shape = []int64{10, 100}
	if _, err := Predict(Setup{Dataset: d}, s, ample); err == nil {
		t.Error("no error")
	}
}

func near(got, want, tolerance float64) bool {
	return math.Abs(got-want) <= tolerance*want
}

func TestPatternsCostTheSameWhenSampled(t *testing.T) {
	d := storage.Dataset{Shape: []int64{400, 60, 60}, Type: oneByte, Chunk: []int64{40, 10, 10}, Filters: gzip}
	for _, text := range []string{"1,1,:", "1,:,: reopen", ":,1,1 walk=random count=2000"} {
		s := applied(t, d, text, plan.Read)
		whole := predict(t, cached(d, 10), s, ample)
		sampled := predict(t, cached(d, 10), s, 30e3)
		if whole.Simulated != 1 || sampled.Simulated > 0.5 {
			t.Errorf("%s: %g and %g of it was simulated", text, whole.Simulated, sampled.Simulated)
		}
		for _, term := range []Term{Opens, Transfers, Visits, Loads, WantedBytes} {
			if !near(sampled.Cost[term], whole.Cost[term], 0.02) {
				t.Errorf("%s: term %d is %g, and %g when sampled", text, term, whole.Cost[term], sampled.Cost[term])
			}
		}
	}
}

// The effort would not even last through one chunk, box by box.
func TestALongSweepRepeatsItsSlices(t *testing.T) {
	d := storage.Dataset{Shape: []int64{10000, 10000}, Type: oneByte, Chunk: []int64{1000, 1000}, Filters: gzip}
	p := predict(t, cached(d, 10), applied(t, d, "1,1", plan.Read), 100e3)
	counts{Loads: 100, Visits: 1e8}.check(t, p)
	if p.Reach != 10 {
		t.Errorf("the cache must hold %d chunks, want a row of 10", p.Reach)
	}
}

func TestALongListIsSampledAllTheWayThrough(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1000}, Type: oneByte, Chunk: []int64{100}, Filters: gzip}
	ops := slices.Repeat([]plan.Op{read(span(0, 100))}, 24000)
	for i := range int64(8000) {
		at := i % 10 * 100
		ops = append(ops, write(span(at, at+1)))
	}
	p := predict(t, cached(d, 1), list(t, d, ops...), 30e3)
	if p.Simulated > 0.5 || !near(p.Cost[Stores], 8000, 0.02) || !near(p.Cost[Loads], 8000, 0.02) || p.Cost[Transfers] != 32000 {
		t.Errorf("got %+v, want 8000 loads and stores from a sample", p)
	}
}

func TestOneHugeTransferIsSampled(t *testing.T) {
	chunked := storage.Dataset{Shape: []int64{1e6, 1e6}, Type: oneByte, Chunk: []int64{10, 10}, Filters: gzip}
	contiguous := storage.Dataset{Shape: chunked.Shape, Type: oneByte}
	op := read(rect(0, 0, 1e6, 1e5), rect(0, 5e5, 1e6, 1e5))
	for _, d := range []storage.Dataset{chunked, contiguous} {
		p := predict(t, cached(d, 1), list(t, d, op), 10e3)
		if p.Simulated >= 0.01 || !near(p.Cost[WantedBytes], 2e11, 1e-9) {
			t.Errorf("chunk %v: got %+v", d.Chunk, p)
		}
	}
}

func TestPreemptionPrefersAFinishedChunk(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1000}, Type: oneByte, Chunk: []int64{100}}
	s := list(t, d, read(span(0, 1)), read(span(100, 200)), read(span(200, 201)), read(span(1, 2)))
	setup := cached(d, 2)
	counts{Loads: 3}.check(t, predict(t, setup, s, ample))
	setup.Preemption = 0
	counts{Loads: 4}.check(t, predict(t, setup, s, ample))
}

func TestSlotsFor(t *testing.T) {
	d := storage.Dataset{Shape: []int64{1000, 500}, Type: oneByte, Chunk: []int64{10, 10}} // 100 by 64 hash values
	for chunks, want := range map[int64]int64{1: 521, 10: 1009, 1000: 6421} {
		if got := SlotsFor(d, chunks, 521); got != want {
			t.Errorf("%d chunks get %d slots, want %d", chunks, got, want)
		}
	}
}

func TestASweepThatIsSampledCompressesAllOfItsData(t *testing.T) {
	d := storage.Dataset{Shape: []int64{2000, 64, 64}, Type: oneByte, Chunk: []int64{100, 16, 16}, Filters: gzip}
	setup := Setup{Dataset: d, CacheBytes: 64 << 20, CacheSlots: 10007, Compression: Compression{Data: 0.5}}
	for _, pattern := range []string{"1,:,:", "1,1,:"} {
		p := predict(t, setup, applied(t, d, pattern, plan.Write), 30e3)
		if got, want := p.Cost[DeflatedData], float64(d.Bytes()); p.Simulated == 1 || math.Abs(got-want) > want/100 {
			t.Errorf("%s: %.0f bytes are compressed, want %.0f; %g was simulated", pattern, got, want, p.Simulated)
		}
	}
}
