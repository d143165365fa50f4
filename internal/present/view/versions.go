package view

import (
	"fmt"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// opensMatter reports whether netCDF reads enough, to open the file, for the report to mention it.
func opensMatter(f record.Prediction) bool {
	return f.OpenBytes > max(f.ReadBytes/20, 64*units.KiB)
}

// ReaderRemarks says what netCDF reads besides a pattern's figures, and under which versions of
// the reader the result differs.
func ReaderRemarks(p record.Pattern) []string {
	var remarks []string
	if opensMatter(p.Predicted) {
		remarks = append(remarks, fmt.Sprintf("netCDF reads another %s to open the file. Each open reads the header of every "+
			"variable and, from version 4.9.1, up to 4 MiB from the file's start.", units.Bytes(p.Predicted.OpenBytes)))
	}
	for i, other := range p.OtherVersions {
		text := fmt.Sprintf("With %s, whose chunk cache is %s with %s, the library %s; %s. `--library %s` shows the details.",
			other.Versions, units.Bytes(other.CacheBytes), units.Plural(other.CacheSlots, "slot"),
			versionTraffic(other.Predicted, p.Predicted), versionCause(other), other.Library)
		if i == 0 {
			text = "These figures are for " + p.HoldsFor + ". " + text
		}
		remarks = append(remarks, text)
	}
	return remarks
}

// versionTraffic describes what another version reads and writes, and its opens if those differ from the assumed
// version's.
func versionTraffic(f, assumed record.Prediction) string {
	parts := []string{fmt.Sprintf("reads %s in %s", units.Bytes(f.ReadBytes), units.Plural(f.ReadCalls, "system call"))}
	if f.ReadCalls == 0 {
		parts[0] = "reads nothing"
	}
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
		return "no cause of slowness is found there"
	}
	return "the main cause there is that " + other.Cause.InWords()
}

// versionsDiffer returns a sentence on the reader's versions under which a pattern fares otherwise, or "" if there are
// none.
func versionsDiffer(patterns []record.Pattern) string {
	var others []string
	for _, p := range patterns {
		for _, other := range p.OtherVersions {
			others = appendOnce(others, other.Versions)
		}
	}
	if len(others) == 0 {
		return ""
	}
	return "The result would differ with " + strings.Join(others, ", and with ") + "."
}

// versionsAgree returns a sentence on the reader's versions if the result is the same under all, or else "".
func versionsAgree(patterns []record.Pattern) string {
	if len(patterns) == 0 || patterns[0].HoldsFor == "" || versionsDiffer(patterns) != "" {
		return ""
	}
	return "The result is much the same with " + patterns[0].HoldsFor + "."
}
