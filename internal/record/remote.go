package record

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// A RemoteCost is what one reader asks of a server, with the open of the file.
type RemoteCost struct {
	Reader   string  `json:"reader" doc:"The reader, as --remote names it"`
	Requests int64   `json:"requests" doc:"Its requests, the open included"`
	Bytes    int64   `json:"bytes" unit:"B" doc:"The bytes that it fetches"`
	Seconds  float64 `json:"seconds" unit:"s" doc:"Their time on the assumed network, one after the other"`
}

// Remote is what explain and tune say of a file on object storage, apart from its patterns.
type Remote struct {
	Readers        []string `json:"readers" table:"remote_readers" doc:"A reader that was asked about; there is none for a local question"`
	LatencySeconds float64  `json:"latency_seconds" unit:"s" doc:"The assumed time to the first byte of each answer"`
	BytesPerSecond float64  `json:"bytes_per_second" unit:"B/s" doc:"The assumed rate of each answer after that"`
	FileBytes      int64    `json:"file_bytes" unit:"B" doc:"The file's size"`
	storage.FileLayout
	Lists   bool         `json:"lists" doc:"1 if the workload of the setting, and of tune, includes listing the file"`
	Fit     bool         `json:"fit" doc:"1 if the file has neither scattered metadata nor small chunks"`
	Opening []RemoteCost `json:"opening" table:"remote_opening" doc:"What opening the file costs a reader"`
	Listing []RemoteCost `json:"listing" table:"remote_listing" doc:"What opening it and visiting every object costs a reader"`

	Setting ReaderSetting `json:"setting"`
	Fetched Fetched       `json:"fetched"`
}

// A ReaderSetting is the best way to open the file for the reader that is worst off. In tune, it is for the advised file.
type ReaderSetting struct {
	For             string  `json:"for" doc:"The reader that the settings are for"`
	BlockBytes      int64   `json:"block_bytes" unit:"B" doc:"If not 0, read through fsspec's block cache with blocks of this size"`
	PageBufferBytes int64   `json:"page_buffer_bytes" unit:"B" doc:"If not 0, give HDF5 a page buffer of this size"`
	CacheBytes      int64   `json:"cache_bytes" unit:"B" doc:"If not 0, give HDF5 a chunk cache of this size"`
	CacheSlots      int64   `json:"cache_slots" doc:"That cache's hash slots"`
	Requests        int64   `json:"requests" doc:"The workload's requests with these settings"`
	Seconds         float64 `json:"seconds" unit:"s" doc:"Its time with them"`
	DefaultSeconds  float64 `json:"default_seconds" unit:"s" doc:"Its time without them"`
}

// Changes reports whether any setting differs from the reader's defaults.
func (s ReaderSetting) Changes() bool { return s.BlockBytes+s.PageBufferBytes+s.CacheBytes > 0 }

// Fetched is what h5gauge itself asked of a server.
type Fetched struct {
	Requests         int64   `json:"requests" doc:"Requests, with retries and redirects"`
	Bytes            int64   `json:"bytes" unit:"B" doc:"The bytes of objects that came"`
	Retries          int64   `json:"retries" doc:"The requests that repeated a throttled or broken one"`
	FirstByteSeconds float64 `json:"first_byte_seconds" unit:"s" doc:"The median time from a request to the start of its answer; 0 if unknown"`
}

// IsRemote reports whether the file was priced as if it were read from object storage.
func (e *Explanation) IsRemote() bool { return len(e.Remote.Readers) > 0 }

// validateRemote requires a cost for each reader, in their order, wherever there are costs.
func (e *Explanation) validateRemote() error {
	lists := [][]RemoteCost{e.Remote.Opening}
	if len(e.Remote.Listing) > 0 {
		lists = append(lists, e.Remote.Listing)
	}
	for _, p := range e.Patterns {
		lists = append(lists, p.Remote)
	}
	for _, costs := range lists {
		if !slices.EqualFunc(costs, e.Remote.Readers, func(c RemoteCost, reader string) bool { return c.Reader == reader }) {
			return errors.New("its remote costs do not match its readers")
		}
	}
	return nil
}

// hasOutcomes reports whether a candidate has a time for each of a tuning's readers and patterns.
func (c *Candidate) hasOutcomes(t *Tuning) bool {
	lacks := func(reader string) bool { return c.Outcome(reader).Seconds <= 0 }
	misfits := func(o RemoteOutcome) bool { return len(o.PatternSeconds) != len(t.Patterns) }
	return !slices.ContainsFunc(t.Remote.Readers, lacks) && !slices.ContainsFunc(c.Remote, misfits)
}

// IsRemote reports whether a cause exists only for a reader that makes requests.
func (c Cause) IsRemote() bool {
	return slices.Contains([]Cause{ScatteredMetadata, SmallChunks, WastedReadAhead}, c)
}

// A RemoteOutcome is what a workload costs one reader on a candidate of tune.
type RemoteOutcome struct {
	RemoteCost
	DecodeSeconds  float64   `json:"decode_seconds" unit:"s" doc:"The time to decompress its chunks, which comes on top"`
	PatternSeconds []float64 `json:"pattern_seconds" table:"remote_pattern_seconds" unit:"s" doc:"Each pattern's time, with decompression"`
	ListingSeconds float64   `json:"listing_seconds" unit:"s" doc:"The time to list the file"`
}

// TotalSeconds returns the workload's time on the network and in the filters.
func (o RemoteOutcome) TotalSeconds() float64 { return o.Seconds + o.DecodeSeconds }

// Outcome returns what the workload costs a reader on a candidate, or zero if that is not known.
func (c *Candidate) Outcome(reader string) RemoteOutcome {
	if i := slices.IndexFunc(c.Remote, func(o RemoteOutcome) bool { return o.Reader == reader }); i >= 0 {
		return c.Remote[i]
	}
	return RemoteOutcome{}
}

// MeanSeconds returns the geometric mean of a candidate's times for some readers.
func (c *Candidate) MeanSeconds(readers []string) float64 {
	var sum float64
	for _, reader := range readers {
		sum += math.Log(c.Outcome(reader).TotalSeconds())
	}
	return math.Exp(sum / float64(len(readers)))
}

// WorstOff returns the one of some readers for which a candidate is slowest.
func (c *Candidate) WorstOff(readers []string) string {
	return slices.MaxFunc(readers, func(a, b string) int {
		return cmp.Compare(c.Outcome(a).TotalSeconds(), c.Outcome(b).TotalSeconds())
	})
}

// SlowedReaders returns the readers for which a candidate takes over a quarter longer than the current layout does.
func (c *Candidate) SlowedReaders(current *Candidate) (readers []string) {
	for _, o := range c.Remote {
		if o.TotalSeconds() > clearSlowdown*current.Outcome(o.Reader).TotalSeconds() {
			readers = append(readers, o.Reader)
		}
	}
	return readers
}

// The back ends of a run on object storage.
const (
	RangedGET = "get"  // the bytes that HDF5 reads for the values, with no library
	OwnDriver = "hdf5" // libhdf5 on h5gauge's driver, which makes a request for each read
	ROS3      = "ros3" // libhdf5 on its own driver
)

// OnObjectStorage reports whether the record comes from a run that measured an S3 server.
func (r *Record) OnObjectStorage() bool {
	run := SectionOf[Run](r)
	return run != nil && run.Prefix != ""
}

// SlowerRemotely returns the plain read that a new layout slows most for a remote reader with no cache, and false unless
// that is large.
func SlowerRemotely(reads []OtherRead) (worst OtherRead, found bool) {
	const largeFactor, largeSeconds = 3, 2
	for _, r := range reads {
		large := r.AfterRemoteSeconds >= max(largeFactor*r.BeforeRemoteSeconds, r.BeforeRemoteSeconds+largeSeconds)
		if large && (!found || r.AfterRemoteSeconds/r.BeforeRemoteSeconds > worst.AfterRemoteSeconds/worst.BeforeRemoteSeconds) {
			worst = r
			found = true
		}
	}
	return worst, found
}
