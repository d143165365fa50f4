package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// A batch is the files that one command rewrites. They may point to each other.
type batch struct {
	order    rewriteOrder // its SpaceBytes are for all outputs together
	operands []string
	copies   []links.Copy
	inputs   func() fileIndex // made when it is first needed

	skipExisting bool
	ranks        *group.Ranks // if not nil, they share the files
	allCores     bool         // the ranks of a host may use all of their cores, whatever the order's Threads
}

// newBatch takes an output for each operand, which is FILE[:DATASET].
func newBatch(order rewriteOrder, operands, outputs []string) *batch {
	var inputs []string
	b := &batch{order: order, operands: operands}
	for i, operand := range operands {
		file, _ := source.Split(operand)
		inputs = append(inputs, file)
		b.copies = append(b.copies, links.Copy{From: file, To: outputs[i]})
	}
	b.inputs = sync.OnceValue(func() fileIndex { return newFileIndex(inputs) })
	return b
}

func isFolder(path string) bool {
	if strings.HasSuffix(path, "/") {
		return true
	}
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// newFolderBatch gives each output its input's name in a folder, which it makes. cleanUp removes a new folder
// again if it has stayed empty.
func newFolderBatch(order rewriteOrder, operands []string, folder string) (b *batch, cleanUp func(), err error) {
	if remote.IsURL(folder) {
		return nil, nil, fmt.Errorf("%s: the outputs must go to a local folder; upload them afterwards", folder)
	}
	if !isFolder(folder) {
		return nil, nil, fmt.Errorf("several inputs go to a folder, and %s is not one; end its name with / to create it, "+
			"or make one file of them with --join or --stack", folder)
	}
	var outputs []string
	takenBy := map[string]string{}
	for _, operand := range operands {
		file, _ := source.Split(operand)
		out := filepath.Join(folder, remote.Base(file))
		actual := publish.Resolve(out)
		if other, taken := takenBy[actual]; taken {
			return nil, nil, fmt.Errorf("%s and %s would both become %s; rewrite them into different folders",
				other, file, actual)
		}
		takenBy[actual] = file
		outputs = append(outputs, out)
	}
	cleanUp = func() {}
	err = os.Mkdir(folder, 0o777)
	if err == nil {
		cleanUp = func() { _ = os.Remove(folder) }
	} else if !errors.Is(err, os.ErrExist) {
		return nil, nil, fmt.Errorf("cannot make the folder %s: %w", folder, errors.Unwrap(err))
	}
	return newBatch(order, operands, outputs), cleanUp, nil
}

func (b *batch) outputs() (outputs []string) {
	for _, c := range b.copies {
		outputs = append(outputs, c.To)
	}
	return outputs
}

// inputsAt returns the inputs that are the same file as an output, and that it must therefore not replace.
func (b *batch) inputsAt(out string) (inputs []string) {
	if _, exists := identify(out); !exists {
		return nil
	}
	for _, i := range b.inputs().find(out) {
		inputs = append(inputs, b.copies[i].From)
	}
	return inputs
}

// checkAhead says why an output could not be written to the folder, whatever its layout will be.
func (b *batch) checkAhead(ctx context.Context, folder string) error {
	outputs := byOutput(b.copies)
	for i, c := range b.copies {
		request := b.order.forOperand(b.operands[i], c.To).Request
		request.Keep = append(b.inputsAt(c.To), request.Keep...)
		request.Siblings = func(resolved string) *links.Copy { return outputs[resolved] }
		if err := rewrite.CheckAhead(ctx, request); err != nil {
			return err
		}
	}
	var refusals map[int]string
	err := b.withCrew(ctx, func(ctx context.Context, c *crew) {
		refusals = b.linkedOutputs(ctx, c, func(float64, string) {})
	})
	for _, refusal := range refusals {
		return errors.New(refusal)
	}
	return cmp.Or(err, host.CheckWritable(folder))
}

// byOutput returns the copies by the resolved names of their outputs.
func byOutput(copies []links.Copy) map[string]*links.Copy {
	outputs := make(map[string]*links.Copy, len(copies))
	for i, c := range copies {
		outputs[publish.Resolve(c.To)] = &copies[i]
	}
	return outputs
}

// A fileKey is one way to know a file again: by its inode, or by its resolved path, since FUSE may change the inode.
type fileKey struct {
	device, inode uint64
	path          string
}

// identify returns the keys of the file at path, or false if there is none.
func identify(path string) ([]fileKey, bool) {
	var stat syscall.Stat_t
	if syscall.Stat(path, &stat) != nil {
		return nil, false
	}
	return []fileKey{{device: stat.Dev, inode: stat.Ino}, {path: publish.Resolve(path)}}, true
}

// A fileIndex has the numbers of the existing files in a list.
type fileIndex map[fileKey][]int

func newFileIndex(paths []string) fileIndex {
	index := fileIndex{}
	for i, path := range paths {
		keys, _ := identify(path)
		for _, key := range keys {
			index[key] = append(index[key], i)
		}
	}
	return index
}

// find returns the numbers of those that are the file at path, under any name. A number may come twice.
func (index fileIndex) find(path string) (numbers []int) {
	keys, _ := identify(path)
	for _, key := range keys {
		numbers = append(numbers, index[key]...)
	}
	return numbers
}
