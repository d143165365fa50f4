package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/matrix"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	datasetSection section = "Dataset"
	access         section = "Access"
)

const patternHelp = `A pattern is a box, with an extent or : (the whole axis) for each axis, and then options:
  walk=sweep|chunks|random|shuffle  order=3,2,1  stride=2,2,2  step=8,8,1  at=0,10,10  count=50
  batch=100 (boxes in one call)  field=NAME (of a compound type)  flush  reopen
So '1,:,:' is every map in turn, and ':,1,1 walk=random count=100' is a hundred time series.
The box may also be a NumPy index ('tas[:,10,20]'), axes by name ('lat=1,lon=1') or bytes (4KiB).`

func datasetFlags() []cli.Flag {
	return []cli.Flag{
		datasetSection.text("shape", "the dataset's `EXTENTS`, as in 730,180,360, or its size, as in 1GiB"),
		datasetSection.text("type", "element `TYPE`: int8 to uint64, float32 (default), float64, or as in NumPy"),
		datasetSection.toggle("extendable", "unlimited dimensions, grown as the writes reach them"),
	}
}

func isNone(text string) bool { return strings.EqualFold(strings.TrimSpace(text), "none") }

// extents reads a shape or a chunk for d, and tells the user what it became unless it is a plain list.
func (o *options) extents(
	flag, text string, d storage.Dataset, parse func(string, storage.Dataset) ([]int64, []string, error),
) ([]int64, error) {
	extents, warnings, err := parse(text, d)
	if err != nil {
		return nil, err
	}
	o.caution(flag, text, warnings)
	if units.InBytes(text) || strings.Contains(text, "=") {
		array := storage.Dataset{Shape: extents, Type: d.Type}
		o.became(flag, text, fmt.Sprintf("%s (%s of %s)", units.List(extents), units.Bytes(array.Bytes()), d.Type))
	}
	return extents, nil
}

// patternTexts returns the values of the flags that take a pattern.
func (o *options) patternTexts() []string {
	return slices.Concat(o.StringSlice("transfer"), o.StringSlice("write"), o.StringSlice("read"), o.StringSlice("update"))
}

// labelled returns FILE[:DATASET] with the dataset that a pattern such as tas[:,10,20] names, if any.
func (o *options) labelled(operand string) (string, error) {
	var labels []string
	for _, text := range o.patternTexts() {
		if label := plan.Label(text); label != "" && !slices.Contains(labels, label) {
			labels = append(labels, label)
		}
	}
	return source.Labelled(operand, labels)
}

// dataset returns the shape and type that the flags give, or else the file's. Without
// either it is 128 MiB, in the rank that the other flags imply.
func (o *options) dataset(file *source.Source) storage.Dataset {
	d := storage.Dataset{Type: storage.Type{Class: storage.Float, Size: 4}}
	if file != nil {
		d = storage.Dataset{Shape: file.Shape, Type: file.Type, Axes: file.Axes, Fields: file.Fields}
	}
	d.Type = parsed(o, "type", d.Type, storage.ParseType)
	if file != nil && d.Type != file.Type {
		d.Fields = nil
	}
	d.Shape = parsed(o, "shape", d.Shape, func(text string) ([]int64, error) {
		return o.extents("shape", text, d, plan.ParseShape)
	})
	if len(d.Axes) != len(d.Shape) {
		d.Axes = nil
	}
	if d.Shape == nil {
		d.Shape = matrix.DefaultShape(d.Type, append(o.patternTexts(), o.StringSlice("chunk")...))
	}
	o.reject("shape", o.String("shape"), d.Validate())
	return d
}

// layouts returns d in each layout that --chunk asks for, or else in the file's. Filters and
// --extendable apply to the chunked ones.
func (o *options) layouts(d storage.Dataset, file *source.Source, filters []storage.Filter) []storage.Dataset {
	if o.err != nil {
		return nil
	}
	family := matrix.Family{Plain: d, Filters: filters, Extendable: o.Bool("extendable")}
	var inherited []int64
	if file != nil {
		family.Unlimited = file.Extendable
		inherited = file.Chunk
	}
	layouts := parsedList(o, "chunk", func(text string) (storage.Dataset, error) {
		if isNone(text) || strings.EqualFold(strings.TrimSpace(text), "contiguous") {
			return family.With(nil)
		}
		current := d
		current.Chunk = inherited
		current.Extendable = family.Extendable
		chunk, err := o.extents("chunk", text, current, chunkParser(file))
		if err != nil {
			return d, err
		}
		return family.With(chunk)
	})
	if len(layouts) == 0 {
		layout, err := family.With(inherited)
		if err != nil {
			err = fmt.Errorf("the file's chunk, %s, does not suit this shape; give --chunk too", units.List(inherited))
			o.reject("shape", o.String("shape"), err)
		}
		layouts = append(layouts, layout)
	}
	if !slices.ContainsFunc(layouts, func(l storage.Dataset) bool { return l.Chunk != nil }) {
		o.refuseChunkFlags(filters)
	}
	return matrix.Distinct(layouts)
}

// chunkParser returns plan.ParseChunk, with the limits of the file's dataset unless the flags replace them.
func chunkParser(file *source.Source) func(string, storage.Dataset) ([]int64, []string, error) {
	return func(text string, d storage.Dataset) ([]int64, []string, error) {
		if file == nil || d.Extendable || !slices.Equal(d.Shape, file.Shape) {
			return plan.ParseChunk(text, d)
		}
		return plan.ParseChunkWithin(text, d, file.Limit)
	}
}

// refuseChunkFlags is for a dataset that has no chunked layout.
func (o *options) refuseChunkFlags(filters []storage.Filter) {
	if len(filters) > 0 && o.IsSet("filter") {
		err := errors.New("filters work on chunks, and this dataset is contiguous; add --chunk")
		o.reject("filter", storage.FormatFilters(filters), err)
	}
	if o.Bool("extendable") {
		o.fail(errors.New("--extendable: only a chunked dataset can grow; add --chunk"))
	}
}

// patterns returns a flag's patterns, checked against d. "none" gives an empty list, which
// is not nil.
func (o *options) patterns(flag string, d storage.Dataset) []plan.Pattern {
	if texts := o.StringSlice(flag); flag == "read" && len(texts) == 1 && isNone(texts[0]) {
		return []plan.Pattern{}
	}
	if o.err != nil { // d may be unusable
		return nil
	}
	kind := plan.Write
	if flag == "read" {
		kind = plan.Read
	}
	return parsedList(o, flag, func(text string) (plan.Pattern, error) {
		p, warnings, err := plan.ParseFor(text, d)
		if err != nil {
			return p, err
		}
		if p.Reads > 0 && flag != "update" {
			return p, errors.New("reads= mixes reads into overwrites; use it with `h5gauge run --update`")
		}
		unmixed := p // whose totals take no walk
		unmixed.Reads = 0
		sequence, err := plan.Apply(d, unmixed, kind, 0)
		if err != nil {
			return p, err
		}
		if p.Flush && kind == plan.Read {
			warnings = append(warnings, "flush does nothing in a read; use it with --write")
		}
		o.caution(flag, text, warnings)
		if _, err := plan.Parse(text); err != nil || plan.Sized(text) {
			o.became(flag, text, fmt.Sprintf("'%s' (%s a call)", p, units.Bytes(sequence.Totals().LargestBytes)))
		}
		return p, nil
	})
}
