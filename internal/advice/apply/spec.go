// Package apply turns what a user asks of rechunk, or what tune advised, into the changes to one file.
package apply

import (
	"errors"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

// A Spec is what a rewrite is to change, before a file's datasets are known.
type Spec struct {
	Datasets []string // names or globs; without any, the Chunk's axes or the default dataset decide
	Chunk    Chunk
	Refilter bool // Filters replace each dataset's own, even if there are none
	Filters  storage.Pipeline
	rewrite.Placement

	advised  bool // tune chose the Datasets, so one whose producer forbids the change is left as it is
	converts bool // the input is netCDF-3, and the spec is applied to its netCDF-4 structure
}

// Flags returns the words that ask rechunk for the same.
func (s Spec) Flags() (words []string) {
	for _, name := range s.Datasets {
		words = append(words, "--dataset", name)
	}
	if chunk := s.Chunk.String(); chunk != "" {
		words = append(words, "--chunk", chunk)
	}
	if s.Refilter {
		words = append(words, "--filter", s.Filters.String())
	}
	switch s.Metadata {
	case rewrite.First:
		words = append(words, "--metadata", "first")
	case rewrite.Anywhere:
		words = append(words, "--metadata", "anywhere")
	}
	switch {
	case s.PageBytes > 0:
		words = append(words, "--page-size", units.Size(s.PageBytes))
	case s.PageBytes == rewrite.NoPages:
		words = append(words, "--page-size", "none")
	}
	return words
}

// A Choice is what a spec means for one file.
type Choice struct {
	Changes         []rewrite.Change
	Notes, Warnings []string
	Files           []string // if a virtual dataset becomes a real one, the file and those of the sources
}

// A chooser builds a Choice.
type chooser struct {
	Spec
	Choice
	filename    string
	file        *h5.File
	conventions *input.Conventions
	refused     []refusal        // the datasets that are left as they are for their producer's sake
	listed      *source.Contents // nil until it is needed
}

// On finds the datasets of a file that the spec is for, and the change to each.
func (s Spec) On(filename string) (Choice, error) {
	file, err := input.Open(filename)
	if err != nil {
		return Choice{}, err
	}
	defer file.Close() //nolint:errcheck // read-only
	c := &chooser{Spec: s, filename: filename, file: file, conventions: input.NewConventions(file, filename)}
	c.Warnings = storage.FilterWarnings(s.Filters)
	switch axes := s.Chunk.Axes; {
	case s.Chunk.String() == "" && !s.Refilter: // Only the Placement changes.
	case len(s.Datasets) > 0:
		err = c.chooseNamed()
	case len(axes) > 0:
		err = c.chooseByAxes(axes)
	case s.onlyFilters() && !s.Filters.Lossy():
		err = c.chooseVariables()
	default:
		err = c.chooseDefault()
	}
	if err == nil && s.Metadata == rewrite.First {
		err = c.joinCoordinateChunks()
	}
	c.noteRefused()
	return c.Choice, err
}

// add gives a dataset its change, or says why the spec does not suit it.
func (c *chooser) add(entry *source.Entry) error {
	if err := c.checkOwn(entry); err != nil {
		return err
	}
	chunk, err := c.chunkOf(entry)
	if err != nil {
		return fmt.Errorf("--chunk %s: %w", quote.Word(c.Chunk.String()), err)
	}
	change := rewrite.Change{
		Dataset: entry.Name, Chunk: chunk, Contiguous: c.Chunk.Contiguous, Refilter: c.Refilter, Filters: c.Filters,
	}
	if err := rewrite.CheckConventions(c.conventions, &entry.Description, change); err != nil {
		return err
	}
	c.Changes = append(c.Changes, change)
	return nil
}

// checkOwn refuses a dataset whose layout is not in this file.
func (c *chooser) checkOwn(entry *source.Entry) error {
	switch {
	case entry.File != c.filename:
		return fmt.Errorf("it lies in another file; rewrite %s, where it is %s", entry.File, entry.Name)
	case entry.Virtual:
		return errors.New("it is virtual, and has no layout of its own" + sourcesToRewrite(entry))
	case entry.External:
		return errors.New("it keeps its data in external raw files")
	case len(entry.Shape) == 0:
		return errors.New("it is a scalar, which has no layout")
	}
	return nil
}

func sourcesToRewrite(virtual *source.Entry) string {
	var names []string
	for _, s := range virtual.Sources {
		names = append(names, s.File+":"+s.Name)
	}
	if len(names) == 0 {
		return ", and none of its sources is found"
	}
	return "; name it with --dataset and give --chunk to make it a real dataset, or rewrite its sources: " + firstNames(names)
}

// chunkOf returns the new chunk of a dataset, or nil if the spec gives none.
func (c *chooser) chunkOf(entry *source.Entry) ([]int64, error) {
	if c.onlyFilters() {
		return c.chunkForFilters(entry), nil
	}
	d := entry.Dataset
	if len(c.Chunk.Axes) > 0 {
		about, err := c.file.Describe(entry.Name)
		if err != nil {
			return nil, err
		}
		d = about.Dataset
	}
	if c.Metadata == rewrite.First && units.InBytes(c.Chunk.Text) { // Such a file is for reading, and needs no room to grow.
		return c.Chunk.extentsFor(d, d.Shape)
	}
	return c.Chunk.extentsFor(d, entry.Limit)
}
