package output

import (
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/present/presenttest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func contents(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	must(t, err)
	return string(data)
}

// hdf5Signature starts every HDF5 file.
const hdf5Signature = "\x89HDF\r\n\x1a\n"

func TestAddRefusesWhatMustNotBeOverwritten(t *testing.T) {
	t.Chdir(t.TempDir())
	for name, text := range map[string]string{
		"input.csv": "x", "notes.h5": "text", "data.json": hdf5Signature + "cut", "empty.h5": "", "old.md": "a report",
	} {
		must(t, os.WriteFile(name, []byte(text), 0o666))
	}
	must(t, os.Symlink("input.csv", "link.csv"))
	must(t, os.Mkdir("folder.md", 0o777))
	_, err := Destination{Paths: []string{"result.h5"}}.Save(presenttest.Pair())
	must(t, err)

	for path, want := range map[string]string{
		"input.csv": "this is the input", "link.csv": "this is the input", "notes.h5": "not an h5gauge result",
		"data.json": "not an h5gauge result", "folder.md": "not a regular file", "a.txt": "names no format", "none/a.md": "folder",
	} {
		var d Destination
		if err := d.Add(path, "input.csv"); err == nil || !strings.Contains(err.Error(), want) || len(d.Paths) > 0 {
			t.Errorf("%s: got %v and %q, want %q", path, err, d.Paths, want)
		}
	}
	var d Destination
	allowed := []string{"result.h5", "empty.h5", "old.md", "NEW.HDF5"}
	for _, path := range allowed {
		must(t, d.Add(path, ""))
	}
	if !slices.Equal(d.Paths, allowed) {
		t.Errorf("the paths are %q", d.Paths)
	}
}

func TestSaveTriesEveryFileAndChecksAgain(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("target.md", []byte("old"), 0o600))
	must(t, os.Symlink("target.md", "link.md"))
	var d Destination
	for _, path := range []string{"appeared.h5", "link.md", "./target.md"} {
		must(t, d.Add(path))
	}
	must(t, os.WriteFile("appeared.h5", []byte("the user's"), 0o666))
	saved, err := d.Save(presenttest.Pair())
	if err == nil || !strings.HasPrefix(err.Error(), "cannot save appeared.h5: ") || !slices.Equal(saved, []string{"link.md"}) {
		t.Errorf("saved %q, with %v", saved, err)
	}
	if got := contents(t, "appeared.h5"); got != "the user's" {
		t.Errorf("the user's file holds %q", got)
	}
	info, err := os.Stat("target.md")
	must(t, err)
	if got := contents(t, "target.md"); !strings.HasPrefix(got, "## HDF5 writes") || info.Mode().Perm() != 0o600 {
		t.Errorf("the link's target has mode %v and holds %q", info.Mode(), got)
	}
}

func TestOfTwoCommandsThatSaveToOneNameTheSecondFails(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("old.md", []byte("old"), 0o666))
	for _, path := range []string{"new.md", "old.md"} {
		var first, second Destination
		must(t, errors.Join(first.Add(path), second.Add(path)))
		for range 2 { // as after a checkpoint
			_, err := first.Save(presenttest.Pair())
			must(t, err)
		}
		want := contents(t, path)
		if _, err := second.Save(presenttest.Tune()); !errors.Is(err, publish.ErrTaken) || contents(t, path) != want {
			t.Errorf("%s: got %v, and it holds %.40q", path, err, contents(t, path))
		}
	}
}

func TestTwoFormatsCannotShareAFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.Symlink("a.md", "a.csv"))
	var d Destination
	must(t, d.Add("a.md"))
	if err := d.Add("a.csv"); err == nil || !strings.Contains(err.Error(), "the same file as a.md") {
		t.Errorf("got %v", err)
	}
}

func TestAFailedWriteLeavesTheOldFile(t *testing.T) {
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("a.md", []byte("old"), 0o666))
	err := Destination{}.writeFile(publish.Replacing("a.md"), func(w io.Writer) error {
		fmt.Fprint(w, strings.Repeat("new", 1<<16))
		return io.ErrShortWrite
	})
	entries, _ := os.ReadDir(".")
	if !errors.Is(err, io.ErrShortWrite) || contents(t, "a.md") != "old" || len(entries) != 1 {
		t.Errorf("got %v, and the files %v", err, entries)
	}
}

func TestAddDated(t *testing.T) {
	t.Chdir(t.TempDir())
	var d Destination
	must(t, d.AddDated(time.Date(2030, 1, 2, 15, 4, 5, 0, time.UTC)))
	stem := strings.TrimSuffix(d.Paths[0], ".h5")
	dated := regexp.MustCompile(`^h5gauge-20300102-150405-[0-9a-f]{4}$`)
	if !dated.MatchString(stem) || !slices.Equal(d.Paths, []string{stem + ".h5", stem + ".cubex"}) {
		t.Errorf("the paths are %q", d.Paths)
	}
}
