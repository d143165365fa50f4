package beff

import (
	"context"
	"math"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	tileRows   = 4              // of a 2-dimensional box, where its size allows
	chunkBytes = 64 * units.KiB // a chunk is whole boxes, about this large unless one box is larger
	// Of a scratch limit, each process leaves this much for the library's metadata.
	metadataBytes = 256 * units.KiB
)

// MinScratch is the least scratch space for each process.
const MinScratch = 4 * metadataBytes

var storagePatterns = []struct {
	record.BeffPattern
	tiled, across bool
}{
	{BeffPattern: record.BeffPattern{
		Name: "1d", Dimensions: "1", Description: "consecutive pieces of a 1-dimensional dataset",
	}},
	{tiled: true, BeffPattern: record.BeffPattern{
		Name: "2d-along", Dimensions: "2",
		Description: "tiles of up to 4 rows of a 2-dimensional dataset, along its storage order",
	}},
	{tiled: true, across: true, BeffPattern: record.BeffPattern{
		Name: "2d-across", Dimensions: "2", Description: "the same tiles, across the storage order",
	}},
	{BeffPattern: record.BeffPattern{
		Name: "random-1d", Random: true, Description: "the pieces of 1d, each once, in a seeded random order",
	}},
	{tiled: true, BeffPattern: record.BeffPattern{
		Name: "random-2d", Random: true, Description: "the tiles of 2d-along, each once, in another seeded random order",
	}},
}

// The methods, by their index.
const (
	posixMethod = iota
	contiguousMethod
	chunkedMethod
)

// Storage is the subject that writes and reads a file for each process.
type Storage struct {
	Runner       *runner.Runner
	Method       runner.Method // its repeats and warm-up are ignored
	ScratchBytes int64
}

func (s Storage) describe() record.Beff {
	about := record.Beff{
		Subject:      record.Storage,
		ScratchBytes: s.ScratchBytes,
		Methods:      []string{posixMethod: "posix", contiguousMethod: "contiguous", chunkedMethod: "chunked"},
	}
	for _, p := range storagePatterns {
		about.Patterns = append(about.Patterns, p.BeffPattern)
	}
	return about
}

func (s Storage) largest() (int64, string) {
	share := s.ScratchBytes / int64(len(s.Runner.Machines()))
	return min(share-share/50-metadataBytes, 2*units.GiB), "--max-scratch"
}

func (s Storage) measure(ctx context.Context, rec *record.Record, cells []cell, repeats int) error {
	var cases []runner.Case
	room, _ := s.largest()
	for _, c := range cells {
		c.loop = min(c.loop, room/c.size)
		one, err := storageCase(c, len(s.Runner.Machines()), s.Method.Seed)
		if err != nil {
			return err
		}
		cases = append(cases, one)
	}
	method := s.Method
	method.Repeats = repeats
	method.WarmUp = false
	batch, err := s.Runner.Admit(ctx, method, cases)
	if err != nil {
		return err
	}
	return batch.Run(ctx, rec, runner.Hooks{})
}

// storageCase returns the runner's case for a cell: one write and one read.
func storageCase(c cell, workers int, seed uint64) (runner.Case, error) {
	d, access := datasetFor(c, workers)
	one := runner.Case{Target: targets.HDF5{}, Data: payload.Spec{Seed: seed}, Label: c.label, Workers: workers}
	if c.method == posixMethod {
		one.Target = targets.POSIX{}
	}
	if c.method != chunkedMethod {
		d.Chunk = nil
	}
	if storagePatterns[c.pattern].Random {
		one.Shuffle = 1 + uint64(c.pattern) + seed<<8
	}
	write, err := plan.Apply(d, access, plan.Write, 0)
	if err != nil {
		return one, err
	}
	read, err := plan.Apply(d, access, plan.Read, 0)
	one.Dataset = d
	one.Write = write
	one.Reads = []plan.Sequence{read}
	return one, err
}

// datasetFor returns a chunked dataset that the pattern's boxes cover exactly once, so that no
// byte is counted twice and no read meets a hole. Each worker's part is whole chunks.
func datasetFor(c cell, workers int) (storage.Dataset, plan.Pattern) {
	pattern := storagePatterns[c.pattern]
	box := []int64{c.size}
	boxes := []int64{c.loop}
	boxesInChunk := []int64{max(chunkBytes/c.size, 1)}
	if pattern.tiled {
		rows := min(c.size&-c.size, tileRows)
		box = []int64{rows, c.size / rows}
		boxes = nearSquare(boxes[0])
		boxesInChunk = nearSquare(boxesInChunk[0])
	}
	d := storage.Dataset{Type: storage.Type{Class: storage.Uint, Size: 1}}
	for a, n := range boxes {
		chunks := max(n/boxesInChunk[a], 1)
		d.Chunk = append(d.Chunk, n/chunks*box[a])
		d.Shape = append(d.Shape, chunks*d.Chunk[a])
	}
	access := plan.Pattern{Box: box}
	if pattern.across {
		access.Order = []int64{1, 2}
		d.Shape[1] *= int64(workers)
	} else {
		d.Shape[0] *= int64(workers)
	}
	return d, access
}

// nearSquare returns two about equal lengths whose product is at most n.
func nearSquare(n int64) []int64 {
	root := int64(math.Ceil(math.Sqrt(float64(n))))
	return []int64{n / root, root}
}
