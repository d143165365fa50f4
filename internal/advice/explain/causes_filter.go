package explain

import (
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	// leastFilterSeconds is the modelled time in the filters below which no sample is read.
	leastFilterSeconds = 0.2
	// leastFilterGain is well above what the timing of a sample varies by.
	leastFilterGain = 1.5
	// Another compressor may store modestGrowth times as many bytes, and no compression mostGrowth times as many.
	modestGrowth = 1.5
	mostGrowth   = 4
)

// filterWork is what a sequence does in its filters, and the modelled time of all else.
type filterWork struct {
	inflated, deflated float64 // bytes of data
	otherSeconds       float64
}

// seconds returns the time of the work with a pipeline, whose stored bytes also pass through the kernel.
func (w filterWork) seconds(t filterTrial) float64 {
	kernel := w.inflated*model.Typical[model.ReadBytes] + w.deflated*model.Typical[model.WrittenBytes]
	return w.otherSeconds + w.inflated*t.read + w.deflated*t.write + kernel*t.ratio
}

// compression finds a pipeline that takes most of the time although each byte passes through it about once, so that
// neither the chunk nor the cache is to blame.
func compression(d *diagnosis) *loss {
	p := d.current
	work := filterWork{inflated: p.Cost[model.InflatedData], deflated: p.Cost[model.DeflatedData]}
	inFilters := timeShare(p, model.Inflations, model.InflatedBytes, model.Deflations, model.DeflatedBytes)
	if !model.Compresses(d.dataset) || inFilters < 0.5 || d.weight*inFilters*p.seconds < leastFilterSeconds {
		return nil
	}
	passes := max(p.Cost[model.Inflations], p.Cost[model.Deflations]) / p.Cost[model.Chunks]
	if passes > 1.5 || max(work.inflated, work.deflated) > 2*elementBytes(p) {
		return nil
	}
	trials := d.question.tryFilters(p.setup.Compression.Data)
	work.otherSeconds = p.seconds * max(1-inFilters-timeShare(p, model.ReadBytes, model.WrittenBytes), 0)
	best, found := work.choose(trials)
	if !found {
		return nil
	}
	before, after := work.seconds(trials.current), work.seconds(best)
	return &loss{gain: before / after, seconds: before - after, text: work.describe(trials, best)}
}

// choose returns the pipeline to name. One that every reader has comes before a faster plugin, and both come before
// storing the values with no compression.
func (w filterWork) choose(trials *filterTrials) (best filterTrial, found bool) {
	limit := w.seconds(trials.current) / leastFilterGain
	for _, t := range trials.others {
		growth := modestGrowth
		if t.preference() == uncompressed {
			growth = mostGrowth
		}
		if t.ratio > growth*trials.current.ratio || w.seconds(t) >= limit {
			continue
		}
		if !found || t.preference() < best.preference() || t.preference() == best.preference() && w.isBetter(t, best) {
			best = t
			found = true
		}
	}
	return best, found
}

// These are the kinds of pipeline, in the order in which they are preferred.
const (
	builtIn = iota
	withPlugin
	uncompressed
)

func (t filterTrial) preference() int {
	switch {
	case !model.Compresses(storage.Dataset{Filters: t.filters}):
		return uncompressed
	case pluginOf(t.filters) != nil:
		return withPlugin
	}
	return builtIn
}

// isBetter weighs time against size: a pipeline must be twice as fast to make up for storing a quarter more.
func (w filterWork) isBetter(a, b filterTrial) bool {
	const sizeWeight = 3
	return w.seconds(a)*math.Pow(a.ratio, sizeWeight) < w.seconds(b)*math.Pow(b.ratio, sizeWeight)
}

// pluginOf returns the filter of a pipeline that is no part of libhdf5, or nil.
func pluginOf(filters storage.Pipeline) *storage.Filter {
	own := []int{storage.Gzip, storage.Shuffle, storage.Fletcher32}
	for i, f := range filters {
		if !slices.Contains(own, f.ID) {
			return &filters[i]
		}
	}
	return nil
}

func (w filterWork) describe(trials *filterTrials, best filterTrial) string {
	current := trials.current
	verb, bytesThrough, was, is := "reads", w.inflated, current.read, best.read
	if w.deflated*current.write > w.inflated*current.read {
		verb, bytesThrough, was, is = "writes", w.deflated, current.write, best.write
	}
	text := fmt.Sprintf("Most of the time goes to compression: %s of data pass through %s, which %s %s on a sample of %s. ",
		bytes(bytesThrough), current.filters, verb, bytes(1/was)+"/s", units.Bytes(trials.sampleBytes))
	growth := describeGrowth(best.ratio / current.ratio)
	if best.preference() == uncompressed {
		return text + fmt.Sprintf("No other compressor that was tried is much faster at about that size. "+
			"Without compression that time is saved, and the dataset takes %s space.", growth)
	}
	text += fmt.Sprintf("On that sample, the lossless %s %s %s as fast, and takes %s space.",
		best.filters, verb, units.Times(was/is), growth)
	switch plugin := pluginOf(best.filters); {
	case plugin == nil:
	case plugin.ID == storage.LZF:
		text += " h5py has lzf, and every other reader needs it as a plugin."
	default:
		text += fmt.Sprintf(" Every reader then needs %s as a plugin.", plugin.Name())
	}
	return text
}

// describeGrowth puts a factor of size into words.
func describeGrowth(factor float64) string {
	percent := math.Round(100 * (factor - 1))
	switch {
	case percent == 0:
		return "as much"
	case percent < 0:
		return fmt.Sprintf("%.0f%% less", -percent)
	case percent < 100:
		return fmt.Sprintf("%.0f%% more", percent)
	}
	return units.Times(factor) + " as much"
}
