package tune

import (
	"cmp"
	"context"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/coverage"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// leastFilterShare is the share of the program's time in the filters from which other pipelines are tried.
const leastFilterShare = 0.2

// otherPipelines are lossless pipelines that the user did not ask for, the most promising first.
type otherPipelines struct {
	sure    []storage.Pipeline // the program's library has them, so they may become advice
	plugins []storage.Pipeline // it may lack them, so only their gain is named
}

func gzip(level uint32) storage.Filter {
	return storage.Filter{ID: storage.Gzip, Params: []uint32{level}}
}

// shuffled returns a compressor after shuffle, or alone if the elements have one byte.
func shuffled(element storage.Type, compressor storage.Filter) storage.Pipeline {
	if element.Size == 1 {
		return storage.Pipeline{compressor}
	}
	return storage.Pipeline{{ID: storage.Shuffle}, compressor}
}

// named returns the filter with the given text, which must be valid.
func named(text string) storage.Filter {
	filters, err := storage.ParseFilters(text)
	if err != nil {
		panic(err)
	}
	return filters[0]
}

// pipelinesFor returns the pipelines to try in place of a dataset's, for a program that calls the given library.
// Each keeps the dataset's checksum.
func pipelinesFor(d storage.Dataset, library string) otherPipelines {
	var p otherPipelines
	p.sure = []storage.Pipeline{shuffled(d.Type, gzip(1))}
	blosc := storage.Pipeline{named("blosc:codec=zstd,level=1")}
	switch library {
	case record.InterfaceH5py:
		p.sure = append(p.sure, shuffled(d.Type, named("lzf")))
	case record.InterfacePyTables, record.InterfacePandas, record.InterfacePyTablesOrPandas:
		p.sure = append(p.sure, blosc, storage.Pipeline{named("blosc:codec=lz4")})
	}
	p.sure = append(p.sure, storage.Pipeline{gzip(1)}, shuffled(d.Type, gzip(4)))
	p.plugins = []storage.Pipeline{shuffled(d.Type, named("zstd:1")), blosc, shuffled(d.Type, named("lz4"))}

	seen := []storage.Pipeline{d.Filters}
	distinct := func(pipelines []storage.Pipeline) (kept []storage.Pipeline) {
		for _, filters := range pipelines {
			filters = withChecksumOf(d.Filters, filters)
			if !slices.ContainsFunc(seen, filters.Equal) {
				seen = append(seen, filters)
				kept = append(kept, filters)
			}
		}
		return kept
	}
	p.sure = distinct(p.sure)
	p.plugins = distinct(p.plugins)
	return p
}

// withChecksumOf gives a pipeline the checksum of the current one: first if that has it first, as netCDF does.
func withChecksumOf(current, filters storage.Pipeline) storage.Pipeline {
	checksum := storage.Pipeline{{ID: storage.Fletcher32}}
	switch slices.IndexFunc(current, func(f storage.Filter) bool { return f.ID == storage.Fletcher32 }) {
	case -1:
		return filters
	case 0:
		return slices.Concat(checksum, filters)
	}
	return slices.Concat(filters, checksum)
}

// filterSeconds returns the part of a candidate's modelled time that goes to its filters.
func (s *tuner) filterSeconds(c price.Candidate) float64 {
	prices := s.prices.Of(c.Layout.Filters).Prices
	var seconds float64
	for i, work := range c.Work {
		for _, term := range []model.Term{model.InflatedBytes, model.InflatedData, model.DeflatedBytes, model.DeflatedData} {
			seconds += s.Accesses[i].Weight * prices[term] * work[term]
		}
	}
	return seconds
}

// filterBound returns the layout on which other pipelines are worth trying: the one that would be advised by the
// model, if its filters take much of the program's time.
func (s *tuner) filterBound(proposed []proposal) (storage.Dataset, bool) {
	current := proposed[0].Candidate
	base := current
	i := slices.IndexFunc(proposed, func(e proposal) bool { return e.expected })
	program := func(c price.Candidate) float64 { return s.programSeconds(c.Seconds, current.Seconds) }
	if i >= 0 && proposed[i].Layout.Chunk != nil && search.ClearGain*program(proposed[i].Candidate) < program(current) {
		base = proposed[i].Candidate
	}
	return base.Layout, s.filterSeconds(base) >= leastFilterShare*program(base)
}

// canTry reports whether a layout's filters can be written here and the file's producer allows them. They are sure
// if the producer's readers need no plugin for them.
func (s *tuner) canTry(layout storage.Dataset) (ok, sure bool) {
	if h5.CheckFilters(layout) != nil || s.creatable(layout) != nil {
		return false, false
	}
	notes, err := s.CheckPipeline(layout.Filters)
	return err == nil, len(notes) == 0
}

// withOtherPipelines returns the tuner with the prices of other pipelines, and the proposals with a trial for each,
// as far as the budget allows. It changes nothing unless the filters take the time.
func (s *tuner) withOtherPipelines(ctx context.Context, files *trialFiles, proposed []proposal) (*tuner, []proposal, error) {
	layout, bound := s.filterBound(proposed)
	if !bound {
		return s, proposed, nil
	}
	next := *s
	var added []proposal
	end := s.budget.spent() + pipelinePricingShare
	// try prices and proposes up to count of the pipelines. The first is priced however little time is left.
	try := func(pipelines []storage.Pipeline, count int, mustBeSure bool) (tried []storage.Pipeline, err error) {
		for _, filters := range pipelines {
			if len(tried) == count || len(tried) > 0 && s.budget.spent() > end {
				break
			}
			layout.Filters = filters
			ok, sure := s.canTry(layout)
			if !ok || mustBeSure && !sure {
				continue
			}
			prices, err := calibrator{&next, files}.withPipeline(ctx, next.prices.Holding(coverage.Map{}), filters)
			if err != nil { // The user did not ask for this pipeline, so its failure is not theirs.
				continue
			}
			next.prices = prices.Holding(s.sample.Written)
			e, err := next.newProposer(nil).addUnedited(contest.Leader, layout)
			if err != nil {
				return nil, err
			}
			added = append(added, *e)
			tried = append(tried, filters)
		}
		return tried, ctx.Err()
	}
	candidates := pipelinesFor(s.Dataset, s.Interface)
	var err error
	next.others.sure, err = try(candidates.sure, s.budget.surePipelines(), true)
	if err != nil {
		return nil, nil, err
	}
	next.others.plugins, err = try(candidates.plugins, s.budget.pluginPipelines(), false)
	return &next, withPipelineTrials(proposed, added, len(next.others.sure)), err
}

// withPipelineTrials puts the proposals of other pipelines ahead of the optional ones, and drops the optional ones that
// they clearly beat. The first sure of them may become advice, and the fastest of those always gets a trial.
func withPipelineTrials(proposed, added []proposal, sure int) []proposal {
	slices.SortStableFunc(added[:sure], func(a, b proposal) int { return cmp.Compare(a.Seconds, b.Seconds) })
	if sure > 0 {
		const clearlyBeaten = 2
		proposed = slices.DeleteFunc(proposed, func(e proposal) bool {
			return e.optional && e.Seconds > clearlyBeaten*added[0].Seconds
		})
	}
	for i := range added {
		added[i].optional = i > 0 || sure == 0
		added[i].alwaysFinalist = i == 0 || i == sure
	}
	first := slices.IndexFunc(proposed, func(e proposal) bool { return e.optional })
	if first < 0 {
		first = len(proposed)
	}
	return slices.Insert(proposed, first, added...)
}
