package runner

import (
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func transfer(kind plan.Kind, row, column, rows, columns int64) plan.Op {
	return plan.Op{Kind: kind, Boxes: []storage.Selection{storage.Box([]int64{row, column}, []int64{rows, columns})}}
}

// unequal has every kind of operation, and its largest transfer is not its first.
func unequal(t *testing.T) Case {
	d := square
	d.Chunk, d.Extendable = []int64{8, 8}, true
	batch := transfer(plan.Read, 0, 0, 1, 1)
	batch.Boxes = append(batch.Boxes, storage.Box([]int64{9, 9}, []int64{1, 2}))
	list, err := plan.NewList(d, "unequal", []plan.Op{
		transfer(plan.Write, 0, 0, 1, 3),
		{Kind: plan.Extend, Shape: []int64{64, 64}},
		transfer(plan.Read, 10, 0, 50, 64),
		transfer(plan.Write, 0, 2, 20, 7),
		{Kind: plan.Flush},
		{Kind: plan.ReopenDataset},
		batch,
		{Kind: plan.ReopenFile},
		transfer(plan.Write, 63, 63, 1, 1),
	})
	must(t, err)
	return Case{Target: inMemory("memory"), Dataset: d, Write: list, Workers: 1}
}

func TestAnExplicitListIsReplayedCallByCall(t *testing.T) {
	c := unequal(t)
	row := measure(t, Method{Repeats: 1}, c).Cases[0]
	want := []string{
		"create", "write [0 0] [64 64]", "close", // untimed, so that no read meets a hole
		"update", "write [0 0] [1 3]", "extend [64 64]", "read [10 0] [50 64]", "write [0 2] [20 7]", "flush", "reopen",
		"read 2 boxes", "close", "update", "write [63 63] [1 1]", "close",
	}
	if diff := cmp.Diff(want, c.Target.(*memory).calls); diff != "" {
		t.Error(diff)
	}
	p := row.Phases[0]
	seen := p.Observations[0]
	if p.Op != record.Update || p.Pattern != "unequal" || p.BoxBytes != 12800 || seen.Transfers != 5 || seen.Bytes != 13388 {
		t.Errorf("the phase is %+v", p)
	}
	i := slices.IndexFunc(seen.Scopes, func(s record.Scope) bool { return s.Path == record.ScopeTransfer })
	directions := []record.Operation{{Name: "read", Calls: 2, Bytes: 12812}, {Name: "write", Calls: 3, Bytes: 576}}
	if diff := cmp.Diff(directions, seen.Scopes[i].Operations); diff != "" {
		t.Error(diff)
	}
}

func TestAListsLostWriteIsNoticed(t *testing.T) {
	for _, data := range []payload.Spec{{Seed: 1}, {Field: payload.Smooth{Type: square.Type}, PoolBytes: 1 << 20}} {
		for _, lostRow := range []int64{-1, 0, 63} {
			c := unequal(t)
			c.Data = data
			c.Target.(*memory).hook = func(store func(storage.Selection, []byte) error, _ int, s storage.Selection, p []byte) error {
				if s.Start[0] == lostRow && s.Count[0] == 1 {
					return nil
				}
				return store(s, p)
			}
			row := measure(t, Method{Repeats: 1, Verify: true}, c).Cases[0]
			if row.Verified != (lostRow < 0) || strings.Contains(row.Reason, "verification failed") == row.Verified {
				t.Errorf("%v, with row %d lost: verified %v: %s", data, lostRow, row.Verified, row.Reason)
			}
		}
	}
}

func TestVerificationCatchesEachFault(t *testing.T) {
	defer func(elements int64) { regionElements = elements }(regionElements)
	regionElements = 1000
	type store = func(storage.Selection, []byte) error
	faults := map[string]func(store, storage.Selection, []byte) error{
		"none": func(write store, s storage.Selection, p []byte) error { return write(s, p) },
		"lost": func(store, storage.Selection, []byte) error { return nil },
		"misplaced": func(write store, s storage.Selection, p []byte) error {
			s.Start = []int64{s.Start[0] ^ 8, s.Start[1]}
			return write(s, p)
		},
		"corrupt": func(write store, s storage.Selection, p []byte) error {
			p = slices.Clone(p)
			p[5] ^= 1
			return write(s, p)
		},
	}
	for _, pattern := range []string{"8,8", "8,8 stride=2,2", "8,8 step=4,4", "8,8 walk=random step=8,1 count=20"} {
		for name, fault := range faults {
			target := inMemory(name)
			target.hook = func(write store, turn int, s storage.Selection, p []byte) error {
				if turn == 20 {
					return fault(write, s, p)
				}
				return write(s, p)
			}
			c := measure(t, Method{Repeats: 1, Verify: true}, newCase(t, target, square, pattern)).Cases[0]
			caught := c.Status == record.Failed && strings.Contains(c.Reason, "verification failed") && c.Phase(0) == nil
			if c.Verified != (name == "none") || caught == c.Verified {
				t.Errorf("%s, fault %s: status %s, verified %v: %s", pattern, name, c.Status, c.Verified, c.Reason)
			}
		}
	}
}

// A counter is an open file that only counts its transfers.
type counter struct {
	storage.Writer
	calls int64
}

func (c *counter) WriteSlab(s storage.Selection, p []byte) error { return c.ReadSlab(s, p) }

func (c *counter) ReadSlab(storage.Selection, []byte) error {
	c.calls++
	return nil
}

func TestReplayingAllocatesNothingForATransfer(t *testing.T) {
	filtered := square
	filtered.Chunk, filtered.Filters = []int64{8, 8}, []storage.Filter{{ID: storage.Shuffle}}
	for _, d := range []storage.Dataset{square, filtered} { // noise, and a field
		for phase := range 2 {
			allocations := func(pattern string, transfers int64) float64 {
				w := workerOf(&newTeam(2)[1])
				c := newCase(t, inMemory("memory"), d, pattern)
				c.Workers, c.Shared, c.Cyclic = 2, true, true
				must(t, w.assign(c, Method{}, "file"))
				var made counter
				p := &phaseRun{assignment: w.assignment, phaseWork: w.work[phase], buffer: w.buffer, file: openFile{reader: &made, writer: &made}}
				p.startTimers()
				average := testing.AllocsPerRun(4, func() { must(t, p.replay()) })
				if made.calls != 5*transfers {
					t.Fatalf("%s: %d transfers were made in five replays", pattern, made.calls)
				}
				return average
			}
			if few, many := allocations("8,16 count=2", 1), allocations("8,16 count=2000", 1000); many != few {
				t.Errorf("phase %d: %v allocations for 1 transfer and %v for 1000", phase, few, many)
			}
		}
	}
}
