// Package emit writes tune's advice as code and commands that are ready to paste.
// Names appear only inside properly quoted literals, never in comments.
package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A form is a way to write the advice: a language or library, or the rechunk command.
type form struct {
	name    string
	comment string // starts a line of comment
	library string // the library whose default cache its programs get
	// open returns code that opens the dataset in a file with the fix's cache. It is nil for the command,
	// which cannot set a cache.
	open func(f fix, file string) string
	// create returns code that makes the dataset in the fix's layout.
	create func(f fix) layoutCode
}

// A layoutCode is the code for a new layout, with a summary of what it does. If there is no code, the summary says why.
type layoutCode struct{ summary, code string }

// refuse returns a layoutCode that has no code, and says why.
func refuse(format string, args ...any) layoutCode {
	return layoutCode{summary: fmt.Sprintf(format, args...)}
}

const onlyTheLayout = "This copies no data: it is for the program that writes the file. h5gauge rechunk copies one."

// OwnCommand is the form that is a command of this program.
const OwnCommand = "rechunk"

// The values of record.Subject.Library.
const hdf5, netCDF = "hdf5", "netcdf"

var forms = []form{
	{OwnCommand, "#", "", nil, rechunk},
	{"h5py", "#", hdf5, h5pyOpen, h5pyCreate},
	{"netcdf4", "#", netCDF, netCDFOpen, netCDFCreate},
	{"xarray", "#", netCDF, xarrayOpen, xarrayCreate},
	{"c", "//", hdf5, cOpen, cCreate},
	{"julia", "#", hdf5, juliaOpen, juliaCreate},
	{"r", "#", hdf5, rOpen, rCreate},
}

// Forms lists the names that Snippet takes.
func Forms() (names []string) {
	for _, f := range forms {
		names = append(names, f.name)
	}
	return names
}

// Default returns the snippets to show when no form was asked for: our own command where it can
// rewrite the file, and code for the reader's library.
func Default(rec *record.Record) []string {
	language := languageOf(rec)
	layout := advisedLayout(rec)
	if layout == nil || len(layout.RechunkFlags) == 0 {
		return []string{Snippet(rec, language)}
	}
	command := newSnippet(rec, OwnCommand)
	command.addLayout()
	code := newSnippet(rec, language)
	if newFix(rec, layout).writes { // the program makes such files itself
		code.addLayout()
	}
	code.addCache()
	return slices.DeleteFunc([]string{command.String(), code.String()}, func(text string) bool { return text == "" })
}

// languageOf returns the form that suits the reader's library.
func languageOf(rec *record.Record) string {
	if rec.Explanation().Subject.Library == netCDF {
		return "netcdf4"
	}
	return "h5py"
}

// Snippet returns the record's advice in a form, or "" if the form is unknown.
func Snippet(rec *record.Record, name string) string {
	s := newSnippet(rec, name)
	if s == nil {
		return ""
	}
	// The layout comes first: a dataset that is already open would keep the cache that it was opened with.
	s.addLayout()
	s.addCache()
	if s.Len() == 0 {
		s.say("Nothing clearly helps, so there is nothing to change.")
	}
	return s.String()
}

// newSnippet returns nil if the form is unknown.
func newSnippet(rec *record.Record, name string) *snippet {
	i := slices.IndexFunc(forms, func(f form) bool { return f.name == name })
	if i < 0 {
		return nil
	}
	return &snippet{form: forms[i], rec: rec}
}

// advisedLayout returns the advice that needs a rewrite, or nil. It prefers the one that needs no new cache.
func advisedLayout(rec *record.Record) *record.Candidate {
	return cmp.Or(rec.Candidate(record.Rechunk), rec.Candidate(record.RechunkAndCache))
}

// addLayout adds the advice that needs a rewrite, if there is any.
func (s *snippet) addLayout() {
	c := advisedLayout(s.rec)
	if c == nil {
		return
	}
	f := newFix(s.rec, c)
	if s.rec.Explanation().Created() { // a copy of its file would not help the program that makes it
		f.subject.File = ""
	}
	s.addLayoutCode(f)
	if both := s.rec.Candidate(record.RechunkAndCache); both != nil && both != c {
		s.say("If the program can also set a cache of %s with %d slots, chunk %s with filters %s is %s.",
			units.Bytes(both.CacheBytes), both.CacheSlots, both.Chunk,
			both.Filters, s.speedup(both))
	}
}

// addCache adds the advice that needs no rewrite, if there is any.
func (s *snippet) addCache() {
	c := s.rec.Candidate(record.NoRewrite)
	if c == nil {
		return
	}
	if s.Len() > 0 {
		s.WriteByte('\n')
	}
	f := newFix(s.rec, c)
	s.say("With no rewrite (%s): a chunk cache of %s with %d slots.", s.speedup(c), units.Bytes(c.CacheBytes), c.CacheSlots)
	if c.KeepOpen {
		s.say("Open the file and the dataset once, outside the loop, and keep them open.")
	}
	if s.form.open == nil {
		s.say("Only your program can set that; see --emit h5py or netcdf4.")
		return
	}
	s.WriteString(s.form.open(f, f.input()))
}

// A snippet is a record's advice in one form, while it is being written.
type snippet struct {
	strings.Builder
	form form
	rec  *record.Record
}

// say adds a line of comment.
func (s *snippet) say(format string, args ...any) {
	fmt.Fprintf(s, s.form.comment+" "+format+"\n", args...)
}

func (s *snippet) speedup(c *record.Candidate) string {
	if c.ProgramBasis == record.MeasuredBasis {
		return "the program " + units.Times(c.Program) + " as fast, measured"
	}
	speedup := s.rec.Speedup(c, s.rec.Candidate(record.Current))
	return units.Times(speedup.Median) + " as fast, " + s.rec.Basis(c)
}

// addLayoutCode adds the code for a new layout and for the cache that it needs, or says why this form has none.
func (s *snippet) addLayoutCode(f fix) {
	if err := f.Filters.Validate(); err != nil {
		s.say("The new layout cannot be written: %s.", quote.Printable(err.Error()))
		return
	}
	r := s.form.create(f)
	s.say("%s", quote.Printable(r.summary))
	if r.code == "" {
		return
	}
	s.say("With a new layout (%s), in a new file:", s.speedup(f.Candidate))
	if f.Filters.Lossy() {
		s.say("Its filters (%s) are lossy: they change the values.", f.Filters)
	}
	s.WriteString(r.code)
	if !s.needsCache(f) {
		return
	}
	s.say("Use it with a chunk cache of %s with %d slots.", units.Bytes(f.CacheBytes), f.CacheSlots)
	if s.form.open != nil && !s.rec.Explanation().Created() {
		s.WriteString(s.form.open(f, f.output))
	}
}

// needsCache reports whether a program in the snippet's form must ask for the new layout's cache.
func (s *snippet) needsCache(f fix) bool {
	if f.Chunk == nil {
		return false
	}
	otherLibrary := s.form.open != nil && s.form.library != f.subject.Library
	return !f.DefaultCache || f.Role == record.RechunkAndCache || otherLibrary
}
