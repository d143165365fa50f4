package source

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path"
	"strings"
	"syscall"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// A place is an object in a file, reached there by hard links alone.
type place struct {
	identity
	path string
}

// An identity is the same for every way to an object.
type identity struct {
	file    string
	address h5.Address
}

func (p place) child(link h5.Link) place {
	return place{identity{p.file, link.Address}, path.Join(p.path, link.Name)}
}

// A resolver follows links itself. The library would open whatever a link names, and wait for ever on a FIFO.
type resolver struct {
	open  map[string]*h5.File
	names map[[2]uint64]string // the first name under which each device and inode was met
}

const (
	maxOpenFiles = 8
	maxLinks     = 16 // in one path, as in the library
)

var (
	errNoObject = errors.New("does not exist")
	errLinkLoop = fmt.Errorf("its links go round in a circle, or form a chain of more than %d", maxLinks)
)

func newResolver() *resolver {
	return &resolver{open: map[string]*h5.File{}, names: map[[2]uint64]string{}}
}

// file returns an open file, which lasts until the next call.
func (r *resolver) file(name string) (*h5.File, error) {
	if file := r.open[name]; file != nil {
		return file, nil
	}
	if len(r.open) >= maxOpenFiles {
		r.close()
	}
	file, err := input.Open(name)
	if err != nil {
		return nil, err
	}
	r.open[name] = file
	return file, file.LimitMetadataCache()
}

func (r *resolver) close() {
	for _, file := range r.open {
		_ = file.Close() // read-only
	}
	clear(r.open)
}

// root returns the root group of a file.
func (r *resolver) root(name string) (place, error) {
	if info, err := os.Stat(name); err == nil {
		stat := info.Sys().(*syscall.Stat_t)
		key := [2]uint64{stat.Dev, stat.Ino}
		name = cmp.Or(r.names[key], name)
		r.names[key] = name
	}
	file, err := r.file(name)
	if err != nil {
		return place{}, err
	}
	address, err := file.Root()
	return place{identity{name, address}, "/"}, err
}

// find returns the object that a path names, starting from a group.
func (r *resolver) find(from place, name string) (place, error) {
	return r.descend(from, name, new(int))
}

// descend is find with a count of the soft and external links that have been followed so far.
func (r *resolver) descend(at place, name string, followed *int) (place, error) {
	if path.IsAbs(name) {
		root, err := r.root(at.file)
		if err != nil {
			return place{}, err
		}
		at = root
	}
	for part := range strings.SplitSeq(name, "/") {
		if part == "" || part == "." {
			continue
		}
		file, err := r.file(at.file)
		if err != nil {
			return place{}, err
		}
		link, found, err := file.Link(at.address, part)
		if err != nil {
			return place{}, err
		}
		if !found {
			return place{}, errNoObject
		}
		at, err = r.follow(at, link, followed)
		if err != nil {
			return place{}, err
		}
	}
	return at, nil
}

// follow returns where a link of a group leads.
func (r *resolver) follow(group place, link h5.Link, followed *int) (place, error) {
	if link.Kind == h5.HardLink {
		return group.child(link), nil
	}
	*followed++
	if *followed > maxLinks {
		return place{}, errLinkLoop
	}
	target := link.Path
	from := group
	switch link.Kind {
	case h5.SoftLink:
	case h5.ExternalLink:
		root, err := r.openNamedFile(group.file, h5.OtherFile{Kind: h5.LinkedFile, Name: link.File})
		if err != nil {
			return place{}, fmt.Errorf("it links to the file %w", err)
		}
		from = root
		target = root.file + ":" + target
	default:
		return place{}, errors.New("it is a user-defined link, which only the program that made it can follow")
	}
	found, err := r.descend(from, link.Path, followed)
	if errors.Is(err, errNoObject) {
		return place{}, fmt.Errorf("it links to %s, which does not exist", target)
	}
	return found, err
}

// openNamedFile returns the root of a file that another one names. Its error begins with that name.
func (r *resolver) openNamedFile(parent string, file h5.OtherFile) (place, error) {
	if remote.IsURL(parent) {
		return place{}, fmt.Errorf("%s, which is not looked for, since links from a URL are not followed", file.Name)
	}
	var first error
	for _, candidate := range links.SearchPath(parent, file) {
		info, err := os.Stat(candidate)
		if h5.IsReadFailure(err) {
			return place{}, fmt.Errorf("%s: %w", candidate, errors.Unwrap(err))
		}
		if err != nil {
			continue
		}
		if !info.Mode().IsRegular() && !info.IsDir() { // the library would stop here too
			return place{}, fmt.Errorf("%s, which is not a regular file", candidate)
		}
		root, err := r.root(candidate)
		if err == nil {
			return root, nil
		}
		err = fmt.Errorf("%s: %w", candidate, err)
		if h5.IsReadFailure(err) { // a later candidate would be another file
			return place{}, err
		}
		first = cmp.Or(first, err)
	}
	return place{}, cmp.Or(first, fmt.Errorf("%s, which %w", file.Name, errNoFile))
}

var errNoFile = errors.New("is missing")
