// Package quote escapes names, which may hold any byte, for terminals, files and shells.
package quote

import (
	"fmt"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"al.essio.dev/pkg/shellescape"
)

// EscapeInvalid replaces each byte that is not part of a UTF-8 character by what escape returns for it.
func EscapeInvalid(text string, escape func(b byte) string) string {
	return replaceUnless(utf8.ValidString, text, escape)
}

// replaceUnless escapes the bytes of each character that ok rejects. A byte that is not UTF-8 is a character of its own.
func replaceUnless(ok func(string) bool, text string, escape func(b byte) string) string {
	if ok(text) {
		return text
	}
	var escaped strings.Builder
	for character := range strings.SplitSeq(text, "") {
		if ok(character) {
			escaped.WriteString(character)
			continue
		}
		for _, b := range []byte(character) {
			escaped.WriteString(escape(b))
		}
	}
	return escaped.String()
}

func hex(b byte) string { return fmt.Sprintf(`\x%02x`, b) }

// Valid escapes, as \xNN, the bytes that are not UTF-8.
func Valid(text string) string { return EscapeInvalid(text, hex) }

// Printable escapes, as \xNN, the bytes of control characters and those that are not UTF-8. So a
// name can neither break a line nor send commands to a terminal.
func Printable(text string) string { return replaceUnless(isPrintable, text, hex) }

func isPrintable(text string) bool {
	return utf8.ValidString(text) && !strings.ContainsFunc(text, unicode.IsControl)
}

var lookalike = regexp.MustCompile(`\\(x[0-9a-f]{2})`)

// Exact escapes a text for a file, reversibly. It writes as \xNN the bytes that are not UTF-8, and also a backslash
// that would read as the start of such an escape. Replacing each \xNN by its byte gives the text back.
func Exact(text string) string {
	if strings.Contains(text, `\x`) {
		text = lookalike.ReplaceAllString(text, `\x5c$1`)
	}
	return Valid(text)
}

// Word quotes a word for any POSIX shell. Bytes that are not printable are written as calls of printf.
func Word(word string) string {
	var quoted, shown strings.Builder
	flush := func() {
		if shown.Len() > 0 {
			quoted.WriteString(shellescape.Quote(shown.String()))
			shown.Reset()
		}
	}
	for character := range strings.SplitSeq(word, "") {
		if character == "\n" || isPrintable(character) { // a shell would drop printf's line break
			shown.WriteString(character)
			continue
		}
		flush()
		for _, b := range []byte(character) {
			fmt.Fprintf(&quoted, `"$(printf '\%03o')"`, b)
		}
	}
	flush()
	if quoted.Len() == 0 {
		return "''"
	}
	return quoted.String()
}

// Command joins words into a line for a shell.
func Command(words []string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = Word(word)
	}
	return strings.Join(quoted, " ")
}
