package traced

import (
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// StandIn lets each of the files take the place of a file object with the same datasets, and returns notes on those that
// did. It is an error if none did, and the trace has nothing but file objects.
func StandIn(t *record.Trace, filenames []string) (notes []string, err error) {
	var mismatch error
	for _, filename := range filenames {
		if _, err := remote.Stat(filename); remote.IsURL(filename) && err != nil {
			return nil, fmt.Errorf("%s: %w", filename, errors.Unwrap(err))
		}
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

// Fetchable reports whether the URL that a traced program read may be read again without the user naming it. A name on
// S3 does not say which server the program used, so that must be known.
func Fetchable(url string, access remote.Access) bool {
	knowsServer := access.Endpoint != "" || remote.EndpointFromEnvironment() != ""
	return remote.IsURL(url) && !remote.HasHiddenParts(url) && (knowsServer || !remote.IsS3(url))
}

// mostFetched is how many of a program's remote files are examined.
const mostFetched = 3

// FetchObjects lets the URLs of the costliest remote file objects take their place, and returns notes on those that
// could not.
func FetchObjects(t *record.Trace, fetchable func(url string) bool) (notes []string) {
	var urls []string
	for i := range t.Datasets {
		url, _ := trace.RemoteObject(t.File(&t.Datasets[i]))
		if len(urls) < mostFetched && fetchable(url) && !slices.Contains(urls, url) {
			urls = append(urls, url)
		}
	}
	for _, url := range urls {
		name, _ := remote.Split(url + ":")
		if _, err := StandIn(t, []string{name}); err != nil {
			notes = append(notes, fmt.Sprintf("The program's file could not be examined (%v).", err))
		}
	}
	return notes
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
