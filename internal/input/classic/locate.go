package classic

import (
	"cmp"
	"io"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

// A Variable reads the values of one variable. Several goroutines may use it at once.
type Variable struct {
	Name  string
	Path  string // of its dataset in the Structure
	Type  storage.Type
	Shape []int64 // the caller must not change it

	file     io.ReaderAt
	begin    int64
	bytes    int64 // of all its values, or of one record's, without padding
	isRecord bool  // its first dimension is the unlimited one

	recordBytes int64       // from one record to the next
	neighbours  []*Variable // all the record variables, in the order in which a record has them
}

// maxBytes is more than any file holds, and leaves room to add two sizes.
const maxBytes = 1 << 61

// locate finds where the values of each variable lie. It refuses a file that does not hold them all, each in a place
// of its own.
func (f *File) locate(h *header) error {
	unlimited := -1
	for id, d := range h.Dimensions {
		if d.Unlimited && unlimited >= 0 {
			return damaged("both %q and %q are unlimited", h.Dimensions[unlimited].Name, d.Name)
		}
		if d.Unlimited {
			unlimited = id
		}
	}
	var fixed, record []*Variable
	for i := range h.Variables {
		v, err := f.newVariable(h, i)
		if err != nil {
			return err
		}
		f.variables = append(f.variables, v)
		if v.isRecord {
			record = append(record, v)
		} else {
			fixed = append(fixed, v)
		}
	}
	f.end = h.bytes
	if err := f.place(fixed); err != nil {
		return err
	}
	records := max(h.records, 0)
	if len(record) > 0 {
		var err error
		records, err = f.placeRecords(record, h.records)
		if err != nil {
			return err
		}
	}
	if unlimited >= 0 {
		f.model.Dimensions[unlimited].Length = records
	}
	return nil
}

func (f *File) newVariable(h *header, index int) (*Variable, error) {
	about := &h.Variables[index]
	v := &Variable{Name: about.Name, Type: about.Type, file: f.file, begin: h.begins[index], bytes: about.Type.Size}
	for a, id := range about.Dimensions {
		d := h.Dimensions[id]
		v.Shape = append(v.Shape, d.Length)
		switch {
		case d.Unlimited && a > 0:
			return nil, damaged("the unlimited dimension is not the first of %q", v.Name)
		case d.Unlimited:
			v.isRecord = true
		case d.Length > maxBytes/v.bytes:
			return nil, damaged("%q is larger than any file", v.Name)
		default:
			v.bytes *= d.Length
		}
	}
	if v.begin > maxBytes {
		return nil, damaged("%q begins past the end of any file", v.Name)
	}
	return v, nil
}

// place sorts variables by where they begin, checks that each lies between f.end and the end of the file, and moves
// f.end past them. Of a record variable it takes the first record. The file may lack its last padding.
func (f *File) place(variables []*Variable) error {
	slices.SortStableFunc(variables, func(a, b *Variable) int { return cmp.Compare(a.begin, b.begin) })
	for _, v := range variables {
		if v.begin < f.end {
			return damaged("the values of %q overlap the header or another variable", v.Name)
		}
		if v.begin+v.bytes > f.size {
			return truncated("it has %s bytes, and the values of %q reach to byte %s",
				units.Count(f.size), v.Name, units.Count(v.begin+v.bytes))
		}
		f.end = v.begin + padded(v.bytes)
	}
	return nil
}

// placeRecords is place for the record variables. It gives them their number of records, and returns that.
func (f *File) placeRecords(variables []*Variable, claimed int64) (records int64, err error) {
	if claimed == 0 || claimed == streaming && f.size <= max(variables[0].begin, f.end) {
		return 0, nil
	}
	if err := f.place(variables); err != nil {
		return 0, err
	}
	var recordBytes int64
	for _, v := range variables {
		recordBytes += padded(v.bytes)
	}
	if len(variables) == 1 { // The records of a lone variable have no padding.
		recordBytes = variables[0].bytes
	}
	first := variables[0]
	last := variables[len(variables)-1]
	firstEnd := last.begin + last.bytes
	held := 1 + (f.size-firstEnd)/recordBytes
	records = claimed
	if claimed == streaming {
		records = held
	}
	switch {
	case records > 1 && firstEnd > first.begin+recordBytes:
		return 0, damaged("the values of %q overlap the next record", last.Name)
	case records > held:
		return 0, truncated("it holds %s of its %s", units.Count(held), units.Plural(records, "record"))
	}
	f.end = padded(firstEnd + (records-1)*recordBytes)
	if claimed == streaming && f.size > f.end {
		return 0, truncated("it ends in the middle of record %s", units.Count(records+1))
	}
	for _, v := range variables {
		v.Shape[0] = records
		v.recordBytes = recordBytes
		v.neighbours = variables
	}
	return records, nil
}
