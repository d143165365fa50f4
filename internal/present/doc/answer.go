package doc

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/mitchellh/go-wordwrap"
)

// AnswerSentences is how many sentences the answer has at most. The answer is the findings that open a report.
const AnswerSentences = 3

var sentenceEnd = regexp.MustCompile(`[.?] +`)

// Sentences splits a text after each full stop or question mark that a space follows.
func Sentences(text string) (all []string) {
	for text != "" {
		end := len(text)
		if found := sentenceEnd.FindStringIndex(text); found != nil {
			end = found[1]
		}
		all = append(all, strings.TrimRight(text[:end], " "))
		text = text[end:]
	}
	return all
}

// FitsLine reports whether a text takes one line, in a terminal and as a page's headline.
func FitsLine(text string) bool { return utf8.RuneCountInString(text) <= Width }

// Answer returns the sentences of the findings that open the document.
func (d Document) Answer() (all []string) {
	for _, b := range d {
		if b.Kind != Finding {
			break
		}
		all = append(all, Sentences(b.Text)...)
	}
	return all
}

// UnderHeadline returns the first sentence of a summary as a headline of one line, and the document that follows it.
// That document starts with the summary's other sentences, and its findings repeat none of the summary's.
// A sentence that is too long is cut short in the headline, and follows in full.
func (d Document) UnderHeadline(summary string) (headline string, rest Document) {
	said := Sentences(summary)
	if len(said) == 0 {
		return "", d
	}
	headline, others := said[0], said[1:]
	if !FitsLine(headline) {
		start, _, _ := strings.Cut(wordwrap.WrapString(headline, Width-2), "\n")
		letters := []rune(start)
		headline, others = string(letters[:min(len(letters), Width-2)])+" …", said
	}
	rest.Add(Finding, strings.Join(others, " "))
	for _, b := range d {
		if b.Kind != Finding {
			rest = append(rest, b)
			continue
		}
		unsaid := slices.DeleteFunc(Sentences(b.Text), func(s string) bool { return slices.Contains(said, s) })
		rest.Add(Finding, strings.Join(unsaid, " "))
	}
	return headline, rest
}
