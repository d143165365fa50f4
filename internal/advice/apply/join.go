package apply

import (
	"errors"
	"path"
	"slices"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/input"
)

// Leaders returns the datasets of a file whose axis a number means in a join: those that the spec names, or else the
// default one.
func (s Spec) Leaders(filename string) (paths []string, err error) {
	contents, err := list(filename)
	if err != nil {
		return nil, err
	}
	entries := slices.DeleteFunc(contents.Datasets, func(e *source.Entry) bool { return e.Path == "" || e.Role == input.Dimension })
	if len(entries) == 0 {
		return nil, errors.New("the file holds no dataset")
	}
	if len(s.Datasets) == 0 {
		return []string{entries[0].Path}, nil
	}
	for _, name := range s.Datasets {
		named, err := source.Named(filename, name)
		if err == nil {
			paths = append(paths, named.Name)
			continue
		}
		before := len(paths)
		for _, e := range entries {
			if matches, _ := doublestar.Match(path.Join("/", name), e.Path); matches && len(e.Shape) > 0 {
				paths = append(paths, e.Path)
			}
		}
		if len(paths) == before {
			return nil, err
		}
	}
	return paths, nil
}
