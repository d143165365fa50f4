package apply

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/plan"
)

// Advised returns the spec that gives a file one of a tuning's new layouts. With no datasets, it is for the
// traced ones, or else the one that was tuned and, in a netCDF file, every variable with its axes.
func Advised(rec *record.Record, c *record.Candidate, filename string, datasets []string) (Spec, error) {
	subject := rec.Tuning().Subject
	s := Spec{Datasets: datasets, Chunk: Chunk{Extents: c.Chunk, Contiguous: c.Chunk == nil}, advised: len(datasets) == 0}
	if t := rec.Tuning(); t.IsRemote() {
		s.Placement = PlacementFrom(t.Remote.FileLayout, c.FileLayout)
		if slices.Equal(c.Chunk, subject.Chunk) {
			return Spec{Placement: s.Placement}, nil
		}
	}
	if namesFilters(subject, c) {
		s.Refilter = true
		s.Filters = c.Filters
	}
	if uses := rec.Tuning().Uses; len(uses) > 0 && len(datasets) == 0 {
		s.Datasets = usedNames(uses, filename)
		return s, nil
	}
	if canName(subject.Axes, c.Chunk) && !s.Filters.Lossy() {
		byName, err := takesAxes(filename, subject.Name, len(datasets) > 0)
		if err != nil {
			return Spec{}, err
		}
		if byName {
			s.Chunk.Axes = subject.Axes
			return s, nil
		}
	}
	if len(datasets) == 0 && subject.File != "" {
		s.Datasets = []string{path.Join("/", subject.Name)}
	}
	return s, nil
}

// namesFilters reports whether a rewrite must be told the advised filters. Otherwise it chooses the same ones.
func namesFilters(subject record.Subject, c *record.Candidate) bool {
	if c.Chunk == nil {
		return true
	}
	return !c.Filters.Equal(subject.Filters) || c.Filters.Lossy() || slices.Equal(c.Chunk, subject.Chunk)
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

// canName reports whether a chunk can be given by the names of its axes, on a command line too.
func canName(axes []string, chunk []int64) bool {
	distinct := slices.Compact(slices.Sorted(slices.Values(axes)))
	if len(chunk) == 0 || len(axes) != len(chunk) || len(distinct) != len(axes) {
		return false
	}
	return slices.Equal(plan.ChunkAxes(Chunk{Extents: chunk, Axes: axes}.String()), axes)
}

// takesAxes reports whether the file is netCDF, and axis names would not pass over the tuned variable.
func takesAxes(filename, tuned string, datasetsGiven bool) (bool, error) {
	in, err := input.OpenAny(filename)
	if err != nil {
		return false, err
	}
	defer in.Close()
	structure, err := in.StructureName()
	if err != nil {
		return false, err
	}
	contents, err := list(structure)
	if err != nil || len(contents.Datasets) == 0 {
		return false, err
	}
	passedOver := slices.ContainsFunc(contents.Datasets, func(e *source.Entry) bool {
		return e.Path == path.Join("/", tuned) && isHelper(e)
	})
	if passedOver && !datasetsGiven {
		return false, nil
	}
	return isNetCDF(contents.Datasets[0])
}

// isNetCDF reports whether the entry's file is netCDF-4.
func isNetCDF(entry *source.Entry) (bool, error) {
	file, err := input.Open(entry.File)
	if err != nil {
		return false, err
	}
	defer file.Close() //nolint:errcheck // read-only
	about, err := file.Describe(entry.Name)
	return about.NetCDF, err
}

// Prepare is rewrite.PrepareAny for specs.
func Prepare(ctx context.Context, request rewrite.Request, specs ...Spec) (*rewrite.Job, error) {
	return rewrite.PrepareAny(ctx, request, func(request *rewrite.Request) error {
		for _, spec := range specs {
			spec.converts = request.Structure != "" && h5.IsNetCDF3(request.In)
			choice, err := spec.On(request.StructureName())
			if err != nil {
				return err
			}
			if err := addInputs(request, choice.Files); err != nil {
				return err
			}
			request.Placement = cmp.Or(request.Placement, spec.Placement)
			request.Changes = slices.Concat(request.Changes, choice.Changes)
			request.Notes = slices.Concat(request.Notes, choice.Notes)
			request.Warnings = slices.Concat(request.Warnings, choice.Warnings)
		}
		return nil
	})
}

// TimeRewrite gives a tuning's new layouts their rechunk command, and its time where that is found before
// ctx ends. It notes why, if rechunk would refuse. The request names the files and the options.
func TimeRewrite(ctx context.Context, rec *record.Record, request rewrite.Request) {
	for _, role := range []string{record.Rechunk, record.RechunkAndCache} {
		c := rec.Candidate(role)
		if c == nil {
			continue
		}
		spec, err := Advised(rec, c, request.In, nil)
		if err == nil {
			err = timeCandidate(ctx, c, spec, request)
		}
		if err != nil && ctx.Err() == nil {
			rec.Warn(fmt.Sprintf("`h5gauge rechunk` cannot rewrite this file: %v", err))
			return
		}
		c.RechunkFlags = spec.Flags()
	}
}

func timeCandidate(ctx context.Context, c *record.Candidate, spec Spec, request rewrite.Request) error {
	job, err := Prepare(ctx, request, spec)
	if err != nil {
		return err
	}
	defer job.Close()
	estimate, err := job.Estimate(ctx, rewrite.SmallExcerptBytes)
	if err != nil {
		return err
	}
	c.RewriteSeconds = estimate.Seconds
	c.RechunkTimed = true
	return nil
}
