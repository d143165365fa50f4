// Package h5perf turns the command line of h5perf_serial into cases for the runner.
package h5perf

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pborman/getopt/v2"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/storage"
)

// Options are a command line, with the defaults filled in.
type Options struct {
	POSIX, HDF5                 bool
	Shape, Buffer, Order, Chunk []int64 // Chunk is nil when contiguous
	Driver                      drivers.Driver
	Iterations                  int
	Extendable, WriteOnly, Help bool
	Debug                       Debug
	Report                      string   // the file that takes the place of standard output
	Out                         []string // files for the record
	Dir                         string
	CubeDerived                 bool
	Warnings                    []string
}

// Debug is what -D asks for.
type Debug struct {
	Raw, Times, Verify bool
	Level              int
}

// The drivers, with the original's fixed settings.
var fileDrivers = []drivers.Driver{
	drivers.Sec2{},
	drivers.Stdio{},
	drivers.Core{IncrementBytes: units.MiB},
	drivers.Split{},
	drivers.Multi{},
	drivers.Family{MemberBytes: units.MiB},
	drivers.Direct{MemoryAlignment: 1024, BlockBytes: 4096, BufferBytes: 8 * 4096},
}

// A setter is a flag's action. It keeps the first error, with the flag and its value.
type setter struct {
	set func(string) error
	err *error
}

func (s *setter) String() string { return "" }

func (s *setter) Set(value string, flag getopt.Option) error {
	if err := s.set(value); err != nil && *s.err == nil {
		*s.err = fmt.Errorf("%s %s: %w", flag.Name(), quote.Word(value), err)
	}
	return nil
}

// LongFlags tells for each flag whether it takes a value.
func LongFlags() map[string]bool {
	names := map[string]bool{}
	new(Options).flags(nil).VisitAll(func(flag getopt.Option) { names[flag.LongName()] = !flag.IsFlag() })
	return names
}

// flags returns the flag set that fills in o. The first bad value is reported in invalid.
func (o *Options) flags(invalid *error) *getopt.Set {
	flags := getopt.New()
	for _, f := range []struct {
		short rune
		long  string
		set   func(string) error
	}{
		{'A', "api", o.setAPIs},
		{'D', "debug", o.Debug.set},
		{'v', "file-driver", o.setDriver},
		{'i', "num-iterations", o.setIterations},
		{'e', "num-bytes", listInto(&o.Shape)},
		{'x', "min-xfer-size", listInto(&o.Buffer)},
		{'r', "order", listInto(&o.Order)},
		{'c', "chunk", listInto(&o.Chunk)},
		{'a', "align", o.ignoreAlignment},
		{'T', "threshold", o.ignoreAlignment},
		{0, "out", o.addOut},
	} {
		flags.FlagLong(&setter{f.set, invalid}, f.long, f.short)
	}
	flags.FlagLong(&o.Extendable, "extendable", 't')
	flags.FlagLong(&o.WriteOnly, "write-only", 'w')
	flags.FlagLong(&o.Help, "help", 'h')
	flags.FlagLong(&o.CubeDerived, "cube-derived", 0)
	flags.FlagLong(&o.Report, "output", 'o')
	flags.FlagLong(&o.Dir, "dir", 0)
	return flags
}

// Parse reads the arguments after the program's name, as getopt would.
func Parse(args []string) (*Options, error) {
	o := &Options{Driver: drivers.Sec2{}, Iterations: 1}
	var invalid error
	flags := o.flags(&invalid)
	if err := flags.Getopt(append([]string{"h5perf"}, args...), nil); err != nil {
		return nil, fmt.Errorf("%w; -h lists the flags", err)
	}
	if flags.NArgs() > 0 && invalid == nil {
		invalid = fmt.Errorf("unexpected argument %q; write a list with commas and no spaces", flags.Arg(0))
	}
	if o.Help {
		return o, nil
	}
	if invalid != nil {
		return nil, invalid
	}
	return o, o.complete()
}

// words splits a list at commas and spaces, in lower case.
func words(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return r == ',' || r == ' ' })
}

func (o *Options) addOut(path string) error {
	o.Out = append(o.Out, path)
	return nil
}

func (o *Options) setAPIs(text string) error {
	for _, word := range words(text) {
		i, err := units.Choose(word, "posix", "hdf5")
		if err != nil {
			return err
		}
		o.POSIX = o.POSIX || i == 0
		o.HDF5 = o.HDF5 || i == 1
	}
	return nil
}

func (o *Options) setDriver(text string) error {
	var names []string
	for _, d := range fileDrivers {
		names = append(names, drivers.Describe(d).Name)
	}
	i, err := units.Choose(text, names...)
	o.Driver = fileDrivers[i]
	return err
}

func (o *Options) setIterations(text string) error {
	n, err := strconv.Atoi(strings.TrimSpace(text))
	if err != nil || n > runner.MaxRepeats {
		return fmt.Errorf("give a whole number, at most %d", runner.MaxRepeats)
	}
	o.Iterations = max(n, 1) // as the original does
	return nil
}

func (o *Options) ignoreAlignment(text string) error {
	_, err := units.ParseSize(text)
	o.Warnings = append(o.Warnings, "-a and -T have no effect, as in h5perf_serial; "+
		"`h5gauge run --alignment` applies an alignment")
	return err
}

// Scripts pad numbers with zeros, which would look like a thousands separator's.
var (
	// Scripts pad numbers with zeros, which would look as if they followed a thousands separator.
	padding = regexp.MustCompile(`\b0+(\d)`)
	// The elements of h5perf_serial are bytes, so 4KB counts as 4K does.
	byteSuffix = regexp.MustCompile(`(?i)i?b\b`)
)

// listInto returns a flag's action that parses a list of extents into list.
func listInto(list *[]int64) func(string) error {
	return func(text string) (err error) {
		text = padding.ReplaceAllString(text, "$1")
		*list, err = units.ParseList(byteSuffix.ReplaceAllString(text, ""), 1)
		return err
	}
}

func (d *Debug) set(text string) error {
	for _, word := range words(text) {
		if level, err := strconv.ParseUint(word, 10, 31); err == nil {
			d.Level = int(level)
			continue
		}
		i, err := units.Choose(word, "r", "t", "v")
		if err != nil {
			return fmt.Errorf("%w, or a level from 0 to 4", err)
		}
		switches := []*bool{&d.Raw, &d.Times, &d.Verify}
		*switches[i] = true
	}
	return nil
}

// complete gives the missing lists the rank of those that were given, and checks the whole.
func (o *Options) complete() error {
	lists := []struct {
		flag   string
		values *[]int64
		unit   int64 // axis i defaults to i times this
	}{{"-e", &o.Shape, 100}, {"-x", &o.Buffer, 10}, {"-r", &o.Order, 1}, {"-c", &o.Chunk, 0}}
	rank := 2
	first := "" // the list that set the rank
	for _, list := range lists {
		given := list.flag + " " + units.List(*list.values)
		switch {
		case *list.values == nil:
		case first == "":
			rank = len(*list.values)
			first = given
		case len(*list.values) != rank:
			return fmt.Errorf("%s has rank %d but %s has rank %d; give every list one value for each axis",
				first, rank, given, len(*list.values))
		}
	}
	for _, list := range lists {
		for axis := len(*list.values); axis < rank && list.unit > 0; axis++ {
			*list.values = append(*list.values, int64(axis+1)*list.unit)
		}
	}
	if !o.POSIX && !o.HDF5 {
		o.POSIX = true
		o.HDF5 = true
	}
	if !o.HDF5 { // POSIX ignores both
		o.Chunk = nil
		o.Extendable = false
	}
	if o.Extendable && o.Chunk == nil {
		o.Warnings = append(o.Warnings, "-t has no effect without -c, because only a chunked dataset can grow")
	}
	return o.check()
}

func (o *Options) check() error {
	if err := o.plain().Validate(); err != nil {
		return fmt.Errorf("-e %s: %w", units.List(o.Shape), err)
	}
	if err := o.dataset().Validate(); err != nil {
		return fmt.Errorf("-c %s: %w", units.List(o.Chunk), err)
	}
	order := slices.Compact(slices.Sorted(slices.Values(o.Order)))
	if len(order) != len(o.Shape) || slices.Max(order) != int64(len(order)) {
		return fmt.Errorf("-r %s: this is no permutation; name each axis from 1 to %d once",
			units.List(o.Order), len(o.Shape))
	}
	if slices.Max(o.Buffer) > storage.MaxBytes {
		return errors.New("-x " + units.List(o.Buffer) + ": the buffer is too large; use smaller extents")
	}
	return nil
}
