package runner

import (
	"slices"
	"strings"
	"testing"
)

func TestWorkersWithAFileEachStoreOnlyTheirPart(t *testing.T) {
	target := inMemory("memory")
	c := newCase(t, target, square, "8,:")
	c.Workers = 2
	row := measure(t, Method{Repeats: 1, Verify: true}, c).Cases[0]
	for path, data := range target.files {
		if len(data) != 32*64*4 || !strings.Contains(path, "-worker") {
			t.Errorf("%s has %d bytes", path, len(data))
		}
	}
	if len(target.files) != 2 || !row.Verified || row.Phases[1].Summary().Transfers != 8 {
		t.Errorf("there are %d files for %+v", len(target.files), row)
	}
}

func TestCollectiveCallsThatSelectNothingAreNotCounted(t *testing.T) {
	target := inMemory("memory")
	target.traits.Collective = true
	c := newCase(t, target, square, "30,:")
	c.Workers, c.Shared, c.Reads = 2, true, nil
	seen := measure(t, Method{Repeats: 1}, c).Cases[0].Phases[0].Observations
	if seen[0].Transfers != 1 || seen[1].Transfers != 2 || !slices.Contains(target.calls, "write [0 0] [0 0]") {
		t.Errorf("the calls %q are counted as %+v", target.calls, seen)
	}
}
