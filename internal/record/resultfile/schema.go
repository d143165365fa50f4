package resultfile

import (
	"cmp"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// A Table is a group of equally long columns. It holds the elements of one list field of
// the record, from all rows of its parent table together. A table with no name is a root: the
// record or its section.
type Table struct {
	Name, Doc string
	Parent    string // the table that the column "parent" indexes; "" under a root
	Single    bool   // it is one struct of a section, and so has one row
	Columns   []Column
	Children  []*Table

	field []int        // the index of the list or struct in the parent's row
	row   reflect.Type // what the elements are stored as
}

// A Column is a field that holds one value.
type Column struct {
	Name, Unit, Doc string
	Type            string // in the file: text, int64 or float64
	Default         string // what a file without the column means, where that is not zero

	field []int // the field's index in the row; empty if the row is the value itself
}

// A head is the record as it is stored, without its section and with the number of its parts.
type head struct {
	record.Record
	Count int `json:"parts" doc:"How many further records lie in the groups /part_1 and so on"`
}

// partGroup returns the group that holds the part with an index from 0. It is laid out as the root group is.
func partGroup(index int) string { return fmt.Sprintf("/part_%d/", index+1) }

// A pair is how a map's element is stored.
type pair struct {
	Name  string `json:"name" doc:"The setting's name, which is its flag's where it has one"`
	Value string `json:"value" doc:"Its value"`
}

const parentColumn = "parent"

var (
	extentsType  = reflect.TypeFor[record.Extents]()
	pipelineType = reflect.TypeFor[storage.Pipeline]()
	mapType      = reflect.TypeFor[map[string]string]()
)

// A Schema is the layout of one command's files.
type Schema struct {
	// Head's columns are attributes: of the root group or, where their name has a slash, of the
	// group before it.
	Head *Table
	// Section has only tables: one for each list, one of a single row for each struct, and one
	// with the command's name for the other fields.
	Section *Table
}

// SchemaOf derives a command's layout from the tags of the record and of the section, which may
// be nil. It fails on a field that cannot be stored.
func SchemaOf(command string, section record.Section) (Schema, error) {
	s := Schema{Head: new(Table), Section: new(Table)}
	err := s.Head.addFields(reflect.TypeFor[head](), nil, "")
	if err == nil && section != nil {
		err = s.Section.addSection(command, reflect.TypeOf(section))
	}
	if err == nil {
		err = s.checkNames()
	}
	if err != nil {
		return Schema{}, fmt.Errorf("the record of %s cannot be stored: %w", command, err)
	}
	return s, nil
}

// A field is a struct's field that is stored, with its Index counted from the row.
type field struct {
	reflect.StructField
	name string
}

// fieldsOf lists what is stored of a struct, with embedded structs opened.
func fieldsOf(row reflect.Type, path []int) (fields []field) {
	for f := range row.Fields() {
		f.Index = slices.Concat(path, f.Index)
		name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
		name = cmp.Or(f.Tag.Get("table"), name, f.Name)
		switch {
		case name == "-":
		case f.Anonymous && f.Type.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(f.Type, f.Index)...)
		case f.IsExported():
			fields = append(fields, field{f, name})
		}
	}
	return fields
}

func (f field) isList() bool {
	return f.Type == mapType || f.Type.Kind() == reflect.Slice && storedType(f.Type) == ""
}

// addFields adds a column for each plain field of row and a child table for each list. The fields of a nested struct
// get its name as a prefix.
func (t *Table) addFields(row reflect.Type, path []int, prefix string) error {
	for _, f := range fieldsOf(row, path) {
		var err error
		switch {
		case f.isList():
			err = t.addList(f)
		case f.Type.Kind() != reflect.Struct:
			err = t.addColumn(f, prefix)
		case t.Name == "" && prefix == "":
			err = t.addFields(f.Type, f.Index, f.name+"/")
		default:
			err = t.addFields(f.Type, f.Index, prefix+f.name+"_")
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// addSection adds the tables of a section: one for each list, one for each struct, and one named after the command
// for the plain fields.
func (t *Table) addSection(command string, section reflect.Type) error {
	if section.Kind() != reflect.Pointer || section.Elem().Kind() != reflect.Struct {
		return errors.New("a section must be a pointer to a struct")
	}
	own := &Table{Name: command, Doc: "What only " + command + " has", Single: true}
	for _, f := range fieldsOf(section.Elem(), nil) {
		var err error
		switch {
		case f.isList():
			err = t.addList(f)
		case f.Type.Kind() == reflect.Struct:
			child := &Table{Name: f.name, Doc: f.Tag.Get("doc"), Single: true, field: f.Index}
			t.Children = append(t.Children, child)
			err = child.addFields(f.Type, nil, "")
		default:
			err = own.addColumn(f, "")
		}
		if err != nil {
			return err
		}
	}
	if len(own.Columns) > 0 {
		t.Children = slices.Insert(t.Children, 0, own)
	}
	return nil
}

func (t *Table) addList(f field) error {
	child := &Table{Name: f.name, Doc: f.Tag.Get("doc"), Parent: t.Name, field: f.Index, row: f.Type.Elem()}
	t.Children = append(t.Children, child)
	if f.Type == mapType {
		child.row = reflect.TypeFor[pair]()
	}
	if child.row.Kind() == reflect.Struct {
		return child.addFields(child.row, nil, "")
	}
	return child.addColumn(field{reflect.StructField{Name: f.Name, Type: child.row, Tag: f.Tag}, "value"}, "")
}

func (t *Table) addColumn(f field, prefix string) error {
	c := Column{
		Name: prefix + f.name, Unit: f.Tag.Get("unit"), Doc: f.Tag.Get("doc"),
		Type: storedType(f.Type), Default: f.Tag.Get("default"), field: f.Index,
	}
	if c.Type == "" {
		return fmt.Errorf("field %s is a %v; use a string, bool, signed integer, float64, Extents or Pipeline, "+
			"a struct or slice of those, or a map[string]string", f.Name, f.Type)
	}
	trial := Column{Type: c.Type, Default: c.Default}
	if err := trial.fill(singleRow(reflect.New(f.Type).Elem()), nil); err != nil {
		return fmt.Errorf("the default of field %s: %w", f.Name, err)
	}
	t.Columns = append(t.Columns, c)
	return nil
}

// checkNames refuses two things that would have the same path in the file.
func (s Schema) checkNames() error {
	groups := map[string]bool{listTable: true}
	for _, c := range s.Head.Columns {
		if group, _, ok := strings.Cut(c.Name, "/"); ok {
			groups[group] = true
		}
	}
	for _, t := range slices.Concat(s.Head.Descendants(), s.Section.Descendants()) {
		if groups[t.Name] {
			return fmt.Errorf("/%s is used twice; give one of the fields a table tag", t.Name)
		}
		groups[t.Name] = true
		if len(t.Columns) == 0 && t.Parent == "" {
			return fmt.Errorf("/%s has no column to count its rows by; give its struct a plain field", t.Name)
		}
	}
	return nil
}

// Descendants lists the tables under t, each before its children.
func (t *Table) Descendants() (tables []*Table) {
	for _, child := range t.Children {
		tables = append(tables, child)
		tables = append(tables, child.Descendants()...)
	}
	return tables
}

// of returns the column's field in a row.
func (c Column) of(row reflect.Value) reflect.Value {
	if len(c.field) == 0 {
		return row
	}
	return row.FieldByIndex(c.field)
}
