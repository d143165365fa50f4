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
	"github.com/h5gauge/h5gauge/storage"
)

// A form is a language, or our own command.
type form struct {
	name, comment string
	library       string // whose default cache its programs get
	// open opens the dataset in a file with the fix's cache. It is nil for the command, which cannot set one.
	open func(f fix, file string) string
	// create makes the dataset in the fix's layout.
	create func(f fix) layoutCode
}

// A layoutCode is the code for a new layout, and one line on what it does. With no code, the line says why.
type layoutCode struct{ summary, code string }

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
	command.layout()
	code := newSnippet(rec, language)
	if newFix(rec, layout).writes { // the program makes such files itself
		code.layout()
	}
	code.cache()
	return slices.DeleteFunc([]string{command.String(), code.String()}, func(text string) bool { return text == "" })
}

// languageOf returns the form that suits the reader's library.
func languageOf(rec *record.Record) string {
	if rec.Explanation().Subject.Library == netCDF {
		return "netcdf4"
	}
	return "h5py"
}

// Snippets returns the record's advice in each of the forms.
func Snippets(rec *record.Record, names []string) (snippets []string) {
	for _, name := range names {
		snippets = append(snippets, Snippet(rec, name))
	}
	return snippets
}

// Snippet returns the record's advice in a form, or "" if the form is unknown.
func Snippet(rec *record.Record, name string) string {
	s := newSnippet(rec, name)
	if s == nil {
		return ""
	}
	// The layout comes first: a dataset that is already open would keep the cache that it was opened with.
	s.layout()
	s.cache()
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

func advisedLayout(rec *record.Record) *record.Candidate {
	return cmp.Or(rec.Candidate(record.Rechunk), rec.Candidate(record.RechunkAndCache))
}

// layout adds the advice that needs a rewrite, if there is any.
func (s *snippet) layout() {
	c := advisedLayout(s.rec)
	if c == nil {
		return
	}
	f := newFix(s.rec, c)
	if s.rec.Explanation().Created() { // a copy of its file would not help the program that makes it
		f.File = ""
	}
	s.withNewLayout(f)
	if both := s.rec.Candidate(record.RechunkAndCache); both != nil && both != c {
		s.say("If the program can also set a cache of %s with %d slots, chunk %s with filters %s is %s.",
			units.Bytes(both.CacheBytes), both.CacheSlots, both.Chunk,
			both.Filters, s.speedup(newFix(s.rec, both)))
	}
}

// cache adds the advice that needs none.
func (s *snippet) cache() {
	if c := s.rec.Candidate(record.NoRewrite); c != nil {
		s.withoutRewrite(newFix(s.rec, c))
	}
}

// A snippet is a record's advice in one form, as far as it is written.
type snippet struct {
	strings.Builder
	form form
	rec  *record.Record
}

// say adds a line of comment.
func (s *snippet) say(format string, args ...any) {
	fmt.Fprintf(s, s.form.comment+" "+format+"\n", args...)
}

func (s *snippet) speedup(f fix) string {
	speedup := s.rec.Speedup(f.Candidate, s.rec.Candidate(record.Current))
	return units.Times(speedup.Median) + " as fast, " + s.rec.Basis(f.Candidate)
}

func (s *snippet) withoutRewrite(f fix) {
	if s.Len() > 0 {
		s.WriteByte('\n')
	}
	bytes, slots := f.cache()
	s.say("With no rewrite (%s): a chunk cache of %s with %d slots.", s.speedup(f), units.Bytes(bytes), slots)
	if f.KeepOpen {
		s.say("Open the file and the dataset once, outside the loop, and keep them open.")
	}
	if s.form.open == nil {
		s.say("Only your program can set that; see --emit h5py or netcdf4.")
		return
	}
	s.WriteString(s.form.open(f, f.input()))
}

func (s *snippet) withNewLayout(f fix) {
	r := refuse("The new layout cannot be written: %v.", f.unusable)
	if f.unusable == nil {
		r = s.form.create(f)
	}
	s.say("%s", quote.Printable(r.summary))
	if r.code == "" {
		return
	}
	s.say("With a new layout (%s), in a new file:", s.speedup(f))
	if slices.ContainsFunc(f.filters, storage.Filter.Lossy) {
		s.say("Its filters (%s) are lossy: they change the values.", storage.FormatFilters(f.filters))
	}
	s.WriteString(r.code)
	if !s.needsCache(f) {
		return
	}
	bytes, slots := f.cache()
	s.say("Use it with a chunk cache of %s with %d slots.", units.Bytes(bytes), slots)
	if s.form.open != nil && !s.rec.Explanation().Created() {
		s.WriteString(s.form.open(f, f.output))
	}
}

// needsCache reports whether a program in the snippet's form must ask for the new layout's cache.
func (s *snippet) needsCache(f fix) bool {
	if f.chunk == nil {
		return false
	}
	otherLibrary := s.form.open != nil && s.form.library != f.Library
	return !f.DefaultCache || f.Role == record.RechunkAndCache || otherLibrary
}
