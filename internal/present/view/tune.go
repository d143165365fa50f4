package view

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// Tune returns the report of the tune command.
func Tune(rec *record.Record, o Options) doc.Document {
	if WasRerun(rec) {
		return rerunReport(rec, o)
	}
	d := eachPart(rec, tunePart)
	addProgramGains(&d, rec)
	if fix := TuneFix(rec, o); len(fix) > 0 && slices.ContainsFunc(rec.WithParts(), hasAdvice) {
		d.Add(doc.Heading, "The fix to paste; --emit gives it for "+doc.List(emit.Forms()))
		d = append(d, fix...)
	}
	addRerunCommand(&d, rec)
	addJoin(&d, rec, o)
	return d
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
	addWorkloadTimes(&d, rec, current)
	if !isTraced(rec) || len(rec.Tuning().Patterns) > 1 {
		addPatternTimes(&d, rec)
	}
	addPipelineTimes(&d, rec, current)
	d.Add(doc.Text, tuneLegend(rec))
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

// SplitFix splits tune's report into its code and the rest. It drops the headings.
func SplitFix(report doc.Document) (fix, rest doc.Document) {
	for _, b := range report {
		switch b.Kind {
		case doc.Code:
			fix = append(fix, b)
		case doc.Heading:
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
		return "no rewrite"
	case record.Rechunk:
		return "new layout"
	case record.H5py:
		return "h5py's chunk"
	case record.RechunkAndCache:
		return "layout + cache"
	case record.H5pyAndCache:
		return "h5py's + cache"
	}
	return role
}

// CandidateName returns what to call a candidate. That is its role's name, except in a design.
func CandidateName(rec *record.Record, c *record.Candidate) string {
	switch {
	case !rec.Tuning().Design:
	case c.Role == record.Current:
		return "baseline"
	case c.Role != record.Rechunk && c.Role != record.Alternative:
	case c.Compresses():
		return "compressed"
	default:
		return "uncompressed"
	}
	return RoleName(c.Role)
}

// basisMark returns the letter that follows a figure, to say whether it was measured or extrapolated.
func basisMark(measured bool) string {
	if measured {
		return " m"
	}
	return " e"
}

func tuneLegend(rec *record.Record) string {
	text := "m: measured on the whole workload. e: extrapolated from a measured part of it."
	if slices.ContainsFunc(rec.Tuning().Candidates, func(c record.Candidate) bool { return c.KeepOpen }) {
		text += " open: with the file kept open."
	}
	if len(rec.Tuning().Pipelines) > 0 {
		text += " Writing and reading all is in whole chunks, at the speeds measured on a sample."
	}
	if rec.Candidate(record.Screened) != nil {
		text += " Screened rows were only tried briefly, and are less sure."
	}
	return text
}

func addWorkloadTimes(d *doc.Document, rec *record.Record, current *record.Candidate) {
	candidates := rec.Tuning().Candidates
	filtersVary := slices.ContainsFunc(candidates, func(c record.Candidate) bool {
		return !c.Filters.Equal(current.Filters)
	})
	caption := "The workload, median of " + units.Plural(len(rec.WorkloadSeconds(current)), "repeat")
	if state := trialPageCache(rec); state != "" {
		caption += " with " + state + " reads"
	}
	table := d.AddTable(caption, 2, "", "chunk", "cache", "time", "speed-up", "95%\ninterval", "file")
	for i := range candidates {
		c := &candidates[i]
		var gain, spread string
		if c != current {
			speedup := rec.Speedup(c, current)
			gain = units.Times(speedup.Median)
			spread = formatInterval(speedup)
		}
		seconds := units.Seconds(record.Median(rec.WorkloadSeconds(c))) + basisMark(c.Measured())
		file := units.Bytes(c.FileBytes) + basisMark(c.FileMeasured)
		table.Add(CandidateName(rec, c), chunkCell(c, filtersVary), cacheCell(c), seconds, gain, spread, file)
	}
}

func chunkCell(c *record.Candidate, withFilters bool) string {
	switch {
	case c.Chunk == nil:
		return "contiguous"
	case withFilters:
		return c.Chunk.String() + " " + briefFilters(c.Filters)
	}
	return c.Chunk.String()
}

// briefFilters names a pipeline, without its settings if those would make a table too wide.
func briefFilters(filters storage.Pipeline) string {
	const widest = 20
	if len(filters.String()) <= widest {
		return filters.String()
	}
	var names []string
	for _, f := range filters {
		names = append(names, f.Name())
	}
	return strings.Join(names, ",")
}

func cacheCell(c *record.Candidate) string {
	cell := "-"
	if c.Chunk != nil {
		cell = units.Bytes(c.CacheBytes)
	}
	if c.KeepOpen {
		cell += " open"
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
	table := d.AddTable("Each pipeline", 2, "filters", "chunk", "file", "write all", "read all", "workload")
	add := func(name string, c *record.Candidate) {
		table.Add(name, chunkCell(c, false), units.Bytes(c.FileBytes)+basisMark(c.FileMeasured),
			units.Seconds(c.WriteSeconds)+basisMark(false), units.Seconds(c.ReadSeconds)+basisMark(false),
			units.Seconds(record.Median(rec.WorkloadSeconds(c)))+basisMark(c.Measured()))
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
			table.Add(filters.String(), "not tried")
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
			table.Add(name, CandidateName(rec, &c), units.Seconds(seconds)+basisMark(c.Trials[i].Whole), gain)
			name = ""
		}
	}
}
