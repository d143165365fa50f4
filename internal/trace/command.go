package trace

import (
	"strings"

	"github.com/h5gauge/h5gauge/internal/record"
)

// A Command is a traced program's command line. A record holds the Saved form, which may lack arguments that
// could be secrets. The terminal gets the Whole one.
type Command struct {
	Saved, Whole string
	Arguments    string // as in a record
}

// Completed puts the whole command in the place of the saved one, if the text ends with that.
func (c Command) Completed(text string) string {
	line := strings.TrimSuffix(text, "\n")
	start, found := strings.CutSuffix(line, c.Saved)
	if !found {
		return text
	}
	return start + c.Whole + text[len(line):]
}

// Reveal gives a record and its parts the whole command, until the returned function is called.
func (c Command) Reveal(rec *record.Record) (conceal func()) {
	saved := map[*string]string{}
	for _, part := range rec.WithParts() {
		if t := part.Trace(); t != nil {
			saved[&t.Program] = t.Program
		} else if e := part.Explanation(); e != nil {
			saved[&e.Program] = e.Program
		}
	}
	for program, text := range saved {
		*program = c.Completed(text)
	}
	return func() {
		for program, text := range saved {
			*program = text
		}
	}
}
