package doc

import (
	"regexp"
	"slices"
	"strings"
)

// Prose tells code from text in a report's sentences. Those put code between backticks, but they also quote
// users' text, whose backticks mean nothing. The zero Prose knows of no such text.
type Prose struct {
	UserTexts []string // users' texts that have a backtick
}

// A Span is a part of a sentence.
type Span struct {
	Text string
	Code bool
}

// codeSpan matches code between backticks. It has no space at either end, and is not inside a word.
var codeSpan = regexp.MustCompile("(?:^|[ (])(`[^` ](?:[^`]*[^` ])?`)\\B")

// Spans splits a sentence, and drops the backticks around code.
func (p Prose) Spans(sentence string) (spans []Span) {
	if !strings.Contains(sentence, "`") {
		return []Span{{Text: sentence}}
	}
	masked := []byte(sentence)
	for _, text := range p.UserTexts {
		mask(masked, sentence, text)
	}
	done := 0
	for _, found := range codeSpan.FindAllSubmatchIndex(masked, -1) {
		start, end := found[2], found[3]
		// A sentence may have only a part of a user's text, such as the last name of a path.
		quoted := func(text string) bool { return strings.Contains(text, sentence[start:end]) }
		if !slices.ContainsFunc(p.UserTexts, quoted) {
			spans = append(spans, Span{Text: sentence[done:start]}, Span{Text: sentence[start+1 : end-1], Code: true})
			done = end
		}
	}
	return append(spans, Span{Text: sentence[done:]})
}

// mask overwrites each occurrence of text in masked, which is a copy of the sentence.
func mask(masked []byte, sentence, text string) {
	for from := 0; text != ""; from += len(text) {
		skipped := strings.Index(sentence[from:], text)
		if skipped < 0 {
			return
		}
		from += skipped
		copy(masked[from:], strings.Repeat("x", len(text)))
	}
}
