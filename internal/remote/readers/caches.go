package readers

import (
	"github.com/hashicorp/golang-lru/v2/simplelru"
)

// A readFunc reads the bytes from start up to, and without, end.
type readFunc func(start, end int64)

// A server counts what is asked of it.
type server struct {
	Traffic
	size int64
}

// get makes a request, unless the range holds no byte of the file.
func (s *server) get(start, end int64) {
	if end = min(end, s.size); end > start {
		s.Requests++
		s.Bytes += end - start
	}
}

// inParts splits large requests, as the AWS C library under ros3 does.
func inParts(s *server, partBytes int64) readFunc {
	return func(start, end int64) {
		for ; start < end; start += partBytes {
			s.get(start, min(start+partBytes, end))
		}
	}
}

// firstBytes fetches the start of the file at once. It serves only the reads that end before its last byte.
func firstBytes(get readFunc, bytes int64) readFunc {
	get(0, bytes)
	return func(start, end int64) {
		if end >= bytes {
			get(start, end)
		}
	}
}

// pinned fetches the start of the file at once and keeps it. What lies beyond goes to rest.
func pinned(get readFunc, bytes int64, rest readFunc) readFunc {
	get(0, bytes)
	return func(start, end int64) {
		if end > bytes {
			rest(max(start, bytes), end)
		}
	}
}

// blocks fetches whole blocks, and keeps those that were used last.
func blocks(get readFunc, blockBytes int64, kept int) readFunc {
	held, _ := simplelru.NewLRU[int64, bool](kept, nil) // Only a size below 1 fails.
	return func(start, end int64) {
		for block := start / blockBytes; block*blockBytes < end; block++ {
			if _, hit := held.Get(block); !hit {
				get(block*blockBytes, (block+1)*blockBytes)
				held.Add(block, true)
			}
		}
	}
}

// pageBuffer keeps whole pages for the reads that are smaller than one. The others pass it by.
func pageBuffer(get readFunc, file File, bufferBytes int64) readFunc {
	getPage := func(start, end int64) { get(start, min(end, file.Bytes)) }
	pages := blocks(getPage, file.PageBytes, int(bufferBytes/file.PageBytes))
	return func(start, end int64) {
		if end-start >= file.PageBytes {
			get(start, end)
			return
		}
		pages(start, end)
	}
}

// readAhead keeps one window. A miss replaces it with the rest of the read and the bytes that follow.
func readAhead(s *server, aheadBytes int64) readFunc {
	var from, to int64
	return func(start, end int64) {
		if start >= from && end <= to {
			return
		}
		if start >= from && start < to {
			start = to
		}
		from = start
		to = min(end+aheadBytes, s.size)
		s.get(from, to)
	}
}

// growingWindow keeps one window, which a nearby miss extends at either end, and a far one replaces. Once it is over
// two blocks long, it drops all its whole blocks from the front.
func growingWindow(s *server, blockBytes int64) readFunc {
	from, to := int64(-1), int64(-1)
	return func(start, end int64) {
		if start >= from && end < to {
			return
		}
		ahead := min(end+blockBytes, s.size)
		before := start < from
		switch {
		case from < 0, before && end > to, before && to-end > blockBytes, !before && end-to > blockBytes:
			s.get(start, ahead)
			from, to = start, ahead
		case before:
			s.get(start, from)
			from = start
		case ahead > to:
			s.get(to, ahead)
			to = ahead
		}
		if whole := (to - from) / (blockBytes + 1); whole > 1 {
			from += whole * blockBytes
		}
	}
}
