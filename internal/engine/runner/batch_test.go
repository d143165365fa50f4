package runner

import (
	"context"
	"errors"
	"math"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func TestRoundsRotateAndTimeOnlyThePhase(t *testing.T) {
	var now time.Duration
	defer func(original func() time.Duration) { clock = original }(clock)
	clock = func() time.Duration { return now }
	var order strings.Builder
	var cases []Case
	for _, name := range []string{"a", "b", "c"} {
		target := inMemory(name)
		target.hook = func(store func(storage.Selection, []byte) error, turn int, s storage.Selection, p []byte) error {
			if turn == 1 {
				order.WriteString(name)
			}
			now += time.Duration(turn*order.Len()) * time.Second
			return store(s, p)
		}
		cases = append(cases, newCase(t, target, square, "32,:"))
	}
	rec := measure(t, Method{Repeats: 2, WarmUp: true, Verify: true}, cases...)
	if order.String() != "abcbcacab" {
		t.Errorf("the cases ran in the order %s", &order)
	}
	s := rec.Cases[0].Phases[0].Summary()
	if !slices.Equal(s.Seconds, []float64{18, 24}) || s.Latency.Min != 6 || s.Latency.Max != 16 || math.Abs(s.Rates[0]-1.0/64/18) > 1e-12 {
		t.Errorf("the first case has %+v", s)
	}
}

func TestCancellingKeepsCompletedRepeats(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	target := inMemory("a")
	writes := 0
	target.hook = func(store func(storage.Selection, []byte) error, _ int, s storage.Selection, p []byte) error {
		writes++
		if writes == 4 {
			cancel()
		}
		return store(s, p)
	}
	batch, err := newRunner(t, 1).Admit(ctx, Method{Repeats: 9}, []Case{newCase(t, target, square, ":,:")})
	must(t, err)
	var rec record.Record
	rounds := 0
	err = batch.Run(ctx, &rec, Hooks{AfterRound: func() { rounds++ }})
	if c := rec.Cases[0]; !errors.Is(err, context.Canceled) || c.Status != record.OK || len(c.Phases[1].Observations) != 3 || rounds != 3 {
		t.Errorf("got %v after %d rounds, and %+v", err, rounds, c)
	}
}

func TestBaselinesComeFromTheTraits(t *testing.T) {
	held := inMemory("library")
	held.traits.Baseline, held.traits.Library = "plain", "some library"
	rec := measure(t, Method{Repeats: 1}, newCase(t, held, square, "8,:"), newCase(t, held, square, "4,:"),
		newCase(t, inMemory("plain"), square, "8,:"))
	got := []int{rec.Cases[0].Baseline, rec.Cases[1].Baseline, rec.Cases[2].Baseline}
	if !slices.Equal(got, []int{2, -1, -1}) || rec.Cases[0].Library != "some library" || rec.Cases[2].Library != "" {
		t.Errorf("the baselines are %v in %+v", got, rec.Cases)
	}
}

func TestAdmissionRefusesBeforeAnyFileExists(t *testing.T) {
	for want, spoil := range map[string]func(*Case, *Traits){
		"cannot flush":                   func(_ *Case, traits *Traits) { traits.Can &^= Flush },
		"cannot extend":                  func(_ *Case, traits *Traits) { traits.Can &^= Extend },
		"cannot reopen a dataset":        func(_ *Case, traits *Traits) { traits.Can &^= ReopenDataset },
		"cannot read several selections": func(_ *Case, traits *Traits) { traits.Can &^= ReadBatches },
		"cannot read a file that":        func(_ *Case, traits *Traits) { traits.Can &^= ReadWhileWriting },
		"--forget leaves no file":        func(_ *Case, traits *Traits) { traits.NoFile = "--forget" },
		"most is for the chunk":          func(_ *Case, traits *Traits) { traits.CacheBytes = 1 << 60 },
		"divided among workers":          func(c *Case, _ *Traits) { c.Workers = 2 },
		"the group has 2":                func(c *Case, _ *Traits) { c.Workers = 3 },
		"reads an existing one":          func(c *Case, _ *Traits) { c.Existing = "theirs.h5" },
		"to read the file, and change":   func(c *Case, _ *Traits) { c.Reads = []plan.Sequence{c.Write} },
		"another shape":                  func(c *Case, _ *Traits) { c.Dataset.Shape = []int64{8, 8} },
		"most is for the map in --update 'unequal'; shrink it": func(_ *Case, traits *Traits) {
			traits.TransferMemory = func(plan.Sequence, int) (Need, error) { return Need{1e18, "the map", "shrink it"}, nil }
		},
	} {
		r := newRunner(t, 2)
		c := unequal(t)
		spoil(&c, &c.Target.(*memory).traits)
		_, err := r.Admit(t.Context(), Method{Repeats: 1}, []Case{c})
		if left, _ := os.ReadDir(r.dirs[0].name); err == nil || !strings.Contains(err.Error(), want) || len(left) > 0 {
			t.Errorf("got %v and %v, want %q", err, left, want)
		}
	}
}

func TestAnOptionalCaseIsSkippedByName(t *testing.T) {
	unable := unequal(t)
	unable.Optional = true
	unable.Target.(*memory).traits.Can = 0
	rec := measure(t, Method{Repeats: 1}, unable, unequal(t))
	if c := rec.Cases[0]; c.Status != record.Skipped || !strings.Contains(c.Reason, "cannot read a file") ||
		rec.Cases[1].Status != record.OK {
		t.Errorf("the cases are %+v", rec.Cases)
	}
}

func TestAClosedRunnerDoesNothing(t *testing.T) {
	r := newRunner(t, 1)
	c := unequal(t)
	batch, err := r.Admit(t.Context(), Method{Repeats: 1}, []Case{c})
	must(t, err)
	must(t, r.Close())
	_, admitted := r.Admit(t.Context(), Method{Repeats: 1}, []Case{c})
	_, built := r.Build(t.Context(), Build{Target: c.Target, Dataset: square})
	for _, err := range []error{batch.Run(t.Context(), new(record.Record), Hooks{}), admitted, built} {
		if !errors.Is(err, errClosed) {
			t.Errorf("got %v", err)
		}
	}
	if left, _ := os.ReadDir(r.dirs[0].name); len(left) > 0 {
		t.Errorf("left %v", left)
	}
}

func TestBuildWritesAndVerifiesOnlyTheGivenChunks(t *testing.T) {
	d := square
	d.Chunk = []int64{32, 16}
	target := inMemory("memory")
	_, err := newRunner(t, 1).Build(t.Context(), Build{Target: target, Dataset: d, Chunks: []int64{1, 6}, Verify: true})
	must(t, err)
	want := "create, write [0 16] [32 16], write [32 32] [32 16], close, open, read [0 16] [32 16], read [32 32] [32 16], close"
	if got := strings.Join(target.calls, ", "); got != want {
		t.Errorf("the calls are %s", got)
	}
}

func TestReviewNamesDoubtfulFigures(t *testing.T) {
	phase := func(transfers int64, seconds ...float64) []record.Phase {
		p := record.Phase{Op: record.Read}
		for repeat, s := range seconds {
			p.Observations = append(p.Observations, record.Observation{Repeat: repeat, Seconds: s, Bytes: 1, Transfers: transfers})
		}
		return []record.Phase{p}
	}
	rec := record.Record{Cases: []record.Case{
		{Backend: "sound", Phases: phase(1, 1, 1, 1, 1, 1, 1.1)},
		{Backend: "short", Phases: phase(1, 0.001, 0.001, 0.001, 0.001, 0.001, 0.004)},
		{Backend: "wide", Phases: phase(1, 1, 1, 1, 1, 1, 9)},
		{Backend: "idle", Phases: phase(0, 1)},
	}}
	(&Batch{runner: &Runner{}, method: Method{Repeats: 6}}).Review(&rec)
	want := []string{"short read took under 5.00 ms", "wide read varied so much", "idle read left some workers"}
	if !slices.EqualFunc(rec.Warnings, want, strings.HasPrefix) {
		t.Errorf("the warnings are %q", rec.Warnings)
	}
}
