package trace

import (
	"crypto/rand"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/scratch"
)

// The logs of a host together take at most maxLogBytes, and at most the free space divided by freeSpaceDivisor.
const (
	maxLogBytes      = 256 * units.MiB
	freeSpaceDivisor = 10
)

// A logFolder holds the logs while the program runs.
type logFolder struct {
	parent     string
	path       string // "" if it could not be made
	totalBytes int64
	scratch    *scratch.Folder
}

// makeLogFolder creates a folder for the logs in dir, or in a place of its own choice if dir is "". It first removes
// what killed runs left there. With an error it still returns a logFolder, which has no logs.
func makeLogFolder(dir, program string) (*logFolder, error) {
	f := &logFolder{parent: dir}
	if dir == "" {
		cache, _ := os.UserCacheDir() // without one, there are the others
		f.parent = chooseLogPlace(logPlaces(program, cache, os.Getenv), currentFolder(), host.CheckWritable)
	}
	bootID := host.Describe().BootID
	scratch.Sweep(f.parent, bootID)
	var err error
	if f.scratch, err = scratch.Make(f.parent, bootID); err != nil {
		return f, err
	}
	path := filepath.Join(f.scratch.Path, rand.Text())
	if err := os.Mkdir(path, 0o700); err != nil {
		return f, err
	}
	// Root's program may go on as another user. Nobody else can list the folder to learn the inner one's name.
	if os.Geteuid() == 0 && os.Chmod(f.scratch.Path, 0o711) == nil {
		_ = os.Chmod(path, 0o777) // otherwise only root's processes are logged
	}
	f.path = path
	f.totalBytes = maxLogBytes
	var disk unix.Statfs_t
	if unix.Statfs(path, &disk) == nil && disk.Blocks > 0 {
		f.totalBytes = min(f.totalBytes, int64(disk.Bavail)*disk.Bsize/freeSpaceDivisor)
	}
	return f, nil
}

var (
	launchers    = []string{"mpirun", "mpiexec", "orterun", "prterun", "srun", "aprun", "jsrun", "ibrun"}
	jobVariables = []string{"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"}
)

// logPlaces lists the folders that may get the logs, the best first. A program that may run on several hosts
// gets the user's cache folder, which those usually share.
func logPlaces(program, cache string, getenv func(string) string) []string {
	places := []string{getenv("TMPDIR"), "/tmp", "/var/tmp", cache}
	name, _, _ := strings.Cut(filepath.Base(program), ".") // as in mpiexec.hydra
	inJob := slices.ContainsFunc(jobVariables, func(variable string) bool { return getenv(variable) != "" })
	if inJob || slices.Contains(launchers, name) {
		places = slices.Insert(places, 0, cache)
	}
	return slices.DeleteFunc(places, func(place string) bool { return place == "" })
}

// chooseLogPlace returns the first writable place, and prefers those outside the program's folder. The cache folder
// counts as outside even the home folder, where a job is often started and no other place is shared.
func chooseLogPlace(places []string, programFolder string, checkWritable func(string) error) string {
	writable := slices.DeleteFunc(slices.Clone(places), func(place string) bool { return checkWritable(place) != nil })
	outside := slices.DeleteFunc(slices.Clone(writable), func(place string) bool {
		place, _ = filepath.Abs(place)
		relative := relativeTo(programFolder, place)
		return !filepath.IsAbs(relative) && filepath.Base(relative) != ".cache"
	})
	return slices.Concat(outside, writable, places)[0]
}

func (f *logFolder) remove() {
	if f.scratch != nil {
		_ = f.scratch.Remove() // a process that outlives the program may still write there
	}
}

// files returns the paths of the files whose names have this extension.
func (f *logFolder) files(extension string) (paths []string) {
	entries, _ := os.ReadDir(f.path) // without the folder there are none
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == extension {
			paths = append(paths, filepath.Join(f.path, entry.Name()))
		}
	}
	return paths
}

// explain describes an error code that the watching library has logged.
func (f *logFolder) explain(code int64) string {
	if code == errorTotalReached {
		return fmt.Sprintf("the trace's logs in %s may take only %s together", f.parent, units.Bytes(f.totalBytes))
	}
	return fmt.Sprintf("no more could be written in %s (%v); choose another --dir", f.parent, syscall.Errno(code))
}

// unlogged returns a warning about the processes that could not begin a log, or "".
func (f *logFolder) unlogged() string {
	var all usage
	for _, path := range f.files(".usage") {
		var one usage
		data, _ := os.ReadFile(path) // if it is incomplete, its host has left the marker "unlogged"
		if _, err := binary.Decode(data, binary.NativeEndian, &one); err == nil && one.Unlogged > 0 {
			all.Unlogged += one.Unlogged
			all.Error = one.Error
		}
	}
	switch {
	case all.Unlogged > 0:
		return fmt.Sprintf("%s could not be traced, since %s", units.Plural(all.Unlogged, "process"), f.explain(all.Error))
	case slices.Contains(f.files(""), filepath.Join(f.path, "unlogged")):
		return fmt.Sprintf("a process was not traced, since it could write no log in %s; the disk may be full, "+
			"or `ulimit -f` too low", f.parent)
	}
	return ""
}
