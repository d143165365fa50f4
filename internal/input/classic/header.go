package classic

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// A header is what a file says of itself. Its unlimited dimension has no length yet.
type header struct {
	h5.NetCDF
	variant Variant
	records int64   // or streaming
	begins  []int64 // where the values of each variable begin
	bytes   int64
}

// streaming stands for the number of records in a file whose writer could not go back to write it down.
const streaming = -1

// The tags of the header's lists.
const (
	dimensionTag = 10
	variableTag  = 11
	attributeTag = 12
)

const (
	// maxHeaderBytes keeps a damaged count in a large file from taking the machine's memory.
	maxHeaderBytes = 256 * units.MiB
	maxNameBytes   = 256  // NC_MAX_NAME
	maxDimensions  = 1024 // of a variable; NC_MAX_VAR_DIMS
)

// A parser reads a header from its start. It keeps the first failure, after which it returns zeros.
type parser struct {
	header
	from      *bufio.Reader
	fileBytes int64
	err       error
}

func readHeader(file io.Reader, fileBytes int64) (*header, error) {
	p := &parser{from: bufio.NewReader(file), fileBytes: fileBytes}
	magic, isNetCDF := bytes.CutPrefix(p.take(4, 1), []byte("CDF"))
	if !isNetCDF || variantNames[Variant(magic[0])] == "" {
		return nil, cmp.Or(p.err, errors.New("this is not a netCDF-3 file"))
	}
	p.variant = Variant(magic[0])
	p.readRecords()
	p.list(dimensionTag, "dimension", func(name string) {
		length := p.count()
		p.Dimensions = append(p.Dimensions, h5.NetCDFDimension{Name: name, Length: length, Unlimited: length == 0})
	})
	p.Attributes = p.attributes()
	p.list(variableTag, "variable", p.readVariable)
	return &p.header, p.err
}

func (p *parser) fail(err error) { p.err = cmp.Or(p.err, err) }

// holds reports whether the header can go on for count items of a size, and fails if it cannot.
func (p *parser) holds(count, size int64) bool {
	switch {
	case count > (p.fileBytes-p.bytes)/size:
		p.fail(fmt.Errorf("%w, or its netCDF-3 header is damaged: the header reaches past the end of the file",
			h5.ErrTruncated))
	case count > (maxHeaderBytes-p.bytes)/size:
		p.fail(damaged("it claims more than %s, which is the limit", units.Bytes(maxHeaderBytes)))
	}
	return p.err == nil
}

// take returns the next count items of a size, and skips their padding.
func (p *parser) take(count, size int64) []byte {
	if !p.holds(count, size) {
		return nil
	}
	taken := make([]byte, padded(count*size))
	p.bytes += int64(len(taken))
	if _, err := io.ReadFull(p.from, taken); err != nil {
		p.fail(readFailure(err))
		return nil
	}
	return taken[:count*size]
}

// readFailure returns the error for a read of bytes that the file must have.
func readFailure(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return h5.ErrTruncated
	}
	if failure, ok := errors.AsType[*os.PathError](err); ok {
		return failure.Err
	}
	return err
}

// padded rounds a size up to the four bytes to which the format aligns its items.
func padded(bytes int64) int64 { return (bytes + 3) &^ 3 }

// number reads four bytes as an unsigned number, or eight as a signed one.
func (p *parser) number(wide bool) int64 {
	if !wide {
		if word := p.take(1, 4); word != nil {
			return int64(binary.BigEndian.Uint32(word))
		}
	} else if word := p.take(1, 8); word != nil {
		return int64(binary.BigEndian.Uint64(word))
	}
	return 0
}

func (p *parser) nonNegative(wide bool) int64 {
	n := p.number(wide)
	if n < 0 {
		p.fail(damaged("the number that ends at byte %d is negative", p.bytes))
		return 0
	}
	return n
}

// count reads a length, a count or an index, which only CDF-5 stores in eight bytes.
func (p *parser) count() int64 { return p.nonNegative(p.variant == Data64) }

func (p *parser) readRecords() {
	p.records = p.number(p.variant == Data64)
	if p.variant != Data64 && p.records == 1<<32-1 {
		p.records = streaming
	}
	if p.records < streaming {
		p.fail(damaged("the number of records is negative"))
	}
}

// list reads a list of named items. It calls item to read what follows each name.
func (p *parser) list(tag int64, kind string, item func(name string)) {
	const leastItemBytes = 12
	found := p.number(false)
	count := p.count()
	if count > 0 && found != tag {
		p.fail(damaged("there is no list of %ss before byte %d", kind, p.bytes))
	}
	if !p.holds(count, leastItemBytes) {
		return
	}
	seen := map[string]bool{}
	for range count {
		name := p.name()
		if seen[name] {
			p.fail(damaged("two %ss are called %q", kind, name))
		}
		if p.err != nil {
			return
		}
		seen[name] = true
		item(name)
	}
}

func (p *parser) name() string {
	length := p.count()
	if length > maxNameBytes {
		p.fail(damaged("the name at byte %d claims %d bytes, and netCDF allows %d", p.bytes, length, maxNameBytes))
	}
	name, _, _ := bytes.Cut(p.take(length, 1), []byte{0}) // Some writers count a closing NUL, which netCDF-C drops.
	if len(name) == 0 {
		p.fail(damaged("the name that ends at byte %d is empty", p.bytes))
	}
	return string(name)
}

func (p *parser) elementType(owner string) storage.Type {
	number := p.number(false)
	t, known := types[number]
	if !known {
		p.fail(damaged("%q has the unknown type %d", owner, number))
		return h5.NetCDFChar
	}
	return t
}

func (p *parser) attributes() (attributes []h5.NetCDFAttribute) {
	p.list(attributeTag, "attribute", func(name string) {
		t := p.elementType(name)
		values := p.take(p.count(), t.Size)
		toNative(values, t.Size)
		attributes = append(attributes, h5.NetCDFAttribute{Name: name, Type: t, Values: values})
	})
	return attributes
}

func (p *parser) readVariable(name string) {
	v := h5.NetCDFVariable{Name: name}
	rank := p.count()
	if rank > maxDimensions {
		p.fail(damaged("%q claims %d dimensions", name, rank))
		return
	}
	for range rank {
		id := p.count()
		if id >= int64(len(p.Dimensions)) {
			p.fail(damaged("%q has a dimension that the file lacks", name))
		}
		v.Dimensions = append(v.Dimensions, int(id))
	}
	v.Attributes = p.attributes()
	v.Type = p.elementType(name)
	p.number(p.variant == Data64) // The stored size, vsize, is wrong from 4 GiB up, so the shape gives the size.
	p.begins = append(p.begins, p.nonNegative(p.variant != Classic))
	p.Variables = append(p.Variables, v)
}
