package apply

import (
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// makesReal reports whether a virtual dataset is to hold its values. That needs a chunk from the user, and a dataset that
// was chosen alone.
func (c *chooser) makesReal(entry *source.Entry) bool {
	return entry.Virtual && entry.File == c.filename && len(entry.Shape) > 0 && !c.advised && c.Chunk.String() != ""
}

// addVirtual gives a virtual dataset the change that makes it a real one. It refuses one that lacks a source, whose
// values the library would read as the fill value.
func (c *chooser) addVirtual(entry *source.Entry) error {
	contents, err := source.Around(c.filename, entry.Path)
	if err != nil {
		return err
	}
	if len(contents.Problems) > 0 {
		return errors.New("it cannot be made a real dataset: " + firstNames(contents.Warnings()))
	}
	about := &rewrite.Virtual{}
	files := []string{c.filename}
	for _, s := range contents.Datasets {
		if s.External {
			return fmt.Errorf("its source %s keeps its data in external raw files", s.Label())
		}
		if err := rewrite.CheckReadable(s.Filters); err != nil {
			return fmt.Errorf("its source %s: %w", s.Label(), err)
		}
		if about.Chunk == nil {
			about.Chunk = s.Chunk
		}
		about.StoredBytes += s.Stored.Bytes
		files = append(files, s.File)
	}
	slices.Sort(files)
	files = slices.Compact(files)
	about.Files = len(files)
	chunk, err := c.chunkOf(entry)
	if err != nil {
		return fmt.Errorf("--chunk %s: %w", c.Chunk.String(), err)
	}
	c.Files = append(c.Files, files...)
	c.Changes = append(c.Changes, rewrite.Change{
		Dataset: entry.Name, Chunk: chunk, Contiguous: c.Chunk.Contiguous, Refilter: c.Refilter, Filters: c.Filters, Virtual: about,
	})
	c.Notes = append(c.Notes, entry.Path+" was virtual, and now holds the values of its sources.")
	return nil
}

// addInputs makes the files of a Choice inputs of the request, each once.
func addInputs(request *rewrite.Request, files []string) error {
	known := map[string]bool{}
	for _, in := range request.Inputs {
		known[in.Name] = true
	}
	for _, name := range files {
		if known[name] {
			continue
		}
		known[name] = true
		in, err := rewrite.InputAt(name)
		if err != nil {
			return err
		}
		request.Inputs = append(request.Inputs, in)
	}
	return nil
}
