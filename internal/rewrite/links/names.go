// Package links finds the other files that an HDF5 file names, as libhdf5 does, and decides what a copy
// of that file must store to read the same data. It reads files and writes none.
package links

import (
	"context"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A Name is the name of another file, with the first object that uses it.
type Name struct {
	h5.OtherFile
	User string // such as "the link /a"
}

// Names returns the files of a tree's external links, virtual datasets and external raw data, each once.
func Names(tree *h5.Tree) (names []Name) {
	seen := map[h5.OtherFile]bool{}
	add := func(kind h5.OtherKind, name, user string) {
		file := h5.OtherFile{Kind: kind, Name: name}
		if !seen[file] {
			seen[file] = true
			names = append(names, Name{file, user})
		}
	}
	for _, node := range tree.Nodes {
		for _, link := range node.Links {
			if link.Kind == h5.ExternalLink {
				add(h5.LinkedFile, link.File, "the link "+node.PathTo(link))
			}
		}
		if node.Layout == nil {
			continue
		}
		for _, source := range node.Layout.Sources {
			if source.File != "." {
				add(h5.VirtualSourceFile, source.File, "the virtual dataset "+node.Path)
			}
		}
		for _, name := range node.Layout.ExternalFiles {
			add(h5.RawDataFile, name, "the dataset "+node.Path)
		}
	}
	return names
}

// NamesIn opens the file at path and returns its Names.
func NamesIn(ctx context.Context, path string) ([]Name, error) {
	file, err := input.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	if err := file.LimitMetadataCache(); err != nil {
		return nil, err
	}
	tree, err := file.Tree(ctx)
	if err != nil {
		return nil, err
	}
	return Names(tree), nil
}

// file returns the name of one file of a series, or the name itself if it is no series. In a virtual source's name, %b
// stands for the number and %% for %.
func (n Name) file(number int) h5.OtherFile {
	file := n.OtherFile
	if n.Kind == h5.VirtualSourceFile && strings.Contains(n.Name, "%") {
		file.Name = strings.NewReplacer("%%", "%", "%b", strconv.Itoa(number)).Replace(n.Name)
	}
	return file
}

// isSeries reports whether the name stands for numbered files.
func (n Name) isSeries() bool { return n.file(0) != n.file(1) }
