package meta

import (
	"cmp"
	"errors"
	"io"
	"os"
	"slices"
	"strconv"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

// changes reports whether an operation changes the store.
func changes(op string) bool { return op == record.Create || op == record.Remove }

func nameOf(item int64) string { return "item" + strconv.FormatInt(item, 10) }

// access returns the HDF5 settings for the case's format.
func (s itemRange) access() h5.Access {
	if s.Format == Formats[0] {
		return h5.Access{Format: h5.OldestFormat}
	}
	return h5.Access{Format: h5.NewestFormat}
}

// A folder has a file for each item: a plain one, or an HDF5 file with one dataset. Each is reached by its whole path.
type folder struct {
	itemRange
	prefix []byte // of every path, with room for the rest
}

func newFolder(s itemRange) *folder {
	const longestNumber = 20
	return &folder{s, slices.Grow([]byte(s.folder+"/item"), longestNumber)}
}

func (f *folder) path(item int64) string { return f.folder + "/" + nameOf(item) }

func (*folder) begin(string) error { return nil }

func (*folder) end() error { return nil }

func (f *folder) sync(op string) error {
	if op == record.Create {
		if err := f.eachFile(func(path string) error { return host.Sync(path) }); err != nil {
			return err
		}
	}
	if err := host.Sync(f.folder); !errors.Is(err, unix.EINVAL) { // not every file system can sync a folder
		return err
	}
	return nil
}

func (f *folder) eachFile(do func(string) error) error {
	for item := f.first; item < f.itemRange.end; item++ {
		if err := do(f.path(item)); err != nil {
			return err
		}
	}
	return nil
}

func (f *folder) apply(op string, item int64, data []byte) (err error) {
	path := append(strconv.AppendInt(f.prefix, item, 10), 0)
	switch {
	case op == record.Stat:
		err = stat(path)
	case op == record.Remove:
		err = unlink(path)
	case f.Kind == record.HDF5Files:
		err = f.transferHDF5(op, f.path(item), data)
	case op == record.Create:
		err = transferPlain(path, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL, unix.Write, data)
	default:
		err = transferPlain(path, unix.O_RDONLY, unix.Read, data)
	}
	if err != nil {
		return &os.PathError{Op: op, Path: f.path(item), Err: err}
	}
	return nil
}

// transferHDF5 creates an HDF5 file with one dataset that holds data, or opens one and reads it into data.
func (f *folder) transferHDF5(op, path string, data []byte) error {
	mode, use := h5.ReadOnly, (*h5.File).OpenMember
	if op == record.Create {
		mode, use = h5.Create, (*h5.File).CreateMember
	}
	file, err := h5.Open(path, mode, f.access())
	if err != nil {
		return err
	}
	return cmp.Or(use(file, h5.Member{Kind: h5.DatasetMember, Name: "data"}, data), file.Close())
}

func (f *folder) count() (names int64, err error) {
	dir, err := os.Open(f.folder)
	if err != nil {
		return 0, err
	}
	defer dir.Close() //nolint:errcheck // read-only
	for {
		some, err := dir.Readdirnames(1024)
		names += int64(len(some))
		if errors.Is(err, io.EOF) {
			return names, nil
		}
		if err != nil {
			return names, err
		}
	}
}

// An attribute is one number. The oldest format goes through all attributes of an object to find one,
// so each group holds only attributesOnAHolder.
const (
	attributeBytes      = 8
	attributesOnAHolder = 1000
)

// A container is one HDF5 file with a member for each item.
type container struct {
	itemRange
	file *h5.File
}

func (c *container) path() string { return c.folder + "/items.h5" }

func (c *container) eachFile(do func(string) error) error { return do(c.path()) }

// member returns the HDF5 object or attribute that stands for an item.
func (c *container) member(item int64) h5.Member {
	switch c.Kind {
	case record.Groups:
		return h5.Member{Kind: h5.GroupMember, Name: nameOf(item)}
	case record.Datasets:
		return h5.Member{Kind: h5.DatasetMember, Name: nameOf(item)}
	}
	return h5.Member{Kind: h5.AttributeMember, Holder: nameOf((item - c.first) / attributesOnAHolder), Name: nameOf(item)}
}

func (c *container) begin(op string) (err error) {
	mode := map[string]h5.Mode{record.Create: h5.Create, record.Remove: h5.ReadWrite}[op]
	c.file, err = h5.Open(c.path(), mode, c.access())
	return err
}

func (c *container) end() error {
	if c.file == nil {
		return nil
	}
	return c.file.Close()
}

func (c *container) sync(string) error { return host.Sync(c.path()) }

func (c *container) apply(op string, item int64, data []byte) error {
	m := c.member(item)
	switch op {
	case record.Stat:
		return c.file.StatMember(m)
	case record.Open:
		return c.file.OpenMember(m, data)
	case record.Remove:
		return c.file.RemoveMember(m)
	}
	if m.Holder != "" && (item-c.first)%attributesOnAHolder == 0 {
		if err := c.file.CreateMember(h5.Member{Kind: h5.GroupMember, Name: m.Holder}, nil); err != nil {
			return err
		}
	}
	return c.file.CreateMember(m, data)
}

func (c *container) count() (names int64, err error) {
	if c.Kind != record.Attributes {
		return c.file.CountMembers(c.member(c.first))
	}
	for item := c.first; item < c.itemRange.end && err == nil; item += attributesOnAHolder {
		var some int64
		some, err = c.file.CountMembers(c.member(item))
		names += some
	}
	return names, err
}
