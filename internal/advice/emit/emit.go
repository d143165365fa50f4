// Package emit writes tune's advice as code and commands that are ready to paste.
// Names appear only inside properly quoted literals, or in comments as mention escapes them.
package emit

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A form is a way to write the advice: a language or library, or the rechunk command.
type form struct {
	name    string
	comment string // starts a line of comment
	library string // the library whose default cache its programs get
	// open returns code that opens the dataset in a file with the fix's cache, and create returns code that gives the
	// fix's layout to a dataset. Where one is nil, the editor's lines take its place. The command cannot set a cache.
	open   func(f fix, file string) string
	create func(f fix) layoutCode
	// program returns a whole program that creates a dataset which has no file yet. It is nil for the command.
	program func(f fix) layoutCode
	editor  *editor // nil if the form has no lines for a traced program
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

// pyTables stands for the library of PyTables and pandas, which has a default cache of its own.
const pyTables = "pytables"

const nothingToChange = "Nothing that was tested is clearly faster, so there is nothing to change."

var forms = []form{
	{OwnCommand, "#", "", nil, rechunk, nil, nil},
	{record.InterfaceH5py, "#", hdf5, h5pyOpen, h5pyCreate, h5pyProgram, &h5pyEditor},
	{record.InterfaceNetCDF4, "#", netCDF, netCDFOpen, netCDFCreate, netCDF4Program, &netCDF4Editor},
	{record.InterfaceXarray, "#", netCDF, xarrayOpen, xarrayCreate, xarrayProgram, &xarrayEditor},
	{record.InterfacePyTables, "#", pyTables, nil, nil, pyTablesProgram, &pyTablesEditor},
	{record.InterfacePandas, "#", pyTables, nil, nil, pandasProgram, &pandasEditor},
	{record.InterfaceC, "//", hdf5, cOpen, cCreate, cProgram, &cEditor},
	{record.InterfaceNetCDFC, "//", netCDF, nil, nil, netCDFCProgram, &netCDFCEditor},
	{record.InterfaceFortran, "!", hdf5, nil, nil, fortranProgram, &fortranEditor},
	{record.InterfaceNetCDFFortran, "!", netCDF, nil, nil, netCDFFortranProgram, &netCDFFortranEditor},
	{"julia", "#", hdf5, juliaOpen, juliaCreate, juliaProgram, nil},
	{record.InterfaceR, "#", hdf5, rOpen, rCreate, rProgram, nil},
}

// formNamed returns nil if the form is unknown.
func formNamed(name string) *form {
	i := slices.IndexFunc(forms, func(f form) bool { return f.name == name })
	if i < 0 {
		return nil
	}
	return &forms[i]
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
	if layout == nil || len(layout.RechunkFlags) == 0 || isDesign(rec) {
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
		return record.InterfaceNetCDF4
	}
	return record.InterfaceH5py
}

// Snippet returns the record's advice in a form, or "" if the form is unknown.
func Snippet(rec *record.Record, name string) string {
	s := newSnippet(rec, name)
	if s == nil {
		return ""
	}
	switch {
	case isTraced(rec) && s.form.editor != nil:
		s.WriteString(editsIn(dialectOf(rec, name), []*record.Record{rec}))
	case isDesign(rec) && s.form.program != nil:
		s.addProgram()
	default:
		// The layout comes first: a dataset that is already open would keep the cache that it was opened with.
		s.addLayout()
		s.addCache()
	}
	if s.Len() == 0 {
		s.say(nothingToChange)
	}
	return s.String()
}

// newSnippet returns nil if the form is unknown.
func newSnippet(rec *record.Record, name string) *snippet {
	form := formNamed(name)
	if form == nil {
		return nil
	}
	return &snippet{form: form, rec: rec}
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
	if s.rec.Explanation().Created() && s.form.name == OwnCommand {
		s.say("The program creates this dataset, so a copy of its file would not help; see --emit %s.", interfacesOf(s.rec)[0])
		return
	}
	s.addLayoutCode(f)
	if both := s.rec.Candidate(record.RechunkAndCache); both != nil && both != c {
		s.say("If the program can also set a cache of %s,", CacheSize(f.subject, both))
		s.say("chunk %s with filters %s is %s.", both.Chunk, both.Filters, s.speedup(both))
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
	s.say("With no rewrite (%s): a chunk cache of %s.", s.speedup(c), CacheSize(f.subject, c))
	if c.KeepOpen {
		s.say("Open the file and the dataset once, outside the loop, and keep them open.")
	}
	if s.form.name == OwnCommand {
		s.say("Only your program can set that; see --emit h5py or netcdf4.")
		return
	}
	s.addOpening(f, f.input())
}

// addOpening adds the code that gives the dataset in a file the fix's cache.
func (s *snippet) addOpening(f fix, file string) {
	if s.form.open != nil {
		s.WriteString(s.form.open(f, file))
		return
	}
	f.files = []string{file}
	s.WriteString(s.form.editor.cache(f).text(s.form))
}

// creation returns the code that gives the fix's layout to a dataset.
func (s *snippet) creation(f fix) layoutCode {
	if s.form.create != nil {
		return s.form.create(f)
	}
	var code strings.Builder
	for _, e := range s.form.editor.layout(f) {
		code.WriteString(e.text(s.form))
	}
	return layoutCode{onlyTheLayout, code.String()}
}

// A snippet is a record's advice in one form, while it is being written.
type snippet struct {
	strings.Builder
	form *form
	rec  *record.Record
}

// say adds a line of comment.
func (s *snippet) say(format string, args ...any) {
	fmt.Fprintf(s, s.form.comment+" "+format+"\n", args...)
}

// speedup returns a candidate's gain in words. Advice that comes from running the program again has no trials.
func (s *snippet) speedup(c *record.Candidate) string {
	if c.ProgramBasis == record.MeasuredBasis || len(c.Trials) == 0 {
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
	r := s.creation(f)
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
	s.say("Use it with a chunk cache of %s.", CacheSize(f.subject, f.Candidate))
	if s.form.name != OwnCommand && !s.rec.Explanation().Created() {
		s.addOpening(f, f.output)
	}
}

// needsCache reports whether a program in the snippet's form must ask for the new layout's cache.
func (s *snippet) needsCache(f fix) bool {
	if f.Chunk == nil || f.CacheSlots == 0 {
		return false
	}
	otherLibrary := s.form.name != OwnCommand && s.form.library != f.subject.Library
	return !f.DefaultCache || f.Role == record.RechunkAndCache || otherLibrary || s.assumesCache(f)
}

// assumesCache reports whether the fix was measured with a cache that flags gave. A traced program sets its own.
func (s *snippet) assumesCache(f fix) bool {
	layout := f.subject.Dataset()
	layout.Chunk = f.Chunk
	return !isTraced(s.rec) && !reader.GivesCache(f.subject.Library, f.subject.LibraryVersions, layout, f.CacheBytes, f.CacheSlots)
}

// CacheSize returns a candidate's cache in words. It names the hash slots only if the program must change them.
func CacheSize(s record.Subject, c *record.Candidate) string {
	if c.CacheSlots == s.CacheSlots && reader.UsualSlots(c.CacheSlots) {
		return units.Bytes(c.CacheBytes)
	}
	return fmt.Sprintf("%s (rdcc_nslots=%d)", units.Bytes(c.CacheBytes), c.CacheSlots)
}
