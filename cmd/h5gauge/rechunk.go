package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"runtime"
	"slices"
	"strings"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
	"github.com/h5gauge/h5gauge/storage"
)

const (
	changing  section = "What changes"
	rewriting section = "Rewriting"
)

func rechunkCommand() *cli.Command {
	return &cli.Command{
		Name:      "rechunk",
		Usage:     "rewrite a file with other chunks or filters, and verify it",
		ArgsUsage: "IN OUT | IN... FOLDER/",
		Description: `Copies an HDF5 or netCDF-4 file on all cores, and changes only what is asked. IN is only read.
OUT appears when it is whole, synced and verified. Axes by name apply to every variable that has
them all, except coordinates and bounds; an axis that is left out keeps its extent.

Examples:
  h5gauge rechunk in.nc out.nc --chunk time=365,lat=8,lon=8
  h5gauge rechunk in.h5 out.h5 --dataset /g/d --chunk 64,64,64 --filter shuffle,gzip:4
  h5gauge rechunk 19*.nc fast/ --advice result.h5`,
		Flags: slices.Concat(withoutVariables(
			changing.list("dataset", "a dataset's `NAME`, or a glob (default: the one that explain takes)"),
			changing.text("chunk", "the new chunk's `EXTENTS` (64,64 or lat=8 or 1MiB), or none for contiguous"),
			changing.text("filter", "the new filter `PIPELINE`, or none (default: lossless ones stay)"),
			changing.text("advice", "apply the new layout that tune saved in `RESULT.h5`"),
			rewriting.text("dir", "`DIR` gets the temporary file of two passes (default: OUT's folder)"),
			rewriting.toggle("no-verify", "do not read the output back"),
			rewriting.toggle("dry-run", "print the plan, with its memory, space and time, and write nothing"),
		), rewriteFlags(), []cli.Flag{jsonFlag()}),
		Before: oneProcess,
		Action: rechunkAction,
	}
}

// rewriteFlags are those that rechunk and tune share.
func rewriteFlags() []cli.Flag {
	return withoutVariables(
		rewriting.text("max-memory", "hold at most `SIZE` of data in a rewrite (default: 1G, or what fits)"),
		rewriting.text("threads", "rewrite on `N` threads (default: all cores)"),
		rewriting.toggle("force", "replace an output that exists"),
		rewriting.text("links", "`WHAT` becomes of a link that would find another file from the output, or none: "+
			"keep or absolute (default: refuse)"))
}

const maxThreads = 1024

func (o *options) rewriteOptions() rewrite.Options {
	memory := rewrite.DefaultMemory(host.SpareBytes())
	if o.IsSet("max-memory") {
		memory = rewrite.Memory{MemoryBytes: o.size("max-memory", 0, units.MiB)}
	}
	return rewrite.Options{
		Memory:  memory,
		Threads: int(o.count("threads", int64(min(runtime.GOMAXPROCS(0), runtime.NumCPU())), 1, maxThreads)),
		Verify:  true,
		Force:   o.Bool("force"),
		Links:   parsed(o, "links", links.Refuse, parseLinks),
	}
}

func parseLinks(text string) (links.Policy, error) {
	i, err := units.Choose(text, "keep", "absolute")
	if err != nil {
		return links.Refuse, err
	}
	return []links.Policy{links.Keep, links.Absolute}[i], nil
}

// An order is what is asked for each input.
type order struct {
	wish    apply.Spec
	advice  *record.Record // if not nil, it gives the wish its layout
	request rewrite.Request
	dryRun  bool

	// proceed, if not nil, hears which other outputs this one points to, and says whether to write it now.
	proceed func(needs []string) bool
}

func (o *options) order() order {
	wish := apply.Spec{Datasets: o.StringSlice("dataset"), Chunk: apply.TypedChunk(o.nonEmpty("chunk")), Refilter: o.nonEmpty("filter") != ""}
	if slices.Contains(wish.Datasets, "") {
		o.reject("dataset", "", errors.New("give a name or a glob"))
	}
	wish.Filters = parsed(o, "filter", nil, storage.ParseFilters)
	asked := order{wish: wish, dryRun: o.Bool("dry-run")}
	asked.request.Options = o.rewriteOptions()
	asked.request.Verify = !o.Bool("no-verify")
	asked.request.Dir = o.nonEmpty("dir")
	if dir := asked.request.Dir; dir != "" {
		o.reject("dir", dir, host.CheckWritable(dir))
	}

	result := o.nonEmpty("advice")
	switch given := o.IsSet("chunk") || wish.Refilter; {
	case result == "" && !given:
		o.fail(errors.New("say what is to change: give --chunk, --filter or --advice"))
	case result != "" && given:
		o.reject("advice", result, errors.New("it gives the chunk and the filters; leave out --chunk and --filter"))
	case result != "":
		asked.request.Keep = []string{result}
		asked.advice = o.load(result)
		if o.err == nil {
			o.reject("advice", result, view.CheckRechunkAdvice(asked.advice))
		}
	}
	return asked
}

// nonEmpty refuses an empty value, as an unset shell variable gives.
func (o *options) nonEmpty(flag string) string {
	if o.IsSet(flag) && strings.TrimSpace(o.String(flag)) == "" {
		o.reject(flag, o.String(flag), errors.New("it is empty; give a value, or leave the flag out"))
	}
	return o.String(flag)
}

// carryOut rewrites the file of "FILE" or "FILE:DATASET". An error names the file.
func (asked order) carryOut(ctx context.Context, operand, out string) (rewrite.Result, error) {
	in, dataset := source.Split(operand)
	asked.request.In = in
	asked.request.Out = out
	if dataset != "" {
		asked.wish.Datasets = append([]string{dataset}, asked.wish.Datasets...)
	}
	result, err := asked.run(ctx)
	if err != nil {
		return result, fmt.Errorf("%s: %w", in, err)
	}
	return result, nil
}

func (asked order) run(ctx context.Context) (result rewrite.Result, err error) {
	wishes := []apply.Spec{asked.wish}
	if asked.advice != nil {
		wishes, asked.request.Warnings, err = apply.AllAdvised(asked.advice, asked.request.In, asked.wish.Datasets)
		if err != nil {
			return result, err
		}
		for _, part := range asked.advice.Rewritable() {
			if err := apply.CheckTraced(part.Explanation(), asked.request.In); err != nil {
				return result, err
			}
		}
	}
	job, err := apply.Prepare(ctx, asked.request, wishes...)
	if err != nil {
		return result, err
	}
	defer job.Close()
	if err := job.CheckOutput(ctx); err != nil {
		return result, err
	}
	if asked.proceed != nil && !asked.proceed(job.Needs()) {
		return result, errPostponed
	}
	if asked.dryRun {
		return job.Estimate(ctx, rewrite.CloseLook)
	}
	bar := newProgress()
	defer bar.clear()
	result, err = job.Run(ctx, bar.show)
	if err != nil && !errors.Is(err, rewrite.ErrDamaged) {
		err = failure{err}
	}
	return result, err
}

func rechunkAction(ctx context.Context, cmd *cli.Command) error {
	o := &options{Command: cmd}
	operands := o.operands(2, cmd.NArg(), "give IN and OUT, or several inputs and a folder")
	asked := o.order()
	if o.err != nil {
		return o.err
	}
	inputs, out := operands[:len(operands)-1], operands[len(operands)-1]
	if len(inputs) > 1 || isFolder(out) {
		return rechunkInto(ctx, o, asked, inputs, out)
	}
	result, err := asked.carryOut(ctx, inputs[0], out)
	if err != nil {
		return err
	}
	return showRewrite(result, o.Bool("json"))
}

func showRewrite(result rewrite.Result, asJSON bool) error {
	defer warn(result.Warnings)
	if asJSON {
		return printed(output.EncodeJSON(os.Stdout, result))
	}
	return showDocument(view.Rewrite(result))
}
