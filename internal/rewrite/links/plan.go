package links

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
)

// A Policy says what becomes of a name that would find another file from the copy, or none.
type Policy int

// The policies.
const (
	Refuse   Policy = iota
	Keep            // the name stays, and finds what it finds
	Absolute        // the name becomes the absolute path of the file that the original finds
)

// A Copy is an input and its output.
type Copy struct{ From, To string }

// A Plan is what a copy does with the names in its original.
type Plan struct {
	Renames map[h5.OtherFile]string // what to store in the place of each
	Notes   []string                // one for each of the Renames
	Changed []string                // a sentence for each name that is kept and finds something else
	Needs   []string                // the outputs of other copies that this one points to
}

// NewPlan decides what becomes of each name that c.From holds. others are the copies that the same command writes. A
// name that found one of their inputs may find that input's output instead.
func NewPlan(ctx context.Context, c Copy, names []Name, others Siblings, policy Policy) (Plan, error) {
	plan := Plan{Renames: map[h5.OtherFile]string{}}
	if len(names) == 0 {
		return plan, nil
	}
	if remote.IsURL(c.From) {
		return remotePlan(names, policy)
	}
	now, later := newFinder(nil), newFinder(others.with(c))
	actual := publish.Resolve(c.To)
	throughLink := actual != canonicalPath(c.To)
	check := func(old, stored Name) error {
		k := &comparison{now: now, later: later, needs: map[string]bool{}, seen: map[Copy]bool{}}
		err := k.compare(ctx, c, old, stored)
		if err == nil && throughLink { // a reader may open either name
			err = k.compare(ctx, Copy{c.From, actual}, old, stored)
		}
		if err == nil {
			delete(k.needs, c.To)
			plan.Needs = slices.AppendSeq(plan.Needs, maps.Keys(k.needs))
		}
		return err
	}
	for _, name := range names {
		difference := check(name, name)
		if ctx.Err() != nil {
			return plan, context.Cause(ctx)
		}
		if difference == nil {
			continue
		}
		if policy == Keep {
			plan.Changed = append(plan.Changed, difference.Error())
			continue
		}
		absolute, ok := now.absolute(c.From, name)
		switch {
		case !ok || check(name, absolute) != nil:
			return plan, fmt.Errorf("%w; choose another place for the output, or give --links keep to allow that",
				difference)
		case policy == Refuse:
			return plan, fmt.Errorf("%w; give --links absolute to store that file's full path, "+
				"or --links keep to leave the name as it is", difference)
		}
		plan.Renames[name.OtherFile] = absolute.Name
		plan.Notes = append(plan.Notes, fmt.Sprintf("In %s, %s became %s.", name.User, name.Name, absolute.Name))
	}
	plan.Needs = slices.Compact(slices.Sorted(slices.Values(plan.Needs)))
	return plan, nil
}

// remotePlan is NewPlan for an input that is given by its URL. The files that it names are not fetched with it.
func remotePlan(names []Name, policy Policy) (plan Plan, err error) {
	for _, name := range names {
		difference := fmt.Sprintf("%s names the file %s, which is not fetched", name.User, name.Name)
		if policy != Keep {
			return plan, errors.New(difference + "; download both files, or give --links keep to leave the name as it is")
		}
		plan.Changed = append(plan.Changed, difference)
	}
	return plan, nil
}

// absolute returns the name as the absolute path of the file that it finds from parent. It returns false if it finds
// none.
func (f *finder) absolute(parent string, n Name) (Name, bool) {
	for _, r := range readers {
		m := f.find(r, parent, n.file(0))
		if !m.found() {
			continue
		}
		if m.name != n.file(0).Name { // an absolute name was found by its last part
			_, n.Name = filepath.Split(n.Name)
		}
		if filepath.IsAbs(n.Name) {
			return n, true
		}
		if n.Kind != h5.VirtualSourceFile {
			n.Name = canonicalPath(m.path())
			return n, true
		}
		escape := strings.NewReplacer("%", "%%").Replace
		if n.isSeries() {
			n.Name = escape(canonicalPath(m.folder)) + n.Name
		} else {
			n.Name = escape(canonicalPath(m.path()))
		}
		return n, true
	}
	return n, false
}

// A comparison follows one name from an original and from its copy.
type comparison struct {
	now, later *finder         // before the outputs exist, and after
	needs      map[string]bool // the outputs that were found
	seen       map[Copy]bool   // the pairs of paths whose own names were compared
}

// compare returns an error if the name stored in c.To leads to other data than the name old does in c.From.
func (k *comparison) compare(ctx context.Context, c Copy, old, stored Name) error {
	for number := 0; ctx.Err() == nil; number++ {
		var before [len(readers)]match
		for _, r := range readers {
			before[r] = k.now.find(r, c.From, old.file(number))
		}
		// The file that is meant is the one that this process finds, if it finds any.
		meant := before[here]
		if !meant.found() {
			meant = before[elsewhere]
		}
		for _, r := range readers {
			after := k.later.find(r, c.To, stored.file(number))
			if !before[r].found() && !after.found() {
				continue
			}
			want := before[r]
			if !want.found() || stored != old {
				want = meant
			}
			if !after.isSameAs(want) {
				return fmt.Errorf("%s names the file %s, which is %s from %s but would be %s from %s",
					old.User, old.file(number).Name, want, c.From, after, c.To)
			}
			if err := k.compareLinkedFile(ctx, old, want, after); err != nil {
				return err
			}
		}
		if !meant.found() || !old.isSeries() {
			break
		}
	}
	return context.Cause(ctx)
}

// compareLinkedFile compares the names inside a linked file, if the copy reaches that file through another folder, as
// by a symbolic link. They may then lead elsewhere.
func (k *comparison) compareLinkedFile(ctx context.Context, name Name, before, after match) error {
	if after.output != nil { // its own rewrite checks its names
		k.needs[after.output.To] = true
		return nil
	}
	if name.Kind == h5.RawDataFile || before.path() == after.path() {
		return nil
	}
	paths := Copy{canonicalPath(before.path()), canonicalPath(after.path())}
	if paths.From == paths.To || k.seen[paths] {
		return nil
	}
	k.seen[paths] = true
	names, err := NamesIn(ctx, paths.From)
	if err != nil {
		return fmt.Errorf("%s would lead to %s, whose own links cannot be checked (%w)", name.User, paths.To, err)
	}
	for _, further := range names {
		if err := k.compare(ctx, paths, further, further); err != nil {
			return fmt.Errorf("%s leads to a file in which %w", name.User, err)
		}
	}
	return nil
}

// isSameAs reports whether m is the file that was found before, or the output that is a copy of it.
func (m match) isSameAs(before match) bool {
	if m.output == nil {
		return os.SameFile(m.info, before.info)
	}
	input, err := os.Stat(m.output.From)
	return err == nil && os.SameFile(input, before.info)
}

func (m match) String() string {
	if !m.found() {
		return "not found"
	}
	return canonicalPath(m.path())
}
