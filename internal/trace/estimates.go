package trace

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// These are the most seconds that a cause is charged for one unit of its work, where the trace cannot tell that work
// from the rest of a call. docs/causes.md has the measurements.
const (
	secondsPerCall           = 10e-6
	secondsPerFlush          = 40e-6
	secondsPerConversion     = 10e-9
	secondsPerSlowConversion = 150e-9 // of a big-endian element
)

// repeats sums up the reads of boxes that their process had read before.
type repeats struct {
	bytes   int64
	seconds float64
}

func (u datasetUse) transferSeconds() float64 { return max(u.Seconds-u.OpenSeconds-u.FlushSeconds, 0) }

// reopeningSeconds shares the time to open a file among all its datasets that are reopened with it.
func (u datasetUse) reopeningSeconds() float64 {
	seconds := u.OpenSeconds * min(float64(u.DatasetReopens+u.FileReopens)/float64(max(u.Opens, 1)), 1)
	if u.FileReopens == 0 {
		return seconds
	}
	file := u.trace.File(u.TracedDataset)
	reopens := u.totals.fileReopens[u.FileRow]
	return seconds + file.OpenSeconds*float64(u.FileReopens)/float64(max(reopens, file.Opens))
}

// repeatedSeconds is the time of the calls that repeat a box. Other bytes that are read again cost as the mean does.
func (u datasetUse) repeatedSeconds() float64 {
	others := float64(max(u.RepeatedBytes-u.repeats.bytes, 0)) / float64(u.BytesRead)
	seconds := min(u.repeats.seconds+others*u.transferSeconds(), u.transferSeconds())
	return max(seconds, u.secondsAfterOnePass())
}

// secondsAfterOnePass is what a process that reads all of a dataset anyway would save by keeping it: the time of all
// its reads, of whatever kind, less one pass at the rate of the kind that moves most.
func (u datasetUse) secondsAfterOnePass() float64 {
	whole := u.Dataset().Bytes()
	if len(u.Sequences) != 1 || u.Partial || u.Writes > 0 || len(u.Patterns) == 0 {
		return 0
	}
	main := slices.MaxFunc(u.Patterns, func(a, b record.TracedPattern) int { return cmp.Compare(a.Bytes, b.Bytes) })
	if main.Bytes < whole || u.BytesRead-u.RepeatedBytes < whole {
		return 0
	}
	return u.transferSeconds() - main.Seconds*float64(whole)/float64(main.Bytes)
}

func (u datasetUse) perCallSeconds() float64 {
	return min(u.transferSeconds(), secondsPerCall*float64(u.Transfers()))
}

// listSeconds is the dataset's share of the time that went to building selections.
func (u datasetUse) listSeconds() float64 {
	return u.trace.Count(record.Selections).Seconds * float64(u.ListedBoxes) / float64(u.totals.listedBoxes)
}

// flushingSeconds leaves out the time to compress chunks, which may be needed with or without a flush.
func (u datasetUse) flushingSeconds() float64 {
	if len(u.Filters) == 0 {
		return u.FlushSeconds
	}
	return min(u.FlushSeconds, secondsPerFlush*float64(u.Flushes))
}

func (u datasetUse) conversionSeconds() float64 {
	element := u.Dataset().Type
	price := secondsPerConversion
	if element.BigEndian {
		price = secondsPerSlowConversion
	}
	share := float64(u.ConvertedBytes) / float64(max(u.Bytes(), u.ConvertedBytes))
	return min(share*u.transferSeconds(), price*float64(u.ConvertedBytes/max(element.Size, 1)))
}

// sharedCounts are the sums over all datasets by which times that belong to none are shared among them.
type sharedCounts struct {
	listedBoxes int64
	fileReopens map[int]int64 // by the file's row
}

func sumSharedCounts(t *record.Trace) sharedCounts {
	sums := sharedCounts{fileReopens: map[int]int64{}}
	for _, d := range t.Datasets {
		sums.listedBoxes += d.ListedBoxes
		sums.fileReopens[d.FileRow] += d.FileReopens
	}
	return sums
}
