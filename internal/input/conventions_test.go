package input

import (
	"maps"
	"math"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// PyTables and netCDF write their own files. The others have only the marks of their producers.
const producedFiles = `
import h5py, netCDF4, numpy as np, tables
rows = np.zeros(100, [('k', 'f8')])
with tables.open_file('tables.h5', 'w') as f:
    f.create_table('/', 'plain', rows)
    f.create_table('/g', 'indexed', rows, createparents=True).cols.k.create_index()
    f.create_hard_link('/', 'alias', '/g/indexed')
    f.create_hard_link('/', 'twin', '/plain')
    once = f.create_table('/', 'once', rows).cols.k
    once.create_index()
    once.remove_index()
    f.create_carray('/', 'carray', obj=np.zeros(100))
    f.create_array('/', 'array', np.zeros(100))
with h5py.File('tables.h5', 'a') as f:
    f['sorted'] = f['g/_i_indexed/k/sorted']
with h5py.File('foreign.h5', 'w') as f:
    f.create_dataset('t', data=rows, chunks=(10,))
with tables.open_file('foreign.h5', 'a') as f:
    f.root.t.cols.k.create_index()

with netCDF4.Dataset('cf.nc', 'w') as f:
    f.createDimension('x', 100)
    def variable(name, kind='f4', fill=None, **attributes):
        f.createVariable(name, kind, 'x', fill_value=fill, chunksizes=(10,)).setncatts(attributes)
    variable('x', bounds='edges')
    variable('edges')
    variable('v', _ChunkSizes=np.int32(10))
    variable('s', str)
    variable('flags', 'i4', flag_masks=[1, 2])
    variable('count', 'i4', sample_dimension='x')
    variable('rounded', least_significant_digit=2)
    variable('filled', fill=-9, missing_value=np.float32([-1, -2]), valid_max=np.float32(50))
    variable('packed', 'i2', scale_factor=0.5, add_offset=100., valid_range=[100., 110.])
    variable('unsigned', 'i1', _Unsigned='true', valid_range=np.int8([0, -6]))

def add(f, name, group={}, kind='i4', **attributes):
    f.create_dataset(name, (100,), kind, chunks=(10,)).attrs.update(attributes)
    f[name].parent.attrs.update(group)
def marked(name, header):
    h5py.File(name, 'w', userblock_size=512).close()
    with open(name, 'r+b') as f:
        f.write(header)
    return h5py.File(name, 'a')
with marked('m.mat', b'MATLAB 7.3 MAT-file, Platform') as f:
    add(f, 'numbers', MATLAB_class='uint32')
    add(f, 'text', MATLAB_class='char')
    add(f, 'empty', MATLAB_class='double', MATLAB_empty=1)
    add(f, 'sparse/ir', {'MATLAB_sparse': 5})
    add(f, 'sparse/data')
    f.create_dataset('had', (100,), 'i4', chunks=(10,), compression='szip')
with marked('j.jld2', b'HDF5-based Julia Data Format, version 0.2.0') as f:
    add(f, 'numbers')
    f['empty'] = np.zeros((3, 0))
    add(f, 'any', kind=h5py.ref_dtype)
    add(f, 'union', kind=[('mask', 'u1'), ('t2', 'i8')])
    add(f, 'struct', kind=[('mask', 'u1'), ('count', 'i8')])
with h5py.File('n.nwb', 'w') as f:
    add(f, 'd', {'nwb_version': '2.7.0'})
with h5py.File('plain.h5', 'w') as f:
    add(f, 'd', _ChunkSizes='ten')
    add(f, 'indices')
    add(f, '_i_mine/d')
    add(f, 'mine', kind=rows.dtype)
    add(f, 'precise', kind='f4', missing_value=-999.9, CodeMissingValue='-8888.8')
    add(f, 'X/indptr', {'encoding-type': 'csr_matrix'})
    add(f, 'X/data')
    add(f, 'frame/axis1', {'pandas_type': 'frame'})
    add(f, 'frame/block0_values')
    add(f, 'units/spikes_index', neurodata_type='VectorIndex')
    add(f, 'series/timestamps', {'neurodata_type': 'TimeSeries'})
    add(f, 'events/event_index', {'NX_class': 'NXevent_data'})
`

// open returns the conventions of the file in "FILE:DATASET", and the description of the dataset.
func open(t *testing.T, dir, operand string) (*Conventions, *h5.Description) {
	t.Helper()
	filename, name, _ := strings.Cut(operand, ":")
	filename = filepath.Join(dir, filename)
	file, err := Open(filename)
	must(t, err)
	t.Cleanup(func() { must(t, file.Close()) })
	dataset, err := file.OpenDataset("/"+name, h5.Cache{})
	must(t, err)
	about, err := dataset.Describe()
	must(t, err)
	must(t, dataset.Close())
	return NewConventions(file, filename), &about
}

func TestConventions(t *testing.T) {
	dir := t.TempDir()
	python := exec.Command("/usr/bin/python3", "-c", producedFiles)
	python.Dir = dir
	if out, err := python.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	t.Run("refusals", func(t *testing.T) { testRefusals(t, dir) })
	t.Run("terms", func(t *testing.T) { testTerms(t, dir) })
	t.Run("missing", func(t *testing.T) { testMissing(t, dir) })
}

// layoutAfter reads a change, which is "chunk", "contiguous" or a pipeline.
func layoutAfter(t *testing.T, about *h5.Description, change string) ([]int64, []storage.Filter) {
	t.Helper()
	switch change {
	case "chunk":
		return slices.Repeat([]int64{7}, len(about.Shape)), about.Filters
	case "contiguous":
		return nil, nil
	}
	filters, err := storage.ParseFilters(change)
	must(t, err)
	return about.Chunk, filters
}

func testRefusals(t *testing.T, dir string) {
	const (
		allowed = ""
		lossy   = "zfp:accuracy=1"
	)
	for _, c := range []struct{ operand, change, want string }{
		{"tables.h5:g/indexed", "chunk", "ptrepack --propindexes"},
		{"tables.h5:alias", "chunk", "ptrepack --propindexes"},
		{"foreign.h5:t", "chunk", "ptrepack --propindexes"},
		{"foreign.h5:t", "contiguous", "ptrepack --propindexes"},
		{"tables.h5:g/_i_indexed/k/ranges", "chunk", "part of a PyTables index"},
		{"tables.h5:g/_i_indexed/k/ranges", lossy, "part of a PyTables index"},
		{"tables.h5:sorted", "chunk", "part of a PyTables index"},
		{"tables.h5:g/indexed", "blosc", allowed},
		{"tables.h5:g/_i_indexed/k/sorted", "gzip:9", allowed},
		{"tables.h5:plain", "chunk", allowed},
		{"tables.h5:once", "chunk", allowed},
		{"tables.h5:array", "chunk", allowed},
		{"tables.h5:carray", "chunk", allowed},
		{"tables.h5:carray", "contiguous", "CLASS"},
		{"tables.h5:carray", "szip", "PyTables cannot use filter szip"},
		{"plain.h5:mine", "chunk", allowed},
		{"plain.h5:_i_mine/d", "chunk", allowed},
		{"plain.h5:frame/axis1", lossy, "pandas"},
		{"plain.h5:frame/block0_values", lossy, allowed},

		{"m.mat:numbers", "shuffle,gzip,fletcher32", allowed},
		{"m.mat:numbers", "zstd", "MATLAB cannot use filter zstd"},
		{"m.mat:had", "szip:block=4", allowed},
		{"m.mat:text", lossy, "MATLAB takes"},
		{"m.mat:empty", lossy, "MATLAB takes"},
		{"m.mat:sparse/ir", lossy, "MATLAB takes"},
		{"m.mat:sparse/data", lossy, "MATLAB cannot use filter zfp"},

		{"j.jld2:numbers", "shuffle,zstd", allowed},
		{"j.jld2:numbers", "gzip,fletcher32", "JLD2 cannot use filter fletcher32"},
		{"j.jld2:numbers", "gzip,shuffle", "put shuffle first"},
		{"j.jld2:any", "gzip", "references"},
		{"j.jld2:union", "chunk", "Union"},
		{"j.jld2:empty", "chunk", "empty array"},
		{"j.jld2:struct", "chunk", allowed},

		{"cf.nc:v", lossy, allowed},
		{"cf.nc:v", "gzip,shuffle", allowed},
		{"cf.nc:x", "chunk", allowed},
		{"cf.nc:x", lossy, "coordinate"},
		{"cf.nc:edges", lossy, "bounds"},
		{"cf.nc:flags", lossy, "flags"},
		{"cf.nc:flags", "scaleoffset", allowed},
		{"cf.nc:count", lossy, "counts"},
		{"cf.nc:rounded", lossy, "quantized"},
		{"cf.nc:s", "shuffle,gzip", allowed},
		{"cf.nc:s", "szip", "variable-length"},
		{"cf.nc:s", "blosc", "variable-length"},
		{"cf.nc:s", "nbit", "variable-length"},
		{"cf.nc:s", "gzip,fletcher32", "variable-length"},

		{"plain.h5:X/indptr", lossy, "anndata"},
		{"plain.h5:X/data", lossy, allowed},
		{"plain.h5:indices", lossy, allowed},
		{"plain.h5:units/spikes_index", lossy, "NWB"},
		{"plain.h5:series/timestamps", lossy, "NWB"},
		{"plain.h5:events/event_index", lossy, "NeXus"},
	} {
		conventions, about := open(t, dir, c.operand)
		chunk, filters := layoutAfter(t, about, c.change)
		err := conventions.Check(about, chunk, filters)
		if c.want == allowed && err != nil || c.want != allowed && (!IsRefusal(err) || !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s with %s: got %v, want %q", c.operand, c.change, err, c.want)
		}
		rule, err := conventions.ChunkRule(about)
		must(t, err)
		if !slices.Equal(chunk, about.Chunk) && rule.Allows(about.Chunk, chunk) != (c.want == allowed) {
			t.Errorf("%s with %s: the rule for advice is %+v", c.operand, c.change, rule)
		}
	}
}

func testTerms(t *testing.T, dir string) {
	for _, c := range []struct {
		operand, change, note string
		stated                int64
		oldIndex              bool
	}{
		{operand: "cf.nc:v", change: "chunk", stated: 7},
		{operand: "cf.nc:v", change: "contiguous", stated: 100},
		{operand: "cf.nc:v", change: "szip"},
		{operand: "cf.nc:v", change: "lzf", note: "netCDF has no filter lzf"},
		{operand: "cf.nc:packed", change: "scaleoffset:bits=3", note: "scale_factor"},
		{operand: "plain.h5:d", change: "chunk"},
		{operand: "plain.h5:d", change: "lzf"},
		{operand: "tables.h5:carray", change: "blosc"},
		{operand: "tables.h5:carray", change: "zstd", note: "plugin"},
		{operand: "n.nwb:d", change: "gzip"},
		{operand: "n.nwb:d", change: "lzf", note: "MatNWB"},
		{operand: "j.jld2:numbers", change: "chunk", oldIndex: true},
		{operand: "j.jld2:numbers", change: "lz4", note: "JLD2Lz4", oldIndex: true},
	} {
		conventions, about := open(t, dir, c.operand)
		chunk, filters := layoutAfter(t, about, c.change)
		terms, err := conventions.Terms(about, chunk, filters)
		must(t, err)
		attributes := map[string][]int64{}
		if c.stated > 0 {
			attributes["_ChunkSizes"] = []int64{c.stated}
		}
		notes := strings.Join(terms.Notes, " ")
		rightNotes := strings.Contains(notes, c.note) && (notes == "") == (c.note == "")
		if !rightNotes || terms.OldIndex != c.oldIndex || !maps.EqualFunc(terms.Attributes, attributes, slices.Equal) {
			t.Errorf("got %+v, want %+v", terms, c)
		}
	}
}

func testMissing(t *testing.T, dir string) {
	const harmless = ""
	single := func(x float32) float64 { return float64(x) }
	for _, c := range []struct {
		operand             string
		fill, before, after float64
		want                string
	}{
		{"cf.nc:filled", -9, 1, 2, harmless},
		{"cf.nc:filled", -9, -9, -9.01, "_FillValue"},
		{"cf.nc:filled", -9, -8.99, -9, "_FillValue"},
		{"cf.nc:filled", -9, -2, -2.01, "missing_value"},
		{"cf.nc:filled", -9, 50, 50.01, "valid_max"},
		{"cf.nc:filled", -9, 50.01, 50, "valid_max"},
		{"cf.nc:filled", -9, 50, 49.99, harmless},
		{"cf.nc:filled", -9, 60, 61, harmless},
		{"cf.nc:v", 0, single(9.969209968386869e36), 9.9e36, "default fill"},
		{"cf.nc:packed", 0, 20, 21, "valid_range"},
		{"cf.nc:packed", 0, 19, 20, harmless},
		{"cf.nc:unsigned", 0, -6, -5, "valid_range"},
		{"cf.nc:unsigned", 0, 127, -128, harmless},
		{"plain.h5:precise", 0, single(-999.9), -999, "missing_value"},
		{"plain.h5:precise", 0, single(-8888.8), -8888, "CodeMissingValue"},
		{"plain.h5:precise", 0, single(9.969209968386869e36), 9.9e36, harmless},
		{"plain.h5:precise", 0, 0, 0.01, harmless},
		{"plain.h5:precise", 5, 5, 5.01, "fill value"},
		{"plain.h5:precise", 0, math.NaN(), 0, "NaN"},
		{"plain.h5:precise", 0, 1, math.Inf(1), "Inf"},
		{"plain.h5:precise", 0, math.NaN(), math.NaN(), harmless},
	} {
		conventions, about := open(t, dir, c.operand)
		missing, err := conventions.Missing(about, c.fill)
		must(t, err)
		if got := missing.Harm(c.before, c.after); !strings.Contains(got, c.want) || (got == "") != (c.want == harmless) {
			t.Errorf("got %q, want %+v", got, c)
		}
	}
}
