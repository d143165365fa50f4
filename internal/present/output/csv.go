package output

import (
	"encoding/csv"
	"fmt"
	"io"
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

// cell keeps a spreadsheet from taking text for a formula, or extents for a number.
func cell(value any) string {
	switch v := value.(type) {
	case record.Extents:
		return strings.ReplaceAll(v.String(), ",", "x")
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

// observations gives a row for each.
func observations(rec *record.Record, row rowFunc) {
	row("case", "backend", "label", "shape", "type", "chunk", "filters", "workers", "shared",
		"phase", "op", "pattern", "box_bytes", "page_cache",
		"repeat", "worker", "host", "seconds", "bytes", "transfers", "mib_per_s",
		"os_read_bytes", "os_read_calls", "os_written_bytes", "os_write_calls",
		"cpu_user_seconds", "cpu_system_seconds", "latency_min_seconds", "latency_max_seconds")
	for i, c := range rec.Cases {
		for phase, p := range c.Phases {
			for _, o := range p.Observations {
				rate := float64(o.Bytes) / units.MiB / o.Seconds
				row(i, c.Backend, c.Label, c.Shape, c.Type, c.Chunk, c.Filters, c.Workers, c.Shared,
					phase, p.Op, p.Pattern, p.BoxBytes, p.PageCache,
					o.Repeat, o.Worker, rec.Hosts[o.Worker], o.Seconds, o.Bytes, o.Transfers, rate,
					o.OS.ReadBytes, o.OS.ReadCalls, o.OS.WrittenBytes, o.OS.WriteCalls,
					o.UserSeconds, o.SystemSeconds, o.LatencyMin, o.LatencyMax)
			}
		}
	}
}

// observationsOrPredictions gives a row for each prediction where nothing was measured.
func observationsOrPredictions(rec *record.Record, row rowFunc) {
	patterns := rec.Explanation().Patterns
	if len(rec.Cases) > 0 || len(patterns) == 0 {
		observations(rec, row)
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
