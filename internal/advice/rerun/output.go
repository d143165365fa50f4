package rerun

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"hash"
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// An Output is what a program wrote in one run, by the name of each stream or file.
type Output map[string][]Piece

// A Piece is a part of a stream or a file.
type Piece struct {
	Place  string // as in "line 3"
	Text   string // a line, or a digest
	Digest bool
}

// pieceBytes is how much of a text is kept line by line. The rest, and whatever is no text, is kept as a digest for
// each pieceBytes.
const pieceBytes = units.MiB

// A Recorder divides what is written to it into pieces.
type Recorder struct {
	head    []byte
	digest  hash.Hash // of the block that is not yet full
	written int64
	blocks  []Piece
}

func (r *Recorder) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		part := rest[:min(int64(len(rest)), pieceBytes-r.written%pieceBytes)]
		rest = rest[len(part):]
		if r.written < pieceBytes {
			r.head = append(r.head, part...)
		}
		if r.digest == nil {
			r.digest = sha256.New()
		}
		r.digest.Write(part)
		r.written += int64(len(part))
		if r.written%pieceBytes == 0 {
			r.endBlock()
		}
	}
	return len(p), nil
}

func (r *Recorder) endBlock() {
	place := fmt.Sprintf("bytes %d to %d", int64(len(r.blocks))*pieceBytes, r.written-1)
	r.blocks = append(r.blocks, Piece{Place: place, Text: fmt.Sprintf("%x", r.digest.Sum(nil)), Digest: true})
	r.digest = nil
}

// Pieces returns all that was written. It ends the recording.
func (r *Recorder) Pieces() (pieces []Piece) {
	if r.digest != nil {
		r.endBlock()
	}
	if bytes.IndexByte(r.head, 0) >= 0 || !utf8.Valid(r.head) {
		return r.blocks
	}
	for line := range strings.Lines(string(r.head)) {
		pieces = append(pieces, Piece{Place: fmt.Sprintf("line %d", len(pieces)+1), Text: strings.TrimSuffix(line, "\n")})
	}
	return append(pieces, r.blocks[min(1, len(r.blocks)):]...)
}

// A Difference is the first place where a run's output is not what every run on the program's own files gave.
type Difference struct {
	Name, Place string
	Old, New    string // the lines; both are empty for a digest
}

// Lines shows the two lines, or nothing for a digest.
func (d Difference) Lines() []string {
	if d.Old == d.New {
		return nil
	}
	at := 0
	for at < min(len(d.Old), len(d.New)) && d.Old[at] == d.New[at] {
		at++
	}
	const before, shown = 200, 400
	excerpt := func(line string) string {
		line = line[max(at-before, 0):]
		return strings.ToValidUTF8(line[:min(len(line), shown)], "")
	}
	return []string{fmt.Sprintf("The first difference is in %s, %s:", d.Name, d.Place),
		"  before: " + excerpt(d.Old), "  after:  " + excerpt(d.New)}
}

// FirstDifference compares an output with those of the reference runs, wherever all of those agree. It returns nil if
// there is no difference.
func FirstDifference(references []Output, other Output) *Difference {
	for _, name := range slices.Sorted(maps.Keys(references[0])) {
		var old [][]Piece
		for _, reference := range references {
			if pieces, written := reference[name]; written {
				old = append(old, pieces)
			}
		}
		pieces, written := other[name]
		switch {
		case len(old) < len(references):
		case !written:
			return &Difference{Name: name, Place: "all of it", Old: "written", New: "not written"}
		default:
			if d := firstDifferentPiece(old, pieces); d != nil {
				d.Name = name
				return d
			}
		}
	}
	return nil
}

func firstDifferentPiece(old [][]Piece, pieces []Piece) *Difference {
	shortest := len(slices.MinFunc(old, func(a, b []Piece) int { return len(a) - len(b) }))
	sameLength := !slices.ContainsFunc(old, func(each []Piece) bool { return len(each) > shortest })
	const none = "(nothing)"
	for i := range min(shortest, len(pieces)) {
		var texts []string
		for _, each := range old {
			texts = append(texts, each[i].Text)
		}
		if !agrees(texts, pieces[i].Text) {
			return differenceOf(old[0][i], pieces[i])
		}
	}
	switch {
	case !sameLength || len(pieces) == shortest:
		return nil
	case len(pieces) < shortest:
		return differenceOf(old[0][len(pieces)], Piece{Place: old[0][len(pieces)].Place, Text: none})
	}
	return differenceOf(Piece{Text: none}, pieces[shortest])
}

func differenceOf(old, changed Piece) *Difference {
	if old.Digest || changed.Digest {
		return &Difference{Place: changed.Place}
	}
	return &Difference{Place: changed.Place, Old: old.Text, New: changed.Text}
}

// A word is a number, a name, or any other single character. A number takes a unit of memory with it.
var (
	word       = regexp.MustCompile(`[-+]?\d+(\.\d+)?([eE][-+]?\d+)?( ?[kKMG]i?B\b)?|\pL[\pL\d_]*|\S`)
	memorySize = regexp.MustCompile(`^\d.*B$`)
)

// agrees reports whether a line has each word on which all the old lines agree. A line that varies by itself usually
// reports what the run cost, so there a size in kB, MB or GB may change too.
func agrees(old []string, line string) bool {
	if len(slices.Compact(slices.Clone(old))) == 1 {
		return line == old[0]
	}
	var oldWords [][]string
	for _, text := range old {
		oldWords = append(oldWords, word.FindAllString(text, -1))
	}
	words := word.FindAllString(line, -1)
	if slices.ContainsFunc(oldWords, func(each []string) bool { return len(each) != len(words) }) {
		return true // the words cannot be matched
	}
	for i, first := range oldWords[0] {
		varies := slices.ContainsFunc(oldWords, func(each []string) bool { return each[i] != first })
		if !varies && words[i] != first && !memorySize.MatchString(first) {
			return false
		}
	}
	return true
}

// A LastLine keeps the end of what is written to it.
type LastLine struct{ tail []byte }

func (l *LastLine) Write(p []byte) (int, error) {
	const kept = 300
	l.tail = append(l.tail, p[max(len(p)-kept, 0):]...)
	l.tail = l.tail[max(len(l.tail)-kept, 0):]
	return len(p), nil
}

// String returns the last line that is not blank.
func (l *LastLine) String() string {
	text := strings.TrimSpace(string(l.tail))
	return text[strings.LastIndexAny(text, "\r\n")+1:]
}
