package resultfile

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
)

// decode makes a valid record of a file's contents. It removes each column from c as it reads it.
func decode(c *contents, blank map[string]record.Section) (*record.Record, error) {
	if err := migrate(c); err != nil {
		return nil, damaged(err)
	}
	command := c.command()
	example, known := blank[command]
	switch {
	case command == "":
		return nil, damaged(errors.New("it names no command"))
	case !known:
		return nil, fmt.Errorf("the result is from the command %q, which this h5gauge does not have; "+
			"upgrade h5gauge", command)
	}
	schema, err := SchemaOf(command, example)
	if err != nil {
		return nil, err
	}

	var stored head
	rec := &stored.Record
	if err := c.fill(schema.Head, singleRow(reflect.ValueOf(&stored).Elem())); err != nil {
		return nil, damaged(err)
	}
	if example != nil {
		section := reflect.New(reflect.TypeOf(example).Elem())
		rec.Section = section.Interface().(record.Section)
		if err := c.fill(schema.Section, singleRow(section.Elem())); err != nil {
			return nil, damaged(err)
		}
	}
	if err := rec.Validate(); err != nil {
		return nil, damaged(err)
	}

	for _, contents := range c.Parts {
		part, err := decode(contents, blank)
		if err != nil {
			return nil, err
		}
		rec.Parts = append(rec.Parts, part)
	}

	unknown := c.leftOver()
	switch {
	case unknown == "":
	case c.Format < record.Format: // all that an earlier format can hold is known
		return nil, damaged(fmt.Errorf("a result of %s cannot have %s", command, unknown))
	default:
		rec.Warn("the result has fields that this h5gauge does not know, and they are left out of all that it " +
			"prints or saves (" + unknown + "); upgrade h5gauge, and keep the original file")
	}
	return rec, nil
}

// A rowSet gives access to the structs that a table's rows are read into.
type rowSet struct {
	count int
	at    func(int) reflect.Value
}

func singleRow(row reflect.Value) rowSet {
	return rowSet{1, func(int) reflect.Value { return row }}
}

// take removes a column from the contents and returns it, or nil if there is none.
func (c *contents) take(table, name string) any {
	values := c.Tables[table][name]
	delete(c.Tables[table], name)
	return values
}

// leftOver lists the columns that have not been taken, or returns "" if there are none.
func (c *contents) leftOver() string {
	var paths []string
	for table, columns := range c.Tables {
		for name := range columns {
			paths = append(paths, pathOf(table, name))
		}
	}
	slices.Sort(paths)
	return strings.Join(paths, ", ")
}

// fill sets the columns of a table's rows, and all that is under them.
func (c *contents) fill(t *Table, rows rowSet) error {
	for _, column := range t.Columns {
		if err := column.fill(rows, c.take(t.Name, column.Name)); err != nil {
			return fmt.Errorf("%s: %w", pathOf(t.Name, column.Name), err)
		}
	}
	for _, child := range t.Children {
		if err := c.fillChild(child, rows); err != nil {
			return err
		}
	}
	return nil
}

// fillChild reads a table, and gives each of the parents the rows that refer to it.
func (c *contents) fillChild(t *Table, parents rowSet) error {
	count := c.Tables[t.Name].rows()
	switch {
	case t.Single && count > 1:
		return fmt.Errorf("/%s has %d rows, and should have one", t.Name, count)
	case t.Single:
		return c.fill(t, singleRow(parents.at(0).FieldByIndex(t.field)))
	case count == 0:
		return c.fill(t, rowSet{}) // which refuses any rows under it
	case int64(count)*int64(len(t.Columns)) > c.FileBytes: // one narrow column must not make room for many wide ones
		return errTooManyRows(t.Name, int64(count))
	}

	owners := make([]int64, count)
	if t.Parent != "" {
		owners, _ = c.take(t.Name, parentColumn).([]int64)
	}
	if len(owners) == 0 || !slices.IsSorted(owners) || owners[0] < 0 || owners[count-1] >= int64(parents.count) {
		return fmt.Errorf("/%s refers to rows that /%s does not have, or out of order", t.Name, t.Parent)
	}
	rows := reflect.MakeSlice(reflect.SliceOf(t.row), count, count)
	if err := c.fill(t, rowSet{count, rows.Index}); err != nil {
		return err
	}
	for from := 0; from < count; {
		n, _ := slices.BinarySearch(owners[from:], owners[from]+1)
		list := parents.at(int(owners[from])).FieldByIndex(t.field)
		setList(list, rows.Slice3(from, from+n, from+n))
		from += n
	}
	return nil
}

// setList sets a slice field to the rows, or a map field to the pairs in them.
func setList(list, rows reflect.Value) {
	if pairs, ok := rows.Interface().([]pair); ok {
		settings := map[string]string{}
		for _, p := range pairs {
			settings[p.Name] = p.Value
		}
		rows = reflect.ValueOf(settings)
	}
	list.Set(rows)
}

// fill sets the column's field in each row. If values is nil, the file lacks the column, and its default applies.
func (c Column) fill(rows rowSet, values any) (err error) {
	if values == nil && c.Default == "" {
		return nil
	}
	if values == nil {
		values, err = c.defaults(rows.count)
		if err != nil {
			return err
		}
	}
	switch c.Type {
	case text:
		return setAll(c, rows, values, setText)
	case float:
		return setAll(c, rows, values, setFloat)
	}
	return setAll(c, rows, values, setInteger)
}

// setAll sets the column's field in each row, if values is a []T with one value for each.
func setAll[T any](c Column, rows rowSet, values any, set func(reflect.Value, T) error) error {
	typed, ok := values.([]T)
	if !ok || len(typed) != rows.count {
		return fmt.Errorf("it should be %s, with a value for each row", c.Type)
	}
	for i, value := range typed {
		if err := set(c.of(rows.at(i)), value); err != nil {
			return err
		}
	}
	return nil
}

// Load returns the valid record in a result of any format up to record.Format. For each
// command's name, blank has a section of the type to make; Load does not change it. Fields that
// only a later h5gauge knows are named in the record's warnings.
//
// libhdf5 can crash or spin on a damaged file, so this must run in a process that package isolate supervises.
func Load(path string, blank map[string]record.Section) (*record.Record, error) {
	c, err := read(path)
	if err != nil {
		return nil, err
	}
	return decode(c, blank)
}
