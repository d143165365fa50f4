package resultfile

import (
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// fromFormat2 drops the text copy of the settings, and fills in what the releases of format 2 left unsaid.
func fromFormat2(c *contents) error {
	delete(c.Tables, "settings")
	notePrintingFlags(c)
	if c.firstText(attributes, "arguments") == "" && c.firstText(c.command(), "program") != "" {
		c.put(attributes, "arguments", []string{"unasked"})
	}
	if c.Tables["subject"].rows() != 1 || c.firstText("subject", "shape") == "" {
		return nil
	}
	if c.firstText("subject", "type_name") == "" {
		c.put("subject", "type_name", []string{c.firstText("subject", "type")})
	}
	if c.firstText("subject", "library") == "" {
		assumeHDF5(c)
		recreateAdvisedFilters(c)
	}
	return nil
}

// notePrintingFlags turns the flags for printing, which only format 1 saved, into a note.
func notePrintingFlags(c *contents) {
	var flags []string
	for _, p := range sortedPairs(c.takeSettings("format1_settings")) {
		flags = append(flags, strings.TrimSuffix("--"+p.Name+"="+p.Value, "=true"))
	}
	if len(flags) > 0 {
		c.appendText("notes", "This result was first printed with "+strings.Join(flags, " ")+".")
	}
}

// assumeHDF5 records what a release that saved no library took for granted: the user's program has
// the same libhdf5, and gets the subject's cache on any layout.
func assumeHDF5(c *contents) {
	c.put("subject", "library", []string{"hdf5"})
	c.put("subject", "library_versions", []string{c.firstText(attributes, "environment/hdf5")})
	rows := c.Tables["candidates"].rows()
	if rows == 0 || c.Tables["candidates"]["default_cache"] != nil {
		return
	}
	isDefault := slices.Repeat([]int64{1}, rows)
	for _, column := range []string{"cache_bytes", "cache_slots"} {
		subject, _ := c.Tables["subject"][column].([]int64)
		candidates, _ := c.Tables["candidates"][column].([]int64)
		for row, value := range candidates {
			if !slices.Contains(subject, value) {
				isDefault[row] = 0
			}
		}
	}
	c.put("candidates", "default_cache", isDefault)
}

// recreateAdvisedFilters mends the advice of those releases, which repeated the filter values stored in
// the user's file. Such values do not create another dataset, and a lossy filter would round the data again.
// Where they cannot be turned into creation values, the layout is no longer advice, and a warning says why.
func recreateAdvisedFilters(c *contents) {
	stored := c.firstText("subject", "filters")
	filters, err := storage.ParseFilters(stored)
	if err != nil || c.firstText("subject", "file") == "" {
		return
	}
	for i := range filters {
		filters[i].Stored = true
	}
	filters, _, err = storage.Recreate(filters)
	roles := c.texts("candidates", "role")
	pipelines := c.texts("candidates", "filters")
	for row, role := range roles[:min(len(roles), len(pipelines))] {
		switch {
		case !strings.HasPrefix(role, "rechunk") || pipelines[row] != stored:
		case err == nil:
			pipelines[row] = storage.FormatFilters(filters)
		default:
			roles[row] = "runner-up"
			c.appendText("warnings", "the layout that this result advised cannot be written: "+err.Error())
		}
	}
}
