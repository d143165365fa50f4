package emit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// An edit is one change to the user's program. Its sentence says where it goes. Keyword arguments stand in the
// sentence, between its first pair of backquotes, and statements follow it.
type edit struct {
	sentence   string
	statements []string
}

// editf returns an edit that has no statements.
func editf(format string, args ...any) edit { return edit{sentence: fmt.Sprintf(format, args...)} }

// with returns the edit with these statements.
func (e edit) with(statements ...string) edit {
	e.statements = statements
	return e
}

func (e edit) text(in *form) string {
	return strings.Join(append([]string{in.comment + " " + e.sentence}, e.statements...), "\n") + "\n"
}

// An editor writes the edits for programs that use one library.
type editor struct {
	layout   func(f fix) []edit // gives the dataset what the fix changes of its layout, or says why it cannot
	cache    func(f fix) edit
	keepOpen func(f fix) edit
	perFile  bool // all datasets of a file get the same size of cache
}

// isTraced reports whether the advice is for a traced program.
func isTraced(rec *record.Record) bool { return len(rec.Explanation().Uses) > 0 }

// interfacesOf returns the forms of the libraries that a traced program may be calling.
func interfacesOf(rec *record.Record) []string {
	name := rec.Explanation().Uses[0].Interface
	switch {
	case name == record.InterfaceNetCDF4OrXarray:
		return []string{record.InterfaceNetCDF4, record.InterfaceXarray}
	case name == record.InterfacePyTablesOrPandas:
		return []string{record.InterfacePyTables, record.InterfacePandas}
	case name == record.InterfaceXarrayOnH5py:
		return []string{record.InterfaceXarray}
	case name == OwnCommand || formNamed(name) == nil:
		return []string{languageOf(rec)}
	}
	return []string{name}
}

// dialectOf returns the form that was asked for, or its netCDF counterpart if the traced program calls that.
func dialectOf(rec *record.Record, name string) *form {
	if own := interfacesOf(rec)[0]; own == "netcdf-"+name {
		return formNamed(own)
	}
	return formNamed(name)
}

// InProgram returns the lines for what a traced program can change itself, in its own library: the layout of what it
// creates, its cache, and how long it keeps a file open. Parts that are given together get one cache for each file.
func InProgram(parts ...*record.Record) string {
	var interfaces []string
	grouped := map[string][]*record.Record{}
	for _, part := range parts {
		if !isTraced(part) {
			continue
		}
		key := strings.Join(interfacesOf(part), " ")
		if grouped[key] == nil {
			interfaces = append(interfaces, key)
		}
		grouped[key] = append(grouped[key], part)
	}
	var blocks []string
	for _, key := range interfaces {
		names := strings.Fields(key)
		for _, name := range names {
			text := ownEdits(formNamed(name), grouped[key])
			if text != "" && len(names) > 1 {
				text = editf("If the program calls %s:", libraryTitle(name)).text(formNamed(name)) + text
			}
			blocks = append(blocks, text)
		}
	}
	return joinGiven("\n", blocks)
}

func libraryTitle(name string) string {
	titles := map[string]string{record.InterfaceNetCDF4: "netCDF4", record.InterfacePyTables: "PyTables"}
	return cmp.Or(titles[name], name)
}

// ownEdits returns the changes to the traced program itself. The layout of a file that it only reads is not among them.
func ownEdits(in *form, parts []*record.Record) string {
	if in.editor != nil {
		return plannedEdits(in, parts, false)
	}
	var blocks []string
	for _, part := range parts {
		code := newSnippet(part, in.name)
		if part.Explanation().Created() {
			code.addLayout()
		}
		code.addCache()
		blocks = append(blocks, code.String())
	}
	return joinGiven("\n", blocks)
}

// editsIn returns all advice for a traced program in a form, with the layouts for whatever program writes its files.
func editsIn(in *form, parts []*record.Record) string { return plannedEdits(in, parts, true) }

// plannedEdits returns the edits that go with the new layouts, and then those that need none.
func plannedEdits(in *form, parts []*record.Record, everyLayout bool) string {
	var created, rewritten, unchanged editList
	for _, part := range parts {
		if c := advisedLayout(part); c != nil {
			list := &rewritten
			if part.Explanation().Created() {
				list = &created
			}
			if list == &created || everyLayout {
				list.layouts = append(list.layouts, datasetFixes(part, c)...)
			}
			if c.Chunk != nil && c.CacheSlots > 0 && (!c.DefaultCache || c.Role == record.RechunkAndCache) {
				list.caches = append(list.caches, datasetFixes(part, c)...)
			}
			list.addIfKeptOpen(part, c)
		}
		if c := part.Candidate(record.NoRewrite); c != nil {
			subject := part.Explanation().Subject
			if !c.KeepOpen || c.CacheBytes != subject.CacheBytes || c.CacheSlots != subject.CacheSlots {
				unchanged.caches = append(unchanged.caches, datasetFixes(part, c)...)
			}
			unchanged.addIfKeptOpen(part, c)
		}
	}
	forNewFile := "For the rewritten file:"
	if everyLayout {
		forNewFile = "For the program that writes the file; h5gauge rechunk copies one that exists:"
	}
	withNewLayout := joinGiven("\n", []string{created.text(in, ""), rewritten.text(in, forNewFile)})
	forOldFile := "To change the program itself, with no rewrite:"
	if withNewLayout != "" {
		forOldFile = "Or, with the layout as it is:"
	}
	return joinGiven("\n", []string{withNewLayout, unchanged.text(in, forOldFile)})
}

// datasetFixes returns a fix for each name under which the traced program uses the part's datasets.
func datasetFixes(part *record.Record, c *record.Candidate) (fixes []fix) {
	whole := newFix(part, c)
	named := map[string]bool{}
	for _, use := range part.Explanation().Uses {
		if !named[use.Name] {
			named[use.Name] = true
			f := whole
			f.subject.Name = cmp.Or(use.Name, whole.subject.Name)
			f.engine = engineOf(use.Interface)
			fixes = append(fixes, f)
		}
	}
	return fixes
}

// An editList holds the fixes that are to be made together, by what each changes.
type editList struct{ layouts, keptOpen, caches []fix }

func (l *editList) addIfKeptOpen(part *record.Record, c *record.Candidate) {
	if c.KeepOpen {
		l.keptOpen = append(l.keptOpen, datasetFixes(part, c)...)
	}
}

// mostEdits is how many edits of one kind are written out.
const mostEdits = 12

// text returns the list's edits under a heading, or "" if it has none.
func (l *editList) text(in *form, heading string) string {
	var layouts, keptOpen, caches []edit
	for _, f := range l.layouts {
		layouts = append(layouts, layoutEdits(in, f)...)
	}
	for _, f := range l.keptOpen {
		keptOpen = append(keptOpen, in.editor.keepOpen(f))
	}
	for _, f := range l.caches {
		if in.editor.perFile {
			f = withLargestCache(f, l.caches)
		}
		caches = append(caches, in.editor.cache(f))
	}
	text := distinctEdits(in, layouts) + distinctEdits(in, keptOpen) + distinctEdits(in, caches)
	if text == "" || heading == "" {
		return text
	}
	return editf("%s", heading).text(in) + text
}

// layoutEdits returns the edits for one dataset's layout, with a warning if it changes the values.
func layoutEdits(in *form, f fix) []edit {
	if !f.changesChunk() && !f.changesFilters() {
		return nil
	}
	if err := f.Filters.Validate(); err != nil {
		return []edit{editf("The new layout cannot be written: %s.", quote.Printable(err.Error()))}
	}
	edits := in.editor.layout(f)
	if f.changesFilters() && f.Filters.Lossy() {
		edits = append(edits, editf("The filters %s are lossy: they change the values.", f.Filters))
	}
	return edits
}

// distinctEdits returns the text of each edit once.
func distinctEdits(in *form, edits []edit) string {
	var texts []string
	seen := map[string]bool{}
	for _, e := range edits {
		text := e.text(in)
		if !seen[text] {
			seen[text] = true
			texts = append(texts, text)
		}
	}
	if len(texts) > mostEdits {
		rest := editf("That leaves out %s; the tables above have every layout and cache.",
			units.Plural(len(texts)-mostEdits, "more change"))
		texts = append(texts[:mostEdits], rest.text(in))
	}
	return strings.Join(texts, "")
}

// withLargestCache returns the fix with the largest cache that any of the fixes needs for the same files.
func withLargestCache(f fix, fixes []fix) fix {
	largest := *f.Candidate
	for _, other := range fixes {
		if slices.Equal(other.files, f.files) {
			largest.CacheBytes = max(largest.CacheBytes, other.CacheBytes)
			largest.CacheSlots = max(largest.CacheSlots, other.CacheSlots)
		}
	}
	f.Candidate = &largest
	return f
}

func (f fix) changesChunk() bool   { return !slices.Equal(f.Chunk, f.subject.Chunk) }
func (f fix) changesFilters() bool { return !f.Filters.Equal(f.subject.Filters) }

// keywordEdit returns the edit that gives keyword arguments to the call that creates the dataset. A program that has
// filters already has some of the keywords, and must not repeat them.
func (f fix) keywordEdit(keywords []string) edit {
	verb := "Add"
	if f.changesFilters() && len(f.subject.Filters) > 0 {
		verb = "Set"
	}
	return editf("%s `%s` where %s is created.", verb, strings.Join(keywords, ", "), f.dataset())
}

// cannotSet returns the edit that says that a library has no way to ask for the fix's filters.
func (f fix) cannotSet(library string) []edit {
	return []edit{editf("There is no line in %s for the filters %s of %s; h5gauge rechunk writes them.",
		library, f.Filters, f.dataset())}
}

// dataset returns the dataset's name for a sentence.
func (f fix) dataset() string { return mention(strings.TrimPrefix(f.subject.Name, "/")) }

// file returns the name of the program's files for a sentence.
func (f fix) file() string {
	if len(f.files) != 1 {
		return "each file"
	}
	return mention(filepath.Base(f.files[0]))
}

// Python reads its source in the encoding that one of the first two comments names in this way.
var encodingDeclaration = regexp.MustCompile(`coding([:=])`)

// mention returns a name for a comment, which it can neither end nor give a meaning.
func mention(name string) string {
	name = encodingDeclaration.ReplaceAllString(quote.Printable(name), `codin\x67$1`)
	return "`" + strings.ReplaceAll(name, "`", `\x60`) + "`"
}

// stages is a pipeline as the options of most libraries describe it.
type stages struct {
	shuffle, checksum bool
	compressors       storage.Pipeline // all other filters
}

func stagesOf(filters storage.Pipeline) (s stages) {
	for _, filter := range filters.Created() {
		switch filter.ID {
		case storage.Shuffle:
			s.shuffle = true
		case storage.Fletcher32:
			s.checksum = true
		default:
			s.compressors = append(s.compressors, filter)
		}
	}
	return s
}

// gzipLevel returns the level if gzip is the only compressor.
func (s stages) gzipLevel() (level uint32, ok bool) {
	if len(s.compressors) != 1 || s.compressors[0].ID != storage.Gzip || len(s.compressors[0].Params) == 0 {
		return 0, false
	}
	return s.compressors[0].Params[0], true
}
