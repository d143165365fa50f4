package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

const results section = "Results"

func outputFlags() []cli.Flag {
	return []cli.Flag{
		results.list("out", "save to `FILE`, in the format of its suffix: "+output.Suffixes()),
		jsonFlag(),
		results.toggle("cube-derived", "add bandwidth to a .cubex as a derived metric, which pycubexr cannot open"),
	}
}

func jsonFlag() cli.Flag { return results.toggle("json", "print the result as JSON instead of tables") }

func noSaveFlag() cli.Flag {
	return results.toggle("no-save", "save nothing; with no --out, a dated .h5 and .cubex are saved here")
}

// A destination is where a record is saved, and how it is printed.
type destination struct {
	files output.Destination
	print func(*record.Record, view.Options) error
}

// destination reads the flags about results. No file of --out may be an input.
func (o *options) destination(inputs ...string) destination {
	if job := o.suiteJob(); job != nil {
		return destination{print: job.keep}
	}
	var d destination
	d.files.Inputs = append(slices.Clone(inputs), o.String("trace"))
	for _, path := range o.StringSlice("out") {
		o.addOutput(&d.files, path, d.files.Inputs...)
	}
	shown := o.viewOptions()
	d.files.Options = output.Options{View: shown, CubeDerived: o.Bool("cube-derived")}
	d.print = o.withWholeProgram(show)
	if o.Bool("json") {
		d.print = showJSON
	}
	return d
}

// viewOptions reads those of the flags that the command has.
func (o *options) viewOptions() view.Options {
	shown := view.Options{Breakdown: o.Bool("breakdown"), Full: o.Bool("full"), Applying: o.IsSet("apply")}
	if forms := o.emitForms(); forms != "" {
		shown.Emit = strings.Split(forms, ",")
	}
	return shown
}

// orDated gives a destination with no files two dated ones, unless --no-save is set.
func (d destination) orDated(o *options) destination {
	named := len(d.files.Paths) > 0
	switch {
	case o.suiteJob() != nil:
	case named && o.Bool("no-save"):
		o.reject("out", d.files.Paths[0], errors.New("--no-save is set too; leave out one of them"))
	case !named && !o.Bool("no-save") && o.err == nil:
		o.err = d.files.AddDated(time.Now())
	}
	return d
}

// save tries every file, and returns those that it saved.
func (d destination) save(rec *record.Record) (saved []string, err error) { return d.files.Save(rec) }

// deliver saves and prints the record, then shows the warnings and where it is.
// A record that cannot be saved is still printed.
func (d destination) deliver(rec *record.Record, warnings []string) error {
	saved, saveErr := d.save(rec)
	shown := d.files.Options.View
	shown.Result = cmp.Or(output.ResultAmong(saved), shown.Result)
	printErr := d.print(rec, shown)
	warn(warnings)
	if len(saved) > 0 {
		tell("Saved %s", strings.Join(saved, ", "))
	}
	return cmp.Or(saveErr, printErr)
}

func warn(warnings []string) {
	for _, text := range warnings {
		tell("warning: %s", text)
	}
}
