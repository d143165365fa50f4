package app

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

func TestTheRanksOfAHostShareIt(t *testing.T) {
	rank := func(host string, cores ...int) rankDescription {
		return rankDescription{BootID: host, Cores: cores, SpareBytes: 4 * units.GiB, MostChildren: 100}
	}
	limited := rank("a", 0, 1, 2, 3)
	limited.Quota = 2
	usual := rewrite.Options{Threads: 1, Memory: rewrite.DefaultMemory(64 * units.GiB)}
	given := rewrite.Options{Threads: 8, Memory: rewrite.Memory{MemoryBytes: 300 * units.MiB}}
	for name, c := range map[string]struct {
		ranks   []rankDescription
		options rewrite.Options
		want    string // each rank's threads, and its MiB of data
	}{
		"unbound":      {[]rankDescription{rank("a", 0, 1, 2, 3), rank("a", 0, 1, 2, 3)}, usual, "2:899 2:899"},
		"bound":        {[]rankDescription{rank("a", 0), rank("b", 0, 1, 2), rank("a", 1)}, usual, "1:899 3:1024 1:899"},
		"too many":     {[]rankDescription{rank("a", 0), rank("a", 0)}, usual, "1:1024 idle"},
		"a quota":      {[]rankDescription{limited, limited}, usual, "1:899 1:899"},
		"given limits": {[]rankDescription{rank("a", 0), rank("a", 1), rank("a", 2), rank("b", 0)}, given, "4:50 4:50 idle 8:300"},
	} {
		var got []string
		for _, share := range shareHosts(c.ranks, c.options, c.options == usual) {
			text := "idle"
			if share.slots > 0 {
				threads, memory := share.budget.Share(share.slots)
				text = fmt.Sprint(threads, ":", memory.MemoryBytes/units.MiB)
			}
			got = append(got, text)
		}
		if strings.Join(got, " ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}

// The files 0.h5 to 3.h5 have 100,000 bytes of data. packed.h5 is small and holds 20 MiB, and wide.h5 has one chunk of 14 MiB.
func withFilesOfSeveralSizes(t *testing.T) {
	t.Chdir(t.TempDir())
	const script = `
import h5py, numpy as np
for i in range(4): h5py.File(f'{i}.h5', 'w')['d'] = np.ones(100000, 'u1')
for name, mib, chunk in ('packed', 20, 1), ('wide', 14, 14):
    h5py.File(name + '.h5', 'w').create_dataset('d', data=np.zeros(mib << 20, 'u1'), chunks=(chunk << 20,), compression=1)`
	if out, err := exec.Command("/usr/bin/python3", "-c", script).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
}

func TestEachFileGetsItsShareOfTheLimits(t *testing.T) {
	withFilesOfSeveralSizes(t)
	request := rechunkInto("new/", "50000", "0.h5", "packed.h5", "wide.h5", "1.h5")
	request.Options.Threads = 2
	request.Options.MemoryBytes = 256 * units.MiB
	console, err := perform(t, request)
	if err != nil {
		t.Fatal(err, console.told)
	}
	var threads []int
	for _, file := range console.shown[0].(*rewrite.Batch).Files {
		threads = append(threads, file.Datasets[0].Threads)
	}
	if fmt.Sprint(threads) != "[1 2 2 1]" {
		t.Errorf("the files had %v threads", threads)
	}

	// The files are written side by side, and none has room within an equal share of the space.
	for spaceBytes, want := range map[int64]int{150_000: 1, 350_000: 3, 450_000: 4} {
		order := newRewriteOrder(rewrite.Options{Threads: 4, Memory: rewrite.Memory{MemoryBytes: units.GiB}})
		order.Spec = request.Spec
		order.Request.SpaceBytes = spaceBytes
		folder := fmt.Sprint(spaceBytes, "/")
		b, _, err := newFolderBatch(order, []string{"0.h5", "1.h5", "2.h5", "3.h5"}, folder)
		if err != nil {
			t.Fatal(err)
		}
		summary, _, _ := b.run(t.Context(), new(recorder), func(outcome) {})
		if written, _ := filepath.Glob(folder + "*"); len(written) != want || summary.OutBytes > spaceBytes {
			t.Errorf("in %d bytes, it wrote %v with %d", spaceBytes, written, summary.OutBytes)
		}
	}
}

func TestTheAdviceForOneFileGivesItTheSameChanges(t *testing.T) {
	t.Chdir(t.TempDir())
	part := func(chunk int64, uses ...string) *record.Record {
		tuning := &record.Tuning{Candidates: []record.Candidate{{Role: record.Rechunk, Layout: storage.Layout{Chunk: []int64{chunk}}}}}
		for _, use := range uses {
			file, dataset, _ := strings.Cut(use, ":")
			if err := errors.Join(os.WriteFile(file, nil, 0o666), os.Chtimes(file, time.Unix(1, 0), time.Unix(1, 0))); err != nil {
				t.Fatal(err)
			}
			tuning.Uses = append(tuning.Uses, record.Use{File: file, Path: file, Name: dataset, OnDisk: true, Modified: 1e9})
		}
		return &record.Record{Section: tuning}
	}
	rec := part(1, "a:x", "b:x", "b:y", "c:x", "d:x", "e:x")
	rec.Parts = []*record.Record{part(2, "c:z", "f:z")}
	if err := os.WriteFile("e", []byte("changed"), 0o666); err != nil {
		t.Fatal(err)
	}
	index := newAdviceIndex(rec)
	for _, file := range []string{"a", "./b", "c", "e", "f", "untraced"} {
		want, _, wantErr := apply.AllAdvised(rec, file, nil)
		got, _, err := apply.AllAdvised(index.forFile(file), file, nil)
		if !reflect.DeepEqual(got, want) || fmt.Sprint(err) != fmt.Sprint(wantErr) || (err != nil) != (file == "e") {
			t.Errorf("%s: got %+v, %v; want %+v, %v", file, got, err, want, wantErr)
		}
	}
	if uses := index.forFile("d").Tuning().Uses; len(uses) != 2 {
		t.Errorf("the advice for one file has the uses %+v", uses)
	}
}
