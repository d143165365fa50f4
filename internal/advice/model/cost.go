// Package model predicts what libhdf5 does for a sequence of accesses, by simulating its chunk
// cache and sieve buffer as H5Dchunk.c and H5Dcontig.c implement them. It reads no data.
package model

// A Term is one kind of work.
type Term int

// The terms. Bytes and calls are those at the kernel, metadata included.
const (
	Opens          Term = iota // of the file
	DatasetReopens             // with the file kept open
	Transfers                  // calls of H5Dread or H5Dwrite
	Visits                     // chunks touched, counted again for each transfer
	Runs                       // contiguous copies to or from the caller's buffer
	WantedBytes                // bytes in those copies
	ReadCalls                  // system calls
	ReadBytes                  // bytes in them
	Seeks                      // reads that neither the page cache nor read-ahead can serve
	FreshBytes                 // bytes read for the first time
	WriteCalls                 // system calls
	WrittenBytes               // bytes in them
	Loads                      // whole chunks read
	Stores                     // whole chunks written
	Inflations                 // chunks that pass through the filters on reading
	InflatedBytes              // bytes that come out of them
	Deflations                 // the same on writing
	DeflatedBytes              // bytes that go into them
	InflatedData               // the part of InflatedBytes that is not fill value
	DeflatedData               // and of DeflatedBytes
	Bypasses                   // visits that go around the cache, one call for each run
	Unwritten                  // visits to chunks that were never written
	Scans                      // cache entries examined for preemption
	Chunks                     // different chunks touched
	MetadataCalls              // those of ReadCalls that fetch the header and the chunk index
	MetadataBytes              // bytes in them
	Flushes                    // calls of H5Fflush
	SwappedBytes               // bytes whose order is reversed
	RecordBytes                // of whole elements, where the caller wants one field of each
	MappedIndices              // of elements that are assigned to their chunks one at a time: one for each axis
	ListedBoxes                // boxes that share their transfer with others
	ListPairs                  // pairs of scattered boxes in one selection: each is merged with all before it
	terms
)

// A Cost is an amount of each term.
type Cost [terms]float64

// plus returns c with times the difference between to and from added.
func (c Cost) plus(from, to Cost, times float64) Cost {
	for t := range c {
		c[t] += times * (to[t] - from[t])
	}
	return c
}

// Prices are the seconds that one unit of each term takes.
type Prices [terms]float64

// Typical prices are for a current processor, gzip and a warm page cache. They serve to put causes in order, and
// are never shown as times. Those from Flushes on were taken from h5py's processor time, with HDF5 1.10.8 and
// 1.14.6.
var Typical = Prices{
	Opens:          150e-6,
	DatasetReopens: 20e-6,
	Transfers:      2e-6,
	Visits:         1.5e-6,
	Runs:           10e-9,
	WantedBytes:    0.15e-9,
	ReadCalls:      1e-6,
	ReadBytes:      0.15e-9,
	WriteCalls:     3e-6,
	WrittenBytes:   0.6e-9,
	Inflations:     4e-6,
	InflatedBytes:  3e-9,
	Deflations:     30e-6,
	DeflatedBytes:  20e-9,
	Scans:          3e-9,
	Flushes:        8e-6,
	SwappedBytes:   0.25e-9,
	RecordBytes:    0.05e-9,
	MappedIndices:  28e-9,
	ListedBoxes:    1.5e-6,
	ListPairs:      35e-9,
}

// Seconds returns the time of a cost.
func (p *Prices) Seconds(c Cost) float64 {
	var seconds float64
	for t, price := range p {
		seconds += price * c[t]
	}
	return seconds
}
