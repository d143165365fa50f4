// Package source finds and describes a dataset in a user's HDF5 or netCDF-4 file. It only
// ever opens files read-only.
package source

import (
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// A Source is a dataset in a file.
type Source struct {
	h5.Description
	Choice string // how the dataset was chosen, when it is not the one that was named

	ChunkRule input.ChunkRule // what the file's producer allows

	contents *Contents // not exported, so that it is not sent to workers
	virtual  *Virtual
}

// Contents returns what was seen on the way to the dataset: the whole file, if none was named. It may be nil.
func (s *Source) Contents() *Contents { return s.contents }

// A NoLayoutError is for a sound file in which no dataset has a layout to examine.
type NoLayoutError struct{ Contents *Contents }

func (e *NoLayoutError) Error() string {
	if len(e.Contents.Datasets) == 0 {
		return "the file holds no dataset; choose another"
	}
	first := e.Contents.Datasets[0]
	return fmt.Sprintf("no dataset has a layout to examine: %s %v; `h5gauge explain FILE` alone lists them",
		first.Label(), checkLayout(&first.Description))
}

// Inspect is Explore for a command that reads the dataset's values.
func Inspect(operand string) (*Source, error) {
	s, err := Explore(operand)
	if err != nil {
		return nil, err
	}
	if err := s.CheckReadable(); err != nil {
		return nil, err
	}
	return s, nil
}

// Explore describes the dataset that "FILE" or "FILE:DATASET" names, or says why it has no layout
// to examine. Without a dataset's name it takes the user's data. For a virtual dataset it takes
// the largest source.
func Explore(operand string) (*Source, error) {
	filename, name := Split(operand)
	contents, entry, err := choose(filename, name)
	if err != nil {
		return nil, err
	}
	representative := entry.representative()
	s := &Source{Choice: contents.choice(entry), contents: contents}
	if err := s.describe(representative); err != nil {
		return nil, err
	}
	if entry.Virtual {
		virtual, err := readVirtual(entry)
		if err != nil {
			return nil, fmt.Errorf("dataset %s: %w", entry.Label(), err)
		}
		s.virtual = virtual.through(representative)
	}
	return s, nil
}

// describe makes s the dataset of an entry.
func (s *Source) describe(e *Entry) error {
	s.Description = e.Description
	err := s.With(func(dataset *h5.Dataset) (err error) {
		s.Description, err = dataset.Describe()
		return err
	})
	if err == nil {
		err = withConventions(s.File, func(c *input.Conventions) (err error) {
			s.ChunkRule, err = c.ChunkRule(&e.Description)
			return err
		})
	}
	if err != nil {
		return fmt.Errorf("dataset %s: %w", e.Label(), err)
	}
	s.Stored = e.Stored
	return nil
}

// Split separates "FILE:DATASET". Both halves may hold colons, so it takes the longest part before a colon that names
// a file. If there is none, the whole operand is the file. For a URL, see remote.Split.
func Split(operand string) (filename, dataset string) {
	if remote.IsURL(operand) {
		return remote.Split(operand)
	}
	for end := len(operand); end > 0; end = strings.LastIndexByte(operand[:end], ':') {
		if _, err := os.Stat(operand[:end]); err == nil {
			return operand[:end], strings.TrimPrefix(operand[end:], ":")
		}
	}
	return operand, ""
}

// nearest returns the few paths that the user most likely meant.
func nearest(names []string, wanted string) []string {
	distances := make(map[string]int, len(names))
	for _, name := range names {
		distances[name] = distance(strings.ToLower(name), strings.ToLower(wanted))
	}
	sorted := slices.SortedStableFunc(slices.Values(names), func(a, b string) int {
		return distances[a] - distances[b]
	})
	return sorted[:min(len(sorted), 5)]
}

// distance counts the edits between two paths, where a wrong group counts as one. A dataset
// inside the wanted group is nearest of all.
func distance(have, wanted string) int {
	if strings.HasPrefix(have, wanted+"/") {
		return 0
	}
	whole := levenshtein.ComputeDistance(have, wanted)
	base := levenshtein.ComputeDistance(path.Base(have), path.Base(wanted))
	return min(whole, 1+base)
}

// checkLayout returns an error that continues the sentence "dataset NAME ...".
func checkLayout(d *h5.Description) error {
	switch {
	case len(d.Shape) == 0:
		return errors.New("is a scalar, which has no layout")
	case d.Virtual:
		return errors.New("is virtual, and no source of it has a layout")
	case d.External:
		return errors.New("keeps its data in external raw files")
	case slices.Contains(d.Shape, 0):
		return fmt.Errorf("is empty (shape %s)", units.List(d.Shape))
	}
	if err := d.Validate(); err != nil {
		return fmt.Errorf("cannot be used: %w", err)
	}
	return nil
}

// CheckReadable says why the dataset's values cannot be read.
func (s *Source) CheckReadable() error {
	if s.VariableLength {
		return fmt.Errorf("dataset %s holds variable-length values, which lie outside its chunks "+
			"and are not measured; `h5gauge explain` without --measure tells what its chunks cost", s.Name)
	}
	if err := h5.CheckReadable(s.Filters); err != nil {
		return fmt.Errorf("dataset %s: %w", s.Name, err)
	}
	return nil
}
