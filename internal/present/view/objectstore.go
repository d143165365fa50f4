package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/record/describe"
)

// An ObjectGroup is the cases of a run on object storage that made the same reads of the same object. The first is
// the ranged GETs, one at a time.
type ObjectGroup struct {
	Cases []*record.Case
	Phase int
}

// ObjectGroups returns the groups whose first case has been measured.
func ObjectGroups(rec *record.Record) (groups []ObjectGroup) {
	var objects [][]*record.Case
	for i := range rec.Cases {
		c := &rec.Cases[i]
		if c.Backend == record.RangedGET && c.Depth == 1 || i == 0 {
			objects = append(objects, nil)
		}
		objects[len(objects)-1] = append(objects[len(objects)-1], c)
	}
	for _, cases := range objects {
		for phase := range cases[0].Phases {
			measured := slices.DeleteFunc(slices.Clone(cases), func(c *record.Case) bool { return c.Phase(phase) == nil })
			if cases[0].Phase(phase) != nil {
				groups = append(groups, ObjectGroup{measured, phase})
			}
		}
	}
	return groups
}

// Title says what was read, and from which layout.
func (g ObjectGroup) Title() string {
	c := g.Cases[0]
	d := datasetOf(c.Shape, c.Type)
	d.Chunk = c.Chunk
	p := c.Phases[g.Phase]
	title := fmt.Sprintf("Reading %s at a time (pattern '%s', in elements), ", sizeInWords(p.BoxBytes), p.Pattern)
	switch {
	case c.Chunk == nil:
		return title + "contiguous"
	case len(c.Filters) > 0:
		return fmt.Sprintf("%schunk %s, %s", title, describe.Chunk(d), c.Filters)
	}
	return title + "chunk " + describe.Chunk(d)
}

// ObjectCaseName says how a case reads.
func ObjectCaseName(c *record.Case) string {
	switch {
	case c.Backend == record.OwnDriver:
		return "HDF5, h5gauge's driver"
	case c.Backend == record.ROS3:
		return "HDF5, ros3"
	case c.Depth > 1:
		return fmt.Sprintf("GET, %d at a time", c.Depth)
	}
	return "GET"
}

func (g ObjectGroup) rates(c *record.Case) []float64 { return c.Phases[g.Phase].Summary().Rates }

func (g ObjectGroup) versusGET(rec *record.Record, c *record.Case) record.Contrast {
	return rec.Contrast(g.rates(c), g.rates(g.Cases[0]))
}

// objectConclusions is conclusions for a run on object storage. It is about the first group.
func objectConclusions(rec *record.Record) (d doc.Document) {
	groups := ObjectGroups(rec)
	if len(groups) == 0 {
		d.Add(doc.Finding, "Nothing was measured.")
		return d
	}
	g := groups[0]
	get := g.Cases[0].Phases[g.Phase]
	var answer []string
	for _, c := range g.Cases {
		if c.Backend == record.OwnDriver {
			answer = append(answer, fmt.Sprintf("HDF5 reads at %s, %s.",
				units.Rate(record.Median(g.rates(c))), gistAfterVerb(g.versusGET(rec, c), "ranged GETs")))
		}
	}
	answer = append(answer, fmt.Sprintf("A request waits %s for its first byte, and GETs of %s reach %s, one at a time.",
		units.Seconds(get.Fetched.FirstByteSeconds), sizeInWords(get.Fetched.Bytes/max(get.Fetched.Requests, 1)),
		units.Rate(movedRate(&get))))
	for _, c := range slices.Backward(g.Cases) {
		if c.Depth > 1 {
			answer = append(answer, fmt.Sprintf("With %d at a time they reach %s, which one HDF5 process cannot, since it waits for each request.",
				c.Depth, units.Rate(movedRate(&c.Phases[g.Phase]))))
			break
		}
	}
	d.Add(doc.Finding, strings.Join(answer, " "))
	for _, c := range g.Cases {
		if c.Backend == record.OwnDriver && g.versusGET(rec, c).Verdict == record.Slower {
			d.Add(doc.Item, openingConclusion(&c.Phases[g.Phase]))
		}
	}
	return d
}

// openingConclusion says how much of a phase through HDF5 goes to its opens, and gives its rate without them.
func openingConclusion(p *record.Phase) string {
	var shares, rates []float64
	for _, o := range p.Observations {
		for _, s := range o.Scopes {
			if s.Path == record.ScopeTransfer {
				shares = append(shares, 1-s.Seconds/o.Seconds)
				rates = append(rates, float64(o.Bytes)/units.MiB/s.Seconds)
			}
		}
	}
	return fmt.Sprintf("HDF5 spends %s of its time on opening the file and the dataset, which the GETs need not do. "+
		"Once they are open, it reads at %s.", percent(record.Median(shares)), units.Rate(record.Median(rates)))
}

// movedRate returns the MiB/s that came from the server, which a filter makes less than the rate of the values.
func movedRate(p *record.Phase) float64 {
	s := p.Summary()
	return record.Median(s.Rates) * float64(p.Fetched.Bytes) / float64(s.Bytes)
}

// objectRun is Run for a run on object storage.
func objectRun(rec *record.Record, o Options) doc.Document {
	d := objectConclusions(rec)
	first := &rec.Cases[0]
	d.Addf(doc.Text, "Dataset of %s in %s on %s, HDF5 %s",
		describe.Array(datasetOf(first.Shape, first.Type), first.Type), rec.Environment.Dir, rec.Environment.Device, rec.Environment.HDF5)
	checked := "checked against what was uploaded"
	if !rec.Method.Verify {
		checked = "not checked"
	}
	d.Addf(doc.Text, "Median of %s; HDF5 is timed from open to close; the data was %s", completedRepeats(rec), checked)
	groups := ObjectGroups(rec)
	var retries int64
	for _, g := range groups {
		retries += addObjectRates(&d, rec, g)
	}
	d.Add(doc.Text, "GET fetches the same bytes as HDF5 does for the values, without the metadata. h5gauge's driver makes a request "+
		"for each read, and ros3 is HDF5's own driver; "+extrapolatedMark+" marks its figures, which are modelled. "+
		statementLegend(rec.Method.Repeats >= record.MinRepeats))
	if retries > 0 {
		d.Addf(doc.Item, "The times include repeating %s that the server throttled or broke off.", units.Plural(retries, "request"))
	}
	addNotes(&d, rec)
	addProblems(&d, rec)
	if len(groups) > 0 && !o.InSuite {
		addNetworkCommand(&d, &groups[0].Cases[0].Phases[groups[0].Phase])
	}
	return d
}

func addObjectRates(d *doc.Document, rec *record.Record, g ObjectGroup) (retries int64) {
	table := d.AddTable(g.Title(), 1, "", "MiB/s", "against GET", "requests", "fetched", "first\nbyte")
	for i, c := range g.Cases {
		f := c.Phases[g.Phase].Fetched
		retries += f.Retries
		versus, mark, firstByte := "", "", units.Seconds(f.FirstByteSeconds)
		if i > 0 {
			versus = pairedCell(g.versusGET(rec, c))
		}
		if c.Backend == record.ROS3 {
			mark, firstByte = extrapolatedMark, "-"
		}
		table.Add(ObjectCaseName(c), units.Grouped(record.Median(g.rates(c))), versus, mark+units.Count(f.Requests), mark+units.Bytes(f.Bytes), firstByte)
	}
	return retries
}

// addNetworkCommand adds the command that prices a file at the latency and the bandwidth of some ranged GETs.
func addNetworkCommand(d *doc.Document, get *record.Phase) {
	f := get.Fetched
	sending := record.Median(get.Summary().Seconds) - float64(f.Requests)*f.FirstByteSeconds
	flags := fmt.Sprintf("--latency %sms", units.Figure(1000*f.FirstByteSeconds))
	if f.Bytes >= f.Requests*units.MiB/2 && sending > 0 { // Smaller answers show only the latency.
		flags += fmt.Sprintf(" --bandwidth %sM", units.Figure(float64(f.Bytes)/units.MiB/sending))
	}
	d.Add(doc.Heading, NextStep)
	d.Add(doc.Text, "To see what a file of yours costs on this server, put its name in place of FILE:")
	d.Add(doc.Code, "h5gauge explain FILE --remote all "+flags)
}
