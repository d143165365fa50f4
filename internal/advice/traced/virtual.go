package traced

import (
	"errors"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// sourceLayout is layout for a virtual dataset. It returns the source of which the program takes most.
func (s *Study) sourceLayout() (storage.Dataset, error) {
	d := s.Traced()
	if !trace.Unchanged(s.trace.File(d)) || d.Name == "" {
		return storage.Dataset{}, errors.New("it is virtual, and its mappings are in a file that is gone or has changed")
	}
	ops, err := trace.Operations(d, groupSequences(d, 1)[0].Sequence, d.Dataset())
	if err != nil {
		return storage.Dataset{}, err
	}
	file, err := source.Explore(trace.PathFromHere(d.File) + ":" + d.Name)
	if err == nil {
		err = file.ChooseBusiest(ops)
	}
	if err != nil {
		return storage.Dataset{}, fmt.Errorf("it is virtual, and %w", err)
	}
	s.Source = file
	s.note("%s", file.Choice)
	return file.Dataset, nil
}

// mapsQuickly reports whether the program's calls took far less time than it takes to map their elements one by one.
// That is so if its buffers have the shape of the sources, which a trace does not record.
func (s *Study) mapsQuickly() bool {
	d := s.Traced()
	elements := float64(d.Bytes() / max(s.Dataset.Type.Size, 1))
	return d.Seconds < elements*model.Typical[model.MappedIndices]/2
}
