package input

import (
	"cmp"
	"errors"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/storage"
)

// A dataset reads the facts that the table asks about. It keeps the first failure in err, after which
// its answers mean nothing.
type dataset struct {
	*Conventions
	*h5.Description
	err error
}

func (c *Conventions) dataset(about *h5.Description) *dataset {
	return &dataset{Conventions: c, Description: about}
}

func (d *dataset) keep(err error) { d.err = cmp.Or(d.err, err) }

// group returns the path of the group that holds the dataset.
func (d *dataset) group() string { return path.Dir(path.Join("/", d.Name)) }

func (d *dataset) isNamed(names ...string) bool { return slices.Contains(names, path.Base(d.Name)) }

func (d *dataset) hasFilter(id int) bool {
	return slices.ContainsFunc(d.Filters, func(f storage.Filter) bool { return f.ID == id })
}

// attributes returns those of the named ones that the dataset has.
func (d *dataset) attributes(names ...string) map[string]h5.AttributeValue {
	found, err := d.file.Attributes(d.Name, names...)
	d.keep(err)
	return found
}

// has reports whether the dataset has any of the attributes.
func (d *dataset) has(names ...string) bool { return len(d.attributes(names...)) > 0 }

func (d *dataset) text(name string) string { return cmp.Or(d.attributes(name)[name].Texts...) }

type attributeKey struct{ group, name string }

// groupAttribute returns nil if the group has none of that name.
func (d *dataset) groupAttribute(group, name string) *h5.AttributeValue {
	key := attributeKey{group, name}
	if value, known := d.groups[key]; known {
		return value
	}
	found, err := d.file.Attributes(group, name)
	if err != nil {
		d.keep(err)
		return nil
	}
	d.groups[key] = nil
	if value, ok := found[name]; ok {
		d.groups[key] = &value
	}
	return d.groups[key]
}

func (d *dataset) groupHas(group, name string) bool { return d.groupAttribute(group, name) != nil }

func (d *dataset) traits() h5.Traits {
	traits, err := d.file.Traits(d.Name)
	d.keep(err)
	return traits
}

// described returns the description with the parts that a listing leaves out.
func (d *dataset) described() h5.Description {
	about, err := d.file.Describe(d.Name)
	d.keep(err)
	return about
}

// fileHeader returns the first bytes of the file, where a producer that has a user block puts its name.
func (d *dataset) fileHeader() string {
	if d.header != nil {
		return *d.header
	}
	file, err := remote.Open(d.filename)
	if err != nil {
		d.keep(err)
		return ""
	}
	defer file.Close() //nolint:errcheck // read-only
	start := make([]byte, 64)
	if _, err := file.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		d.keep(err)
		return ""
	}
	d.header = new(string(start))
	return *d.header
}

// hardLinks returns the members of a group that are in this file.
func (d *dataset) hardLinks(group h5.Address) []h5.Link {
	links, err := d.file.Links(group)
	d.keep(err)
	return slices.DeleteFunc(links, func(link h5.Link) bool { return link.Kind != h5.HardLink })
}

func (d *dataset) addressOf(name string) h5.Address {
	address, err := d.file.AddressOf(name)
	d.keep(err)
	return address
}

// isBounds reports whether a variable of the dataset's group names it as the bounds of its cells.
func (d *dataset) isBounds() bool {
	group := d.group()
	named, known := d.bounds[group]
	if !known {
		for _, link := range d.hardLinks(d.addressOf(group)) {
			found, err := d.file.Attributes(path.Join(group, link.Name), "bounds", "climatology")
			d.keep(err)
			for _, value := range found {
				named = append(named, path.Base(strings.TrimSpace(cmp.Or(value.Texts...))))
			}
		}
	}
	if d.err == nil {
		d.bounds[group] = named
	}
	return d.isNamed(named...)
}
