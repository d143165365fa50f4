package source

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

type pendingVirtual struct {
	entry *Entry
	names []h5.SourceName
}

// findSources adds the sources of a virtual dataset.
func (w *walk) findSources(v pendingVirtual) {
	problems := len(w.Problems)
	v.entry.sourceNamed = map[h5.SourceName]*Entry{}
	for _, name := range v.names {
		for block := 0; ; block++ {
			err := w.addSource(v.entry, numbered(name, block))
			ended := block > 0 && (errors.Is(err, errNoFile) || errors.Is(err, errNoObject))
			if err != nil && !ended {
				w.report(v.entry.Label(), err)
			}
			if err != nil || numbered(name, block) == numbered(name, block+1) {
				break
			}
		}
	}
	if slices.ContainsFunc(v.entry.Sources, func(e *Entry) bool { return e.Virtual }) {
		if slices.Contains(v.entry.allSources(), v.entry) {
			w.report(v.entry.Label(), errors.New("it is among its own sources"))
		}
		return
	}
	if v.entry.Extendable && len(w.Problems) == problems {
		if err := v.entry.updateShape(); h5.IsReadFailure(err) {
			w.report(v.entry.Label(), err)
		}
	}
}

// numbered returns a source's name with %b replaced by the number of a block, as the library does for a series of
// files.
func numbered(name h5.SourceName, block int) h5.SourceName {
	expand := strings.NewReplacer("%%", "%", "%b", strconv.Itoa(block))
	return h5.SourceName{File: expand.Replace(name.File), Dataset: expand.Replace(name.Dataset)}
}

func (w *walk) addSource(virtual *Entry, name h5.SourceName) error {
	root, err := w.root(virtual.File)
	if name.File != "." {
		root, err = w.openNamedFile(virtual.File, h5.OtherFile{Kind: h5.VirtualSourceFile, Name: name.File})
	}
	if err != nil {
		return fmt.Errorf("it has a source in the file %w", err)
	}
	found, err := w.find(root, name.Dataset)
	if err != nil {
		return fmt.Errorf("its source %s:%s: %w", root.file, name.Dataset, err)
	}
	source := w.visit(route{place: found})
	if source == nil {
		return fmt.Errorf("its source %s:%s is damaged, or is not a dataset", root.file, name.Dataset)
	}
	virtual.Sources = append(virtual.Sources, source)
	virtual.sourceNamed[name] = source
	return nil
}

// updateShape asks how far a virtual dataset's sources reach, which makes the library open them all.
// If it cannot tell, the shape stays the one that was last written down.
func (e *Entry) updateShape() error {
	return (&Source{Description: e.Description}).With(func(dataset *h5.Dataset) error {
		shape, _, err := dataset.Extent()
		if err == nil {
			e.Shape = shape
		}
		return err
	})
}

// allSources returns a virtual dataset's sources and theirs, each once.
func (e *Entry) allSources() []*Entry {
	var reached []*Entry
	seen := map[*Entry]bool{}
	for queue := slices.Clone(e.Sources); len(queue) > 0; {
		next := shift(&queue)
		if !seen[next] {
			seen[next] = true
			reached = append(reached, next)
			queue = append(queue, next.Sources...)
		}
	}
	return reached
}

// Label names the dataset as a user can: by its path from the listed file, or else with its own file.
func (e *Entry) Label() string {
	if e.Path != "" {
		return e.Path
	}
	return e.File + ":" + e.Name
}
