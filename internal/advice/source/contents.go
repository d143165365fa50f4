package source

import (
	"cmp"
	"fmt"
	"path"
	"strings"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// Contents are the datasets of a file and of the files that it links to. If a dataset was named, they are only that
// one and its sources.
type Contents struct {
	File      string
	Whole     bool        // the whole file was listed
	Datasets  []*Entry    // each once, the likeliest to be the user's data first
	Annotated []Annotated // the objects that have attributes
	Problems  []Problem

	// Damage is the first of the Problems that lies in File itself, and not in a link or in another file.
	Damage error
}

// An Entry is a dataset among the Contents. Its File and Name say where it really is.
type Entry struct {
	h5.Description        // without Axes, Fields and NetCDF
	Path           string // from the listed file, through links; empty if only a virtual dataset leads to it
	Role           input.Role
	Sources        []*Entry // of a virtual dataset

	conventions h5.Conventions
	address     h5.Address
	sourceNamed map[h5.SourceName]*Entry // its Sources, under the names that its mappings give them
}

// Annotated is a group or a dataset with attributes.
type Annotated struct {
	File, Name string
	Attributes int64
}

// A Problem is a part of a file that could not be examined.
type Problem struct{ Path, Reason string }

func (p Problem) String() string { return p.Path + ": " + p.Reason }

// shownProblems is how many problems a message names.
const shownProblems = 5

// Warnings names the first problems, and counts the others.
func (c *Contents) Warnings() []string {
	var warnings []string
	for i, problem := range c.Problems {
		if i == shownProblems {
			const rest = "%d more parts of the file could not be examined; `h5gauge explain --json` names them all"
			return append(warnings, fmt.Sprintf(rest, len(c.Problems)-i))
		}
		warnings = append(warnings, "could not examine "+problem.String())
	}
	return warnings
}

// A walk gathers Contents.
type walk struct {
	*resolver
	Contents
	seen    map[identity]*Entry // nil for whatever is no sound dataset
	groups  []route             // still to be listed
	links   []pendingLink       // soft and external ones, still to be followed
	virtual []pendingVirtual
	failure error // a read that the system failed, or h5.ErrTooDeep; it ends the walk
}

// A route is a place, and the path that leads there from the listed file.
type route struct {
	place
	via string
}

type pendingLink struct {
	group route
	link  h5.Link
}

func newWalk(r *resolver, filename string) *walk {
	return &walk{resolver: r, Contents: Contents{File: filename}, seen: map[identity]*Entry{}}
}

// List returns the contents of a file. What is damaged or missing is among their Problems.
// A read that fails is an error, since the contents would lack a part that may be sound.
// So is a path of more than h5.MaxDepth links.
func List(filename string) (*Contents, error) {
	r := newResolver()
	defer r.close()
	root, err := r.root(filename)
	if err != nil {
		return nil, err
	}
	return r.list(root)
}

func (r *resolver) list(root place) (*Contents, error) {
	w := newWalk(r, root.file)
	w.Whole = true
	w.visit(route{root, "/"})
	return w.finish()
}

// finish visits all that is pending. Hard links go first, so that an object has its own name and not an alias.
func (w *walk) finish() (*Contents, error) {
	for {
		switch {
		case w.failure != nil:
			return nil, w.failure
		case len(w.groups) > 0:
			w.listGroup(shift(&w.groups))
		case len(w.links) > 0:
			w.followLink(shift(&w.links))
		case len(w.virtual) > 0:
			w.findSources(shift(&w.virtual))
		default:
			contents := w.Contents // without the walk's own memory
			assignRoles(contents.Datasets)
			rank(contents.Datasets)
			return &contents, nil
		}
	}
}

// shift removes the first element of a queue, and returns it.
func shift[T any](queue *[]T) T {
	first := (*queue)[0]
	*queue = (*queue)[1:]
	return first
}

// report records a problem. If the system failed a read, the walk ends.
func (w *walk) report(path string, err error) {
	if w.failure == nil && h5.IsReadFailure(err) {
		w.failure = fmt.Errorf("%s: %w", path, err)
	}
	w.Problems = append(w.Problems, Problem{Path: path, Reason: err.Error()})
}

// reportDamage is report for an object that libhdf5 could not read.
func (w *walk) reportDamage(at route, err error) {
	name := at.via
	if name == "" {
		name = at.file + ":" + at.path
	}
	if !h5.IsReadFailure(err) {
		err = fmt.Errorf("it may be damaged: %w", err)
	}
	w.report(name, err)
	if at.file == w.File {
		w.Damage = cmp.Or(w.Damage, fmt.Errorf("%s: %w", name, err))
	}
}

// visit examines an object once, and returns it if it is a sound dataset.
func (w *walk) visit(at route) *Entry {
	if entry, seen := w.seen[at.identity]; seen {
		return entry
	}
	if strings.Count(at.via, "/") > h5.MaxDepth {
		w.failure = cmp.Or(w.failure, h5.ErrTooDeep)
		return nil
	}
	w.seen[at.identity] = nil
	object, err := w.object(at.place)
	if err != nil {
		w.reportDamage(at, err)
		return nil
	}
	if object.Attributes > 0 {
		w.Annotated = append(w.Annotated, Annotated{File: at.file, Name: at.path, Attributes: object.Attributes})
	}
	if object.IsGroup && w.Whole && at.via != "" {
		w.groups = append(w.groups, at)
	}
	if !object.IsDataset {
		return nil
	}
	entry := &Entry{Description: object.Description, Path: at.via, conventions: object.Conventions}
	entry.address = at.address
	entry.File = at.file
	entry.Name = at.path
	if !entry.Stored.Counted {
		if err := entry.estimateStored(); err != nil {
			w.reportDamage(at, err)
			return nil
		}
	}
	w.seen[at.identity] = entry
	w.Datasets = append(w.Datasets, entry)
	if entry.Virtual {
		w.virtual = append(w.virtual, pendingVirtual{entry, object.Sources})
	}
	return entry
}

func (r *resolver) object(at place) (h5.Object, error) {
	file, err := r.file(at.file)
	if err != nil {
		return h5.Object{}, err
	}
	return file.Object(at.address)
}

// estimateStored estimates the stored chunks and bytes from a sample, for an index that is too large to read.
func (e *Entry) estimateStored() error {
	if e.Validate() != nil {
		return nil
	}
	sample, err := (&Source{Description: e.Description}).Survey()
	e.Stored.Chunks = int64(sample.Written * e.GridChunks())
	e.Stored.Bytes = int64(sample.Written * sample.Ratio * float64(e.Bytes()))
	return err
}

// Listing a group of more than manyLinks names makes the metadata cache grow. The walk shrinks it again afterwards.
const manyLinks = 1000

func (w *walk) listGroup(group route) {
	file, err := w.file(group.file)
	if err != nil {
		w.report(group.via, err)
		return
	}
	links, err := file.Links(group.address)
	if err != nil {
		w.reportDamage(group, err)
	}
	if len(links) > manyLinks {
		_ = file.LimitMetadataCache() // a larger cache only costs time
	}
	for _, link := range links {
		if link.Kind != h5.HardLink {
			w.links = append(w.links, pendingLink{group, link})
			continue
		}
		child := route{place: group.child(link)}
		child.via = child.path
		if group.via != group.path {
			child.via = path.Join(group.via, link.Name)
		}
		w.visit(child)
	}
}

func (w *walk) followLink(p pendingLink) {
	via := path.Join(p.group.via, p.link.Name)
	target, err := w.follow(p.group.place, p.link, new(int))
	if err != nil {
		w.report(via, err)
		return
	}
	w.visit(route{target, via})
}
