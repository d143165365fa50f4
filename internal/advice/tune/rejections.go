package tune

import (
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// rejections gather the candidates that failed, and the best that each limit refused.
type rejections struct {
	limits Limits
	lossy  []storage.Filter // the current filters, if new layouts replace them with lossless ones
	list   []record.Rejection
}

// failed notes a layout that could not be tried. Those that fail alike are counted.
func (r *rejections) failed(layout storage.Dataset, err error) {
	failure := record.Rejection{Layout: layout.Layout(), Reason: err.Error()}
	i := slices.IndexFunc(r.list, func(known record.Rejection) bool { return known.Reason == failure.Reason })
	if i < 0 {
		r.list = append(r.list, failure)
	} else if !slices.Equal(r.list[i].Chunk, failure.Chunk) {
		r.list[i].Alike++
	}
}

// byModel notes a candidate that the search refused.
func (r *rejections) byModel(c search.Ranked, currentSeconds float64) {
	r.refused(c.Breach, record.Rejection{
		Layout:  c.Layout.Layout(),
		Speedup: currentSeconds / c.Seconds,
	})
}

// byTrial notes a finalist that the contest refused.
func (r *rejections) byTrial(f contest.Refusal) {
	r.refused(f.Breach, record.Rejection{
		Layout:  f.Row.Layout,
		Speedup: f.Speedup.Median,
		Tried:   true,
	})
}

// refused keeps the first rejection for each flag and pipeline. One that was tried replaces the model's.
func (r *rejections) refused(breach search.Breach, rejection record.Rejection) {
	rejection.Flag, rejection.Reason = r.reason(breach)
	if breach.Limit == search.NeedsPlugin {
		rejection.Reason += fmt.Sprintf("; --filter %s allows it", rejection.Filters)
	}
	r.list = slices.DeleteFunc(r.list, func(known record.Rejection) bool {
		return known.Flag == rejection.Flag && rejection.Tried && !known.Tried
	})
	told := slices.ContainsFunc(r.list, func(known record.Rejection) bool {
		return known.Flag == rejection.Flag && (known.Filters.Equal(rejection.Filters) || !rejection.Tried)
	})
	if !told {
		r.list = append(r.list, rejection)
	}
}

// reason returns the flag that lifts a limit, and the limit in words.
func (r *rejections) reason(b search.Breach) (flag, text string) {
	switch b.Limit {
	case search.FileGrowth:
		return "--max-growth", r.growthReason(b.Amount - 1)
	case search.TrialSize:
		needed := wholeMiB(b.Amount * scratchPerChunk)
		return "--max-scratch", fmt.Sprintf("its test files do not fit in %s of scratch space; they need --max-scratch %s",
			units.Bytes(r.limits.ScratchBytes), units.Size(needed))
	case search.CacheSize:
		return record.MaxCacheFlag, fmt.Sprintf("it needs a larger cache than the limit of %s; --max-cache %s allows it",
			units.Bytes(r.limits.CacheBytes), units.Size(wholeMiB(b.Amount)))
	case search.NeedsPlugin:
		return record.FilterFlag, "every program that reads the file would need that plugin"
	case search.HarmsUnedited:
		return "--chunk-cache", fmt.Sprintf("it needs another chunk cache, and a program that does not set one would take "+
			"%s as long as now; if every program that reads the file will, give that cache as --chunk-cache", units.Times(b.Amount))
	default:
		return "--library", fmt.Sprintf("with the default cache of %s it would take %s as long as now; "+
			"if nobody reads the file with that, give your version with --library", b.Reader, units.Times(b.Amount))
	}
}

// growthReason returns the text for a file that would grow by the given share.
func (r *rejections) growthReason(growth float64) string {
	const spare = 1.05 // sizes are estimates
	admitted := math.Ceil(((1+growth)*spare-1)*20) * 5
	text := fmt.Sprintf("the file would grow by %.0f%%, and the limit is %.4g%%; --max-growth %.0f%% allows it",
		math.Ceil(100*growth), 100*r.limits.Growth, admitted)
	if r.lossy != nil {
		text += fmt.Sprintf(". It grows because it is lossless and the present filters are not; "+
			"--filter %s keeps those, and may change the values again", storage.FormatFilters(r.lossy))
	}
	return text
}

// wholeMiB rounds a size up to whole MiB.
func wholeMiB(bytes float64) int64 { return int64(math.Ceil(bytes/units.MiB)) * units.MiB }
