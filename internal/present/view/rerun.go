package view

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// WasRerun reports whether a tuning's advice comes from running the program again.
func WasRerun(rec *record.Record) bool { return len(rec.Tuning().Reruns) > 0 }

// rerunReport follows tune's answer where the program's own times decide. It leaves out the trials, which only suggested
// what to run.
func rerunReport(rec *record.Record, o Options) doc.Document {
	var d doc.Document
	addRerunAdvice(&d, rec, o)
	addRerunTimes(&d, rec)
	var notes []string
	for _, part := range rec.WithParts() {
		var advice doc.Document
		addUntriedAdvice(&advice, part)
		advice = append(advice, programCauses(part)...)
		if len(advice) > 0 {
			d.Add(doc.Heading, part.Title)
			d = append(d, advice...)
		}
		for _, note := range part.Notes {
			notes = appendOnce(notes, note)
		}
	}
	d.Add(doc.Text, describeSearch(rec))
	for _, note := range notes {
		d.Add(doc.Text, note)
	}
	addFix(&d, TuneFix(rec, o))
	addJoin(&d, rec, o)
	return d
}

// rerunSentences gives the measured gains, the best first.
func rerunSentences(rec *record.Record) (texts []string) {
	t := rec.Tuning()
	if i := slices.IndexFunc(t.Reruns, func(r record.Rerun) bool { return r.ChangesOutput }); i >= 0 {
		return []string{fmt.Sprintf("The program's output changes with %s, so there is no advice.", RerunName(rec, &t.Reruns[i]))}
	}
	for _, r := range rerunAdvice(t) {
		change := RerunName(rec, r)
		if changed := len(changedLayouts(rec, r)); changed > 1 {
			change = "new layouts for " + units.Plural(changed, "dataset")
		}
		if r.Role == record.NoRewrite {
			change += " and no rewrite"
		}
		texts = append(texts, fmt.Sprintf("With %s, the program is %s as fast.", change, units.Times(r.Gain(&t.Reruns[0]).Median)))
	}
	if len(texts) == 0 {
		return []string{fmt.Sprintf("Nothing that was tested makes the program clearly faster than its %s (measured).",
			units.Seconds(record.Median(t.Reruns[0].Times())))}
	}
	return texts
}

// rerunAdvice returns the reruns that are advice, the fastest first.
func rerunAdvice(t *record.Tuning) (advice []*record.Rerun) {
	for _, role := range []string{record.Rechunk, record.NoRewrite} {
		if r := t.Rerun(role); r != nil {
			advice = append(advice, r)
		}
	}
	if len(advice) == 2 && advice[0].Gain(&t.Reruns[0]).Median < record.WorthRewriting*advice[1].Gain(&t.Reruns[0]).Median {
		slices.Reverse(advice)
	}
	return advice
}

func describeRerunGain(rec *record.Record, r *record.Rerun) string {
	current := &rec.Tuning().Reruns[0]
	gain := r.Gain(current)
	spread := "95% interval"
	if !r.HasInterval() {
		spread = "the few runs range from"
	}
	change := "After the rewrite"
	if r.Role == record.NoRewrite {
		change = "With " + RerunName(rec, r)
	}
	return fmt.Sprintf("%s, the program takes %s in place of %s (measured; %s %s to %s as fast).",
		change, units.Seconds(record.Median(r.Times())),
		units.Seconds(record.Median(current.Times())), spread, units.Times(*gain.Low), units.Times(*gain.High))
}

// addRerunAdvice adds the times of each piece of advice, and what a new layout costs.
func addRerunAdvice(d *doc.Document, rec *record.Record, o Options) {
	t := rec.Tuning()
	for _, r := range rerunAdvice(t) {
		d.Add(doc.Item, describeRerunGain(rec, r))
	}
	won := t.Rerun(record.Rechunk)
	if won == nil {
		return
	}
	if rival := screenedAhead(t, won); rival != nil {
		d.Addf(doc.Item, "With %s, the program was about as fast. %s", RerunName(rec, rival), keepsOtherReads)
	} else if slices.ContainsFunc(rec.WithParts(), func(part *record.Record) bool { return passedOverForOtherReads(part, t.Reruns) }) {
		d.Add(doc.Item, tieForTheProgram)
	}
	files := "the file"
	if n := len(rec.RewritableUses()); n > 1 {
		files = "the " + units.Plural(n, "file")
	}
	cost := fmt.Sprintf("The size of %s %s", files, sizeChange(won.OldBytes, won.FileBytes))
	if !o.Applying { // The real rewrite gives its own time.
		cost += ", and a test rewrite took " + units.Seconds(won.RewriteSeconds)
	}
	d.Add(doc.Item, cost+".")
	for _, part := range rec.Rewritable() {
		price := WorstPrice(part.Tuning().Subject, part.Candidate(record.Rechunk))
		if price != "" && len(rec.Parts) > 0 {
			price = part.Title + ": " + price
		}
		d.Add(doc.Item, price)
		d.Add(doc.Item, remotePrice(part.Tuning().Subject, part.Candidate(record.Rechunk)))
	}
}

// screenedAhead returns a layout that was faster than the winner in the screening, and so lost a tie, or nil.
func screenedAhead(t *record.Tuning, won *record.Rerun) *record.Rerun {
	for i, r := range t.Reruns {
		screened := len(r.Layouts) > 0 && r.Excluded == "" && len(r.FirstSeconds) > 0 && len(won.FirstSeconds) > 0
		if screened && slices.Min(r.FirstSeconds) < slices.Min(won.FirstSeconds) {
			return &t.Reruns[i]
		}
	}
	return nil
}

// sizeChange returns a predicate on two sizes. It gives a share where they would be printed alike.
func sizeChange(before, after int64) string {
	change := float64(after)/float64(max(before, 1)) - 1
	switch {
	case units.Bytes(before) != units.Bytes(after):
		return fmt.Sprintf("goes from %s to %s", units.Bytes(before), units.Bytes(after))
	case change > 0.005:
		return fmt.Sprintf("grows by %s, to %s", percent(change), units.Bytes(after))
	case change < -0.005:
		return fmt.Sprintf("shrinks by %s, to %s", percent(-change), units.Bytes(after))
	}
	return "stays at " + units.Bytes(after)
}

// describeSearch says how many new layouts the test files compared, or is "" if none.
func describeSearch(rec *record.Record) string {
	layouts := map[string]bool{}
	for _, part := range rec.WithParts() {
		for _, c := range part.Tuning().Candidates {
			if len(c.Trials) > 0 && !c.SameLayout(part.Tuning().Subject.Layout) {
				layouts[fmt.Sprint(part.Title, c.Chunk, c.Filters)] = true
			}
		}
	}
	if len(layouts) == 0 {
		return ""
	}
	return fmt.Sprintf("Before the program was run again, test files were used to compare %s.", units.Plural(len(layouts), "new layout"))
}

// RerunName says what a rerun changed, with the axes' names where they are known.
func RerunName(rec *record.Record, r *record.Rerun) string {
	switch {
	case r.CacheSlots > 0:
		return cacheChange(&record.Candidate{CacheBytes: r.CacheBytes})
	case len(r.Layouts) == 0:
		return "no change"
	}
	return doc.List(changedLayouts(rec, r))
}

// changedLayouts names each new layout of a rerun.
func changedLayouts(rec *record.Record, r *record.Rerun) (names []string) {
	parts := rec.WithParts()
	for i, part := range parts[:min(len(parts), len(r.Layouts))] {
		layout, subject := r.Layouts[i], part.Tuning().Subject
		current := part.Candidate(record.Current)
		if current == nil || layout.SameLayout(current.Layout) {
			continue
		}
		name := namedLayout(part, layout)
		if slices.ContainsFunc(rec.Parts, func(other *record.Record) bool { return !other.Tuning().Created() }) {
			name += " for " + subject.Name
		}
		names = append(names, name)
	}
	return names
}

func addRerunTimes(d *doc.Document, rec *record.Record) {
	t := rec.Tuning()
	current := &t.Reruns[0]
	table := d.AddTable("The program's wall time", 1, "with", "runs", "median\ntime", "speed-up", "file\nsize")
	var excluded []string
	var marked bool
	for i := range t.Reruns {
		r := &t.Reruns[i]
		if r.Excluded != "" {
			excluded = append(excluded, fmt.Sprintf("Ruled out: %s, since %s.", RerunName(rec, r), r.Excluded))
		}
		if r.Excluded != "" || len(r.Times()) == 0 {
			continue
		}
		names := []string{RerunName(rec, r)}
		var gain, size string
		if len(r.Layouts) > 0 {
			names = changedLayouts(rec, r)
			size = fmt.Sprintf("%+.0f%%", 100*(float64(r.FileBytes)/float64(max(r.OldBytes, 1))-1))
			if size == "-0%" || size == "+0%" {
				size = "same"
			}
		}
		if r != current {
			gain = units.Times(r.Gain(current).Median)
		}
		if r.OnlyScreened() && len(current.Seconds) > 0 && len(current.FirstSeconds) > 0 {
			gain += "*"
			marked = true
		}
		if len(names) > 0 && slices.Contains(rerunAdvice(t), r) {
			names[0] = "advised: " + names[0]
		}
		cells := []string{fmt.Sprint(r.Runs), units.Seconds(record.Median(r.Times())), gain, size}
		for _, name := range names {
			table.Add(append([]string{name}, cells...)...)
			cells = nil
		}
	}
	if marked {
		d.Addf(doc.Text, "A row marked * was timed only in a first round. Its speed-up is against the unchanged program's time in that round, %s.",
			units.Seconds(record.Median(slices.Clone(current.FirstSeconds))))
	}
	for _, line := range excluded {
		d.Add(doc.Item, line)
	}
}

// addUntriedAdvice adds the advice of the trials that no run tried, for lack of time or since it needs the program to be edited.
func addUntriedAdvice(d *doc.Document, part *record.Record) {
	current := part.Candidate(record.Current)
	for _, role := range record.AdviceRoles {
		c := part.Candidate(role)
		if c == nil || current == nil || c.ProgramBasis != record.ModelledBasis {
			continue
		}
		change := describeNewLayout(c.Layout, current)
		switch role {
		case record.NoRewrite:
			change = cacheChange(c)
		case record.RechunkAndCache:
			change += " and " + cacheChange(c)
		}
		d.Addf(doc.Item, "For %s, %s would make the program about %s as fast. "+
			"That is an estimate: the program was not run that way.",
			part.Tuning().Subject.Name, change, units.Times(c.Program))
		if role == record.NoRewrite && c.CacheBytes > current.CacheBytes {
			d.Add(doc.Item, cacheHasRoom)
		}
	}
}
