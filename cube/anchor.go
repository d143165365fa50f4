package cube

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// An anchor builds anchor.xml. CubeLib reads a fixed dialect, in which order matters and
// only attr closes itself, so encoding/xml cannot write it.
type anchor struct{ bytes.Buffer }

// line writes one line, escaping the string arguments.
func (a *anchor) line(format string, args ...any) {
	for i, arg := range args {
		if text, ok := arg.(string); ok {
			args[i] = escape(text)
		}
	}
	fmt.Fprintf(a, format+"\n", args...)
}

var entities = strings.NewReplacer(
	"&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "'", "&apos;",
	"\n", " ", "\r", " ", "\t", " ",
)

// encoded matches what a reader would take for an encoded byte.
var encoded = regexp.MustCompile(`%([0-9A-Fa-f]{2})`)

// escape makes a text safe for CubeLib: XML's entities, spaces for line breaks and tabs, and %XX for other bytes that
// are not printable ASCII.
func escape(text string) string {
	text = encoded.ReplaceAllString(text, "%25$1")
	var ascii strings.Builder
	for _, b := range []byte(entities.Replace(text)) {
		if b < ' ' || b > '~' {
			fmt.Fprintf(&ascii, "%%%02X", b)
		} else {
			ascii.WriteByte(b)
		}
	}
	return ascii.String()
}

// anchor returns anchor.xml, which describes the metrics, the call tree and the system.
func (r *Report) anchor(preorder []*Call) []byte {
	var a anchor
	a.WriteString(xml.Header)
	a.line(`<cube version="4.4">`)
	for _, key := range slices.Sorted(maps.Keys(r.Attributes)) {
		a.line(`<attr key="%s" value="%s"/>`, key, r.Attributes[key])
	}
	a.line(`<metrics>`)
	for id, m := range r.Metrics {
		a.metric(id, m)
	}
	a.line(`</metrics>`)
	a.program(preorder)
	a.system(r)
	a.line(`</cube>`)
	return a.Bytes()
}

// dataType returns Cube's name for the metric's values.
func (m Metric) dataType() string {
	switch {
	case m.Integer:
		return "INT64" // signed, so that differences between reports come out right
	case m.Aggregation == Minimum:
		return "MINDOUBLE"
	case m.Aggregation == Maximum:
		return "MAXDOUBLE"
	}
	return "DOUBLE"
}

// kind returns Cube's name for the way in which the metric adds up.
func (m Metric) kind() string {
	switch {
	case m.Formula != "":
		return "POSTDERIVED"
	case m.Aggregation == Inclusive:
		return "INCLUSIVE"
	}
	return "EXCLUSIVE"
}

func (a *anchor) metric(id int, m Metric) {
	title := cmp.Or(m.Title, m.Name)
	a.line(`<metric id="%d" type="%s"><disp_name>%s</disp_name><uniq_name>%s</uniq_name>`, id, m.kind(), title, m.Name)
	a.line(`<dtype>%s</dtype><uom>%s</uom><url></url><descr>%s</descr>`, m.dataType(), m.Unit, m.Description)
	if m.Formula != "" {
		a.line(`<cubepl>%s</cubepl>`, m.Formula)
	}
	a.line(`</metric>`)
}

func (a *anchor) program(preorder []*Call) {
	a.line(`<program>`)
	regions := map[string]int{}
	for _, c := range preorder {
		if _, ok := regions[c.Name]; !ok {
			regions[c.Name] = len(regions)
			a.line(`<region id="%d" mod="" begin="-1" end="-1"><name>%s</name></region>`, regions[c.Name], c.Name)
		}
	}
	id := 0
	var descend func(*Call)
	descend = func(c *Call) {
		a.line(`<cnode id="%d" calleeId="%d">`, id, regions[c.Name])
		id++
		for _, callee := range c.Callees {
			descend(callee)
		}
		a.line(`</cnode>`)
	}
	descend(preorder[0])
	a.line(`</program>`)
}

func (a *anchor) system(r *Report) {
	a.line(`<system><systemtreenode Id="0"><name>%s</name><class>machine</class>`, cmp.Or(r.Machine, "machine"))
	id := 0
	for n, node := range r.Nodes {
		a.line(`<systemtreenode Id="%d"><name>%s</name><class>node</class>`, n+1, node.Name)
		for _, p := range node.Processes {
			a.line(`<locationgroup Id="%d"><name>%s</name><rank>%d</rank><type>process</type>`, id, p.Name, p.Rank)
			a.line(`<location Id="%d"><name>%s</name><rank>0</rank><type>thread</type></location></locationgroup>`,
				id, p.Name)
			id++
		}
		a.line(`</systemtreenode>`)
	}
	a.line(`</systemtreenode></system>`)
}
