package view

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// designReport returns the evidence for the design of a dataset that does not exist yet.
func designReport(rec *record.Record) doc.Document {
	var d doc.Document
	s := rec.Tuning().Subject
	d.Addf(doc.Text, "A new dataset: %s, tested with h5gauge's HDF5 %s", describe.Array(s.Dataset(), s.TypeName), rec.Environment.HDF5)
	addNotes(&d, rec)
	baseline := rec.Candidate(record.Current)
	addTimes(&d, rec, baseline)
	if baseline.Chunk == nil {
		d.Add(doc.Text, "The baseline is contiguous storage.")
	} else {
		d.Add(doc.Text, "The baseline is the chunk that h5py would choose.")
	}
	d.Add(doc.Item, "The test values are synthetic, so yours may compress to another size, and at another speed.")
	if other := rec.Candidate(record.Alternative); other != nil {
		d.Addf(doc.Item, "For the code %s, add --filter %s.", strings.ToLower(compressionName(other)), other.Filters)
	}
	for _, r := range rec.Tuning().Rejections {
		d.Add(doc.Item, describeRejection(r, baseline))
	}
	addProgramCauses(&d, rec)
	d.Add(doc.Heading, "What this assumes")
	for _, text := range assumptions(rec) {
		d.Add(doc.Item, text)
	}
	return d
}

// designs returns the main design, and then the other.
func designs(rec *record.Record) (found []*record.Candidate) {
	for _, role := range []string{record.Rechunk, record.Alternative} {
		if c := rec.Candidate(role); c != nil {
			found = append(found, c)
		}
	}
	return found
}

// designSentences names the chunk of each design, with its time and its size.
func designSentences(rec *record.Record) (texts []string) {
	for _, c := range designs(rec) {
		text := fmt.Sprintf("%s, use chunk %s", compressionName(c), c.Chunk)
		if len(c.Filters) > 0 {
			text += " and filters " + c.Filters.String()
		}
		seconds := units.Seconds(rec.WorkloadTime(c).Median)
		if !c.Measured() {
			seconds = "about " + seconds
		}
		if len(texts) > 0 { // The first sentence is a page's headline, and has no room for figures.
			first := designs(rec)[0]
			text += fmt.Sprintf("; that takes %s in place of %s, and %s on disk in place of %s", seconds,
				units.Seconds(rec.WorkloadTime(first).Median), sizeOnDisk(c, "about "), units.Bytes(first.FileBytes))
		}
		texts = append(texts, text+".")
	}
	if len(texts) == 0 {
		return []string{"No chunk could be tested."}
	}
	return texts
}

func compressionName(c *record.Candidate) string {
	if c.Compresses() {
		return "With compression"
	}
	return "Without compression"
}
