package record

import (
	"errors"

	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// An Explanation is the section of the explain command.
type Explanation struct {
	Subject  Subject   `json:"subject" doc:"The dataset in question"`
	Patterns []Pattern `json:"patterns" doc:"A pattern, with its predicted cost on the current layout"`

	Datasets   []ListedDataset `json:"datasets,omitempty" doc:"A dataset of the file, the likeliest to be the user's data first"`
	Findings   []Finding       `json:"findings,omitempty" table:"file_findings" doc:"A reason why the file is slow, whatever the pattern"`
	Unexamined []Unexamined    `json:"unexamined,omitempty" doc:"A part of the file that is damaged, or leads nowhere"`

	Remote Remote `json:"remote,omitzero" doc:"The file on object storage"`

	Program        string  `json:"program,omitempty" doc:"The traced program's command from this one's folder, if the workload is from a trace"`
	ProgramSeconds float64 `json:"program_seconds,omitempty" unit:"s" doc:"Its wall time"`
	ProgramFailed  bool    `json:"program_failed,omitempty" doc:"1 if its exit status was not 0"`
	Uses           []Use   `json:"traced,omitempty" doc:"A dataset of the trace that the subject stands for, itself first"`
}

// HasSubject reports whether a dataset was examined. It is false for a file in which no dataset has a layout.
func (e *Explanation) HasSubject() bool { return len(e.Subject.Shape) > 0 }

// Created reports whether a traced program creates the subject itself.
func (e *Explanation) Created() bool { return len(e.Uses) > 0 && e.Uses[0].Created }

// HasFigures implements Savable: predictions and findings are worth saving without a measurement.
func (e *Explanation) HasFigures() bool { return len(e.Patterns)+len(e.Datasets)+len(e.Findings) > 0 }

// Explanation returns what explain or tune found, or nil for another command's record.
func (r *Record) Explanation() *Explanation {
	if tuning := r.Tuning(); tuning != nil {
		return &tuning.Explanation
	}
	return SectionOf[Explanation](r)
}

// A Subject is the dataset that explain or tune was asked about, as it is now.
type Subject struct {
	File     string  `json:"file" doc:"The user's file; empty if the dataset was described by flags"`
	Name     string  `json:"dataset" doc:"The dataset's path in the file"`
	Shape    Extents `json:"shape" doc:"Its shape"`
	Type     string  `json:"type" doc:"Its element type"`
	TypeName string  `json:"type_name" doc:"That type in words"`
	storage.Layout
	Extendable bool  `json:"extendable" doc:"1 if it can grow"`
	CacheBytes int64 `json:"cache_bytes" unit:"B" doc:"The chunk cache that the user's program is taken to have"`
	CacheSlots int64 `json:"cache_slots" doc:"Its hash slots"`

	Library         string `json:"library" doc:"The library that the user's program is taken to use: hdf5 or netcdf"`
	LibraryVersions string `json:"library_versions" doc:"The versions of it whose defaults are assumed"`

	VariableLength bool     `json:"variable_length" doc:"1 if its elements point to values that lie elsewhere in the file"`
	Axes           []string `json:"axes" doc:"The name of an axis; empty if it has none"`
	Fields         []Field  `json:"fields" doc:"A field of its compound type"`
}

// The values of a traced dataset's Interface. Each but the last three is also a form of --emit.
const (
	InterfaceH5py          = "h5py"
	InterfaceNetCDF4       = "netcdf4"
	InterfaceXarray        = "xarray"
	InterfacePyTables      = "pytables"
	InterfacePandas        = "pandas"
	InterfaceC             = "c"
	InterfaceNetCDFC       = "netcdf-c"
	InterfaceFortran       = "fortran"
	InterfaceNetCDFFortran = "netcdf-fortran"
	InterfaceR             = "r"

	InterfaceXarrayOnH5py     = "xarray with h5netcdf"
	InterfaceNetCDF4OrXarray  = "netcdf4 or xarray"
	InterfacePyTablesOrPandas = "pytables or pandas"
)

// A Field is a part of a compound element.
type Field struct {
	Name   string `json:"name" doc:"The field's name"`
	Offset int64  `json:"offset" unit:"B" doc:"Its place in the element"`
	Type   string `json:"type" doc:"Its type"`
}

// Dataset returns the subject's dataset, without its filters.
func (s Subject) Dataset() storage.Dataset {
	t, _ := storage.ParseType(s.Type)
	d := storage.Dataset{Name: s.Name, Shape: s.Shape, Type: t, Chunk: s.Chunk, Extendable: s.Extendable}
	if len(s.Axes) == len(s.Shape) {
		d.Axes = s.Axes
	}
	for _, field := range s.Fields {
		t, _ := storage.ParseType(field.Type)
		d.Fields = append(d.Fields, storage.Field{Name: field.Name, Offset: field.Offset, Type: t})
	}
	return d
}

// A Pattern is an access pattern with what the model expects of it.
type Pattern struct {
	Op          string     `json:"op" doc:"write, read or update"`
	Pattern     string     `json:"pattern" doc:"The access pattern, or the name of an explicit sequence"`
	Weight      float64    `json:"weight" doc:"How many times it counts in the workload"`
	Transfers   int64      `json:"transfers" doc:"Boxes"`
	WantedBytes int64      `json:"wanted_bytes" unit:"B" doc:"Bytes that it asks for"`
	Predicted   Prediction `json:"predicted"`
	Findings    []Finding  `json:"findings" doc:"A reason why a pattern is slow; the worst comes first"`

	Remote          []RemoteCost `json:"remote,omitempty" table:"pattern_remote" doc:"What a pattern costs a reader on object storage"`
	RemoteSimulated float64      `json:"remote_simulated_share,omitempty" doc:"The share of the pattern that was logged for that; the rest is extrapolated"`

	HoldsFor      string         `json:"holds_for" doc:"The versions of the reader's library under which the verdict is the same"`
	OtherVersions []OtherVersion `json:"other_versions" doc:"Versions of the reader's library under which it differs"`
}

// A Prediction is what the model expects the library to do.
type Prediction struct {
	ReadBytes     int64   `json:"read_bytes" unit:"B" doc:"Bytes read at the kernel, metadata included"`
	OpenBytes     int64   `json:"netcdf_open_bytes" unit:"B" doc:"Bytes that netCDF reads besides, in all its opens of the file"`
	ReadCalls     int64   `json:"read_calls" doc:"Read system calls"`
	WrittenBytes  int64   `json:"written_bytes" unit:"B" doc:"Bytes written at the kernel"`
	WriteCalls    int64   `json:"write_calls" doc:"Write system calls"`
	ChunksTouched int64   `json:"chunks_touched" doc:"Different chunks that the boxes touch"`
	ChunkLoads    int64   `json:"chunk_loads" doc:"Times that a whole chunk is read"`
	ChunkStores   int64   `json:"chunk_stores" doc:"Times that a whole chunk is written"`
	InflatedBytes int64   `json:"inflated_bytes" unit:"B" doc:"Bytes that come out of the filters"`
	MemoryBytes   int64   `json:"call_memory_bytes" unit:"B" doc:"The library's own memory in the largest call, beside the caller's buffer and the cache"`
	Simulated     float64 `json:"simulated_share" doc:"The share of the boxes that was simulated; the rest is extrapolated"`
}

// Validate implements Section.
func (e *Explanation) Validate(*Record) error {
	if err := e.validateRemote(); err != nil {
		return err
	}
	if !e.HasSubject() && len(e.Patterns) == 0 && e.HasFigures() {
		return nil
	}
	dataset := e.Subject.Dataset()
	if dataset.Validate() != nil {
		return errors.New("it does not describe one dataset")
	}
	for _, p := range e.Patterns {
		if p.WantedBytes < 1 || p.Weight <= 0 || !patternFits(p.Pattern, dataset) {
			return errors.New("a pattern does not suit its dataset")
		}
	}
	return nil
}

// maxPatternText is far above any real pattern, and keeps the time to parse one short.
const maxPatternText = 64 << 10

// patternFits reports whether text is a pattern that fits the dataset. Text that is no pattern is taken for the name
// of an explicit sequence, and fits.
func patternFits(text string, dataset storage.Dataset) bool {
	if text == "" || len(text) > maxPatternText {
		return false
	}
	pattern, err := plan.Parse(text)
	if err != nil {
		return true
	}
	_, err = plan.Apply(dataset, pattern, plan.Read, 0)
	return err == nil
}

// An OtherVersion is a range of the reader's versions under which a pattern's verdict differs.
type OtherVersion struct {
	Versions   string     `json:"versions" doc:"The library and its versions, in words"`
	Library    string     `json:"library" doc:"One of them, as --library takes it"`
	CacheBytes int64      `json:"cache_bytes" unit:"B" doc:"The chunk cache that they give the dataset"`
	CacheSlots int64      `json:"cache_slots" doc:"Its hash slots"`
	Cause      Cause      `json:"cause" doc:"The main cause of slowness there; empty if none was found"`
	Predicted  Prediction `json:"predicted"`
}

// ListedDataset describes one dataset in the survey of a file.
type ListedDataset struct {
	Name     string  `json:"name" doc:"Its path, through any links; for a virtual dataset's source, the path in its own file"`
	File     string  `json:"file" doc:"The file that holds it, if that is another"`
	Role     string  `json:"role" doc:"data, mask, coordinate, bounds, index or dimension"`
	Shape    Extents `json:"shape" doc:"Its shape; empty for a scalar"`
	Type     string  `json:"type" doc:"Its element type"`
	TypeName string  `json:"type_name" doc:"That type in words"`
	Storage  string  `json:"layout" doc:"chunked, contiguous, compact, virtual or external"`
	storage.Layout
	StoredBytes  int64 `json:"stored_bytes" unit:"B" doc:"Its size in the file, without its index and any variable-length values"`
	StoredChunks int64 `json:"stored_chunks" doc:"Its chunks that were written"`
	Estimated    bool  `json:"stored_estimated" doc:"1 if these two come from a sample of a very large index"`
	Source       bool  `json:"source" doc:"1 if only a virtual dataset leads to it"`
}

// Unexamined is a part of a surveyed file that could not be read.
type Unexamined struct {
	Name   string `json:"name" doc:"Its path"`
	Reason string `json:"reason" doc:"Why it could not be read"`
}
