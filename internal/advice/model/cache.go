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
	bits                 []int   // that each axis takes in the hash

	slots      map[int64]*entry
	head, tail *entry
	entered    int64
	reach      int64    // the most chunks that entered between a chunk's own entry and a hit on it
	scans      *float64 // counts the entries examined for preemption
	evicted    func(*entry)
}

func newCache(setup Setup, scans *float64, evicted func(*entry)) *cache {
	d := setup.Dataset
	return &cache{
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
}

// SlotsFor returns a number of hash slots with which a cache of so many chunks has few
// collisions or none: a prime, 100 for each chunk or else one for every hash value.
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

// hashBits returns the bits that an axis of so many chunks takes.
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
	if next := e.next; next != nil {
		c.unlink(e)
		c.linkAfter(next, e)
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
	c.linkAfter(c.tail, e)
	return e
}

// victim is the first chunk that was read or written completely, looking through the share
// w0 of the list, or else the oldest.
func (c *cache) victim() *entry {
	e := c.head
	for range int(float64(len(c.slots))*c.preemption) + 1 {
		if e == nil {
			break
		}
		*c.scans++
		if c.finished(e) {
			return e
		}
		e = e.next
	}
	return c.head
}

// finished reports whether a chunk was read or written completely, and neither in part.
func (c *cache) finished(e *entry) bool {
	if e.unread == 0 {
		return e.unwritten == 0 || e.unwritten == c.chunkBytes
	}
	return e.unwritten == 0 && e.unread == c.chunkBytes
}

func (c *cache) evict(e *entry) {
	c.unlink(e)
	if c.slots[e.slot] == e {
		delete(c.slots, e.slot)
	}
	c.evicted(e)
}

func (c *cache) empty() {
	for c.head != nil {
		c.evict(c.head)
	}
}

// rehash moves the chunks to their slots after the dataset has grown. Where two meet, the
// later in the list stays.
func (c *cache) rehash() {
	clear(c.slots)
	place := make([]int64, len(c.grid))
	for e := c.head; e != nil; e = e.next {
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

func (c *cache) unlink(e *entry) {
	if e.prev != nil {
		e.prev.next = e.next
	} else {
		c.head = e.next
	}
	if e.next != nil {
		e.next.prev = e.prev
	} else {
		c.tail = e.prev
	}
}

func (c *cache) linkAfter(prev, e *entry) {
	e.prev = prev
	e.next = nil
	if prev != nil {
		e.next = prev.next
		prev.next = e
	} else {
		c.head = e
	}
	if e.next != nil {
		e.next.prev = e
	} else {
		c.tail = e
	}
}
