// Package cube writes Cube4 reports (.cubex): values by metric, call path and location, as
// the Cube tools and pycubexr read them.
//
// CubeLib reads only ASCII, so other bytes in any text are percent-encoded, and tabs and
// line breaks become spaces.
package cube

import (
	"archive/tar"
	"encoding/binary"
	"fmt"
	"io"
	"math"
)

// A Report is a profile.
type Report struct {
	Attributes map[string]string
	Metrics    []Metric
	Root       *Call
	Machine    string
	Nodes      []Node // the processes of all nodes, in this order, are the locations
}

// An Aggregation says how a metric's values relate along the call tree.
type Aggregation int

// The aggregations.
const (
	Inclusive Aggregation = iota // a call's value includes those of its callees
	Exclusive                    // a call's value is its own; readers add up the callees
	Minimum                      // readers take the least; +Inf means no sample
	Maximum                      // readers take the greatest; -Inf means no sample
)

// A Metric is one measured quantity.
type Metric struct {
	Name        string // unique, with no comma
	Title       string
	Unit        string
	Description string
	Aggregation Aggregation
	Integer     bool // store whole numbers; not for Minimum and Maximum
	// Formula, in CubePL, derives the metric from others after they are aggregated, and it
	// has no values of its own. pycubexr cannot open a report that has such a metric.
	Formula string
}

// A Call is a node of the call tree.
type Call struct {
	Name string // unique among its siblings
	// Values has a value for each location, by metric name. What is missing is zero, or
	// "no sample" for Minimum and Maximum.
	Values  map[string][]float64
	Callees []*Call
}

// A Node is a host.
type Node struct {
	Name      string // unique
	Processes []Process
}

// A Process is one location.
type Process struct {
	Name string
	Rank int
}

// Write writes the report to w. Readers need the file's name to end in ".cubex".
func (r *Report) Write(w io.Writer) error {
	locations, err := r.check()
	if err != nil {
		return fmt.Errorf("cube: %w", err)
	}
	archive := tar.NewWriter(w)
	preorder := r.Root.preorder(nil)
	index := rowIndex(len(preorder))
	for id, m := range r.Metrics {
		if m.Formula != "" {
			continue
		}
		if err := addMember(archive, fmt.Sprintf("%d.index", id), index); err != nil {
			return err
		}
		data := m.data(m.rows(preorder), locations)
		if err := addMember(archive, fmt.Sprintf("%d.data", id), data); err != nil {
			return err
		}
	}
	// CubeLib loses its place after a member whose size is a multiple of 512. Only this one's can be.
	if err := addMember(archive, "anchor.xml", r.anchor(preorder)); err != nil {
		return err
	}
	return archive.Close()
}

func addMember(archive *tar.Writer, name string, content []byte) error {
	header := tar.Header{Name: name, Mode: 0o644, Size: int64(len(content)), Format: tar.FormatUSTAR}
	if err := archive.WriteHeader(&header); err != nil {
		return err
	}
	_, err := archive.Write(content)
	return err
}

// preorder appends c and all calls below it to calls, each before its callees.
func (c *Call) preorder(calls []*Call) []*Call {
	calls = append(calls, c)
	for _, callee := range c.Callees {
		calls = callee.preorder(calls)
	}
	return calls
}

// rows orders the calls as the metric's data does. For an inclusive metric that is the root
// and then each call's callees, with the callers taken in preorder.
func (m Metric) rows(preorder []*Call) []*Call {
	if m.Aggregation != Inclusive {
		return preorder
	}
	rows := []*Call{preorder[0]}
	for _, c := range preorder {
		rows = append(rows, c.Callees...)
	}
	return rows
}

// rowIndex returns a metric's index file. It lists every row as present, since pycubexr fails on some omitted ones.
func rowIndex(rows int) []byte {
	const (
		littleEndian = "\x01\x00\x00\x00"
		version      = "\x00\x00"
		sparse       = "\x01"
	)
	index := []byte("CUBEX.INDEX" + littleEndian + version + sparse)
	index = binary.LittleEndian.AppendUint32(index, uint32(rows))
	for row := range rows {
		index = binary.LittleEndian.AppendUint32(index, uint32(row))
	}
	return index
}

// data returns a metric's data file, with one value for each row and location.
func (m Metric) data(rows []*Call, locations int) []byte {
	const magic = "CUBEX.DATA"
	data := make([]byte, 0, len(magic)+8*len(rows)*locations)
	data = append(data, magic...)
	var missing float64
	switch m.Aggregation {
	case Minimum:
		missing = math.Inf(1)
	case Maximum:
		missing = math.Inf(-1)
	}
	for _, c := range rows {
		values := c.Values[m.Name]
		for location := range locations {
			value := missing
			if location < len(values) {
				value = values[location]
			}
			finite := min(max(value, -math.MaxFloat64), math.MaxFloat64)
			word := math.Float64bits(finite)
			if m.Integer {
				word = uint64(int64(math.Round(value)))
			}
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	return data
}
