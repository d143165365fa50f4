// Package record holds what a command observed, and derives every summary from it.
//
// The tags on the record's types are the result format: json names a column or attribute,
// and unit and doc are stored beside it. A list is a table. A table tag gives a field another name in the
// file, or saves one that json:"-" leaves out of the JSON.
// A field that a file lacks is zero, or what its default tag says. A setting tag gives the flag that
// sets a field, under which compare lists it; see package compare.
package record

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/latency"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// Format is the version of the result format that this program writes.
const Format = 3

// A Record is everything that one command observed.
type Record struct {
	Command     string      `json:"command" doc:"The command's name, which decides the section"`
	CommandLine string      `json:"command_line" doc:"The command as a shell would take it, with the variables that set flags"`
	Arguments   string      `json:"arguments,omitempty" doc:"Which of a traced program's arguments were saved: files, all, or unasked for all that an earlier release saved"`
	Title       string      `json:"title,omitempty" doc:"What the record stands for, if it is a part of another"`
	Started     string      `json:"started" doc:"When the command started, in RFC 3339"`
	Complete    bool        `json:"complete" doc:"0 if the command was cut short"`
	Environment Environment `json:"environment" doc:"The machine and the libraries"`
	Method      Method      `json:"method" doc:"How the cases were measured"`
	Input       Input       `json:"input" doc:"The user's file, if the command had one"`
	Notes       []string    `json:"notes" doc:"Choices that the command made"`
	Warnings    []string    `json:"warnings" doc:"Reasons to doubt a figure, with their remedies"`
	Hosts       []string    `json:"hosts" doc:"The host of each worker or rank, in order"`
	Disks       []Disk      `json:"disks,omitempty" doc:"What a host has under a folder, if there are several of either"`
	Cases       []Case      `json:"cases" doc:"A back end with a layout and a workload"`

	// Section is what only this command has.
	Section Section `json:"-"`

	// Parts are further records of a command that answers several questions, such as the jobs of a suite.
	// A part has no parts of its own.
	Parts []*Record `json:"-"`
}

// A Method says how the cases were measured. Repeats is 0 where the runner measured none.
type Method struct {
	PageCache string `json:"page_cache" setting:"page-cache" doc:"cold or warm, as it was asked for"`
	Repeats   int    `json:"repeat" setting:"repeat" doc:"Repeats that were asked for; with a precision, those that were made"`
	Seed      int64  `json:"seed" setting:"seed" doc:"The seed of the data and of random walks"`
	Sync      bool   `json:"sync" setting:"sync" doc:"1 if a write ends with fsync"`
	Verify    bool   `json:"verify" setting:"verify" doc:"1 if the data was to be read back"`

	DurationSeconds float64 `json:"duration_seconds" setting:"duration,omitzero" unit:"s" doc:"For how long each phase made transfers; 0 for once through its pattern"`
	SyncEach        bool    `json:"sync_each" setting:"sync-each,omitzero" doc:"1 if every transfer that writes ends with fsync"`

	Margin        float64 `json:"margin" setting:"margin,omitzero" doc:"How far from 1 a ratio's interval may reach to be called same; 0 for the default, 0.05"`
	Precision     float64 `json:"precision" setting:"precision,omitzero" doc:"The width of the intervals, as a share of their medians, that ended the repeats; 0 for none"`
	BudgetSeconds float64 `json:"budget_seconds" setting:"budget,omitzero" unit:"s" doc:"The time that was allowed for reaching it"`
}

// A Disk is a file system as one host sees it.
type Disk struct {
	Dir        string `json:"dir" doc:"The folder, as it was given"`
	Host       string `json:"host" doc:"The host"`
	FileSystem string `json:"file_system" doc:"The file system's type"`
	Mount      string `json:"mount" doc:"Its mount point"`
	Device     string `json:"device" doc:"What is mounted there"`
}

// An Input is a dataset in a user's file.
type Input struct {
	File    string `json:"file" setting:"file,omitzero" doc:"The user's file"`
	Dataset string `json:"dataset" setting:"dataset,omitzero" doc:"The dataset's path in it"`
}

// Environment describes the leader's machine, the storage under test and the libraries.
type Environment struct {
	H5gauge      string  `json:"h5gauge" doc:"This program's version"`
	Host         string  `json:"host" doc:"Host name"`
	Kernel       string  `json:"kernel" doc:"Kernel release and architecture"`
	CPU          string  `json:"cpu" doc:"Processor model"`
	Cores        int     `json:"cores" doc:"Logical processors that the command could use"`
	CPUQuota     float64 `json:"cpu_quota" doc:"How many cores' time the tightest cgroup allows; 0 for no limit"`
	Load         float64 `json:"load" doc:"The load average over the minute before the command"`
	MemoryBytes  int64   `json:"memory_bytes" unit:"B" doc:"Installed memory, or the cgroup's limit if that is lower"`
	Dir          string  `json:"dir" doc:"The folder or file on the storage under test"`
	FileSystem   string  `json:"file_system" doc:"Its file system's type"`
	Mount        string  `json:"mount" doc:"Its mount point"`
	Device       string  `json:"device" doc:"What is mounted there"`
	MountOptions string  `json:"mount_options" doc:"The mount's options"`
	Striping     string  `json:"striping" doc:"On Lustre, the layout that the folder gives to new files; untested"`
	HDF5         string  `json:"hdf5" doc:"The version of libhdf5"`
	CacheBytes   int64   `json:"default_cache_bytes" unit:"B" doc:"The library's default chunk cache"`
	CacheSlots   int64   `json:"default_cache_slots" doc:"Its default number of hash slots"`
	Preemption   float64 `json:"default_preemption" doc:"Its default preemption weight, w0"`
	SieveBytes   int64   `json:"default_sieve_bytes" unit:"B" doc:"The library's default sieve buffer"`
	MPI          string  `json:"mpi" doc:"The MPI library, if the command ran under one"`
}

// LibHDF5 is the Library of a case that goes through libhdf5.
const LibHDF5 = "hdf5"

// The states of a Case.
const (
	OK      = "ok"
	Skipped = "skipped"
	Failed  = "failed"
)

// A Case is one back end with one layout and workload.
type Case struct {
	Backend string  `json:"backend" doc:"The back end's name"`
	Library string  `json:"library" doc:"hdf5 if the case goes through libhdf5, and otherwise empty"`
	Label   string  `json:"label" doc:"What the case stands for, where its settings do not say"`
	Knobs   string  `json:"knobs" doc:"The settings that tell it from other cases of its back end, such as alignment 1M"`
	Dir     string  `json:"dir" doc:"In run, the folder that held its files, as it was given"`
	Shape   Extents `json:"shape" doc:"The dataset's shape"`
	Type    string  `json:"type" doc:"The element type"`
	storage.Layout
	Uncompressed bool              `json:"uncompressed" doc:"1 if filters were asked for, and the back end has none"`
	Extendable   bool              `json:"extendable" doc:"1 if the dimensions are unlimited"`
	Workers      int               `json:"workers" doc:"Processes or ranks"`
	Grid         Extents           `json:"grid" doc:"How many of them lie along each axis; empty unless each owns a block"`
	Depth        int               `json:"depth" default:"1" doc:"Transfers that each worker keeps in flight"`
	Shared       bool              `json:"shared" doc:"1 if the workers share one file"`
	Settings     map[string]string `json:"settings" table:"case_settings" doc:"The back end's settings, with defaults filled in"`
	Baseline     int               `json:"baseline" doc:"The row of the POSIX case with the same layout and buffering, or -1"`
	Status       string            `json:"status" doc:"ok, skipped or failed"`
	Reason       string            `json:"reason" doc:"Why the case was skipped or failed"`
	Verified     bool              `json:"verified" doc:"1 if every byte of every repeat was read back and was right"`
	FileBytes    int64             `json:"file_bytes" unit:"B" doc:"The size of all member files"`
	Files        []string          `json:"files" doc:"The files that were kept"`
	Phases       []Phase           `json:"phases" doc:"One pattern, written or read"`
}

// The operations of a Phase, which also name its transfers in a Scope.
const (
	Write    = "write"
	Read     = "read"
	Update   = "update"   // writes in a file that exists, with or without reads among them
	Exchange = "exchange" // of messages between ranks
)

// The states of the page cache.
const (
	Cold = "cold"
	Warm = "warm"
)

// A Phase is one pattern of a case, with every time that it was measured.
type Phase struct {
	Op            string           `json:"op" doc:"write, read, update or exchange; for meta create, stat, open, list or remove"`
	Pattern       string           `json:"pattern" doc:"The access pattern, or the name of an explicit sequence"`
	BoxBytes      int64            `json:"box_bytes" unit:"B" doc:"The largest transfer"`
	PageCache     string           `json:"page_cache" doc:"cold or warm, as it really was"`
	CacheNote     string           `json:"page_cache_note" doc:"Why the page cache was not as asked"`
	StorageShare  float64          `json:"storage_share" doc:"Of a read that began cold, the share that came from storage; 0 if unknown"`
	LeaderSeconds float64          `json:"-" table:"leader_seconds" unit:"s" doc:"All repeats on the leader's clock, each from start to last reply"`
	Observations  []Observation    `json:"-" table:"observations" doc:"One worker's part in one repeat"`
	Latency       []latency.Bucket `json:"-" table:"latency" doc:"A histogram of the time that each transfer took"`

	// Fetched is that of one repeat, with the retries of all.
	Fetched Fetched `json:"fetched,omitzero"`

	Queue    string     `json:"queue" doc:"What kept several transfers in flight: io_uring, whose calls are counted at submission, or threads"`
	Tallies  []Tally    `json:"-" table:"tallies" doc:"The transfers of one repeat, or those of one direction in a mix"`
	Timeline []Interval `json:"timeline" table:"phase_timeline" doc:"A part of one repeat, in order"`
}

// The values of a Phase's Queue.
const (
	Ring    = "io_uring"
	Threads = "threads"
)

// A Tally sums up the transfers of one repeat over all workers.
type Tally struct {
	Repeat    int     `json:"repeat" doc:"The repeat, from 0"`
	Direction string  `json:"direction" doc:"read or write; empty for all"`
	Transfers int64   `json:"transfers" doc:"Calls"`
	Bytes     int64   `json:"bytes" unit:"B" doc:"Their bytes"`
	P50       float64 `json:"p50_seconds" unit:"s" doc:"The median of their times"`
	P99       float64 `json:"p99_seconds" unit:"s" doc:"The 99th percentile"`
	P999      float64 `json:"p99_9_seconds" unit:"s" doc:"The 99.9th"`
}

// An Interval is one step of a phase's timeline.
type Interval struct {
	Repeat  int     `json:"-" table:"repeat" doc:"The repeat, from 0"`
	Seconds float64 `json:"seconds" unit:"s" doc:"Its end, from the phase's start"`
	Bytes   int64   `json:"bytes" unit:"B" doc:"Bytes whose transfers ended in it, over all workers"`
}

// An Observation is one worker's part in one repeat of a phase. A phase holds them in the
// order of repeat, then worker.
type Observation struct {
	Repeat        int        `json:"repeat" doc:"The repeat, from 0; the warm-up is not kept"`
	Worker        int        `json:"worker" doc:"The worker or rank, from 0"`
	Seconds       float64    `json:"seconds" unit:"s" doc:"From the first open on this worker's host to this worker's close or sync"`
	Bytes         int64      `json:"bytes" unit:"B" doc:"Bytes that the pattern asked for"`
	Transfers     int64      `json:"transfers" doc:"Calls that the pattern asked for, turns of an exchange, or operations of meta"`
	OS            Traffic    `json:"os"`
	UserSeconds   float64    `json:"cpu_user_seconds" unit:"s" doc:"Processor time in the program"`
	SystemSeconds float64    `json:"cpu_system_seconds" unit:"s" doc:"Processor time in the kernel"`
	LatencyMin    float64    `json:"latency_min_seconds" unit:"s" doc:"The fastest transfer"`
	LatencyMax    float64    `json:"latency_max_seconds" unit:"s" doc:"The slowest transfer"`
	Conditions    Conditions `json:"conditions"`
	Scopes        []Scope    `json:"scopes" doc:"A named part of an observation"`
}

// The outermost scopes of a phase.
const (
	ScopePrepare  = "prepare" // h5perf only: fill the buffer
	ScopeOpen     = "open"    // the file
	ScopeCreate   = "create"  // the dataset, to write
	ScopeLookup   = "lookup"  // the dataset, to read
	ScopeTransfer = "transfer"
	ScopeFlush    = "flush" // close the dataset
	ScopeClose    = "close" // the file
	ScopeSync     = "sync"
)

// The operations under which a Scope holds what the kernel saw.
const (
	KernelRead  = "kernel read"
	KernelWrite = "kernel write"
)

// A Scope is a named part of an observation.
type Scope struct {
	Path       string      `json:"path" doc:"The scope's name after those around it, joined by /"`
	Visits     int64       `json:"visits" doc:"How often it was entered"`
	Seconds    float64     `json:"seconds" unit:"s" doc:"Its time, inner scopes included"`
	Operations []Operation `json:"operations" doc:"What a scope did itself, inner scopes left out"`
}

// An Operation is the calls and bytes of one kind in a scope.
type Operation struct {
	Name  string `json:"name" doc:"write or read for transfers, kernel write or kernel read for system calls, or a routine"`
	Calls int64  `json:"calls" doc:"Calls"`
	Bytes int64  `json:"bytes" unit:"B" doc:"Bytes, over all calls"`
}

// Extents are a shape, a chunk or a grid.
type Extents = storage.Extents

// Warn adds a warning, unless the record has it already.
func (r *Record) Warn(text string) {
	if !slices.Contains(r.Warnings, text) {
		r.Warnings = append(r.Warnings, text)
	}
}

// HasFailure reports whether any case failed.
func (r *Record) HasFailure() bool {
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Status == Failed })
}

// HasFigures reports whether anything has been measured or predicted, so that the record is worth saving.
func (r *Record) HasFigures() bool {
	if section, ok := r.Section.(Savable); ok && section.HasFigures() {
		return true
	}
	return slices.ContainsFunc(r.Cases, func(c Case) bool { return c.Phase(0) != nil })
}

// Traffic is I/O as the kernel counts it.
type Traffic struct {
	ReadBytes        int64 `json:"read_bytes" unit:"B" doc:"Bytes that read calls returned (rchar)"`
	ReadCalls        int64 `json:"read_calls" doc:"Read system calls (syscr)"`
	WrittenBytes     int64 `json:"written_bytes" unit:"B" doc:"Bytes that write calls took (wchar)"`
	WriteCalls       int64 `json:"write_calls" doc:"Write system calls (syscw)"`
	StorageReadBytes int64 `json:"storage_read_bytes" unit:"B" doc:"Bytes fetched from storage, read-ahead included"`
}

// Plus returns t + times*u, counter by counter.
func (t Traffic) Plus(u Traffic, times int64) Traffic {
	return Traffic{
		ReadBytes:        t.ReadBytes + times*u.ReadBytes,
		ReadCalls:        t.ReadCalls + times*u.ReadCalls,
		WrittenBytes:     t.WrittenBytes + times*u.WrittenBytes,
		WriteCalls:       t.WriteCalls + times*u.WriteCalls,
		StorageReadBytes: t.StorageReadBytes + times*u.StorageReadBytes,
	}
}

// Facts lists the machine and the libraries as pairs of a name and a value.
func (e Environment) Facts() [][2]string {
	defaults := fmt.Sprintf("chunk cache %s with %d hash slots and rdcc_w0 %g; sieve buffer %s",
		units.Bytes(e.CacheBytes), e.CacheSlots, e.Preemption, units.Bytes(e.SieveBytes))
	hardware := fmt.Sprintf("%s, %s%s, %s of memory",
		e.CPU, units.Plural(e.Cores, "core"), e.quotaInWords(" under a CPU quota of "), units.Bytes(e.MemoryBytes))
	facts := [][2]string{
		{"h5gauge", e.H5gauge},
		{"HDF5", e.HDF5},
		{"HDF5's defaults", defaults},
		{"Host", fmt.Sprintf("%s, Linux %s", e.Host, e.Kernel)},
		{"Hardware", hardware},
		{"Path", e.Dir},
	}
	if strings.Contains(e.Mount, "://") { // object storage
		facts = append(facts, [2]string{"Storage", e.FileSystem + " at " + e.Device})
	} else {
		facts = append(facts,
			[2]string{"File system", fmt.Sprintf("%s on %s, mounted at %s", e.FileSystem, e.Device, e.Mount)},
			[2]string{"Mount options", e.MountOptions})
	}
	if e.Striping != "" {
		facts = append(facts, [2]string{"Striping (reading it is untested)", e.Striping})
	}
	if e.MPI != "" {
		facts = append(facts, [2]string{"MPI", e.MPI})
	}
	return facts
}
