package explain

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// layout returns a dataset of float32. A chunked one has a filter, so that chunks are moved whole.
func layout(shape, chunk []int64) storage.Dataset {
	d := storage.Dataset{Shape: shape, Chunk: chunk, Type: storage.Type{Class: storage.Float, Size: 4}}
	if chunk != nil {
		d.Filters = []storage.Filter{{ID: storage.Shuffle}}
	}
	return d
}

func ask(t *testing.T, d storage.Dataset, file *source.Source) *Question {
	t.Helper()
	q, err := NewQuestion(d, file, hdf5io.Options{CacheBytes: units.MiB, CacheSlots: 521}, 1)
	must(t, err)
	return &q
}

func patterns(t *testing.T, texts ...string) []plan.Pattern {
	t.Helper()
	var list []plan.Pattern
	for _, text := range texts {
		p, err := plan.Parse(text)
		must(t, err)
		list = append(list, p)
	}
	return list
}

func answer(t *testing.T, q *Question) (record.Explanation, []string) {
	t.Helper()
	explanation, notes, err := q.Answer(t.Context(), 0.1, func(float64, string) {})
	must(t, err)
	return explanation, notes
}

func causesOf(p record.Pattern) string {
	var names []string
	for _, f := range p.Findings {
		names = append(names, string(f.Cause))
	}
	return strings.Join(names, " ")
}

func transfer(kind plan.Kind, row, column, rows, columns int64) plan.Op {
	return plan.Op{Kind: kind, Boxes: []storage.Selection{storage.Box([]int64{row, column}, []int64{rows, columns})}}
}

func listed(t *testing.T, d storage.Dataset, ops ...plan.Op) model.Access {
	t.Helper()
	list, err := plan.NewList(d, "traced", ops)
	must(t, err)
	return model.Access{Sequence: list, Weight: 1}
}

// In each list the first box is harmless.
func TestCausesLookPastTheFirstBox(t *testing.T) {
	d := layout([]int64{100, 10000}, []int64{1, 10000})
	row := transfer(plan.Read, 0, 0, 1, 10000)
	strided := transfer(plan.Read, 0, 0, 100, 5000)
	strided.Boxes[0].Stride[1] = 2
	reopening := slices.Repeat([]plan.Op{row, {Kind: plan.ReopenDataset}}, 50)
	for _, c := range []struct {
		ops             []plan.Op
		op, want, words string
	}{
		{[]plan.Op{row, transfer(plan.Read, 1, 7, 99, 1)}, record.Read, "shape-across-access", "touches 50 chunks"},
		{[]plan.Op{row, strided}, record.Read, "strides", "500,001 separate pieces"},
		{reopening, record.Read, "reopening", "Reopening the dataset (51 times)"},
		{
			[]plan.Op{row, transfer(plan.Write, 0, 0, 30, 5000), transfer(plan.Read, 0, 0, 30, 9000), transfer(plan.Write, 0, 0, 30, 5000)},
			record.Update, "working-set-larger-than-cache", "used again. HDF5 makes 60 writes and 90 loads of 30 chunks",
		},
	} {
		q := ask(t, d, nil)
		q.Accesses = []model.Access{listed(t, d, c.ops...)}
		explanation, _ := answer(t, q)
		p := explanation.Patterns[0]
		if p.Op != c.op || causesOf(p) != c.want || !strings.Contains(p.Findings[0].Text, c.words) {
			t.Errorf("got %+v, want %s and %s with %q", p, c.op, c.want, c.words)
		}
	}
}

// halfWritten returns a file in which the first 5 of 10 chunks of 4000 bytes exist.
func halfWritten(t *testing.T) *source.Source {
	t.Helper()
	d := layout([]int64{10, 1000}, []int64{1, 1000})
	d.Name = "half"
	path := filepath.Join(t.TempDir(), "data.h5")
	w, err := hdf5io.New(hdf5io.Options{}).Create(path)
	must(t, err)
	must(t, w.Begin(d))
	must(t, w.WriteSlab(storage.Box([]int64{0, 0}, []int64{5, 1000}), make([]byte, 20000)))
	must(t, w.Close())
	file, err := source.Inspect(path)
	must(t, err)
	return file
}

func TestFlagsDecideWhetherTheQuestionIsAboutTheFile(t *testing.T) {
	file := halfWritten(t)
	rechunked := file.Dataset
	rechunked.Name = ""
	rechunked.Chunk = []int64{1, 500}
	for _, c := range []struct {
		dataset    storage.Dataset
		file, note string
		loads      int64
	}{
		{file.Dataset, file.File, "According to its chunk index, about 50% of the dataset was never written", 5},
		{rechunked, "", "for a copy", 20},
	} {
		q := ask(t, c.dataset, file)
		must(t, q.SetPatterns(nil, nil))
		e, notes := answer(t, q)
		if e.Subject.File != c.file || e.Subject.Name != "/half" || e.Patterns[0].Predicted.ChunkLoads != c.loads {
			t.Errorf("got %+v, want %d loads in %q", e, c.loads, c.file)
		}
		if len(notes) != 2 || !strings.Contains(notes[1], c.note) {
			t.Errorf("the notes are %q, want the reader's and one with %q", notes, c.note)
		}
	}

	rechunked.Filters = []storage.Filter{{ID: 40000}}
	if _, err := NewQuestion(rechunked, file, hdf5io.Options{}, 1); err == nil {
		t.Error("a layout that the library cannot create was accepted")
	}
}

func TestCases(t *testing.T) {
	file := halfWritten(t)
	for _, c := range []struct {
		file          *source.Source
		writes, reads []string
		want          []string // for each case, what makes its file, and its reads
		notes         int
	}{
		{nil, nil, []string{"1,:"}, []string{":,: 1,:"}, 0},
		{nil, []string{"2,:", "3,:"}, []string{"1,:"}, []string{"2,: 1,:", "3,:"}, 0},
		{file, nil, []string{"1,:"}, []string{file.File + " 1,:"}, 0},
		{file, []string{"2,:"}, []string{"1,:"}, []string{file.File + " 1,:"}, 1},
		{file, []string{"2,:"}, nil, nil, 1},
	} {
		q := ask(t, file.Dataset, c.file)
		must(t, q.SetPatterns(patterns(t, c.writes...), patterns(t, c.reads...)))
		cases, notes, err := q.Cases()
		must(t, err)
		var got []string
		for _, one := range cases {
			text := one.Existing
			if one.Write != nil {
				text += one.Write.String()
			}
			for _, read := range one.Reads {
				text += " " + read.String()
			}
			got = append(got, text)
		}
		if !slices.Equal(got, c.want) || len(notes) != c.notes {
			t.Errorf("got %q with notes %q, want %q with %d", got, notes, c.want, c.notes)
		}
	}
}

func TestAWeightIsNeverZero(t *testing.T) {
	q := ask(t, layout([]int64{100}, nil), nil)
	must(t, q.SetPatterns(patterns(t, "1"), patterns(t, "2 weight=3")))
	e, _ := answer(t, q)
	if w, r := e.Patterns[0], e.Patterns[1]; w.Op != record.Write || w.Weight != 1 || r.Op != record.Read || r.Weight != 3 {
		t.Errorf("got %+v", e.Patterns)
	}
}

func TestAnswerStopsWhenCancelled(t *testing.T) {
	q := ask(t, layout([]int64{100}, nil), nil)
	must(t, q.SetPatterns(nil, nil))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := q.Answer(ctx, 1, func(float64, string) {}); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
