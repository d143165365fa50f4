package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// Trace returns the report of the trace command: the answer, the next command, and then the figures.
func Trace(rec *record.Record, o Options) doc.Document {
	d := TraceSummary(rec)
	t := rec.Trace()
	addNextStep(&d, t, o.Result)
	addTracedDatasets(&d, t)
	addTracedCalls(&d, t)
	addTracedDetails(&d, t)
	addNotes(&d, rec)
	return d
}

// TraceSummary returns the first lines of the trace command's report.
func TraceSummary(rec *record.Record) doc.Document {
	var d doc.Document
	t := rec.Trace()
	d.Add(doc.Finding, TraceHeadline(rec))
	if t.ExitStatus != 0 {
		d.Add(doc.Item, describeEnd(t))
	}
	for _, swap := range t.Swaps {
		if swap.Opens > 0 {
			d.Addf(doc.Item, "It was given %s for %s (%s).",
				trace.PathFromProgram(t, swap.New), trace.PathFromProgram(t, swap.Old), units.Plural(swap.Opens, "open"))
		}
	}
	if len(t.Processes) == 0 {
		return d
	}
	d.Add(doc.Item, whereTimeWent(t))
	d.Add(doc.Item, describeCause(t))
	if share := t.HDF5Seconds / t.Seconds; share < 0.5 {
		d.Addf(doc.Item, "The rest is outside HDF5, so that a faster file makes the program at most %s as fast.",
			units.Times(1/(1-share)))
	}
	return d
}

// TraceHeadline says how much of the program's time was inside HDF5.
func TraceHeadline(rec *record.Record) string {
	t := rec.Trace()
	if len(t.Processes) == 0 {
		return fmt.Sprintf("No HDF5 call was seen in the program's %s, so nothing was examined. %s",
			units.Seconds(t.Seconds), t.Reason)
	}
	text := fmt.Sprintf("The program took %s, and %s of that (%s) was inside HDF5",
		units.Seconds(t.Seconds), units.Seconds(t.HDF5Seconds), percent(t.HDF5Seconds/t.Seconds))
	if len(t.Processes) > 1 {
		text += ", in any of " + units.Plural(len(t.Processes), "process")
	}
	return text + "."
}

// describeEnd says how a program that failed came to its end.
func describeEnd(t *record.Trace) string {
	if t.Signal != "" {
		return fmt.Sprintf("A signal ended it (%s); this is what it did until then.", t.Signal)
	}
	return fmt.Sprintf("It failed with status %d; this is what it did until then.", t.ExitStatus)
}

// callSeconds returns the time of all calls, summed over the processes. It is never 0, so that it can be divided by.
func callSeconds(t *record.Trace) (sum float64) {
	for _, p := range t.Processes {
		sum += p.CallSeconds
	}
	return max(sum, 1e-9)
}

// costliestOtherCalls returns the costliest kind of call that moves no data, and whether it took longer than all
// transfers together.
func costliestOtherCalls(t *record.Trace) (calls record.CallCount, outweighs bool) {
	for _, kind := range record.BookkeepingCalls {
		if other := t.Count(kind); other.Seconds > calls.Seconds {
			calls = other
		}
	}
	var transfers float64
	for _, d := range t.Datasets {
		transfers += d.Seconds - d.OpenSeconds
	}
	return calls, calls.Seconds > transfers
}

func whereTimeWent(t *record.Trace) string {
	var parts []string
	if calls, outweighs := costliestOtherCalls(t); outweighs {
		parts = append(parts, fmt.Sprintf("%s went to %s (%s).",
			units.Seconds(calls.Seconds), calls.Kind, units.Plural(calls.Calls, "call")))
	}
	if len(t.Datasets) == 0 {
		return strings.Join(append(parts, "No dataset was read or written."), " ")
	}
	d := &t.Datasets[0]
	text := fmt.Sprintf("%s took %s", trace.Name(t, d), units.Seconds(d.Seconds))
	if len(t.Processes) > 1 {
		text += ", summed over the processes"
	}
	if len(d.Patterns) > 0 {
		text += ": " + describePattern(d, d.Patterns[0])
	}
	if len(d.Patterns) > 1 && d.Patterns[1].Seconds >= notableShare*d.Seconds {
		text += ", and " + describePattern(d, d.Patterns[1])
	}
	parts = append(parts, text+".")
	var rest float64
	for _, other := range t.Datasets[1:] {
		rest += other.Seconds
	}
	if rest >= d.Seconds/10 {
		parts = append(parts, fmt.Sprintf("%s took %s.",
			units.Plural(len(t.Datasets)-1, "other dataset"), units.Seconds(rest)))
	}
	return strings.Join(parts, " ")
}

func describePattern(d *record.TracedDataset, p record.TracedPattern) string {
	text := fmt.Sprintf("%s like '%s'", units.Plural(p.Calls, p.Op), p.Pattern)
	if p.Varied {
		text += " on average"
	}
	if d.Partial {
		text += fmt.Sprintf(", in the partial sequence of its %s", units.Plural(d.Transfers(), "call"))
	}
	return text
}

// mainFinding returns the first finding of the costliest dataset or, if calls that move no data cost more, of the
// program. It is nil if there is none.
func mainFinding(t *record.Trace) *record.Finding {
	var findings []record.Finding
	if len(t.Datasets) > 0 {
		findings = t.Datasets[0].Findings
	}
	if _, outweighs := costliestOtherCalls(t); outweighs {
		reopening := slices.DeleteFunc(slices.Clone(findings), func(f record.Finding) bool { return f.Cause != record.Reopening })
		findings = slices.Concat(reopening, t.Findings, findings)
	}
	findings = slices.Concat(findings, t.Findings)
	if len(findings) == 0 {
		return nil
	}
	return &findings[0]
}

func describeCause(t *record.Trace) string {
	if f := mainFinding(t); f != nil {
		return fmt.Sprintf("The cause (%s): %s", causeInWords(f.Cause), f.Text)
	}
	switch {
	case len(t.Datasets) == 0:
		return ""
	case t.Datasets[0].Simulated:
		return "No cause was found in its layout, its cache or the calls. " +
			"The speed of the storage and of the filters was not examined."
	}
	reason := cmp.Or(traced.Unusable(&t.Datasets[0]), "the model could not take it")
	return fmt.Sprintf("Its layout was not examined, since %s.", reason)
}

// addNextStep adds the command to run next. The parameter result is the file in which the trace is saved, or "".
func addNextStep(d *doc.Document, t *record.Trace, result string) {
	const worthAStep = 0.05 // of the program's time
	if len(t.Datasets) == 0 || traced.Unusable(&t.Datasets[0]) != "" {
		return
	}
	// A loop of small calls spends most of its time around them.
	if f := mainFinding(t); t.HDF5Seconds < worthAStep*t.Seconds && (f == nil || !f.InProgram()) {
		d.Add(doc.Text, "Next, look at the rest of the program with a profiler.")
		return
	}
	if result == "" && len(t.Swaps) > 0 { // tune cannot run a program with a swap
		d.Add(doc.Text, "To tune the swapped files, save a trace with --out t.h5, for `h5gauge tune --trace`.")
		return
	}
	var purpose, command string
	switch f := mainFinding(t); {
	case f != nil && !f.InProgram():
		purpose = "Next, measure the fixes"
		files := traced.Sources(t)
		if len(files) > 0 {
			purpose += " and write a faster copy"
		}
		command = emit.TuneCommand(t, result, files)
	case f != nil:
		purpose = "That fix is in the program. Next, to see whether a layout or a cache helps too"
		command = emit.TuneCommand(t, result, nil)
	case result != "":
		purpose = "Next, to hold these calls against what the storage can do"
		command = "h5gauge run " + quote.Command([]string{"--trace", result})
	default:
		purpose = "Next, to try other layouts all the same"
		command = emit.TuneCommand(t, result, nil)
	}
	d.Add(doc.Text, purpose+":")
	d.Add(doc.Code, command)
}
