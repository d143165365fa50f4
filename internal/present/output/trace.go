package output

import (
	"slices"

	"github.com/h5gauge/h5gauge/cube"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// traceKeys makes every empty list [] and not null.
func traceKeys(rec *record.Record) any {
	t := *rec.Trace()
	t.Calls = list(t.Calls)
	t.Processes = list(t.Processes)
	t.Files = list(t.Files)
	t.Datasets = list(t.Datasets)
	t.Findings = list(t.Findings)
	t.Swaps = list(t.Swaps)
	t.Timeline = list(t.Timeline)
	for i := range t.Datasets {
		d := &t.Datasets[i]
		d.Shape = list(d.Shape)
		d.Patterns = list(d.Patterns)
		d.Findings = list(d.Findings)
		d.Sequences = list(d.Sequences)
	}
	return t
}

// tracedDatasets gives a row for each.
func tracedDatasets(rec *record.Record, row rowFunc) {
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

// tracedCalls has a call for each dataset, and one for the time that belongs to none. The locations are the processes.
func tracedCalls(rec *record.Record, p profile) (calls []*cube.Call) {
	t := rec.Trace()
	names := uniqueNames{}
	others := &cube.Call{Name: names.take("other calls")}
	rest := p.row(others, "time", 0)
	for i, process := range t.Processes {
		rest[p.location[i]] = process.CallSeconds
	}
	for i := range t.Datasets {
		call := &cube.Call{Name: names.take(trace.Name(t, &t.Datasets[i]))}
		for _, s := range t.Datasets[i].Sequences {
			where := p.location[s.Process]
			p.row(call, "time", 0)[where] += s.Seconds
			p.row(call, "visits", 0)[where] += float64(s.Transfers)
			p.row(call, "bytes_read", 0)[where] += float64(s.Bytes - s.BytesWritten)
			p.row(call, "bytes_written", 0)[where] += float64(s.BytesWritten)
			rest[where] = max(rest[where]-s.Seconds, 0)
		}
		calls = append(calls, call)
	}
	return slices.Concat(calls, []*cube.Call{others})
}
