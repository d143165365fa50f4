package explain

import (
	"cmp"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

func extents(values ...int64) []int64 { return values }

func unfiltered(shape, chunk []int64) storage.Dataset {
	d := layout(shape, chunk)
	d.Filters = nil
	return d
}

func compressed(shape, chunk []int64) storage.Dataset {
	d := layout(shape, chunk)
	d.Filters = []storage.Filter{{ID: storage.Gzip, Params: []uint32{1}}}
	return d
}

func bigEndian(d storage.Dataset) storage.Dataset {
	d.Type.BigEndian = true
	return d
}

// records returns a table whose rows have a field "x" of 4 bytes.
func records(recordBytes int64) storage.Dataset {
	d := unfiltered(extents(30000), extents(1000))
	d.Fields = []storage.Field{{Name: "x", Type: d.Type}}
	d.Type = storage.Type{Class: storage.Opaque, Size: recordBytes}
	return d
}

// examined explains a pattern, which writes if it starts with "write ".
func examined(t *testing.T, d storage.Dataset, pattern string) record.Pattern {
	t.Helper()
	q := ask(t, d, nil)
	if text, writes := strings.CutPrefix(pattern, "write "); writes {
		must(t, q.SetPatterns(patterns(t, text), nil))
	} else {
		must(t, q.SetPatterns(nil, patterns(t, pattern)))
	}
	explanation, _ := answer(t, q)
	return explanation.Patterns[0]
}

func TestEachCauseIsFound(t *testing.T) {
	table := extents(100, 10000)
	rows := unfiltered(extents(4000, 2000), extents(100, 2000))
	line := unfiltered(extents(1000000), extents(100000))
	// These two need a file, and have tests of their own.
	found := map[string]bool{string(record.Compression): true, string(record.VirtualMapping): true}
	for _, c := range []struct {
		dataset              storage.Dataset
		pattern, want, words string
	}{
		{layout(table, extents(1, 10000)), "1,:", "", ""},
		{layout(table, extents(10, 10000)), "1,: reopen", "reopening", "for each read (100 times)"},
		{layout(table, extents(50, 1000)), "1,:", "working-set-larger-than-cache", "loads 20 chunks a total of 1,000 times"},
		{layout(table, extents(50, 10000)), "1,:", "chunk-larger-than-cache", "With a cache of at least 2.0 MiB"},
		{layout(extents(522, 2048), extents(1, 2048)), ":,256 stride=521,1", "slot-collisions", "loads 2 chunks a total of 16 times"},
		{layout(table, extents(1, 10000)), ":,1 count=1", "shape-across-access", "touches 100 chunks"},
		{layout(extents(100, 100000), nil), ":,1 count=1", "shape-across-access", "100 separate pieces of 4 B"},
		{layout(extents(1e8), extents(200000)), "10 walk=random count=20", "shape-across-access", "far larger"},
		{layout(extents(10000), extents(2)), ":", "tiny-chunks", "tiny (8 B)"},
		{layout(extents(1100, 1100), extents(1000, 200)), ":,:", "overhang", "With a chunk of 550,184"},
		{layout(table, extents(10, 10000)), ":,: stride=1,2", "strides", "500,000 separate pieces"},
		{rows, ":,: stride=2,1", "strides", "each of 4,000,000 elements"},
		{rows, ":,: stride=1000,1", "", ""},
		{unfiltered(rows.Shape, nil), ":,: stride=2,1", "", ""},
		{compressed(extents(60, 80, 160), extents(20, 10, 20)), ":,:,: stride=2,2,2", "strides", "96,000 elements"},
		{layout(extents(10000), extents(2000)), "1", "cost-per-call", "one chunk of 2,000 elements"},
		{bigEndian(rows), "100,:", "type-conversion", "31 MiB must be swapped"},
		{records(320), ": field=x", "field-of-record", "9.2 MiB for 117 KiB requested"},
		{records(320), ":", "", ""},
		{records(5), ": field=x", "", ""},
		{unfiltered(extents(1000), extents(500)), "write 1 flush", "cost-per-call flushing", "1,000 writes"},
		{unfiltered(extents(1000, 2000), extents(100, 2000)), "write 1,: flush", "flushing", "Each of 1,000 flushes"},
		{rows, "write 100,: flush", "", ""},
		{line, "1 walk=random count=10000 batch=10000", "index-list", "merges 10,000 selections"},
		{line, "100000 batch=5", "", ""},
		{unfiltered(extents(20000, 6), extents(1, 6)), ":,:", "tiny-chunks call-memory", "20,000 chunks"},
	} {
		p := examined(t, c.dataset, c.pattern)
		if causesOf(p) != c.want || c.want != "" && !strings.Contains(p.Findings[0].Text, c.words) {
			t.Errorf("%v in %v, %s: got %v, want %s with %q",
				c.dataset.Shape, c.dataset.Chunk, c.pattern, p.Findings, c.want, c.words)
		}
		for _, cause := range strings.Fields(c.want) {
			found[cause] = true
		}
	}
	for _, cause := range causes {
		if !found[string(cause.name)] {
			t.Errorf("no case has the cause %s", cause.name)
		}
	}
}

func TestTheCauseWhoseRemedyGainsMostComesFirst(t *testing.T) {
	p := examined(t, layout(extents(200, 16000), extents(1, 16000)), ":,1 walk=random count=5")
	if got := causesOf(p); got != "shape-across-access working-set-larger-than-cache" {
		t.Fatalf("got %s", got)
	}
	// With a cache, each chunk is read once in place of five times.
	if gain := p.Findings[1].Gain; gain < 3 || gain > 5 {
		t.Errorf("a cache gains %g", gain)
	}

	// The order of the list of causes does not decide.
	p = examined(t, layout(extents(100, 10000), extents(50, 10000)), "25,: stride=1,2")
	byGain := func(a, b record.Finding) int { return cmp.Compare(b.Gain, a.Gain) }
	if len(p.Findings) == 0 || p.Findings[0].Cause != record.Strides || !slices.IsSortedFunc(p.Findings, byGain) {
		t.Errorf("got %v", p.Findings)
	}
}

func TestARemedyIsOfferedOnlyWhereItGains(t *testing.T) {
	const walking = "walk=chunks"
	for _, c := range []struct {
		dataset       storage.Dataset
		pattern, want string
		walks         bool
	}{
		{layout(extents(6e8), extents(6e8)), "100000 walk=chunks", "chunk-larger-than-cache", false},
		{layout(extents(6e8), extents(6e8)), "100000", "chunk-larger-than-cache", false},
		{layout(extents(400, 200000), extents(400, 500)), "1,500", "working-set-larger-than-cache", true},
	} {
		p := examined(t, c.dataset, c.pattern)
		if causesOf(p) != c.want || strings.Contains(p.Findings[0].Text, walking) != c.walks {
			t.Errorf("%v, %s: got %v, want %s, and %s: %t",
				c.dataset.Shape, c.pattern, p.Findings, c.want, walking, c.walks)
		}
	}
}

func TestWholeChunksAreAdvisedOnlyWhereTheyTakeFewerCalls(t *testing.T) {
	p := examined(t, layout(extents(100, 1024), extents(1, 1024)), ":,1 count=128")
	i := slices.IndexFunc(p.Findings, func(f record.Finding) bool { return f.Cause == record.CostPerCall })
	if i < 0 || !strings.Contains(p.Findings[i].Text, "in one call") {
		t.Errorf("128 calls on 100 chunks: %v", p.Findings)
	}
}

func TestTheMemoryOfACallIsPredicted(t *testing.T) {
	p := examined(t, unfiltered(extents(200000, 3), extents(1, 3)), ":,:")
	if memory := p.Predicted.MemoryBytes; memory < 1.25e9 || memory > 1.35e9 {
		t.Errorf("a call on 200,000 chunks takes %d bytes, want the 1.3 GB that h5py takes", memory)
	}
}
