// Package tuneremote finds the chunk and the place of the metadata with which a file is fastest on object storage.
//
// Under a reader with a cache, half of a fix can be worse than none, so each candidate is a whole file. It is written
// hollow, which takes milliseconds, and priced by package requests. The finalists are then written with their values.
package tuneremote

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"path"
	"slices"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/advice/tune"
	"github.com/h5gauge/h5gauge/internal/advice/tune/price"
	"github.com/h5gauge/h5gauge/internal/advice/tune/tradeoff"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/storage"
)

// A Request is a question about a real file that has remote options, with the limits of its search.
type Request struct {
	explain.Question
	Limits  tune.Limits
	Rewrite rewrite.Request // names the file, and has the options and the folder for trials
}

type tuner struct {
	Request
	rec      *record.Record
	progress func(done float64, doing string)
	began    time.Time

	workload      requests.Workload
	setup         model.Setup
	ratios        map[string]float64 // by dataset, its stored bytes for each byte of data
	decodeSeconds float64            // for each byte

	current *record.Candidate
	tried   map[string]*record.Candidate // nil for one that failed
	ordered []*record.Candidate          // those that did not, in the order of trying
	err     error                        // a failure that ends the search
}

// Run gives the record its tuning.
func Run(ctx context.Context, request Request, rec *record.Record, progress func(done float64, doing string)) (notes []string, err error) {
	t := &tuner{Request: request, rec: rec, progress: progress, began: time.Now(), tried: map[string]*record.Candidate{}}
	t.workload = requests.Workload{Accesses: t.Accesses, Lists: t.Undescribed || t.Remote.Lists}
	explanation, notes, err := t.Answer(ctx, 1, func(float64, string) {})
	if err != nil {
		return nil, err
	}
	tuning := &record.Tuning{Explanation: explanation, ChunkFixed: t.ChunkRule().Fixed != "", Limits: record.Limits{
		BudgetSeconds: t.Limits.Budget.Seconds(), CacheBytes: t.Limits.CacheBytes, ScratchBytes: t.Limits.ScratchBytes, Growth: t.Limits.Growth,
	}}
	rec.Section = tuning
	if err := t.priceCurrent(tuning); err != nil {
		return nil, err
	}
	t.search(ctx)
	if err := cmp.Or(context.Cause(ctx), t.err); err != nil {
		return nil, err
	}
	advised, err := t.choose(ctx, &tuning.Remote.Setting)
	tuning.Candidates = t.shown(advised)
	return append(notes, t.notes(advised)...), err
}

// priceCurrent prices the file as it is, and finds what the trials need to know of it.
func (t *tuner) priceCurrent(tuning *record.Tuning) (err error) {
	t.setup, _, err = t.Setup()
	if err != nil {
		return err
	}
	contents, err := source.List(t.File.File)
	if err != nil {
		return err
	}
	t.ratios = map[string]float64{}
	for _, e := range contents.Datasets {
		if held := min(e.Stored.Chunks*e.ChunkBytes(), e.Bytes()); held > 0 && e.File == contents.File {
			t.ratios[path.Join("/", e.Name)] = float64(e.Stored.Bytes) / float64(held)
		}
	}
	t.decodeSeconds, err = t.timeDecoding()
	if err != nil {
		return err
	}
	t.current = &record.Candidate{
		Role: record.Current, Layout: t.Dataset.Layout(), FileLayout: tuning.Remote.FileLayout, DefaultCache: true,
		FileBytes: tuning.Remote.FileBytes, FileMeasured: true,
	}
	file := &requests.File{Options: *t.Remote, Path: t.File.File, Setup: t.setup, Effort: trialEffort}
	if err := t.price(t.current, file, nil); err != nil {
		return err
	}
	tuning.Remote.Setting.For = t.current.WorstOff(t.Remote.Readers)
	return t.price(t.current, file, &tuning.Remote.Setting)
}

// searchShare is the part of the budget for hollow trials. The rest is for whole ones.
const searchShare = 0.6

func (t *tuner) spent() float64 { return time.Since(t.began).Seconds() / t.Limits.Budget.Seconds() }

var (
	metadataFirst = storage.FileLayout{MetadataFirst: true}
	otherLayouts  = []storage.FileLayout{{}, {PageBytes: units.MiB}, {PageBytes: 4 * units.MiB}, {PageBytes: 8 * units.MiB}}
)

// search climbs through the chunks with the metadata first, which is best or close to it for most readers. It then
// tries the other layouts with the best chunk, and climbs on with one that wins.
func (t *tuner) search(ctx context.Context) {
	best := t.Dataset.Chunk
	layout := metadataFirst
	score := func(chunk []int64) float64 { return t.score(t.candidate(ctx, chunk, layout, false)) }
	t.candidate(ctx, best, layout, true)
	movable := t.ChunkRule().Fixed == "" && !t.File.Compact
	if movable {
		seeds := t.seeds()
		for i, seed := range seeds {
			t.candidate(ctx, seed, layout, i == 0)
		}
		slices.SortStableFunc(seeds, func(a, b []int64) int { return cmp.Compare(score(a), score(b)) })
		for _, seed := range seeds[:min(len(seeds), 2)] {
			if top := requests.Climb(t.Dataset.Shape, seed, score); score(top) < score(best) {
				best = top
			}
		}
	}
	lowest := score(best)
	for _, other := range otherLayouts {
		const clearly = 1.05
		if s := t.score(t.candidate(ctx, best, other, t.spent() < 1)); clearly*s < lowest {
			lowest, layout = s, other
		}
	}
	if layout != metadataFirst && movable && best != nil {
		requests.Climb(t.Dataset.Shape, best, score)
	}
}

// seeds returns the chunks from which to climb: the best ones for a reader with no cache, and the present one.
func (t *tuner) seeds() (seeds [][]int64) {
	d := t.Dataset
	var starts [][]int64
	for _, bytes := range []int64{units.MiB, requests.GoodChunkBytes} {
		starts = append(starts, price.Halved(d.Shape, d.Type.Size, bytes))
	}
	if d.Chunk != nil {
		starts = append(starts, clip(d.Chunk, d.Shape))
	}
	for _, start := range starts {
		seeds = append(seeds, t.Remote.BestByEstimate(t.setup, t.Accesses, start), start)
	}
	return seeds
}

func clip(chunk, shape []int64) []int64 {
	chunk = slices.Clone(chunk)
	for a := range chunk {
		chunk[a] = min(chunk[a], shape[a])
	}
	return chunk
}

// mostChunks bounds the time of one trial. A reader gains nothing from smaller chunks than that many.
const mostChunks = 100_000

// candidate returns a priced candidate, or nil if it is out of bounds, has failed, or there is no time left for it.
// One that is needed is tried whatever the time.
func (t *tuner) candidate(ctx context.Context, chunk []int64, layout storage.FileLayout, needed bool) *record.Candidate {
	key := fmt.Sprint(chunk, layout)
	if c, known := t.tried[key]; known || t.err != nil || ctx.Err() != nil || t.spent() > searchShare && !needed {
		return c
	}
	t.tried[key] = nil
	d := t.Dataset
	d.Chunk = chunk
	same := slices.Equal(chunk, t.Dataset.Chunk)
	if same && layout == (storage.FileLayout{}) && layout == t.current.FileLayout { // No rewrite can be asked for that.
		return nil
	}
	if !same && (d.ChunkBytes() > requests.MaxChunkBytes || model.ChunkCount(d) > max(mostChunks, 4*float64(d.Bytes())/requests.GoodChunkBytes)) {
		return nil
	}
	c := &record.Candidate{Role: record.RunnerUp, Layout: d.Layout(), FileLayout: layout, DefaultCache: true}
	if !same {
		c.OtherReads = tradeoff.Of(t.Dataset, d)
	}
	t.progress(min(t.spent(), searchShare), fmt.Sprintf("trying chunk %s with %s", c.Chunk, layout.MetadataPlace()))
	if err := t.try(ctx, c, false, nil); err != nil {
		t.reject(c, err)
		return nil
	}
	t.tried[key] = c
	t.ordered = append(t.ordered, c)
	return c
}

// reject records why a candidate could not be tried. A failure to read the file ends the search.
func (t *tuner) reject(c *record.Candidate, err error) {
	if h5.IsReadFailure(err) {
		t.err = cmp.Or(t.err, err)
		return
	}
	const mostReasons = 3
	tuning := t.rec.Tuning()
	i := slices.IndexFunc(tuning.Rejections, func(r record.Rejection) bool { return r.Reason == err.Error() })
	if i < 0 && len(tuning.Rejections) < mostReasons {
		tuning.Rejections = append(tuning.Rejections, record.Rejection{Layout: c.Layout, Reason: err.Error()})
	} else if i >= 0 {
		tuning.Rejections[i].Alike++
	}
}

// seconds is a mean over the readers that were asked about, in which a gain by some factor counts the same for each.
func (t *tuner) seconds(c *record.Candidate) float64 { return c.MeanSeconds(t.Remote.Readers) }

// score is a candidate's time, raised a little by what it costs the other readers, a listing, and other ways of reading.
// Those decide among the many layouts that tie under a cache of large blocks. It is infinite for nil.
func (t *tuner) score(c *record.Candidate) float64 {
	if c == nil || t.tooLarge(c) {
		return math.Inf(1)
	}
	score := t.seconds(c) * math.Pow(tradeoff.Harm(c.OtherReads), 0.005)
	for _, o := range c.Remote {
		score *= math.Pow(o.TotalSeconds(), 0.01) * math.Pow(o.ListingSeconds, 0.005)
	}
	return score
}

func (t *tuner) tooLarge(c *record.Candidate) bool {
	const slack = 64 * units.KiB // The growth of a tiny file does not matter.
	return float64(c.FileBytes) > (1+t.Limits.Growth)*float64(t.current.FileBytes)+slack
}
