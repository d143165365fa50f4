package resultfile

import "github.com/h5gauge/h5gauge/internal/record"

// summaryTable is written for other programs. The file does not list it, so it is never read back.
const summaryTable = "summary"

func (w *writer) summary(rec *record.Record) {
	if rec.Validate() != nil { // Its observations are saved all the same.
		return
	}
	table := rec.SummaryTable()
	if len(table.Rows) == 0 {
		return
	}
	w.createGroup(summaryTable)
	setAttribute(w, summaryTable, "description", "One phase of a case, with its settings, rates and ratios; derived from the other tables")
	for _, c := range table.Columns {
		column := Column{Name: c.Name, Unit: c.Unit, Doc: c.Doc}
		switch c.Of(&table.Rows[0]).(type) {
		case string:
			writeColumn(w, summaryTable, column, summaryValues[string](c, table.Rows))
		case float64:
			writeColumn(w, summaryTable, column, summaryValues[float64](c, table.Rows))
		default:
			writeColumn(w, summaryTable, column, summaryValues[int64](c, table.Rows))
		}
	}
}

func summaryValues[T any](c record.SummaryColumn, rows []record.SummaryRow) []T {
	values := make([]T, len(rows))
	for i := range rows {
		values[i] = c.Of(&rows[i]).(T)
	}
	return values
}
