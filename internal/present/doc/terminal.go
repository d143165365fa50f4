package doc

import (
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
	"github.com/mitchellh/go-wordwrap"
)

// Width is the number of columns that text is wrapped to.
const Width = 100

// Terminal renders the document as text, with emphasis if color is set.
func (d Document) Terminal(color bool) string {
	var out strings.Builder
	bold := func(s string) string {
		if !color {
			return s
		}
		return text.Bold.EscapeSeq() + s + text.Reset.EscapeSeq()
	}
	for i, b := range d {
		if i > 0 && separated(d[i-1].Kind, b.Kind) {
			out.WriteByte('\n')
		}
		wrapped := wordwrap.WrapString(Printable(b.Text), Width)
		switch b.Kind {
		case Heading, Finding:
			out.WriteString(bold(wrapped))
		case Text:
			out.WriteString(wrapped)
		case Item:
			narrower := wordwrap.WrapString(Printable(b.Text), Width-2)
			out.WriteString("- " + strings.ReplaceAll(narrower, "\n", "\n  "))
		case Code:
			out.WriteString(printableLines(b.Text))
		case Grid:
			if b.Text != "" {
				out.WriteString(bold(wrapped) + "\n")
			}
			out.WriteString(b.Table.terminal())
		}
		out.WriteByte('\n')
	}
	return out.String()
}

// separated reports whether an empty line comes between two blocks.
func separated(before, after Kind) bool {
	switch {
	case before == Heading:
		return false
	case before == Grid, after == Grid, after == Code, before == Code && after == Item:
		return true
	case after == Item: // a list follows its introduction
		return false
	}
	return before != after
}

func (t *Table) terminal() string {
	w := table.NewWriter()
	w.SetStyle(table.Style{
		Box:     table.BoxStyle{MiddleHorizontal: "-", MiddleSeparator: "  ", MiddleVertical: "  "},
		Options: table.Options{SeparateColumns: true, SeparateHeader: true},
	})
	w.SuppressTrailingSpaces()
	var columns []table.ColumnConfig
	var header table.Row
	for i, name := range t.Header {
		align := text.AlignRight
		if i < t.Labels {
			align = text.AlignLeft
		}
		columns = append(columns, table.ColumnConfig{
			Number:       i + 1,
			Align:        align,
			AlignHeader:  align,
			VAlignHeader: text.VAlignBottom,
		})
		header = append(header, name)
	}
	w.SetColumnConfigs(columns)
	w.AppendHeader(header)
	for _, cells := range t.Rows {
		row := make(table.Row, len(cells))
		for i, cell := range cells {
			row[i] = Printable(cell)
		}
		w.AppendRow(row)
	}
	return w.Render()
}
