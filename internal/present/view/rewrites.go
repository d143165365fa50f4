package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// Rewrites returns the summary of rechunk on several files. What is alike in several files is said once.
func Rewrites(b *rewrite.Batch) doc.Document {
	if len(b.Files) == 1 && b.Files[0].Written() {
		return Rewrite(b.Files[0].Result)
	}
	var d doc.Document
	if written := slices.DeleteFunc(slices.Clone(b.Files), func(a rewrite.Attempt) bool { return !a.Written() }); len(written) > 0 {
		datasets := sumDatasets(written)
		addDatasetSums(&d, datasets, b.DryRun)
		addRemarks(&d, b.Remarks(func(a rewrite.Attempt) []string { return a.Notes }))
		addRemarks(&d, b.Remarks(leftOutOf))
		d.Add(doc.Finding, batchFinding(b, written))
		for _, sum := range datasets {
			if sum.Loss != nil {
				d.Addf(doc.Item, "%s: the largest error is %.4g.", sum.Name, sum.MaxError)
			}
		}
	}
	if b.Skipped > 0 {
		d.Addf(doc.Finding, "Skipped %s whose output was there already.", units.Plural(b.Skipped, "file"))
	}
	return d
}

// RewritesWarnings returns the warnings of all files, with like ones joined.
func RewritesWarnings(b *rewrite.Batch) (warnings []string) {
	for _, remark := range b.Remarks(func(a rewrite.Attempt) []string { return a.Warnings }) {
		if len(b.Files) == 1 {
			warnings = append(warnings, remark.Text)
		} else {
			warnings = append(warnings, describeRemark(remark))
		}
	}
	return warnings
}

func leftOutOf(a rewrite.Attempt) (sentences []string) {
	for _, what := range a.LeftOut {
		sentences = append(sentences, "The output leaves out what no reader can reach: "+what+".")
	}
	return sentences
}

// describeRemark puts the files that a remark is about in front of it.
func describeRemark(r rewrite.Remark) string {
	if len(r.Inputs) == 1 {
		return r.Inputs[0] + ": " + r.Text
	}
	return fmt.Sprintf("%s and %s: %s", r.Inputs[0], units.Plural(len(r.Inputs)-1, "more file"), r.Text)
}

func addRemarks(d *doc.Document, remarks []rewrite.Remark) {
	for i, remark := range remarks {
		if i == shownRewrites {
			d.Addf(doc.Item, "--json has %s.", units.Plural(len(remarks)-i, "more note"))
			return
		}
		d.Add(doc.Item, describeRemark(remark))
	}
}

// A datasetSum is the datasets of one name that had the same change. It has their sizes together, the most passes and
// the largest error.
type datasetSum struct {
	rewrite.Outcome
	files int64
}

func sumDatasets(files []rewrite.Attempt) (sums []*datasetSum) {
	byChange := map[string]*datasetSum{}
	for _, file := range files {
		for _, o := range file.Datasets {
			key := fmt.Sprintln(o.Name, o.OldChunk, o.Chunk, o.Filters)
			sum := byChange[key]
			if sum == nil {
				byChange[key] = &datasetSum{o, 1}
				sums = append(sums, byChange[key])
				continue
			}
			sum.files++
			sum.InBytes += o.InBytes
			sum.OutBytes += o.OutBytes
			sum.Passes = max(sum.Passes, o.Passes)
			if o.Loss != nil && (sum.Loss == nil || o.MaxError > sum.MaxError) {
				sum.Loss = o.Loss
			}
		}
	}
	return sums
}

func addDatasetSums(d *doc.Document, sums []*datasetSum, dryRun bool) {
	after := "after"
	if dryRun {
		after = "after\n(estimate)"
	}
	table := d.AddTable("", 4, "dataset", "old chunk", "new chunk", "filters", "files", "before", after, "passes")
	for i, sum := range sums {
		if i == shownRewrites {
			table.Add(fmt.Sprintf("and %s more", units.Count(int64(len(sums)-i))))
			return
		}
		table.Add(sum.Name, chunkOrContiguous(sum.OldChunk), chunkOrContiguous(sum.Chunk), sum.Filters.String(),
			units.Count(sum.files), units.Bytes(sum.InBytes), units.Bytes(sum.OutBytes), fmt.Sprint(sum.Passes))
	}
}

func batchFinding(b *rewrite.Batch, written []rewrite.Attempt) string {
	files := units.Plural(len(written), "file")
	sizes := fmt.Sprintf("%s, from %s", units.Bytes(b.OutBytes), units.Bytes(b.InBytes))
	if !b.DryRun {
		return fmt.Sprintf("Wrote %s in %s: %s. %s", files, units.Seconds(b.Seconds), sizes, batchVerdict(written))
	}
	var memoryBytes, temporaryBytes int64
	for _, file := range written {
		memoryBytes = max(memoryBytes, file.MemoryBytes)
		temporaryBytes = max(temporaryBytes, file.TemporaryBytes)
	}
	text := fmt.Sprintf("Nothing was written. %s would take about %s and have about %s. "+
		"The buffers of a file take up to %s of memory.", files, units.Seconds(b.Seconds), sizes, units.Bytes(memoryBytes))
	if temporaryBytes > 0 {
		text += fmt.Sprintf(" Two passes need a temporary file of up to %s.", units.Bytes(temporaryBytes))
	}
	return text
}

// batchVerdict says "Verified" only if every file that was written is.
func batchVerdict(written []rewrite.Attempt) string {
	var verified, changedLinks, altered, lossy, unread int
	for _, file := range written {
		switch {
		case file.Verified:
			verified++
		case file.ReadBack && file.ChangedLinks > 0:
			changedLinks++
		case file.ReadBack && file.Altered > 0:
			altered++
		case file.ReadBack:
			lossy++
		default:
			unread++
		}
	}
	if verified == len(written) {
		return "Verified: the values, structure and attributes of each equal its input's."
	}
	var sentences []string
	add := func(files int, format string) {
		if files > 0 {
			sentences = append(sentences, fmt.Sprintf(format, units.Plural(files, "file")))
		}
	}
	add(verified, "Nothing differs from the input in %s.")
	add(lossy, "In %s, a lossy filter changed these values; all else equals the input.")
	add(changedLinks, "In %s, the links to other files do not lead where the input's do; the rest was read back.")
	add(altered, "In %s, netCDF-4 cannot hold all of the input as it is; see the warnings.")
	add(unread, "Verification was left out for %s.")
	return strings.Join(sentences, " ")
}
