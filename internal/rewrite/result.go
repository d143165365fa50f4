package rewrite

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/storage"
)

// A Result is a rewrite that was done, or else an estimate of one.
type Result struct {
	In                 string    `json:"in"`
	Out                string    `json:"out"`
	Joined             *Joined   `json:"joined,omitempty"` // nil unless it is a join, of which In comes first
	DryRun             bool      `json:"dry_run"`          // Seconds and the new sizes are estimates
	Verified           bool      `json:"verified"`
	ReadBack           bool      `json:"read_back"` // like Verified, but also true with a lossy filter, ChangedLinks or Altered
	Seconds            float64   `json:"seconds"`
	InBytes            int64     `json:"in_bytes"`
	OutBytes           int64     `json:"out_bytes"`
	MemoryBytes        int64     `json:"memory_bytes"` // the most that the buffers take
	TemporaryBytes     int64     `json:"temporary_bytes"`
	storage.FileLayout           // the output's
	Datasets           []Outcome `json:"datasets"`
	Fetched            *Fetched  `json:"fetched,omitempty"` // nil unless an input is remote
	LeftOut            []string  `json:"left_out"`          // what the input holds that no reader can reach, and the output lacks
	ChangedLinks       int       `json:"changed_links"`     // names of other files that were kept, and now find something else
	Altered            int       `json:"altered"`           // things of a netCDF-3 input that netCDF-4 cannot hold as they are
	Notes              []string  `json:"notes"`
	Warnings           []string  `json:"warnings"`
}

// Fetched is the traffic for the remote inputs of a rewrite.
type Fetched struct {
	Requests int64 `json:"requests"`
	Bytes    int64 `json:"bytes"`
	Retries  int64 `json:"retries"`
}

// Joined says how the inputs of a join lie in its output.
type Joined struct {
	Axis    string   `json:"axis"` // a name, or else a number
	Stacked bool     `json:"stacked"`
	Length  int64    `json:"length"`
	Inputs  []string `json:"inputs"` // in their order along the axis
}

// An Outcome is what became of a Change.
type Outcome struct {
	Name       string           `json:"name"`
	Shape      []int64          `json:"shape"`
	OldChunk   []int64          `json:"old_chunk"`
	Virtual    bool             `json:"was_virtual,omitempty"`
	OldFilters storage.Pipeline `json:"old_filters"`
	storage.Layout
	InBytes  int64    `json:"in_bytes"`
	OutBytes int64    `json:"out_bytes"`
	Passes   int      `json:"passes"`
	Block    []int64  `json:"block"` // nil if it is copied as it is
	Threads  int      `json:"threads"`
	Encoders []string `json:"encoders,omitempty"` // what compresses for gzip
	*Loss             // nil unless the user named a lossy filter
}

func (j *Job) result() Result {
	r := Result{
		In: j.request.In, Out: j.request.Out, InBytes: j.inputBytes(), Joined: j.request.Joined, FileLayout: j.layout,
		LeftOut:      slices.Concat(j.request.LeftOut, j.leftOut),
		Notes:        slices.Concat(j.request.Notes, j.notes, j.links.Notes),
		Warnings:     slices.Concat(j.request.Warnings, j.warnings, j.links.Changed, j.request.Altered),
		Altered:      len(j.request.Altered),
		ChangedLinks: len(j.links.Changed),
	}
	for _, t := range j.ordered {
		r.MemoryBytes = max(r.MemoryBytes, t.plan.MemoryBytes)
		r.TemporaryBytes = max(r.TemporaryBytes, t.plan.SpillBytes)
		r.Datasets = append(r.Datasets, t.outcome())
	}
	if traffic := remote.Fetched(); traffic.Requests > 0 {
		r.Fetched = new(Fetched(traffic))
	}
	return r.withLists()
}

// withLists returns the result with empty lists in the place of nil, which JSON would show as null.
func (r Result) withLists() Result {
	r.Datasets = append([]Outcome{}, r.Datasets...)
	r.LeftOut = append([]string{}, r.LeftOut...)
	r.Notes = append([]string{}, r.Notes...)
	r.Warnings = append([]string{}, r.Warnings...)
	return r
}
