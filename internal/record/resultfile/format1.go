package resultfile

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// format1 lists what every file of format 1 holds, since such a file has no listTable. A table comes after its
// parent.
var format1 = []struct{ table, parent, texts, integers, floats string }{
	{
		table: attributes,
		texts: "command command_line started environment/h5gauge environment/host environment/kernel " +
			"environment/cpu environment/dir environment/file_system environment/mount environment/device " +
			"environment/mount_options environment/hdf5 environment/mpi",
		integers: "complete environment/cores environment/memory_bytes environment/default_cache_bytes " +
			"environment/default_cache_slots environment/default_sieve_bytes",
		floats: "environment/default_preemption",
	},
	{table: "settings", texts: "name value"},
	{table: "notes", texts: "value"},
	{table: "warnings", texts: "value"},
	{table: "hosts", texts: "value"},
	{
		table:    "cases",
		texts:    "backend label shape type chunk filters status reason",
		integers: "extendable workers shared baseline verified file_bytes",
	},
	{table: "case_settings", parent: "cases", texts: "name value"},
	{table: "files", parent: "cases", texts: "value"},
	{
		table: "phases", parent: "cases",
		texts:    "op pattern page_cache page_cache_note",
		integers: "box_bytes",
		floats:   "leader_seconds",
	},
	{
		table: "observations", parent: "phases",
		integers: "repeat worker bytes transfers os_read_bytes os_read_calls os_written_bytes os_write_calls " +
			"os_storage_read_bytes",
		floats: "seconds cpu_user_seconds cpu_system_seconds latency_min_seconds latency_max_seconds",
	},
	{table: "scopes", parent: "observations", texts: "path", integers: "visits", floats: "seconds"},
	{table: "operations", parent: "scopes", texts: "name", integers: "calls bytes"},
	{table: "latency", parent: "phases", integers: "count", floats: "seconds"},
	{
		table: "patterns",
		texts: "op pattern",
		integers: "transfers wanted_bytes predicted_read_bytes predicted_read_calls predicted_written_bytes " +
			"predicted_write_calls predicted_chunks_touched predicted_chunk_loads predicted_chunk_stores " +
			"predicted_inflated_bytes",
		floats: "weight predicted_simulated_share",
	},
	{table: "findings", parent: "patterns", texts: "cause text"},
	{
		table:    "subject",
		texts:    "file dataset shape type chunk filters",
		integers: "extendable cache_bytes cache_slots",
	},
	{
		table:    "candidates",
		texts:    "role chunk filters",
		integers: "cache_bytes cache_slots keep_open file_bytes file_measured memory_bytes",
		floats:   "rewrite_seconds",
	},
	{table: "trials", parent: "candidates", integers: "case whole", floats: "scale"},
	{table: "beff", texts: "subject", integers: "memory_per_process_bytes lmax_bytes", floats: "seconds"},
	{table: "beff_sizes", parent: "beff", integers: "value"},
	{table: "beff_patterns", parent: "beff", texts: "name dimensions description", integers: "random"},
	{table: "beff_methods", parent: "beff", texts: "value"},
}

// listFormat1 returns the items of format1 whose tables have rows in this file.
func (r *reader) listFormat1() (items []item, err error) {
	hasRows := map[string]bool{}
	for _, t := range format1 {
		if t.parent != "" && !hasRows[t.parent] {
			continue
		}
		if t.table != attributes {
			rows, err := r.rows(t.table)
			if err != nil {
				return nil, err
			}
			if rows == 0 {
				continue
			}
		}
		hasRows[t.table] = true
		add := func(names, storedAs string) {
			for name := range strings.FieldsSeq(names) {
				items = append(items, item{t.table, name, storedAs})
			}
		}
		add(t.texts, text)
		add(t.integers, integer)
		add(t.floats, float)
		if t.parent != "" {
			add(parentColumn, integer)
		}
	}
	return items, nil
}

// A move turns a setting of format 1 into an attribute, or into a column of one row.
type move struct {
	setting, table, name string
	parse                func(string) (any, error)
}

var headMoves = []move{
	{"page-cache", attributes, "method/page_cache", asText},
	{"repeat", attributes, "method/repeat", asInteger},
	{"seed", attributes, "method/seed", asInteger},
	{"sync", attributes, "method/sync", asBool},
	{"verify", attributes, "method/verify", asBool},
	{"file", attributes, "input/file", asText},
	{"dataset", attributes, "input/dataset", asText},
}

var sectionMoves = map[string][]move{
	"run": {
		{"decompose", "run", "decompose", asText},
	},
	"tune": {
		{"budget", "limits", "budget_seconds", asSeconds},
		{"max-cache", "limits", "max_cache_bytes", asBytes},
		{"max-scratch", "limits", "max_scratch_bytes", asBytes},
		{"max-growth", "limits", "max_growth", asShare},
	},
	"beff": {
		{"budget", "beff", "budget_seconds", asSeconds},
		{"max-scratch", "beff", "max_scratch_bytes", asBytes},
		{"acyclic", "beff", "acyclic", asBool},
	},
	"h5perf": {
		{"buffer", "h5perf", "buffer", asText},
		{"order", "h5perf", "order", asText},
		{"HDF5_PREFIX", "h5perf", "prefix", asText},
		{"HDF5_PREFIX", "h5perf", "prefix_set", asPresence},
		{"posix-file", "h5perf", "posix_file", asText},
		{"hdf5-file", "h5perf", "hdf5_file", asText},
		{"debug-raw", "h5perf", "debug_raw", asBool},
		{"debug-times", "h5perf", "debug_times", asBool},
		{"debug-level", "h5perf", "debug_level", asInteger},
	},
}

// fromFormat1 gives the settings their types, and each case its library.
func fromFormat1(c *contents) error {
	if c.command() == "beff" && c.Tables["beff"].rows() != 1 {
		return errors.New("it does not describe one effective bandwidth")
	}
	for _, table := range []string{"beff_sizes", "beff_patterns", "beff_methods"} {
		owners, _ := c.take(table, parentColumn).([]int64)
		if slices.ContainsFunc(owners, func(owner int64) bool { return owner != 0 }) {
			return fmt.Errorf("/%s refers to rows that /beff does not have", table)
		}
	}
	addLibraries(c)
	return moveSettings(c)
}

// addLibraries applies format 1's rule: on storage, every back end but the posix ones is HDF5.
func addLibraries(c *contents) {
	backends := c.texts("cases", "backend")
	if len(backends) == 0 || c.firstText("beff", "subject") == "network" {
		return
	}
	libraries := make([]string, len(backends))
	for i, backend := range backends {
		if !strings.HasPrefix(backend, "posix") {
			libraries[i] = "hdf5"
		}
	}
	c.put("cases", "library", libraries)
}

// moveSettings puts each setting in its typed field. Those that have none, which are the flags for
// printing, go to a table of their own.
func moveSettings(c *contents) error {
	settings := c.takeSettings("settings")
	rest := maps.Clone(settings)
	for _, m := range slices.Concat(headMoves, sectionMoves[c.command()]) {
		setting, ok := settings[m.setting]
		if !ok {
			continue
		}
		column, err := m.parse(setting)
		if err != nil {
			return fmt.Errorf("the setting %s: %w", m.setting, err)
		}
		c.put(m.table, m.name, column)
		delete(rest, m.setting)
	}
	for name, value := range rest {
		c.put("format1_settings", "name", append(c.texts("format1_settings", "name"), name))
		c.appendText("format1_settings", value)
	}
	return nil
}

// These parse a setting's text into a column of one row.

func asText(s string) (any, error) { return []string{s}, nil }

func asPresence(string) (any, error) { return []int64{1}, nil }

func asInteger(s string) (any, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	return []int64{n}, err
}

func asBool(s string) (any, error) {
	on, err := strconv.ParseBool(s)
	if on {
		return []int64{1}, nil
	}
	return []int64{0}, err
}

func asBytes(s string) (any, error) {
	if len(s) > maxNumbersText {
		return nil, errors.New("too long for a size")
	}
	n, err := units.ParseSize(s)
	return []int64{n}, err
}

func asSeconds(s string) (any, error) {
	d, err := time.ParseDuration(s)
	return []float64{d.Seconds()}, err
}

func asShare(s string) (any, error) {
	percent, err := strconv.ParseFloat(strings.TrimSuffix(s, "%"), 64)
	return []float64{percent / 100}, err
}
