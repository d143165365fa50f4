package record

// A Section is the part of a record that only its command has. It is a pointer to a struct
// whose tags say how it is saved.
type Section interface {
	// Validate checks what summaries and outputs rely on, for a record that came from a file.
	Validate(*Record) error
}

// A section may also implement these interfaces.
type (
	// Savable is a section that can be worth saving though no case has been measured.
	Savable interface {
		HasFigures() bool
	}
	// LabelledCases is a section whose cases are told apart by back end and label alone.
	LabelledCases interface {
		LabelsSuffice()
	}
	// Conditioned is a section that changes what a case's figures mean. Cases of two records
	// compare only under the same condition, which is "" for the ordinary one.
	Conditioned interface {
		Condition(c *Case) string
	}
)

// A Run is the section of the run command.
type Run struct {
	Decompose string   `json:"decompose" setting:"decompose,omitzero" doc:"block, cyclic or grid; empty with one worker"`
	RankShape Extents  `json:"rank_shape" setting:"rank-shape,omitzero" doc:"Each worker's part, if the dataset grows with their number"`
	Probed    bool     `json:"probed" doc:"1 if a probe of the storage chose the dataset's size"`
	Why       bool     `json:"why" doc:"1 if settings were tried on the cases that lose to POSIX"`
	Prefix    string   `json:"prefix,omitempty" doc:"With --dir s3://, the fresh prefix that held the objects"`
	Remedies  []Remedy `json:"-" table:"remedies" doc:"Settings that --why found to help a case"`
}

// Condition implements Conditioned: how several workers divide the dataset changes what they measure.
func (run *Run) Condition(c *Case) string {
	if c.Workers > 1 && run.Decompose == "cyclic" {
		return run.Decompose
	}
	if c.Workers > 1 && c.Grid != nil {
		return "grid " + c.Grid.String()
	}
	return ""
}

// An H5perf is the section of the h5perf command: the parameters that h5perf_serial reports.
type H5perf struct {
	Buffer     Extents `json:"buffer" setting:"buffer" doc:"The transfer buffer's extents (-x)"`
	Order      Extents `json:"order" setting:"order" doc:"The axes from fastest to slowest (-r)"`
	Prefix     string  `json:"prefix" setting:"HDF5_PREFIX,omitzero" doc:"The value of HDF5_PREFIX"`
	PrefixSet  bool    `json:"prefix_set" doc:"1 if HDF5_PREFIX was set, even to nothing"`
	POSIXFile  string  `json:"posix_file" setting:"posix-file" doc:"The name of the plain file"`
	HDF5File   string  `json:"hdf5_file" setting:"hdf5-file" doc:"The name of the HDF5 file"`
	DebugRaw   bool    `json:"debug_raw" setting:"debug-raw" doc:"1 with -D r"`
	DebugTimes bool    `json:"debug_times" setting:"debug-times" doc:"1 with -D t"`
	DebugLevel int     `json:"debug_level" setting:"debug-level" doc:"The level of -D"`
}

// Validate implements Section.
func (*H5perf) Validate(*Record) error { return nil }

// LabelsSuffice implements LabelledCases: the two cases belong together whatever their layouts.
func (*H5perf) LabelsSuffice() {}

// Condition implements Conditioned: h5perf times other steps than run does.
func (*H5perf) Condition(*Case) string { return "timed as by h5perf_serial" }

// SectionOf returns the record's section if it is a *T, and otherwise nil.
func SectionOf[T any](r *Record) *T {
	section, _ := any(r.Section).(*T)
	return section
}
