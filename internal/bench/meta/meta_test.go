package meta

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestEveryKindCountsItsOperationsAndBytes(t *testing.T) {
	const count, itemBytes = 7, 100
	g := group.Single()
	dir := t.TempDir()
	r, err := runner.New(t.Context(), g, dir)
	must(t, err)
	b := Benchmark{
		Meta: record.Meta{Count: count, ItemBytes: itemBytes}, Kinds: Kinds, Formats: Formats, Workers: []int{1},
		Method: runner.Method{Repeats: 1, Verify: true},
	}
	var rec record.Record
	must(t, b.Run(t.Context(), r, g, &rec, runner.Hooks{}))
	must(t, r.Close())
	if left, _ := os.ReadDir(dir); len(rec.Cases) != 9 || len(left) > 0 {
		t.Fatalf("there are %d cases, and %v is left", len(rec.Cases), left)
	}
	size := map[string]int64{
		record.PlainFiles: itemBytes, record.HDF5Files: itemBytes, record.Datasets: itemBytes, record.Attributes: 8,
	}
	for _, c := range rec.Cases {
		if c.Status != record.OK || !c.Verified || c.FileBytes < count*size[c.Settings["kind"]] {
			t.Fatalf("%s: %+v", c.Label, c)
		}
		for _, p := range c.Phases {
			var bytes, timed int64
			if p.Op == record.Create || p.Op == record.Open {
				bytes = count * size[p.Pattern]
			}
			for _, bucket := range p.Latency {
				timed += bucket.Count
			}
			if o := p.Observations[0]; o.Transfers != count || o.Bytes != bytes || (timed == count) == (p.Op == record.List) {
				t.Errorf("%s, %s: %d operations, %d timed, and %d bytes", c.Label, p.Op, o.Transfers, timed, o.Bytes)
			}
		}
	}
}

func TestWorkersDivideTheItems(t *testing.T) {
	for shared, want := range map[bool]string{
		false: "0-3 f-worker0; 3-6 f-worker1; 6-10 f-worker2; ",
		true:  "0-3 f; 3-6 f; 6-10 f; ",
	} {
		c := metaCase{Meta: record.Meta{Count: 10}, Workers: 3, Shared: shared, Folder: "f"}
		var got string
		for rank := range c.Workers {
			items := c.itemsOf(rank)
			got += fmt.Sprintf("%d-%d %s; ", items.first, items.end, items.folder)
		}
		if got != want {
			t.Errorf("shared is %v: got %s", shared, got)
		}
	}
}

func TestEachFaultIsNoticed(t *testing.T) {
	for name, c := range map[string]struct {
		damage     func(first, second string) error
		step, want string
	}{
		"a changed item": {
			func(first, _ string) error { return os.WriteFile(first, make([]byte, 16), 0o600) },
			stepInspect, "item 0 reads back differently",
		},
		"another item's data": {
			func(first, second string) error { return errors.Join(os.Remove(second), os.Link(first, second)) },
			stepInspect, "item 1 reads back differently",
		},
		"a short item": {
			func(first, _ string) error { return os.Truncate(first, 15) }, record.Open, "unexpected EOF",
		},
		"a lost item": {
			func(first, _ string) error { return os.Remove(first) }, record.List, "2 names are listed, and 3 were made",
		},
		"items that were not removed": {
			func(_, _ string) error { return nil }, stepClear, "3 names are still listed",
		},
	} {
		files := metaCase{
			Meta: record.Meta{Count: 3, ItemBytes: 16}, Kind: record.PlainFiles, Workers: 1,
			Method: runner.Method{Verify: true}, Folder: filepath.Join(t.TempDir(), "case"),
		}
		do := func(step string) error {
			_, err := group.Single().Run(t.Context(), 1, task{Subject: files, Step: step})
			return err
		}
		must(t, errors.Join(do(stepPrepare), do(record.Create), do(stepInspect)))
		stored := newFolder(files.itemsOf(0))
		must(t, c.damage(stored.path(0), stored.path(1)))
		if err := do(c.step); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestCheckRefusesTooFewItemsAndTooLittleSpace(t *testing.T) {
	for _, c := range []struct {
		count, freeBytes int64
		want             string
	}{
		{4, 4 * 9216, "<nil>"},
		{4, 4*9216 - 1, "of scratch space"},
		{3, 1 << 20, "less than the 4 workers"},
	} {
		b := Benchmark{Meta: record.Meta{Count: c.count, ItemBytes: 1024}, Workers: []int{1, 4}}
		if err := b.Check(c.freeBytes); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%+v: got %v", c, err)
		}
	}
}
