package app

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/rerun"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/scratch"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// A rerunBench implements rerun.Bench with rechunk and the swap.
type rerunBench struct {
	*job
	plan   rerunPlan
	order  rewriteOrder
	folder *scratch.Folder

	watch trace.Watch
	input *trace.Input
	first *record.Trace
	cold  bool // the files leave the page cache before each run
	began time.Time

	written      map[*rerun.Copy]map[string]rewrite.Result // by the path of the input
	copies, runs int
	warnings     []string
}

func newRerunBench(j *job, plan rerunPlan, order rewriteOrder) (*rerunBench, error) {
	order.Request.Force = false
	order.Request.Links = links.Absolute // a copy must reach the same files from the scratch folder
	folder, err := scratch.Make(plan.dir, host.Describe().BootID)
	written := map[*rerun.Copy]map[string]rewrite.Result{}
	return &rerunBench{job: j, plan: plan, order: order, folder: folder, written: written}, err
}

// Elapsed implements rerun.Bench.
func (b *rerunBench) Elapsed() float64 { return time.Since(b.began).Seconds() }

func (b *rerunBench) report(doing string) {
	runs := float64(b.runs) / float64(b.plan.schedule.MostRuns)
	b.Console.Progress(max(runs, b.Elapsed()/b.plan.budget.Seconds()), doing)
}

// Write implements rerun.Bench. Each folder of the program's files gets a folder of copies with the same names.
func (b *rerunBench) Write(ctx context.Context, layouts []storage.Layout) (*rerun.Copy, error) {
	began := time.Now()
	order := b.order
	order.Advice = rerun.AdviceFor(b.rec, layouts)
	b.copies++
	// The name is hidden, so that a program which looks for its files below the current folder finds no copy.
	files := &rerun.Copy{Folder: filepath.Join(b.folder.Path, ".copy-"+strconv.Itoa(b.copies))}
	var sources, outputs []string
	folders := map[string]string{}
	for _, use := range order.Advice.RewritableUses() {
		folder, found := folders[filepath.Dir(use.Path)]
		if !found {
			folder = filepath.Join(files.Folder, strconv.Itoa(len(folders)))
			folders[filepath.Dir(use.Path)] = folder
		}
		if err := os.MkdirAll(folder, 0o700); err != nil {
			return nil, err
		}
		sources = append(sources, use.File)
		outputs = append(outputs, filepath.Join(folder, filepath.Base(use.Path)))
	}
	order.Request.SpaceBytes = b.plan.spaceBytes
	for other := range b.written {
		order.Request.SpaceBytes -= other.NewBytes
	}
	b.written[files] = map[string]rewrite.Result{}
	err := b.rewriteAll(ctx, newBatch(order, sources, outputs), files)
	if err == nil {
		err = trace.CheckSwaps(b.swaps(files))
	}
	if err != nil {
		b.Remove(files)
		return nil, err
	}
	files.Seconds = time.Since(began).Seconds()
	return files, nil
}

// rewriteAll writes a batch within its order's space, and stops at the first failure.
func (b *rerunBench) rewriteAll(ctx context.Context, all *batch, files *rerun.Copy) error {
	work, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	if all.order.Request.SpaceBytes <= 0 {
		return rerun.ErrNoRoom
	}
	changed := false
	_, _, cutShort := all.run(work, b.Console, func(o outcome) {
		switch {
		case o.err != nil && strings.Contains(o.err.Error(), rewrite.ErrOverSpace.Error()): // only its text arrives
			stop(rerun.ErrNoRoom)
		case o.err != nil:
			stop(o.err)
		default:
			b.written[files][o.result.In] = o.result
			files.OldBytes += o.result.InBytes
			files.NewBytes += o.result.OutBytes
			changed = changed || len(o.result.Datasets) > 0
		}
	})
	if cutShort == nil && !changed {
		return errors.New("the library that wrote the file depends on the present layout")
	}
	return cutShort
}

// Remove implements rerun.Bench.
func (b *rerunBench) Remove(files *rerun.Copy) {
	_ = os.RemoveAll(files.Folder) // it goes with the scratch folder at the latest
	delete(b.written, files)
}

// swaps returns those that give the program a copy, which may be nil.
func (b *rerunBench) swaps(files *rerun.Copy) (swaps []record.Swap) {
	seen := map[record.Swap]bool{}
	for in, result := range b.written[files] {
		old, _ := filepath.Abs(in)
		old, _ = filepath.EvalSymlinks(old) // if it is gone, the swap is refused
		folder, _ := filepath.EvalSymlinks(filepath.Dir(result.Out))
		if swap := (record.Swap{Old: filepath.Dir(old), New: folder}); !seen[swap] {
			seen[swap] = true
			swaps = append(swaps, swap)
		}
	}
	return swaps
}

// Run implements rerun.Bench.
func (b *rerunBench) Run(ctx context.Context, files *rerun.Copy, cache rerun.Cache, limitSeconds float64) (rerun.Outcome, error) {
	b.runs++
	b.report(fmt.Sprintf("running the program (%d of at most %d)", b.runs, b.plan.schedule.MostRuns))
	watch := b.watch
	watch.Swaps = b.swaps(files)
	if cache != (rerun.Cache{}) {
		watch.CacheBytes = cache.Bytes
		watch.CacheSlots = cache.Slots
	}
	stdin, err := b.input.Again()
	if err := errors.Join(err, b.preparePageCache(files)); err != nil {
		return rerun.Outcome{}, err
	}

	before := rerun.TakeSnapshot(watch.Program, b.first)
	limited, cancel := context.WithTimeout(ctx, time.Duration(limitSeconds*float64(time.Second)))
	defer cancel()
	var stdout rerun.Recorder
	var stderr rerun.LastLine
	rec := new(record.Record)
	err = watch.RunAgain(limited, rec, trace.Streams{Stdin: stdin, Stdout: &stdout, Stderr: &stderr})
	if err := errors.Join(context.Cause(ctx), err); err != nil {
		return rerun.Outcome{}, err
	}
	o := rerun.Outcome{
		Trace: rec.Trace(), Output: rerun.Output{"standard output": stdout.Pieces()}, LastError: stderr.String(),
		TimedOut: limited.Err() != nil && rec.Trace().ExitStatus != 0,
	}
	o.Unswapped = b.unswapped(files, o.Trace)
	for i := range o.Trace.Datasets {
		d := &o.Trace.Datasets[i]
		d.File = trace.RequestedPath(o.Trace, d.File)
	}
	return o, rerun.TakeSnapshot(watch.Program, b.first).AddWritten(ctx, o.Output, before)
}

// unswapped returns a file in whose place the program did not get the copy, or "". The copy may be nil.
func (b *rerunBench) unswapped(files *rerun.Copy, t *record.Trace) string {
	for _, d := range t.Datasets {
		if _, copied := b.written[files][trace.PathFromHere(d.File)]; copied && d.Seconds > t.Seconds/100 {
			return trace.PathFromHere(d.File)
		}
	}
	used := slices.ContainsFunc(t.Swaps, func(swap record.Swap) bool { return swap.Opens > 0 })
	if len(t.Swaps) > 0 && !used && t.ExitStatus == 0 { // a file object has another name in the trace
		return slices.Min(slices.Collect(maps.Keys(b.written[files])))
	}
	return ""
}

// preparePageCache gives the files that the next run will read the state that they had in the first.
func (b *rerunBench) preparePageCache(files *rerun.Copy) error {
	var paths []string
	for _, file := range b.first.Files {
		if copied, found := b.written[files][trace.PathFromHere(file.Path)]; found {
			paths = append(paths, copied.Out)
		} else if file.OnDisk && !file.Writable {
			paths = append(paths, file.Path)
		}
	}
	if !b.cold {
		return nil // A copy has just been read back, and the program has just read its own files.
	}
	stillWarm, err := host.Evict(paths)
	if warning := "when the program was run again, it may have read from a cache: " + stillWarm; stillWarm != "" && len(b.warnings) == 0 {
		b.warnings = append(b.warnings, warning)
	}
	return err
}
