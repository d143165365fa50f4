package trace

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// These are the least call counts at which a finding is reported.
const (
	minRepeats      = 10   // for reopening, flushing or rereading one dataset
	minListedBoxes  = 100  // for the boxes of index lists
	minProgramCalls = 1000 // for opens and attribute reads in the whole program
)

// A datasetUse is a dataset's counts, with what only its calls show.
type datasetUse struct {
	*record.TracedDataset
	trace   *record.Trace
	totals  sharedCounts
	repeats repeats
}

// countChecks find the causes that a dataset's counts show without a model. The first function returns the finding's
// text, or "" if the cause does not apply, and the second the time that goes to it.
var countChecks = []struct {
	cause   record.Cause
	find    func(*record.Trace, *record.TracedDataset) string
	seconds func(datasetUse) float64
}{
	{record.Reopening, reopening, datasetUse.reopeningSeconds},
	{record.RepeatedReads, repeatedReads, datasetUse.repeatedSeconds},
	{record.CostPerCall, elementByElement, datasetUse.perCallSeconds},
	{record.IndexList, indexLists, datasetUse.listSeconds},
	{record.Flushing, flushing, datasetUse.flushingSeconds},
	{record.TypeConversion, conversion, datasetUse.conversionSeconds},
}

// findings returns the causes that the counts show, the costliest first.
func (u datasetUse) findings() (findings []record.Finding) {
	for _, o := range countChecks {
		if text := o.find(u.trace, u.TracedDataset); text != "" {
			findings = append(findings, record.Finding{Cause: o.cause, Text: text, Seconds: o.seconds(u)})
		}
	}
	SortFindings(findings)
	return findings
}

func reopening(t *record.Trace, d *record.TracedDataset) string {
	lost := ""
	if d.Chunk != nil {
		lost = ", and each time it loses its chunk cache"
	}
	switch {
	case d.FileReopens >= minRepeats:
		return fmt.Sprintf("The program closes and reopens the file %s between uses of the dataset, which takes %s%s. "+
			"Open it once, outside the loop.",
			units.Plural(d.FileReopens, "time"), units.Seconds(t.File(d).OpenSeconds+d.OpenSeconds), lost)
	case d.DatasetReopens >= minRepeats:
		return fmt.Sprintf("The program closes and reopens the dataset %s, as f[name][...] does in a loop, "+
			"which takes %s%s. Keep the dataset in a variable.",
			units.Plural(d.DatasetReopens, "time"), units.Seconds(d.OpenSeconds), lost)
	}
	return ""
}

func repeatedReads(_ *record.Trace, d *record.TracedDataset) string {
	if d.RepeatedBytes == 0 || d.RepeatedBytes < d.BytesRead/3 || d.Reads < minRepeats && d.RepeatedBytes < 64*units.KiB {
		return ""
	}
	return fmt.Sprintf("At least %s of the %s that the program reads from the dataset is data that it has read before. "+
		"Read it once, and keep it in memory.", units.Bytes(d.RepeatedBytes), units.Bytes(d.BytesRead))
}

func elementByElement(_ *record.Trace, d *record.TracedDataset) string {
	const fewElements = 16
	calls := d.Transfers()
	if !record.ManySmallCalls(calls, d.Bytes()) || d.Bytes()/calls > min(fewElements*d.Dataset().Type.Size, units.KiB) {
		return ""
	}
	return fmt.Sprintf("The program goes element by element: %s move only %s each. The loop around them takes "+
		"even more time, outside HDF5. Read or write a whole range in one call, and index it in memory.",
		units.Plural(calls, "call"), units.Bytes(d.Bytes()/calls))
}

func indexLists(t *record.Trace, d *record.TracedDataset) string {
	if d.Lists == 0 || d.ListedBoxes < minListedBoxes || d.ListedBoxes < minRepeats*d.Lists {
		return ""
	}
	return fmt.Sprintf("The program uses index lists: %s of %s each, on average. Building selections took the whole program %s. "+
		"Where the indices lie close, read the range that they span, and index it in memory.",
		units.Plural(d.Lists, "list"), units.Plural(d.ListedBoxes/d.Lists, "selection"),
		units.Seconds(t.Count(record.Selections).Seconds))
}

func flushing(_ *record.Trace, d *record.TracedDataset) string {
	if d.Flushes < minRepeats || d.Writes == 0 {
		return ""
	}
	return fmt.Sprintf("The program flushes %s for %s, which takes %s. "+
		"Flush only as often as live readers or crash safety require.",
		units.Plural(d.Flushes, "time"), units.Plural(d.Writes, "write"), units.Seconds(d.FlushSeconds))
}

func conversion(_ *record.Trace, d *record.TracedDataset) string {
	if d.ConvertedBytes < 4*units.KiB || d.ConvertedBytes < d.Bytes()/10 {
		return ""
	}
	return fmt.Sprintf("HDF5 converts %s between the file's %s and the program's %s. "+
		"Read or write the values in the file's type, and convert the array in memory.",
		units.Bytes(d.ConvertedBytes), describe.Type(d.Type), describe.Type(d.MemoryType))
}

// programFindings are the causes that belong to no one dataset, the costliest first.
func programFindings(t *record.Trace) (findings []record.Finding) {
	add := func(cause record.Cause, seconds float64, format string, args ...any) {
		findings = append(findings, record.Finding{Cause: cause, Text: fmt.Sprintf(format, args...), Seconds: seconds})
	}
	files, datasets := t.Count(record.FileOpens), t.Count(record.DatasetOpens)
	if files.Calls >= minProgramCalls {
		seconds := files.Seconds + t.Count(record.FileCloses).Seconds
		add(record.ManyOpens, seconds, "The program opens files %s (%s), and opening and closing them takes %s. "+
			"Keep a file open, or join small files into a large one.", units.Plural(files.Calls, "time"),
			units.Plural(len(t.Files), "different file"), units.Seconds(seconds))
	}
	if datasets.Calls >= minProgramCalls && datasets.Calls > 2*files.Calls {
		seconds := datasets.Seconds + t.Count(record.DatasetCloses).Seconds
		add(record.ManyOpens, seconds, "The program opens datasets %s, and opening and closing them takes %s. "+
			"Keep a dataset open, or join small datasets into a large one.", units.Plural(datasets.Calls, "time"),
			units.Seconds(seconds))
	}
	if attributes := t.Count(record.AttributeReads); attributes.Calls >= minProgramCalls {
		seconds := attributes.Seconds + t.Count(record.OtherOpens).Seconds
		add(record.ManyAttributes, seconds,
			"The program reads attributes %s, which takes %s with the opening of them and their groups. "+
				"Read each once, or keep them as a table in a dataset.", units.Plural(attributes.Calls, "time"),
			units.Seconds(seconds))
	}
	SortFindings(findings)
	return findings
}
