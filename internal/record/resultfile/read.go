package resultfile

import (
	"errors"
	"fmt"
	"os"
	"path"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

var errNoResult = errors.New("this HDF5 file is not an h5gauge result; name a file that h5gauge saved")

// IsResult reports whether the file at filename was saved by h5gauge, in any format version.
func IsResult(filename string) bool {
	file, err := input.Open(filename)
	if err != nil {
		return false
	}
	defer file.Close() //nolint:errcheck // read-only
	_, err = formatOf(file)
	return err == nil
}

func formatOf(file *h5.File) (int64, error) {
	name, _ := h5.Attribute[string](file, "/", creatorAttribute)
	format, err := h5.Attribute[int64](file, "/", formatAttribute)
	if name != creator || err != nil {
		return 0, errNoResult
	}
	return format, nil
}

// read copies a result's values out of its file. Its memory is bounded by a multiple of the file's size.
func read(filename string) (*contents, error) {
	file, err := input.Open(filename)
	if err != nil {
		if info, err := os.Stat(filename); err == nil && info.Mode().IsRegular() && !h5.IsHDF5(filename) {
			return nil, errors.New("this is not an HDF5 file; " +
				"name the .h5 result that h5gauge saved, since no other format can be read back")
		}
		return nil, err
	}
	defer file.Close() //nolint:errcheck // read-only
	format, err := formatOf(file)
	switch {
	case err != nil:
		return nil, err
	case format < 1:
		return nil, damaged(errors.New("its format version is below 1"))
	case format > record.Format:
		return nil, fmt.Errorf("the result has format version %d, which is newer than this h5gauge reads (%d); "+
			"upgrade h5gauge", format, record.Format)
	}
	info, err := os.Stat(filename)
	if err != nil {
		return nil, err
	}
	r := &reader{file: file, root: "/", budget: info.Size()}
	c := &contents{Format: format, FileBytes: info.Size(), Tables: map[string]columns{}}
	if err := r.fill(c); err != nil {
		return nil, damaged(err)
	}
	count, _ := c.Tables[attributes]["parts"].([]int64)
	for i := 0; len(count) > 0 && int64(i) < count[0]; i++ {
		r.root = partGroup(i)
		part := &contents{Format: format, FileBytes: info.Size(), Tables: map[string]columns{}}
		if err := r.fill(part); err != nil {
			return nil, damaged(fmt.Errorf("%s: %w", r.root, err))
		}
		c.Parts = append(c.Parts, part)
	}
	return c, nil
}

// A reader reads the values of one file, and refuses more of them than the file could hold.
type reader struct {
	file   *h5.File
	root   string // the group in which all paths begin
	budget int64  // bytes that values may still take
}

// fill reads every item that the file lists into c.
func (r *reader) fill(c *contents) error {
	list := r.list
	if c.Format == 1 {
		list = r.listFormat1
	}
	items, err := list()
	if err != nil {
		return err
	}
	for _, it := range items {
		if c.Tables[it.table][it.name] != nil {
			return fmt.Errorf("%s is listed twice", pathOf(it.table, it.name))
		}
		values, err := r.values(it)
		if err != nil {
			return err
		}
		c.put(it.table, it.name, values)
	}
	return nil
}

// list returns the items in the file's listTable.
func (r *reader) list() ([]item, error) {
	tables, err := readColumn[string](r, listTable, "table")
	if err != nil {
		return nil, err
	}
	names, err := readColumn[string](r, listTable, "name")
	if err != nil {
		return nil, err
	}
	types, err := readColumn[string](r, listTable, "type")
	if err != nil {
		return nil, err
	}
	items := make([]item, len(tables))
	for i := range items {
		items[i] = item{tables[i], names[i], types[i]}
	}
	return items, nil
}

// values reads an item as a column of its stored type. An attribute has one row.
func (r *reader) values(it item) (any, error) {
	switch it.storedAs {
	case text:
		return readItem[string](r, it)
	case integer:
		return readItem[int64](r, it)
	case float:
		return readItem[float64](r, it)
	}
	return nil, fmt.Errorf("%s has no known type", pathOf(it.table, it.name))
}

func readItem[T h5.Value](r *reader, it item) ([]T, error) {
	if it.table != attributes {
		return readColumn[T](r, it.table, it.name)
	}
	group, name := path.Split(r.root + it.name)
	value, err := h5.Attribute[T](r.file, group, name)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", it.name, err)
	}
	if s, ok := any(value).(string); ok {
		r.budget -= int64(len(s))
	}
	if r.budget < 0 {
		return nil, fmt.Errorf("%s claims more data than the file holds", it.name)
	}
	return []T{value}, nil
}

func readColumn[T h5.Value](r *reader, table, name string) ([]T, error) {
	rows, err := r.rows(table)
	switch {
	case err != nil:
		return nil, err
	case rows == 0:
		return nil, fmt.Errorf("/%s has lost its rows", table)
	case rows < 0 || rows > r.budget:
		return nil, errTooManyRows(table, rows)
	}
	return h5.ReadColumn[T](r.file, path.Join(r.root, table, name), rows, &r.budget)
}

func (r *reader) rows(table string) (int64, error) {
	return h5.Attribute[int64](r.file, r.root, rowsPrefix+table)
}

func errTooManyRows(table string, rows int64) error {
	return fmt.Errorf("/%s claims %d rows, more than the file holds", table, rows)
}
