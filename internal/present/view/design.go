package view

import (
	"cmp"
	"fmt"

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
		d.Add(doc.Text, "The baseline is the chunk that h5py would choose (chunks=True).")
	}
	if c := rec.Candidate(record.Rechunk); c != nil && len(rec.Tuning().Patterns) > 1 {
		d.Add(doc.Item, "The chunk is a compromise that gives the least total time for all the patterns. So set `count=` to "+
			"the number of reads that you really expect.")
		const cacheStep = 16
		text := fmt.Sprintf("Only a chunk cache of %s was tested.", units.Bytes(c.CacheBytes))
		if larger := cacheStep * max(c.CacheBytes, units.MiB); larger < s.Dataset().Bytes() {
			text += fmt.Sprintf(" If your programs can set a larger one, run this again with --chunk-cache %s.", units.Size(larger))
		}
		d.Add(doc.Item, text)
	}
	d.Add(doc.Item, "The test values are synthetic, so yours may compress to another size, and at another speed.")
	if other := rec.Candidate(record.Alternative); other != nil {
		d.Add(doc.Item, describeAlternative(rec, other))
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

// designSentences names the advised chunk, and says how it compares with the baseline. The first sentence is a page's
// headline, and has no room for figures.
func designSentences(rec *record.Record) []string {
	c := cmp.Or(rec.Candidate(record.Rechunk), rec.Candidate(record.Alternative))
	if c == nil {
		return []string{"No chunk could be tested."}
	}
	baseline := rec.Candidate(record.Current)
	layout, rival := designName(c), "contiguous storage"
	if baseline.Chunk != nil {
		rival = "h5py's chunks=True"
	}
	onlyCompressed := c.Compresses() && !baseline.Compresses() // The user asked for that, so the baseline is no choice.
	if onlyCompressed {
		rival += " without compression"
	}
	if c.SameLayout(baseline.Layout) {
		return []string{"Use " + layout + ".", "That is the chunk that h5py would choose."}
	}
	gain := rec.Speedup(c, baseline)
	figure := fmt.Sprintf("For %s, it is about %s as %s", theseAccesses(rec), asFast(gain.Median), rival)
	if gain.Low == nil {
		figure += ", but the repeats were too few to be sure; raise --budget."
	} else {
		near, far := *gain.Low, *gain.High
		if isSlowdown(gain.Median) {
			near, far = 1/far, 1/near
		}
		figure += fmt.Sprintf(" (95%% interval %s to %s).", units.Times(near), units.Times(far))
	}
	low, high := gain.Median/clearlySlower, gain.Median*clearlySlower
	if gain.Low != nil {
		low, high = *gain.Low, *gain.High
	}
	switch {
	case low > 1 || onlyCompressed:
		return []string{"Use " + layout + ".", figure}
	case high < 1:
		return []string{fmt.Sprintf("%s is faster; otherwise, use %s.", capitalized(rival), layout), figure}
	}
	return []string{fmt.Sprintf("%s ties with %s: the tests show no clear difference.", capitalized(layout), rival), figure}
}

func designName(c *record.Candidate) string {
	if len(c.Filters) == 0 {
		return "chunk " + c.Chunk.String()
	}
	return fmt.Sprintf("chunk %s with filters %s", c.Chunk, c.Filters)
}

// describeAlternative says what the design with compression costs against the one without, or the reverse.
func describeAlternative(rec *record.Record, other *record.Candidate) string {
	text := fmt.Sprintf("%s, use %s.", compressionName(other), designName(other))
	if c := rec.Candidate(record.Rechunk); c != nil {
		text += fmt.Sprintf(" %s then take about %s in place of %s, and the dataset has %s on disk in place of %s.",
			capitalized(theseAccesses(rec)), units.Seconds(rec.WorkloadTime(other).Median),
			units.Seconds(rec.WorkloadTime(c).Median), sizeOnDisk(other, "about "), units.Bytes(c.FileBytes))
	}
	return fmt.Sprintf("%s For its code, add --filter %s.", text, other.Filters)
}

func compressionName(c *record.Candidate) string {
	if c.Compresses() {
		return "With compression"
	}
	return "Without compression"
}
