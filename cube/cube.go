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
	add := func(name string, content []byte) {
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content)), Format: tar.FormatUSTAR})
		}
		if err == nil {
			_, err = archive.Write(content)
		}
	}
	preorder := r.Root.preorder(nil)
	index := rowIndex(len(preorder))
	for id, m := range r.Metrics {
		if m.Formula == "" {
			add(fmt.Sprintf("%d.index", id), index)
			add(fmt.Sprintf("%d.data", id), m.data(m.rows(preorder), locations))
		}
	}
	// CubeLib loses its place after a member whose size is a multiple of 512. Only this one's can be.
	add("anchor.xml", r.anchor(preorder))
	if err != nil {
		return err
	}
	return archive.Close()
}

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

// rowIndex lists every row as present, since pycubexr fails on some omitted ones.
func rowIndex(rows int) []byte {
	const littleEndian, version, sparse = "\x01\x00\x00\x00", "\x00\x00", "\x01"
	index := binary.LittleEndian.AppendUint32([]byte("CUBEX.INDEX"+littleEndian+version+sparse), uint32(rows))
	for row := range rows {
		index = binary.LittleEndian.AppendUint32(index, uint32(row))
	}
	return index
}

func (m Metric) data(rows []*Call, locations int) []byte {
	data := append(make([]byte, 0, 10+8*len(rows)*locations), "CUBEX.DATA"...)
	missing := [...]float64{Minimum: math.Inf(1), Maximum: math.Inf(-1)}[m.Aggregation]
	for _, c := range rows {
		values := c.Values[m.Name]
		for location := range locations {
			value := missing
			if location < len(values) {
				value = values[location]
			}
			word := math.Float64bits(min(max(value, -math.MaxFloat64), math.MaxFloat64))
			if m.Integer {
				word = uint64(int64(math.Round(value)))
			}
			data = binary.LittleEndian.AppendUint64(data, word)
		}
	}
	return data
}
