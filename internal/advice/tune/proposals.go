package tune

import (
	"context"
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/tune/contest"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/search"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/storage"
)

// A proposal is a candidate that is to be measured, with as much of its row as the model gives.
type proposal struct {
	price.Candidate
	row record.Candidate

	alwaysFinalist bool // it goes on to the final whatever its screening shows
	expected       bool // by the model, it is the new layout that will be advised
	optional       bool // it gets no trial if time runs short

	// These are the measured time over the modelled one in an earlier round, or else 1.
	buildBias, runBias float64
}

// A proposer gathers the proposals, and notes what it leaves out as rejections.
type proposer struct {
	*tuner
	caches   search.Caches
	quick    price.Func // for the search
	thorough price.Func // for the proposals
	rejected *rejections
	proposed []proposal
}

// proposals returns what is to be measured, most needed first: the current layout and cache, the
// best fix without a rewrite if there is one, the leaders of the searches, and h5py's chunk.
func (s *tuner) proposals(ctx context.Context, rejected *rejections) ([]proposal, error) {
	d := s.newProposer(rejected)
	steps := []func(context.Context) error{d.addCurrent, d.addFileAlone, d.addH5py, d.addFileAndCache}
	if s.Design {
		steps = []func(context.Context) error{d.addCurrent, d.addDesigns, d.addH5py}
	}
	for _, add := range steps {
		if err := add(ctx); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(d.proposed, func(a, b proposal) int { return a.urgency() - b.urgency() })
	return d.proposed, nil
}

func (s *tuner) newProposer(rejected *rejections) *proposer {
	workload := s.workload()
	return &proposer{
		tuner:    s,
		caches:   search.Caches{Default: s.reader(s.Library).Cache, MaxBytes: s.CacheBytes},
		quick:    s.prices.Func(workload, s.budget.searchEffort(len(workload))),
		thorough: s.prices.Func(workload, s.budget.effort(len(workload))),
		rejected: rejected,
	}
}

// urgency sorts the optional proposals last.
func (e proposal) urgency() int {
	if e.optional {
		return 1
	}
	return 0
}

// addCurrent proposes the current layout with its cache, and with a better one.
func (d *proposer) addCurrent(context.Context) error {
	current, err := d.thorough.Candidate(d.caches.Unedited(d.Dataset))
	if err != nil {
		return err
	}
	d.add(record.Current, current)
	if d.Design {
		return nil
	}

	best := current
	fix, found, err := d.caches.WithoutRewrite(d.thorough, current, d.workload().Reopens())
	if err != nil {
		return err
	}
	if found {
		best = fix
		d.add(record.NoRewrite, fix)
	}
	roomy, found, err := d.caches.BeyondLimit(d.thorough, best)
	if found {
		d.rejected.byModel(roomy, current.Seconds)
	}
	return err
}

// addFileAlone proposes the best layouts at the default cache, and one for each pipeline to compare.
func (d *proposer) addFileAlone(ctx context.Context) error {
	ranking, err := d.rank(ctx, search.FileAlone, fileSearchShare)
	if err != nil {
		return err
	}
	if err := d.noteRefused(ranking); err != nil {
		return err
	}
	// A trial may show that the leaders grow too much, so one is well within the limit.
	leaders := ranking.Leaders(d.budget.leaders(), d.usable)
	modest := ranking.Only(func(layout storage.Dataset) bool {
		return d.prices.FileBytes(layout) <= d.prices.FileBytes(d.Dataset)*(1+d.Growth/3)
	})
	leaders = slices.Insert(leaders, min(len(leaders), 1), modest.Leaders(1, d.usable)...)
	if len(leaders) > 0 {
		if err := d.addLeaders(ctx, ranking, leaders); err != nil {
			return err
		}
	}
	if !d.comparesPipelines() {
		return nil
	}
	for _, filters := range d.Pipelines {
		layout, found := ranking.BestWith(filters, d.usable)
		if !found {
			continue
		}
		e, err := d.addUnedited(contest.Leader, layout)
		if err != nil {
			return err
		}
		e.alwaysFinalist = true
		e.optional = false
	}
	return nil
}

// h5pyLayout returns the dataset with the chunk that h5py would choose.
func (s *tuner) h5pyLayout() storage.Dataset {
	auto := s.Dataset
	auto.Chunk = search.H5pyChunk(auto)
	auto.Filters = s.Pipelines[0]
	return auto
}

// h5pyIsCurrent reports whether the trials of the current layout stand for h5py's. A design has a chunk to start
// from only if it can grow, and that chunk is h5py's.
func (s *tuner) h5pyIsCurrent() bool {
	return price.Same(s.h5pyLayout(), s.Dataset) || s.Design && s.Dataset.Chunk != nil
}

// addH5py proposes h5py's chunk as the others are: at the default cache, and with a better one.
// If it is the current layout, the trials of that stand for it.
func (d *proposer) addH5py(context.Context) error {
	auto := d.h5pyLayout()
	if d.h5pyIsCurrent() || d.chunkRule().Fixed != "" || !d.usable(auto) {
		return nil
	}
	e, err := d.addUnedited(record.H5py, auto)
	if err != nil {
		return err
	}
	e.optional = false
	if d.Design {
		return nil
	}
	tuned, err := d.caches.Best(d.thorough, auto)
	if err == nil && tuned.Cache != e.Cache {
		d.add(record.H5pyAndCache, tuned)
	}
	return err
}

// addFileAndCache proposes the layouts that another cache puts well ahead of the other proposals.
func (d *proposer) addFileAndCache(ctx context.Context) error {
	ranking, err := d.rank(ctx, search.FileAndCache, cacheSearchShare)
	if err != nil {
		return err
	}
	if err := d.noteRefused(ranking); err != nil {
		return err
	}
	toBeat := d.proposed[0].Seconds
	for _, e := range d.proposed {
		toBeat = min(toBeat, e.Seconds)
	}
	entered := false
	for _, layout := range ranking.Leaders(d.budget.cacheLeaders(), d.usable) {
		leader, err := d.caches.Best(d.thorough, layout)
		if err != nil {
			return err
		}
		if leader.Seconds*search.WorthMore <= toBeat {
			d.add(contest.Leader, leader).optional = entered
			entered = true
		}
	}
	return nil
}

// problem returns what the searches work on.
func (d *proposer) problem() search.Problem {
	return search.Problem{
		Design:         d.Design,
		Current:        d.Dataset,
		Workload:       d.workload(),
		Pipelines:      d.Pipelines,
		ChunkRule:      d.chunkRule(),
		Price:          d.quick,
		FileBytes:      d.prices.FileBytes,
		Caches:         d.caches,
		Others:         d.otherReaders(),
		MostChunkBytes: d.ScratchBytes / scratchPerChunk,
		Growth:         d.Growth,
	}
}

// rank searches for as long as a share of the budget lasts.
func (d *proposer) rank(ctx context.Context, goal search.Goal, share float64) (search.Ranking, error) {
	began, reported := d.budget.spent(), 0.0
	return search.Rank(d.problem(), goal, func(done float64) bool {
		if done > reported {
			d.budget.report("choosing chunks to test")
			reported = done
		}
		return d.budget.spent() > began+share*done || ctx.Err() != nil
	})
}

// scratchPerChunk is the scratch space for each byte of a chunk with which every trial has room for one.
const scratchPerChunk = 16

// noteRefused notes, as rejections, the refused layouts that would have beaten every proposal so far.
func (d *proposer) noteRefused(ranking search.Ranking) error {
	var seconds []float64
	for _, e := range d.proposed {
		c, err := d.quick(e.Option)
		if err != nil {
			return err
		}
		seconds = append(seconds, c.Seconds)
	}
	for _, winner := range ranking.Only(d.worthNaming).RefusedWinners(slices.Min(seconds)) {
		d.rejected.byModel(winner, seconds[0])
	}
	return nil
}

// worthNaming reports whether a refused layout deserves a mention. Dropping filters that save much space does
// not, unless the user asked about that.
func (d *proposer) worthNaming(layout storage.Dataset) bool {
	const muchLarger = 1.5
	asked := slices.ContainsFunc(d.Pipelines, func(filters []storage.Filter) bool { return len(filters) == 0 })
	size := d.prices.FileBytes(layout) / d.prices.FileBytes(d.Dataset)
	return layout.Chunk != nil || asked || size <= max(muchLarger, 1+d.Growth)
}

// usable reports whether the library can create a layout and the file's producer allows it, and rejects it if not.
func (d *proposer) usable(layout storage.Dataset) bool {
	err := d.creatable(layout)
	if !d.chunkRule().Allows(d.Dataset.Chunk, layout.Chunk) {
		err = errors.New("the library that wrote the file depends on the current chunk")
	}
	if err != nil {
		d.rejected.failed(layout, err)
	}
	return err == nil
}

// addUnedited proposes a layout at the program's default cache.
func (d *proposer) addUnedited(role string, layout storage.Dataset) (*proposal, error) {
	c, err := d.thorough.Candidate(d.caches.Unedited(layout))
	if err != nil {
		return nil, err
	}
	return d.add(role, c), nil
}

// add proposes a candidate, unless it is a leader already. The pointer holds until the next call.
func (d *proposer) add(role string, c price.Candidate) *proposal {
	for i := range d.proposed {
		e := &d.proposed[i]
		if e.row.Role == contest.Leader && price.Same(e.Layout, c.Layout) && e.Cache == c.Cache {
			e.row.Role = role
			return e
		}
	}
	row := record.Candidate{
		Role:         role,
		Layout:       c.Layout.Layout(),
		CacheBytes:   c.Cache.Bytes,
		CacheSlots:   c.Cache.Slots,
		DefaultCache: c.Cache == d.caches.Default(c.Layout),
		KeepOpen:     c.KeepOpen,
		MemoryBytes:  d.setup.SieveBytes,
	}
	if c.Layout.Chunk != nil {
		row.MemoryBytes = search.MemoryBytes(d.workload(), c.Option, targets.ChunkMapBytes)
	}
	d.proposed = append(d.proposed, proposal{Candidate: c, row: row, buildBias: 1, runBias: 1})
	return &d.proposed[len(d.proposed)-1]
}
