package view

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

const (
	shownDatasets = 8
	shownHelpers  = 2 // further datasets, such as indices, that are shown if they are larger than the first
)

// addDatasets lists the datasets that matter, unless the subject is the only one.
func addDatasets(d *doc.Document, e *record.Explanation) {
	if len(e.Datasets) == 0 || len(e.Datasets) == 1 && e.HasSubject() {
		return
	}
	shown, rest := datasetsThatMatter(e.Datasets)
	table := d.AddTable("Datasets in the file", 5, "name", "shape", "type", "chunk\n(elements)", "filters", "size in\nthe file")
	for _, listed := range shown {
		table.Add(listedCells(listed)...)
	}
	if len(rest) > 0 {
		var bytes int64
		for _, listed := range rest {
			bytes += listed.StoredBytes
		}
		d.Addf(doc.Item, "The table leaves out %s of %s datasets, which take %s in the file; `--json` lists them all.",
			units.Count(int64(len(rest))), units.Count(int64(len(e.Datasets))), units.Bytes(bytes))
	}
}

// datasetsThatMatter splits the datasets, which come with the user's likeliest data first, into those to show and the
// rest. It shows the leading ones that are no index or dimension, and up to shownHelpers others that are larger than
// the first.
func datasetsThatMatter(all []record.ListedDataset) (shown, rest []record.ListedDataset) {
	if len(all) <= shownDatasets+shownHelpers {
		return all, nil
	}
	for i, listed := range all {
		internal := listed.Role == "index" || listed.Role == "dimension"
		if i == 0 || len(shown) < shownDatasets && !internal {
			shown = append(shown, listed)
		} else {
			rest = append(rest, listed)
		}
	}
	for range shownHelpers {
		largest := 0
		for i := range rest {
			if rest[i].StoredBytes > rest[largest].StoredBytes {
				largest = i
			}
		}
		if rest[largest].StoredBytes <= shown[0].StoredBytes {
			break
		}
		shown = append(shown, rest[largest])
		rest = slices.Delete(rest, largest, largest+1)
	}
	return shown, rest
}

func listedCells(l record.ListedDataset) []string {
	name := l.Name
	if l.Source && l.File != "" {
		name = filepath.Base(l.File) + ":" + name
	}
	if l.Role != "data" {
		name += " (" + l.Role + ")"
	}
	shape := cmp.Or(units.List(l.Shape), "scalar")
	chunk := cmp.Or(units.List(l.Chunk), l.Storage)
	stored := units.Bytes(l.StoredBytes)
	if l.Estimated {
		stored = "about " + stored
	}
	if l.Storage == "virtual" {
		stored = "-"
	}
	return []string{name, shape, describe.Type(l.TypeName), chunk, l.Filters.String(), stored}
}

// addFileFindings lists the causes that belong to the file.
func addFileFindings(d *doc.Document, e *record.Explanation) {
	for _, f := range e.Findings {
		d.Add(doc.Item, f.Text)
	}
}
