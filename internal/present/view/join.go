package view

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// joinGain returns a sentence on what joining the program's files would gain, or "" if that is not advised.
func joinGain(rec *record.Record) string {
	j := &rec.Tuning().Join
	if !j.Advised() {
		return ""
	}
	bound := "about"
	if mayGainMore(j) {
		bound = "at least"
	}
	return fmt.Sprintf("With its %s joined into one, the program should be %s %s as fast (estimated).",
		units.Plural(len(j.Files), "file"), bound, units.Times(j.Program))
}

// mayGainMore reports whether the program spends much time between its calls. The estimate keeps that time, though
// joining may remove it, and so is then the low end of what to expect.
func mayGainMore(j *record.Join) bool {
	const worthTelling = 1.25
	return j.ProgramHigh > worthTelling*j.Program
}

// addJoin adds the advice to join the program's files, if there is any.
func addJoin(d *doc.Document, rec *record.Record, o Options) {
	j := &rec.Tuning().Join
	if !j.Advised() {
		return
	}
	d.Add(doc.Heading, "With one file in place of many")
	seconds := rec.Tuning().ProgramSeconds
	estimate := fmt.Sprintf("The program would take about %s in place of %s.", units.Seconds(seconds/j.Program), units.Seconds(seconds))
	if mayGainMore(j) {
		estimate += fmt.Sprintf(" That counts only the time saved in opening and reading the files. If the program's other work "+
			"between its HDF5 calls is also done for each file, it becomes about %s as fast.", units.Times(j.ProgramHigh))
	}
	d.Add(doc.Item, estimate)
	edit := fmt.Sprintf("You must edit the program to open that one file, once; it now opens a file %s times.", units.Count(j.Opens))
	if j.JoinedReads < j.Reads {
		edit += fmt.Sprintf(" It must also read each series in one call, which makes %s in place of %s.",
			units.Plural(int(j.JoinedReads), "read"), units.Count(j.Reads))
	}
	d.Add(doc.Item, edit)
	subject := record.Subject{Shape: j.Shape, Axes: j.Axes}
	layout := "contiguous storage"
	if len(j.Chunk) > 0 {
		layout = sentences("chunk "+j.Chunk.String(), axisNames(subject))
	}
	price := WorstPrice(subject, &record.Candidate{OtherReads: j.OtherReads})
	d.Add(doc.Item, sentences(fmt.Sprintf("%s gets the shape %s, with %s.", j.Name, describe.Shape(j.Shape), layout), price))
	if j.ByName {
		d.Add(doc.Item, "No coordinate orders the files, so they are joined in the order of the arguments.")
	}
	if len(o.Emit) > 0 { // Only the fix is printed as code then.
		d.Add(doc.Item, "Without --emit, the report gives the command that joins the files.")
	}
	d.Add(doc.Heading, "To join the files")
	d.Add(doc.Code, emit.JoinCommand(j))
}
