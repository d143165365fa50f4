package emit

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// This file has a whole program in each form, for a dataset that has no file yet. None replaces a file.

// isDesign reports whether the advice is for a dataset that only flags describe.
func isDesign(rec *record.Record) bool {
	return rec.Explanation().Subject.File == "" && !isTraced(rec)
}

// addProgram adds the program that creates the dataset in the best layout.
func (s *snippet) addProgram() {
	c := cmp.Or(advisedLayout(s.rec), s.rec.Candidate(record.NoRewrite), s.rec.Candidate(record.Current))
	if c == nil {
		return
	}
	if err := c.Filters.Validate(); err != nil {
		s.say("The layout cannot be written: %s.", quote.Printable(err.Error()))
		return
	}
	f := newFix(s.rec, c)
	f.subject.Layout = storage.Layout{} // so that the whole layout counts as a change
	f.setsCache = s.needsCache(f)
	f.axis, f.appends = appendAxis(s.rec.Explanation())
	r := s.form.program(f)
	s.say("%s", quote.Printable(r.summary))
	if r.code == "" {
		return
	}
	if f.Filters.Lossy() {
		s.say("Its filters (%s) are lossy: they change the values.", f.Filters)
	}
	if f.setsCache {
		s.say("Give the programs that read it the same chunk cache.")
	}
	s.WriteString(r.code)
	if other := s.rec.Candidate(record.NoRewrite); other != nil && other != c {
		s.say("Or keep chunk %s, with a cache of %s.", other.Chunk, CacheSize(f.subject, other))
	}
}

// The files that the programs create.
const newHDF5, newNetCDF = "data.h5", "data.nc"

func creates(file, format string, args ...any) layoutCode {
	return layoutCode{"This creates " + file + ", with an empty dataset for you to fill.", fmt.Sprintf(format, args...)}
}

// forCache returns text if the program must ask for its cache, and otherwise "".
func (f fix) forCache(text string) string {
	if !f.setsCache {
		return ""
	}
	return text
}

// indented returns the lines, each with an indent and its end.
func indented(indent string, lines ...string) string {
	var text strings.Builder
	for _, line := range lines {
		text.WriteString(indent + line + "\n")
	}
	return text.String()
}

func (f fix) element() storage.Type { return f.subject.Dataset().Type }

func (f fix) lacksType(library string) layoutCode {
	return refuse("There is no program in %s for the type %s; use --emit h5py.", library, f.subject.Type)
}

func (f fix) lacksFilters(library string) layoutCode {
	return refuse("There is no program in %s for the filters %s; use --emit h5py.", library, f.Filters)
}

func h5pyProgram(f fix) layoutCode {
	arguments, before := f.h5pyArguments()
	if f.subject.Extendable {
		arguments += ",\n        maxshape=" + tupleOf(f.limits("None"))
	}
	return creates(newHDF5, `%swith h5py.File(%q, "x"%s) as file:
    data = file.create_dataset(
        %s, %s, %q,
        %s)
    # %s
`, f.h5pyImport("h5py")+before, newHDF5, f.forCache(", "+f.h5pyCacheKeywords()),
		pythonString(f.subject.Name), tuple(f.firstShape()), f.subject.Type, arguments, f.howToFill("data", f.h5pyAppend()))
}

// netCDFTypes has the name that follows NC_ and NF90_ for each type that netCDF has.
var netCDFTypes = map[string]string{
	"int8": "BYTE", "int16": "SHORT", "int32": "INT", "int64": "INT64", "float32": "FLOAT", "float64": "DOUBLE",
	"uint8": "UBYTE", "uint16": "USHORT", "uint32": "UINT", "uint64": "UINT64",
}

// A dimension is an axis as netCDF defines it. Its length is 0 if it is unlimited.
type dimension struct {
	name   string
	length int64
}

func (f fix) dimensions() (dimensions []dimension) {
	for a, length := range f.subject.Shape {
		dimensions = append(dimensions, dimension{fmt.Sprintf("axis%d", a+1), length})
	}
	if f.subject.Extendable {
		dimensions[f.axis].length = 0
	}
	return dimensions
}

// pythonDimensions returns the names of the dimensions as a Python list.
func (f fix) pythonDimensions() string {
	var names []string
	for _, d := range f.dimensions() {
		names = append(names, pythonString(d.name))
	}
	return "[" + strings.Join(names, ", ") + "]"
}

func netCDF4Program(f fix) layoutCode {
	switch {
	case netCDFTypes[f.subject.Type] == "":
		return f.lacksType("netCDF4")
	case f.netCDFLayout() == "":
		return f.lacksFilters("netCDF4")
	}
	var definitions []string
	for _, d := range f.dimensions() {
		definitions = append(definitions, fmt.Sprintf("file.createDimension(%q, %d)", d.name, d.length))
	}
	cache := fmt.Sprintf("    data.set_var_chunk_cache(size=%d, nelems=%d)%s\n", f.CacheBytes, f.CacheSlots, aboutNelems)
	return creates(newNetCDF, `import netCDF4
with netCDF4.Dataset(%q, "w", clobber=False) as file:
%s    data = file.createVariable(
        %s, %q, %s,
        %s)
%s    # %s
`, newNetCDF, indented("    ", definitions...), f.variable(), f.subject.Type, f.pythonDimensions(), f.netCDFLayout(),
		f.forCache(cache), f.howToFill("data", "To append an array called block:\n    #   "+f.netCDF4Append()))
}

func xarrayProgram(f fix) layoutCode {
	switch {
	case netCDFTypes[f.subject.Type] == "":
		return f.lacksType("xarray")
	case f.netCDFLayout() == "":
		return f.lacksFilters("xarray")
	}
	arguments := f.xarrayGroup()
	if f.subject.Extendable {
		arguments += fmt.Sprintf(", unlimited_dims=[%q]", f.dimensions()[f.axis].name)
	}
	cache := fmt.Sprintf("import netCDF4\nnetCDF4.set_chunk_cache(size=%d, nelems=%d)%s\n", f.CacheBytes, f.CacheSlots, aboutNelems)
	code := fmt.Sprintf(`import numpy, xarray
%svalues = numpy.zeros(%s, %q)  # Put your values here.
layout = dict(%s)
ds = xarray.Dataset({%[5]s: (%[6]s, values)})
open(%[7]q, "x").close()  # xarray itself would replace a file.
ds.to_netcdf(%[7]q, engine="netcdf4", encoding={%[5]s: layout}%[8]s)
`, f.forCache(cache), tuple(f.firstShape()), f.subject.Type, f.netCDFLayout(),
		pythonString(path.Base(f.subject.Name)), f.pythonDimensions(), newNetCDF, arguments)
	if f.appends {
		return creates(newNetCDF, `%s# xarray cannot append to the file. To append an array called block, use netCDF4:
#   with netCDF4.Dataset(%q, "a") as file:
#       data = file[%s]
#       %s
`, code, newNetCDF, f.variable(), f.netCDF4Append())
	}
	return layoutCode{"This creates " + newNetCDF + ", with zeros in the place of your values.", code}
}

func pyTablesProgram(f fix) layoutCode {
	filters, ok := pyTablesFiltersOf(f.Filters)
	switch {
	case f.element().Class == storage.Opaque || f.element().BigEndian:
		return f.lacksType("PyTables")
	case !ok:
		return f.lacksFilters("PyTables")
	}
	call, layout := "create_array", ""
	shape := slices.Clone(f.subject.Shape)
	if f.Chunk != nil {
		call = "create_carray"
		layout = fmt.Sprintf(",\n        chunkshape=%s, %s", tuple(f.Chunk), filters.keyword())
	}
	if f.subject.Extendable {
		call = "create_earray"
		shape[f.axis] = 0
	}
	name := path.Join("/", f.subject.Name)
	return creates(newHDF5, `import tables
open(%[1]q, "x").close()  # PyTables itself would replace a file.
with tables.open_file(%[1]q, "w"%s) as file:
    data = file.%s(
        %s, %s, atom=tables.Atom.from_type(%q), shape=%s, createparents=True%s)
    # %s
`, newHDF5, f.forCache(", "+f.pyTablesCacheKeywords()), call, pythonString(path.Dir(name)), pythonString(path.Base(name)),
		f.subject.Type, tuple(shape), layout, f.howToFill("data", "To append an array called block: data.append(block)"))
}

func pandasProgram(fix) layoutCode {
	return refuse("pandas writes only its own tables, and takes no chunk; use --emit pytables.")
}

// hdf5Type returns the constant for the dataset's type in C and Fortran, or "" if not every libhdf5 has one.
func (f fix) hdf5Type() string {
	t := f.element()
	order := "LE"
	if t.BigEndian {
		order = "BE"
	}
	switch {
	case t.Class == storage.Int:
		return fmt.Sprintf("H5T_STD_I%d%s", 8*t.Size, order)
	case t.Class == storage.Uint:
		return fmt.Sprintf("H5T_STD_U%d%s", 8*t.Size, order)
	case t.Class == storage.Float && t.Size >= 4:
		return fmt.Sprintf("H5T_IEEE_F%d%s", 8*t.Size, order)
	}
	return ""
}

// leaf returns the dataset's name without its groups, which the compiled programs do not create.
func (f fix) leaf() string { return path.Base(f.subject.Name) }

func cProgram(f fix) layoutCode {
	if f.hdf5Type() == "" {
		return f.lacksType("C")
	}
	limits := "NULL"
	if f.subject.Extendable {
		limits = "\n        (hsize_t[]){" + strings.Join(f.limits("H5S_UNLIMITED"), ", ") + "}"
	}
	access := "H5P_DEFAULT"
	if f.setsCache {
		access = "dapl"
	}
	return creates(newHDF5, `#include <hdf5.h>
int main(void)
{
    hid_t file = H5Fcreate(%q, H5F_ACC_EXCL, H5P_DEFAULT, H5P_DEFAULT);
    hid_t space = H5Screate_simple(%d, (hsize_t[]){%s}, %s);
    hid_t dcpl = H5Pcreate(H5P_DATASET_CREATE);
%s%s    hid_t data = H5Dcreate2(file, %s, %s, space, H5P_DEFAULT, dcpl, %s);
    // %s
    return H5Dclose(data) < 0 || H5Fclose(file) < 0;
}
`, newHDF5, len(f.subject.Shape), spaced(f.firstShape()), limits, indented("    ", f.cLayout()...),
		f.forCache(indented("    ", cCacheEdit(f).statements...)), cString(f.leaf()), f.hdf5Type(), access,
		f.howToFill("data", "To append, call H5Dset_extent, select the new part in H5Dget_space(data), and H5Dwrite."))
}

func netCDFCProgram(f fix) layoutCode {
	layout, ok := netCDFInC.layout(f)
	switch {
	case netCDFTypes[f.subject.Type] == "":
		return f.lacksType("netCDF's C interface")
	case !ok:
		return f.lacksFilters("netCDF's C interface")
	}
	var definitions []string
	for a, d := range f.dimensions() {
		definitions = append(definitions, fmt.Sprintf("nc_def_dim(ncid, %q, %d, &dimids[%d]);", d.name, d.length, a))
	}
	return creates(newNetCDF, `#include <netcdf.h>
int main(void)
{
    int ncid, varid, dimids[%[1]d];
    if (nc_create(%[2]q, NC_NETCDF4 | NC_NOCLOBBER, &ncid) != NC_NOERR)
        return 1;
%[3]s    nc_def_var(ncid, %[4]s, NC_%[5]s, %[1]d, dimids, &varid);
%[6]s%[7]s    // %[8]s
    return nc_close(ncid) != NC_NOERR;
}
`, len(f.subject.Shape), newNetCDF, indented("    ", definitions...), cString(f.leaf()), netCDFTypes[f.subject.Type],
		indented("    ", layout...), f.forCache(indented("    ", netCDFCCacheEdit(f).statements...)),
		f.howToFill("varid", "To append, call nc_put_vara with a start at the end of the unlimited dimension."))
}

// fortranString returns text as a Fortran expression. Its literals have no escapes, so other bytes are joined on.
func fortranString(text string) string {
	var literal strings.Builder
	for _, b := range []byte(text) {
		if b < ' ' || b > '~' || b == '"' || b == '\\' {
			fmt.Fprintf(&literal, `"//char(%d)//"`, b)
		} else {
			literal.WriteByte(b)
		}
	}
	return `"` + literal.String() + `"`
}

func fortranProgram(f fix) layoutCode {
	if f.hdf5Type() == "" {
		return f.lacksType("Fortran")
	}
	limits := ""
	if f.subject.Extendable {
		limits = fmt.Sprintf(", &\n    spread(H5S_UNLIMITED_F, 1, %d)", len(f.subject.Shape))
	}
	if f.appends {
		limits = ", &\n    [integer(hsize_t) :: " + strings.Join(f.reversedLimits("H5S_UNLIMITED_F"), ", ") + "]"
	}
	return creates(newHDF5, `program create
  use hdf5
  implicit none
  integer(hid_t) :: file, space, dcpl, data%s
  integer :: status
  call h5open_f(status)
  call h5fcreate_f(%q, H5F_ACC_EXCL_F, file, status)
  if (status /= 0) error stop
  call h5screate_simple_f(%d, %s, space, status%s)
  call h5pcreate_f(H5P_DATASET_CREATE_F, dcpl, status)
%s%s  call h5dcreate_f(file, %s, %s, space, data, status, dcpl%s)
  if (status /= 0) error stop
  ! %s Fortran lists the axes in reverse.
  call h5dclose_f(data, status)
  call h5fclose_f(file, status)
end program
`, f.forCache(", dapl"), newHDF5, len(f.subject.Shape), fortranExtents(f.firstShape()), limits,
		indented("  ", f.fortranLayout()...), f.forCache(indented("  ", fortranCacheEdit(f).statements...)),
		fortranString(f.leaf()), f.hdf5Type(), f.forCache(", dapl_id=dapl"),
		f.howToFill("data", "To append, call h5dset_extent_f, and write the new part."))
}

func netCDFFortranProgram(f fix) layoutCode {
	layout, ok := netCDFInFortran.layout(f)
	switch {
	case netCDFTypes[f.subject.Type] == "":
		return f.lacksType("netCDF's Fortran interface")
	case !ok:
		return f.lacksFilters("netCDF's Fortran interface")
	}
	rank := len(f.subject.Shape)
	var definitions []string
	for a, d := range f.dimensions() {
		definitions = append(definitions, fmt.Sprintf("status = nf90_def_dim(ncid, %q, %d, dimids(%d))", d.name, d.length, rank-a))
	}
	return creates(newNetCDF, `program create
  use netcdf
  implicit none
  integer :: ncid, varid, dimids(%d), status
  status = nf90_create(%q, ior(NF90_NETCDF4, NF90_NOCLOBBER), ncid%s)
  if (status /= NF90_NOERR) error stop
%s  status = nf90_def_var(ncid, %s, NF90_%s, dimids, varid)
%s  ! %s Fortran lists the axes in reverse.
  if (nf90_close(ncid) /= NF90_NOERR) error stop
end program
`, rank, newNetCDF, f.forCache(", &\n    "+f.netCDFFortranCacheKeywords()), indented("  ", definitions...),
		fortranString(f.leaf()), netCDFTypes[f.subject.Type], indented("  ", layout...),
		f.howToFill("varid", "To append, give nf90_put_var a start just past the end."))
}

func juliaProgram(f fix) layoutCode {
	name := map[storage.Class]string{storage.Int: "Int", storage.Uint: "UInt", storage.Float: "Float"}[f.element().Class]
	if name == "" || f.hdf5Type() == "" || f.element().BigEndian {
		return f.lacksType("Julia")
	}
	return creates(newHDF5, `%sispath(%[2]q) && error("%[2]s exists")
h5open(%[2]q, "w") do file
    data = create_new(file, %s%d)
    # %s
end
%s`, juliaCreate(f).code, newHDF5, name, 8*f.element().Size,
		f.howToFill("data", "To append, call HDF5.set_extent_dims(data, new_size), and write the new part."), f.forCache(juliaOpen(f, newHDF5)))
}

func rProgram(f fix) layoutCode {
	layout := rCreate(f)
	switch {
	case f.hdf5Type() == "":
		return f.lacksType("R")
	case layout.code == "":
		return layout
	}
	limits := ""
	if f.subject.Extendable {
		limits = ", c(" + strings.Join(f.reversedLimits("H5Sunlimited()"), ", ") + ")"
	}
	cache := fmt.Sprintf("dapl <- H5Pcreate(\"H5P_DATASET_ACCESS\")\n%s\n", f.rCache())
	return creates(newHDF5, `%s%sfile <- H5Fcreate(%q, "H5F_ACC_EXCL")
space <- H5Screate_simple(c(%s)%s)
data <- H5Dcreate(file, %s, %q, space, dcpl = dcpl%s)
# %s
h5closeAll()
`, layout.code, f.forCache(cache), newHDF5, spaced(reversed(f.firstShape())), limits, rString(f.leaf()), f.hdf5Type(),
		f.forCache(", dapl = dapl"), f.howToFill("data", "To append, call H5Dset_extent(data, new_size), and write the new part."))
}
