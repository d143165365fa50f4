package resultfile

import (
	"fmt"
	"reflect"

	"github.com/h5gauge/h5gauge/internal/record"
)

// listTable is the table in which a file lists the attributes and columns that it holds.
const listTable = "contents"

// attributes is the name of a table of one row that stands for a file's attributes.
const attributes = ""

// An item is an attribute or a column.
type item struct{ table, name, storedAs string }

// contents are a file's values as plain tables. They use none of the record's types, so a migration
// keeps working when those change.
type contents struct {
	Format    int64
	FileBytes int64
	Tables    map[string]columns // only those with rows
	Parts     []*contents
}

// columns are equally long, and each is a []string, an []int64 or a []float64.
type columns map[string]any

func (c columns) rows() int {
	for _, values := range c {
		return reflect.ValueOf(values).Len()
	}
	return 0
}

func (c *contents) put(table, name string, values any) {
	if c.Tables[table] == nil {
		c.Tables[table] = columns{}
	}
	c.Tables[table][name] = values
}

// texts returns a column of text, or nil if there is none.
func (c *contents) texts(table, name string) []string {
	values, _ := c.Tables[table][name].([]string)
	return values
}

// firstText returns an attribute or the first row of a column, or "" if there is none.
func (c *contents) firstText(table, name string) string {
	if values := c.texts(table, name); len(values) > 0 {
		return values[0]
	}
	return ""
}

// appendText adds a row to a table that is a list of texts.
func (c *contents) appendText(table, value string) {
	c.put(table, "value", append(c.texts(table, "value"), value))
}

// takeSettings removes a table of names and values, and returns it as a map.
func (c *contents) takeSettings(table string) map[string]string {
	settings := map[string]string{}
	names := c.texts(table, "name")
	values := c.texts(table, "value")
	for i := range min(len(names), len(values)) {
		settings[names[i]] = values[i]
	}
	delete(c.Tables, table)
	return settings
}

func (c *contents) command() string { return c.firstText(attributes, "command") }

// pathOf returns an item's name for a message.
func pathOf(table, name string) string {
	if table == attributes {
		return name
	}
	return "/" + table + "/" + name
}

func damaged(cause error) error { return fmt.Errorf("the result is damaged: %w", cause) }

// migrations has, for each earlier format, the step to the next. A step spells out the names
// that it uses, so that it stays right when the record's types change.
var migrations = [record.Format]func(*contents) error{
	1: fromFormat1,
	2: fromFormat2,
}

// migrate brings the tables up to record.Format. The contents keep their file's Format.
func migrate(c *contents) error {
	for _, step := range migrations[c.Format:] {
		if err := step(c); err != nil {
			return err
		}
	}
	return nil
}
