package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// Explain returns the report of the explain command.
func Explain(rec *record.Record, _ Options) doc.Document { return eachPart(rec, explainPart) }

func explainPart(rec *record.Record) doc.Document {
	var d doc.Document
	e := rec.Explanation()
	if e.HasSubject() {
		addSubject(&d, rec)
	} else {
		d.Addf(doc.Text, "%s: %s", rec.Input.File, units.Plural(len(e.Datasets), "dataset"))
	}
	addDatasets(&d, e)
	addFileFindings(&d, e)
	for _, p := range e.Patterns {
		addPrediction(&d, p, e.Subject.Chunk != nil, MeasuredPhase(rec, p))
		addCauses(&d, p)
	}
	addProblems(&d, rec)
	d.Add(doc.Finding, explainVerdict(e))
	return d
}

// ExplainHeadline names the pattern that wastes most, and its main cause.
func ExplainHeadline(rec *record.Record) string {
	troubled := withFindings(rec.Explanation().Patterns)
	if len(troubled) == 0 {
		return explainVerdict(rec.Explanation())
	}
	worst := slices.MaxFunc(troubled, func(a, b record.Pattern) int { return cmp.Compare(amplification(a), amplification(b)) })
	symptom := "is slow"
	if amplification(worst) >= 2 {
		symptom = "moves " + units.Times(amplification(worst)) + " the bytes that it wants"
	}
	return fmt.Sprintf("%s '%s' %s; the main cause: %s.",
		verbs[worst.Op].doing, worst.Pattern, symptom, mainCause(worst))
}

// amplification returns the bytes that a pattern is predicted to move for each byte that it wants.
func amplification(p record.Pattern) float64 {
	return float64(p.Predicted.ReadBytes+p.Predicted.WrittenBytes+1) / float64(p.WantedBytes)
}

func withFindings(patterns []record.Pattern) []record.Pattern {
	return slices.DeleteFunc(slices.Clone(patterns), func(p record.Pattern) bool { return len(p.Findings) == 0 })
}

func mainCause(p record.Pattern) string { return causeInWords(p.Findings[0].Cause) }

func causeInWords(cause record.Cause) string { return strings.ReplaceAll(string(cause), "-", " ") }

// MeasuredPhase returns the phase in which explain measured a pattern, or nil.
func MeasuredPhase(rec *record.Record, p record.Pattern) *record.Phase {
	for _, c := range rec.Cases {
		for i, phase := range c.Phases {
			if phase.Op == p.Op && phase.Pattern == p.Pattern {
				return c.Phase(i)
			}
		}
	}
	return nil
}

// addSubject describes the dataset that explain or tune was asked about.
func addSubject(d *doc.Document, rec *record.Record) {
	s := rec.Explanation().Subject
	name := "Dataset"
	if s.File != "" {
		name = s.File + ":" + s.Name
	} else if rec.Title != "" {
		name = rec.Title
	}
	d.Addf(doc.Text, "%s: %s %s (%s)", name, s.Shape, s.TypeName, units.Bytes(s.Dataset().Bytes()))
	d.Add(doc.Text, describeNames(s))
	d.Addf(doc.Text, "%s; HDF5 %s", describeLayout(s), rec.Environment.HDF5)
	addNotes(d, rec)
}

// shownFields is how many fields of a compound type are named.
const shownFields = 8

// describeNames lists the names of the axes and fields, which a pattern can use.
func describeNames(s record.Subject) string {
	var parts []string
	if len(s.Axes) > 0 {
		var axes []string
		for _, name := range s.Axes {
			axes = append(axes, cmp.Or(name, "(no name)"))
		}
		parts = append(parts, "Axes: "+strings.Join(axes, ", "))
	}
	if len(s.Fields) > 0 {
		var fields []string
		for _, field := range s.Fields[:min(len(s.Fields), shownFields)] {
			fields = append(fields, field.Name)
		}
		if more := len(s.Fields) - len(fields); more > 0 {
			fields = append(fields, fmt.Sprintf("%d more", more))
		}
		parts = append(parts, "Fields: "+doc.List(fields))
	}
	return strings.Join(parts, ". ")
}

func describeLayout(s record.Subject) string {
	if s.Chunk == nil {
		return "Contiguous"
	}
	filters := s.Filters.String()
	if len(s.Filters) == 0 {
		filters = "no filter"
	}
	return fmt.Sprintf("Chunk %s (%s), %s; cache %s with %d slots",
		s.Chunk, units.Bytes(s.Dataset().ChunkBytes()), filters, units.Bytes(s.CacheBytes), s.CacheSlots)
}

// notableMemory is the least memory of one call that the table of predictions shows.
const notableMemory = 16 * units.MiB

// describeTransfers counts a pattern's calls, as boxes or as lists of boxes.
func describeTransfers(p record.Pattern) string {
	pattern, err := plan.Parse(p.Pattern) // the name of a sequence is no pattern
	if err == nil && pattern.Batch > 1 {
		return units.Plural(p.Transfers, "list") + " of boxes"
	}
	return units.Plural(p.Transfers, "box")
}

// addPrediction adds the table of a pattern's figures. The phase is nil if it was not measured.
func addPrediction(d *doc.Document, p record.Pattern, chunked bool, phase *record.Phase) {
	caption := fmt.Sprintf("%s: %s, %s wanted", PatternName(p), describeTransfers(p), units.Bytes(p.WantedBytes))
	table := d.AddTable(caption, 1, "", "predicted", "x wanted")
	var seen record.Summary
	if phase != nil {
		table.Header = append(table.Header, "measured")
		seen = phase.Summary()
	}
	count := func(name string, predicted int64) []string {
		return []string{name, units.Count(predicted), ""}
	}
	bytes := func(name string, predicted int64) []string {
		return []string{name, units.Bytes(predicted), units.Times(float64(predicted) / float64(p.WantedBytes))}
	}
	addMeasured := func(cells []string, measured string) {
		if phase != nil {
			cells = append(cells, measured)
		}
		table.Add(cells...)
	}

	f := p.Predicted
	if chunked {
		table.Add(count("chunks touched", f.ChunksTouched)...)
		table.Add(count("chunks loaded", f.ChunkLoads)...)
	}
	if chunked && writes(p.Op) {
		table.Add(count("chunks written", f.ChunkStores)...)
	}
	if writes(p.Op) {
		addMeasured(bytes("kernel bytes written", f.WrittenBytes), units.Bytes(seen.OS.WrittenBytes))
		addMeasured(count("kernel write calls", f.WriteCalls), units.Count(seen.OS.WriteCalls))
	}
	addMeasured(bytes("kernel bytes read", f.ReadBytes), units.Bytes(seen.OS.ReadBytes))
	addMeasured(count("kernel read calls", f.ReadCalls), units.Count(seen.OS.ReadCalls))
	if f.InflatedBytes > 0 {
		table.Add(bytes("bytes inflated", f.InflatedBytes)...)
	}
	if f.MemoryBytes >= notableMemory {
		table.Add(bytes("memory of a call", f.MemoryBytes)...)
	}
	if phase != nil {
		name := fmt.Sprintf("time (%s, median of %d)", phase.CacheLabel(), len(seen.Seconds))
		table.Add(name, "", "", units.Seconds(record.Median(seen.Seconds)))
	}
}

// addCauses lists a pattern's findings, after a note if its figures come from sampling.
func addCauses(d *doc.Document, p record.Pattern) {
	if p.Predicted.Simulated < 1 {
		d.Addf(doc.Item, "These figures come from sampling: "+
			"%s%% of the pattern was simulated, and the rest extrapolated.", units.Figure(100*p.Predicted.Simulated))
	}
	if len(p.Findings) == 0 {
		d.Add(doc.Item, "No cause found: the layout and the cache suit this pattern.")
	}
	for i, f := range p.Findings {
		text := withCost(f)
		if i == 0 && len(p.Findings) > 1 {
			text = "Worst: " + text
		}
		d.Add(doc.Item, text)
	}
	for _, remark := range ReaderRemarks(p) {
		d.Add(doc.Item, remark)
	}
}

// explainVerdict sums up the file and the patterns, and says what was not examined where it found nothing.
func explainVerdict(e *record.Explanation) string {
	var sentences []string
	if len(e.Findings) > 0 {
		var causes []string
		for _, f := range e.Findings {
			causes = append(causes, causeInWords(f.Cause))
		}
		sentences = append(sentences, "The file as a whole loses time to "+doc.List(causes)+".")
	}
	troubled := withFindings(e.Patterns)
	switch {
	case !e.HasSubject():
		sentences = append(sentences, "No dataset has a layout to examine: scalars, empty datasets and data in "+
			"external raw files have none. Only the numbers of datasets and attributes were looked at.")
	case len(troubled) > 0:
		sentences = append(sentences, describeSlowPatterns(troubled, e.Subject)+versionVerdict(e.Patterns))
	case len(e.Findings) == 0:
		sentences = append(sentences, "No cause found in this dataset's layout, cache and type, or in the calls."+
			versionVerdict(e.Patterns), "The speed of the storage, the filters and your own code was not examined.")
	}
	if len(e.Unexamined) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s of the file could not be examined, starting with %s.",
			units.Plural(len(e.Unexamined), "part"), e.Unexamined[0].Name))
	}
	return strings.Join(sentences, " ")
}

func describeSlowPatterns(troubled []record.Pattern, s record.Subject) string {
	var troubles []string
	remedy := "The fix is in the program, not in the file."
	for _, p := range troubled {
		doing := strings.ToLower(verbs[p.Op].doing)
		troubles = append(troubles, fmt.Sprintf("%s '%s' (%s)", doing, p.Pattern, mainCause(p)))
		if slices.ContainsFunc(p.Findings, func(f record.Finding) bool { return !f.InProgram() }) {
			remedy = "`h5gauge tune` with the same arguments measures the fixes."
		}
	}
	if s.VariableLength {
		remedy = "The fixes above are not measured, since `h5gauge tune` does not take variable-length data."
	}
	return "Time is lost in " + doc.List(troubles) + ". " + remedy
}
