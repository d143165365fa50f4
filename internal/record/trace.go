package record

import (
	"errors"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A Trace is the section of the trace command.
type Trace struct {
	Program     string  `json:"program" doc:"The program, as a shell would take it; ARG stands for an argument that was not saved"`
	Folder      string  `json:"folder" doc:"Where it was started"`
	ExitStatus  int     `json:"exit_status" doc:"Its exit status; after a signal, 128 plus the signal's number"`
	Signal      string  `json:"signal" doc:"The signal that ended it, if any"`
	Seconds     float64 `json:"seconds" unit:"s" doc:"Its wall time"`
	HDF5Seconds float64 `json:"hdf5_seconds" unit:"s" doc:"Wall time with at least one watched call in progress"`
	Parallel    bool    `json:"parallel" doc:"1 if it called HDF5 from threads, forked workers or ranks"`
	Reason      string  `json:"no_calls_reason" doc:"Why no call was seen, if none was"`

	Conditions Conditions `json:"conditions" doc:"What else happened on the host while it ran"`

	Calls     []CallCount     `json:"calls" doc:"A kind of call, summed over the processes"`
	Processes []Process       `json:"processes" doc:"A process that called HDF5, by the time of its first call"`
	Files     []TracedFile    `json:"files" table:"traced_files" doc:"A file that it opened"`
	Datasets  []TracedDataset `json:"datasets" table:"traced_datasets" doc:"A dataset that it read or wrote, the costliest first"`
	Findings  []Finding       `json:"findings" table:"program_findings" doc:"A reason why it is slow, whatever the dataset"`
	Swaps     []Swap          `json:"swaps" doc:"A --swap"`
	Timeline  []float64       `json:"timeline" doc:"For each equal part of the wall time, the share of it inside HDF5"`
}

// A CallCount sums up the calls of one kind.
type CallCount struct {
	Kind    string  `json:"kind" doc:"The kind, in words"`
	Calls   int64   `json:"calls" doc:"Calls"`
	Seconds float64 `json:"seconds" unit:"s" doc:"Their time"`
}

// The kinds of a CallCount that other packages look for.
const (
	FileOpens      = "file opens"
	FileCloses     = "file closes"
	DatasetOpens   = "dataset opens"
	DatasetCloses  = "dataset closes"
	OtherOpens     = "other opens"
	AttributeReads = "attribute reads"
	Selections     = "building selections"
	Listings       = "listings and look-ups"
)

// BookkeepingCalls are the kinds that move no data.
var BookkeepingCalls = []string{FileOpens, FileCloses, DatasetOpens, DatasetCloses, OtherOpens, AttributeReads, Selections, Listings}

// Count returns the totals of one kind of call. They are zero if the program made none.
func (t *Trace) Count(kind string) CallCount {
	i := slices.IndexFunc(t.Calls, func(c CallCount) bool { return c.Kind == kind })
	if i < 0 {
		return CallCount{Kind: kind}
	}
	return t.Calls[i]
}

// A Process is a process of the traced program that called HDF5.
type Process struct {
	Host        string  `json:"host" doc:"Its host"`
	PID         int64   `json:"pid" doc:"Its number there"`
	Rank        int64   `json:"rank" doc:"Its MPI rank, or -1"`
	Command     string  `json:"command" doc:"Its program's name"`
	FirstCall   float64 `json:"first_call_seconds" unit:"s" doc:"When its first call began"`
	LastCall    float64 `json:"last_call_seconds" unit:"s" doc:"When its last call ended"`
	CallSeconds float64 `json:"call_seconds" unit:"s" doc:"The time of its calls, summed over its threads"`
	HDF5Seconds float64 `json:"hdf5_seconds" unit:"s" doc:"Wall time with at least one of them in progress"`
}

// A TracedFile is a file as it was when the program ended.
type TracedFile struct {
	Path         string  `json:"path" doc:"Its absolute path without links, or else the name that the library had for it"`
	Fetched      bool    `json:"fetched,omitempty" doc:"1 if it is a file object whose URL was read, to examine its layout"`
	RemoteReader string  `json:"remote_reader,omitempty" doc:"If it takes the place of a remote file object, the reader that this object is"`
	OnDisk       bool    `json:"on_disk" doc:"0 if that name is no path, as for a Python file object, or the file was deleted"`
	Object       bool    `json:"file_object" doc:"1 if the user named it in place of a file object"`
	Bytes        int64   `json:"bytes" unit:"B" doc:"Its size"`
	Modified     int64   `json:"modified_ns" doc:"Its time of last change, in nanoseconds since 1970"`
	Changed      bool    `json:"changed" doc:"1 if something else changed it while the program ran"`
	Writable     bool    `json:"writable" doc:"1 if the program opened it for writing"`
	Created      bool    `json:"created" doc:"1 if the program created it"`
	Opens        int64   `json:"opens" doc:"Times that the program opened or created it"`
	OpenSeconds  float64 `json:"open_seconds" unit:"s" doc:"The time to open and close it"`
	FlushSeconds float64 `json:"flush_seconds" unit:"s" doc:"The time to flush it"`
}

// File returns the file of a dataset.
func (t *Trace) File(d *TracedDataset) *TracedFile { return &t.Files[d.FileRow] }

// A TracedDataset is what all processes did to a dataset.
type TracedDataset struct {
	File    string  `json:"file" doc:"Its file's path"`
	FileRow int     `json:"-" table:"file_row" doc:"That file's row in /traced_files"`
	Name    string  `json:"name" doc:"Its path in the file; empty if none is known"`
	Address int64   `json:"address" doc:"Its object header's address in the file"`
	Shape   Extents `json:"shape" doc:"The largest shape that it had"`
	Type    string  `json:"type" doc:"Its element type"`

	Axes []string `json:"axes,omitempty" doc:"The name of an axis, if its file was examined; empty if it has none"`
	storage.Layout
	Extendable bool `json:"extendable" doc:"1 if it can grow"`
	Virtual    bool `json:"virtual" doc:"1 if it is virtual"`
	Created    bool `json:"created" doc:"1 if the program created it"`

	Library    string `json:"library" doc:"What made the calls, as --library takes it"`
	Interface  string `json:"interface" doc:"The library that the program's own code calls, such as h5py or xarray; empty if unknown"`
	CacheBytes int64  `json:"cache_bytes" unit:"B" doc:"Its true chunk cache; if contiguous, the one that chunks would get"`
	CacheSlots int64  `json:"cache_slots" doc:"That cache's hash slots"`

	Reads        int64   `json:"reads" doc:"Calls that read"`
	Writes       int64   `json:"writes" doc:"Calls that wrote"`
	BytesRead    int64   `json:"bytes_read" unit:"B" doc:"The selected elements, in the file's type; of some fields, only those"`
	BytesWritten int64   `json:"bytes_written" unit:"B" doc:"The same for writes"`
	Seconds      float64 `json:"seconds" unit:"s" doc:"The time of its calls, and its share of its file's flushes, summed over the processes"`

	Opens          int64   `json:"opens" doc:"Times that it was opened or created"`
	OpenSeconds    float64 `json:"open_seconds" unit:"s" doc:"The part of its time that went to opening and closing it"`
	DatasetReopens int64   `json:"dataset_reopens" doc:"Times that it was closed between two uses, with the file kept open"`
	FileReopens    int64   `json:"file_reopens" doc:"Times that the file was closed between two uses"`
	Flushes        int64   `json:"flushes" doc:"Flushes of it, or of its file once it was written"`
	FlushSeconds   float64 `json:"flush_seconds" unit:"s" doc:"The part of its time that went to those"`
	Extends        int64   `json:"extends" doc:"Changes of its shape"`
	Unsized        int64   `json:"unsized" doc:"Reads and writes whose bytes could not be known, and are not counted"`
	RawChunks      int64   `json:"raw_chunks" doc:"Reads and writes of a chunk as it is stored; their bytes are the stored ones"`
	Lists          int64   `json:"lists" doc:"Reads and writes with several boxes or points"`
	ListedBoxes    int64   `json:"listed_boxes" doc:"The boxes and points of those"`
	ConvertedBytes int64   `json:"converted_bytes" unit:"B" doc:"Bytes that the library converted to or from another number type"`
	MemoryType     string  `json:"memory_type" doc:"That type"`
	RepeatedBytes  int64   `json:"repeated_bytes" unit:"B" doc:"At least so many bytes were read by a process that had read them before"`
	StorageBytes   int64   `json:"storage_bytes" unit:"B" doc:"Bytes that came from storage during its calls"`
	PageCache      string  `json:"page_cache" doc:"cold if most of what it needed came from storage, else warm"`
	Partial        bool    `json:"partial" doc:"1 if its sequences lack some of its reads or writes"`
	FollowsChunks  bool    `json:"follows_chunks" doc:"1 if the program seems to shape its reads after the chunks, so that other chunks change them"`
	Simulated      bool    `json:"simulated" doc:"1 if its findings include the model's"`

	Patterns  []TracedPattern `json:"patterns" table:"traced_patterns" doc:"A kind of access in its sequences, the costliest first"`
	Findings  []Finding       `json:"findings" table:"dataset_findings" doc:"A reason why the dataset is slow; the worst comes first"`
	Sequences []Sequence      `json:"sequences" doc:"One process's use of it, with one chunk cache"`
}

// Transfers returns the number of reads and writes.
func (d *TracedDataset) Transfers() int64 { return d.Reads + d.Writes }

// Bytes returns the size of all reads and writes.
func (d *TracedDataset) Bytes() int64 { return d.BytesRead + d.BytesWritten }

// Dataset returns its layout, without its filters.
func (d *TracedDataset) Dataset() storage.Dataset {
	return Subject{Name: d.Name, Shape: d.Shape, Type: d.Type, Layout: d.Layout, Extendable: d.Extendable}.Dataset()
}

// A TracedPattern sums up the reads or writes of a dataset that resemble one pattern.
type TracedPattern struct {
	Op      string  `json:"op" doc:"read or write"`
	Pattern string  `json:"pattern" doc:"The pattern that they resemble"`
	Varied  bool    `json:"varied" doc:"1 if their boxes differ, and the pattern has their mean"`
	Calls   int64   `json:"calls" doc:"Calls"`
	Bytes   int64   `json:"bytes" unit:"B" doc:"Their bytes"`
	Seconds float64 `json:"seconds" unit:"s" doc:"Their time"`
}

// A Sequence is one process's calls on a dataset.
type Sequence struct {
	Process      int     `json:"process" doc:"The row in /processes"`
	CacheBytes   int64   `json:"cache_bytes" unit:"B" doc:"Its chunk cache"`
	CacheSlots   int64   `json:"cache_slots" doc:"That cache's hash slots"`
	Transfers    int64   `json:"transfers" doc:"Reads and writes"`
	Bytes        int64   `json:"bytes" unit:"B" doc:"Their bytes"`
	BytesWritten int64   `json:"bytes_written" unit:"B" doc:"Those of the writes"`
	Seconds      float64 `json:"seconds" unit:"s" doc:"The time of all its calls"`
	Partial      bool    `json:"partial" doc:"1 if its script ends before the calls did, or is missing"`
	Pattern      string  `json:"pattern" doc:"The patterns that it resembles"`

	Script []string `json:"-" table:"scripts" doc:"Some whole lines of its calls, in order; docs/advice.md has the format"`
}

// A Swap is a file that stands in for another.
type Swap struct {
	Old      string `json:"old" doc:"The file or folder that the program opens"`
	New      string `json:"new" doc:"The one that it was given"`
	Opens    int64  `json:"opens" doc:"Times that it was"`
	Writable int64  `json:"writable_opens" doc:"Times that it opened the old one for writing or as a SWMR reader, and got that"`
	Outdated int64  `json:"outdated_opens" doc:"Times that it got the old one because either had changed"`
}

// The values of a Record's Arguments.
const (
	FileArguments = "files"
	AllArguments  = "all" // the user asked for them with --keep-arguments
	// UnaskedArguments are all of them, saved by a release that did not ask. They must not pass into another file.
	UnaskedArguments = "unasked"
)

// Trace returns the section of trace, and nil for another command's record.
func (r *Record) Trace() *Trace { return SectionOf[Trace](r) }

// Validate implements Section.
func (t *Trace) Validate(r *Record) error {
	if t.Seconds <= 0 || len(t.Processes) > len(r.Hosts) {
		return errors.New("it took no time, or lacks the host of a process")
	}
	for _, d := range t.Datasets {
		lost := func(s Sequence) bool { return s.Process < 0 || s.Process >= len(t.Processes) }
		if d.FileRow < 0 || d.FileRow >= len(t.Files) || slices.ContainsFunc(d.Sequences, lost) {
			return errors.New("a dataset refers to a file or a process that it does not have")
		}
	}
	return nil
}

// A Use is a traced dataset that an explanation or a tuning is for.
type Use struct {
	File     string  `json:"file" doc:"Its file"`
	Name     string  `json:"name" doc:"Its path in the file"`
	Seconds  float64 `json:"seconds" unit:"s" doc:"Its time in the trace"`
	Created  bool    `json:"created" doc:"1 if the program creates it, so that a new layout belongs in the program"`
	Writable bool    `json:"writable" doc:"1 if the program opens the file for writing, so that --swap leaves it alone"`
	Opened   string  `json:"opened" doc:"The file that the program opens for it, which differs under --swap"`

	Object        bool   `json:"file_object" doc:"1 if the program opens the file as a file object, which --swap cannot replace"`
	Interface     string `json:"interface" doc:"The library that the program's own code calls; empty if unknown"`
	FollowsChunks bool   `json:"follows_chunks" doc:"1 if the program seems to shape its reads after the chunks"`

	OnDisk   bool   `json:"on_disk" doc:"1 if the file was there, and as the trace left it"`
	Path     string `json:"path" doc:"Its absolute path"`
	Bytes    int64  `json:"bytes" unit:"B" doc:"Its size in the trace"`
	Modified int64  `json:"modified_ns" doc:"Its time of last change then, in nanoseconds since 1970"`
}

// TracedFile returns what the trace knew of the file.
func (u Use) TracedFile() *TracedFile {
	return &TracedFile{Path: u.Path, OnDisk: u.OnDisk, Bytes: u.Bytes, Modified: u.Modified}
}

// FailedCalls is the kind of the calls that returned an error.
const FailedCalls = "failed calls"
