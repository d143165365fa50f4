package traced

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// StandIn lets each of the files take the place of a file object with the same datasets, and returns notes on those that
// did. It is an error if none did, and the trace has nothing but file objects.
func StandIn(t *record.Trace, filenames []string) (notes []string, err error) {
	var mismatch error
	for _, filename := range filenames {
		holds := func(d *record.TracedDataset) bool {
			err := checkSameDataset(filename, d)
			if err != nil && mismatch == nil {
				mismatch = fmt.Errorf("%s cannot stand for the program's file object: %w", filename, err)
			}
			return err == nil
		}
		if trace.StandIn(t, filename, holds) {
			notes = append(notes, fmt.Sprintf("%s is assumed to be the file that the program opened as a file object, "+
				"since it has the same datasets.", filename))
		}
	}
	if slices.ContainsFunc(t.Datasets, func(d record.TracedDataset) bool { return !trace.IsObject(t.File(&d)) }) {
		return notes, nil
	}
	return nil, mismatch
}

// checkSameDataset returns an error unless a file has a dataset of the traced one's name, shape, type and layout.
func checkSameDataset(filename string, d *record.TracedDataset) error {
	entry, err := source.Named(filename, d.Name)
	if err != nil {
		return err
	}
	sameFilter := func(a, b storage.Filter) bool { return a.ID == b.ID }
	sameLayout := slices.Equal(entry.Chunk, d.Chunk) && slices.EqualFunc(entry.Filters, d.Filters, sameFilter)
	if !sameLayout || !slices.Equal(entry.Shape, d.Shape) || entry.Type.Size != d.Dataset().Type.Size {
		return fmt.Errorf("its dataset %s has another shape, type or layout than the traced one", d.Name)
	}
	return nil
}
