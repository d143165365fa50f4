package output

import (
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// A rowFunc writes a row of a CSV file.
type rowFunc func(values ...any)

func writeCSV(w io.Writer, rec *record.Record, _ Options) error {
	table := csv.NewWriter(w)
	commandOf(rec).csv(rec.Joined(), func(values ...any) {
		cells := make([]string, len(values))
		for i, value := range values {
			cells[i] = cell(value)
		}
		_ = table.Write(cells) // Error reports it
	})
	table.Flush()
	return table.Error()
}

// cell formats a value so that a spreadsheet takes no text for a formula, and no extents for a number.
func cell(value any) string {
	switch v := value.(type) {
	case record.Extents:
		return record.Crossed(v)
	case float64:
		if math.IsNaN(v) {
			return ""
		}
		if v == math.Trunc(v) { // A size gets no exponent.
			return strconv.FormatFloat(v, 'f', -1, 64)
		}
	case storage.Pipeline:
		return cell(v.String())
	case string:
		start := strings.TrimLeft(v, " ")
		if start != "" && strings.ContainsAny(start[:1], "=+-@\t\r\n") {
			v = "'" + v
		}
		return quote.Exact(v)
	}
	return fmt.Sprint(value)
}

// observationColumns are the first columns of observationRows.
var observationColumns = []any{
	"case", "backend", "label", "shape", "type", "chunk", "filters", "workers", "shared",
	"phase", "op", "pattern", "box_bytes", "page_cache",
	"repeat", "worker", "host", "seconds", "bytes", "transfers", "mib_per_s",
	"os_read_bytes", "os_read_calls", "os_written_bytes", "os_write_calls",
	"cpu_user_seconds", "cpu_system_seconds", "latency_min_seconds", "latency_max_seconds",
}

// observationRows writes a row for each worker in each repeat of each phase. Each ends with its phase's row of the
// summary table.
func observationRows(rec *record.Record, row rowFunc) {
	table := rec.SummaryTable()
	columns := slices.DeleteFunc(table.Columns, func(c record.SummaryColumn) bool {
		return slices.Contains(observationColumns, any(c.Name))
	})
	header := slices.Clone(observationColumns)
	for _, column := range columns {
		header = append(header, column.Name)
	}
	row(header...)
	for _, c := range table.Rows {
		var summary []any
		for _, column := range columns {
			summary = append(summary, column.Of(&c))
		}
		p := &c.Phases[c.PhaseIndex]
		for _, o := range p.Observations {
			rate := float64(o.Bytes) / units.MiB / o.Seconds
			row(append([]any{c.CaseIndex, c.Backend, c.Label, c.Shape, c.Type, c.Chunk, c.Filters, c.Workers, c.Shared,
				c.PhaseIndex, p.Op, p.Pattern, p.BoxBytes, p.PageCache,
				o.Repeat, o.Worker, rec.Hosts[o.Worker], o.Seconds, o.Bytes, o.Transfers, rate,
				o.OS.ReadBytes, o.OS.ReadCalls, o.OS.WrittenBytes, o.OS.WriteCalls,
				o.UserSeconds, o.SystemSeconds, o.LatencyMin, o.LatencyMax}, summary...)...)
		}
	}
}

// observationOrPredictionRows writes the observations or, if nothing was measured, a row for each predicted pattern.
// Only a record with a title, which is one from a trace, has the column "dataset".
func observationOrPredictionRows(rec *record.Record, row rowFunc) {
	patterns := rec.Explanation().Patterns
	if len(rec.Cases) > 0 || len(patterns) == 0 {
		observationRows(rec, row)
		return
	}
	if rec.Explanation().IsRemote() {
		remoteRows(rec, row)
		return
	}
	header := []any{"op", "pattern", "transfers", "wanted_bytes",
		"predicted_read_bytes", "predicted_read_calls", "predicted_written_bytes", "predicted_write_calls",
		"predicted_chunk_loads", "dataset"}
	columns := len(header)
	if rec.Title == "" {
		columns--
	}
	row(header[:columns]...)
	for _, part := range rec.WithParts() {
		for _, p := range part.Explanation().Patterns {
			f := p.Predicted
			row([]any{p.Op, p.Pattern, p.Transfers, p.WantedBytes,
				f.ReadBytes, f.ReadCalls, f.WrittenBytes, f.WriteCalls,
				f.ChunkLoads, part.Title}[:columns]...)
		}
	}
}

// remoteRows writes a row for each reader and each piece of work on object storage. In tune, the work is the whole
// workload on a candidate.
func remoteRows(rec *record.Record, row rowFunc) {
	row("dataset", "work", "reader", "requests", "bytes", "seconds")
	for _, part := range rec.WithParts() {
		e := part.Explanation()
		rows := func(work string, costs ...record.RemoteCost) {
			for _, c := range costs {
				row(e.Subject.Name, work, c.Reader, c.Requests, c.Bytes, c.Seconds)
			}
		}
		rows("open", e.Remote.Opening...)
		rows("list", e.Remote.Listing...)
		for _, p := range e.Patterns {
			rows(p.Op+" "+p.Pattern, p.Remote...)
		}
		workload := func(work string, c *record.Candidate) {
			for i := 0; c != nil && i < len(c.Remote); i++ {
				rows(work, c.Remote[i].RemoteCost)
			}
		}
		workload("all, now", part.Candidate(record.Current))
		workload("all, as advised", part.Candidate(record.Rechunk))
	}
}

// overviewRows writes a row for each figure in each result.
func overviewRows(rec *record.Record, row rowFunc) {
	o := record.SectionOf[record.Overview](rec)
	row("figure", "unit", "file", "host", "started", "median", "low", "high")
	for _, f := range o.Figures {
		for _, level := range f.Rates {
			r := o.Results[level.Result]
			var low, high any = "", ""
			if level.High > 0 {
				low, high = level.Low, level.High
			}
			row(f.Name, f.Unit, r.File, r.Host, r.Started, level.Median, low, high)
		}
	}
}

// tracedDatasetRows writes the CSV of a trace, with a row for each dataset.
func tracedDatasetRows(rec *record.Record, row rowFunc) {
	row("file", "name", "shape", "type", "chunk", "filters", "seconds", "reads", "writes", "bytes_read", "bytes_written",
		"opens", "cache_bytes", "cache_slots", "page_cache", "pattern", "cause")
	for _, d := range rec.Trace().Datasets {
		var pattern, cause string
		if len(d.Patterns) > 0 {
			pattern = d.Patterns[0].Pattern
		}
		if len(d.Findings) > 0 {
			cause = string(d.Findings[0].Cause)
		}
		row(d.File, d.Name, d.Shape, d.Type, d.Chunk, d.Filters, d.Seconds, d.Reads, d.Writes, d.BytesRead, d.BytesWritten,
			d.Opens, d.CacheBytes, d.CacheSlots, d.PageCache, pattern, cause)
	}
}
