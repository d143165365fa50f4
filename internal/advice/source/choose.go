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

// choose returns the named dataset or, without a name, the one that is likeliest to be the user's data. That dataset
// or one of its sources has a layout. The contents hold every object that was examined to find it.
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
	case len(contents.Datasets) > 0 && contents.Datasets[0].representative() != nil:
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

// Around returns the contents that hold only the dataset of a name, and all its sources if it is virtual.
func Around(filename, name string) (*Contents, error) {
	r := newResolver()
	defer r.close()
	root, err := r.root(filename)
	if err != nil {
		return nil, err
	}
	contents, _, err := r.named(root, name)
	return contents, err
}

// named returns the dataset of a name. It lists the whole file only to suggest names if there is no such dataset.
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

// chooseNamed is named for a dataset that must lead to a layout.
func (r *resolver) chooseNamed(root place, name string) (*Contents, *Entry, error) {
	contents, entry, err := r.named(root, name)
	switch {
	case err != nil || entry.representative() != nil:
		return contents, entry, err
	case len(contents.Problems) > 0:
		return nil, nil, errors.New(strings.Join(contents.Warnings(), "; "))
	}
	return nil, nil, fmt.Errorf("dataset %s %w; name another dataset, or give the file alone", entry.Path, checkLayout(&entry.Description))
}

// notFound returns the error for an unknown dataset, with the names that the user may have meant.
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
		return fmt.Errorf("there is no dataset %q; the file has no datasets at all", name)
	}
	return fmt.Errorf("there is no dataset %q; the nearest names are %s",
		name, strings.Join(nearest(names, path.Join("/", name)), ", "))
}

// choice returns a note on how the entry was chosen and which link or source it led to. It is empty for a dataset
// that the user named directly.
func (c *Contents) choice(entry *Entry) string {
	var sentences []string
	if c.Whole {
		hint := "."
		if c.countNamed() > 1 {
			hint = ". To choose another, give FILE:DATASET."
		}
		sentences = append(sentences, "Using "+entry.Label()+", "+c.WhyLikeliest(entry, "dataset")+hint)
	}
	representative := entry.representative()
	switch {
	case representative != entry:
		sentences = append(sentences, fmt.Sprintf(
			"%s (shape %s) is virtual, and has no layout of its own. "+
				"Patterns and figures are for %s:%s, the largest of its %s. "+
				"To change the layout, rewrite each source.",
			entry.Label(), units.List(entry.Shape), representative.File, representative.Name,
			units.Plural(len(entry.allSources()), "source")))
	case entry.File != c.File && entry.Path != "":
		sentences = append(sentences, fmt.Sprintf("%s is a link to %s:%s.", entry.Path, entry.File, entry.Name))
	}
	return strings.Join(sentences, " ")
}

// countNamed counts the datasets that a name in the file leads to.
func (c *Contents) countNamed() (count int) {
	for _, entry := range c.Datasets {
		if entry.Path != "" {
			count++
		}
	}
	return count
}

// WhyLikeliest says why the entry is taken for the user's data. The noun is what to call a dataset.
func (c *Contents) WhyLikeliest(entry *Entry, noun string) string {
	if c.countNamed() == 1 {
		return "the only " + noun
	}
	text := fmt.Sprintf("the largest of %s by stored size", units.Plural(c.countNamed(), noun))
	larger := slices.IndexFunc(c.Datasets, func(other *Entry) bool {
		return other.Path != "" && other.Stored.Bytes > entry.Stored.Bytes
	})
	if larger < 0 || entry.Virtual {
		return text
	}
	passed := c.Datasets[larger]
	if passed.Role != input.Data {
		return text + fmt.Sprintf(", not counting auxiliary ones such as %s (%s)", passed.Path, passed.Role)
	}
	return text + fmt.Sprintf(", not counting those that cannot be measured, such as %s", passed.Path)
}
