// Package resultfile stores a record as a self-describing HDF5 file, and reads it back.
// The layout follows from the tags of the record and its section; see Schema.
//
// Each file lists the attributes and columns that it holds. What it lists must be there, and
// what it does not list is zero, or the field's default tag. So adding a field or a section
// needs nothing here. Renaming or removing one, or changing its meaning, needs a higher
// record.Format and a step in migrations.
//
// Reading has three stages: read copies the listed values out of the file, the
// migrations bring them up to date, and decode puts them into a record.
package resultfile

import (
	"cmp"
	"maps"
	"path"
	"reflect"
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

// The attributes of the root group that mark a result.
const (
	creatorAttribute = "creator"
	creator          = "h5gauge"
	formatAttribute  = "format_version"
)

// rowsPrefix and a table's name are the attribute of the root group that has its length.
const rowsPrefix = "rows_"

// Encode returns the bytes of the record's file.
func Encode(rec *record.Record) (image []byte, err error) {
	file, err := h5.InMemory(h5.Access{})
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, file.Close()) }()
	if err := file.UseChecksums(); err != nil {
		return nil, err
	}

	w := &writer{file: file, root: "/"}
	setAttribute(w, "", creatorAttribute, creator)
	setAttribute(w, "", formatAttribute, int64(record.Format))
	w.record(rec)
	for i, part := range rec.Parts {
		w = &writer{file: file, root: partGroup(i), err: w.err}
		w.createGroup("")
		w.record(part)
	}
	if w.err != nil {
		return nil, w.err
	}
	return file.Image()
}

// record writes a record's head, its section, the list of both, and the summary.
func (w *writer) record(rec *record.Record) {
	schema, err := SchemaOf(rec.Command, rec.Section)
	if err != nil {
		w.err = cmp.Or(w.err, err)
		return
	}
	row := reflect.ValueOf(head{*rec, len(rec.Parts)})
	w.attributes(schema.Head, row)
	w.children(schema.Head, []reflect.Value{row})
	if rec.Section != nil {
		w.children(schema.Section, []reflect.Value{reflect.ValueOf(rec.Section).Elem()})
	}
	w.list()
	w.summary(rec)
}

// A writer writes one record or part. It keeps its first error, and does nothing after that.
type writer struct {
	file    *h5.File
	root    string // the group in which all paths begin
	written []item
	err     error
}

func setAttribute[T h5.Value](w *writer, at, name string, value T) {
	if w.err == nil {
		w.err = h5.SetAttribute(w.file, path.Join(w.root, at), name, value)
	}
}

func writeColumn[T h5.Value](w *writer, table string, c Column, values []T) {
	at := table + "/" + c.Name
	if w.err == nil {
		w.err = h5.WriteColumn(w.file, path.Join(w.root, at), values)
	}
	setAttribute(w, at, "description", c.Doc)
	if c.Unit != "" {
		setAttribute(w, at, "units", c.Unit)
	}
}

func (w *writer) createGroup(name string) {
	if w.err == nil {
		w.err = w.file.CreateGroup(path.Join(w.root, name))
	}
}

// attributes writes the columns of a root table as attributes.
func (w *writer) attributes(root *Table, row reflect.Value) {
	groups := map[string]bool{"/": true}
	for _, c := range root.Columns {
		group, name := path.Split("/" + c.Name)
		if !groups[group] {
			groups[group] = true
			w.createGroup(group)
		}
		switch c.Type {
		case text:
			setAttribute(w, group, name, getText(c.of(row)))
		case float:
			setAttribute(w, group, name, c.of(row).Float())
		default:
			setAttribute(w, group, name, getInteger(c.of(row)))
		}
		w.written = append(w.written, item{attributes, c.Name, c.Type})
	}
}

// children writes the tables under t. A table with no rows is left out.
func (w *writer) children(t *Table, parents []reflect.Value) {
	for _, child := range t.Children {
		rows, owners := rowsOf(child, parents)
		setAttribute(w, "/", rowsPrefix+child.Name, int64(len(rows)))
		if len(rows) > 0 {
			w.table(child, rows, owners)
			w.children(child, rows)
		}
	}
}

// rowsOf gathers a table's rows, each with the index of its parent.
func rowsOf(t *Table, parents []reflect.Value) (rows []reflect.Value, owners []int64) {
	if t.Single {
		return []reflect.Value{parents[0].FieldByIndex(t.field)}, nil
	}
	for owner, parent := range parents {
		list := parent.FieldByIndex(t.field)
		if settings, ok := list.Interface().(map[string]string); ok {
			list = reflect.ValueOf(sortedPairs(settings))
		}
		for i := range list.Len() {
			rows = append(rows, list.Index(i))
			owners = append(owners, int64(owner))
		}
	}
	return rows, owners
}

func sortedPairs(settings map[string]string) (pairs []pair) {
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		pairs = append(pairs, pair{name, settings[name]})
	}
	return pairs
}

func (w *writer) table(t *Table, rows []reflect.Value, owners []int64) {
	w.createGroup(t.Name)
	setAttribute(w, t.Name, "description", t.Doc)
	if t.Parent != "" {
		writeColumn(w, t.Name, Column{Name: parentColumn, Doc: "The row in /" + t.Parent}, owners)
		w.written = append(w.written, item{t.Name, parentColumn, integer})
	}
	for _, c := range t.Columns {
		switch c.Type {
		case text:
			writeColumn(w, t.Name, c, collect(c, rows, getText))
		case float:
			writeColumn(w, t.Name, c, collect(c, rows, reflect.Value.Float))
		default:
			writeColumn(w, t.Name, c, collect(c, rows, getInteger))
		}
		w.written = append(w.written, item{t.Name, c.Name, c.Type})
	}
}

// collect returns a column's value in each row.
func collect[T any](c Column, rows []reflect.Value, get func(reflect.Value) T) []T {
	values := make([]T, len(rows))
	for i, row := range rows {
		values[i] = get(c.of(row))
	}
	return values
}

// list writes the listTable, which names all that has been written.
func (w *writer) list() {
	var tables, names, types []string
	for _, it := range w.written {
		tables = append(tables, it.table)
		names = append(names, it.name)
		types = append(types, it.storedAs)
	}
	setAttribute(w, "/", rowsPrefix+listTable, int64(len(w.written)))
	w.createGroup(listTable)
	setAttribute(w, listTable, "description", "An attribute or column that this file holds")
	writeColumn(w, listTable, Column{Name: "table", Doc: "The column's table; empty for an attribute"}, tables)
	writeColumn(w, listTable, Column{Name: "name", Doc: "Its name"}, names)
	writeColumn(w, listTable, Column{Name: "type", Doc: "text, int64 or float64"}, types)
}
