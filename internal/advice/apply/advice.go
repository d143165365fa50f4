package apply

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// Advised returns the wish that gives a file one of a tuning's new layouts. With no datasets, it is for the
// traced ones, or else the one that was tuned and, in a netCDF file, every variable with its axes.
func Advised(rec *record.Record, c *record.Candidate, filename string, datasets []string) (Wish, error) {
	subject := rec.Tuning().Subject
	w := Wish{Datasets: datasets, Chunk: c.Chunk.String(), Filter: advisedFilter(subject, c), advised: len(datasets) == 0}
	if c.Chunk == nil {
		w.Chunk = "none"
	}
	if uses := rec.Tuning().Uses; len(uses) > 0 && len(datasets) == 0 {
		w.Datasets = usedNames(uses, filename)
		return w, nil
	}
	named := namedChunk(subject.Axes, c.Chunk)
	if named != "" && !isLossy(w.Filter) {
		byName, err := takesAxes(filename, subject.Name, len(datasets) > 0)
		if err != nil {
			return Wish{}, err
		}
		if byName {
			w.Chunk = named
			return w, nil
		}
	}
	if len(datasets) == 0 && subject.File != "" {
		w.Datasets = []string{path.Join("/", subject.Name)}
	}
	return w, nil
}

// advisedFilter is empty where rechunk's own choice is the advised one.
func advisedFilter(subject record.Subject, c *record.Candidate) string {
	if c.Chunk == nil {
		return "none"
	}
	old, _ := storage.ParseFilters(subject.Filters) // without them, the advised ones are named
	kept, _, _ := storage.Recreate(old)
	// Releases that recorded no library repeated the file's stored values, lossy or not.
	repeated := subject.Library == "" && c.Filters == subject.Filters
	if repeated || c.Filters == storage.FormatFilters(kept) && !slices.Equal(c.Chunk, subject.Chunk) {
		return ""
	}
	return c.Filters
}

// Caveats returns what must hold for a new layout to give its gain.
func Caveats(rec *record.Record, c *record.Candidate) []string {
	subject := rec.Tuning().Subject
	sameCache := c.CacheBytes == subject.CacheBytes && c.CacheSlots == subject.CacheSlots
	if c.DefaultCache || sameCache || c.Chunk == nil {
		return nil
	}
	return []string{fmt.Sprintf("this advice was measured with a chunk cache of %s with %d slots; "+
		"set that in your program, or run tune again for a layout that needs none",
		units.Bytes(c.CacheBytes), c.CacheSlots)}
}

func isLossy(pipeline string) bool {
	filters, _ := storage.ParseFilters(pipeline) // the wish reports one that cannot be read
	return slices.ContainsFunc(filters, storage.Filter.Lossy)
}

// namedChunk spells a chunk with the names of its axes. It is empty if --chunk would not read that back.
func namedChunk(axes []string, chunk []int64) string {
	if len(axes) != len(chunk) || len(slices.Compact(slices.Sorted(slices.Values(axes)))) != len(axes) {
		return ""
	}
	var words []string
	for a, axis := range axes {
		words = append(words, fmt.Sprintf("%s=%d", axis, chunk[a]))
	}
	text := strings.Join(words, ",")
	if !slices.Equal(plan.ChunkAxes(text), axes) {
		return ""
	}
	return text
}

// takesAxes reports whether the file is netCDF, and axis names would not pass over the tuned variable.
func takesAxes(filename, tuned string, datasetsGiven bool) (bool, error) {
	contents, err := list(filename)
	if err != nil || len(contents.Datasets) == 0 {
		return false, err
	}
	passedOver := slices.ContainsFunc(contents.Datasets, func(e *source.Entry) bool {
		return e.Path == path.Join("/", tuned) && isHelper(e)
	})
	if passedOver && !datasetsGiven {
		return false, nil
	}
	first := contents.Datasets[0]
	file, err := h5.OpenInput(first.File)
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // read-only
	about, err := describe(file, first.Name)
	return about.NetCDF, err
}

// Prepare is rewrite.Prepare for wishes.
func Prepare(ctx context.Context, request rewrite.Request, wishes ...Wish) (*rewrite.Job, error) {
	for _, w := range wishes {
		choice, err := w.On(request.In)
		if err != nil {
			return nil, err
		}
		request.Changes = slices.Concat(request.Changes, choice.Changes)
		request.Notes = slices.Concat(request.Notes, choice.Notes)
		request.Warnings = slices.Concat(request.Warnings, choice.Warnings)
	}
	return rewrite.Prepare(ctx, request)
}

// Price gives a tuning's new layouts their rechunk command, and its time where that is found before
// ctx ends. It notes why, if rechunk would refuse. The request names the files and the options.
func Price(ctx context.Context, rec *record.Record, request rewrite.Request) {
	for _, role := range []string{record.Rechunk, record.RechunkAndCache} {
		c := rec.Candidate(role)
		if c == nil {
			continue
		}
		wish, err := Advised(rec, c, request.In, nil)
		if err == nil {
			err = price(ctx, c, wish, request)
		}
		if err != nil && ctx.Err() == nil {
			rec.Warn(fmt.Sprintf("`h5gauge rechunk` cannot rewrite this file: %v", err))
			return
		}
		c.RechunkFlags = wish.Flags()
	}
}

func price(ctx context.Context, c *record.Candidate, wish Wish, request rewrite.Request) error {
	job, err := Prepare(ctx, request, wish)
	if err != nil {
		return err
	}
	defer job.Close()
	estimate, err := job.Estimate(ctx, rewrite.QuickLook)
	if err != nil {
		return err
	}
	c.RewriteSeconds = estimate.Seconds
	c.RechunkTimed = true
	return nil
}
