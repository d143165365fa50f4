package view

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// Explain returns the report of the explain command: the answer, the figures of each dataset, and the next step.
func Explain(rec *record.Record, _ Options) doc.Document {
	var d doc.Document
	addAnswer(&d, explainAnswer(rec))
	d = append(d, eachPart(rec, func(part *record.Record) doc.Document {
		var own doc.Document
		if part != rec {
			addAnswer(&own, explainAnswer(part))
		}
		addExplanation(&own, part)
		return own
	})...)
	addExplainNextStep(&d, rec)
	return d
}

// addExplanation adds the evidence about one dataset and its file.
func addExplanation(d *doc.Document, rec *record.Record) {
	e := rec.Explanation()
	if e.IsRemote() {
		addRemoteExplanation(d, rec)
		return
	}
	if e.HasSubject() {
		addSubjectLayout(d, rec)
	} else {
		d.Addf(doc.Text, "%s has %s.", rec.Input.File, units.Plural(len(e.Datasets), "dataset"))
	}
	for _, p := range e.Patterns {
		addPrediction(d, e, p, MeasuredPhase(rec, p))
		addCauses(d, p, len(e.Patterns) > 1)
	}
	addProblems(d, rec)
	addDatasets(d, e)
	addFileFindings(d, e)
	if e.HasSubject() {
		d.Add(doc.Heading, "Notes")
	}
	for _, note := range slices.Concat(rec.Notes, explainLimits(rec)) {
		d.Add(doc.Item, note)
	}
}

// explainLimits says where the figures come from, and how far the search for a cause went.
func explainLimits(rec *record.Record) []string {
	e := rec.Explanation()
	if !e.HasSubject() {
		return nil
	}
	source := "The estimates come from simulating HDF5 on this layout."
	if len(rec.Cases) > 0 {
		source += " The measurement used h5gauge's own HDF5, " + rec.Environment.HDF5 + "."
	} else if !e.Subject.VariableLength {
		source += " Add `--measure` to run the calls too."
	}
	limits := []string{source, versionsAgree(e.Patterns)}
	if len(e.Subject.Filters) > 0 && len(withFindings(e.Patterns)) == 0 {
		limits = append(limits, "Compression is named as a cause only if it takes most of the time, and another "+
			"lossless filter is much faster on a sample of the file. No sample is tried without a file, with a lossy "+
			"filter, or if a plugin is missing.")
	}
	return limits
}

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

// addSubject describes the dataset that tune was asked about, and adds the notes.
func addSubject(d *doc.Document, rec *record.Record) {
	addSubjectLayout(d, rec)
	d.Addf(doc.Text, "Tested with h5gauge's HDF5 %s", rec.Environment.HDF5)
	addNotes(d, rec)
}

// addSubjectLayout describes the dataset that explain or tune was asked about.
func addSubjectLayout(d *doc.Document, rec *record.Record) {
	s := rec.Explanation().Subject
	name := "Dataset"
	if s.File != "" {
		name = s.File + ":" + s.Name
	} else if rec.Title != "" {
		name = rec.Title
	}
	d.Addf(doc.Text, "%s: %s", name, describe.Array(s.Dataset(), cmp.Or(s.TypeName, s.Type)))
	d.Add(doc.Text, describeFields(s))
	d.Add(doc.Text, describeLayout(s))
}

// describeFields lists the first fields of a compound type, and is "" for any other.
func describeFields(s record.Subject) string {
	const shownFields = 8
	if len(s.Fields) == 0 {
		return ""
	}
	var fields []string
	for _, field := range s.Fields[:min(len(s.Fields), shownFields)] {
		fields = append(fields, field.Name)
	}
	if more := len(s.Fields) - len(fields); more > 0 {
		fields = append(fields, fmt.Sprintf("%d more", more))
	}
	return "Fields: " + doc.List(fields)
}

func describeLayout(s record.Subject) string {
	if s.Chunk == nil {
		return "Contiguous"
	}
	filters := s.Filters.String()
	if len(s.Filters) == 0 {
		filters = "no filter"
	}
	return fmt.Sprintf("Chunk %s, %s; chunk cache %s", describe.Chunk(s.Dataset()), filters, ownCache(s))
}

// ownCache returns the cache of the user's program in words.
func ownCache(s record.Subject) string {
	return emit.CacheSize(s, &record.Candidate{CacheBytes: s.CacheBytes, CacheSlots: s.CacheSlots})
}

// DescribeCalls returns a pattern's calls in words, and then the pattern. Traced calls only resemble theirs.
func DescribeCalls(e *record.Explanation, p record.Pattern) string {
	noun := p.Op
	if p.Op == record.Update {
		noun = "call"
	}
	dataset := e.Subject.Dataset()
	text := describe.Access(dataset, p.Pattern, p.Transfers, noun)
	if typical := describe.Selection(dataset, p.Pattern); len(e.Uses) > 0 && typical != "" {
		text = units.Plural(p.Transfers, "traced "+noun) + ", typically covering " + typical
	}
	return fmt.Sprintf("%s (pattern '%s')", text, p.Pattern)
}

// notableMemory is the least memory of one call that the table of predictions shows.
const notableMemory = 16 * units.MiB

// addPrediction adds the table of a pattern's figures. The phase is nil if it was not measured.
func addPrediction(d *doc.Document, e *record.Explanation, p record.Pattern, phase *record.Phase) {
	table := d.AddTable(DescribeCalls(e, p), 1, "", "estimated", "x requested")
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
	table.Add("requested by the program", units.Bytes(p.WantedBytes))
	if writes(p.Op) {
		addMeasured(bytes("written to the file", f.WrittenBytes), units.Bytes(seen.OS.WrittenBytes))
	}
	addMeasured(bytes("read from the file", f.ReadBytes), units.Bytes(seen.OS.ReadBytes))
	if f.InflatedBytes > 0 {
		table.Add(bytes("decompressed", f.InflatedBytes)...)
	}
	if f.MemoryBytes >= notableMemory {
		table.Add(bytes("HDF5's memory for one call", f.MemoryBytes)...)
	}
	if writes(p.Op) {
		addMeasured(count("write system calls", f.WriteCalls), units.Count(seen.OS.WriteCalls))
	}
	addMeasured(count("read system calls", f.ReadCalls), units.Count(seen.OS.ReadCalls))
	if e.Subject.Chunk != nil {
		table.Add(count("different chunks touched", f.ChunksTouched)...)
		table.Add(count("loads of a whole chunk", f.ChunkLoads)...)
	}
	if e.Subject.Chunk != nil && writes(p.Op) {
		table.Add(count("writes of a whole chunk", f.ChunkStores)...)
	}
	if phase != nil {
		name := fmt.Sprintf("time (page cache %s, median of %s)", phase.CacheLabel(), units.Plural(len(seen.Seconds), "repeat"))
		table.Add(name, "", "", units.Seconds(record.Median(seen.Seconds)))
	}
}

// addCauses lists a pattern's findings, the worst first. That it has none is said only if it is one of several.
func addCauses(d *doc.Document, p record.Pattern, oneOfSeveral bool) {
	if len(p.Findings) == 0 && oneOfSeveral {
		d.Add(doc.Item, "No cause of slowness was found for this pattern.")
	}
	for i, f := range p.Findings {
		text := withCost(f)
		if i == 0 && len(p.Findings) > 1 {
			text = "Main cause: " + text
		}
		d.Add(doc.Item, text)
	}
	for _, remark := range ReaderRemarks(p) {
		d.Add(doc.Item, remark)
	}
	if p.Predicted.Simulated < 1 {
		d.Addf(doc.Item, "These figures come from sampling: "+
			"%s%% of the pattern was simulated, and the rest extrapolated.", units.Figure(100*p.Predicted.Simulated))
	}
}
