package publish

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"golang.org/x/sys/unix"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// replace sets a variable for the length of a test.
func replace[T any](t *testing.T, variable *T, value T) {
	old := *variable
	*variable = value
	t.Cleanup(func() { *variable = old })
}

// onEveryFileSystem runs a test in an empty folder, with each set of calls that a file system may lack.
func onEveryFileSystem(t *testing.T, test func(*testing.T)) {
	for _, lacks := range []string{"nothing", "link", "tmpfile", "tmpfile flags", "tmpfile flags link"} {
		t.Run("without "+lacks, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if strings.Contains(lacks, "tmpfile") {
				replace(t, &openUnnamed, func(string, os.FileMode) (*os.File, error) { return nil, unix.EOPNOTSUPP })
			}
			if strings.Contains(lacks, "flags") {
				replace(t, &renameNoReplace, func(string, string) error { return unix.EINVAL })
			}
			if strings.Contains(lacks, "link") {
				replace(t, &link, func(string, string) error { return unix.EPERM })
			}
			test(t)
		})
	}
}

func pending(t *testing.T, target *Target, text string) *File {
	t.Helper()
	f, err := target.Create(0o644)
	must(t, err)
	_, err = f.WriteString(text)
	must(t, err)
	return f
}

func write(t *testing.T, target *Target, text string) error {
	f := pending(t, target, text)
	defer f.Discard()
	return f.Publish()
}

// requireOnly requires that the current folder holds one file, with a text.
func requireOnly(t *testing.T, name, text string) {
	t.Helper()
	all, _ := filepath.Glob("*")
	got, _ := os.ReadFile(name)
	if !slices.Equal(all, []string{name}) || string(got) != text {
		t.Errorf("the folder holds %q, and the file %q; want %q", all, got, text)
	}
}

func TestATargetReplacesItsOwnFileUnderTheLongestName(t *testing.T) {
	onEveryFileSystem(t, func(t *testing.T) {
		name := strings.Repeat("x", 255)
		target := New(name)
		must(t, write(t, target, "first"))
		must(t, write(t, target, "second"))
		pending(t, target, "abandoned").Discard()
		requireOnly(t, name, "second")
	})
}

// Some file systems keep whole seconds, so that a file can change and keep its time.
func TestAFileThatChangedInSizeOrTimeAloneIsKept(t *testing.T) {
	t.Chdir(t.TempDir())
	for text, seconds := range map[string]int64{"longer": 1e9, "new": 1e9 + 1} {
		must(t, os.WriteFile("out", []byte("old"), 0o666))
		must(t, os.Chtimes("out", time.Time{}, time.Unix(1e9, 0)))
		target := Replacing("out")
		must(t, os.WriteFile("out", []byte(text), 0o666))
		must(t, os.Chtimes("out", time.Time{}, time.Unix(seconds, 0)))
		if err := write(t, target, "ours"); !errors.Is(err, ErrTaken) {
			t.Errorf("%s: got %v", text, err)
		}
		requireOnly(t, "out", text)
	}
}

// The other file appears after the last check, just before the call that gives the name.
func TestAFileThatAppearsAtTheLastMomentIsKept(t *testing.T) {
	onEveryFileSystem(t, func(t *testing.T) {
		appear := sync.OnceFunc(func() { must(t, os.WriteFile("out", []byte("theirs"), 0o666)) })
		for _, call := range []*func(string, string) error{&link, &renameNoReplace} {
			original := *call
			replace(t, call, func(from, to string) error {
				appear()
				return original(from, to)
			})
		}
		if err := write(t, New("out"), "ours"); !errors.Is(err, ErrTaken) {
			t.Errorf("got %v", err)
		}
		requireOnly(t, "out", "theirs")
	})
}

func TestOfManyWritersExactlyOneSucceeds(t *testing.T) {
	onEveryFileSystem(t, func(t *testing.T) {
		for round := range 2 { // the first finds no file, and the second replaces one
			texts := make([]string, 4)
			files := make([]*File, len(texts))
			for i := range texts {
				texts[i] = strings.Repeat("x", 10*round+i+1)
				files[i] = pending(t, Replacing("out"), texts[i])
			}
			errs := make([]error, len(texts))
			var writers sync.WaitGroup
			for i, f := range files {
				writers.Go(func() {
					defer f.Discard()
					errs[i] = f.Publish()
				})
			}
			writers.Wait()
			winner := slices.Index(errs, nil)
			if winner < 0 || slices.Contains(errs[winner+1:], nil) {
				t.Fatalf("got %v", errs)
			}
			requireOnly(t, "out", texts[winner])
		}
	})
}

func TestASecondReplacerIsKeptOutBetweenTheCheckAndTheRename(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("out", []byte("old"), 0o666))
	first, second := Replacing("out"), Replacing("out")
	unlock, err := first.lock(true)
	must(t, err)
	defer unlock()
	if err := write(t, second, "second"); !errors.Is(err, ErrBusy) {
		t.Errorf("got %v", err)
	}
}

func TestAWritersFileIsKeptAndAReadersIsReplaced(t *testing.T) {
	for name, c := range map[string]struct {
		flag, flock int
		fcntl       bool
		want        error
	}{
		"flock":   {os.O_RDONLY, unix.LOCK_EX, false, ErrBusy},
		"fcntl":   {os.O_RDWR, unix.LOCK_UN, true, ErrBusy},
		"no lock": {os.O_RDWR, unix.LOCK_UN, false, ErrBusy},
		"reader":  {os.O_RDONLY, unix.LOCK_SH, false, nil},
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			must(t, os.WriteFile("out", []byte("old"), 0o666))
			target := Replacing("out")
			target.ours = c.fcntl // so that only the lock can tell
			held, err := os.OpenFile("out", c.flag, 0)
			must(t, err)
			defer held.Close() //nolint:errcheck // nothing is written
			if name == "no lock" && !hasLeases(held.Fd()) {
				t.Skip("this file system does not tell of writers")
			}
			must(t, unix.Flock(int(held.Fd()), c.flock))
			if c.fcntl {
				must(t, unix.FcntlFlock(held.Fd(), unix.F_OFD_SETLK, &unix.Flock_t{Type: unix.F_WRLCK}))
			}
			if before, after := target.Check(), write(t, target, "new"); !errors.Is(before, c.want) || !errors.Is(after, c.want) {
				t.Errorf("got %v and %v, want %v", before, after, c.want)
			}
			requireOnly(t, "out", map[error]string{ErrBusy: "old", nil: "new"}[c.want])
		})
	}
}

func TestAFileHasNoNameUntilItIsPublished(t *testing.T) {
	t.Chdir(t.TempDir())
	probe, err := unix.Open(".", unix.O_RDWR|unix.O_TMPFILE, 0o600)
	if err != nil {
		t.Skip("this file system has no O_TMPFILE")
	}
	must(t, unix.Close(probe))
	f := pending(t, New("out"), "text")
	defer f.Discard()
	all, _ := filepath.Glob("*")
	if got, _ := os.ReadFile(f.Name()); len(all) > 0 || string(got) != "text" {
		t.Errorf("the folder holds %q, and the file %q", all, got)
	}
}

func TestAScratchFileHasNoName(t *testing.T) {
	onEveryFileSystem(t, func(t *testing.T) {
		scratch, err := Scratch(".")
		must(t, err)
		_, err = scratch.WriteString("text")
		if all, _ := filepath.Glob("*"); len(all) > 0 {
			t.Errorf("the folder holds %q", all)
		}
		must(t, errors.Join(err, scratch.Close()))
	})
}

func TestResolve(t *testing.T) {
	root, err := filepath.EvalSymlinks(t.TempDir())
	must(t, err)
	t.Chdir(root)
	must(t, errors.Join(os.MkdirAll("a/b", 0o777), os.Symlink("a/b", "deep"), os.Symlink("../new", "a/b/dangling")))
	for path, want := range map[string]string{"x": "x", "deep/../x": "a/x", "deep/dangling": "a/new", "none/x": "none/x"} {
		if got := Resolve(path); got != root+"/"+want {
			t.Errorf("%s is %s, want %s", path, got, want)
		}
	}
}
