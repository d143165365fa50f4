package h5perf

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/payload"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// plain is the dataset as POSIX stores it, which ignores -c.
func (o *Options) plain() storage.Dataset {
	return storage.Dataset{Shape: o.Shape, Type: storage.Type{Class: storage.Uint, Size: 1}}
}

func (o *Options) dataset() storage.Dataset {
	d := o.plain()
	d.Name = fmt.Sprintf("Dataset_%d", d.Bytes())
	d.Chunk = o.Chunk
	d.Extendable = o.Extendable && o.Chunk != nil
	return d
}

func (o *Options) pattern() plan.Pattern { return plan.Pattern{Box: o.Buffer, Order: o.Order} }

// Method returns the original's way to measure: warm, with no sync and no warm-up.
func (o *Options) Method(keep bool) runner.Method {
	return runner.Method{Repeats: o.Iterations, Verify: o.Debug.Verify, Keep: keep}
}

// Cases returns a case for each API, or says why the library cannot run its own.
func (o *Options) Cases() ([]runner.Case, error) {
	var cases []runner.Case
	if o.POSIX {
		cases = append(cases, runner.Case{Target: targets.POSIX{}, Dataset: o.plain(), FileName: posixFile})
	}
	if o.HDF5 {
		options := hdf5io.Options{Driver: o.Driver}
		err := hdf5io.New(options).Check(o.dataset())
		if errors.Is(err, errors.ErrUnsupported) {
			return nil, fmt.Errorf("-v %s: %w", drivers.Describe(o.Driver).Name, err)
		}
		if err != nil {
			return nil, fmt.Errorf("-c %s: %w", units.List(o.Chunk), err)
		}
		cases = append(cases, runner.Case{Target: targets.HDF5{Options: options}, Dataset: o.dataset(), FileName: hdf5File})
	}
	for i := range cases {
		if err := o.addWork(&cases[i]); err != nil {
			return nil, fmt.Errorf("-x %s: %w", units.List(o.Buffer), err)
		}
	}
	return cases, nil
}

// addWork gives a case its data, its write and, unless -w was given, its read.
func (o *Options) addWork(c *runner.Case) error {
	write, err := plan.Apply(c.Dataset, o.pattern(), plan.Write, 0)
	if err != nil {
		return err
	}
	c.Write = write
	c.Data = payload.Spec{Ramp: true}
	c.Workers = 1
	if o.WriteOnly {
		return nil
	}
	read, err := plan.Apply(c.Dataset, o.pattern(), plan.Read, 0)
	c.Reads = []plan.Sequence{read}
	return err
}

var oldTerms = strings.NewReplacer(
	"--shape", "-e",
	"--dir", "HDF5_PREFIX",
	"--chunk ", "-c ",
	"--write", "-x",
	"--read", "-x",
	"--backend ", "",
	"--family-size 1M", "-v family",
)

// WithSerialFlags rewords an error of the runner, which names the flags of run, with those of h5perf_serial.
func WithSerialFlags(err error) error { return errors.New(oldTerms.Replace(err.Error())) }

var slashes = regexp.MustCompile("/+")

// Describe puts into the record what the report needs beyond its cases.
func (o *Options) Describe(rec *record.Record, dir string) {
	s := &record.H5perf{
		Buffer:     o.Buffer,
		Order:      o.Order,
		DebugRaw:   o.Debug.Raw,
		DebugTimes: o.Debug.Times,
		DebugLevel: o.Debug.Level,
	}
	rec.Section = s
	s.Prefix, s.PrefixSet = os.LookupEnv("HDF5_PREFIX")
	if dir != "" {
		dir = slashes.ReplaceAllString(dir+"/", "/")
	}
	s.POSIXFile = dir + posixFile
	s.HDF5File = dir + drivers.LibraryName(o.Driver, hdf5File)
	for _, text := range o.Warnings {
		rec.Warn(text)
	}
}

// RunCommand returns the `run` command that does the same work by the measuring rules.
func (o *Options) RunCommand(dir string) string {
	var names []string
	if o.POSIX {
		names = append(names, "posix")
	}
	if o.HDF5 {
		names = append(names, drivers.Describe(o.Driver).Name)
	}
	d := o.dataset()
	line := []string{
		"h5gauge", "run", "--backend", strings.Join(names, ","), "--type", "uint8",
		"--shape", units.List(o.Shape), "--transfer", o.pattern().String(),
	}
	add := func(wanted bool, flags ...string) {
		if wanted {
			line = append(line, flags...)
		}
	}
	_, family := o.Driver.(drivers.Family)
	add(d.Chunk != nil, "--chunk", units.List(d.Chunk))
	add(d.Extendable, "--extendable")
	add(family, "--family-size", "1M")
	add(o.WriteOnly, "--read", "none")
	add(o.Iterations > record.MinRepeats, "--repeat", strconv.Itoa(o.Iterations))
	add(dir != "", "--dir", dir)
	return quote.Command(line)
}
