// Package apply turns what a user asks of rechunk, or what tune advised, into the changes to one file.
package apply

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Wish is rechunk's flags, as they are typed. What is empty was not given.
type Wish struct {
	Datasets      []string // names or globs
	Chunk, Filter string

	advised bool // tune chose the Datasets, so one whose producer forbids the change is left as it is
}

// Flags returns the words that ask rechunk for the wish.
func (w Wish) Flags() (words []string) {
	for _, name := range w.Datasets {
		words = append(words, "--dataset", name)
	}
	if w.Chunk != "" {
		words = append(words, "--chunk", w.Chunk)
	}
	if w.Filter != "" {
		words = append(words, "--filter", w.Filter)
	}
	return words
}

// A Choice is what a wish means for one file.
type Choice struct {
	Changes         []rewrite.Change
	Notes, Warnings []string
}

// A chooser builds a Choice.
type chooser struct {
	Wish
	Choice
	filename    string
	file        *h5.File
	conventions *input.Conventions
	filters     []storage.Filter
	refused     []refusal        // the datasets that are left as they are for their producer's sake
	listed      *source.Contents // nil until it is needed
}

// On finds the datasets that the wish is for, and the chunk of each.
func (w Wish) On(filename string) (Choice, error) {
	c := &chooser{Wish: w, filename: filename}
	var err error
	if w.Filter != "" {
		c.filters, err = storage.ParseFilters(w.Filter)
		if err != nil {
			return Choice{}, fmt.Errorf("--filter %s: %w", quote.Word(w.Filter), err)
		}
		c.Warnings = storage.FilterWarnings(c.filters)
	}
	c.file, err = h5.OpenInput(filename)
	if err != nil {
		return Choice{}, err
	}
	defer c.file.Close() //nolint:errcheck // read-only
	c.conventions = input.NewConventions(c.file, filename)
	switch axes := plan.ChunkAxes(w.Chunk); {
	case len(w.Datasets) > 0:
		err = c.chooseNamed()
	case len(axes) > 0:
		err = c.chooseByAxes(axes)
	default:
		err = c.chooseDefault()
	}
	c.noteRefused()
	return c.Choice, err
}

// add gives a dataset its change, or says why the wish does not suit it.
func (c *chooser) add(entry *source.Entry) error {
	if err := c.checkOwn(entry); err != nil {
		return err
	}
	change := rewrite.Change{Dataset: entry.Name, Refilter: c.Filter != "", Filters: c.filters}
	switch {
	case isNone(c.Chunk):
		change.Contiguous = true
	case c.Chunk != "":
		var err error
		change.Chunk, err = c.chunkOf(entry)
		if err != nil {
			return fmt.Errorf("--chunk %s: %w", quote.Word(c.Chunk), err)
		}
	}
	if err := rewrite.CheckConventions(c.conventions, &entry.Description, change); err != nil {
		return err
	}
	c.Changes = append(c.Changes, change)
	return nil
}

func isNone(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "none") }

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
	return "; rewrite its sources: " + some(names)
}

func (c *chooser) chunkOf(entry *source.Entry) ([]int64, error) {
	d := entry.Dataset
	if len(plan.ChunkAxes(c.Chunk)) > 0 {
		about, err := describe(c.file, entry.Name)
		if err != nil {
			return nil, err
		}
		d = about.Dataset
	}
	chunk, warnings, err := plan.ParseChunkWithin(c.Chunk, d, entry.Limit)
	for _, warning := range warnings {
		warning = fmt.Sprintf("--chunk %s: %s", quote.Word(c.Chunk), warning)
		if !slices.Contains(c.Warnings, warning) {
			c.Warnings = append(c.Warnings, warning)
		}
	}
	if err == nil && len(chunk) != len(d.Shape) {
		err = rankError(len(chunk), d.Shape)
	}
	return chunk, err
}

// describe also reads the names of the axes, which a listing leaves out.
func describe(file *h5.File, name string) (h5.Description, error) {
	dataset, err := file.OpenDataset(name, h5.Cache{})
	if err != nil {
		return h5.Description{}, err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	return dataset.Describe()
}
