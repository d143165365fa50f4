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
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// shownRewrites is how many datasets, and how many notes, the report of a rewrite lists.
const shownRewrites = 40

// Rewrite returns the report of rechunk on one file.
func Rewrite(r rewrite.Result) doc.Document {
	var d doc.Document
	addRewrittenDatasets(&d, r)
	for i, note := range r.Notes {
		if i == shownRewrites {
			d.Addf(doc.Item, "--json has %s.", units.Plural(len(r.Notes)-i, "more note"))
			break
		}
		d.Add(doc.Item, note)
	}
	if r.DryRun {
		d.Add(doc.Finding, rewritePlan(r))
		return d
	}
	d.Addf(doc.Finding, "Wrote %s in %s: %s, from %s. %s",
		r.Out, units.Seconds(r.Seconds), units.Bytes(r.OutBytes), units.Bytes(r.InBytes), describeVerification(r))
	for _, o := range r.Datasets {
		if o.Loss != nil {
			d.Addf(doc.Item, "%s: the largest error is %.4g.", o.Name, o.MaxError)
		}
	}
	return d
}

func addRewrittenDatasets(d *doc.Document, r rewrite.Result) {
	after := "after"
	if r.DryRun {
		after = "after\n(estimate)"
	}
	table := d.AddTable(rewriteTitle(r), 4, "dataset", "old chunk", "new chunk", "filters", "before", after, "passes")
	for i, o := range r.Datasets {
		if i == shownRewrites {
			table.Add(fmt.Sprintf("and %s more", units.Count(int64(len(r.Datasets)-i))))
			break
		}
		oldChunk := chunkOrContiguous(o.OldChunk)
		if o.Virtual {
			oldChunk = "virtual"
		}
		table.Add(o.Name, oldChunk, chunkOrContiguous(o.Chunk), o.Filters.String(),
			units.Bytes(o.InBytes), units.Bytes(o.OutBytes), fmt.Sprint(o.Passes))
	}
}

func rewriteTitle(r rewrite.Result) string {
	if r.Joined == nil {
		return r.In
	}
	verb := "joined"
	if r.Joined.Stacked {
		verb = "stacked"
	}
	return fmt.Sprintf("%s %s along axis %s, which has the length %s",
		units.Plural(len(r.Joined.Inputs), "file"), verb, r.Joined.Axis, units.Count(r.Joined.Length))
}

func chunkOrContiguous(chunk []int64) string {
	if chunk == nil {
		return "contiguous"
	}
	return units.List(chunk)
}

// rewritePlan returns the finding of a dry run.
func rewritePlan(r rewrite.Result) string {
	text := fmt.Sprintf("Nothing was written. %s would take about %s and have about %s, from %s.",
		r.Out, units.Seconds(r.Seconds), units.Bytes(r.OutBytes), units.Bytes(r.InBytes))
	if len(r.Datasets) == 0 {
		return text
	}
	largest := slices.MaxFunc(r.Datasets, func(a, b rewrite.Outcome) int { return cmp.Compare(a.InBytes, b.InBytes) })
	if largest.Block != nil {
		text += fmt.Sprintf(" %s goes in blocks of %s on %s. The buffers take up to %s of memory.",
			largest.Name, units.List(largest.Block), units.Plural(largest.Threads, "thread"),
			units.Bytes(r.MemoryBytes))
	}
	if r.TemporaryBytes > 0 {
		return text + fmt.Sprintf(" Two passes need a temporary file of %s.", units.Bytes(r.TemporaryBytes))
	}
	return text + " It needs no temporary file."
}

func describeVerification(r rewrite.Result) string {
	if len(r.LeftOut) == 0 {
		return verificationVerdict(r)
	}
	shown := strings.Join(r.LeftOut[:min(len(r.LeftOut), shownLeftOut)], "; ")
	if more := len(r.LeftOut) - shownLeftOut; more > 0 {
		shown += fmt.Sprintf("; and %d more, which --json names", more)
	}
	return fmt.Sprintf("%s It leaves out what no reader can reach: %s.", verificationVerdict(r), shown)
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
		return "A lossy filter changed these values; all else equals the input."
	}
	return "It was not verified."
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
