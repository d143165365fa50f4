package input

import (
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// PyTables keeps the indexes of a table NAME in a group _i_NAME beside it, whose CLASS is TINDEX.
const indexPrefix = "_i_"

// indexGroupOf returns the group above a dataset that is named as an index is, or "".
func indexGroupOf(name string) string {
	for group := path.Dir(path.Join("/", name)); group != "/"; group = path.Dir(group) {
		if strings.HasPrefix(path.Base(group), indexPrefix) {
			return group
		}
	}
	return ""
}

func (d *dataset) isIndexGroup(group string) bool {
	class := d.groupAttribute(group, "CLASS")
	return class != nil && slices.Contains(class.Texts, "TINDEX")
}

func (d *dataset) isPartOfIndex() bool {
	if group := indexGroupOf(d.Name); group != "" && d.isIndexGroup(group) {
		return true
	}
	// The dataset may have been named by another hard link.
	return d.groupHas("/", "PYTABLES_FORMAT_VERSION") &&
		oneOf(d.text("CLASS"), "INDEXARRAY", "CACHEARRAY", "LASTROWARRAY")
}

// isIndexedTable does not ask for the table's own CLASS, since PyTables also indexes tables that others wrote.
func (d *dataset) isIndexedTable() bool {
	if len(d.Shape) != 1 || d.Type.Class != storage.Opaque || d.Text {
		return false
	}
	index, found, err := d.file.Link(d.addressOf(d.group()), indexPrefix+path.Base(d.Name))
	d.keep(err)
	if found && index.Kind == h5.HardLink && d.holdsIndexes(d.group(), index) {
		return true
	}
	traits := d.traits()
	if traits.HardLinks <= 1 {
		return false
	}
	if d.indexedTables == nil {
		tables := d.findIndexedTables()
		if d.err != nil {
			return false
		}
		d.indexedTables = tables
	}
	return d.indexedTables[traits.Address]
}

// holdsIndexes is false for the empty group that stays behind when a table's last index is removed.
func (d *dataset) holdsIndexes(parent string, group h5.Link) bool {
	return d.isIndexGroup(path.Join(parent, group.Name)) && len(d.hardLinks(group.Address)) > 0
}

// findIndexedTables searches the whole file, for a table whose index lies beside another of its names.
func (d *dataset) findIndexedTables() map[h5.Address]bool {
	type group struct {
		path    string
		address h5.Address
	}
	tables := map[h5.Address]bool{}
	groups := []group{{"/", d.addressOf("/")}}
	seen := map[h5.Address]bool{groups[0].address: true}
	for i := 0; i < len(groups) && d.err == nil; i++ {
		parent := groups[i]
		if strings.Count(parent.path, "/") > h5.MaxDepth {
			d.keep(h5.ErrTooDeep)
			break
		}
		members := map[string]h5.Link{}
		for _, link := range d.hardLinks(parent.address) {
			members[link.Name] = link
		}
		for name, link := range members {
			if index, found := members[indexPrefix+name]; found && d.holdsIndexes(parent.path, index) {
				tables[link.Address] = true
			}
			isGroup, err := d.file.IsGroup(link.Address)
			d.keep(err)
			if isGroup && !seen[link.Address] {
				seen[link.Address] = true
				groups = append(groups, group{path.Join(parent.path, name), link.Address})
			}
		}
	}
	return tables
}
