package input

import (
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/storage"
)

// A producer is a library whose files only some filters and chunk indexes suit.
type producer struct {
	name  string
	wrote func(*dataset) bool

	filters     []int // those that every installation of it reads
	plugins     []int // those that it reads once the user installs something
	anyPlugin   bool  // it loads libhdf5's plugins, so it can read any filter that is not unsupported
	unsupported []int
	pluginNote  string // with %s for the filter's name

	shufflesFirst bool // it reads shuffle only as the first filter
	oldIndex      bool // it reads several chunks only through the B-tree of HDF5 1.8
}

// libraryFilters are built into libhdf5.
var libraryFilters = []int{
	storage.Gzip, storage.Shuffle, storage.Fletcher32, storage.Szip, storage.Nbit, storage.ScaleOffset,
}

var producers = []producer{
	{
		// It reads szip, but fails to copy a node that has it, as ptrepack does.
		name: "PyTables", wrote: (*dataset).byPyTables,
		filters: []int{
			storage.Gzip, storage.Shuffle, storage.Fletcher32, storage.Blosc, storage.Bzip2,
			storage.Nbit, storage.ScaleOffset,
		},
		anyPlugin: true, unsupported: []int{storage.Szip},
		pluginNote: "Not every PyTables or pandas has filter %s; one without it needs a plugin to read this file.",
	},
	{
		// These are the filters that hdf5storage allows itself in a file for MATLAB's load.
		name: "MATLAB", wrote: (*dataset).byMATLAB,
		filters: []int{storage.Gzip, storage.Shuffle, storage.Fletcher32},
	},
	{
		// It does not use libhdf5, and has its own code for each filter and index.
		name: "JLD2", wrote: (*dataset).byJLD2,
		filters: []int{storage.Gzip, storage.Shuffle, storage.Zstd}, plugins: []int{storage.Bzip2, storage.LZ4},
		pluginNote:    "JLD2 reads filter %s only after the program loads its package, JLD2Bzip2 or JLD2Lz4.",
		shufflesFirst: true, oldIndex: true,
	},
	{
		name: "netCDF", wrote: (*dataset).byNetCDF,
		filters: libraryFilters, anyPlugin: true,
		pluginNote: "netCDF has no filter %s of its own; each reader of this file needs that plugin in HDF5_PLUGIN_PATH.",
	},
	{
		// PyNWB has h5py's lzf too, but MatNWB has only MATLAB's libhdf5.
		name: "NWB", wrote: (*dataset).byNWB,
		filters: libraryFilters, anyPlugin: true,
		pluginNote: "Not every NWB reader has filter %s; MatNWB, for one, needs that plugin in HDF5_PLUGIN_PATH.",
	},
}

func (p *producer) refuses(f storage.Filter) bool {
	if p.anyPlugin {
		return slices.Contains(p.unsupported, f.ID)
	}
	return !slices.Contains(p.filters, f.ID) && !slices.Contains(p.plugins, f.ID)
}

func filterNames(ids []int) string {
	names := make([]string, len(ids))
	for i, id := range ids {
		names[i] = storage.Filter{ID: id}.Name()
	}
	return strings.Join(names, ", ")
}

// A property is something about a dataset that a rewrite can change.
type property int

const (
	chunkShape     property = 1 << iota // contiguous storage counts as one
	chunkedStorage                      // that it has chunks at all
	pipeline
	exactValues
)

// A rule protects properties of the datasets that it applies to.
type rule struct {
	keeps   property
	applies func(*dataset) bool
	reason  string // for exactValues, it follows "since"
}

const (
	repack = "`ptrepack --propindexes --chunkshape='(ROWS,)' IN OUT` gives the table another chunk, " +
		"and builds its index again"
	partOfIndex = "it is part of a PyTables index, which depends on its own chunks, so they must stay; " + repack
)

var rules = []rule{
	// PyTables and pandas.
	{chunkShape, (*dataset).isIndexedTable,
		"its PyTables index finds rows by the number of their chunk, so the chunk must stay; " + repack},
	{chunkShape, (*dataset).isPartOfIndex, partOfIndex},
	{chunkedStorage, isChunkedClass, "PyTables expects chunks in a dataset of its CLASS, so it cannot be contiguous"},
	{exactValues, (*dataset).isPartOfIndex, "it is part of a PyTables index"},
	{exactValues, isPandasLabels, "it holds the labels of a pandas object"},

	// MATLAB.
	{exactValues, isMATLABStructure, "MATLAB takes its values as positions, sizes, characters or objects"},

	// JLD2.
	{chunkShape | pipeline, isJuliaPointers,
		"JLD2 reads an array of references or strings only as it wrote it, so its layout must stay"},
	{chunkShape | pipeline, isJuliaUnion,
		"JLD2 reads an array of a Union type only as it wrote it, so its layout must stay"},
	{chunkShape, isJuliaEmpty, "JLD2 loses the shape of an empty array that has chunks, so its layout must stay"},

	// netCDF and CF.
	{exactValues, isDimensionScale, "it is a coordinate, whose values must stay distinct and in order"},
	{exactValues, (*dataset).isBounds, "it holds the bounds of cells, which must stay adjacent"},
	{exactValues, hasAny("flag_values", "flag_masks"), "its values are CF flags"},
	{exactValues, hasAny("compress", "sample_dimension", "instance_dimension"),
		"its values are positions or counts in other variables"},
	{exactValues, hasAny(quantizationAttributes...), "it is quantized already, and an attribute states its precision"},

	// anndata, NWB and NeXus.
	{exactValues, isAnndataPositions, "anndata takes its values as positions in a sparse matrix or in categories"},
	{exactValues, isNWBPositions, "NWB takes its values as rows, identifiers or ordered times"},
	{exactValues, isNeXusPositions, "NeXus takes its values as positions, identifiers or a mask"},
}

// chunkAttributeNames are those in which netCDF-Java, and the servers built on it, state the chunk.
var chunkAttributeNames = []string{"_ChunkSizes", "_ChunkSize"}

var quantizationAttributes = []string{
	"_QuantizeBitGroomNumberOfSignificantDigits", "_QuantizeGranularBitRoundNumberOfSignificantDigits",
	"_QuantizeBitRoundNumberOfSignificantBits", "quantization", "least_significant_digit",
}

// JLD2 adds a link by writing over the end of a group's header, where only its own groups have room. In a copy it
// would lose the link or damage the group. It refuses to edit a file whose superblock has the first format.
const readOnlyNote = "JLD2 can read the new file, but will refuse to add to it; keep the input if it is still to grow."

const packedNote = "The error of a packed variable is given in its stored units; multiply it by its scale_factor."

func hasAny(names ...string) func(*dataset) bool {
	return func(d *dataset) bool { return d.has(names...) }
}

func (d *dataset) byPyTables() bool {
	return d.groupHas("/", "PYTABLES_FORMAT_VERSION") || d.text("CLASS") == "TABLE" && d.has("NROWS")
}

func (d *dataset) byMATLAB() bool { return strings.HasPrefix(d.fileHeader(), "MATLAB 7.3 MAT-file") }

func (d *dataset) byJLD2() bool {
	header := d.fileHeader()
	return strings.HasPrefix(header, "HDF5-based Julia Data Format") ||
		strings.HasPrefix(header, "Julia data file (HDF5), version 0.2")
}

func (d *dataset) byNetCDF() bool {
	d.netCDF = d.netCDF || d.described().NetCDF
	return d.netCDF
}

func (d *dataset) byNWB() bool { return d.groupHas("/", "nwb_version") }

func isChunkedClass(d *dataset) bool { return oneOf(d.text("CLASS"), "CARRAY", "EARRAY", "VLARRAY") }

// isPandasLabels is for the fixed format, where only values and blockN_values hold the data.
func isPandasLabels(d *dataset) bool {
	return !strings.HasSuffix(d.Name, "values") && d.groupHas(d.group(), "pandas_type")
}

func isMATLABStructure(d *dataset) bool {
	class := d.text("MATLAB_class")
	numeric := oneOf(class, "", "double", "single") || strings.HasPrefix(strings.TrimPrefix(class, "u"), "int")
	return !numeric || d.has("MATLAB_empty") ||
		d.isNamed("ir", "jc") && d.groupHas(d.group(), "MATLAB_sparse")
}

func isJuliaPointers(d *dataset) bool {
	return d.byJLD2() && (d.VariableLength || d.traits().References)
}

func isJuliaEmpty(d *dataset) bool { return slices.Contains(d.Shape, 0) && d.byJLD2() }

// isJuliaUnion recognises the fields of JLD2's InlineUnionEl.
func isJuliaUnion(d *dataset) bool {
	if !d.byJLD2() {
		return false
	}
	fields := d.described().Fields
	return len(fields) > 0 && fields[0].Name == "mask" &&
		!slices.ContainsFunc(fields[1:], func(f storage.Field) bool { return !oneOf(f.Name, "t1", "t2") })
}

func isDimensionScale(d *dataset) bool { return d.text("CLASS") == "DIMENSION_SCALE" }

func isAnndataPositions(d *dataset) bool {
	if d.isNamed("indices", "indptr", "codes") {
		return d.groupHas(d.group(), "encoding-type") || d.groupHas(d.group(), "h5sparse_format")
	}
	return d.has("categories") // before anndata 0.8, the codes have a reference to their categories
}

func isNWBPositions(d *dataset) bool {
	kinds := []string{"VectorIndex", "DynamicTableRegion", "ElementIdentifiers"}
	return oneOf(d.text("neurodata_type"), kinds...) || oneOf(d.text("data_type"), kinds...) ||
		d.isNamed("timestamps", "control") && d.groupHas(d.group(), "neurodata_type")
}

func isNeXusPositions(d *dataset) bool {
	named := d.isNamed("event_id", "event_index", "cue_index", "detector_number") ||
		strings.HasPrefix(path.Base(d.Name), "pixel_mask")
	return named && d.groupHas(d.group(), "NX_class")
}

func oneOf(text string, choices ...string) bool { return slices.Contains(choices, text) }
