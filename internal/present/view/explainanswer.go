package view

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// NextStep is the heading under which the reports of explain and trace end.
const NextStep = "Next step"

// addAnswer opens a report with as many of the sentences as an answer may have, and lists the rest under it.
func addAnswer(d *doc.Document, sentences []string) {
	d.Add(doc.Finding, answerOf(sentences))
	for _, sentence := range sentences[min(len(sentences), doc.AnswerSentences):] {
		d.Add(doc.Item, sentence)
	}
}

func answerOf(sentences []string) string {
	return strings.Join(sentences[:min(len(sentences), doc.AnswerSentences)], " ")
}

// ExplainHeadline says what the most wasteful pattern costs, and why.
func ExplainHeadline(rec *record.Record) string { return answerOf(explainAnswer(rec)) }

// explainAnswer returns the sentences that sum up one dataset and its file, the most important first.
func explainAnswer(rec *record.Record) []string {
	e := rec.Explanation()
	if e.IsRemote() {
		return remoteAnswer(rec)
	}
	troubled := withFindings(e.Patterns)
	var sentences []string
	if len(troubled) > 0 {
		sentences = describeWorstPattern(e, troubled)
	}
	for _, f := range e.Findings {
		if len(troubled) == 0 || f.Cause != mostWasteful(troubled).Findings[0].Cause {
			sentences = append(sentences, "The file loses time because "+fileCause(f.Cause)+".")
		}
	}
	switch {
	case !e.HasSubject():
		sentences = append(sentences, "No dataset has a layout to examine.", "Scalars, empty datasets and data in "+
			"external raw files have none, so only the numbers of datasets and attributes were examined.")
	case len(troubled) == 0:
		format := "No cause of slowness was found for this access to %s."
		if usesDefaultPattern(rec) {
			format = "No cause of slowness was found for reading %s in storage order."
		}
		if len(e.Findings) > 0 {
			format = strings.Replace(format, "No cause", "No other cause", 1)
		}
		sentences = append(sentences, aboutSubject(e.Subject, format), "The speed of the storage and of your own code was not examined.")
	}
	if differs := versionsDiffer(e.Patterns); differs != "" {
		sentences = append(sentences, differs)
	}
	if len(troubled) > 0 && !layoutOrCacheHelps(e) {
		sentences = append(sentences, "The fix is in the program, not in the file's layout.")
	}
	if len(e.Unexamined) > 0 {
		sentences = append(sentences, fmt.Sprintf("%s of the file could not be examined, starting with %s.",
			units.Plural(len(e.Unexamined), "part"), e.Unexamined[0].Name))
	}
	return sentences
}

// fileCause is InWords for a cause that the survey of a file found, in any of its datasets.
func fileCause(cause record.Cause) string {
	if cause == record.TinyChunks {
		return "some of its chunks are too small"
	}
	return cause.InWords()
}

func usesDefaultPattern(rec *record.Record) bool {
	return slices.Contains(rec.Notes, explain.DefaultNote)
}

// aboutSubject fills the one %s of a sentence with the dataset's name, or with "the dataset" if it has no file or the
// sentence would not fit a line.
func aboutSubject(s record.Subject, format string) string {
	named := fmt.Sprintf(format, s.Name)
	if s.File != "" && doc.FitsLine(named) && len(doc.Sentences(named)) == 1 {
		return named
	}
	return fmt.Sprintf(format, "the dataset")
}

// describeWorstPattern returns a sentence on what the most wasteful of the patterns costs, and one on its main cause.
func describeWorstPattern(e *record.Explanation, troubled []record.Pattern) []string {
	worst := mostWasteful(troubled)
	doing := verbs[worst.Op].doing
	format := doing + " %s is slower than it needs to be."
	if worst.Findings[0].Cause == record.CallMemory {
		format = doing + " %s takes more memory than it needs to."
	}
	if f := worst.Predicted; amplification(worst) >= 2 {
		moves := "read and write"
		if f.WrittenBytes == 0 {
			moves = "read"
		} else if f.ReadBytes == 0 {
			moves = "write"
		}
		format = fmt.Sprintf("%s %s of %%s makes HDF5 %s about %s, which is %s as much.", doing, units.Bytes(worst.WantedBytes),
			moves, units.Bytes(f.ReadBytes+f.WrittenBytes), units.Times(amplification(worst)))
	}
	opening := "The"
	if len(e.Patterns) > 1 {
		which := cmp.Or(describe.Selection(e.Subject.Dataset(), worst.Pattern), "'"+worst.Pattern+"'")
		opening = fmt.Sprintf("That is for %s %s, and the", strings.ToLower(doing), which)
	}
	return []string{aboutSubject(e.Subject, format), opening + " main cause is that " + worst.Findings[0].Cause.InWords() + "."}
}

func mostWasteful(patterns []record.Pattern) record.Pattern {
	return slices.MaxFunc(patterns, func(a, b record.Pattern) int { return cmp.Compare(amplification(a), amplification(b)) })
}

// amplification returns the bytes that a pattern is predicted to move for each byte that it wants.
func amplification(p record.Pattern) float64 {
	return float64(p.Predicted.ReadBytes+p.Predicted.WrittenBytes+1) / float64(p.WantedBytes)
}

func withFindings(patterns []record.Pattern) []record.Pattern {
	return slices.DeleteFunc(slices.Clone(patterns), func(p record.Pattern) bool { return len(p.Findings) == 0 })
}

// layoutOrCacheHelps reports whether a pattern has a cause that tune can remove.
func layoutOrCacheHelps(e *record.Explanation) bool {
	return slices.ContainsFunc(e.Patterns, func(p record.Pattern) bool {
		return slices.ContainsFunc(p.Findings, func(f record.Finding) bool { return !f.InProgram() })
	})
}

// addExplainNextStep adds the command to run next, if there is one.
func addExplainNextStep(d *doc.Document, rec *record.Record) {
	e := rec.Explanation()
	tunable := func(part *record.Record) bool {
		return layoutOrCacheHelps(part.Explanation()) && !part.Explanation().Subject.VariableLength
	}
	switch {
	case e.IsRemote():
		addRemoteNextStep(d, rec)
	case slices.ContainsFunc(rec.WithParts(), tunable):
		d.Add(doc.Heading, NextStep)
		command := asTuneCommand(rec.CommandLine)
		if command == "" {
			d.Add(doc.Text, "Run `h5gauge tune` with the same arguments, to measure the fixes.")
			return
		}
		d.Add(doc.Text, "Measure the fixes, and find the best chunk and cache:")
		d.Add(doc.Code, command)
	case layoutOrCacheHelps(e):
		d.Add(doc.Item, "These fixes cannot be measured, since `h5gauge tune` does not take variable-length data.")
	case usesDefaultPattern(rec) && e.Subject.File != "":
		d.Add(doc.Heading, NextStep)
		d.Add(doc.Text, "If a program is slow on this file, put its command in place of PROGRAM to see how it reads:")
		d.Add(doc.Code, "h5gauge trace -- PROGRAM")
	}
}

// shellWord matches one word of a saved command line, with its quotes.
var shellWord = regexp.MustCompile(`(?:'[^']*'|"[^"]*"|[^\s'"])+`)

// notForTune has the flags of explain that the same question to tune leaves out, and whether each takes a value.
var notForTune = map[string]bool{"measure": false, "json": false, "cube-derived": false, "repeat": true, "out": true}

// asTuneCommand turns the command line of explain into that of tune. It returns "" for any other command line.
func asTuneCommand(line string) string {
	words := shellWord.FindAllString(line, -1)
	command := slices.Index(words, "explain")
	if command < 0 {
		return ""
	}
	kept := slices.DeleteFunc(slices.Clone(words[:command]), func(word string) bool {
		name, _, _ := strings.Cut(strings.TrimPrefix(word, "H5GAUGE_"), "=")
		_, dropped := notForTune[strings.ReplaceAll(strings.ToLower(name), "_", "-")]
		return dropped
	})
	kept = append(kept, "tune")
	for i := command + 1; i < len(words); i++ {
		flag, _, hasValue := strings.Cut(strings.TrimPrefix(words[i], "'"), "=")
		takesValue, dropped := notForTune[strings.TrimLeft(flag, "-")]
		switch {
		case !dropped || !strings.HasPrefix(flag, "-"):
			kept = append(kept, words[i])
		case takesValue && !hasValue:
			i++
		}
	}
	return strings.Join(kept, " ")
}
