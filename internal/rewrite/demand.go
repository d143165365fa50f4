package rewrite

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// ValueBytes returns about how much data the job moves: the input's size, and its changed datasets once decoded.
func (j *Job) ValueBytes() int64 {
	bytes := j.state.Size()
	for _, t := range j.ordered {
		if p := t.plan; t.inPipeline() {
			bytes += max(p.Sources.Len()*p.Source.CellElements()*p.ElementBytes-t.stored.Bytes, 0)
		}
	}
	return bytes
}

// IsShortOfMemory reports whether a higher limit could save the job a pass, or let it verify more.
func (j *Job) IsShortOfMemory() bool {
	tooLargeToDecode := func(node *h5.Node) bool {
		return node.Layout != nil && node.Layout.Chunk != nil && decodingBytes(j.taskFor(node)) > j.request.MemoryBytes
	}
	return j.spillBytes() > 0 || slices.ContainsFunc(j.tree.Nodes, tooLargeToDecode)
}
