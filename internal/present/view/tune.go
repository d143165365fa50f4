package view

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/storage"
)

// Tune returns the report of the tune command: the answer, the evidence, and the fix.
func Tune(rec *record.Record, o Options) doc.Document {
	var d doc.Document
	answer := TuneHeadline(rec)
	d.Add(doc.Finding, answer)
	switch {
	case rec.Tuning().IsRemote():
		d = append(d, remoteTuneReport(rec, o)...)
	case WasRerun(rec):
		d = append(d, rerunReport(rec, o)...)
	default:
		d = append(d, trialsReport(rec, o)...)
	}
	saidElsewhere := func(b doc.Block) bool {
		return b.Kind == doc.Item && strings.Contains(answer, b.Text) ||
			b.Kind == doc.Text && strings.HasPrefix(b.Text, reader.Assumption) // The assumptions have it.
	}
	return withNetCDFNames(withoutEmptyHeadings(slices.DeleteFunc(d, saidElsewhere)))
}

// withoutEmptyHeadings drops the headings that have nothing under them.
func withoutEmptyHeadings(d doc.Document) (kept doc.Document) {
	for i, b := range d {
		if b.Kind != doc.Heading || i+1 < len(d) && d[i+1].Kind != doc.Heading {
			kept = append(kept, b)
		}
	}
	return kept
}

// trialsReport follows tune's answer where the trials decide.
func trialsReport(rec *record.Record, o Options) doc.Document {
	d := eachPart(rec, func(part *record.Record) (d doc.Document) {
		if len(rec.Parts) > 0 || rec.Tuning().Join.Advised() && !hasAdvice(rec) {
			d.Add(doc.Finding, sentences(datasetSentences(part)...))
		}
		return append(d, tunePart(part)...)
	})
	addProgramGains(&d, rec)
	if slices.ContainsFunc(rec.WithParts(), hasAdvice) {
		addFix(&d, TuneFix(rec, o))
	}
	addRerunCommand(&d, rec)
	addJoin(&d, rec, o)
	return d
}

// addFix adds the code of a fix, if there is any, under its heading.
func addFix(d *doc.Document, fix doc.Document) {
	if len(fix) > 0 {
		d.Add(doc.Heading, "The fix to paste (--emit gives it for other libraries and languages)")
		*d = append(*d, fix...)
	}
}

// addTimes adds what was tested, the tables of its times, and their legend.
func addTimes(d *doc.Document, rec *record.Record, current *record.Candidate) {
	t := rec.Tuning()
	for _, p := range t.Patterns {
		text := fmt.Sprintf("Tested: %s ('%s')", describe.Access(t.Subject.Dataset(), p.Pattern, p.Transfers, p.Op), p.Pattern)
		if math.Abs(p.Weight-1) > 0.01 {
			text += ", counted " + units.Times(p.Weight)
		}
		d.Add(doc.Text, text)
	}
	addWorkloadTimes(d, rec, current)
	if len(t.Patterns) > 1 {
		addPatternTimes(d, rec)
	}
	addPipelineTimes(d, rec, current)
	d.Add(doc.Text, tuneLegend(rec))
}

// accessName returns a pattern in words, and then as it is typed: reading one whole row ('1,:').
func accessName(rec *record.Record, p record.Pattern) string {
	doing := strings.ToLower(verbs[p.Op].doing)
	selection := describe.Selection(rec.Tuning().Subject.Dataset(), p.Pattern)
	if selection == "" {
		return fmt.Sprintf("%s '%s'", doing, p.Pattern)
	}
	return fmt.Sprintf("%s %s ('%s')", doing, selection, p.Pattern)
}

func tunePart(rec *record.Record) doc.Document {
	if rec.Tuning().Design && rec.Candidate(record.Current) != nil {
		return designReport(rec)
	}
	var d doc.Document
	addSubject(&d, rec)
	current := rec.Candidate(record.Current)
	if current == nil {
		addProblems(&d, rec)
		return d
	}
	addTimes(&d, rec, current)
	addAdvice(&d, rec, current)
	return d
}

// TuneFix returns the fix in the forms that were asked for, or else in those that suit the file.
// It is empty if the search was cut short.
func TuneFix(rec *record.Record, o Options) doc.Document {
	if len(rec.Tuning().Candidates) == 0 {
		return nil
	}
	var snippets []string
	switch {
	case rec.Tuning().IsRemote():
		return remoteFix(rec, o)
	case isTraced(rec):
		snippets = tracedSnippets(rec, o)
	case len(o.Emit) == 0:
		snippets = emit.Default(rec)
	default:
		for _, form := range o.Emit {
			snippets = append(snippets, emit.Snippet(rec, form))
		}
	}
	var d doc.Document
	for _, snippet := range snippets {
		d.Add(doc.Code, snippet)
	}
	return d
}

// SplitFix splits tune's report into its code and the rest. It drops the headings of the code.
func SplitFix(report doc.Document) (fix, rest doc.Document) {
	for i, b := range report {
		switch {
		case b.Kind == doc.Code:
			fix = append(fix, b)
		case b.Kind == doc.Heading && i+1 < len(report) && report[i+1].Kind == doc.Code:
		default:
			rest = append(rest, b)
		}
	}
	return fix, rest
}

// RoleName returns what to call a candidate's role.
func RoleName(role string) string {
	switch role {
	case record.NoRewrite:
		return "advised cache"
	case record.Rechunk:
		return "advised layout"
	case record.H5py:
		return "chunks=True"
	case record.RechunkAndCache:
		return "both advised"
	case record.H5pyAndCache:
		return "chunks=True+cache"
	case record.RunnerUp:
		return "also tested"
	case record.Screened:
		return "brief test"
	}
	return role
}

// CandidateName returns what to call a candidate. That is its role's name, except in a design.
func CandidateName(rec *record.Record, c *record.Candidate) string {
	switch {
	case !rec.Tuning().Design:
	case c.Role == record.Current:
		return "baseline"
	case c.Role == record.Rechunk:
		return "advised"
	case c.Role != record.Alternative:
	case c.Compresses():
		return "compressed"
	default:
		return "uncompressed"
	}
	return RoleName(c.Role)
}

// extrapolatedMark stands before a figure in a table that was not measured whole.
const extrapolatedMark = "~"

func timeCell(seconds float64, measured bool) string {
	if measured {
		return units.Seconds(seconds)
	}
	return extrapolatedMark + units.Seconds(seconds)
}

// tuneLegend explains the marks and the names that the tables have.
func tuneLegend(rec *record.Record) string {
	t := rec.Tuning()
	text := "The times were measured on temporary test files."
	extrapolated := func(c record.Candidate) bool { return !c.Measured() || !c.FileMeasured }
	if len(t.Pipelines) > 0 || slices.ContainsFunc(t.Candidates, extrapolated) {
		text += " " + extrapolatedMark + " marks a figure that is extrapolated from a measured part."
	}
	if slices.ContainsFunc(t.Candidates, func(c record.Candidate) bool { return c.KeepOpen }) {
		text += " * means that the program must keep the file open."
	}
	if len(t.Pipelines) > 0 {
		text += " Writing or reading \"all of it\" is an estimate for one pass, chunk by chunk."
	}
	if cmp.Or(rec.Candidate(record.H5py), rec.Candidate(record.H5pyAndCache)) != nil {
		text += " chunks=True is the chunk that h5py would choose."
	}
	if isTraced(rec) && passedOverForOtherReads(rec, nil) {
		text += " " + tieForTheProgram
	} else if passedOverInTie(rec) {
		text += " Layouts within 5% of the fastest count as equally fast. Of those, the advised one is best for reads " +
			"that you did not describe, such as a whole row or column, or else has the smaller file."
	}
	if rec.Candidate(record.Screened) != nil {
		text += " A brief test was timed only in a short first round, so its time is too rough to compare with the others, or to be advised."
	}
	return text
}

// passedOverInTie reports whether a rival of the advised layout was faster, but by too little to count.
func passedOverInTie(rec *record.Record) bool {
	const tie = 1.05
	advised := rec.Candidate(record.Rechunk)
	return advised != nil && slices.ContainsFunc(rec.Tuning().Candidates, func(c record.Candidate) bool {
		if c.Role != record.RunnerUp || c.Chunk == nil || !c.DefaultCache || !c.Filters.Equal(advised.Filters) {
			return false
		}
		lead := rec.Speedup(&c, advised).Median
		return lead > 1 && lead <= tie
	})
}

func addWorkloadTimes(d *doc.Document, rec *record.Record, current *record.Candidate) {
	candidates := rec.Tuning().Candidates
	filtersVary := slices.ContainsFunc(candidates, func(c record.Candidate) bool {
		return !c.Filters.Equal(current.Filters)
	})
	caption := "Time for " + theseAccesses(rec) + ", median of " + units.Plural(len(rec.WorkloadSeconds(current)), "repeat")
	switch trialPageCache(rec) {
	case record.Cold:
		caption += ", read from storage (cold)"
	case record.Warm:
		caption += ", read from the page cache (warm)"
	}
	header := chunkHeader(rec)
	if filtersVary {
		header = strings.ReplaceAll(header, "\n", " ") + "\nand filters"
	}
	table := d.AddTable(caption, 2, "", header, "chunk\ncache", "time", "speed-up", "95%\ninterval", "dataset\non disk")
	for i := range candidates {
		c := &candidates[i]
		var gain, spread string
		if c != current {
			speedup := rec.Speedup(c, current)
			gain = units.Times(speedup.Median)
			spread = gainInterval(speedup)
		}
		chunk := chunkOrContiguous(c.Chunk)
		switch {
		case !filtersVary || c.Chunk == nil:
		case len(c.Filters) > 0:
			chunk += " " + briefFilters(c.Filters, candidates)
		case len(current.Filters) > 0:
			chunk += " no filter"
		}
		seconds := timeCell(record.Median(rec.WorkloadSeconds(c)), c.Measured())
		table.Add(CandidateName(rec, c), chunk, cacheCell(c), seconds, gain, spread, sizeOnDisk(c, extrapolatedMark))
	}
	tooWide := func(line string) bool { return !doc.FitsLine(line) }
	if slices.ContainsFunc(strings.Split((*d)[len(*d)-1:].Terminal(false), "\n"), tooWide) {
		const intervalColumn = 5
		for _, row := range table.Rows {
			row[intervalColumn] = strings.Replace(row[intervalColumn], "x to ", "-", 1)
		}
	}
}

// chunkHeader says what a chunk's numbers are.
func chunkHeader(rec *record.Record) string {
	const widest = 24
	if axes := axisNames(rec.Tuning().Subject); axes != "" && len(axes) <= widest {
		return "chunk\n" + axes
	}
	return "chunk\n(elements)"
}

// briefFilters names a pipeline. If its settings would make a table too wide, it keeps only those that tell a filter
// from the same one in another row.
func briefFilters(filters storage.Pipeline, rows []record.Candidate) string {
	const widest = 20
	if len(filters.String()) <= widest {
		return filters.String()
	}
	settingsOf := func(f storage.Filter) []string { return strings.Split(storage.Pipeline{f}.String(), ":")[1:] }
	var names []string
	for _, f := range filters {
		name := f.Name()
		for _, setting := range settingsOf(f) {
			lacksIt := func(other storage.Filter) bool {
				return other.ID == f.ID && !slices.Contains(settingsOf(other), setting)
			}
			if slices.ContainsFunc(rows, func(c record.Candidate) bool { return slices.ContainsFunc(c.Filters, lacksIt) }) {
				name += ":" + strings.TrimPrefix(setting, "codec=")
			}
		}
		names = append(names, name)
	}
	return strings.Join(names, ",")
}

func cacheCell(c *record.Candidate) string {
	cell := "-"
	if c.Chunk != nil {
		cell = units.Bytes(c.CacheBytes)
	}
	if c.KeepOpen {
		cell += "*"
	}
	return cell
}

// trialPageCache returns the state in which reads really found the page cache: warm if any did,
// and "" if there were none.
func trialPageCache(rec *record.Record) string {
	state := ""
	for _, c := range rec.Cases {
		p := c.Phase(0)
		if p == nil || !reads(p.Op) {
			continue
		}
		if p.CacheAtStart() == record.Warm {
			return record.Warm
		}
		state = p.CacheAtStart()
	}
	return state
}

// addPipelineTimes adds a table of the current layout, and for each pipeline of its advised layout or else its
// fastest at the default cache.
func addPipelineTimes(d *doc.Document, rec *record.Record, current *record.Candidate) {
	pipelines := rec.Tuning().Pipelines
	if len(pipelines) == 0 {
		return
	}
	table := d.AddTable("Each choice of filters", 2,
		"filters", "chunk", "dataset\non disk", "write\nall of it", "read\nall of it", "time for\n"+strings.Replace(theseAccesses(rec), "reads and writes", "patterns", 1))
	add := func(name string, c *record.Candidate) {
		table.Add(name, chunkOrContiguous(c.Chunk), sizeOnDisk(c, extrapolatedMark),
			timeCell(c.WriteSeconds, false), timeCell(c.ReadSeconds, false),
			timeCell(record.Median(rec.WorkloadSeconds(c)), c.Measured()))
	}
	if !rec.Tuning().Design {
		add(current.Filters.String()+" (current)", current)
	}
	candidates := rec.Tuning().Candidates // finalists come first, by their speed
	for _, filters := range pipelines {
		i := slices.IndexFunc(candidates, func(c record.Candidate) bool {
			return c.Filters.Equal(filters) && c.DefaultCache && c.Role != record.Current && c.Role != record.NoRewrite
		})
		advised := slices.IndexFunc(candidates, func(c record.Candidate) bool {
			return c.Filters.Equal(filters) && (c.Role == record.Rechunk || c.Role == record.Alternative)
		})
		if advised >= 0 {
			i = advised
		}
		if i < 0 {
			table.Add(filters.String(), "not tested")
		} else {
			add(filters.String(), &candidates[i])
		}
	}
}

// addPatternTimes adds a table of each pattern's time under the main candidates, against the first, which is the
// current one.
func addPatternTimes(d *doc.Document, rec *record.Record) {
	shown := slices.DeleteFunc(slices.Clone(rec.Tuning().Candidates), func(c record.Candidate) bool {
		return c.Role == record.Screened || c.Role == record.RunnerUp
	})
	table := d.AddTable("Each pattern", 2, "pattern", "", "time", "speed-up")
	for i, p := range rec.Tuning().Patterns {
		name := PatternName(p)
		before := record.Median(rec.PatternSeconds(&shown[0], i))
		for _, c := range shown {
			seconds := record.Median(rec.PatternSeconds(&c, i))
			gain := ""
			if c.Role != record.Current {
				gain = units.Times(before / seconds)
			}
			table.Add(name, CandidateName(rec, &c), timeCell(seconds, c.Trials[i].Whole), gain)
			name = ""
		}
	}
}
