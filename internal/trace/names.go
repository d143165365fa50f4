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
	url, _ := RemoteObject(&record.TracedFile{Path: d.File})
	return cmp.Or(url, PathFromProgram(t, d.File)) + ":" + cmp.Or(d.Name, unnamed)
}

// PathFromProgram returns a file's path relative to the program's folder, if it lies under that.
func PathFromProgram(t *record.Trace, file string) string { return relativeTo(t.Folder, file) }

// PathFromHere returns a file's path relative to the current folder, if it lies under that.
func PathFromHere(file string) string { return relativeTo(currentFolder(), file) }

// CommandFromHere returns a command that runs the program from the current folder. It first changes to the program's
// folder, if that is another.
func CommandFromHere(t *record.Trace) string {
	if t.Folder == "" || t.Folder == currentFolder() {
		return t.Program
	}
	return "env -C " + quote.Word(t.Folder) + " " + t.Program
}

// currentFolder returns the current folder without symbolic links, or "" if it is not known.
func currentFolder() string {
	folder, _ := os.Getwd()
	folder, _ = filepath.EvalSymlinks(folder)
	return folder
}

// relativeTo returns an absolute path relative to folder if it lies under that, and any other path as it is.
func relativeTo(folder, file string) string {
	if relative, err := filepath.Rel(folder, file); err == nil && filepath.IsAbs(file) && filepath.IsLocal(relative) {
		return relative
	}
	return file
}

// RequestedPath undoes the swaps: it returns the path that the program asked for when it was given file.
func RequestedPath(t *record.Trace, file string) string {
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
