package tune

import (
	"github.com/h5gauge/h5gauge/internal/record"
)

// A sizeEstimate is the size of a layout's file, as one trial shows it.
type sizeEstimate struct {
	fileBytes int64
	measured  bool
	seenBytes float64 // of data, on which it rests
}

// surerThan reports whether an estimate is measured and the other not, or else rests on more data.
func (s sizeEstimate) surerThan(other sizeEstimate) bool {
	if s.measured != other.measured {
		return s.measured
	}
	return s.seenBytes > other.seenBytes
}

// sizeEstimates hold the surest size of each layout. A layout may have several trials, with other caches
// or in later rounds, and those of few chunks can disagree widely.
type sizeEstimates map[string]sizeEstimate

func layoutOf(row record.Candidate) string { return row.Chunk.String() + " " + row.Filters.String() }

// note keeps the size that a candidate's trial showed, if it is the surest for its layout.
func (s sizeEstimates) note(c trialCandidate) {
	found := sizeEstimate{fileBytes: c.row.FileBytes, measured: c.row.FileMeasured, seenBytes: c.sizedBytes}
	known, ok := s[layoutOf(c.row)]
	if !ok || found.surerThan(known) {
		s[layoutOf(c.row)] = found
	}
}

// apply gives a row the surest size of its layout, which must have been noted.
func (s sizeEstimates) apply(row *record.Candidate) {
	known := s[layoutOf(*row)]
	row.FileBytes = known.fileBytes
	row.FileMeasured = known.measured
}
