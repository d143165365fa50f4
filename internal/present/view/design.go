package view

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// designReport returns tune's report on a dataset that does not exist yet.
func designReport(rec *record.Record) doc.Document {
	var d doc.Document
	s := rec.Tuning().Subject
	d.Addf(doc.Text, "A new dataset: %s %s (%s); HDF5 %s", s.Shape, s.TypeName, units.Bytes(s.Dataset().Bytes()), rec.Environment.HDF5)
	d.Add(doc.Text, describeNames(s))
	addNotes(&d, rec)
	baseline := rec.Candidate(record.Current)
	addWorkloadTimes(&d, rec, baseline)
	if len(rec.Tuning().Patterns) > 1 {
		addPatternTimes(&d, rec)
	}
	addPipelineTimes(&d, rec, baseline)
	legend := "The baseline is contiguous storage."
	if baseline.Chunk != nil {
		legend = "The baseline is the chunk that h5py would choose."
	}
	d.Add(doc.Text, sentences(tuneLegend(rec), legend))

	d.Add(doc.Finding, designHeadline(rec))
	for _, c := range designs(rec) {
		d.Addf(doc.Item, "%s, the workload takes %s (%s), and the file has %s.", compressionName(c),
			units.Seconds(rec.WorkloadTime(c).Median), rec.Basis(c), units.Bytes(c.FileBytes))
	}
	d.Add(doc.Item, "The values are synthetic, so yours may compress to another size, and at another speed.")
	if other := rec.Candidate(record.Alternative); other != nil {
		d.Addf(doc.Item, "The code is for the first; --filter %s gives the code for the second.", other.Filters)
	}
	for _, r := range rec.Tuning().Rejections {
		d.Add(doc.Item, describeRejection(r, baseline))
	}
	addProgramCauses(&d, rec)
	d.Add(doc.Text, assumptions(rec))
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

// designHeadline names the chunk of each design.
func designHeadline(rec *record.Record) string {
	var texts []string
	for _, c := range designs(rec) {
		text := fmt.Sprintf("%s, use chunk %s", compressionName(c), c.Chunk)
		if len(c.Filters) > 0 {
			text += " and filters " + c.Filters.String()
		}
		texts = append(texts, text+".")
	}
	if len(texts) == 0 {
		return "No chunk could be tried."
	}
	return sentences(texts...)
}

func compressionName(c *record.Candidate) string {
	if c.Compresses() {
		return "With compression"
	}
	return "Without compression"
}
