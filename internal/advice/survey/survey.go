// Package survey reports on a file as a whole: its datasets, and the causes of slowness that no
// pattern on one dataset shows.
package survey

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Datasets lists the contents for the record.
func Datasets(c *source.Contents) []record.ListedDataset {
	listed := make([]record.ListedDataset, len(c.Datasets))
	for i, e := range c.Datasets {
		row := record.ListedDataset{
			Name:        e.Path,
			Role:        string(e.Role),
			Type:        e.Type.String(),
			TypeName:    e.TypeName,
			Storage:     layout(e),
			Layout:      e.Layout(),
			StoredBytes: e.Stored.Bytes,
			Estimated:   !e.Stored.Counted,
			Source:      e.Path == "",
		}
		if len(e.Shape) > 0 {
			row.Shape = e.Shape
		}
		if row.Source {
			row.Name = e.Name
		}
		if e.File != c.File {
			row.File = e.File
		}
		if e.Chunk != nil {
			row.StoredChunks = e.Stored.Chunks
		}
		listed[i] = row
	}
	return listed
}

// layout names the way in which a dataset is stored.
func layout(e *source.Entry) string {
	switch {
	case e.Virtual:
		return "virtual"
	case e.External:
		return "external"
	case e.Compact:
		return "compact"
	case e.Chunk != nil:
		return "chunked"
	}
	return "contiguous"
}

// Examine adds the file's findings, and the parts of it that could not be read, to an explanation.
func Examine(c *source.Contents, e *record.Explanation) error {
	for _, problem := range c.Problems {
		e.Unexamined = append(e.Unexamined, record.Unexamined{Name: problem.Path, Reason: problem.Reason})
	}
	for _, cause := range causes {
		text, err := cause.find(c)
		if err != nil {
			return fmt.Errorf("%s: %w", c.File, err)
		}
		if text != "" {
			e.Findings = append(e.Findings, record.Finding{Cause: cause.name, Text: text})
		}
	}
	return nil
}
