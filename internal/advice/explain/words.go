package explain

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// This file puts the figures of a diagnosis into the words that findings share.

// bytes prints a modelled size.
func bytes(n float64) string { return units.Bytes(int64(min(n, 1<<62))) }

// count prints a modelled count with its noun.
func count(n float64, noun string) string { return units.Plural(rounded(n), noun) }

// wanted returns the bytes that the program asks for.
func (d *diagnosis) wanted() string { return units.Bytes(d.totals.Bytes()) }

// call returns what one transfer of the sequence is: "read", "write", or "call" if it has both.
func (d *diagnosis) call() string {
	switch {
	case d.totals.Writes == 0:
		return "read"
	case d.totals.Reads == 0:
		return "write"
	}
	return "call"
}

// imperative returns the verb with which advice about the sequence's transfers begins.
func (d *diagnosis) imperative() string {
	return map[string]string{"read": "Read", "write": "Write", "call": "Read or write"}[d.call()]
}

// chunkInWords describes a chunk for the dataset.
func (d *diagnosis) chunkInWords(chunk []int64) string {
	dataset := d.dataset
	dataset.Chunk = chunk
	return describe.Chunk(dataset)
}

// traffic says how often an outcome loads and stores chunks: "loads 20 chunks a total of 1,000 times".
func (d *diagnosis) traffic(p *outcome) string {
	chunks := count(p.Cost[model.Chunks], "chunk")
	if !d.writes() {
		return fmt.Sprintf("loads %s a total of %s", chunks, count(p.Cost[model.Loads], "time"))
	}
	return fmt.Sprintf("makes %s and %s of %s",
		count(p.Cost[model.Stores], "write"), count(p.Cost[model.Loads], "load"), chunks)
}

// moves says what HDF5 does with the file in an outcome: "reads 313 MiB".
func moves(p *outcome) string {
	verb := "reads and writes "
	if p.Cost[model.WrittenBytes] == 0 {
		verb = "reads "
	} else if p.Cost[model.ReadBytes] == 0 {
		verb = "writes "
	}
	return verb + bytes(p.Moved())
}

// movesInCalls is moves with the number of system calls.
func movesInCalls(p *outcome) string { return moves(p) + " in " + count(p.Calls(), "system call") }

// handles says what HDF5 does with the handledBytes of an outcome: "decompresses 1.1 GiB", or else what moves says.
func handles(p *outcome) string {
	size := bytes(handledBytes(p))
	switch {
	case handledBytes(p) == p.Moved():
		return moves(p)
	case !model.Compresses(p.setup.Dataset):
		return "filters " + size
	case p.Cost[model.DeflatedBytes] == 0:
		return "decompresses " + size
	case p.Cost[model.InflatedBytes] == 0:
		return "compresses " + size
	}
	return "decompresses and compresses " + size
}
