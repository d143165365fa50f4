package emit

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// These tests put the emitted lines into small programs, and ask the real libraries what came of them.

// A change is a new layout for a dataset of 100 by 200 that has chunks of 1 by 200 and the old filters.
type change struct {
	old  string
	to   record.Candidate
	want string // the chunk and the filters, as the Python function layout gives them
}

func changes() []change {
	contiguous := newLayout("none")
	contiguous.Chunk = nil
	return []change{
		{"gzip:9", newLayout("gzip:9"), "50,4 gzip9"},
		{"gzip:9", newFilters("shuffle,gzip:1"), "1,200 shuffle gzip1"},
		{"none", newLayout("gzip:2"), "50,4 gzip2"},
		{"gzip:9", newFilters("none"), "1,200"},
		{"gzip:9", contiguous, "contiguous"},
	}
}

const layoutInPython = `
def layout(file, name="v"):
    with h5py.File(file) as f:
        d = f[name]
        words = [",".join(map(str, d.chunks)) if d.chunks else "contiguous"] + ["shuffle"] * d.shuffle
        return " ".join(words + ([d.compression + str(d.compression_opts)] if d.compression else []))
def check(file, want, name="v"):
    assert layout(file, name) == want, (file, layout(file, name), want)
`

var keywordsInSentence = regexp.MustCompile("(?:Add|Set) `([^`]*)`")

// pasted returns the keywords or else the statements of a program's edits.
func pasted(rec *record.Record) string {
	text := InProgram(rec)
	if match := keywordsInSentence.FindStringSubmatch(text); match != nil {
		return match[1]
	}
	return regexp.MustCompile(`(?m)^(#|//|!).*\n`).ReplaceAllString(text, "")
}

func (c change) lines(library string) string {
	return pasted(traced(library, c.old, true, []string{"/v"}, c.to))
}

func readerLines(library string, c record.Candidate) string {
	return pasted(traced(library, "none", false, []string{"/v"}, c))
}

// design returns the program for a dataset that has no file. It has a cache of its own, and can grow.
func design(form string) string {
	c := newLayout("shuffle,gzip:3")
	c.DefaultCache = false
	rec := advised("", "v", c)
	rec.Tuning().Subject.Extendable = true
	return Snippet(rec, form)
}

func TestPythonEditsTakeEffect(t *testing.T) {
	t.Parallel()
	script := layoutInPython + `
import ctypes, netCDF4, pandas, tables, xarray
values = np.ones((100, 200), "f4")
def edited(keywords, **old):
    return old | eval("dict(" + keywords + ")")
def with_h5py(file, level, keywords):
    old = dict(compression="gzip", compression_opts=level) if level else {}
    with h5py.File(file, "w") as f:
        f.create_dataset("v", data=values, **edited(keywords, chunks=(1, 200), **old))
def with_netcdf4(file, level, keywords):
    old = dict(zlib=True, complevel=level, shuffle=False) if level else {}
    with netCDF4.Dataset(file, "w") as f:
        axes = f.createDimension("t", 100), f.createDimension("x", 200)
        f.createVariable("v", "f4", axes, **edited(keywords, chunksizes=(1, 200), **old))
def with_xarray(file, level, statements):
    with_netcdf4("old-" + file, level, "")
    ds = xarray.load_dataset("old-" + file)
    if "chunksizes=(" in statements:
        ds["v"].encoding["original_shape"] = 300, 200  # as for a part of a larger variable
    exec(statements)
    ds.to_netcdf(file)
def with_pytables(file, level, keywords):
    with tables.open_file(file, "w") as f:
        f.create_carray("/", "v", obj=values, **edited(keywords, chunkshape=(1, 200), filters=tables.Filters(level, shuffle=False)))
def cache(dataset):
    return h5py.h5d.DatasetID.get_access_plist(dataset).get_chunk_cache()[:2]
def node_cache(node):
    library = ctypes.CDLL(tables.hdf5extension.__file__)
    library.H5Dget_access_plist.restype = ctypes.c_int64
    access = ctypes.c_int64(library.H5Dget_access_plist(ctypes.c_int64(node._v_objectid)))
    slots, size = ctypes.c_size_t(), ctypes.c_size_t()
    library.H5Pget_chunk_cache(access, ctypes.byref(slots), ctypes.byref(size), None)
    return slots.value, size.value
larger = 1009, 8 << 20
`
	add := func(format string, args ...any) { script += fmt.Sprintf(format, args...) + "\n" }
	for _, library := range []string{"h5py", "netcdf4", "xarray", "pytables"} {
		for i, c := range changes() {
			if library != "pytables" || c.to.Chunk != nil {
				file := fmt.Sprint(library, i)
				add("with_%s(%q, %d, %q); check(%[2]q, %[5]q)", library, file, strings.Count(c.old, "9")*9, c.lines(library), c.want)
			}
		}
		add("paste(%q); made = [name for name in os.listdir() if name.startswith('data.')][0]", design(library))
		add(`check(made, "50,4 shuffle gzip3"); fails(paste, %q); os.remove(made)`, design(library))
		add(`path = "%s0"; %s`, library, readerLines(library, keptOpen()))
		add("assert data[3].shape == (200,)")
	}
	add(`with h5py.File("h5py1", %s) as f: assert cache(f["v"].id) == larger`, readerLines("h5py", largerCache))
	add(`with tables.open_file("pytables1", %s) as f: assert node_cache(f.root.v) == larger`, readerLines("pytables", largerCache))
	add("file = netCDF4.Dataset('netcdf41')\n%sassert file['v'].get_var_chunk_cache()[:2] == larger[::-1]", readerLines("netcdf4", largerCache))
	add("%sstore = xarray.backends.NetCDF4DataStore.open('xarray1')\nassert store.ds['v'].get_var_chunk_cache()[:2] == larger[::-1]",
		readerLines("xarray", largerCache))

	table := func(chunk int64, filters string) string {
		c := newLayout(filters)
		c.Chunk = []int64{chunk}
		rec := traced("pandas", "shuffle,gzip:9", true, []string{"/v/table"}, c)
		subject := &rec.Tuning().Subject
		subject.Shape, subject.Chunk, subject.Type = []int64{9}, []int64{4096}, "V16"
		return pasted(rec)
	}
	add(`frame = pandas.DataFrame({"a": [1.0]})
frame.to_hdf("table", key="v", format="table", index=False, **edited(%q, complevel=9))
check("table", "4096 shuffle gzip1", "v/table")`, table(4096, "shuffle,gzip:1"))
	for wanted, made := range map[int64]int64{8192: 8192, 30000: 32768, 1 << 30: 524288} {
		add(`with pandas.HDFStore("rows", "w") as store: store.append("v", frame, index=False, %s)
check("rows", "%d", "v/table")`, table(wanted, "shuffle,gzip:9"), made)
	}
	add(`with pandas.HDFStore("table", "r", %s) as store: assert node_cache(store.root.v.table) == larger
assert len(pandas.read_hdf("table", %[1]s)) == 1
path = "table"; %sassert len(pandas.read_hdf(store, "v")) == 1 and store.is_open`,
		readerLines("pandas", largerCache), readerLines("pandas", keptOpen()))
	newFolder(t).python("%s", script)
}

// A compiledProgram has the formats of a program's parts. create takes the file, the old level of gzip and the
// emitted lines. read takes the lines for the cache.
type compiledProgram struct{ form, suffix, build, head, create, read, tail string }

const (
	buildC       = "gcc -Werror -I/usr/include/hdf5/serial %s -lnetcdf -lhdf5_serial"
	buildFortran = "gfortran -I/usr/include -I/usr/include/hdf5/serial %s -lnetcdff -lhdf5_serial_fortran"
)

var compiledPrograms = []compiledProgram{
	{"c", ".c", buildC, "#include <hdf5.h>\nint main(void) {\n", `{
hid_t file = H5Fcreate(%q, H5F_ACC_EXCL, 0, 0), dcpl = H5Pcreate(H5P_DATASET_CREATE);
H5Pset_chunk(dcpl, 2, (hsize_t[]){1, 200});
if (%[2]d) H5Pset_deflate(dcpl, %[2]d);
%[3]sH5Dclose(H5Dcreate2(file, "v", H5T_NATIVE_FLOAT, H5Screate_simple(2, (hsize_t[]){100, 200}, 0), 0, dcpl, 0));
H5Fclose(file);
}
`, `%ssize_t slots, bytes;
H5Pget_chunk_cache(H5Dget_access_plist(H5Dopen2(H5Fopen("c0", 0, 0), "v", dapl)), &slots, &bytes, 0);
return slots != 1009 || bytes != 8 << 20;
`, "}\n"},
	{"netcdf-c", ".c", buildC, "#include <netcdf.h>\nint main(void) {\nint ncid, varid, axes[2];\n",
		`nc_create(%q, NC_NETCDF4, &ncid); nc_def_dim(ncid, "t", 100, axes); nc_def_dim(ncid, "x", 200, axes + 1);
nc_def_var(ncid, "v", NC_FLOAT, 2, axes, &varid); nc_def_var_chunking(ncid, varid, NC_CHUNKED, (size_t[]){1, 200});
if (%[2]d) nc_def_var_deflate(ncid, varid, 0, 1, %[2]d);
%[3]snc_close(ncid);
`, `nc_open("netcdf-c0", 0, &ncid);
%ssize_t slots, bytes;
nc_get_var_chunk_cache(ncid, varid, &bytes, &slots, 0);
return slots != 1009 || bytes != 8 << 20;
`, "}\n"},
	{"fortran", ".f90", buildFortran, `use hdf5
implicit none
integer(hid_t) :: file, dcpl, dapl, space, data
integer(size_t) :: slots, bytes
integer :: status
real :: w0
call h5open_f(status); call h5screate_simple_f(2, [200_hsize_t, 100_hsize_t], space, status)
`, `call h5fcreate_f(%q, H5F_ACC_EXCL_F, file, status); call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, status)
call h5pset_chunk_f(dcpl, 2, [200_hsize_t, 1_hsize_t], status)
if (%[2]d > 0) call h5pset_deflate_f(dcpl, %[2]d, status)
%[3]scall h5dcreate_f(file, "v", H5T_NATIVE_REAL, space, data, status, dcpl)
call h5dclose_f(data, status); call h5fclose_f(file, status)
`, `call h5fopen_f("fortran0", H5F_ACC_RDONLY_F, file, status)
%scall h5dopen_f(file, "v", data, status, dapl_id=dapl); call h5dget_access_plist_f(data, dapl, status)
call h5pget_chunk_cache_f(dapl, slots, bytes, w0, status)
if (slots /= 1009 .or. bytes /= 8388608) error stop
`, "end\n"},
	{"netcdf-fortran", ".f90", buildFortran, "use netcdf\nimplicit none\ninteger :: ncid, varid, t, x, status, slots, mib\n",
		`status = nf90_create(%q, NF90_NETCDF4, ncid)
status = nf90_def_dim(ncid, "t", 100, t); status = nf90_def_dim(ncid, "x", 200, x)
status = nf90_def_var(ncid, "v", NF90_FLOAT, [x, t], varid, chunksizes=[200, 1])
if (%[2]d > 0) status = nf90_def_var_deflate(ncid, varid, 0, 1, %[2]d)
%[3]sstatus = nf90_close(ncid)
`, `status = nf90_open("netcdf-fortran0", NF90_NOWRITE, ncid, %s)
status = nf90_inquire_variable(ncid, varid, cache_size=mib, cache_nelems=slots)
if (slots /= 1009 .or. mib /= 8) error stop
`, "end\n"},
}

func TestCompiledEditsTakeEffect(t *testing.T) {
	t.Parallel()
	f := newFolder(t)
	checks := layoutInPython
	for _, p := range compiledPrograms {
		source := p.head
		for i, c := range changes() {
			file := fmt.Sprint(p.form, i)
			level := strings.Count(c.old, "9") * 9
			if strings.Contains(InProgram(traced(p.form, c.old, true, []string{"/v"}, c.to)), "Take the filters out") {
				level = 0
			}
			source += fmt.Sprintf(p.create, file, level, c.lines(p.form))
			checks += fmt.Sprintf("check(%q, %q)\n", file, c.want)
		}
		source += fmt.Sprintf(p.read, readerLines(p.form, largerCache)) + p.tail
		for _, text := range []string{source, design(p.form)} {
			f.must(os.WriteFile(filepath.Join(f.dir, "program"+p.suffix), []byte(text), 0o600))
			f.run(fmt.Sprintf(p.build, "program"+p.suffix)+" && ./a.out || { cat; exit 1; }", text)
		}
		f.run("! ./a.out && mv data.* new-"+p.form, "")
		checks += fmt.Sprintf("check(%q, '50,4 shuffle gzip3'); assert h5py.File(%[1]q)['v'].maxshape[0] is None\n", "new-"+p.form)
	}
	f.python("%s", checks)
}
