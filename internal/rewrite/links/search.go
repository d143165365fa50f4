package links

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A reader is a program that follows a name. What it finds depends on its folder and its environment.
type reader int

const (
	// here has this process's current folder and HDF5_*_PREFIX variables.
	here reader = iota
	// elsewhere has neither, and finds only what lies beside the naming file. libhdf5 never looks there for
	// raw data, so for that it stands for a program that runs in the file's folder.
	elsewhere
)

var readers = [...]reader{here, elsewhere}

// A candidate is a path at which a file is looked for: a folder, which is empty or ends in a slash, and a name in it.
// Paths are not cleaned, since only the system can resolve ".." after a symbolic link.
type candidate struct{ folder, name string }

func (p candidate) path() string { return p.folder + p.name }

// candidates lists where libhdf5 looks for a file that parent names, in its order. It follows
// H5F_prefix_open_file and H5D__build_file_prefix.
func (r reader) candidates(parent string, file h5.OtherFile) (candidates []candidate) {
	name := file.Name
	if filepath.IsAbs(name) {
		candidates = append(candidates, candidate{"", name})
		if file.Kind == h5.RawDataFile {
			return candidates
		}
		_, name = filepath.Split(name)
	}
	for _, folder := range r.folders(parent, file.Kind) {
		candidates = append(candidates, candidate{folder, name})
	}
	return candidates
}

// SearchPath lists where libhdf5, in this process, looks for a file that parent names, in its order.
func SearchPath(parent string, file h5.OtherFile) (paths []string) {
	for _, at := range here.candidates(parent, file) {
		paths = append(paths, at.path())
	}
	return paths
}

// folders lists the folders in which the reader looks for a relative name that parent holds.
func (r reader) folders(parent string, kind h5.OtherKind) (folders []string) {
	beside, _ := filepath.Split(parent)
	withOrigin := func(prefix string) string {
		if rest, ok := strings.CutPrefix(prefix, "${ORIGIN}"); ok {
			return cmp.Or(beside, "./") + rest
		}
		return prefix
	}
	if kind == h5.RawDataFile {
		if r == elsewhere {
			return []string{beside}
		}
		return []string{cmp.Or(withOrigin(os.Getenv("HDF5_EXTFILE_PREFIX")), ".") + "/"}
	}
	actual := beside
	if _, err := os.Readlink(parent); err == nil {
		actual, _ = filepath.Split(publish.Resolve(parent))
	}
	if r == elsewhere {
		return []string{beside, actual}
	}
	prefixes := filepath.SplitList(os.Getenv("HDF5_EXT_PREFIX"))
	if kind == h5.VirtualSourceFile { // ${ORIGIN} counts only at the start, and then the whole value is one folder
		value := os.Getenv("HDF5_VDS_PREFIX")
		prefixes = append(filepath.SplitList(value), withOrigin(value))
	}
	for _, prefix := range prefixes {
		if prefix != "" {
			folders = append(folders, prefix+"/")
		}
	}
	return append(folders, beside, "", actual)
}

// A match is what a search found. The zero value is no file.
type match struct {
	candidate
	info   os.FileInfo // set for an existing file that no output replaces
	output *Copy       // set for a name that an output has, or will have
}

func (m match) found() bool { return m.info != nil || m.output != nil }

// A finder searches the file system, and looks at each path once.
type finder struct {
	outputs Siblings // they count as written
	known   map[h5.OtherFile]match
}

func newFinder(outputs Siblings) *finder {
	return &finder{outputs: outputs, known: map[h5.OtherFile]match{}}
}

// find returns the first file that a reader can use.
func (f *finder) find(r reader, parent string, file h5.OtherFile) match {
	for _, at := range r.candidates(parent, file) {
		key := h5.OtherFile{Kind: file.Kind, Name: at.path()}
		m, ok := f.known[key]
		if !ok {
			m = f.look(key)
			f.known[key] = m
		}
		if m.found() {
			m.candidate = at
			return m
		}
	}
	return match{}
}

// look checks one path. It matches an output, or an existing file that libhdf5 could use.
func (f *finder) look(file h5.OtherFile) match {
	if f.outputs != nil {
		if output := f.outputs(publish.Resolve(file.Name)); output != nil {
			return match{output: output}
		}
	}
	info, err := os.Stat(file.Name)
	if err == nil && (file.Kind == h5.RawDataFile || info.Mode().IsRegular() && h5.IsHDF5(file.Name)) {
		return match{info: info}
	}
	return match{}
}

// canonicalPath resolves the symbolic links in a path's folder, but not in its last part. Two paths of one file get the
// same result if the names inside that file lead to the same files from both.
func canonicalPath(path string) string {
	folder, name := filepath.Split(path)
	return strings.TrimSuffix(publish.Resolve(folder+"."), "/") + "/" + name
}
