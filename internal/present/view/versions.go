package view

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// opensMatter reports whether netCDF reads enough, to open the file, for the report to mention it.
func opensMatter(f record.Prediction) bool {
	return f.OpenBytes > max(f.ReadBytes/20, 64*units.KiB)
}

// ReaderRemarks says what netCDF reads besides a pattern's figures, and under which versions of
// the reader its verdict differs.
func ReaderRemarks(p record.Pattern) []string {
	var remarks []string
	if opensMatter(p.Predicted) {
		remarks = append(remarks, fmt.Sprintf("netCDF reads %s more to open the file: each time the header of every "+
			"variable and, from version 4.9.1, up to 4 MiB from the file's start.", units.Bytes(p.Predicted.OpenBytes)))
	}
	for i, other := range p.OtherVersions {
		text := fmt.Sprintf("With %s it %s; %s. `--library %s` shows that, with a cache of %s and %d slots.",
			other.Versions, versionTraffic(other.Predicted, p.Predicted), versionCause(other),
			other.Library, units.Bytes(other.CacheBytes), other.CacheSlots)
		if i == 0 {
			text = "This holds for " + p.HoldsFor + ". " + text
		}
		remarks = append(remarks, text)
	}
	return remarks
}

// versionTraffic describes what another version reads and writes, and its opens if those differ from the assumed
// version's.
func versionTraffic(f, assumed record.Prediction) string {
	parts := []string{fmt.Sprintf("reads %s in %s", units.Bytes(f.ReadBytes), units.Plural(f.ReadCalls, "call"))}
	if f.OpenBytes != assumed.OpenBytes && (opensMatter(f) || opensMatter(assumed)) {
		parts = append(parts, units.Bytes(f.OpenBytes)+" more to open the file")
	}
	if f.WrittenBytes > 0 {
		parts = append(parts, "writes "+units.Bytes(f.WrittenBytes))
	}
	return strings.Join(parts, ", and ")
}

func versionCause(other record.OtherVersion) string {
	if other.Cause == "" {
		return "the layout and the cache suit it"
	}
	return "the main cause is " + causeInWords(other.Cause)
}

// versionVerdict returns a sentence on the reader's versions for which the verdict holds, or "" if the patterns name
// none.
func versionVerdict(patterns []record.Pattern) string {
	var holds, others []string
	for _, p := range patterns {
		holds = append(holds, p.HoldsFor)
		for _, other := range p.OtherVersions {
			others = appendOnce(others, other.Versions)
		}
	}
	holds = slices.Compact(holds)
	switch {
	case len(holds) == 0 || holds[0] == "":
		return ""
	case len(others) == 0:
		return " This verdict holds for " + holds[0] + "."
	case len(holds) == 1:
		return " This verdict holds for " + holds[0] + ", and not for " + doc.List(others) + "."
	}
	return " Part of this verdict differs with " + doc.List(others) + "."
}
