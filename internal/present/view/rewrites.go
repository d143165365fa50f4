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
		d.Add(doc.Finding, batchFinding(b, written))
		d.Add(doc.Item, batchNeeds(b, written))
		d.Add(doc.Item, describeSkipped(b))
		addLargestErrors(&d, datasets)
		addDatasetSums(&d, datasets, b.DryRun)
		addRemarks(&d, b.Remarks(func(a rewrite.Attempt) []string { return a.Notes }))
		addRemarks(&d, b.Remarks(leftOutOf))
	} else {
		d.Add(doc.Finding, describeSkipped(b))
	}
	return withNetCDFNames(d)
}

func describeSkipped(b *rewrite.Batch) string {
	if b.Skipped == 0 {
		return ""
	}
	return fmt.Sprintf("Skipped %s whose output was there already.", units.Plural(b.Skipped, "file"))
}

// addLargestErrors says by how much a lossy filter changed each dataset.
func addLargestErrors(d *doc.Document, sums []*datasetSum) {
	for _, sum := range sums {
		if sum.Loss != nil {
			d.Addf(doc.Item, "In the values of %s, the largest error is %.4g.", sum.Name, sum.MaxError)
		}
	}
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
		sentences = append(sentences, describeLeftOut([]string{what}))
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
	files int64 // 0 in the report of one file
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

// addDatasetSums adds the table of the rewritten datasets, if there are any.
func addDatasetSums(d *doc.Document, sums []*datasetSum, dryRun bool) {
	if len(sums) == 0 {
		return
	}
	caption := "The rewritten datasets, each with its own size on disk"
	newSize := "new size"
	if dryRun {
		newSize += "\n(estimate)"
		caption = "The datasets to rewrite, each with its own size on disk"
	}
	header := []string{"dataset", "old chunk\n(elements)", "new chunk\n(elements)", "filters"}
	if sums[0].files > 0 {
		caption += ", summed over its files"
		header = append(header, "files")
	}
	header = append(header, "old size", newSize)
	table := d.AddTable(caption, 4, header...)
	for i, sum := range sums {
		if i == shownRewrites {
			table.Add(fmt.Sprintf("and %s more", units.Count(int64(len(sums)-i))))
			break
		}
		oldChunk := chunkOrContiguous(sum.OldChunk)
		if sum.Virtual {
			oldChunk = "virtual"
		}
		cells := []string{sum.Name, oldChunk, chunkOrContiguous(sum.Chunk), sum.Filters.String()}
		if sum.files > 0 {
			cells = append(cells, units.Count(sum.files))
		}
		table.Add(append(cells, units.Bytes(sum.InBytes), units.Bytes(sum.OutBytes))...)
	}
	if i := slices.IndexFunc(sums, func(sum *datasetSum) bool { return sum.Passes > 1 }); i >= 0 {
		d.Addf(doc.Item, "%s takes two passes, through a temporary file. A larger --max-memory may allow one.", sums[i].Name)
	}
}

func batchFinding(b *rewrite.Batch, written []rewrite.Attempt) string {
	files := units.Plural(len(written), "file")
	if b.DryRun {
		return fmt.Sprintf("Nothing was written (--dry-run). Writing %s would take about %s. "+
			"Together they would have about %s; their inputs have %s.",
			files, units.Seconds(b.Seconds), units.Bytes(b.OutBytes), units.Bytes(b.InBytes))
	}
	return fmt.Sprintf("Wrote %s in %s. %s Together the files have %s; their inputs have %s.",
		files, units.Seconds(b.Seconds), batchVerdict(written), units.Bytes(b.OutBytes), units.Bytes(b.InBytes))
}

// batchNeeds returns sentences on the memory and the temporary file of a dry run, and "" for any other.
func batchNeeds(b *rewrite.Batch, written []rewrite.Attempt) string {
	if !b.DryRun {
		return ""
	}
	var memoryBytes, temporaryBytes int64
	for _, file := range written {
		memoryBytes = max(memoryBytes, file.MemoryBytes)
		temporaryBytes = max(temporaryBytes, file.TemporaryBytes)
	}
	text := fmt.Sprintf("The buffers for one file take up to %s of memory.", units.Bytes(memoryBytes))
	if temporaryBytes > 0 {
		text += fmt.Sprintf(" It needs a temporary file of up to %s.", units.Bytes(temporaryBytes))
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
	add(lossy, "In %s, a lossy filter changed values; all else equals the input.")
	add(changedLinks, "In %s, the links to other files do not lead where the input's do; the rest was read back.")
	add(altered, "In %s, netCDF-4 cannot hold all of the input as it is; see the warnings.")
	add(unread, "Verification was left out for %s (--no-verify).")
	return strings.Join(sentences, " ")
}
