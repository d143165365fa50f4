package beff

import (
	"context"
	"math"
	"testing"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

func TestSizes(t *testing.T) {
	for _, lmax := range []int64{MinLmax, 1 << 20, 100001, 192 << 20} {
		sizes := Sizes(lmax)
		if len(sizes) != 21 || sizes[0] != 1 || sizes[12] != 4096 || sizes[20] != lmax {
			t.Fatalf("the sizes are %v", sizes)
		}
		for i := 13; i < 21; i++ {
			if ratio := float64(sizes[i]) / float64(sizes[i-1]); math.Abs(ratio/math.Pow(float64(lmax)/4096, 0.125)-1) > 0.001 {
				t.Errorf("size %d of %v is out of step", i, sizes)
			}
		}
	}
}

func TestStorageCasesHaveBoxesOfExactlyTheSize(t *testing.T) {
	for pattern := range storagePatterns {
		for _, size := range Sizes(100001) {
			for _, loop := range []int64{1, 2, 7, 1000, 70001} {
				c, err := storageCase(cell{pattern: pattern, method: chunkedMethod, size: size, loop: loop}, 3, 1)
				if err != nil {
					t.Fatal(err)
				}
				totals := c.Write.Totals()
				own := totals.Writes / 3
				exact := plan.GeometryOf(c.Write).Covers && totals.Bytes() == totals.Writes*size
				if !exact || own > loop || own < loop/2 || plan.RoundToChunks(c.Write, own) != own {
					t.Fatalf("pattern %d, %d B, loop %d: %+v", pattern, size, loop, c.Dataset)
				}
			}
		}
	}
}

func TestEveryMessageHasItsReceiver(t *testing.T) {
	for _, c := range []struct {
		topology
		messages int
	}{
		{topology{Grid: []int{12}}, 24}, {topology{Grid: []int{12}, Acyclic: true}, 22}, {topology{Grid: []int{12}, Seed: 5}, 24},
		{topology{Grid: []int{3, 2, 2}}, 72}, {topology{Grid: []int{4, 3}, Acyclic: true}, 34}, {topology{Grid: []int{12, 1}}, 24},
	} {
		messages := 0
		for rank := range 12 {
			for i, l := range c.links(rank, 12) {
				if l.to == mpi.NoRank {
					continue
				}
				if messages++; l.to == rank || c.links(l.to, 12)[i].from != rank {
					t.Errorf("%+v: rank %d sends to %d, which expects another", c, rank, l.to)
				}
			}
		}
		if messages != c.messages {
			t.Errorf("%+v has %d messages", c, messages)
		}
	}
}

// A mirror is a network of two ranks on which messages come back to their sender.
type mirror struct{ mpi.Comm }

func (mirror) Rank() int                                       { return 0 }
func (mirror) Size() int                                       { return 2 }
func (mirror) Barrier()                                        {}
func (mirror) Sendrecv(send []byte, _ int, into []byte, _ int) { copy(into, send) }

func TestAMisdeliveredMessageIsCaught(t *testing.T) {
	member := &group.Member{State: newExchanger(mirror{})}
	_, err := prepareTask{topology{Grid: []int{2}}, sendrecvMethod, 100, 5}.Run(context.Background(), member)
	if _, looped := (loopTask{}).Run(context.Background(), member); err != nil || looped == nil {
		t.Errorf("the loop noticed nothing: %v", err)
	}
	if _, err := (checkTask{}).Run(context.Background(), member); err == nil {
		t.Error("the check noticed nothing")
	}
}

func TestALoopIsShortenedToFitTheScratchLimit(t *testing.T) {
	r, err := runner.New(t.Context(), group.Single(), t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close() //nolint:errcheck // the folder is temporary
	var rec record.Record
	cells := []cell{{method: chunkedMethod, size: 64 << 10, loop: 100}}
	if err := (Storage{Runner: r, ScratchBytes: MinScratch}).measure(t.Context(), &rec, cells, 1); err != nil {
		t.Fatal(err)
	}
	if bytes := rec.Cases[0].FileBytes; bytes > MinScratch || bytes < MinScratch/2 {
		t.Errorf("the file has %d bytes, and the limit is %d", bytes, MinScratch)
	}
}
