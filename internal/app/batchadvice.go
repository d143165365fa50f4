package app

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/record"
)

// An adviceIndex cuts the advice for a traced program down to what matters for one file. Applying all of it would look
// at every traced file again for each one.
type adviceIndex struct {
	whole *record.Record
	parts []indexedPart // nil unless the advice is for a trace
}

// An indexedPart is a record that advises a layout, with the numbers of its uses.
type indexedPart struct {
	rec       *record.Record
	byFile    fileIndex
	byName    map[string][]int // by the name that the program gave the file
	byDataset []int            // the first use of each dataset's name
}

// newAdviceIndex takes nil for no advice.
func newAdviceIndex(rec *record.Record) *adviceIndex {
	index := &adviceIndex{whole: rec}
	if rec == nil || len(rec.RewritableUses()) == 0 {
		return index
	}
	for _, rec := range rec.Rewritable() {
		part := indexedPart{rec: rec, byName: map[string][]int{}}
		var paths []string
		datasets := map[string]bool{}
		for i, use := range rec.Tuning().Uses {
			paths = append(paths, use.Path)
			part.byName[use.File] = append(part.byName[use.File], i)
			if !datasets[use.Name] {
				part.byDataset = append(part.byDataset, i)
			}
			datasets[use.Name] = true
		}
		part.byFile = newFileIndex(paths)
		index.parts = append(index.parts, part)
	}
	return index
}

// forFile returns advice that gives the file the same changes as the whole.
func (index *adviceIndex) forFile(path string) *record.Record {
	if len(index.parts) == 0 {
		return index.whole
	}
	traced := slices.ContainsFunc(index.parts, func(part indexedPart) bool { return len(part.byFile.find(path)) > 0 })
	var parts []*record.Record
	for _, part := range index.parts {
		first := part.byDataset[:min(len(part.byDataset), 1)] // It says whether the program creates the dataset.
		numbers := slices.Concat(first, part.byFile.find(path), part.byName[path])
		if !traced { // Such a file gets the layouts of all traced datasets.
			numbers = append(numbers, part.byDataset...)
		}
		slices.Sort(numbers)
		rec, tuning := *part.rec, *part.rec.Tuning()
		tuning.Uses = nil
		for _, i := range slices.Compact(numbers) {
			tuning.Uses = append(tuning.Uses, part.rec.Tuning().Uses[i])
		}
		rec.Section = &tuning
		rec.Parts = nil
		parts = append(parts, &rec)
	}
	parts[0].Parts = parts[1:]
	return parts[0]
}
