package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Workload is a dataset and its use. What it leaves out comes from the user's file, or has a default. Shapes,
// chunks and patterns stay as they were typed, since a size or an axis's name needs the dataset.
type Workload struct {
	Shape        string
	DefaultBytes int64 // the dataset's size without a Shape or a file; 0 for 128 MiB
	Type         storage.Type
	Extendable   bool
	Chunks       []string
	Pipelines    [][]storage.Filter

	Transfers, Writes, Reads, Updates []string
}

func (w Workload) patternTexts() []string {
	return slices.Concat(w.Transfers, w.Writes, w.Reads, w.Updates)
}

// isEmpty reports whether the user gave none of it.
func (w Workload) isEmpty() bool {
	return w.Shape == "" && w.Type.Size == 0 && !w.Extendable && len(w.Chunks)+len(w.Pipelines)+len(w.patternTexts()) == 0
}

// labelled returns FILE[:DATASET] with the dataset that a pattern such as tas[:,10,20] names, if any.
func (w Workload) labelled(operand string) (string, error) {
	var labels []string
	for _, text := range w.patternTexts() {
		if label := plan.Label(text); label != "" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return source.Labelled(operand, labels)
}

func isNone(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "none") }

// A resolver turns a Workload into datasets and patterns. It notes in its job how it understood them.
type resolver struct {
	Workload
	file *source.Source // nil if the user named none
	job  *job
}

// noteMeaning notes what a flag's value was turned into.
func (r resolver) noteMeaning(flag, value, meaning string) {
	r.job.note(fmt.Sprintf("--%s %s is %s.", flag, quote.Word(value), meaning))
}

// noteSize notes how many elements a size in bytes became. It leaves that to the report of run, whose captions say
// it, and to the tables of a sweep.
func (r resolver) noteSize(flag, value string, bytes int64, t storage.Type, form string) {
	const mostNoted = 4
	if r.job.rec.Command == "run" || len(r.Transfers)+len(r.Writes)+len(r.Chunks) > mostNoted {
		return
	}
	r.job.note(fmt.Sprintf("For --%s %s, %s is %s of %s, %s.", flag, quote.Word(value),
		units.Bytes(bytes), units.Plural(bytes/t.Size, "element"), t, form))
}

// An extentsParser is plan.ParseShape or plan.ParseChunk.
type extentsParser func(string, storage.Dataset) ([]int64, error)

// extents reads a shape or a chunk for d, and notes what it became unless it is a plain list.
func (r resolver) extents(flag, text string, d storage.Dataset, parse extentsParser) ([]int64, error) {
	extents, err := parse(text, d)
	if err != nil {
		return nil, Blame(flag, text, err)
	}
	array := storage.Dataset{Shape: extents, Type: d.Type}
	if units.InBytes(text) {
		r.noteSize(flag, text, array.Bytes(), d.Type, "in the shape "+units.List(extents))
	} else if strings.Contains(text, "=") {
		r.noteMeaning(flag, text, fmt.Sprintf("%s (%s of %s)", units.List(extents), units.Bytes(array.Bytes()), d.Type))
	}
	return extents, nil
}

// dataset returns the shape and type that the workload gives, or else the file's. Without
// either it is 128 MiB, in the rank that the chunks and patterns imply.
func (r resolver) dataset() (d storage.Dataset, err error) {
	d.Type = storage.Type{Class: storage.Float, Size: 4}
	if r.file != nil {
		d = storage.Dataset{Shape: r.file.Shape, Type: r.file.Type, Axes: r.file.Axes, Fields: r.file.Fields}
	}
	if r.Type.Size != 0 && r.Type != d.Type {
		d.Type = r.Type
		d.Fields = nil
	}
	if r.Shape != "" {
		d.Shape, err = r.extents("shape", r.Shape, d, plan.ParseShape)
		if err != nil {
			return d, err
		}
	}
	if len(d.Axes) != len(d.Shape) {
		d.Axes = nil
	}
	if d.Shape == nil {
		d.Shape = matrix.DefaultShape(d.Type, r.DefaultBytes, append(r.patternTexts(), r.Chunks...))
	}
	return d, Blame("shape", r.Shape, d.Validate())
}

// layouts returns d with each chunk of the workload, or else with the file's. The filters and Extendable apply
// to the chunked ones.
func (r resolver) layouts(d storage.Dataset, filters storage.Pipeline) (layouts []storage.Dataset, err error) {
	family := matrix.Family{Plain: d, Filters: filters, Extendable: r.Extendable}
	current := d
	current.Extendable = r.Extendable
	if r.file != nil {
		family.Unlimited = r.file.Extendable
		current.Chunk = r.file.Chunk
	}
	for _, text := range r.Chunks {
		var chunk []int64
		if !isNone(text) && !strings.EqualFold(strings.TrimSpace(text), "contiguous") {
			chunk, err = r.extents("chunk", text, current, r.parseChunk)
			if err != nil {
				return nil, err
			}
		}
		layout, err := family.With(chunk)
		if err != nil {
			return nil, Blame("chunk", text, err)
		}
		layouts = append(layouts, layout)
	}
	if len(layouts) == 0 {
		layout, err := family.With(current.Chunk)
		if err != nil {
			return nil, Blame("shape", r.Shape,
				fmt.Errorf("the file's chunk, %s, does not suit this shape; give --chunk too", units.List(current.Chunk)))
		}
		layouts = append(layouts, layout)
	}
	switch {
	case slices.ContainsFunc(layouts, func(l storage.Dataset) bool { return l.Chunk != nil }):
	case len(filters) > 0 && len(r.Pipelines) > 0:
		err = Blame("filter", filters.String(), errors.New("filters work on chunks, and this dataset is contiguous; add --chunk"))
	case r.Extendable:
		err = errors.New("--extendable: only a chunked dataset can grow; add --chunk")
	}
	return matrix.Distinct(layouts), err
}

// parseChunk is plan.ParseChunk, with the limits of the file's dataset unless the workload replaces them.
func (r resolver) parseChunk(text string, d storage.Dataset) ([]int64, error) {
	if r.file == nil || d.Extendable || !slices.Equal(d.Shape, r.file.Shape) {
		return plan.ParseChunk(text, d)
	}
	return plan.ParseChunkWithin(text, d, r.file.Limit)
}

// patterns are those of a Workload. reads is empty and not nil if the user asked for none.
type patterns struct{ transfers, writes, reads, updates []plan.Pattern }

// patterns reads all of the workload's patterns for d.
func (r resolver) patterns(d storage.Dataset) (all patterns, err error) {
	reads := r.Reads
	if len(reads) == 1 && isNone(reads[0]) {
		reads = nil
		all.reads = []plan.Pattern{}
	}
	for _, list := range []struct {
		flag   string
		texts  []string
		parsed *[]plan.Pattern
	}{
		{"transfer", r.Transfers, &all.transfers},
		{"write", r.Writes, &all.writes},
		{"read", reads, &all.reads},
		{"update", r.Updates, &all.updates},
	} {
		for _, text := range list.texts {
			p, err := r.pattern(list.flag, text, d)
			if err != nil {
				return all, Blame(list.flag, text, err)
			}
			*list.parsed = append(*list.parsed, p)
		}
	}
	return all, nil
}

// pattern reads one value of a flag, and checks it against d.
func (r resolver) pattern(flag, text string, d storage.Dataset) (plan.Pattern, error) {
	p, warnings, err := plan.ParseFor(text, d)
	if err != nil {
		return p, err
	}
	if p.Reads > 0 && flag != "update" {
		return p, errors.New("reads= mixes reads into overwrites; use it with `h5gauge run --update`")
	}
	kind := plan.Write
	if flag == "read" {
		kind = plan.Read
	}
	unmixed := p // The totals of a mix would take a walk over all its transfers.
	unmixed.Reads = 0
	sequence, err := plan.Apply(d, unmixed, kind, 0)
	if err != nil {
		return p, err
	}
	if p.Flush && kind == plan.Read {
		warnings = append(warnings, "flush does nothing in a read; use it with --write")
	}
	for _, warning := range warnings {
		r.job.warn(fmt.Sprintf("--%s %s: %s", flag, quote.Word(text), warning))
	}
	if plan.Sized(text) {
		r.noteSize(flag, text, sequence.Totals().LargestBytes, d.Type, fmt.Sprintf("as the pattern '%s'", p))
	} else if _, err := plan.Parse(text); err != nil {
		r.noteMeaning(flag, text, fmt.Sprintf("'%s' (%s in each call)", p, units.Bytes(sequence.Totals().LargestBytes)))
	}
	return p, nil
}
