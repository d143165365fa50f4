package view

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A beffReport writes the sections of an effective bandwidth.
type beffReport struct {
	*doc.Document
	*record.Beff
	rec    *record.Record
	tables []record.Bandwidths // by phase
}

// beffSections have the names and the order of the original b_eff's.
var beffSections = []struct {
	name   string
	title  string
	write  func(beffReport)
	always bool // printed without --full too
}{
	{name: "HEAD", title: "Processes and sizes", write: beffReport.head},
	{name: "LOOP", title: "Time spent at each size", write: beffReport.loop},
	{name: "LOOPLNGS", title: "Length of each loop", write: beffReport.loopLengths},
	{name: "VALUES", title: "Every repeat", write: beffReport.values},
	{name: "ELAPSED", title: "Whether other work disturbed it", write: beffReport.elapsed},
	{name: "PATTERN", title: "The access patterns", write: beffReport.patterns},
	{name: "BY-METHODS", title: "Bandwidth by pattern and method", write: beffReport.byMethods},
	{name: "BY-REPETITIONS", title: "Bandwidth by pattern and repeat", write: beffReport.byRepetitions},
	{name: "BY-MTHD-MSGLNG", title: "Bandwidth by method and size", write: beffReport.byMethodAndSize},
	{name: "BY-MSGLNG", title: "Bandwidth by size", write: beffReport.bySize, always: true},
	{name: "BY-PATTERN-MSGLNG", title: "Bandwidth by pattern and size", write: beffReport.byPatternAndSize},
	{name: "BEFF", title: "Effective bandwidth", write: beffReport.figure, always: true},
}

const noBeff = "There is no effective bandwidth, because not every size was measured."

// Beff returns the report of the beff command.
func Beff(rec *record.Record, o Options) doc.Document {
	var d doc.Document
	r := beffReport{Document: &d, Beff: rec.Beff(), rec: rec, tables: rec.Bandwidths()}
	if r.tables == nil {
		d.Add(doc.Finding, noBeff)
		addProblems(&d, rec)
		return d
	}
	addEachSentence(&d, BeffHeadline(rec))
	d.Addf(doc.Text, "The methods are %s. Each other column takes the fastest of them for each size and pattern.", doc.List(r.Methods))
	for _, section := range beffSections {
		if section.always || o.Full {
			d.Addf(doc.Heading, "%s (%s)", section.title, section.name)
			section.write(r)
		}
	}
	total := record.Effective(r.tables, record.Subset{})
	d.Addf(doc.Code, "b_eff = %s = %s x %s, Lmax = %s, %s on %s", units.Rate(total),
		units.Rate(total/float64(len(rec.Hosts))), processes(rec), exactBytes(r.Lmax), r.Subject, rec.Environment.Host)
	return d
}

// BeffHeadline returns the effective bandwidth, and says what it is.
func BeffHeadline(rec *record.Record) string {
	tables := rec.Bandwidths()
	if tables == nil {
		return noBeff
	}
	b := rec.Beff()
	who := processes(rec)
	if len(rec.Hosts) > 1 {
		who += " together"
	}
	text := fmt.Sprintf("The effective %s bandwidth (b_eff) is %s for %s. "+
		"That is a mean over regular and random patterns, and over sizes from %s to %s (Lmax).",
		b.Subject, units.Rate(record.Effective(tables, record.Subset{})), who, exactBytes(b.Sizes[0]), exactBytes(b.Lmax))
	if len(tables) == 2 {
		text += fmt.Sprintf(" Writing alone gives %s, and reading %s.",
			units.Rate(tables[0].Effective(record.Subset{})), units.Rate(tables[1].Effective(record.Subset{})))
	}
	return text
}

func processes(rec *record.Record) string { return units.Plural(len(rec.Hosts), "process") }

func (r beffReport) perProcess(total float64) string {
	return units.Figure(total / float64(len(r.rec.Hosts)))
}

// op returns the operation of a phase: write, read or exchange.
func (r beffReport) op(phase int) string { return r.rec.Cases[0].Phases[phase].Op }

// phaseTable adds the table for writing, reading or exchanging.
func (r beffReport) phaseTable(phase int, caption string, labels int, header []string) *doc.Table {
	return r.AddTable(r.op(phase)+": "+caption, labels, header...)
}

// head adds the section HEAD: the processes, their grids and the sizes.
func (r beffReport) head() {
	preposition := "of rank"
	if r.Subject == record.Network {
		preposition = "on"
	}
	var grids, sizes []string
	for _, p := range r.Patterns {
		if !p.Random {
			grids = append(grids, p.Name+" "+preposition+" "+p.Dimensions)
		}
	}
	for _, size := range r.Sizes {
		sizes = append(sizes, strconv.FormatInt(size, 10))
	}
	r.Addf(doc.Text, "%s, each with %s of memory; Lmax = %s",
		processes(r.rec), units.Bytes(r.MemoryBytes), exactBytes(r.Lmax))
	r.Add(doc.Text, "Cartesian dimensions: "+strings.Join(grids, ", "))
	r.Add(doc.Text, "Sizes in bytes: "+strings.Join(sizes, ", "))
}

// times returns a process's mean time in the loops of one size and phase, and the part of it spent in fsync.
func (r beffReport) times(size, phase int) (total, sync float64) {
	n := float64(len(r.rec.Hosts))
	for pattern := range r.Patterns {
		for method := range r.Methods {
			for _, o := range r.rec.BeffCase(size, pattern, method).Phases[phase].Observations {
				total += o.Seconds / n
				sync += secondsIn(o, record.ScopeSync) / n
			}
		}
	}
	return total, sync
}

// loop adds the section LOOP: the time spent at each size.
func (r beffReport) loop() {
	header := []string{"size"}
	for phase := range r.tables {
		header = append(header, r.op(phase))
	}
	table := r.AddTable("Time in the timed loops, for a process", 0, header...)
	for size, bytes := range r.Sizes {
		row := []string{units.Bytes(bytes)}
		for phase := range r.tables {
			total, _ := r.times(size, phase)
			row = append(row, units.Seconds(total))
		}
		table.Add(row...)
	}
	if r.Loop > 0 {
		r.Addf(doc.Text, "With untimed preparation, it took %s at --loop %d.", units.Seconds(r.Seconds), r.Loop)
		return
	}
	budget := time.Duration(math.Round(r.BudgetSeconds * float64(time.Second)))
	r.Addf(doc.Text, "With calibration and untimed preparation, it took %s of a budget of %s.",
		units.Seconds(r.Seconds), budget)
}

func (r beffReport) loopLengths() {
	header := []string{"size", "method"}
	for _, p := range r.Patterns {
		header = append(header, p.Name)
	}
	table := r.AddTable("Iterations of each timed loop, for one process", 2, header...)
	for size, bytes := range r.Sizes {
		label := units.Bytes(bytes)
		for method, name := range r.Methods {
			row := []string{label, name}
			for pattern := range r.Patterns {
				turns := r.rec.BeffCase(size, pattern, method).Phases[0].Observations[0].Transfers
				row = append(row, units.Count(turns))
			}
			table.Add(row...)
			label = ""
		}
	}
}

// values adds the section VALUES: the rates of every repetition.
func (r beffReport) values() {
	const caption = "MiB/s of the process with the most messages, from the slowest, average and fastest process's time"
	header := []string{"size", "method", "pattern", "repeat", "min", "avg", "max", "best", "its time"}
	for phase := range r.tables {
		table := r.phaseTable(phase, caption, 3, header)
		for size, bytes := range r.Sizes {
			for method, name := range r.Methods {
				for pattern, p := range r.Patterns {
					labels := []string{units.Bytes(bytes), name, p.Name}
					r.repetitions(table, labels, &r.rec.BeffCase(size, pattern, method).Phases[phase])
				}
			}
		}
	}
}

// repetitions adds a row for each repetition of a phase. Only the first row has the labels and the best rate.
func (r beffReport) repetitions(t *doc.Table, labels []string, p *record.Phase) {
	s := p.Summary()
	for i, workers := range p.Repeats() {
		slowest := s.Seconds[i]
		fastest := slowest
		mean := 0.0
		var busiest int64 // on an acyclic grid, those at the edges have fewer messages
		for _, o := range workers {
			busiest = max(busiest, o.Bytes)
			mean += o.Seconds / float64(len(workers))
			fastest = min(fastest, o.Seconds)
		}
		row := make([]string, len(labels))
		row = append(row, strconv.Itoa(i+1))
		for _, seconds := range []float64{slowest, mean, fastest} {
			row = append(row, units.Figure(float64(busiest)/units.MiB/seconds))
		}
		if i == 0 {
			copy(row, labels)
			row = append(row, units.Figure(float64(busiest)/units.MiB/slices.Min(s.Seconds)), units.Seconds(slices.Min(s.Seconds)))
		}
		t.Add(row...)
	}
}

// elapsed adds the section ELAPSED, which tells whether other work disturbed the measurement.
func (r beffReport) elapsed() {
	spent, rebuilt := r.rec.Elapsed()
	judgement := "within 5%"
	if spent > rebuilt*(1+record.DedicatedGap) {
		judgement = "above 5%: other work probably disturbed it"
	}
	r.Addf(doc.Text, "The timed loops took %s on the first process's clock, and their bandwidths account for %s.",
		units.Seconds(spent), units.Seconds(rebuilt))
	r.Addf(doc.Text, "The gap is %.1f%%, %s.", 100*(spent/rebuilt-1), judgement)
}

func (r beffReport) patterns() {
	doing := "each process writes and reads"
	if r.Subject == record.Network {
		doing = "each rank exchanges with"
	}
	table := r.AddTable("", 3, "pattern", "kind", doing)
	for _, p := range r.Patterns {
		kind := "regular"
		if p.Random {
			kind = "random"
		}
		table.Add(p.Name, kind, p.Description)
	}
}
