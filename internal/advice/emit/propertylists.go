package emit

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
)

// PropertyLists returns the C statements that set libhdf5 up as it was for a phase of a measured case.
func PropertyLists(rec *record.Record, c *record.Case, phase int) string {
	l := propertyLists{Case: c, defaults: rec.Environment}
	l.fileAccess()
	if c.Phases[phase].Op == record.Write {
		l.creation()
	}
	cache, slots := l.size("chunk-cache"), l.size("chunk-slots")
	if c.Chunk != nil && (cache != l.defaults.CacheBytes || slots != l.defaults.CacheSlots) {
		l.begin("dapl", "DATASET_ACCESS", "H5Dcreate2 and H5Dopen2")
		l.add("H5Pset_chunk_cache(dapl, %d, %d, H5D_CHUNK_CACHE_W0_DEFAULT);", slots, cache)
	}
	if c.Backend == "mpio-collective" {
		l.begin("dxpl", "DATASET_XFER", "H5Dwrite and H5Dread, on every rank")
		l.add("H5Pset_dxpl_mpio(dxpl, H5FD_MPIO_COLLECTIVE);")
	}
	return strings.Join(l.lines, "\n") + "\n"
}

// propertyLists collects the C statements for one case.
type propertyLists struct {
	*record.Case
	defaults record.Environment // has libhdf5's defaults on the measured machine
	lines    []string
}

func (l *propertyLists) add(format string, args ...any) {
	l.lines = append(l.lines, fmt.Sprintf(format, args...))
}

// begin adds the statement that creates a property list, with a comment on the calls that use it.
func (l *propertyLists) begin(name, class, use string) {
	l.add("hid_t %s = H5Pcreate(H5P_%s); // for %s", name, class, use)
}

// size returns a setting of the case as a number, or 0 if the case lacks it.
func (l *propertyLists) size(setting string) int64 {
	size, _ := units.ParseSize(l.Settings[setting])
	return size
}

// fileAccess adds the file access list: the driver, the alignment and the buffers.
func (l *propertyLists) fileAccess() {
	l.begin("fapl", "FILE_ACCESS", "H5Fcreate and H5Fopen")
	switch l.Backend {
	case "mpio", "mpio-collective":
		l.add("H5Pset_fapl_mpio(fapl, MPI_COMM_WORLD, %s);", l.hints())
	case "core":
		l.add("H5Pset_fapl_core(fapl, %d, %t);", l.size("core-increment"), l.Settings["core-no-backing-store"] != "true")
		if l.Settings["core-write-tracking"] == "true" {
			l.add("H5Pset_core_write_tracking(fapl, true, %d);", trackedPageBytes)
		}
	case "family":
		l.add("H5Pset_fapl_family(fapl, %d, H5P_DEFAULT);", l.size("family-size"))
	case "split":
		l.add(`H5Pset_fapl_split(fapl, "-m.h5", H5P_DEFAULT, "-r.h5", H5P_DEFAULT);`)
	case "multi":
		l.add("H5Pset_fapl_multi(fapl, NULL, NULL, NULL, NULL, false);")
	case "direct":
		l.add("H5Pset_fapl_direct(fapl, %d, %d, %d);", l.size("direct-alignment"), l.size("direct-block"), l.size("direct-buffer"))
	case "stdio":
		l.add("H5Pset_fapl_stdio(fapl);")
	default:
		l.add("H5Pset_fapl_sec2(fapl);")
	}
	if alignment := l.size("alignment"); alignment > 1 {
		l.add("H5Pset_alignment(fapl, %d, %d);", l.size("align-threshold"), alignment)
	}
	if sieve := l.size("sieve-buffer"); l.Chunk == nil && sieve != l.defaults.SieveBytes {
		l.add("H5Pset_sieve_buf_size(fapl, %d);", sieve)
	}
	if buffer := l.size("page-buffer"); buffer > 0 {
		l.add("H5Pset_page_buffer_size(fapl, %d, 0, 0);", buffer)
	}
}

// hints adds the statements that set the case's MPI-IO hints, and returns the MPI_Info to pass.
func (l *propertyLists) hints() (info string) {
	info = "MPI_INFO_NULL"
	for _, setting := range slices.Sorted(maps.Keys(l.Settings)) {
		key, isHint := strings.CutPrefix(setting, "hint ")
		if !isHint {
			continue
		}
		if info != "info" {
			info = "info"
			l.add("MPI_Info info;")
			l.add("MPI_Info_create(&info);")
		}
		l.add("MPI_Info_set(info, %s, %s);", cString(key), cString(l.Settings[setting]))
	}
	return info
}

// creation adds the lists that create the file and the dataset, where the defaults would not do.
func (l *propertyLists) creation() {
	if page := l.size("page-size"); page > 0 {
		l.begin("fcpl", "FILE_CREATE", "H5Fcreate")
		l.add("H5Pset_file_space_strategy(fcpl, H5F_FSPACE_STRATEGY_PAGE, false, 1);")
		l.add("H5Pset_file_space_page_size(fcpl, %d);", page)
	}
	fill := map[string]string{"alloc": "H5D_FILL_TIME_ALLOC", "never": "H5D_FILL_TIME_NEVER"}[l.Settings["fill-time"]]
	if l.Chunk == nil && fill == "" {
		return
	}
	l.lines = append(l.lines, strings.TrimSuffix(cCreate(fix{Candidate: &record.Candidate{Layout: l.Layout}}).code, "\n"))
	if fill != "" {
		l.add("H5Pset_fill_time(dcpl, %s);", fill)
	}
}
