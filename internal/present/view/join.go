package view

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// joinGain returns a sentence on what joining the program's files would gain, or "" if that is not advised.
func joinGain(rec *record.Record) string {
	t := rec.Tuning()
	if !t.Join.Advised() {
		return ""
	}
	return fmt.Sprintf("With its %s joined into one, the program would be about %s as fast: %s in place of %s (modelled).",
		units.Plural(len(t.Join.Files), "file"), units.Times(t.Join.Program),
		units.Seconds(t.ProgramSeconds/t.Join.Program), units.Seconds(t.ProgramSeconds))
}

// addJoin adds the advice to join the program's files, if there is any.
func addJoin(d *doc.Document, rec *record.Record, o Options) {
	j := &rec.Tuning().Join
	if !j.Advised() {
		return
	}
	d.Add(doc.Heading, "With one file in place of many")
	d.Add(doc.Finding, joinGain(rec))
	edit := fmt.Sprintf("The program must then open that one file, once; it now opens a file %s times.", units.Count(j.Opens))
	if j.JoinedReads < j.Reads {
		edit += fmt.Sprintf(" It must also read each series in one call, which makes %s of its %s.",
			units.Plural(int(j.JoinedReads), "read"), units.Count(j.Reads))
	}
	d.Add(doc.Item, edit)
	const worthTelling = 1.25
	if j.ProgramHigh > worthTelling*j.Program {
		d.Add(doc.Item, fmt.Sprintf("If its time between calls also goes to handling the files, it gains about %s.",
			units.Times(j.ProgramHigh)))
	}
	layout := "contiguous storage"
	if len(j.Chunk) > 0 {
		layout = "chunk " + j.Chunk.String()
	}
	price := WorstPrice(record.Subject{Shape: j.Shape, Axes: j.Axes}, &record.Candidate{OtherReads: j.OtherReads})
	d.Add(doc.Item, sentences(fmt.Sprintf("%s gets the shape %s, with %s.", j.Name, j.Shape, layout), price))
	if j.ByName {
		d.Add(doc.Item, "No coordinate orders the files, so they are joined in the order of the arguments.")
	}
	if len(o.Emit) > 0 { // Only the fix is printed as code then.
		d.Add(doc.Item, "Without --emit, the report gives the command that joins the files.")
	}
	d.Add(doc.Heading, "To join the files")
	d.Add(doc.Code, emit.JoinCommand(j))
}
