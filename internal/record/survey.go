package record

import "github.com/h5gauge/h5gauge/storage"

// Listed is a dataset of a surveyed file.
type Listed struct {
	Name     string  `json:"name" doc:"Its path, through any links; for a virtual dataset's source, the path in its own file"`
	File     string  `json:"file" doc:"The file that holds it, if that is another"`
	Role     string  `json:"role" doc:"data, mask, coordinate, bounds, index or dimension"`
	Shape    Extents `json:"shape" doc:"Its shape; empty for a scalar"`
	Type     string  `json:"type" doc:"Its element type"`
	TypeName string  `json:"type_name" doc:"That type in words"`
	Storage  string  `json:"layout" doc:"chunked, contiguous, compact, virtual or external"`
	storage.Layout
	StoredBytes  int64 `json:"stored_bytes" unit:"B" doc:"Its size in the file, without its index and any variable-length values"`
	StoredChunks int64 `json:"stored_chunks" doc:"Its chunks that were written"`
	Estimated    bool  `json:"stored_estimated" doc:"1 if these two come from a sample of a very large index"`
	Source       bool  `json:"source" doc:"1 if only a virtual dataset leads to it"`
}

// Unexamined is a part of a surveyed file that could not be read.
type Unexamined struct {
	Name   string `json:"name" doc:"Its path"`
	Reason string `json:"reason" doc:"Why it could not be read"`
}
