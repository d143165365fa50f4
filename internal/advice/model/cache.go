package model

import (
	"math/big"
	"math/bits"
	"slices"

	"github.com/h5gauge/h5gauge/storage"
)

// An entry is a chunk in the cache.
type entry struct {
	chunk, slot       int64 // chunk is its number in storage order
	unread, unwritten int64 // bytes not yet asked for, counted down from the chunk's size
	validBytes        int64 // those that lie inside the dataset
	dirty             bool
	serial            int64 // how many chunks entered before it
	prev, next        *entry
}

// A cache is the library's chunk cache: a hash table with one chunk to a slot, and a list
// from which chunks are preempted, oldest first.
type cache struct {
	chunkBytes, capacity int64 // capacity is in chunks
	slotCount            int64
	preemption           float64
	grid                 []int64 // chunks along each axis
	bits                 []int   // how many bits each axis takes in the hash

	slots   map[int64]*entry
	root    entry // of a circular list: root.next is the oldest entry, and root.prev the newest
	entered int64
	reach   int64    // the most chunks that entered between a chunk's own entry and a hit on it
	scans   *float64 // counts the entries examined for preemption
	evicted func(*entry)
}

func newCache(setup Setup, scans *float64, evicted func(*entry)) *cache {
	d := setup.Dataset
	c := &cache{
		chunkBytes: d.ChunkBytes(),
		capacity:   setup.CacheBytes / d.ChunkBytes(),
		slotCount:  setup.CacheSlots,
		preemption: setup.Preemption,
		grid:       d.ChunkGrid().Counts(),
		bits:       make([]int, len(d.Shape)),
		slots:      map[int64]*entry{},
		scans:      scans,
		evicted:    evicted,
	}
	c.root.prev = &c.root
	c.root.next = &c.root
	return c
}

// SlotsFor returns a number of hash slots, at least atLeast, with which a cache of the given number of chunks
// has few collisions or none. It is a prime: 100 for each chunk, or else one for every hash value.
func SlotsFor(d storage.Dataset, chunks, atLeast int64) int64 {
	hashes := 1.0
	for a, n := range d.ChunkGrid().Counts() {
		if a > 0 {
			n = 1 << hashBits(n)
		}
		hashes *= float64(n)
	}
	affordable := max(4<<20, 2*float64(chunks))
	slots := int64(min(hashes, 100*float64(chunks), affordable))
	if slots <= atLeast {
		return atLeast
	}
	for !big.NewInt(slots).ProbablyPrime(0) {
		slots++
	}
	return slots
}

// hashBits returns the bits that an axis with the given number of chunks takes in the hash.
func hashBits(chunks int64) int { return bits.Len64(uint64(max(chunks, 1) - 1)) }

// slotOf packs the chunk's coordinates into one integer, modulo the number of slots.
func (c *cache) slotOf(place []int64) int64 {
	var hash uint64
	for a, coordinate := range place {
		hash = hash<<c.bits[a] ^ uint64(coordinate)
	}
	return int64(hash % uint64(c.slotCount))
}

// hit returns the chunk's entry, if it has one. A hit moves it only one place towards the
// tail, so the list is far closer to first-in, first-out than to least recently used.
func (c *cache) hit(chunk, slot int64) *entry {
	e := c.slots[slot]
	if e == nil || e.chunk != chunk {
		return nil
	}
	c.reach = max(c.reach, c.entered-e.serial)
	if next := e.next; next != &c.root {
		e.unlink()
		e.linkAfter(next)
	}
	return e
}

// admit puts a chunk into the cache, whose capacity must not be 0.
func (c *cache) admit(chunk, slot, validBytes int64) *entry {
	if holder := c.slots[slot]; holder != nil {
		c.evict(holder)
	}
	if int64(len(c.slots)) >= c.capacity {
		c.evict(c.victim())
	}
	e := &entry{
		chunk:      chunk,
		slot:       slot,
		validBytes: validBytes,
		unread:     c.chunkBytes,
		unwritten:  c.chunkBytes,
		serial:     c.entered,
	}
	c.slots[slot] = e
	c.entered++
	e.linkAfter(c.root.prev)
	return e
}

// victim returns the entry to preempt: the first that was read or written completely, within the oldest share w0
// of the list, or else the oldest.
func (c *cache) victim() *entry {
	e := c.root.next
	for range int(float64(len(c.slots))*c.preemption) + 1 {
		if e == &c.root {
			break
		}
		*c.scans++
		if c.finished(e) {
			return e
		}
		e = e.next
	}
	return c.root.next
}

// finished reports whether a chunk was read or written completely, and neither in part.
func (c *cache) finished(e *entry) bool {
	if e.unread == 0 {
		return e.unwritten == 0 || e.unwritten == c.chunkBytes
	}
	return e.unwritten == 0 && e.unread == c.chunkBytes
}

func (c *cache) evict(e *entry) {
	e.unlink()
	if c.slots[e.slot] == e {
		delete(c.slots, e.slot)
	}
	c.evicted(e)
}

func (c *cache) empty() {
	for c.root.next != &c.root {
		c.evict(c.root.next)
	}
}

// rehash moves the chunks to their slots after the dataset has grown. Where two meet, the
// later in the list stays.
func (c *cache) rehash() {
	clear(c.slots)
	place := make([]int64, len(c.grid))
	for e := c.root.next; e != &c.root; e = e.next {
		rest := e.chunk
		for a, chunks := range slices.Backward(c.grid) {
			place[a] = rest % chunks
			rest /= chunks
		}
		e.slot = c.slotOf(place)
		if holder := c.slots[e.slot]; holder != nil {
			c.evict(holder)
		}
		c.slots[e.slot] = e
	}
}

func (e *entry) unlink() {
	e.prev.next = e.next
	e.next.prev = e.prev
}

func (e *entry) linkAfter(prev *entry) {
	e.prev = prev
	e.next = prev.next
	e.prev.next = e
	e.next.prev = e
}
