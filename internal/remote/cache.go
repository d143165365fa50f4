package remote

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"math/bits"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/h5gauge/h5gauge/internal/base/arith"
	"github.com/h5gauge/h5gauge/internal/base/units"
)

const (
	blockBytes = 16 * units.KiB // the least that is fetched; it holds most headers and index nodes
	partBytes  = 8 * units.MiB  // the most that one request fetches
	partBlocks = partBytes / blockBytes

	parallelParts = 8
)

// A cachedObject fetches each block of an object once, into a sparse temporary file. After a failure, every read fails.
type cachedObject struct {
	*Object
	ctx    context.Context
	serial uint64
	store  *os.File
	base   int64 // where the object begins in the store

	mutex   sync.Mutex
	held    map[int64]uint64 // a bit for each block that is in the store, in words of 64
	next    int64            // the block after the last fetch
	ahead   int64            // the blocks that a fetch from there adds
	failure error
}

func (c *cachedObject) blocks() int64 { return arith.CeilDiv(c.size, blockBytes) }

func (c *cachedObject) holds(block int64) bool { return c.held[block/64]&(1<<(block%64)) != 0 }

// A span is the blocks from first up to, and without, end.
type span struct{ first, end int64 }

func (c *cachedObject) mark(s span) {
	for block := s.first; block < s.end; block++ {
		c.held[block/64] |= 1 << (block % 64)
	}
}

// missing returns the runs of blocks in s that the store lacks, none longer than a part.
func (c *cachedObject) missing(s span) (runs []span) {
	for block := s.first; block < s.end; block++ {
		if !c.holds(block) {
			runs = extend(runs, block)
		}
	}
	return runs
}

// extend adds a block to the last run, or starts another.
func extend(runs []span, block int64) []span {
	if n := len(runs) - 1; n >= 0 && runs[n].end == block && block-runs[n].first < partBlocks {
		runs[n].end++
		return runs
	}
	return append(runs, span{block, block + 1})
}

// ReadAt implements io.ReaderAt. The calling thread reads only the store, so the kernel counts for it what it would
// for a local file.
func (c *cachedObject) ReadAt(p []byte, offset int64) (int, error) {
	length := max(min(int64(len(p)), c.size-offset), 0)
	if length > 0 {
		if err := c.need(span{offset / blockBytes, arith.CeilDiv(offset+length, blockBytes)}); err != nil {
			return 0, err
		}
		if _, err := c.store.ReadAt(p[:length], c.base+offset); err != nil {
			return 0, storeError(c.store, err)
		}
	}
	if length < int64(len(p)) {
		return int(length), io.EOF
	}
	return len(p), nil
}

// need fetches what the store lacks of some blocks. While reads follow each other, it fetches ever more beyond them.
func (c *cachedObject) need(wanted span) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	runs := c.missing(wanted)
	if len(runs) == 0 || c.failure != nil {
		return c.failure
	}
	if fetchesAll.Load() {
		const step = 2 * units.MiB / blockBytes // It takes less time than the wait for its first byte.
		runs = c.missing(span{wanted.first / step * step, min(arith.CeilDiv(wanted.end, step)*step, c.blocks())})
	}
	if runs[0].first == c.next {
		c.ahead = min(2*c.ahead+1, partBlocks/2)
	} else {
		c.ahead = 0
	}
	last := &runs[len(runs)-1]
	for limit := min(last.end+c.ahead, last.first+partBlocks, c.blocks()); last.end < limit && !c.holds(last.end); {
		last.end++
	}
	c.next = last.end
	return c.fetch(runs, func(float64) {
		if hear := watcher.Load(); hear != nil && *hear != nil {
			(*hear)(c.client.Traffic())
		}
	})
}

// fetchAll fetches every block that the store lacks.
func (c *cachedObject) fetchAll(progress func(done float64)) error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.failure != nil {
		return c.failure
	}
	return c.fetch(c.missing(span{0, c.blocks()}), progress)
}

// unfetched returns about how many bytes the store lacks.
func (c *cachedObject) unfetched() int64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	lacking := c.blocks()
	for _, word := range c.held {
		lacking -= int64(bits.OnesCount64(word))
	}
	return lacking * blockBytes
}

// fetch puts runs of blocks into the store. The caller holds the mutex.
func (c *cachedObject) fetch(runs []span, progress func(done float64)) error {
	var done atomic.Int64
	var telling sync.Mutex
	c.failure = c.eachPart(runs, func(data []byte, offset int64) error {
		if _, err := c.store.WriteAt(data, c.base+offset); err != nil {
			return storeError(c.store, err)
		}
		telling.Lock()
		defer telling.Unlock()
		progress(float64(done.Add(1)) / float64(len(runs)))
		return nil
	})
	if c.failure == nil {
		for _, run := range runs {
			c.mark(run)
		}
	}
	return c.failure
}

// eachPart fetches several runs at a time, and passes each to use.
func (c *cachedObject) eachPart(runs []span, use func(data []byte, offset int64) error) error {
	group, ctx := errgroup.WithContext(c.ctx)
	group.SetLimit(parallelParts)
	for _, run := range runs {
		group.Go(func() error {
			offset := run.first * blockBytes
			data := make([]byte, min(run.end*blockBytes, c.size)-offset)
			if err := c.Object.ReadAt(ctx, data, offset); err != nil {
				return err
			}
			return use(data, offset)
		})
		if ctx.Err() != nil { // An earlier part has failed, or a signal has come.
			break
		}
	}
	return cmp.Or(group.Wait(), context.Cause(c.ctx))
}

// confirm returns an error unless all that was read is of one version. If the server's headers cannot show a change, it
// fetches those bytes again and compares them.
func (c *cachedObject) confirm() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.settled || c.failure != nil {
		return c.failure
	}
	var runs []span
	for _, word := range slices.Sorted(maps.Keys(c.held)) {
		for rest := c.held[word]; rest != 0; rest &= rest - 1 {
			runs = extend(runs, 64*word+int64(bits.TrailingZeros64(rest)))
		}
	}
	c.failure = c.eachPart(runs, func(data []byte, offset int64) error {
		earlier := make([]byte, len(data))
		if _, err := c.store.ReadAt(earlier, c.base+offset); err != nil {
			return storeError(c.store, err)
		}
		if !bytes.Equal(data, earlier) {
			return &Error{errChanged}
		}
		return nil
	})
	return c.failure
}

func storeError(store *os.File, err error) error {
	return &Error{fmt.Errorf("the temporary copy, %s: %w", store.Name(), cmp.Or(errors.Unwrap(err), err))}
}
