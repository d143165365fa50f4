package apply

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// AllAdvised returns the specs that give a file the new layouts of a tuning and its parts, and their Caveats.
// A traced file gets only those of its own datasets, and must pass CheckTraced.
func AllAdvised(rec *record.Record, filename string, datasets []string) (specs []Spec, caveats []string, err error) {
	parts := rec.Rewritable()
	own := slices.DeleteFunc(slices.Clone(parts), func(part *record.Record) bool {
		return !slices.ContainsFunc(part.Tuning().Uses, inFile(filename))
	})
	if len(own) > 0 {
		parts = own
	}
	if len(parts) > 1 && len(datasets) > 0 {
		return nil, nil, errors.New("the advice has a layout for each of several datasets; leave out --dataset")
	}
	for _, part := range parts {
		if err := CheckTraced(part.Explanation(), filename); err != nil {
			return nil, nil, err
		}
		layout := part.Candidate(record.Rechunk)
		spec, err := Advised(part, layout, filename, datasets)
		if err != nil {
			return nil, nil, err
		}
		specs = append(specs, spec)
		caveats = append(caveats, Caveats(part, layout)...)
	}
	return specs, caveats, nil
}

// inFile returns a test of whether a traced dataset lies in the file, under any of its names.
func inFile(filename string) func(record.Use) bool {
	named, namedErr := os.Stat(filename)
	return func(u record.Use) bool {
		used, err := os.Stat(u.Path)
		return namedErr == nil && err == nil && os.SameFile(named, used)
	}
}

// usedNames returns the traced datasets of a file. For a file that was not traced, it returns those of all traced
// files.
func usedNames(uses []record.Use, filename string) (names []string) {
	isOwn := inFile(filename)
	traced := slices.ContainsFunc(uses, isOwn)
	for _, u := range uses {
		if !traced || isOwn(u) {
			names = append(names, u.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// inodeOf returns the device and the inode of the file at path, or false if there is none.
func inodeOf(path string) ([2]uint64, bool) {
	var stat syscall.Stat_t
	err := syscall.Stat(path, &stat)
	return [2]uint64{stat.Dev, stat.Ino}, err == nil
}

// CheckTraced refuses advice for a program that failed, and for a traced file that has changed since.
func CheckTraced(e *record.Explanation, filenames ...string) error {
	if e.ProgramFailed {
		return errors.New("the traced program failed, so its trace may lack what it does later; nothing is applied")
	}
	names, files := map[string]bool{}, map[[2]uint64]bool{}
	for _, name := range filenames {
		names[name] = true
		if id, found := inodeOf(name); found {
			files[id] = true
		}
	}
	for _, u := range e.Uses {
		id, found := inodeOf(u.Path)
		named := names[u.File] || found && files[id]
		switch {
		case named && trace.IsObject(u.TracedFile()):
			return fmt.Errorf("the program opened a file object, %s, so nothing is applied; "+
				"name its file, as in `h5gauge tune --trace t.h5 data.nc --apply fast.nc`", u.File)
		case named && !trace.Unchanged(u.TracedFile()):
			return fmt.Errorf("%s has changed since its trace, so nothing is applied; trace the program again", u.File)
		}
	}
	return nil
}
