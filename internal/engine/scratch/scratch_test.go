package scratch

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func folder(t *testing.T, parent string, files ...string) *Folder {
	t.Helper()
	f, err := Make(parent, "this")
	must(t, err)
	t.Cleanup(func() { must(t, f.Remove()) })
	for _, name := range files {
		must(t, os.WriteFile(filepath.Join(f.Path, name), nil, 0o644))
	}
	return f
}

func TestMakeAndRemove(t *testing.T) {
	t.Chdir(t.TempDir())
	f := folder(t, ".", "data.h5")
	if !filepath.IsAbs(f.Path) || !Visible(f.Path) || Visible(".") {
		t.Errorf("%s must be absolute, and the only visible scratch folder", f.Path)
	}
	must(t, f.Remove())
	if left, _ := os.ReadDir("."); len(left) > 0 {
		t.Errorf("Remove leaves %v", left)
	}
}

func TestKeepLeavesOnlyTheData(t *testing.T) {
	parent := t.TempDir()
	full := folder(t, parent, "data.h5")
	must(t, full.Keep())
	must(t, folder(t, parent).Keep())
	folders, _ := os.ReadDir(parent)
	files, _ := os.ReadDir(full.Path)
	if len(folders) != 1 || len(files) != 1 || files[0].Name() != "data.h5" {
		t.Errorf("left are the folders %v and the files %v", folders, files)
	}
}

func TestOnlyKilledRunsOfThisKernelAreSwept(t *testing.T) {
	parent := t.TempDir()
	folder(t, parent) // still running
	must(t, folder(t, parent, "data.h5").Keep())

	starting := folder(t, parent) // it has yet to lock its marker
	must(t, starting.marker.Truncate(0))
	must(t, starting.marker.Close())

	renamed := folder(t, parent)
	must(t, renamed.marker.Close())
	must(t, os.Rename(renamed.Path, filepath.Join(parent, "mine")))

	killed := folder(t, parent)
	must(t, killed.marker.Close()) // as the kernel does

	twin, err := MakeLocal(filepath.Join(parent, prefix+"twin"), "this")
	must(t, err)
	must(t, twin.marker.Close())

	elsewhere, err := Make(parent, "another") // whose lock this kernel may not see
	must(t, err)
	must(t, elsewhere.marker.Close())

	removed, left := Sweep(parent, "this")
	folders, _ := os.ReadDir(parent)
	if !slices.Equal(removed, []string{killed.Path, twin.Path}) || !slices.Equal(left, []string{elsewhere.Path}) || len(folders) != 5 {
		t.Errorf("removed %q and left %q, so there are %v", removed, left, folders)
	}
}
