package codec

import (
	"bytes"
	"encoding/binary"
	"math"
	"slices"

	"github.com/klauspost/compress/flate"
)

// deflatePlane continues a stream as deflateWithISAL does. A Deflater with shortcuts does not search a plane that is
// noise, or that repeats one byte. The lowest and the highest bytes of measured numbers are often such planes.
func (c *Coder) deflatePlane(out, in []byte, number int, last bool) int {
	plane := in[1:]
	if c.choice.shortcuts && len(plane) >= minPlaneBytes {
		switch {
		case bytes.HasPrefix(plane, plane[1:]):
			return c.deflateConstant(out, plane, last)
		case isNoise(plane):
			return store(out, plane, last)
		case number < c.choice.unsearched:
			return c.deflateUnsearched(out, plane, last)
		}
	}
	return c.deflateWithISAL(out, in, c.choice.isalLevel, last)
}

// deflateUnsearched writes a plane with Huffman codes and no matches. It returns 0 if the blocks do not fit.
func (c *Coder) deflateUnsearched(out, plane []byte, last bool) int {
	if c.huffman == nil {
		c.huffman, _ = flate.NewWriter(nil, flate.HuffmanOnly) // The level is valid.
	}
	blocks := bytes.NewBuffer(out[:0:len(out)]) // It leaves out only if it outgrows it.
	c.huffman.Reset(blocks)
	end := c.huffman.Flush
	if last {
		end = c.huffman.Close
	}
	if _, err := c.huffman.Write(plane); err != nil || end() != nil || blocks.Cap() != len(out) {
		return 0
	}
	return blocks.Len()
}

// isNoise reports whether a plane's byte values are so even that Huffman codes would save less than about 1%. It counts
// short runs from all over the plane, and cannot see repeated strings.
func isNoise(plane []byte) bool {
	const (
		runs     = 128
		runBytes = 16
		counted  = runs * runBytes
		// Pearson's chi-square is 255 for even values. Each 1% that codes would save adds about a ninth of the count.
		maxChiSquare = 255 + counted/9
	)
	if len(plane) < counted {
		return false
	}
	var counts [256]int32
	for i := range runs {
		for _, value := range plane[i*len(plane)/runs:][:runBytes] {
			counts[value]++
		}
	}
	squares := 0
	for _, count := range counts {
		squares += int(count * count)
	}
	return squares*len(counts)/counted-counted <= maxChiSquare
}

// store writes data as deflate's stored blocks. It returns their size, or 0 if they do not fit.
func store(out, data []byte, last bool) (used int) {
	const headerBytes = 5
	for len(data) > 0 {
		n := min(len(data), math.MaxUint16)
		if used+headerBytes+n > len(out) {
			return 0
		}
		out[used] = 0
		if last && n == len(data) {
			out[used] = 1
		}
		binary.LittleEndian.PutUint16(out[used+1:], uint16(n))
		binary.LittleEndian.PutUint16(out[used+3:], ^uint16(n))
		used += headerBytes + copy(out[used+headerBytes:], data[:n])
		data = data[n:]
	}
	return used
}

// A constantPlane is all that the blocks for a plane of one value depend on.
type constantPlane struct {
	value byte
	bytes int
	last  bool
}

const (
	// The lower levels encode a run as matches at a distance of one byte, which decode several times as slowly.
	constantISALLevel = 3
	maxConstantPlanes = 16
)

// deflateConstant writes the blocks for a plane of one value, and keeps them for the next such plane. It returns 0 if
// they do not fit.
func (c *Coder) deflateConstant(out, plane []byte, last bool) int {
	key := constantPlane{plane[0], len(plane), last}
	if blocks, ok := c.constants[key]; ok {
		if len(blocks) > len(out) {
			return 0
		}
		return copy(out, blocks)
	}
	first := store(out, plane[:1], false) // the history, so that the blocks do not depend on the plane before
	if first == 0 {
		return 0
	}
	rest := c.deflateWithISAL(out[first:], plane, constantISALLevel, last)
	if rest == 0 {
		return 0
	}
	if c.constants == nil || len(c.constants) == maxConstantPlanes {
		c.constants = map[constantPlane][]byte{}
	}
	c.constants[key] = slices.Clone(out[:first+rest])
	return first + rest
}
