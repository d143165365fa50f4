package record

// The kinds of an OtherRead.
const (
	SliceRead = "slice" // one index of an axis, and all of the others
	LineRead  = "line"  // all of an axis, and one index of each of the others
	WholeRead = "whole"
)

// An OtherRead is a plain way to read a dataset, with the time of one such read before and after a change of layout.
type OtherRead struct {
	Kind          string  `json:"kind" doc:"slice: one index of the axis; line: all of the axis at one point; or whole"`
	Axis          int     `json:"axis" doc:"The axis, from 0; 0 for the whole"`
	BeforeSeconds float64 `json:"before_seconds" unit:"s" doc:"The model's time for one such read on the current layout"`
	AfterSeconds  float64 `json:"after_seconds" unit:"s" doc:"And on this one"`

	BeforeRequests      int64   `json:"before_requests" doc:"Its requests for values on object storage with no cache, on the current layout"`
	AfterRequests       int64   `json:"after_requests" doc:"And on this one"`
	BeforeRemoteSeconds float64 `json:"before_remote_seconds" unit:"s" doc:"Their time at 30 ms each and 90 MB/s, without compression, on the current layout"`
	AfterRemoteSeconds  float64 `json:"after_remote_seconds" unit:"s" doc:"And on this one"`
}

// A read is clearly slower if its time grows by both this factor and this many seconds.
const (
	clearSlowdown     = 1.25
	noticeableSeconds = 2e-3
)

// Slowdown returns the new time over the old.
func (r OtherRead) Slowdown() float64 { return r.AfterSeconds / r.BeforeSeconds }

// WorstRead returns the read that is slowed by the largest factor, and false if none is clearly slower. A read that
// loses too little time to be noticed does not count.
func WorstRead(reads []OtherRead) (worst OtherRead, found bool) {
	for _, r := range reads {
		if r.BeforeSeconds <= 0 || r.Slowdown() < clearSlowdown || r.AfterSeconds-r.BeforeSeconds < noticeableSeconds {
			continue
		}
		if !found || r.Slowdown() > worst.Slowdown() {
			worst = r
			found = true
		}
	}
	return worst, found
}
