package output

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/resultfile"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// A Destination is the files that a record is saved to. Save replaces only the file that Add saw under a
// name, or that an earlier Save of this Destination, or of a copy, wrote there.
type Destination struct {
	Paths   []string
	Options Options
	Inputs  []string // the files that the record was made from; only those who may read them all may read it

	targets map[string]*publish.Target // by path
}

// Add adds a file, unless Check refuses it or it is one of the command's inputs.
func (d *Destination) Add(path string, inputs ...string) error {
	if slices.ContainsFunc(inputs, func(input string) bool { return sameFile(path, input) }) {
		return errors.New("this is the input, which is only ever read; choose another name")
	}
	target := publish.Replacing(path)
	if err := Check(path); err != nil {
		return err
	}
	for earlier, other := range d.targets {
		switch {
		case other.Path() != target.Path():
		case suffix(earlier) == suffix(path):
			return nil
		default:
			return fmt.Errorf("this is the same file as %s; choose another name", earlier)
		}
	}
	d.add(path, target)
	return nil
}

func (d *Destination) add(path string, target *publish.Target) {
	if d.targets == nil {
		d.targets = map[string]*publish.Target{}
	}
	d.targets[path] = target
	d.Paths = append(d.Paths, path)
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	if err != nil {
		return false
	}
	second, err := os.Stat(b)
	return err == nil && os.SameFile(first, second)
}

// AddDated adds a result and a Cube file in the current folder, named after a time.
func (d *Destination) AddDated(now time.Time) error {
	if host.CheckWritable(".") != nil {
		return errors.New("the result cannot be saved in the current folder, which is not writable; " +
			"give --out FILE or --no-save")
	}
	// The random part keeps apart runs that start in the same second.
	stem := fmt.Sprintf("h5gauge-%s-%04x", now.Format("20060102-150405"), rand.N(1<<16))
	for _, path := range []string{stem + ".h5", stem + ".cubex"} {
		d.add(path, publish.New(path))
	}
	return nil
}

// ResultAmong returns the first of the paths from which a record can be loaded again, or "".
func ResultAmong(paths []string) string {
	i := slices.IndexFunc(paths, func(path string) bool { return suffix(path) == ".h5" })
	if i < 0 {
		return ""
	}
	return paths[i]
}

// Save tries every file. It returns those that it saved, and the first error.
func (d Destination) Save(rec *record.Record) (saved []string, first error) {
	d.Options.View.Result = cmp.Or(ResultAmong(d.Paths), d.Options.View.Result)
	for _, path := range d.Paths {
		err := d.save(path, rec)
		if err == nil {
			saved = append(saved, path)
			continue
		}
		if pathErr, ok := errors.AsType[*os.PathError](err); ok {
			err = pathErr.Err // its path is the temporary file's
		}
		if first == nil {
			first = fmt.Errorf("cannot save %s: %w", path, err)
		}
	}
	return saved, first
}

// Check returns an error if a record could not, or must not, be saved at path.
func Check(path string) error {
	if formats[suffix(path)] == nil {
		return fmt.Errorf("the suffix names no format; use one of %s", Suffixes())
	}
	path = publish.Resolve(path)
	if err := host.CheckWritable(filepath.Dir(path)); err != nil {
		return err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, os.ErrNotExist):
		return nil
	case err != nil:
		return fmt.Errorf("%w; choose another name", errors.Unwrap(err))
	case !info.Mode().IsRegular():
		return errors.New("this is not a regular file; choose another name")
	}
	if err := publish.Replacing(path).Check(); err != nil {
		return err
	}
	if info.Size() > 0 && mayHoldData(path) {
		return errors.New("this file exists and is not an h5gauge result, so it will not be overwritten; " +
			"choose another name")
	}
	return CheckReplaceable(path, info)
}

// CheckReplaceable refuses an existing file that is read-only, or that is another user's in a sticky folder. It
// looks at the mode, because a rename would replace a read-only file all the same and root may write to any.
func CheckReplaceable(path string, info os.FileInfo) error {
	if info.Mode().Perm()&0o222 == 0 || unix.Access(path, unix.W_OK) != nil {
		return errors.New("this file is read-only, so it will not be replaced; " +
			"choose another name, or make it writable")
	}
	folder, err := os.Stat(filepath.Dir(path))
	if err != nil || folder.Mode()&os.ModeSticky == 0 || os.Geteuid() == 0 || owned(info) || owned(folder) {
		return nil
	}
	return errors.New("this file is another user's, in a folder where only they can replace it; choose another name")
}

// owned reports whether a file belongs to the user who runs this program.
func owned(info os.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// mayHoldData reports whether a file is HDF5, by its name or its contents, and is no result.
func mayHoldData(path string) bool {
	hdf5 := suffix(path) == ".h5" || h5.IsHDF5(path)
	return hdf5 && !resultfile.IsResult(path)
}

func (d Destination) save(path string, rec *record.Record) error {
	target := d.targets[path]
	if target == nil {
		target = publish.New(path)
	}
	if info, err := os.Stat(path); err == nil { // it may have been made read-only meanwhile
		if err := CheckReplaceable(target.Path(), info); err != nil {
			return err
		}
	}
	encode := formats[suffix(path)]
	return d.writeFile(target, func(w io.Writer) error { return encode(w, rec, d.Options) })
}

// writeFile publishes in one step, so that a crash or a full disk leaves the old file whole.
func (d Destination) writeFile(target *publish.Target, write func(io.Writer) error) error {
	file, err := d.create(target)
	if err != nil {
		return err
	}
	defer file.Discard()
	buffered := bufio.NewWriterSize(file, 1<<16)
	if err := write(buffered); err != nil {
		return err
	}
	if err := buffered.Flush(); err != nil {
		return err
	}
	return file.Publish()
}

// create returns a file with the permissions of the one that it will replace, or else with the user's default.
// They are narrowed to those of the inputs.
func (d Destination) create(target *publish.Target) (*publish.File, error) {
	limits, err := d.privateInputs()
	if err != nil {
		return nil, err
	}
	permissions, err := publish.PermissionsOf(target.Path())
	if errors.Is(err, os.ErrNotExist) {
		if len(limits) == 0 {
			return target.Create(0o666)
		}
		permissions, err = target.DefaultPermissions()
	}
	if err != nil {
		return nil, err
	}
	for _, limit := range limits {
		permissions = permissions.Within(limit)
	}
	file, err := target.Create(0o600)
	if err != nil {
		return nil, err
	}
	if _, err := file.SetPermissions(permissions); err != nil {
		file.Discard()
		return nil, err
	}
	return file, nil
}

// privateInputs returns the permissions of the inputs that not everyone may read.
func (d Destination) privateInputs() (limits []publish.Permissions, err error) {
	for _, input := range d.Inputs {
		limit, err := publish.PermissionsOf(input)
		switch {
		case remote.IsPrivate(input):
			limits = append(limits, publish.Private())
		case remote.IsURL(input):
		case errors.Is(err, os.ErrNotExist):
		case err != nil:
			return nil, err
		case !limit.Public():
			limits = append(limits, limit)
		}
	}
	return limits, nil
}
