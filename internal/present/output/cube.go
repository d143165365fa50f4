package output

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/cube"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

var cubeMetrics = []cube.Metric{
	{Name: "time", Title: "Time", Unit: "sec", Description: "Wall time, summed over the repeats"},
	{
		Name: "visits", Title: "Visits", Unit: "occ", Description: "Times entered",
		Aggregation: cube.Exclusive, Integer: true,
	},
	counter("bytes_read", "Bytes read", "bytes", "Bytes that the pattern asked for"),
	counter("bytes_written", "Bytes written", "bytes", "Bytes that the pattern gave"),
	counter("kernel_read_calls", "Kernel read calls", "occ", "Read system calls"),
	counter("kernel_read_bytes", "Kernel bytes read", "bytes", "Bytes that read system calls returned"),
	counter("kernel_write_calls", "Kernel write calls", "occ", "Write system calls"),
	counter("kernel_written_bytes", "Kernel bytes written", "bytes", "Bytes that write system calls took"),
	{
		Name: "min_latency", Title: "Minimum latency", Unit: "sec", Description: "The fastest transfer",
		Aggregation: cube.Minimum,
	},
	{
		Name: "max_latency", Title: "Maximum latency", Unit: "sec", Description: "The slowest transfer",
		Aggregation: cube.Maximum,
	},
}

// counter returns a metric that counts in whole numbers.
func counter(name, title, unit, description string) cube.Metric {
	return cube.Metric{Name: name, Title: title, Unit: unit, Description: description, Integer: true}
}

// derivedMetrics give the bandwidth. They need a wall time, because readers sum "time" over the locations, and
// dividing by that would give a rate per worker.
var derivedMetrics = []cube.Metric{
	{
		Name: "wall_time", Title: "Wall time", Unit: "sec", Aggregation: cube.Maximum,
		Description: "The slowest location's time, callees included",
	},
	{
		Name: "bandwidth", Title: "Bandwidth", Unit: "MiB/s", Description: "Bytes of all locations over the wall time",
		Formula: "(metric::bytes_read() + metric::bytes_written()) / 1048576 / metric::wall_time()",
	},
}

// The metrics that count an operation's calls and its bytes, where there are any.
var (
	callMetrics = map[string]string{
		record.KernelRead:  "kernel_read_calls",
		record.KernelWrite: "kernel_write_calls",
	}
	byteMetrics = map[string]string{
		record.Read:        "bytes_read",
		record.Write:       "bytes_written",
		record.KernelRead:  "kernel_read_bytes",
		record.KernelWrite: "kernel_written_bytes",
	}
)

func writeCube(w io.Writer, rec *record.Record, o Options) error {
	return cubeReport(rec.Joined(), o.CubeDerived).Write(w)
}

// cubeReport returns the profile of a record, with derivedMetrics if derived is set.
func cubeReport(rec *record.Record, derived bool) *cube.Report {
	env := rec.Environment
	nodes := systemTree(rec)
	p := newProfile(nodes)
	root := &cube.Call{Name: cmp.Or(rec.Command, "h5gauge"), Callees: commandOf(rec).cube(rec, p)}
	p.include(root)
	metrics := cubeMetrics
	if derived {
		p.addWallTime(root)
		metrics = slices.Concat(cubeMetrics, derivedMetrics)
	}
	return &cube.Report{
		Attributes: map[string]string{
			"Creator":     "h5gauge " + env.H5gauge,
			"Command":     rec.CommandLine,
			"Started":     rec.Started,
			"HDF5":        env.HDF5,
			"Kernel":      env.Kernel,
			"File system": env.FileSystem,
			"Folder":      env.Dir,
		},
		Metrics: metrics,
		Root:    root,
		Machine: env.Host,
		Nodes:   nodes,
	}
}

// measuredCalls returns the Cube tree of the cases, their phases and their scopes.
func measuredCalls(rec *record.Record, p profile) (calls []*cube.Call) {
	caseNames := uniqueNames{}
	for i, name := range rec.Names() {
		c := &rec.Cases[i]
		call := &cube.Call{Name: caseNames.take(name)}
		phaseNames := uniqueNames{}
		for index := 0; c.Phase(index) != nil; index++ {
			phase := c.Phase(index)
			call.Callees = append(call.Callees, p.phase(phaseNames.take(phase.Op), phase))
		}
		if len(call.Callees) > 0 {
			calls = append(calls, call)
		}
	}
	return calls
}

// uniqueNames numbers a name from its second use on.
type uniqueNames map[string]int

func (u uniqueNames) take(name string) string {
	u[name]++
	if u[name] == 1 {
		return name
	}
	return u.take(name + " " + strconv.Itoa(u[name]))
}

// systemTree groups the ranks by host.
func systemTree(rec *record.Record) []cube.Node {
	hosts := rec.Hosts
	if len(hosts) == 0 {
		hosts = []string{rec.Environment.Host}
	}
	var nodes []cube.Node
	index := map[string]int{}
	for rank, name := range hosts {
		name = cmp.Or(strings.TrimSpace(name), "unknown")
		if _, ok := index[name]; !ok {
			index[name] = len(nodes)
			nodes = append(nodes, cube.Node{Name: name})
		}
		node := &nodes[index[name]]
		node.Processes = append(node.Processes, cube.Process{Name: fmt.Sprintf("rank %d", rank), Rank: rank})
	}
	return nodes
}

// A profile fills in the call tree. Locations are grouped by host, so they need not be in rank order.
type profile struct {
	location map[int]int // by rank
}

func newProfile(nodes []cube.Node) profile {
	location := map[int]int{}
	next := 0
	for _, node := range nodes {
		for _, process := range node.Processes {
			location[process.Rank] = next
			next++
		}
	}
	return profile{location}
}

// row returns a call's values of a metric by location. If the call has none yet, they are made and set to initial.
func (p profile) row(c *cube.Call, metric string, initial float64) []float64 {
	if c.Values == nil {
		c.Values = map[string][]float64{}
	}
	if c.Values[metric] == nil {
		c.Values[metric] = slices.Repeat([]float64{initial}, len(p.location))
	}
	return c.Values[metric]
}

// A scopeTree has the calls of one phase by their scope's path, and the phase itself at ".".
type scopeTree map[string]*cube.Call

// at returns the call of a scope. It makes that call and those around it if they are new.
func (t scopeTree) at(scope string) *cube.Call {
	if t[scope] == nil {
		t[scope] = &cube.Call{Name: path.Base(scope)}
		parent := t.at(path.Dir(scope))
		parent.Callees = append(parent.Callees, t[scope])
	}
	return t[scope]
}

// phase returns the call of a phase, with its scopes as callees.
func (p profile) phase(name string, phase *record.Phase) *cube.Call {
	tree := scopeTree{".": {Name: name}}
	for _, o := range phase.Observations {
		p.observe(tree, o)
	}
	return tree["."]
}

// observe adds an observation to the calls of its phase, at its worker's location.
func (p profile) observe(tree scopeTree, o record.Observation) {
	where := p.location[o.Worker]
	add := func(scope, metric string, value float64) {
		p.row(tree.at(scope), metric, 0)[where] += value
	}
	add(".", "time", o.Seconds)
	add(".", "visits", 1)
	add(".", "kernel_read_calls", float64(o.OS.ReadCalls))
	add(".", "kernel_read_bytes", float64(o.OS.ReadBytes))
	add(".", "kernel_write_calls", float64(o.OS.WriteCalls))
	add(".", "kernel_written_bytes", float64(o.OS.WrittenBytes))
	for _, s := range o.Scopes {
		add(s.Path, "time", s.Seconds)
		add(s.Path, "visits", float64(s.Visits))
		for _, op := range s.Operations {
			if metric, ok := callMetrics[op.Name]; ok {
				add(s.Path, metric, float64(op.Calls))
			}
			if metric, ok := byteMetrics[op.Name]; ok {
				add(s.Path, metric, float64(op.Bytes))
			}
		}
	}
	if o.Transfers > 0 {
		transfer := tree.at(record.ScopeTransfer)
		fastest := p.row(transfer, "min_latency", math.Inf(1))
		fastest[where] = min(fastest[where], o.LatencyMin)
		slowest := p.row(transfer, "max_latency", math.Inf(-1))
		slowest[where] = max(slowest[where], o.LatencyMax)
	}
}

// include gives each call that has no value of its own for an inclusive metric the sum of its callees'.
func (p profile) include(c *cube.Call) {
	for _, callee := range c.Callees {
		p.include(callee)
	}
	for _, m := range cubeMetrics {
		if m.Aggregation != cube.Inclusive || c.Values[m.Name] != nil {
			continue
		}
		for _, callee := range c.Callees {
			for where, value := range callee.Values[m.Name] {
				p.row(c, m.Name, 0)[where] += value
			}
		}
	}
}

// addWallTime gives a call and all under it their time as the metric wall_time.
func (p profile) addWallTime(c *cube.Call) {
	copy(p.row(c, "wall_time", 0), c.Values["time"])
	for _, callee := range c.Callees {
		p.addWallTime(callee)
	}
}

// tracedCalls returns the Cube tree of a trace: a call for each dataset, and one for the time that belongs to none.
// The locations are the processes.
func tracedCalls(rec *record.Record, p profile) (calls []*cube.Call) {
	t := rec.Trace()
	names := uniqueNames{}
	others := &cube.Call{Name: names.take("other calls")}
	rest := p.row(others, "time", 0)
	for i, process := range t.Processes {
		rest[p.location[i]] = process.CallSeconds
	}
	for i := range t.Datasets {
		call := &cube.Call{Name: names.take(trace.Name(t, &t.Datasets[i]))}
		for _, s := range t.Datasets[i].Sequences {
			where := p.location[s.Process]
			p.row(call, "time", 0)[where] += s.Seconds
			p.row(call, "visits", 0)[where] += float64(s.Transfers)
			p.row(call, "bytes_read", 0)[where] += float64(s.Bytes - s.BytesWritten)
			p.row(call, "bytes_written", 0)[where] += float64(s.BytesWritten)
			rest[where] = max(rest[where]-s.Seconds, 0)
		}
		calls = append(calls, call)
	}
	return slices.Concat(calls, []*cube.Call{others})
}
