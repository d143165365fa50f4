package tune

import (
	"github.com/h5gauge/h5gauge/internal/record"
)

// A sizing is the size of a layout's file, as one trial shows it.
type sizing struct {
	fileBytes int64
	measured  bool
	seenBytes float64 // of data, on which it rests
}

// surerThan reports whether a sizing is measured and the other not, or else rests on more data.
func (s sizing) surerThan(other sizing) bool {
	if s.measured != other.measured {
		return s.measured
	}
	return s.seenBytes > other.seenBytes
}

// sizings hold the surest size of each layout. A layout may have several trials, with other caches
// or in later rounds, and those of few chunks can disagree widely.
type sizings map[string]sizing

func layoutOf(row record.Candidate) string { return row.Chunk.String() + " " + row.Filters.String() }

// note takes in what a contestant's trial showed.
func (s sizings) note(c contestant) {
	found := sizing{fileBytes: c.row.FileBytes, measured: c.row.FileMeasured, seenBytes: c.sizedBytes}
	known, ok := s[layoutOf(c.row)]
	if !ok || found.surerThan(known) {
		s[layoutOf(c.row)] = found
	}
}

// apply gives a row the surest size of its layout, which must have been noted.
func (s sizings) apply(row *record.Candidate) {
	known := s[layoutOf(*row)]
	row.FileBytes = known.fileBytes
	row.FileMeasured = known.measured
}
