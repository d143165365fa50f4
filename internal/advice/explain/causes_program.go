package explain

import (
	"fmt"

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
	work := fmt.Sprintf("copies %s of %s each", count(p.Cost[model.Runs], "separate run"), bytes(runBytes(p)))
	mapped := p.Cost[model.MappedIndices] / float64(len(d.dataset.Shape))
	if mapped > 0 {
		work = fmt.Sprintf("finds the chunk of each of %s on its own, and %s", count(mapped, "element"), work)
	}
	advice := "Read whole boxes, and thin them in memory"
	if d.writes() {
		advice = "Put whole boxes together in memory, and transfer those"
	}
	return r.lossf("The strides cost more time than they save: the library %s. They handle %s for %s wanted, "+
		"where whole boxes handle %s. %s.",
		work, bytes(handledBytes(p)), d.wanted(), bytes(handledBytes(r.after)), advice)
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
		larger = fmt.Sprintf("a whole chunk (%s) at a time", units.List(d.dataset.Chunk))
	} else if span > 64*units.KiB {
		larger = "at least 64 KiB at a time"
	}
	r.masked = false // The text quotes only counts that other causes do not change.
	return r.lossf("The cost per call dominates: %s into the library move %s each. "+
		"Transfer the range that they span (%s) %s, and index it in memory.",
		units.Plural(transfers, "call"), units.Bytes(bytesEach), units.Bytes(span), larger)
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
	work := "merges " + units.Plural(d.totals.MostBoxes, "box") + " into one selection"
	if timeShare(d.withBestSettings, model.ListPairs) > leastSaving {
		work += ", in a time that grows with the square of their number (as in h5py 3.7, but not in 3.16)"
	}
	if d.withBestSettings.Cost[model.MappedIndices] > 0 {
		work += ", and finds each element's chunk on its own"
	}
	advice := fmt.Sprintf("Split it into lists of %d", shortList)
	if r.choice == 0 {
		advice = fmt.Sprintf("Transfer the range that the boxes span (%s), and index it in memory",
			units.Bytes(spanBytes(r)))
	}
	r.masked = false // The text quotes only counts that other causes do not change.
	return r.lossf("The index list costs more than its data (%s): for a call, the library %s. %s.",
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
		unit = "every changed chunk whole, and the metadata that changed"
	}
	written := func(p *outcome) string {
		return bytes(p.Cost[model.WrittenBytes]) + " in " + count(p.Cost[model.WriteCalls], "call")
	}
	return r.lossf("Each of %s writes %s: %s for %s of data, against %s with one flush at the end. "+
		"Flush only as often as a reader or a crash requires.",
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
	return r.lossf("The field %q is %s of each record of %s, and the library reads whole records: it handles %s "+
		"for %s wanted. Read all the fields that you need in one pass, or have the writer store this one "+
		"as a dataset of its own, which takes %s.",
		d.field.Name, units.Bytes(d.field.Type.Size), units.Bytes(d.dataset.Type.Size), bytes(handledBytes(r.before)),
		d.wanted(), bytes(handledBytes(r.after)))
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
		"That can take as long as the transfer, and far longer where the library also changes the type, "+
		"as with h5py's astype. Have the writer store them little-endian, or transfer them as they are "+
		"and convert the array in memory.", d.wanted())
}
