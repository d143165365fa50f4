package record

import (
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A SummaryTable has a row for each measured phase of each case, with its settings, rates and ratios. It is derived
// from the observations, for other programs to plot.
type SummaryTable struct {
	Columns []SummaryColumn
	Rows    []SummaryRow
}

// A SummaryRow is one measured phase of a case.
type SummaryRow struct {
	*Case
	CaseIndex, PhaseIndex int

	name            string
	phase           *Phase
	latency         Quantiles
	rate, iops      Estimate
	posix, firstDir *Contrast
}

// A SummaryColumn gives the same type for every row: a string, an int64, or a float64 that is NaN where it is absent.
type SummaryColumn struct {
	Name, Unit, Doc string
	Of              func(*SummaryRow) any
}

// SummaryTable returns the table of the record's own cases.
func (r *Record) SummaryTable() (t SummaryTable) {
	for i, name := range r.Names() {
		c := &r.Cases[i]
		for index := 0; c.Phase(index) != nil; index++ {
			p := c.Phase(index)
			s := p.Summary()
			row := SummaryRow{
				Case: c, CaseIndex: i, PhaseIndex: index, name: name, phase: p,
				latency: s.Latency, rate: s.Rate, iops: Estimated(p.Samples("").PerSecond),
				posix: r.VersusPOSIX(c, index), firstDir: r.VersusFirstDir(c, index),
			}
			if p.CountsOperations() {
				row.rate = Estimate{Median: math.NaN()}
			}
			t.Rows = append(t.Rows, row)
		}
	}
	t.Columns = slices.Concat(caseColumns, figureColumns,
		contrastColumns("vs_posix", "its POSIX baseline", func(r *SummaryRow) *Contrast { return r.posix }),
		contrastColumns("vs_first_dir", "the same case in the first folder", func(r *SummaryRow) *Contrast { return r.firstDir }))
	for _, column := range r.settingColumns() {
		if !slices.ContainsFunc(t.Columns, func(other SummaryColumn) bool { return other.Name == column.Name }) {
			t.Columns = append(t.Columns, column)
		}
	}
	return t
}

var caseColumns = []SummaryColumn{
	{"case", "", "The row in /cases", func(r *SummaryRow) any { return int64(r.CaseIndex) }},
	{"phase", "", "The phase within its case, from 0", func(r *SummaryRow) any { return int64(r.PhaseIndex) }},
	{"name", "", "The case's name in the report", func(r *SummaryRow) any { return r.name }},
	{"backend", "", "The back end's name", func(r *SummaryRow) any { return r.Backend }},
	{"knobs", "", "The settings that tell it from other cases of its back end", func(r *SummaryRow) any { return r.Knobs }},
	{"label", "", "What the case stands for", func(r *SummaryRow) any { return r.Label }},
	{"dir", "", "The folder", func(r *SummaryRow) any { return r.Dir }},
	{"shape", "", "The dataset's shape", func(r *SummaryRow) any { return Crossed(r.Shape) }},
	{"type", "", "The element type", func(r *SummaryRow) any { return r.Type }},
	{"chunk", "", "The chunk's shape", func(r *SummaryRow) any { return Crossed(r.Chunk) }},
	{"chunk_bytes", "B", "The chunk's size; 0 if contiguous", func(r *SummaryRow) any { return r.ChunkBytes() }},
	{"filters", "", "The filter pipeline", func(r *SummaryRow) any { return r.Filters.String() }},
	{"workers", "", "Processes or ranks", func(r *SummaryRow) any { return int64(r.Workers) }},
	{"grid", "", "How many of them lie along each axis", func(r *SummaryRow) any { return Crossed(r.Grid) }},
	{"depth", "", "Transfers that each keeps in flight", func(r *SummaryRow) any { return int64(r.Depth) }},
	{"write_pattern", "", "The pattern that wrote the file", func(r *SummaryRow) any { return r.WritePattern() }},
	{"op", "", "What the phase does", func(r *SummaryRow) any { return r.phase.Op }},
	{"pattern", "", "Its pattern", func(r *SummaryRow) any { return r.phase.Pattern }},
	{"box_bytes", "B", "Its largest transfer", func(r *SummaryRow) any { return r.phase.BoxBytes }},
	{"page_cache", "", "cold or warm, as it really was", func(r *SummaryRow) any { return r.phase.PageCache }},
}

var figureColumns = []SummaryColumn{
	{"median_mib_per_s", "MiB/s", "The median rate of all workers together", func(r *SummaryRow) any { return r.rate.Median }},
	{"median_mib_per_s_low", "MiB/s", "The lower end of its 95% interval", func(r *SummaryRow) any { return orNaN(r.rate.Low) }},
	{"median_mib_per_s_high", "MiB/s", "The upper end", func(r *SummaryRow) any { return orNaN(r.rate.High) }},
	{"median_iops", "1/s", "The median rate of transfers or operations", func(r *SummaryRow) any { return r.iops.Median }},
	{"latency_p50_seconds", "s", "The median time of a transfer", func(r *SummaryRow) any { return r.latency.Median }},
	{"latency_p99_seconds", "s", "Its 99th percentile", func(r *SummaryRow) any { return r.latency.P99 }},
	{"latency_p99_9_seconds", "s", "Its 99.9th percentile", func(r *SummaryRow) any { return r.latency.P999 }},
}

// Crossed writes extents as 64x64, which no program takes for a number.
func Crossed(e Extents) string { return strings.ReplaceAll(e.String(), ",", "x") }

func orNaN(value *float64) float64 {
	if value == nil {
		return math.NaN()
	}
	return *value
}

// contrastColumns returns the columns of a ratio, for which of gives nil in a row that has none.
func contrastColumns(name, base string, of func(*SummaryRow) *Contrast) []SummaryColumn {
	filled := func(r *SummaryRow) Contrast {
		if c := of(r); c != nil {
			return *c
		}
		return Contrast{Ratio: math.NaN()}
	}
	return []SummaryColumn{
		{name, "", "The rate over that of " + base, func(r *SummaryRow) any { return filled(r).Ratio }},
		{name + "_low", "", "The lower end of its 95% interval", func(r *SummaryRow) any { return orNaN(filled(r).Low) }},
		{name + "_high", "", "The upper end", func(r *SummaryRow) any { return orNaN(filled(r).High) }},
		{name + "_verdict", "", "same, slower, faster or unknown", func(r *SummaryRow) any { return filled(r).Verdict }},
	}
}

// SettingNames returns the name of every setting that the back end of some case has, in order.
func (r *Record) SettingNames() []string {
	names := map[string]string{}
	for i := range r.Cases {
		maps.Copy(names, r.Cases[i].Settings)
	}
	return slices.Sorted(maps.Keys(names))
}

var notInColumnNames = regexp.MustCompile(`[^A-Za-z0-9]`)

// settingColumns returns a column for each setting. It has numbers if all of the setting's values are sizes or counts.
func (r *Record) settingColumns() (columns []SummaryColumn) {
	for _, name := range r.SettingNames() {
		column := SummaryColumn{
			Name: notInColumnNames.ReplaceAllString(name, "_"),
			Doc:  "The setting " + name + ", where it applies",
			Of:   func(r *SummaryRow) any { return r.Settings[name] },
		}
		isText := func(c Case) bool { return c.Settings[name] != "" && math.IsNaN(c.SettingNumber(name)) }
		if !slices.ContainsFunc(r.Cases, isText) {
			column.Of = func(r *SummaryRow) any { return r.SettingNumber(name) }
		}
		if column.Name != "" {
			columns = append(columns, column)
		}
	}
	return columns
}

// SettingNumber returns a setting that is a size or a count, and otherwise NaN.
func (c *Case) SettingNumber(name string) float64 {
	n, err := units.ParseSize(c.Settings[name])
	if err != nil {
		return math.NaN()
	}
	return float64(n)
}
