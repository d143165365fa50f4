package emit

import (
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/storage"
)

var pyTablesEditor = editor{
	layout: pyTablesLayoutEdits, cache: pyTablesCacheEdit, keepOpen: pyTablesKeepOpen, perFile: true,
}

var pyTablesBloscCodecs = map[uint32]string{0: "blosclz", 1: "lz4", 2: "lz4hc", 4: "zlib", 5: "zstd"}

// A pyTablesFilters is a pipeline as tables.Filters describes it. Blosc shuffles by itself.
type pyTablesFilters struct {
	library                       string
	level                         uint32
	shuffle, bitShuffle, checksum bool
}

// pyTablesFiltersOf returns false for a pipeline that PyTables cannot make.
func pyTablesFiltersOf(filters storage.Pipeline) (_ pyTablesFilters, ok bool) {
	s := stagesOf(filters)
	p := pyTablesFilters{shuffle: s.shuffle, checksum: s.checksum}
	if len(s.compressors) != 1 {
		return p, len(s.compressors) == 0 && !s.shuffle
	}
	switch id, values := s.compressors[0].ID, s.compressors[0].Params; {
	case id == storage.Gzip && len(values) == 1:
		p.library, p.level = "zlib", values[0]
	case id == storage.Bzip2 && len(values) >= 1:
		p.library, p.level = "bzip2", values[0]
	case id == storage.Blosc && len(values) == 7 && pyTablesBloscCodecs[values[6]] != "" && !s.shuffle:
		p.library, p.level = "blosc:"+pyTablesBloscCodecs[values[6]], values[4]
		p.shuffle, p.bitShuffle = values[5] == 1, values[5] == 2
	default:
		return p, false
	}
	return p, true
}

// compression returns the keywords for the compressor, which pandas takes too.
func (p pyTablesFilters) compression() []string {
	if p.library == "" {
		return []string{"complevel=0"}
	}
	return []string{fmt.Sprintf("complevel=%d", p.level), fmt.Sprintf("complib=%q", p.library)}
}

// keyword returns the argument of the calls that create a node.
func (p pyTablesFilters) keyword() string {
	arguments := p.compression()
	switch {
	case p.bitShuffle:
		arguments = append(arguments, "bitshuffle=True")
	case p.library != "" && !p.shuffle: // it is on by default
		arguments = append(arguments, "shuffle=False")
	}
	if p.checksum {
		arguments = append(arguments, "fletcher32=True")
	}
	return "filters=tables.Filters(" + strings.Join(arguments, ", ") + ")"
}

// inIndex reports whether the dataset is part of an index, whose layout PyTables chooses.
func (f fix) inIndex() bool { return strings.Contains(f.subject.Name, "/_i_") }

func pyTablesLayoutEdits(f fix) []edit {
	if f.inIndex() {
		return nil
	}
	if f.Chunk == nil {
		return []edit{editf("Only `create_array` stores %s without chunks, and it makes no tables.", f.dataset())}
	}
	var keywords []string
	if f.changesChunk() {
		keywords = append(keywords, "chunkshape="+shortTuple(f.Chunk))
	}
	if f.changesFilters() {
		filters, ok := pyTablesFiltersOf(f.Filters)
		if !ok {
			return f.cannotSet("PyTables")
		}
		keywords = append(keywords, filters.keyword())
	}
	edits := []edit{f.keywordEdit(keywords)}
	if f.subject.Chunk == nil {
		edits = append(edits, editf("For that, call `create_carray` in place of `create_array`."))
	}
	return edits
}

func (f fix) pyTablesCacheKeywords() string {
	return fmt.Sprintf("chunk_cache_size=%d, chunk_cache_nelmts=%d", f.CacheBytes, f.CacheSlots)
}

func pyTablesCacheEdit(f fix) edit {
	return editf("Add `%s` where `open_file` opens %s.", f.pyTablesCacheKeywords(), f.file())
}

func pyTablesKeepOpen(f fix) edit {
	return f.beforeTheLoop(fmt.Sprintf("file = tables.open_file(path, %q)", f.mode("r", "r+")),
		"data = file.get_node("+pythonString(f.subject.Name)+")")
}

var pandasEditor = editor{layout: pandasLayoutEdits, cache: pandasCacheEdit, keepOpen: pandasKeepOpen, perFile: true}

func pandasLayoutEdits(f fix) (edits []edit) {
	if f.inIndex() {
		return nil
	}
	key := mention(strings.TrimPrefix(path.Dir(path.Join("/", f.subject.Name)), "/"))
	if f.changesChunk() {
		edits = append(edits, f.pandasChunkEdits(key)...)
	}
	if !f.changesFilters() {
		return edits
	}
	filters, ok := pyTablesFiltersOf(f.Filters)
	if !ok || filters.library != "" && !filters.shuffle { // pandas always shuffles
		return append(edits, f.cannotSet("pandas")...)
	}
	keywords := filters.compression()
	if filters.checksum != stagesOf(f.subject.Filters).checksum {
		keywords = append(keywords, flag("fletcher32", filters.checksum))
	}
	return append(edits, editf("Set `%s` in the `HDFStore` or `to_hdf` that writes %s.", strings.Join(keywords, ", "), key))
}

// pandasChunkEdits returns the nearest that pandas comes to a chunk. It takes none, but passes on expectedrows.
func (f fix) pandasChunkEdits(key string) []edit {
	rowBytes := f.subject.Dataset().Type.Size
	if path.Base(f.subject.Name) != "table" || len(f.Chunk) != 1 || rowBytes == 0 {
		return []edit{editf("pandas cannot set the chunk of %s; h5gauge rechunk can.", f.dataset())}
	}
	expected, rows := expectedRows(f.Chunk[0], rowBytes)
	if len(f.subject.Chunk) == 1 && rows == f.subject.Chunk[0] {
		return []edit{editf("pandas can give %s no chunk nearer to %d rows than the one it has.", key, f.Chunk[0])}
	}
	edits := []edit{editf("Add `expectedrows=%d` to the first `HDFStore.append` of %s.", expected, key)}
	if rows != f.Chunk[0] {
		edits = append(edits, editf("That gives chunks of %d rows, the nearest to %d that pandas can make.", rows, f.Chunk[0]))
	}
	return edits
}

// expectedRows returns the expectedrows for which PyTables makes the chunk that is nearest to wanted rows, and that
// chunk's rows. A chunk has 64 KiB, doubled for each power of ten in the expected MiB, up to the seventh.
func expectedRows(wanted, rowBytes int64) (expected, rows int64) {
	const leastBytes, mostDoublings = 64 * units.KiB, 7
	doublings := math.Round(math.Log2(float64(wanted) * float64(rowBytes) / leastBytes))
	doublings = min(max(doublings, 0), mostDoublings)
	// The middle of the range is a round number, and safe from rounding at both ends.
	inMiddle := 3 * math.Pow(10, doublings) * units.MiB / float64(rowBytes)
	step := math.Pow(10, math.Floor(math.Log10(inMiddle)))
	expected = max(int64(math.Round(inMiddle/step)*step), 1)
	return expected, max((leastBytes<<int(doublings))/rowBytes, 1)
}

func pandasCacheEdit(f fix) edit {
	return editf("Add `%s` to `HDFStore` or `read_hdf` for %s.", f.pyTablesCacheKeywords(), f.file())
}

func pandasKeepOpen(f fix) edit {
	return editf("Open %s once, before the loop, and inside it give `store` in place of its name:", f.file()).
		with(fmt.Sprintf("store = pandas.HDFStore(path, %q)", f.mode("r", "r+")))
}
