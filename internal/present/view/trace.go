package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/traced"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// Trace returns the report of the trace command: the answer, the figures, and the next step.
func Trace(rec *record.Record, o Options) doc.Document {
	d := TraceSummary(rec)
	t := rec.Trace()
	groups := trace.Groups(t)
	addTracedDatasets(&d, t, groups)
	addTracedCalls(&d, t)
	addTracedDetails(&d, t, groups)
	addNotes(&d, rec)
	addNextStep(&d, t, groups, o.Result)
	return d
}

// TraceSummary returns the first lines of the trace command's report.
func TraceSummary(rec *record.Record) doc.Document {
	var d doc.Document
	t := rec.Trace()
	groups := trace.Groups(t)
	addAnswer(&d, traceAnswer(t, groups))
	for _, swap := range t.Swaps {
		if swap.Opens > 0 {
			d.Addf(doc.Item, "It was given %s in place of %s (opened %s).",
				trace.PathFromProgram(t, swap.New), trace.PathFromProgram(t, swap.Old), units.Plural(swap.Opens, "time"))
		}
	}
	if len(t.Processes) == 0 {
		return d
	}
	d.Add(doc.Item, whereTimeWent(t, groups))
	if follower := followerOf(groups); follower != nil {
		d.Add(doc.Item, describeFollower(t, follower))
	}
	addMainCauses(&d, t)
	return d
}

// TraceHeadline says how much of the program's time was inside HDF5, and why.
func TraceHeadline(rec *record.Record) string {
	return answerOf(traceAnswer(rec.Trace(), trace.Groups(rec.Trace())))
}

// traceAnswer returns the sentences that sum up a trace, the most important first.
func traceAnswer(t *record.Trace, groups []trace.Group) []string {
	sentences := []string{describeHDF5Time(t)}
	if t.ExitStatus != 0 {
		sentences = append(sentences, describeEnd(t))
	}
	if len(t.Processes) == 0 {
		return append(sentences, doc.Sentences(t.Reason)...)
	}
	sentences = append(sentences, causeSentences(t, groups)...)
	// The time outside HDF5 varies from run to run, and is longest in a first run, so it gives no limit on the gain.
	if trace.KeepsOutsideTime(t) && t.HDF5Seconds < t.Seconds/2 {
		sentences = append(sentences, fmt.Sprintf("The other %s is spent outside HDF5, and a faster file does not shorten it.",
			units.Seconds(t.Seconds-t.HDF5Seconds)))
	}
	return sentences
}

func describeHDF5Time(t *record.Trace) string {
	total, inside, share := units.Seconds(t.Seconds), units.Seconds(t.HDF5Seconds), percent(t.HDF5Seconds/t.Seconds)
	switch len(t.Processes) {
	case 0:
		return fmt.Sprintf("No HDF5 call was seen in the %s that the program ran, so nothing was examined.", total)
	case 1:
		return fmt.Sprintf("The program took %s, and %s of that (%s) was inside HDF5.", total, inside, share)
	}
	return fmt.Sprintf("The program took %s, and for %s (%s) at least one of its %s was inside HDF5.",
		total, inside, share, units.Plural(len(t.Processes), "process"))
}

// describeEnd says how a program that failed came to its end.
func describeEnd(t *record.Trace) string {
	if t.Signal != "" {
		return fmt.Sprintf("A signal ended it (%s); the figures cover what it did until then.", t.Signal)
	}
	return fmt.Sprintf("It failed with status %d; the figures cover what it did until then.", t.ExitStatus)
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

func whereTimeWent(t *record.Trace, groups []trace.Group) string {
	var parts []string
	if calls, outweighs := costliestOtherCalls(t); outweighs {
		parts = append(parts, fmt.Sprintf("%s went to %s (%s).",
			units.Seconds(calls.Seconds), callKindInWords(calls.Kind), units.Plural(calls.Calls, "call")))
	}
	if len(t.Datasets) == 0 {
		return strings.Join(append(parts, "No dataset was read or written."), " ")
	}
	d := new(groups[0].Sum())
	text := fmt.Sprintf("%s took %s", groups[0].Title(t), units.Seconds(d.Seconds))
	if len(t.Processes) > 1 {
		text += ", summed over the processes"
	}
	if len(d.Patterns) > 0 {
		text += ": " + describePattern(d, d.Patterns[0])
	}
	if len(d.Patterns) > 1 && d.Patterns[1].Seconds >= notableShare*d.Seconds {
		text += "; and " + describePattern(d, d.Patterns[1])
	}
	parts = append(parts, text+".")
	var rest float64
	for _, other := range groups[1:] {
		rest += other.Seconds()
	}
	if rest >= d.Seconds/10 {
		parts = append(parts, fmt.Sprintf("%s took %s.",
			units.Plural(len(t.Datasets)-len(groups[0]), "other dataset"), units.Seconds(rest)))
	}
	return strings.Join(parts, " ")
}

// describePattern returns a traced pattern's calls in words, and then the pattern.
func describePattern(d *record.TracedDataset, p record.TracedPattern) string {
	text := describe.TracedAccess(tracedSubject(d).Dataset(), p.Pattern, p.Calls, p.Op)
	if p.Varied {
		text += fmt.Sprintf(" (their sizes vary; the average is the pattern '%s')", p.Pattern)
	} else {
		text += fmt.Sprintf(" (pattern '%s')", p.Pattern)
	}
	if d.Partial {
		text += fmt.Sprintf(", in the partial list of its %s", units.Plural(d.Transfers(), "call"))
	}
	return text
}

// addNextStep adds the command to run next. The parameter result is the file in which the trace is saved, or "".
func addNextStep(d *doc.Document, t *record.Trace, groups []trace.Group, result string) {
	const worthAStep = 0.05 // of the program's time
	if len(groups) == 0 && slices.ContainsFunc(t.Findings, func(f record.Finding) bool { return f.Cause == record.ScatteredMetadata }) {
		url, _ := trace.RemoteObject(&t.Files[0])
		d.Add(doc.Heading, NextStep)
		d.Add(doc.Text, "Write a copy that has its metadata first:")
		d.Add(doc.Code, emit.RemoteRewrite(url, []string{"--metadata", "first"}))
	}
	if len(groups) == 0 || traced.Unusable(groups[0][0]) != "" {
		return
	}
	var cause *trace.Cost
	if costs := trace.MainCosts(t); len(costs) > 0 {
		cause = &costs[0]
	}
	follows := followerOf(groups) != nil
	var purpose, command string
	slowest := t.File(groups[0][0])
	url, _ := trace.RemoteObject(slowest)
	switch {
	case slowest.Fetched:
		purpose = "Find the best chunk and layout for reading the file remotely, and write a copy that has them"
		command = strings.Replace(emit.TuneCommand(t, result, nil), "h5gauge tune", "h5gauge tune --apply "+quote.Word(emit.OutputName(url)), 1)
	case url != "":
		purpose = "The program reads a remote file. To count its requests and find a better layout, name it, with any --endpoint that it needs"
		command = strings.Replace(emit.TuneCommand(t, result, nil), "h5gauge tune", "h5gauge tune "+quote.Word(url), 1)
	case follows && canRerun(t, followerOf(groups)[0]):
		purpose = "Run the program on files with other chunks, and keep the fastest"
		command = strings.Replace(emit.TuneCommand(t, "", traced.Sources(t)), "h5gauge tune", "h5gauge tune --rerun", 1)
	case t.HDF5Seconds < worthAStep*t.Seconds && cause == nil && !follows:
		purpose = "Little of the time is in HDF5, so look at the rest of the program with a profiler"
	case result == "" && len(t.Swaps) > 0: // tune cannot run a program with a swap
		purpose = "To tune the swapped files, trace again with `--out t.h5`, and then run `h5gauge tune --trace t.h5`"
	case trace.IsObject(t.File(groups[0][0])) && !groups[0][0].Created:
		purpose = "The program opens a Python file object, so name its file in place of FILE, and measure the fixes"
		command = strings.Replace(emit.TuneCommand(t, result, nil), "h5gauge tune", "h5gauge tune FILE --apply rechunked/", 1)
	case cause != nil && !cause.InProgram():
		purpose = "Measure the fixes"
		files := traced.Sources(t)
		if len(files) > 0 {
			purpose += " and write a faster copy"
		}
		command = emit.TuneCommand(t, result, files)
	case cause != nil:
		purpose = "Change the program as described above. To see whether another chunk or cache helps too"
		command = emit.TuneCommand(t, result, nil)
	case result != "" && !follows:
		purpose = "Replay these calls without the program, to see how fast this storage can serve them"
		command = "h5gauge run " + quote.Command([]string{"--trace", result})
	default:
		purpose = "To try other chunks all the same"
		command = emit.TuneCommand(t, result, nil)
	}
	d.Add(doc.Heading, NextStep)
	if command == "" {
		d.Add(doc.Text, purpose+".")
		return
	}
	d.Add(doc.Text, purpose+":")
	d.Add(doc.Code, command)
}

// canRerun reports whether tune can run the program on another file in place of the dataset's.
func canRerun(t *record.Trace, d *record.TracedDataset) bool {
	return len(t.Swaps) == 0 && !t.File(d).Writable && len(traced.Sources(t)) > 0
}
