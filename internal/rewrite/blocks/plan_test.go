package blocks

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/h5gauge/h5gauge/internal/base/arith"
)

func TestMain(m *testing.M) {
	for name, value := range map[string]string{"rapid.seed": "1", "rapid.checks": "2000"} {
		if err := flag.Set(name, value); err != nil {
			panic(err)
		}
	}
	os.Exit(m.Run())
}

func drawExtents(t *rapid.T, label string, rank int, highest int64) []int64 {
	return rapid.SliceOfN(rapid.Int64Range(1, highest), rank, rank).Draw(t, label)
}

func drawJob(t *rapid.T) Job {
	rank := rapid.IntRange(1, 3).Draw(t, "rank")
	longest := []int64{0, 200, 30, 10}[rank]
	job := Job{
		Shape:        drawExtents(t, "shape", rank, longest),
		Source:       drawExtents(t, "source", rank, longest),
		Target:       drawExtents(t, "target", rank, longest),
		ElementBytes: rapid.SampledFrom([]int64{1, 4, 4000}).Draw(t, "element"),
		Threads:      rapid.IntRange(1, 4).Draw(t, "threads"),
		SourceCopies: 1, TargetCopies: 1,
	}
	job.MemoryBytes = job.ElementBytes << rapid.IntRange(2, 14).Draw(t, "memory")
	switch rapid.SampledFrom([]string{"full", "sparse", "from contiguous", "to contiguous"}).Draw(t, "kind") {
	case "sparse":
		cell := rapid.Int64Range(0, Grid{job.Shape, job.Source}.Cells()-1)
		job.Stored = Some(slices.Sorted(slices.Values(rapid.SliceOfDistinct(cell, rapid.ID).Draw(t, "stored"))))
	case "from contiguous":
		job.Source = nil
	case "to contiguous":
		job.Target = nil
	}
	return job
}

func eachElement(shape []int64, visit func(place []int64)) {
	place := make([]int64, len(shape))
	for range arith.Product(shape) {
		visit(place)
		for a := range slices.Backward(shape) {
			place[a] = (place[a] + 1) % shape[a]
			if place[a] != 0 {
				break
			}
		}
	}
}

func listed(cells List) map[int64]int {
	counts := map[int64]int{}
	for i := range cells.Len() {
		counts[cells.At(i)]++
	}
	return counts
}

// The judge goes element by element.
func TestEachChunkIsReadAndWrittenOnceWithinTheMemory(t *testing.T) {
	passes := map[int]int{}
	rapid.Check(t, func(t *rapid.T) {
		job := drawJob(t)
		p, err := Make(job)
		if short, ok := errors.AsType[MemoryError](err); ok {
			job.MemoryBytes = short.NeedBytes
			p, err = Make(job)
		}
		if err != nil || p.MemoryBytes > job.MemoryBytes || p.Threads > job.Threads {
			t.Fatalf("%+v, %v", p, err)
		}
		passes[p.Passes]++

		readIn, writtenIn := map[int64][]int64{}, map[int64][]int64{}
		gaps := map[int64]bool{}
		for step := range p.Steps() {
			if int64(step.Turn)*p.BlockBytes()+step.Box.Elements()*job.ElementBytes > p.ArenaBytes {
				t.Fatalf("%v does not fit in %d bytes", step.Box, p.ArenaBytes)
			}
			gaps[step.Block] = step.Gaps
			for i := range step.Targets.Len() {
				writtenIn[step.Targets.At(i)] = append(writtenIn[step.Targets.At(i)], step.Block)
			}
			for i := int64(0); p.Passes == 1 && i < step.Sources.Len(); i++ {
				readIn[step.Sources.At(i)] = append(readIn[step.Sources.At(i)], step.Block)
			}
		}
		stored := listed(p.Sources)
		if job.Stored != nil && int64(len(stored)) != job.Stored.Len() {
			t.Fatalf("it reads %v", stored)
		}
		needed := map[int64]bool{}
		eachElement(job.Shape, func(place []int64) {
			source, target, block := p.Source.At(place), p.Target.At(place), []int64{p.Block.At(place)}
			switch {
			case stored[source] == 0 && writtenIn[target] != nil && !gaps[block[0]]:
				t.Fatalf("%v is in a gap that is not filled", place)
			case stored[source] == 0:
			case !slices.Equal(writtenIn[target], block), p.Passes == 1 && !slices.Equal(readIn[source], block):
				t.Fatalf("%v, of block %v, is read in %v and written in %v", place, block, readIn[source], writtenIn[target])
			default:
				needed[target] = true
			}
		})
		if len(writtenIn) != len(needed) || p.Targets.Len() != int64(len(needed)) {
			t.Fatalf("it writes %d chunks, and %d overlap a stored one", len(writtenIn), len(needed))
		}
	})
	if passes[1] < 100 || passes[2] < 100 {
		t.Errorf("too few plans of a kind were drawn: %v", passes)
	}
}

func TestKnownJobsGetTheirPasses(t *testing.T) {
	for _, c := range []struct {
		shape, source, target []int64
		passes                int
	}{
		{[]int64{2000, 180, 360}, []int64{1, 180, 360}, []int64{250, 12, 12}, 1},
		{[]int64{20000, 180, 360}, []int64{1, 180, 360}, []int64{20000, 4, 4}, 2},
		{[]int64{67186, 1093742}, []int64{2000, 1}, []int64{67186, 10}, 1},
		{[]int64{100000, 100000}, []int64{1, 100000}, []int64{100000, 1}, 2},
	} {
		p, err := Make(Job{Shape: c.shape, Source: c.source, Target: c.target, ElementBytes: 4, MemoryBytes: 1 << 30, Threads: 8, SourceCopies: 3, TargetCopies: 3})
		if err != nil || p.Passes != c.passes || p.Threads != 8 {
			t.Errorf("%v gets %d passes on %d threads (%v)", c, p.Passes, p.Threads, err)
		}
	}
}

func TestCopyMovesExactlyThePart(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		rank := rapid.IntRange(1, 4).Draw(t, "rank")
		size := rapid.SampledFrom([]int64{1, 2, 3, 4, 8, 11, 32}).Draw(t, "element")
		part := Box{Start: slices.Repeat([]int64{5}, rank), Extent: drawExtents(t, "part", rank, 3)}
		around := func() Array {
			box := NewBox(rank)
			for a := range rank {
				before := rapid.Int64Range(0, 1).Draw(t, "before")
				box.Start[a] = part.Start[a] - before
				box.Extent[a] = before + part.Extent[a] + rapid.Int64Range(0, 1).Draw(t, "after")
			}
			return Array{box, make([]byte, box.Elements()*size)}
		}
		to, from := around(), around()
		for i := range from.Data {
			from.Data[i] = byte(i%251 + 1)
		}
		offset := func(array Array, place []int64) (at int64) {
			for a, index := range place {
				at = at*array.Extent[a] + part.Start[a] + index - array.Start[a]
			}
			return at * size
		}
		want := slices.Clone(to.Data)
		eachElement(part.Extent, func(place []int64) { copy(want[offset(to, place):][:size], from.Data[offset(from, place):]) })
		if Copy(to, from, part, size); !bytes.Equal(to.Data, want) {
			t.Fatalf("got %v, want %v", to.Data, want)
		}
	})
}

func TestEachTargetChunkLiesWholeInATile(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		job := drawJob(t)
		job.Stored, job.ElementBytes, job.MemoryBytes = nil, 8, 1<<20
		p, _ := Make(job)
		everything := Box{Start: make([]int64, len(job.Shape)), Extent: job.Shape}
		want := Array{everything, nil}
		for i := range everything.Elements() {
			want.Data = binary.LittleEndian.AppendUint64(want.Data, uint64(i))
		}
		got := Array{everything, make([]byte, len(want.Data))}
		cursor, box := NewCursor(len(job.Shape)), NewBox(len(job.Shape))
		for step := range p.Steps() {
			tiles := p.Tiles(step.Box, make([]byte, p.ArenaBytes))
			for i := range step.Sources.Len() {
				p.Source.Box(step.Sources.At(i), box)
				tiles.Put(cursor, want, box)
			}
			for i := range step.Targets.Len() {
				p.Target.Box(step.Targets.At(i), box)
				Copy(got, tiles.Holding(cursor, box.Start), box, 8)
			}
		}
		if !bytes.Equal(got.Data, want.Data) {
			t.Fatal("the values moved")
		}
	})
}
