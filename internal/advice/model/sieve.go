package model

// These are the least that the kernel reads, and how far apart reads can be and still share read-ahead.
const (
	pageBytes      = 4 << 10
	readAheadBytes = 64 << 10
)

// A sieve is the library's sieve buffer. Its offsets are in bytes.
type sieve struct {
	*simulation
	capacity    int64
	from, to    int64 // what the buffer holds
	dirty       bool
	limit       int64 // the buffer reaches no further
	fileEnd     int64 // of the data that is in the file so far
	regionsRead map[int64]bool
	origin      []int64 // of the chunk that it serves, or nil
	base        int64   // the offset of that chunk
}

// newSieve returns the buffer for contiguous data of the given size.
func newSieve(s *simulation, bytes int64) *sieve {
	return &sieve{simulation: s, capacity: min(s.SieveBytes, bytes), limit: bytes, regionsRead: map[int64]bool{}}
}

func (s *sieve) empty() {
	s.from = 0
	s.to = 0
}

// access reads or writes one run.
func (s *sieve) access(from, to int64) {
	switch {
	case from >= s.from && to <= s.to:
	case to-from > s.capacity:
		s.goAround(from, to)
		return
	case s.writing && s.dirty && s.canJoin(from, to):
		s.from = min(s.from, from)
		s.to = max(s.to, to)
	default:
		s.writeDirty()
		s.from = from
		s.to = min(from+s.capacity, s.limit)
		if !s.writing || s.to > to {
			s.read(s.from, s.to)
		}
	}
	if s.writing {
		s.dirty = true
	}
}

// canJoin reports whether a run adjoins what the buffer holds, and fits beside it.
func (s *sieve) canJoin(from, to int64) bool {
	adjoins := to == s.from || from == s.to
	return adjoins && to-from+s.to-s.from <= s.capacity
}

// goAround moves a run that is too long for the buffer.
func (s *sieve) goAround(from, to int64) {
	overlaps := from < s.to && s.from < to
	if overlaps {
		s.writeDirty()
	}
	if !s.writing {
		s.read(from, to)
		return
	}
	if overlaps {
		s.empty()
	}
	s.write(from, to)
}

// read counts one read. It gets nothing past the end of the file, and takes one more call to find that out.
func (s *sieve) read(from, to int64) {
	s.work += 3 + mapWork(len(s.regionsRead))
	s.countReads(1, float64(max(min(to, s.fileEnd)-from, 0)))
	if s.log != nil {
		s.log(s.origin, from-s.base, to-from)
	}
	if from < s.fileEnd && s.fileEnd < to {
		s.cost[ReadCalls]++
	}
	if s.call.field {
		s.cost[ReadCalls] += float64((to - from - 1) / conversionBytes)
	}
	if s.creates { // what a new file holds is in the page cache
		return
	}
	first := from / readAheadBytes
	last := (to - 1) / readAheadBytes
	if s.regionsRead[first] && s.regionsRead[last] {
		return
	}
	s.cost[FreshBytes] += float64(to - from)
	if !s.regionsRead[first] && !s.regionsRead[first-1] {
		s.cost[Seeks]++
	}
	s.regionsRead[first] = true
	s.regionsRead[last] = true
}

func (s *sieve) write(from, to int64) {
	s.countWrites(1, float64(to-from))
	s.fileEnd = max(s.fileEnd, to)
}

func (s *sieve) writeDirty() {
	if s.dirty {
		s.write(s.from, s.to)
		s.dirty = false
	}
}
