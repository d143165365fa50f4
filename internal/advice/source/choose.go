package source

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
)

// choose returns the named dataset, or else the user's data, with what was seen on the way.
// The entry leads to a layout.
func choose(filename, name string) (*Contents, *Entry, error) {
	r := newResolver()
	defer r.close()
	root, err := r.root(filename)
	if err != nil {
		return nil, nil, err
	}
	if name != "" {
		return r.chooseNamed(root, name)
	}
	contents, err := r.list(root)
	switch {
	case err != nil:
		return nil, nil, err
	case len(contents.Datasets) > 0 && contents.Datasets[0].concrete() != nil:
		return contents, contents.Datasets[0], nil
	case len(contents.Problems) > 0:
		return nil, nil, fmt.Errorf("no dataset can be used: %s", strings.Join(contents.Warnings(), "; "))
	}
	return nil, nil, &NoLayoutError{contents}
}

// Named returns the dataset of a name, whatever its layout.
func Named(filename, name string) (*Entry, error) {
	r := newResolver()
	defer r.close()
	root, err := r.root(filename)
	if err != nil {
		return nil, err
	}
	_, entry, err := r.named(root, name)
	return entry, err
}

// named looks at nothing but the dataset and its sources, unless there is none of that name.
func (r *resolver) named(root place, name string) (*Contents, *Entry, error) {
	at, err := r.find(root, name)
	if errors.Is(err, errNoObject) {
		return nil, nil, r.notFound(root, name)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("dataset %s: %w", name, err)
	}
	w := newWalk(r, root.file)
	entry := w.visit(route{at, path.Join("/", name)})
	contents, err := w.finish()
	switch {
	case err != nil:
		return nil, nil, err
	case entry != nil:
		return contents, entry, nil
	case len(contents.Problems) > 0:
		return nil, nil, errors.New(strings.Join(contents.Warnings(), "; "))
	}
	return nil, nil, r.notFound(root, name)
}

func (r *resolver) chooseNamed(root place, name string) (*Contents, *Entry, error) {
	contents, entry, err := r.named(root, name)
	switch {
	case err != nil || entry.concrete() != nil:
		return contents, entry, err
	case len(contents.Problems) > 0:
		return nil, nil, errors.New(strings.Join(contents.Warnings(), "; "))
	}
	return nil, nil, fmt.Errorf("dataset %s %w; name another, or none", entry.Path, checkLayout(&entry.Description))
}

// notFound offers the names that the user may have meant.
func (r *resolver) notFound(root place, name string) error {
	contents, err := r.list(root)
	if err != nil {
		return err
	}
	var names []string
	for _, entry := range contents.Datasets {
		if entry.Path != "" {
			names = append(names, entry.Path)
		}
	}
	if len(names) == 0 {
		return fmt.Errorf("there is no dataset %q, nor any other", name)
	}
	return fmt.Errorf("there is no dataset %q; the nearest names are %s",
		name, strings.Join(nearest(names, path.Join("/", name)), ", "))
}

// choice tells the user how the entry was chosen and where it led, if they did not say so themselves.
func (c *Contents) choice(entry *Entry) string {
	var sentences []string
	if c.Whole {
		hint := "."
		if c.named() > 1 {
			hint = "; FILE:DATASET names another."
		}
		sentences = append(sentences, c.DefaultChoice(entry)+hint)
	}
	concrete := entry.concrete()
	switch {
	case concrete != entry:
		sentences = append(sentences, fmt.Sprintf(
			"%s (%s) is virtual, and has no layout of its own. "+
				"Patterns and figures are for %s:%s, the largest of its %s. "+
				"A new layout goes into each source.",
			entry.Label(), units.List(entry.Shape), concrete.File, concrete.Name,
			units.Plural(len(entry.reach()), "source")))
	case entry.File != c.File && entry.Path != "":
		sentences = append(sentences, fmt.Sprintf("%s is a link to %s:%s.", entry.Path, entry.File, entry.Name))
	}
	return strings.Join(sentences, " ")
}

// named counts the datasets that a name in the file leads to.
func (c *Contents) named() (count int) {
	for _, entry := range c.Datasets {
		if entry.Path != "" {
			count++
		}
	}
	return count
}

// DefaultChoice begins a sentence on why the entry is taken for the user's data.
func (c *Contents) DefaultChoice(entry *Entry) string {
	if c.named() == 1 {
		return fmt.Sprintf("Using %s, the only dataset", entry.Label())
	}
	text := fmt.Sprintf("Using %s, the largest of %s as stored", entry.Label(), units.Plural(c.named(), "dataset"))
	larger := slices.IndexFunc(c.Datasets, func(other *Entry) bool {
		return other.Path != "" && other.Stored.Bytes > entry.Stored.Bytes
	})
	if larger < 0 || entry.Virtual {
		return text
	}
	passed := c.Datasets[larger]
	if passed.Role != input.Data {
		return text + fmt.Sprintf(", apart from helpers such as %s (%s)", passed.Path, passed.Role)
	}
	return text + fmt.Sprintf(", apart from those that cannot be measured, such as %s", passed.Path)
}
