package explain

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// strides finds strided boxes that are slower than whole ones.
func strides(d *diagnosis) *loss {
	if d.strideFactor == 1 {
		return nil
	}
	r := d.bestRemedy(d.withBestSettings, editing(plan.WithoutStrides))
	if r == nil {
		return nil
	}
	p := r.before
	work := fmt.Sprintf("copies %s of %s each", count(p.Cost[model.Runs], "separate piece"), bytes(runBytes(p)))
	mapped := p.Cost[model.MappedIndices] / float64(len(d.dataset.Shape))
	if mapped > 0 {
		work = fmt.Sprintf("looks up the chunk for each of %s, and %s", count(mapped, "element"), work)
	}
	advice := "Read without a stride, and take every n-th value in memory"
	if d.writes() {
		advice = "Put the values together in memory, and write them without a stride"
	}
	return r.lossf("The strides cost more time than they save: HDF5 %s. For %s requested it %s, "+
		"and without strides it %s. %s.",
		work, d.wanted(), handles(p), handles(r.after), advice)
}

// costPerCall finds many small transfers whose time goes to the calls themselves.
func costPerCall(d *diagnosis) *loss {
	transfers := d.totals.Transfers()
	bytesEach := d.totals.Bytes() / transfers
	if !record.ManySmallCalls(transfers, d.totals.Bytes()) || timeShare(d.withBestSettings, model.Transfers, model.Visits) <= 0.4 {
		return nil
	}
	r := d.bestRemedy(d.withBestSettings, d.atOnce)
	if r == nil {
		return nil
	}
	span := spanBytes(r)
	larger := "in one call"
	savesCalls := r.after.Cost[model.Chunks] <= float64(transfers)/2
	if d.dataset.ChunkBytes() >= tinyBytes && span > d.dataset.ChunkBytes() && savesCalls {
		larger = fmt.Sprintf("one chunk of %s at a time", d.chunkInWords(d.dataset.Chunk))
	} else if span > 64*units.KiB {
		larger = "at least 64 KiB at a time"
	}
	r.masked = false // The text quotes only counts that other causes do not change.
	return r.lossf("The time goes to the calls and not to their data: %s move only %s each. "+
		"Index an array in memory instead, and %s the range that they span (%s) %s.",
		units.Plural(transfers, d.call()), units.Bytes(bytesEach), strings.ToLower(d.imperative()), units.Bytes(span), larger)
}

// spanBytes returns the size of the range that a remedy transfers at once.
func spanBytes(r *remedy) int64 { return r.after.sequence.Totals().LargestBytes }

// indexList finds batches of boxes that cost more to merge than to move.
func indexList(d *diagnosis) *loss {
	if d.totals.MostBoxes == 1 {
		return nil
	}
	if timeShare(d.withBestSettings, model.ListedBoxes, model.ListPairs, model.MappedIndices) <= leastSaving {
		return nil
	}
	r := d.bestRemedy(d.withBestSettings, d.atOnce, editing(shortLists))
	if r == nil {
		return nil
	}
	work := "merges " + units.Plural(d.totals.MostBoxes, "selection") + " into one"
	if timeShare(d.withBestSettings, model.ListPairs) > leastSaving {
		work += ", in a time that grows with the square of their number (as in h5py 3.7, but not in 3.16)"
	}
	if d.withBestSettings.Cost[model.MappedIndices] > 0 {
		work += ", and looks up the chunk for each element"
	}
	advice := fmt.Sprintf("Split it into lists of %d indices", shortList)
	if r.choice == 0 {
		advice = fmt.Sprintf("Index an array in memory instead, and %s the range that the indices span (%s)",
			strings.ToLower(d.imperative()), units.Bytes(spanBytes(r)))
	}
	r.masked = false // The text quotes only counts that other causes do not change.
	return r.lossf("The index list takes longer than its data (%s): for one call, HDF5 %s. %s.",
		d.wanted(), work, advice)
}

// flushing finds flushes that write the same chunks or buffer again and again.
func flushing(d *diagnosis) *loss {
	if d.totals.Flushes < 2 {
		return nil
	}
	r := d.bestRemedy(d.withBestCache, editing(plan.WithoutFlushes))
	if r == nil {
		return nil
	}
	unit := "the whole sieve buffer"
	if d.chunked() {
		unit = "every changed chunk in full, and the changed metadata"
	}
	written := func(p *outcome) string {
		return bytes(p.Cost[model.WrittenBytes]) + " in " + count(p.Cost[model.WriteCalls], "system call")
	}
	return r.lossf("Each of %s writes %s. That is %s for %s of data, against %s with one flush at the end. "+
		"Flush only as often as live readers or crash safety require.",
		units.Count(d.totals.Flushes)+" flushes", unit, written(r.before), units.Bytes(d.totals.WrittenBytes),
		written(r.after))
}

// fieldOfRecord finds reads of one small field of large records.
func fieldOfRecord(d *diagnosis) *loss {
	if d.field == nil {
		return nil
	}
	r := d.bestRemedy(d.withBestSettings, d.fieldApart)
	if r == nil {
		return nil
	}
	return r.lossf("The field %q is %s of each record of %s, but HDF5 reads whole records: it %s "+
		"for %s requested. Read all the fields that you need in one pass, or store this field "+
		"as a dataset of its own, for which HDF5 %s.",
		d.field.Name, units.Bytes(d.field.Type.Size), units.Bytes(d.dataset.Type.Size), handles(r.before),
		d.wanted(), handles(r.after))
}

// typeConversion finds values whose bytes must be swapped.
func typeConversion(d *diagnosis) *loss {
	element := d.dataset.Type
	if d.field != nil {
		element = d.field.Type
	}
	if !model.ForeignOrder(element) {
		return nil
	}
	r := d.bestRemedy(d.withBestSettings, nativeOrder)
	if r == nil {
		return nil
	}
	r.masked = false // The text quotes only counts that other causes do not change.
	return r.lossf("The values are big-endian and this machine is not, so all %s must be swapped before use. "+
		"That can take as long as the I/O itself, and far longer where HDF5 also changes the type, "+
		"as with h5py's astype. Store them little-endian, or read and write them as they are "+
		"and convert the array in memory.", d.wanted())
}
