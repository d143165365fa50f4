package apply

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// list refuses a file with damage, since the part that cannot be read may hold the dataset to choose.
func list(filename string) (*source.Contents, error) {
	contents, err := source.List(filename)
	if err != nil {
		return nil, err
	}
	return contents, contents.Damage
}

// A refusal is a dataset that its producer's conventions keep from a change.
type refusal struct{ path, reason string }

// addOrLeave is add for a dataset that the user did not name. It leaves the dataset as it is if its
// producer forbids the change.
func (c *chooser) addOrLeave(entry *source.Entry) error {
	err := c.add(entry)
	if input.IsRefusal(err) {
		c.refused = append(c.refused, refusal{entry.Path, err.Error()})
		return nil
	}
	return blame(entry, err)
}

// noteRefused adds one note for each reason.
func (c *chooser) noteRefused() {
	var reasons []string
	paths := map[string][]string{}
	for _, r := range c.refused {
		if paths[r.reason] == nil {
			reasons = append(reasons, r.reason)
		}
		paths[r.reason] = append(paths[r.reason], r.path)
	}
	for _, reason := range reasons {
		subject := paths[reason][0]
		if others := len(paths[reason]) - 1; others > 0 {
			subject += " (and " + units.Plural(others, "other dataset") + ")"
		}
		c.Notes = append(c.Notes, fmt.Sprintf("%s is left unchanged: %s.", subject, reason))
	}
}

// datasets returns those that a name in the file leads to, the likeliest to be the user's data first.
func (c *chooser) datasets() ([]*source.Entry, error) {
	if c.listed == nil {
		var err error
		c.listed, err = list(c.filename)
		if err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(slices.Clone(c.listed.Datasets), func(e *source.Entry) bool {
		return e.Path == "" || e.Role == input.Dimension
	}), nil
}

func byPath(a, b *source.Entry) int { return strings.Compare(a.Path, b.Path) }

func (c *chooser) chooseDefault() error {
	entries, err := c.datasets()
	switch {
	case err != nil:
		return err
	case len(entries) == 0 && len(c.listed.Problems) > 0:
		return fmt.Errorf("no dataset can be used: %s", strings.Join(c.listed.Warnings(), "; "))
	case len(entries) == 0:
		return errors.New("the file holds no dataset")
	case len(entries) > 1:
		c.Notes = append(c.Notes, c.defaultNote(entries[0]))
	}
	return c.addChosen(entries[0])
}

// defaultNote says why only one dataset is changed, and what becomes of the others.
func (c *chooser) defaultNote(entry *source.Entry) string {
	noun := "dataset"
	if netCDF, _ := isNetCDF(entry); netCDF { // An error comes again when the dataset is added.
		noun = "variable"
	}
	return fmt.Sprintf("Only %s gets the new layout, and the rest of the file is copied unchanged. It is %s; "+
		"to change other %ss, name them with --dataset.", entry.Label(), c.listed.WhyLikeliest(entry, noun), noun)
}

// addChosen is add for a dataset that was chosen alone, by the user or by tune.
func (c *chooser) addChosen(entry *source.Entry) error {
	if c.makesReal(entry) {
		return blame(entry, c.addVirtual(entry))
	}
	if c.advised {
		return c.addOrLeave(entry)
	}
	return blame(entry, c.add(entry))
}

// blame puts the dataset's name in front of an error. A nil error stays nil.
func blame(entry *source.Entry, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("dataset %s: %w", entry.Path, err)
}

// chooseNamed takes a name as a glob only if no dataset has it.
func (c *chooser) chooseNamed() error {
	for _, name := range c.Datasets {
		entry, err := c.named(name)
		switch {
		case err == nil:
			err = c.addChosen(entry)
		case h5.IsReadFailure(err):
		case strings.ContainsAny(name, "*?[{"):
			err = c.chooseMatching(name)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// named finds a dataset. Where a netCDF variable has the name of a dimension, that is the variable.
func (c *chooser) named(name string) (*source.Entry, error) {
	group, base := path.Split(name)
	entry, err := source.Named(c.filename, group+h5.NonCoordinatePrefix+base)
	if err == nil || h5.IsReadFailure(err) {
		return entry, err
	}
	return source.Named(c.filename, name)
}

// chooseMatching passes over the matches that the spec does not suit, unless it suits none.
func (c *chooser) chooseMatching(glob string) error {
	entries, err := c.datasets()
	if err != nil {
		return err
	}
	pattern := path.Join("/", glob)
	if !doublestar.ValidatePattern(pattern) {
		return fmt.Errorf("--dataset %s is neither a dataset nor a valid wildcard pattern", quote.Word(glob))
	}
	entries = slices.DeleteFunc(entries, func(e *source.Entry) bool {
		return !doublestar.MatchUnvalidated(pattern, e.Path)
	})
	if len(entries) == 0 {
		return fmt.Errorf("no dataset matches %s; * stays within a group, and ** enters every group", quote.Word(glob))
	}
	var passed []string
	var first error
	for _, entry := range slices.SortedFunc(slices.Values(entries), byPath) {
		err := c.addOrLeave(entry)
		if h5.IsReadFailure(err) {
			return err
		}
		if err != nil {
			passed = append(passed, entry.Path)
			first = cmp.Or(first, err)
		}
	}
	switch {
	case len(passed) == len(entries):
		return first
	case len(passed) > 0:
		c.Notes = append(c.Notes, fmt.Sprintf("%s also matches %s, left unchanged (%v).",
			quote.Word(glob), firstNames(passed), first))
	}
	return nil
}

// chooseByAxes takes every variable that has all the axes, except coordinates and bounds.
func (c *chooser) chooseByAxes(axes []string) error {
	entries, err := c.datasets()
	if err != nil {
		return err
	}
	var known, helpers []string
	var elsewhere error
	for _, entry := range slices.SortedFunc(slices.Values(entries), byPath) {
		about, err := c.file.Describe(entry.Path)
		if err != nil {
			return blame(entry, err)
		}
		known = append(known, about.Axes...)
		switch own := blame(entry, c.checkOwn(entry)); {
		case slices.ContainsFunc(axes, func(axis string) bool { return !slices.Contains(about.Axes, axis) }):
		case isHelper(entry):
			helpers = append(helpers, entry.Path)
		case own != nil:
			elsewhere = own
			c.Warnings = append(c.Warnings, own.Error())
		default:
			if err := c.addOrLeave(entry); err != nil {
				return err
			}
		}
	}
	switch {
	case len(c.Changes) > 0 || len(c.refused) > 0:
		return nil
	case elsewhere != nil:
		return elsewhere
	case len(helpers) > 0:
		return fmt.Errorf("only coordinates and bounds have those axes (%s); name them with --dataset", firstNames(helpers))
	}
	return noSuchAxes(axes, known)
}

// isHelper reports whether a variable describes the axes of others, so that a chunk by axis names leaves it out.
func isHelper(entry *source.Entry) bool {
	return entry.Role == input.Coordinate || entry.Role == input.Bounds
}

func noSuchAxes(wanted, known []string) error {
	slices.Sort(known)
	known = slices.DeleteFunc(slices.Compact(known), func(axis string) bool { return axis == "" })
	if len(known) == 0 {
		return errors.New("the file does not name its axes; give the chunk as one number for each axis, as in --chunk 64,64")
	}
	return fmt.Errorf("no variable has all of the axes %s; the file's axes are %s",
		strings.Join(wanted, ", "), firstNames(known))
}

// firstNames lists the first names, and counts the others.
func firstNames(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %s more", strings.Join(names[:shown], ", "), units.Count(int64(len(names)-shown)))
}
