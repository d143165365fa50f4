package why

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// newCase writes 1 MiB in transfers of 64 KiB.
func newCase(t *testing.T, driver drivers.Driver, chunk ...int64) runner.Case {
	d := storage.Dataset{Shape: []int64{1 << 20}, Type: storage.Type{Class: storage.Uint, Size: 1}, Chunk: chunk}
	write, err := plan.Apply(d, plan.Pattern{Box: []int64{1 << 16}}, plan.Write, 0)
	if err != nil {
		t.Fatal(err)
	}
	return runner.Case{Target: targets.HDF5{Options: hdf5io.Options{Driver: driver}}, Dataset: d, Write: write, Workers: 1}
}

func flagsOf(c runner.Case, trials [][]setting) (flags []string) {
	for _, trial := range trials {
		_, changes := variant(c, trial...)
		flags = append(flags, emit.SettingFlags(changes))
	}
	return flags
}

func TestACaseIsTriedWithTheSettingsThatCanMatterToIt(t *testing.T) {
	contiguous := []string{
		"--alignment 64K --align-threshold 64K", "--alignment 1M --align-threshold 1M", "--sieve-buffer 0", "--sieve-buffer 1M",
	}
	chunked := []string{"--fill-time never", "--chunk-cache 0", "--chunk-slots 10007 --chunk-cache 32M"}
	for _, c := range []struct {
		runner.Case
		want []string
	}{
		{newCase(t, drivers.Sec2{}), contiguous},
		{newCase(t, drivers.Core{}), append(contiguous, "--core-increment 2M", "--core-write-tracking")},
		{newCase(t, drivers.Family{}), append(contiguous, "--family-size 2M")},
		{newCase(t, drivers.Sec2{}, 3<<14), append([]string{"--alignment 16K --align-threshold 16K"}, chunked...)},
		{newCase(t, drivers.Sec2{}, 1000), chunked},
	} {
		if got := flagsOf(c.Case, distinctTrials(c.Case, settingsFor(c.Case, 1<<16))); !slices.Equal(got, c.want) {
			t.Errorf("got  %q\nwant %q", got, c.want)
		}
	}
}

// steady returns gains in one phase, with six rounds for each trial that spread to either side.
func steady(spread float64, ratios ...float64) (g gains) {
	for _, ratio := range ratios {
		g = append(g, [][]float64{{ratio - spread, ratio, ratio, ratio, ratio, ratio + spread}})
	}
	return g
}

func TestOnlyAClearGainIsKept(t *testing.T) {
	c := newCase(t, drivers.Sec2{})
	sub := subject{phases: []int{0}, trials: distinctTrials(c, settingsFor(c, 1<<16))}
	if got := sub.promising(steady(0, 1.05, 1, 0.5, 1.02)); got != nil {
		t.Errorf("%q go on", flagsOf(c, got))
	}
	sub.trials = sub.promising(steady(0, 1.3, 1.4, 0.5, 1.1))
	want := []string{"--alignment 1M --align-threshold 1M", "--sieve-buffer 1M --alignment 1M --align-threshold 1M"}
	if got := flagsOf(c, sub.trials); !slices.Equal(got, want) {
		t.Fatalf("%q go on", got)
	}
	for _, c := range []struct {
		confirmed gains
		want      int
	}{
		{steady(0.02, 1.4, 1.42), 0}, {steady(0.02, 1.4, 1.6), 1}, {steady(0.02, 1.08, 1), -1}, {steady(0.25, 1.4, 1), -1},
	} {
		if got := sub.winner(c.confirmed, 0); got != c.want {
			t.Errorf("%v gives trial %d", c.confirmed, got)
		}
	}
}

func TestALargeSieveIsOfferedOnlyWhereASlowCopyWouldNotUndoItsGain(t *testing.T) {
	for mibPerSecond, want := range map[float64]int{1000: 0, 50: 1} {
		write := func(rate float64) record.Phase { return presenttest.Phase(record.Write, "1", rate) }
		rec := presenttest.Run(presenttest.Plain("posix", write(2*mibPerSecond)), presenttest.HDF5("sec2", 0, write(mibPerSecond)))
		sub := Search{Cases: []runner.Case{{Target: targets.POSIX{}}, newCase(t, drivers.Sec2{})}}.subjects(rec)[0]
		sub.trials = [][]setting{{sieve(hdf5io.Off)}, {sieve(largeSieve)}}
		measured := steady(0.01, 1.2, 1.5)
		if got := sub.winner(measured, 0); got != want {
			t.Errorf("at %v MiB/s, trial %d wins", mibPerSecond, got)
		}
		if got := sub.promising(measured); got[0][0].enlargesSieve() != (want == 1) {
			t.Errorf("at %v MiB/s, the wrong setting goes on", mibPerSecond)
		}
	}
}

func TestTheFirstDriversLossesAreTriedFirst(t *testing.T) {
	write := func(rate float64) record.Phase { return presenttest.Phase(record.Write, "1", rate) }
	rec := presenttest.Run(presenttest.Plain("posix", write(100)))
	s := Search{Cases: []runner.Case{{Target: targets.POSIX{}}}}
	for i, rate := range []float64{80, 50, 97, 20, 60, 30, 70} {
		rec.Cases = append(rec.Cases, presenttest.HDF5([]string{"sec2", "stdio"}[i%2], 0, write(rate)))
		s.Cases = append(s.Cases, newCase(t, drivers.Sec2{}))
	}
	var got []string
	for _, sub := range s.subjects(rec) {
		got = append(got, fmt.Sprintf("%.1f", sub.ratio))
	}
	if want := []string{"0.6", "0.7", "0.8", "0.2", "0.3", "0.5"}; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestEachTrialIsHeldAgainstItsOwnCase(t *testing.T) {
	r, err := runner.New(t.Context(), group.Single(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close() //nolint:errcheck // the folder is temporary
	c := newCase(t, drivers.Sec2{})
	s := Search{Runner: r, Cases: []runner.Case{c}, Budget: time.Second, Progress: func(float64, string) {}}
	subjects := []subject{{trials: [][]setting{{alignment(4096)}}}, {trials: [][]setting{{sieve(1 << 20)}, {alignment(1 << 20)}}}}
	got, err := s.measure(t.Context(), runner.Method{Repeats: 3, Verify: true}, new(record.Record), subjects, "")
	if err != nil || len(got[0]) != 1 || len(got[1]) != 2 || len(got[1][1][0]) != 3 {
		t.Errorf("got %v, %v", got, err)
	}
}
