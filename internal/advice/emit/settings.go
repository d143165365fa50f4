package emit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// SettingFlags returns the flags of run that make the changes, which are by the names of those flags.
func SettingFlags(changes map[string]string) string {
	var words []string
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(changes))) { // This puts alignment before its threshold.
		words = append(words, strings.TrimSuffix("--"+name+" "+changes[name], " true"))
	}
	return strings.Join(words, " ")
}

// A settingCall is how h5py and C make one change. h5py takes a keyword of h5py.File, or else a statement.
type settingCall struct {
	flags              []string // any of which calls for it
	keyword, statement string
	c                  string
}

// SettingCode returns the line for h5py and the line for C that make the changes in a case.
func SettingCode(c *record.Case, changes map[string]string) (h5py, cCode string) {
	size := func(name string) int64 {
		n, _ := units.ParseSize(cmp.Or(changes[name], c.Settings[name])) // A setting that the case lacks is not used.
		return n
	}
	calls := []settingCall{
		{
			flags:   []string{"core-increment"},
			keyword: fmt.Sprintf("block_size=%d", size("core-increment")),
			c:       fmt.Sprintf("H5Pset_fapl_core(fapl, %d, true);", size("core-increment")),
		},
		{
			flags:     []string{"core-write-tracking"},
			statement: "# h5py has no call for write tracking",
			c:         fmt.Sprintf("H5Pset_core_write_tracking(fapl, true, %d);", trackedPageBytes),
		},
		{
			flags:   []string{"family-size"},
			keyword: fmt.Sprintf("memb_size=%d", size("family-size")),
			c:       fmt.Sprintf("H5Pset_fapl_family(fapl, %d, H5P_DEFAULT);", size("family-size")),
		},
		{
			flags:   []string{"alignment", "align-threshold"},
			keyword: fmt.Sprintf("alignment_threshold=%d, alignment_interval=%d", size("align-threshold"), size("alignment")),
			c:       fmt.Sprintf("H5Pset_alignment(fapl, %d, %d);", size("align-threshold"), size("alignment")),
		},
		{
			flags:   []string{"chunk-cache", "chunk-slots"},
			keyword: fmt.Sprintf("rdcc_nbytes=%d, rdcc_nslots=%d", size("chunk-cache"), size("chunk-slots")),
			c:       fmt.Sprintf("H5Pset_cache(fapl, 0, %d, %d, 0.75);", size("chunk-slots"), size("chunk-cache")),
		},
		{
			flags:     []string{"fill-time"},
			statement: `f.create_dataset(dataset, shape, dtype, chunks=chunks, fill_time="never")  # from h5py 3.12`,
			c:         "H5Pset_fill_time(dcpl, H5D_FILL_TIME_NEVER);",
		},
		{flags: []string{"sieve-buffer"}, c: fmt.Sprintf("H5Pset_sieve_buf_size(fapl, %d);", size("sieve-buffer"))},
	}
	var keywords, statements, cCalls []string
	for _, call := range calls {
		if slices.ContainsFunc(call.flags, func(name string) bool { return changes[name] != "" }) {
			keywords = append(keywords, call.keyword)
			statements = append(statements, call.statement)
			cCalls = append(cCalls, call.c)
		}
	}
	if c.Backend != "sec2" {
		keywords = slices.Insert(keywords, 0, fmt.Sprintf("driver=%q", strings.TrimSuffix(c.Backend, "-collective")))
	}
	arguments := joinGiven(", ", append([]string{"name", "mode"}, keywords...))
	opening := "f = h5py.File(" + arguments + ")"
	if changes["sieve-buffer"] != "" { // h5py.File has no keyword for it, so its access list is taken from an open file.
		opening = fmt.Sprintf("%s; fapl = f.id.get_access_plist(); f.close(); fapl.set_sieve_buf_size(%d); %s",
			opening, size("sieve-buffer"), reopen)
	}
	return joinGiven("; ", append([]string{opening}, statements...)), strings.Join(cCalls, " ")
}

// reopen opens the file that h5py.File has just opened or created, and never truncates it.
const reopen = `flags = h5py.h5f.ACC_RDONLY if mode == "r" else h5py.h5f.ACC_RDWR; ` +
	`f = h5py.File(h5py.h5f.open(name.encode(), flags, fapl))`

// trackedPageBytes is the page with which the core back end tracks writes. It is the library's default.
const trackedPageBytes = 512 * units.KiB

// joinGiven joins the parts that are not empty.
func joinGiven(separator string, parts []string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), separator)
}
