package console

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

func init() {
	for _, section := range output.Sections() {
		gob.Register(section)
	}
}

// These have libhdf5 open a file that may be damaged.
var (
	load = isolate.Define("load result", func(_ context.Context, path string, _ isolate.Progress) (*record.Record, error) {
		rec, err := output.Load(path)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		return rec, nil
	})
	checkOutput = isolate.Define("check output", func(_ context.Context, path string, _ isolate.Progress) (bool, error) {
		return true, output.Check(path)
	})
)

// Load reads a saved result. An error names the file.
func (*Console) Load(ctx context.Context, path string) (*record.Record, error) {
	return load.Call(ctx, path, nil)
}

// Open checks the files that the result will be saved to, and returns them. None may be one of the inputs.
func (c *Console) Open(ctx context.Context, inputs ...string) ([]string, error) {
	o := c.options
	c.files = output.Destination{Options: o.Options, Inputs: inputs}
	if err := checkH5perfFile(o.H5perfFile); err != nil {
		return nil, app.Blame("output", o.H5perfFile, err)
	}
	for _, path := range o.Out {
		if err := c.addFile(ctx, path); err != nil {
			return nil, app.Blame("out", path, err)
		}
	}
	var err error
	if len(o.Out) == 0 && o.Dated {
		err = c.files.AddDated(time.Now())
	}
	return c.files.Paths, err
}

// addFile has a supervised process be the first to open an output that exists. A command with no other file of
// the user's can then measure in the process that the user started.
func (c *Console) addFile(ctx context.Context, path string) error {
	if c.options.H5perfFile != "" && filepath.Clean(path) == filepath.Clean(c.options.H5perfFile) {
		return errors.New("-o names this file too; choose another name")
	}
	if _, err := os.Stat(path); err == nil && !isolate.Supervised() {
		if _, err := checkOutput.Call(ctx, path, nil); err != nil {
			return err
		}
	}
	return c.files.Add(path, c.files.Inputs...)
}

// checkH5perfFile says why h5perf's report must not go to a path. That may be a device or a pipe.
func checkH5perfFile(path string) error {
	info, err := os.Stat(path)
	switch {
	case path == "":
	case err != nil:
		return host.CheckWritable(filepath.Dir(path))
	case info.IsDir() || info.Mode().IsRegular() && info.Size() > 0 && h5.IsHDF5(path):
		return errors.New("this is a folder or an HDF5 file, so it will not be overwritten; choose another name")
	case info.Mode().IsRegular():
		return output.CheckReplaceable(path, info)
	}
	return nil
}

// Checkpoint saves a record that is not complete yet.
func (c *Console) Checkpoint(rec *record.Record) { c.checkpoints.Save(c.files, rec) }

// Checkpointed returns the files of the last checkpoint. It may be called from any goroutine.
func (c *Console) Checkpointed() []string { return c.checkpoints.Saved() }

// Deliver saves and prints a record, and then shows the warnings and where it is. A record that cannot be saved
// is still printed.
func (c *Console) Deliver(rec *record.Record, program trace.Command, warnings []string) error {
	shown := c.options.View
	if len(shown.Emit) > 0 {
		if err := output.CheckEmit(rec); err != nil {
			return app.Blame("emit", strings.Join(shown.Emit, ","), err)
		}
	}
	saved, saveErr := c.files.Save(rec)
	shown.Result = cmp.Or(output.ResultAmong(saved), shown.Result)
	printErr := c.printRecord(rec, program, shown)
	if !c.options.JSON || !c.options.OnStderr { // JSON on standard error has them, and they would spoil it.
		c.Warn(warnings...)
	}
	if len(saved) > 0 {
		c.Tell("Saved %s", output.WithPurposes(saved))
	}
	return exit.Failed(cmp.Or(saveErr, printErr))
}

func (c *Console) printRecord(rec *record.Record, program trace.Command, shown view.Options) error {
	switch o := c.options; {
	case o.H5perfFile != "":
		return Printed(os.WriteFile(o.H5perfFile, []byte(view.H5perf(rec)), 0o666))
	case o.JSON && o.OnStderr:
		return Printed(output.JSON(os.Stderr, rec))
	case o.JSON:
		return Printed(output.JSON(os.Stdout, rec))
	}
	conceal := program.Reveal(rec) // The commands in a report can then be run as they are.
	report, aside := output.Terminal(rec, shown)
	conceal()
	if c.options.OnStderr {
		c.printAside(report)
		return nil
	}
	fmt.Fprint(os.Stderr, aside.Terminal(false))
	return c.print(report)
}

// SaveTrace saves a trace under a dated name. A failure is only a warning.
func (c *Console) SaveTrace(rec *record.Record) {
	var dated output.Destination
	err := dated.AddDated(time.Now())
	if err == nil {
		dated.Paths = []string{strings.TrimSuffix(dated.Paths[0], ".h5") + "-trace.h5"}
		_, err = dated.Save(rec)
	}
	if err != nil {
		c.Warn("the trace is not saved: " + err.Error())
		return
	}
	c.Tell("Saved the trace. To tune again without running the program, give `--trace %s`.", quote.Word(dated.Paths[0]))
}
