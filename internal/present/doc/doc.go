// Package doc is a report as headings, text and tables, apart from how it is shown.
// Every string in it is plain text, which each renderer escapes in its own way; see Prose for code in it.
package doc

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
)

// A Kind is a kind of block. The HTML template knows the kinds by their values.
type Kind string

// The kinds.
const (
	Heading Kind = "heading"
	Text    Kind = "text"
	Finding Kind = "finding" // text that answers the user's question
	Item    Kind = "item"    // text in a list
	Code    Kind = "code"    // lines to be shown, and pasted, exactly as they are
	Grid    Kind = "grid"    // a table
)

// A Block is one part of a document.
type Block struct {
	Kind  Kind
	Text  string // a table's caption
	Table *Table
}

// A Table has columns of labels, aligned left, and of figures, aligned right.
type Table struct {
	Labels int      // how many columns, from the first, are labels
	Header []string // a line break puts a unit under a name
	Rows   [][]string
}

// A Document is a sequence of blocks.
type Document []Block

// Add appends a block of text, unless the text is empty.
func (d *Document) Add(kind Kind, text string) {
	if text != "" {
		*d = append(*d, Block{Kind: kind, Text: text})
	}
}

// Addf is Add with a format.
func (d *Document) Addf(kind Kind, format string, args ...any) {
	d.Add(kind, fmt.Sprintf(format, args...))
}

// AddTable appends a table, to which the caller then adds rows.
func (d *Document) AddTable(caption string, labels int, header ...string) *Table {
	t := &Table{Labels: labels, Header: header}
	*d = append(*d, Block{Kind: Grid, Text: caption, Table: t})
	return t
}

// Add appends a row. Missing cells are empty.
func (t *Table) Add(cells ...string) {
	row := make([]string, max(len(cells), len(t.Header)))
	copy(row, cells)
	t.Rows = append(t.Rows, row)
}

// Narrow drops all columns after the given number.
func (t *Table) Narrow(columns int) {
	t.Header = t.Header[:columns]
	for i, row := range t.Rows {
		t.Rows[i] = row[:columns]
	}
}

// Printable spells out control characters and bytes that are not UTF-8.
func Printable(text string) string { return quote.Printable(text) }

// printableLines is Printable for each line, and drops the last line break.
func printableLines(text string) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i := range lines {
		lines[i] = Printable(lines[i])
	}
	return strings.Join(lines, "\n")
}

// List joins words as a sentence would: "a, b and c".
func List(words []string) string {
	if len(words) < 2 {
		return strings.Join(words, "")
	}
	last := len(words) - 1
	return strings.Join(words[:last], ", ") + " and " + words[last]
}
