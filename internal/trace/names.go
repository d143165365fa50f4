package trace

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Name returns FILE:DATASET.
func Name(t *record.Trace, d *record.TracedDataset) string {
	unnamed := "(no name)"
	if d.Address != 0 {
		unnamed = fmt.Sprintf("(the object at address %d)", d.Address)
	}
	return Short(t, d.File) + ":" + cmp.Or(d.Name, unnamed)
}

// Short returns a path from the program's folder, if it lies under that.
func Short(t *record.Trace, file string) string { return within(t.Folder, file) }

// Here returns a path from the current folder, if it lies under that.
func Here(file string) string { return within(currentFolder(), file) }

// CommandFromHere returns the program's command, which changes to its folder if that is not the current one.
func CommandFromHere(t *record.Trace) string {
	if t.Folder == "" || t.Folder == currentFolder() {
		return t.Program
	}
	return "env -C " + quote.Word(t.Folder) + " " + t.Program
}

// currentFolder is "" if it is not known, and then shortens no path.
func currentFolder() string {
	folder, _ := os.Getwd()
	folder, _ = filepath.EvalSymlinks(folder)
	return folder
}

func within(folder, file string) string {
	if relative, err := filepath.Rel(folder, file); err == nil && filepath.IsAbs(file) && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

// Opened returns the path by which the program asked for a file that a swap may have given it.
func Opened(t *record.Trace, file string) string {
	for _, swap := range t.Swaps {
		switch swap.New {
		case file:
			return swap.Old
		case filepath.Dir(file):
			return filepath.Join(swap.Old, filepath.Base(file))
		}
	}
	return file
}
