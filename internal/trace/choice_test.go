package trace

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

func TestFileAndDatasetChooseByNameOrGlob(t *testing.T) {
	const all = "a.h5:/x a.h5:/g/y sub/ba.h5:/x sub/c[1].nc:/z"
	for _, c := range []struct{ files, datasets, want, note string }{
		{"", "", all, ""},
		{"a.h5", "", "a.h5:/x a.h5:/g/y", "2 datasets"},
		{"/data/sub/ba.h5", "", "sub/ba.h5:/x", "3 datasets"},
		{"*.h5", "x", "a.h5:/x sub/ba.h5:/x", "2 datasets"},
		{"sub/*", "", "sub/ba.h5:/x sub/c[1].nc:/z", "2 datasets"},
		{"c[1].nc a.h5", "", "a.h5:/x a.h5:/g/y sub/c[1].nc:/z", "1 dataset"},
		{"", "/g/* z", "a.h5:/g/y sub/c[1].nc:/z", "2 datasets"},
		{"", "**", all, ""},
		{"", "y", all, "match none"},
	} {
		trace := &record.Trace{Folder: "/data"}
		for name := range strings.FieldsSeq(all) {
			file, dataset, _ := strings.Cut(name, ":")
			trace.Datasets = append(trace.Datasets, record.TracedDataset{File: "/data/" + file, Name: dataset})
		}
		note, err := Choice{Files: strings.Fields(c.files), Datasets: strings.Fields(c.datasets)}.Narrow(trace)
		if err != nil {
			note = err.Error()
		}
		var names []any
		for _, d := range trace.Datasets {
			names = append(names, Name(trace, &d))
		}
		expect(t, c.want, names...)
		if !strings.Contains(note, c.note) || (note == "") != (c.note == "") {
			t.Errorf("%+v: the note is %q", c, note)
		}
	}
}
