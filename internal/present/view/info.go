package view

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// Capabilities returns what the info command prints.
func Capabilities(c targets.Capabilities) doc.Document {
	var d doc.Document
	usable := slices.DeleteFunc(slices.Clone(c.Backends), func(a targets.Availability) bool { return !a.Available })
	d.Addf(doc.Finding, "This build uses HDF5 %s, and can measure %d of its %s here.",
		c.Environment.HDF5, len(usable), units.Plural(len(c.Backends), "back end"))
	for _, fact := range c.Environment.Facts() {
		d.Addf(doc.Text, "%-13s %s", fact[0], fact[1])
	}
	d.Addf(doc.Text, "%-13s %s", "Free space", units.Bytes(c.FreeBytes))
	d.Addf(doc.Text, "%-13s %.2f over the last minute", "Load average", c.Environment.Load)
	d.Add(doc.Heading, "Back ends (for --backend)")
	listAvailable(&d, c.Backends)
	d.Add(doc.Heading, "Filters (for --filter)")
	listAvailable(&d, c.Filters)
	return d
}

// listAvailable adds one line for all that is available, and one for each reason why something is not.
func listAvailable(d *doc.Document, all []targets.Availability) {
	var reasons []string
	names := map[string][]string{}
	for _, a := range all {
		if !a.Available && names[a.Reason] == nil {
			reasons = append(reasons, a.Reason)
		}
		names[a.Reason] = append(names[a.Reason], a.Name)
	}
	d.Add(doc.Item, "available: "+strings.Join(names[""], ", "))
	for _, reason := range reasons {
		d.Addf(doc.Item, "not available: %s (%s)", strings.Join(names[reason], ", "), reason)
	}
}
