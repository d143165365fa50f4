package view

import (
	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// OnlyVirtual returns tune's report on a program that uses only virtual datasets.
func OnlyVirtual(v *record.VirtualAdvice) doc.Document {
	var d doc.Document
	next := "Make it a real dataset, and tune that."
	if v.Chunk == nil {
		next = "Tune its source files, which `h5gauge explain FILE` lists."
	}
	d.Addf(doc.Finding, "%s:%s is a virtual dataset, so it has no chunks of its own to tune. %s", v.File, v.Name, next)
	d.Add(doc.Item, v.Mapping)
	d.Add(doc.Item, "Nothing was measured or rewritten, and there is no result to save.")
	if v.Chunk != nil {
		d.Addf(doc.Item, "Chunk %s is only a start: it is the one that h5py would choose.", v.Chunk)
		d.Add(doc.Heading, "To make it a real dataset")
		d.Add(doc.Code, emit.MakeReal(v))
	}
	return d
}
