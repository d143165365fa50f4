package source

import (
	"cmp"
	"slices"

	"github.com/h5gauge/h5gauge/internal/input"
)

// assignRoles gives each dataset its role.
func assignRoles(entries []*Entry) {
	roles := input.Roles{}
	for _, e := range entries {
		roles.Learn(&e.Description, e.conventions)
	}
	for _, e := range entries {
		e.Role = roles.Of(&e.Description, e.conventions, cmp.Or(e.Path, e.Name))
	}
}

// rank puts the likeliest to be the user's data first: arrays before scalars and empty ones, data before
// helpers, and then by stored bytes. A virtual dataset counts as all of its sources, which follow it.
func rank(entries []*Entry) {
	type key struct {
		entry         *Entry
		class         int
		stored, bytes int64
	}
	keys := make([]key, len(entries))
	for i, e := range entries {
		k := key{entry: e, stored: e.Stored.Bytes, bytes: e.Bytes()}
		for _, source := range e.allSources() {
			k.stored += source.Stored.Bytes
		}
		k.class = 4 * slices.Index(input.RoleOrder, e.Role)
		switch {
		case e.representative() == nil:
			k.class += 4 * len(input.RoleOrder)
		case k.stored == 0:
			k.class += 3
		case e.VariableLength: // its stored bytes leave out its values
			k.class += 2
		case e.Path == "":
			k.class++
		}
		keys[i] = k
	}
	slices.SortStableFunc(keys, func(a, b key) int {
		return cmp.Or(cmp.Compare(a.class, b.class), cmp.Compare(b.stored, a.stored), cmp.Compare(b.bytes, a.bytes))
	})
	for i, k := range keys {
		entries[i] = k.entry
	}
}

// representative returns the dataset whose layout stands for this one: itself, or the largest of its
// sources. It is nil if there is no layout to examine.
func (e *Entry) representative() *Entry {
	if checkLayout(&e.Description) == nil {
		return e
	}
	var largest *Entry
	for _, source := range e.allSources() {
		if checkLayout(&source.Description) == nil && (largest == nil || source.Stored.Bytes > largest.Stored.Bytes) {
			largest = source
		}
	}
	return largest
}
