package view

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

// shownRewrites is how many datasets, and how many notes, the report of a rewrite lists.
const shownRewrites = 40

// Rewrite returns the report of rechunk on one file: what was written, and then the datasets and the notes.
func Rewrite(r rewrite.Result) doc.Document {
	var d doc.Document
	if r.DryRun {
		d.Addf(doc.Finding, "Nothing was written (--dry-run). Writing %s would take about %s. The file would have about %s; %s.",
			r.Out, units.Seconds(r.Seconds), units.Bytes(r.OutBytes), inputSize(r))
		d.Add(doc.Item, rewriteNeeds(r))
	} else {
		d.Addf(doc.Finding, "Wrote %s in %s. %s The file has %s; %s.",
			r.Out, units.Seconds(r.Seconds), verificationVerdict(r), units.Bytes(r.OutBytes), inputSize(r))
		d.Add(doc.Item, describeLeftOut(r.LeftOut))
	}
	d.Add(doc.Item, describeJoined(r.Joined))
	if r.FileLayout != (storage.FileLayout{}) {
		d.Addf(doc.Item, "For remote readers, the output has %s.", strings.Replace(r.MetadataPlace(), "metadata", "its metadata", 1))
	}
	if f := r.Fetched; f != nil {
		d.Addf(doc.Item, "h5gauge fetched %s in %s.", units.Bytes(f.Bytes), requestsWithRetries(f.Requests, f.Retries))
	}
	var rows []*datasetSum
	for _, o := range r.Datasets {
		rows = append(rows, &datasetSum{Outcome: o})
	}
	addLargestErrors(&d, rows)
	addDatasetSums(&d, rows, r.DryRun)
	d.Add(doc.Item, explainGrowth(r))
	for i, note := range r.Notes {
		if i == shownRewrites {
			d.Addf(doc.Item, "--json has %s.", units.Plural(len(r.Notes)-i, "more note"))
			break
		}
		d.Add(doc.Item, note)
	}
	return withNetCDFNames(d)
}

// explainGrowth returns a sentence if the file grew although its changed datasets shrank, and otherwise "".
func explainGrowth(r rewrite.Result) string {
	var growth int64
	for _, o := range r.Datasets {
		growth += o.OutBytes - o.InBytes
	}
	if growth >= 0 || r.OutBytes <= r.InBytes {
		return ""
	}
	return "The file grows although the data shrinks: a dataset's size leaves out its chunk index and other metadata."
}

// inputSize returns a clause on the size of the file or files that were read.
func inputSize(r rewrite.Result) string {
	if r.Joined != nil || slices.ContainsFunc(r.Datasets, func(o rewrite.Outcome) bool { return o.Virtual }) {
		return "the input files have " + units.Bytes(r.InBytes) + " together"
	}
	return r.In + " has " + units.Bytes(r.InBytes)
}

// describeJoined returns a sentence on how the inputs of a join lie in its output, or "" if j is nil.
func describeJoined(j *rewrite.Joined) string {
	if j == nil {
		return ""
	}
	how := "joined along axis"
	if j.Stacked {
		how = "stacked along the new axis"
	}
	return fmt.Sprintf("The output is %s %s %s, whose length is then %s.",
		units.Plural(len(j.Inputs), "file"), how, j.Axis, units.Count(j.Length))
}

func chunkOrContiguous(chunk []int64) string {
	if chunk == nil {
		return "contiguous"
	}
	return units.List(chunk)
}

// rewriteNeeds returns sentences on the memory and the temporary file of a dry run, or "" if it changes no dataset.
func rewriteNeeds(r rewrite.Result) string {
	if len(r.Datasets) == 0 {
		return ""
	}
	text := "It needs no temporary file."
	if r.TemporaryBytes > 0 {
		text = fmt.Sprintf("It needs a temporary file of %s.", units.Bytes(r.TemporaryBytes))
	}
	largest := slices.MaxFunc(r.Datasets, func(a, b rewrite.Outcome) int { return cmp.Compare(a.InBytes, b.InBytes) })
	if largest.Block != nil {
		text += fmt.Sprintf(" Its buffers take up to %s of memory: %s is copied %s elements at a time, on %s.",
			units.Bytes(r.MemoryBytes), largest.Name, describe.Shape(largest.Block), units.Plural(largest.Threads, "thread"))
	}
	return text
}

// describeLeftOut returns a sentence on what the output lacks, or "" if that is nothing.
func describeLeftOut(leftOut []string) string {
	if len(leftOut) == 0 {
		return ""
	}
	shown := strings.Join(leftOut[:min(len(leftOut), shownLeftOut)], "; ")
	if more := len(leftOut) - shownLeftOut; more > 0 {
		shown += fmt.Sprintf("; and %d more, which --json names", more)
	}
	return "The output leaves out what no reader can reach: " + shown + "."
}

const shownLeftOut = 3

func verificationVerdict(r rewrite.Result) string {
	switch {
	case r.Verified && r.Joined != nil:
		return "Verified: it holds every input's values in their place, and all that the inputs share."
	case r.Verified:
		return "Verified: its values, structure and attributes equal the input's."
	case r.ReadBack && r.ChangedLinks > 0:
		return "It was read back, but its links to other files do not lead where the input's do."
	case r.ReadBack && r.Altered > 0:
		return "It was read back, but netCDF-4 cannot hold all of the input as it is; see the warnings."
	case r.ReadBack:
		return "It was read back: a lossy filter changed values, and all else equals the input."
	}
	return "It was not verified (--no-verify)."
}

// CheckRechunkAdvice says why a result has no layout that rechunk could apply.
func CheckRechunkAdvice(rec *record.Record) error {
	const none = "nothing was written, since tune advises no new layout"
	switch both := rec.Candidate(record.RechunkAndCache); {
	case rec.Tuning() == nil:
		return fmt.Errorf("only tune gives advice, and this result is from %s", rec.Command)
	case len(rec.Rewritable()) > 0:
		return nil
	case rec.Candidate(record.Rechunk) != nil:
		return errors.New("nothing was written, since the program creates that dataset itself; set the layout there")
	case both != nil:
		return fmt.Errorf(none+" for the program as it is. Chunk %s helps only with %s; "+
			"if the program can set that, give the chunk to `h5gauge rechunk`",
			chunkOrContiguous(both.Chunk), cacheChange(both))
	}
	return errors.New(none + ". " + TuneHeadline(rec))
}
