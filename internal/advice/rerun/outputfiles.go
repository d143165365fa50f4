package rerun

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite/blocks"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// A Snapshot has the state of the files in which a program's output is looked for: those that its arguments name, those
// directly in a folder that they name or in the current one, and the HDF5 files that it creates.
type Snapshot map[string]os.FileInfo

// TakeSnapshot looks at those files, given the program and the trace of an earlier run.
func TakeSnapshot(program []string, t *record.Trace) Snapshot {
	names := []string{"."}
	for _, argument := range program[1:] {
		_, value, _ := strings.Cut(argument, "=")
		names = append(names, argument, value)
	}
	for _, file := range t.Files {
		if file.Created {
			names = append(names, trace.PathFromHere(file.Path))
		}
	}
	s := Snapshot{}
	for _, name := range names {
		info, err := os.Stat(name)
		if err != nil || !info.IsDir() {
			s.add(name)
			continue
		}
		entries, _ := os.ReadDir(name) // a folder that cannot be listed shows no output
		for _, entry := range entries {
			s.add(filepath.Join(name, entry.Name()))
		}
	}
	return s
}

func (s Snapshot) add(name string) {
	if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
		s[filepath.Clean(name)] = info
	}
}

// AddWritten adds to an output the files that are new or changed since an earlier snapshot.
func (s Snapshot) AddWritten(ctx context.Context, to Output, earlier Snapshot) error {
	for name, now := range s {
		if before := earlier[name]; before != nil && os.SameFile(before, now) && before.ModTime().Equal(now.ModTime()) {
			continue
		}
		pieces, err := piecesOf(ctx, name)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if err == nil { // one that cannot be read counts as not written
			to[name] = pieces
		}
	}
	return nil
}

// piecesOf takes an HDF5 file by its values, since programs often give their output the chunks of their input.
func piecesOf(ctx context.Context, name string) ([]Piece, error) {
	if h5.IsHDF5(name) {
		return digestValues.Call(ctx, name, nil)
	}
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	var r Recorder
	_, err = io.Copy(&r, file)
	return r.Pieces(), err
}

// digestValues returns a piece for each dataset. For one of variable-length values or references, whose elements are
// addresses, that has only the shape.
var digestValues = isolate.Define("digest values",
	func(ctx context.Context, name string, _ isolate.Progress) (pieces []Piece, err error) {
		file, err := input.Open(name)
		if err != nil {
			return nil, err
		}
		defer file.Close() //nolint:errcheck // read-only
		tree, err := file.Tree(ctx)
		if err != nil {
			return nil, err
		}
		for _, node := range tree.Nodes {
			if node.Layout == nil {
				continue
			}
			digest := sha256.New()
			fmt.Fprint(digest, node.Path, node.Layout.Shape)
			if node.Layout.Stores() && !node.Layout.Indirect && !node.Layout.Unallocated {
				if err := copyValues(ctx, digest, file, node); err != nil {
					return nil, err
				}
			}
			pieces = append(pieces, Piece{Place: "dataset " + node.Path, Text: fmt.Sprintf("%x", digest.Sum(nil)), Digest: true})
		}
		return pieces, nil
	})

// copyValues writes a dataset's values in row-major order.
func copyValues(ctx context.Context, to io.Writer, file *h5.File, node *h5.Node) error {
	const slabBytes, mostChunks = 16 * units.MiB, 2048 // the library needs memory for each chunk of a transfer
	about := node.Layout
	d, err := file.OpenDatasetAt(node.Address, h5.Cache{Bytes: 256 * units.MiB, Slots: 100003})
	if err != nil {
		return err
	}
	defer d.Close() //nolint:errcheck // read-only
	elements := slabBytes / about.Type.Size
	if about.Chunk != nil {
		elements = min(elements, mostChunks*about.Chunk[len(about.Chunk)-1])
	}
	slabs := blocks.Grid{Shape: about.Shape, Cell: blocks.Slab(about.Shape, elements)}
	values := make([]byte, slabs.CellElements()*about.Type.Size)
	box := blocks.NewBox(len(about.Shape))
	for i := int64(0); i < slabs.Cells() && ctx.Err() == nil; i++ {
		slabs.Box(i, box)
		if err := d.ReadBox(box.Start, box.Extent, box.Extent, values); err != nil {
			return err
		}
		if _, err := to.Write(values[:box.Elements()*about.Type.Size]); err != nil {
			return err
		}
	}
	return context.Cause(ctx)
}
