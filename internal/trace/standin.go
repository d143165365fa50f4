package trace

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// IsObject reports whether the program gave the library an object for a file, such as a Python file object, and no path.
func IsObject(file *record.TracedFile) bool { return !file.OnDisk && !filepath.IsAbs(file.Path) }

// StandIn lets a file, on disk or at a URL, take the place of a file object whose traced datasets it holds. Of several such objects
// it takes those whose names hold the file's name, or else the costliest. It reports whether it took any.
func StandIn(t *record.Trace, filename string, holds func(*record.TracedDataset) bool) bool {
	info, err := remote.Stat(filename)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	path := filename
	if !remote.IsURL(filename) {
		path, err = filepath.Abs(filename)
		if err == nil {
			path, err = filepath.EvalSymlinks(path)
		}
	}
	if err != nil || slices.ContainsFunc(t.Files, func(file record.TracedFile) bool { return file.Path == path }) {
		return false
	}
	rows := objectsHeld(t, holds)
	named := slices.DeleteFunc(slices.Clone(rows), func(row int) bool {
		return !strings.Contains(t.Files[row].Path, remote.Base(filename))
	})
	if len(named) == 0 {
		named = rows[:min(len(rows), 1)]
	}
	for _, row := range named {
		file := &t.Files[row]
		_, file.RemoteReader = RemoteObject(file)
		file.Path = path
		file.OnDisk = true
		file.Object = true
		file.Bytes = info.Size()
		file.Modified = info.ModTime().UnixNano()
	}
	for i := range t.Datasets {
		t.Datasets[i].File = t.File(&t.Datasets[i]).Path
	}
	return len(named) > 0
}

// objectsHeld returns the rows of the file objects whose named datasets all pass holds, the costliest first.
func objectsHeld(t *record.Trace, holds func(*record.TracedDataset) bool) (rows []int) {
	held := map[int]bool{}
	for i := range t.Datasets {
		d := &t.Datasets[i]
		if !IsObject(t.File(d)) || d.Name == "" {
			continue
		}
		soFar, seen := held[d.FileRow]
		if !seen {
			rows = append(rows, d.FileRow)
		}
		held[d.FileRow] = (soFar || !seen) && holds(d)
	}
	return slices.DeleteFunc(rows, func(row int) bool { return !held[row] })
}
