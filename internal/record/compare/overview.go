package compare

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A Saved is a loaded record with the name of its file and its headline.
type Saved struct {
	*record.Record
	File, Headline string
}

func (s Saved) started() time.Time {
	when, _ := time.Parse(time.RFC3339, s.Started) // a result without a valid time sorts first
	return when
}

// Overview makes rec an overview of the results. If all are from one host and file system, it sorts them by time.
// Phases share a row only where Records would pair them, and they began in the same state of the page cache.
func Overview(results []Saved, rec *record.Record) error {
	o := &record.Overview{Trend: true}
	for _, r := range results {
		first, env := results[0].Environment, r.Environment
		o.Trend = o.Trend && env.Host == first.Host && env.Mount == first.Mount && env.Device == first.Device
	}
	if o.Trend {
		slices.SortStableFunc(results, func(a, b Saved) int { return a.started().Compare(b.started()) })
	}
	rows := map[pairKey]int{}
	for i, label := range labels(results) {
		r := results[i]
		o.Results = append(o.Results,
			record.Result{File: r.File, Label: label, Host: r.Environment.Host, Started: r.Started, Headline: r.Headline})
		if !addFigures(o, rows, r.Record, i) {
			return fmt.Errorf("%s has no measured rate to set beside the others; report on it alone", r.File)
		}
		for _, text := range doubtsOf(r.Record) {
			rec.Warn(label + ": " + text)
		}
	}
	o.Facts = varyingFacts(results)
	rec.Section = o
	rec.Environment = results[len(results)-1].Environment
	return nil
}

// labels names the results by their hosts if those all differ, else by their files' base names if those
// do, and else by their paths.
func labels(results []Saved) []string {
	var hosts, bases, paths []string
	for _, r := range results {
		hosts = append(hosts, r.Environment.Host)
		bases = append(bases, filepath.Base(r.File))
		paths = append(paths, r.File)
	}
	for _, names := range [][]string{hosts, bases} {
		if len(slices.Compact(slices.Sorted(slices.Values(names)))) == len(names) {
			return names
		}
	}
	return paths
}

// addFigures adds the rates of rec, which is the result with that index, and reports whether it has any. The map
// rows gives each key its index in o.Figures.
func addFigures(o *record.Overview, rows map[pairKey]int, rec *record.Record, result int) (found bool) {
	add := func(k pairKey, name, unit string, e record.Estimate) {
		if _, ok := rows[k]; !ok {
			rows[k] = len(o.Figures)
			o.Figures = append(o.Figures, record.Figure{Name: name, Unit: unit})
		}
		level := record.ResultRate{Result: result, Median: e.Median}
		if e.Low != nil {
			level.Low, level.High = *e.Low, *e.High
		}
		o.Figures[rows[k]].Rates = append(o.Figures[rows[k]].Rates, level)
		found = true
	}
	for _, part := range rec.WithParts() {
		prefix := prefixOf(rec, part)
		if tables := part.Bandwidths(); tables != nil {
			b := part.Beff()
			name := fmt.Sprintf("%sb_eff of %s, Lmax %s, %s", prefix, b.Subject, units.Size(b.Lmax), units.Plural(len(part.Hosts), "worker"))
			add(pairKey{label: name}, name, "MiB/s", record.Estimate{Median: record.Effective(tables, record.Subset{})})
		}
		if part.Beff() != nil {
			continue
		}
		for _, m := range measurements(part, probed(part)) {
			m.key.label = prefix + m.key.label + m.phase.CacheAtStart() // a row has no place to state that it differs
			name := prefix + m.name + " " + m.phaseName()
			if _, known := rows[m.key]; !known && slices.ContainsFunc(o.Figures, func(f record.Figure) bool { return f.Name == name }) {
				name = prefix + m.describe()
			}
			add(m.key, name, m.phase.RateUnit(), m.phase.Summary().Rate)
		}
	}
	return found
}

// varyingFacts returns the settings and the facts of the environment that are not the same in all results.
func varyingFacts(results []Saved) []record.Fact {
	values := map[string][]string{}
	for i, r := range results {
		facts := settingsOfParts(r.Record)
		maps.Copy(facts, factsOf(r.Record))
		for name, value := range facts {
			if values[name] == nil {
				values[name] = make([]string, len(results))
			}
			values[name][i] = value
		}
	}
	var facts []record.Fact
	for _, name := range slices.Sorted(maps.Keys(values)) {
		if slices.ContainsFunc(values[name], func(v string) bool { return v != values[name][0] }) {
			facts = append(facts, record.Fact{Name: name, Values: values[name]})
		}
	}
	return facts
}

// settingsOfParts gives each setting all the values that it has in the parts, such as the jobs of a suite.
func settingsOfParts(rec *record.Record) map[string]string {
	values := map[string][]string{}
	for _, part := range rec.Parts {
		for name, value := range settingsOf(part) {
			if !slices.Contains(values[name], value) {
				values[name] = append(values[name], value)
			}
		}
	}
	settings := map[string]string{}
	for name, all := range values {
		settings[name] = strings.Join(all, " or ")
	}
	return settings
}
