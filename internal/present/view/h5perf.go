package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// An h5perfReport is the text that h5perf_serial prints. Scripts parse it, so every space counts.
type h5perfReport struct {
	text   strings.Builder
	rec    *record.Record
	params *record.H5perf
}

// The levels of -D from which h5perf_serial prints more.
const (
	debugFileNames    = 1
	debugIterations   = 3
	debugTimerDetails = 4
)

// H5perfReport returns the report of the h5perf command, which is the text of H5perf as one block.
func H5perfReport(rec *record.Record, _ Options) doc.Document {
	var d doc.Document
	d.Add(doc.Code, H5perf(rec))
	return d
}

// H5perf returns the record of the h5perf command in the format of h5perf_serial.
func H5perf(rec *record.Record) string {
	if len(rec.Cases) == 0 {
		return ""
	}
	r := &h5perfReport{rec: rec, params: record.SectionOf[record.H5perf](rec)}
	// The case through HDF5, if there is one, comes last.
	last := &rec.Cases[len(rec.Cases)-1]
	r.parameters(last)
	r.sizes(last.Shape)
	for i := range rec.Cases {
		r.api(&rec.Cases[i])
	}
	return r.text.String()
}

// line prints a line, indented by depth steps.
func (r *h5perfReport) line(depth int, format string, args ...any) {
	r.text.WriteString(strings.Repeat("    ", depth))
	fmt.Fprintf(&r.text, format, args...)
	r.text.WriteByte('\n')
}

// sizeList prints sizes as h5perf_serial does: each followed by a space, and with a unit if it is an exact multiple.
func sizeList(sizes []int64) string {
	suffixes := []string{"", "KB", "MB", "GB"}
	var text strings.Builder
	for _, size := range sizes {
		unit := 0
		for unit < len(suffixes)-1 && size >= units.KiB && size%units.KiB == 0 {
			size /= units.KiB
			unit++
		}
		fmt.Fprintf(&text, "%d%s ", size, suffixes[unit])
	}
	return text.String()
}

func (r *h5perfReport) parameters(last *record.Case) {
	apis := ""
	if !r.rec.Cases[0].HDF5() {
		apis += "posix "
	}
	if last.HDF5() {
		apis += "hdf5 "
	}
	prefix := "not set"
	if r.params.PrefixSet {
		prefix = r.params.Prefix
	}
	r.line(0, "HDF5 Library: Version %s", r.rec.Environment.HDF5)
	r.line(0, "==== Parameters ====")
	r.line(0, "IO API=%s", apis)
	r.line(0, "Number of iterations=%d", r.rec.Method.Repeats)
	r.line(0, "Dataset size=%s", sizeList(last.Shape))
	r.line(0, "Transfer buffer size=%s", sizeList(r.params.Buffer))
	r.line(0, "Page Aggregation Disabled")
	r.line(0, "Dimension access order=%s", sizeList(r.params.Order))
	if last.HDF5() {
		r.layout(last)
		r.line(0, "HDF5 file driver=%s", last.Backend)
	}
	r.line(0, "Env HDF5_PREFIX=%s", prefix)
	r.line(0, "==== End of Parameters ====\n")
}

func (r *h5perfReport) layout(c *record.Case) {
	if c.Chunk == nil {
		r.line(0, "HDF5 data storage method=Contiguous")
		return
	}
	dimensions := "Fixed"
	if c.Extendable {
		dimensions = "Extendable"
	}
	r.line(0, "HDF5 data storage method=Chunked")
	r.line(0, "HDF5 chunk size=%s", sizeList(c.Chunk))
	r.line(0, "HDF5 dataset dimensions=%s", dimensions)
}

func (r *h5perfReport) sizes(shape []int64) {
	bufferBytes := int64(1)
	fileBytes := 1.0
	for axis := range min(len(shape), len(r.params.Buffer)) {
		bufferBytes *= min(r.params.Buffer[axis], shape[axis])
		fileBytes *= float64(shape[axis])
	}
	r.line(0, "Transfer Buffer Size (bytes): %d", bufferBytes)
	r.line(0, "File Size(MB): %.2f", fileBytes/units.MiB)
}

// api prints the results of one case, which h5perf_serial calls an IO API.
func (r *h5perfReport) api(c *record.Case) {
	api := "POSIX"
	file := r.params.POSIXFile
	if c.HDF5() {
		api = "HDF5"
		file = r.params.HDF5File
	}
	r.line(2, "IO API = %s", api)
	if c.Phase(0) == nil {
		return
	}
	for range c.Phases[0].Observations {
		if r.params.DebugLevel >= debugTimerDetails {
			r.line(0, "Timer details:")
		}
		if r.params.DebugLevel >= debugFileNames {
			r.line(0, "data filename=%s", file)
		}
	}
	for i := 0; c.Phase(i) != nil; i++ {
		r.phase(c.Phase(i))
	}
}

func (r *h5perfReport) phase(p *record.Phase) {
	var raw, dataset, openToClose []float64
	for _, o := range p.Observations {
		raw = append(raw, secondsIn(o, record.ScopeTransfer))
		dataset = append(dataset, secondsIn(o,
			record.ScopePrepare, record.ScopeCreate, record.ScopeLookup, record.ScopeTransfer, record.ScopeFlush))
		openToClose = append(openToClose, o.Seconds)
	}
	name := "Read"
	if p.Op == record.Write {
		name = "Write"
	}
	bytes := p.Observations[0].Bytes
	if r.params.DebugRaw {
		r.timer("Raw Data "+name, bytes, raw)
	}
	r.timer(name, bytes, dataset)
	r.timer(name+" Open-Close", bytes, openToClose)
}

// timer prints the throughputs of one of h5perf_serial's timers, from its time in each iteration.
func (r *h5perfReport) timer(name string, bytes int64, times []float64) {
	if r.params.DebugLevel >= debugIterations {
		r.line(3, "%s details:", name)
		for i, seconds := range times {
			r.line(4, "Iteration %d:", i+1)
			r.line(5, "Minimum Time: %.2fs", seconds)
			r.line(5, "Maximum Time: %.2fs", seconds)
		}
	}
	var mean float64
	for _, seconds := range times {
		mean += seconds / float64(len(times))
	}
	r.line(3, "%s (%d iteration(s)):", name, len(times))
	r.throughput("Maximum", bytes, slices.Min(times))
	r.throughput("Average", bytes, mean)
	r.throughput("Minimum", bytes, slices.Max(times))
}

func (r *h5perfReport) throughput(kind string, bytes int64, seconds float64) {
	took := ""
	if r.params.DebugTimes {
		took = fmt.Sprintf(" (%7.3f s)", seconds)
	}
	r.line(4, "%s Throughput: %6.2f MB/s%s", kind, float64(bytes)/units.MiB/seconds, took)
}
