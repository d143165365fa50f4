// Package traced turns a trace into the questions of explain and tune, and tune's answers into the
// gain of the whole program.
package traced

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/advice/explain"
	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/trace"
	"github.com/h5gauge/h5gauge/storage"
)

// Options say how much of a trace to study, and which of its settings to replace.
type Options struct {
	MostStudies, MostAccesses int
	Merge                     bool    // datasets that are alike share a study, even if there is room for all
	LeastSeconds              float64 // a further dataset that took less is left out
	NeedsData                 bool    // the dataset will be measured
	Virtual                   bool    // a virtual dataset is studied through one of its sources

	HDF5    hdf5io.Options  // a cache here replaces the traced one
	Library *reader.Library // if not nil, it replaces the traced one
	Seed    uint64

	// Remote prices a file that is given by its URL or stands for a remote file object, or with AlwaysRemote, any.
	Remote       requests.Options
	AlwaysRemote bool
}

// MostStudies is how many datasets of a trace, or groups of like ones, explain and tune take.
const MostStudies = 8

// ForTuning returns the options of tune, which leaves out what has under a hundredth of the program's time.
func ForTuning(t *record.Trace) Options {
	return Options{MostStudies: MostStudies, MostAccesses: 3, Merge: true, LeastSeconds: t.Seconds / 100, NeedsData: true}
}

// A Study is the question about a traced dataset, which may stand for others too.
type Study struct {
	explain.Question
	Title  string
	Source *source.Source // nil if the file is not as the trace left it
	Notes  []string

	trace *record.Trace
	group group
	// shares has, for each access, its part of the traced time.
	shares []float64
}

// Studies returns a study for each traced dataset that matters, the costliest first. The first study has the notes
// about the datasets that are left out.
func Studies(t *record.Trace, o Options) ([]*Study, error) {
	if len(t.Datasets) == 0 {
		return nil, fmt.Errorf("the trace has no read or write of a dataset. %s", cmp.Or(t.Reason,
			"The program only opened files, or used attributes."))
	}
	groups, notes := o.choose(t)
	var studies []*Study
	for _, g := range groups {
		s := &Study{Title: g.Title(t), trace: t, group: g}
		if err := s.setQuestion(o); err != nil {
			notes = append(notes, leftOut(t, g, err.Error()))
			continue
		}
		studies = append(studies, s)
	}
	if len(studies) == 0 {
		return nil, errors.New(strings.TrimSpace("none of the traced datasets can be examined. " + strings.Join(notes, " ")))
	}
	studies[0].Notes = append(studies[0].Notes, notes...)
	return studies, nil
}

// Traced returns the dataset as the trace has it.
func (s *Study) Traced() *record.TracedDataset { return s.group[0] }

func (s *Study) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}

func (s *Study) setQuestion(o Options) error {
	find := s.layout
	if s.Traced().Virtual {
		find = s.sourceLayout
	}
	layout, err := find()
	if err != nil {
		return err
	}
	s.Question, err = explain.NewQuestion(layout, s.Source, o.HDF5, o.Seed)
	if err != nil {
		return err
	}
	if o.NeedsData {
		if err := s.CheckData(); err != nil {
			return err
		}
	}
	s.Options.Points = true // A traced dataset's time does not include building its selections.
	s.setReader(o)
	s.QuickLists = s.buildsListsQuickly()
	s.QuickMapping = s.mapsQuickly()
	if err := s.setAccesses(o.MostAccesses); err != nil {
		return err
	}
	return s.setRemote(o)
}

// setRemote has the dataset priced on object storage, if it is to be, for the reader that the program's file object is.
func (s *Study) setRemote(o Options) error {
	file := s.trace.File(s.Traced())
	if !o.AlwaysRemote && (s.File == nil || file.RemoteReader == "" && !remote.IsURL(file.Path)) {
		return nil
	}
	options := o.Remote
	options.Library = &s.Library
	options.ReadsAllHeaders = s.Traced().Interface == record.InterfaceXarrayOnH5py
	if listsItsFile(s.trace) {
		options.Lists = true
		s.note("The program spent %s on listing the file, so it is taken to list all of it, after an open of its own.",
			units.Seconds(s.trace.Count(record.Listings).Seconds))
	}
	if len(options.Readers) == 0 && file.RemoteReader != "" {
		options.Readers = []string{file.RemoteReader}
		s.note("The program's file object is taken to have the default cache of %s; if it sets another, give --remote.", file.RemoteReader)
	}
	return s.UseRemote(options)
}

// listsItsFile reports whether a program opened only one file, and spent much of its time in HDF5 on listings. A trace
// does not tie those to a file.
func listsItsFile(t *record.Trace) bool {
	isAnother := func(file record.TracedFile) bool { return file.Path != t.Files[0].Path }
	return len(t.Files) > 0 && !slices.ContainsFunc(t.Files, isAnother) && t.Count(record.Listings).Seconds > t.HDF5Seconds/4
}

// UnnamedURL returns the URL of the study's file if the program read that remotely and no file stands in for it, or else "".
func (s *Study) UnnamedURL() string {
	url, _ := trace.RemoteObject(s.trace.File(s.Traced()))
	return url
}

// layout returns the file's dataset or, failing that, what the trace knows of it.
func (s *Study) layout() (storage.Dataset, error) {
	d := s.Traced()
	why := "is gone or has changed"
	if trace.IsObject(s.trace.File(d)) {
		why = "is a file object; name its file, as in `--trace t.h5 data.nc`, to have that examined"
	} else if d.Name == "" {
		why = "has no known name for the dataset"
	}
	if trace.Unchanged(s.trace.File(d)) && d.Name != "" {
		file, err := source.Explore(trace.PathFromHere(d.File) + ":" + d.Name)
		if err == nil && matchesTrace(file.Dataset, d) {
			s.Source = file
			return file.Dataset, nil
		}
		why = "no longer holds the dataset as the program used it"
		if err != nil {
			why = fmt.Sprintf("cannot be used (%v)", err)
		}
	}
	s.note("%s %s. The figures are therefore for the traced layout with synthetic values, "+
		"which may compress differently.", trace.PathFromProgram(s.trace, d.File), why)
	layout := d.Dataset()
	layout.Filters = slices.Clone(d.Filters)
	for i, f := range layout.Filters {
		// As for a file's own, new layouts must not repeat a lossy filter, or guess an unknown one's values.
		layout.Filters[i].Stored = f.Lossy() || !f.Known()
	}
	return layout, cmp.Or(layout.Filters.Validate(), layout.Validate())
}

// matchesTrace reports whether a file's dataset has the traced chunk, and at least the traced shape.
func matchesTrace(file storage.Dataset, d *record.TracedDataset) bool {
	reaches := func(has, needs int64) bool { return has >= needs }
	return slices.EqualFunc(file.Shape, d.Shape, reaches) && slices.Equal(file.Chunk, d.Chunk)
}

// setReader gives the question the traced library and cache. A cache that is the library's default stays unset, since
// netCDF's default changes with the layout.
func (s *Study) setReader(o Options) {
	d := s.Traced()
	library, err := reader.Parse(d.Library)
	if err != nil {
		name, _, _ := strings.Cut(d.Library, ":")
		library = reader.Library{Name: name}
		s.note("The program uses %s, whose default chunk cache h5gauge does not know.", d.Library)
	}
	s.Library = library
	bytes, slots := library.Cache(s.Dataset)
	if bytes != d.CacheBytes || slots != d.CacheSlots {
		s.Options.CacheBytes = cmp.Or(o.HDF5.CacheBytes, d.CacheBytes, hdf5io.Off)
		s.Options.CacheSlots = cmp.Or(o.HDF5.CacheSlots, d.CacheSlots)
	}
	if o.Library != nil {
		s.Library = *o.Library
	}
	s.Observed = o.Library == nil && o.HDF5.CacheBytes == 0 && o.HDF5.CacheSlots == 0
	otherCache := func(q record.Sequence) bool {
		return q.Seconds >= d.Seconds/10 && (q.CacheBytes != d.CacheBytes || q.CacheSlots != d.CacheSlots)
	}
	if slices.ContainsFunc(d.Sequences, otherCache) {
		s.note("The program uses the dataset with several chunk caches; the figures assume the one of %s throughout.",
			units.Bytes(d.CacheBytes))
	}
}

// buildsListsQuickly reports whether the program built its selections in far less time than it takes to merge the boxes
// of the dataset's lists one by one. PyTables and newer releases of h5py do.
func (s *Study) buildsListsQuickly() bool {
	d := s.Traced()
	if d.Lists == 0 {
		return false
	}
	pairs := float64(d.ListedBoxes) * float64(d.ListedBoxes) / float64(d.Lists) / 2
	return s.trace.Count(record.Selections).Seconds < pairs*model.Typical[model.ListPairs]/10
}

// Describe tells an explanation of the study which program and datasets it is for.
func (s *Study) Describe(e *record.Explanation) {
	e.Program = trace.CommandFromHere(s.trace)
	e.ProgramSeconds = s.trace.Seconds
	e.ProgramFailed = s.trace.ExitStatus != 0
	for _, d := range s.group {
		file := s.trace.File(d)
		e.Uses = append(e.Uses, record.Use{
			File: trace.PathFromHere(d.File), Name: d.Name, Seconds: d.Seconds, Created: d.Created, Writable: file.Writable,
			OnDisk: trace.Unchanged(file), Path: file.Path, Bytes: file.Bytes, Modified: file.Modified,
			Object: file.Object, Interface: d.Interface, FollowsChunks: d.FollowsChunks,
			Opened: trace.PathFromHere(trace.RequestedPath(s.trace, d.File)),
		})
	}
}

// PageCache returns whether the traced reads were cold or warm. It holds the bytes that came from storage against
// those that the explanation predicts.
func (s *Study) PageCache(e *record.Explanation) string {
	var needed float64
	for _, p := range e.Patterns {
		needed += p.Weight * float64(p.Predicted.ReadBytes)
	}
	d := s.Traced()
	needed *= float64(d.Bytes()) / float64(s.group.Bytes())
	stored := s.trace.File(d).Bytes
	if s.Source != nil && s.Source.Stored.Bytes > 0 {
		stored = s.Source.Stored.Bytes
	}
	return trace.PageCache(d, int64(min(needed, float64(stored))))
}
