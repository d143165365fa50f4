package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/bench/objectstore"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// The defaults of a run on object storage, where each byte may cost money.
const (
	objectBytes     = 64 * units.MiB
	objectReadBytes = 4 * units.MiB
)

// An objectLayout is a dataset to upload, with the ways to read it.
type objectLayout struct {
	dataset storage.Dataset
	reads   []plan.Sequence
}

// checkObjects is Check for a Dir on S3.
func (r *Run) checkObjects(ctx context.Context, j *job) (Action, error) {
	switch {
	case len(r.OtherDirs) > 0:
		return nil, errors.New("--dir: object storage is measured alone; run the other folders apart")
	case !remote.IsS3(r.Dir):
		return nil, Blame("dir", r.Dir, errors.New("only S3 can be written to; give s3://BUCKET/PREFIX, and the server as --endpoint"))
	case j.Ranks != nil && j.Ranks.Size() > 1:
		return nil, errors.New("object storage is measured on one process; start run without mpirun, and give --depth")
	}
	layouts, err := r.objectLayouts(j)
	if err != nil {
		return nil, err
	}
	local, err := Measuring{}.scratchDir()
	if err != nil {
		return nil, err
	}
	b := &objectstore.Benchmark{
		Client: remote.NewClient(ctx, r.Access), Repeats: r.Method.Repeats, Verify: r.Method.Verify,
		Depths: slices.Compact(slices.Sorted(slices.Values(append([]int{1}, r.Depths...)))),
	}
	b.Scratch, err = b.Client.NewScratch(r.Dir)
	if err != nil {
		return nil, Blame("dir", r.Dir, err)
	}
	j.rec.Section = &record.Run{Prefix: b.Scratch.URL}
	err = j.open(ctx, r.Dir)
	j.rec.Environment.Device = b.Scratch.Server()
	return func(ctx context.Context) error { return r.measureObjects(ctx, j, b, layouts, local) }, err
}

func (r *Run) objectLayouts(j *job) (layouts []objectLayout, err error) {
	with := resolver{r.Workload, nil, j}
	with.DefaultBytes = objectBytes
	d, err := with.dataset()
	if err != nil {
		return nil, err
	}
	p, err := with.patterns(d)
	if err != nil {
		return nil, err
	}
	for _, filters := range orZero(r.Pipelines) {
		datasets, err := with.layouts(d, filters)
		if err != nil {
			return nil, err
		}
		for _, d := range datasets {
			layout, err := r.objectLayout(d, slices.Concat(p.transfers, p.reads))
			if err != nil {
				return nil, err
			}
			layouts = append(layouts, layout)
		}
	}
	return layouts, runner.CheckCount(len(layouts))
}

func (r *Run) objectLayout(d storage.Dataset, patterns []plan.Pattern) (objectLayout, error) {
	layout := objectLayout{dataset: d}
	if d.Bytes() > objectstore.MaxPassBytes {
		return layout, fmt.Errorf("the dataset has %s, and the limit on object storage is %s; give a smaller --shape",
			units.Bytes(d.Bytes()), units.Bytes(objectstore.MaxPassBytes))
	}
	if len(patterns) == 0 {
		patterns = append(patterns, plan.WholeChunks(d, objectReadBytes))
	}
	for _, pattern := range patterns {
		sequence, err := plan.Apply(d, pattern, plan.Read, r.Method.Seed)
		if err != nil {
			return layout, err
		}
		if t := sequence.Totals(); t.Bytes() > objectstore.MaxPassBytes || t.Transfers() > objectstore.MaxRequests {
			return layout, fmt.Errorf("'%v' reads too much for object storage; give a smaller count=", pattern)
		}
		layout.reads = append(layout.reads, sequence)
	}
	return layout, h5.CheckFilters(d)
}

// measureObjects writes each file in a local folder, and then runs the benchmark on copies of them.
func (r *Run) measureObjects(ctx context.Context, j *job, b *objectstore.Benchmark, layouts []objectLayout, local string) (err error) {
	j.runner, err = runner.New(ctx, group.Single(), local)
	if err != nil {
		return err
	}
	defer b.Close()
	j.rec.Method = record.Method{
		PageCache: record.Cold, Repeats: b.Repeats, Seed: int64(r.Method.Seed), Verify: b.Verify, Margin: j.rec.Method.Margin,
	}
	for _, l := range layouts {
		file, err := j.runner.Build(ctx, runner.Build{
			Target: targets.HDF5{}, Dataset: l.dataset, Data: payload.For([]storage.Dataset{l.dataset}, nil, r.Method.Seed), Verify: b.Verify,
		})
		if err == nil {
			err = b.Add(ctx, objectstore.File{Path: file.Path, Reads: l.reads})
		}
		if err != nil {
			return j.refuse(cmp.Or(context.Cause(ctx), err))
		}
	}
	planned, uploadBytes := b.Plan(ctx)
	if planned.Requests > objectstore.MaxRequests {
		return j.refuse(fmt.Errorf("this would take %s, and the limit is %s; give larger reads, a count=, or a smaller --shape",
			units.Plural(planned.Requests, "request"), units.Count(objectstore.MaxRequests)))
	}
	j.Console.Tell("This takes about %s. It uploads %s under %s, downloads %s, and then deletes what it uploaded.",
		units.Plural(planned.Requests, "request"), units.Bytes(uploadBytes), b.Scratch.URL, units.Bytes(planned.Bytes))
	keepROS3FromMetadata()
	return j.finish(b.Run(ctx, j.rec, j.Console.Progress))
}

// keepROS3FromMetadata stops the AWS library under ros3 2.x from looking for credentials at a cloud's metadata
// service. It is given any that were found.
func keepROS3FromMetadata() {
	_ = os.Setenv("AWS_EC2_METADATA_DISABLED", "true") // These fail only for a malformed name.
	_ = os.Unsetenv("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI")
	_ = os.Unsetenv("AWS_CONTAINER_CREDENTIALS_FULL_URI")
}
