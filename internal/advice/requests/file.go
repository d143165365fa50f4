// Package requests predicts what reading a file costs on object storage, and says why.
//
// It has the library open the real file and look its chunks up, and logs those reads of metadata. The chunk cache's
// model adds the reads of values between them, so that no value is read. Package readers then replays the log.
package requests

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/plan"
)

// Options describe the programs that read a remote file, and their network.
type Options struct {
	Readers []string
	readers.Network

	Library                *reader.Library // if not nil, it gives the chunk cache of a reader that may have any version
	CacheBytes, CacheSlots int64           // if not 0, the program sets them; bytes below 0 are none
	ReadsAllHeaders        bool            // an open reads every object's attributes, as netCDF and xarray do
	Lists                  bool            // the program lists the file, beside its accesses
	NoListing              bool            // the cost of listing the file is not wanted
}

// WithDefaults returns the options with every reader and the typical network, where they name none.
func (o Options) WithDefaults() Options {
	if len(o.Readers) == 0 {
		o.Readers = readers.Names()
	}
	o.Readers = slices.DeleteFunc(readers.Names(), func(name string) bool { return !slices.Contains(o.Readers, name) })
	o.LatencySeconds = cmp.Or(o.LatencySeconds, readers.Typical.LatencySeconds)
	o.BytesPerSecond = cmp.Or(o.BytesPerSecond, readers.Typical.BytesPerSecond)
	return o
}

func (o Options) usesNetCDF() bool { return o.Library != nil && o.Library.Kind() == reader.NetCDF }

// SetupFor returns a dataset's setup with the caches that a reader has.
func (o Options) SetupFor(r readers.Reader, setup model.Setup) model.Setup {
	var library reader.Library
	switch {
	case r.HDF5 != "" && !o.usesNetCDF():
		library, _ = reader.Parse(reader.HDF5 + ":" + r.HDF5) // The table of readers has only known versions.
	case o.Library != nil:
		library = *o.Library
	case r.Name == readers.Plain:
		library.Version = reader.Version{1, 10, 0}
	}
	bytes, slots := library.Cache(setup.Dataset)
	setup.CacheBytes = max(cmp.Or(o.CacheBytes, bytes), 0)
	setup.CacheSlots = cmp.Or(o.CacheSlots, slots)
	setup.SievesChunks = library.SievesChunks()
	if r.FileObject || len(setup.Dataset.Filters) > 0 && !setup.RawEdges { // The second never use the buffer.
		setup.SieveBytes = 0
		setup.SievesChunks = false
	}
	return setup
}

// A File is a file to price, with one of its datasets.
type File struct {
	Options
	Path   string
	Setup  model.Setup // zero if no pattern is priced
	Effort float64     // for one log; see model.Predict

	listing *Log
	logs    map[logKey]*Log
}

// A logKey is all on which the log of an access depends.
type logKey struct {
	access                             *model.Access
	cacheBytes, cacheSlots, sieveBytes int64
	sievesChunks                       bool
}

// A Log is the library's reads for some work.
type Log struct {
	File  readers.File
	Opens [][]readers.Read // those after each open of the file
	model.Prediction

	asksTwice bool // each open asks for the file's size twice, as netCDF's does
}

// Traffic replays the log through a reader. If it holds only the start of the work, the rest is taken to go on as its
// second half does, when the caches are full.
func (l *Log) Traffic(r readers.Reader) readers.Traffic {
	var reads int
	for _, open := range l.Opens {
		reads += len(open)
	}
	all := l.replay(r, reads)
	if l.Simulated >= 1 {
		return all
	}
	half := l.replay(r, reads/2)
	halves := 2 * (1 - l.Simulated) / l.Simulated
	extended := func(all, half int64) int64 { return all + int64(math.Min(halves*float64(all-half), 1<<61)) }
	return readers.Traffic{Requests: extended(all.Requests, half.Requests), Bytes: extended(all.Bytes, half.Bytes)}
}

// replay returns the traffic for a number of reads from the first on.
func (l *Log) replay(r readers.Reader, reads int) (sum readers.Traffic) {
	for _, open := range l.Opens {
		if reads <= 0 {
			break
		}
		t := r.Replay(l.File, open[:min(len(open), reads)])
		sum.Requests += t.Requests
		sum.Bytes += t.Bytes
		if l.asksTwice {
			sum.Requests++
		}
		reads -= len(open)
	}
	return sum
}

// Cost returns what a log costs a reader.
func (o Options) Cost(l *Log, r readers.Reader) record.RemoteCost {
	t := l.Traffic(r)
	return record.RemoteCost{Reader: r.Name, Requests: t.Requests, Bytes: t.Bytes, Seconds: o.Seconds(t)}
}

// logOpen returns the log of opening the file and then doing some work on it.
func (f *File) logOpen(work func(*h5.File) error) (*Log, error) {
	x := &index{File: f}
	err := x.openFile()
	if err == nil {
		err = work(x.file.File)
	}
	return x.finish(model.Prediction{Simulated: 1}), err
}

// Opening returns the log of opening the file.
func (f *File) Opening() (*Log, error) { return f.logOpen(func(*h5.File) error { return nil }) }

// Listing returns the log of opening the file and visiting every object.
func (f *File) Listing() (*Log, error) {
	if f.listing == nil {
		listing, err := f.logOpen((*h5.File).List)
		if err != nil {
			return nil, err
		}
		f.listing = listing
	}
	return f.listing, nil
}

// Access returns the log of opening the file and the dataset, and making a sequence of reads with a reader's caches.
func (f *File) Access(access *model.Access, r readers.Reader) (*Log, error) {
	return f.accessWith(access, f.SetupFor(r, f.Setup))
}

func (f *File) accessWith(access *model.Access, setup model.Setup) (*Log, error) {
	key := logKey{access, setup.CacheBytes, setup.CacheSlots, setup.SieveBytes, setup.SievesChunks}
	if log := f.logs[key]; log != nil {
		return log, nil
	}
	log, err := f.walk(access.Sequence, setup)
	if err != nil {
		return nil, fmt.Errorf("'%v': %w", access.Sequence, err)
	}
	if f.logs == nil {
		f.logs = map[logKey]*Log{}
	}
	f.logs[key] = log
	return log, nil
}

func (f *File) walk(sequence plan.Sequence, setup model.Setup) (*Log, error) {
	x := &index{File: f}
	setup.Index = x
	p, err := model.Walk(setup, sequence, f.Effort, x.logRaw)
	return x.finish(p), cmp.Or(err, x.err)
}
