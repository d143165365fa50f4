package classic

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// maxRank is the most axes that an HDF5 dataset can have.
const maxRank = 32

// nameDatasets finds the dataset of each variable, and refuses what netCDF-4 cannot hold.
func (f *File) nameDatasets() error {
	unfit := func(name string) bool {
		return name == "." || strings.Contains(name, "/") || strings.HasPrefix(name, h5.NonCoordinatePrefix)
	}
	for _, d := range f.model.Dimensions {
		if unfit(d.Name) {
			return fmt.Errorf("netCDF-4 cannot have a dimension called %q; rename it with ncrename", d.Name)
		}
	}
	f.byDataset = make(map[string]*Variable, len(f.variables))
	for i, name := range f.model.DatasetNames() {
		v := f.variables[i]
		if unfit(v.Name) || len(name) > maxNameBytes {
			return fmt.Errorf("netCDF-4 cannot have a variable called %q; rename it with ncrename", v.Name)
		}
		if len(v.Shape) > maxRank {
			return fmt.Errorf("%q has %d dimensions, and netCDF-4 allows %d", v.Name, len(v.Shape), maxRank)
		}
		v.Path = "/" + name
		f.byDataset[name] = v
	}
	return nil
}

// Structure returns a new HDF5 file in memory, which is this one as netCDF-4. Only its scalars hold values. The caller
// closes it.
func (f *File) Structure() (*h5.File, error) {
	model, err := f.asNetCDF4()
	if err != nil {
		return nil, err
	}
	return model.Structure()
}

// StructureName returns a name under which this process can open the Structure, until the file is closed.
func (f *File) StructureName() (string, error) {
	name := func(file *os.File) string { return fmt.Sprintf("/proc/self/fd/%d", file.Fd()) }
	if f.named != nil {
		return name(f.named), nil
	}
	model, err := f.asNetCDF4()
	if err != nil {
		return "", err
	}
	descriptor, err := unix.MemfdCreate("netCDF-4 structure", unix.MFD_CLOEXEC)
	if err != nil {
		return "", fmt.Errorf("make a file in memory: %w", err)
	}
	file := os.NewFile(uintptr(descriptor), "netCDF-4 structure")
	if err := model.WriteStructure(name(file)); err != nil {
		_ = file.Close() // the first error is the cause
		return "", err
	}
	f.named = file
	return name(file), nil
}

// ClassicModel reports whether the Structure has netCDF-4's classic model, which lacks the types that CDF-5 added.
func (f *File) ClassicModel() bool {
	return haveClassicTypes(f.model.Attributes) && !slices.ContainsFunc(f.model.Variables, func(v h5.NetCDFVariable) bool {
		return !inClassicModel(v.Type) || !haveClassicTypes(v.Attributes)
	})
}

// asNetCDF4 returns the header with what netCDF-4 adds to it.
func (f *File) asNetCDF4() (model h5.NetCDF, err error) {
	model = f.model
	model.ClassicModel = f.ClassicModel()
	model.Attributes, _ = withoutReservedNames(model.Attributes, "")
	model.Variables = slices.Clone(model.Variables)
	for i, v := range f.variables {
		about := &model.Variables[i]
		about.Attributes, _ = withoutReservedNames(about.Attributes, v.Name)
		about.Fill = fillOf(about)
		if v.isRecord {
			about.Chunk = defaultChunk(v.Shape, v.Type.Size, true)
		}
		if len(v.Shape) == 0 {
			about.Scalar, err = v.readScalar()
		}
		if err != nil {
			return model, fmt.Errorf("variable %s: %w", v.Name, err)
		}
	}
	return model, nil
}

// readScalar reads a scalar by both routes, since verification compares only the Structure's value with the output's.
func (v *Variable) readScalar() ([]byte, error) {
	value := make([]byte, v.Type.Size)
	again := make([]byte, v.Type.Size)
	err := cmp.Or(v.ReadBox(nil, nil, nil, value), v.RereadBox(nil, nil, nil, again))
	if err == nil && !bytes.Equal(value, again) {
		err = errors.New("its value changed while it was read")
	}
	return value, err
}

func haveClassicTypes(attributes []h5.NetCDFAttribute) bool {
	return !slices.ContainsFunc(attributes, func(a h5.NetCDFAttribute) bool { return !inClassicModel(a.Type) })
}

// fillOf returns a variable's _FillValue, or else its type's default. netCDF-C does not fill with an attribute that
// has another type or several values.
func fillOf(v *h5.NetCDFVariable) []byte {
	for _, a := range v.Attributes {
		if a.Name == "_FillValue" && a.Type == v.Type && int64(len(a.Values)) == v.Type.Size {
			return a.Values
		}
	}
	fill := []byte(defaultFills[v.Type])
	toNative(fill, v.Type.Size)
	return fill
}

// reservedNames are those of NC_reserved in netCDF-C. In a netCDF-4 file it hides such an attribute, or takes it for a
// part of the file's structure.
var reservedNames = []string{
	"CLASS", "DIMENSION_LIST", "NAME", "REFERENCE_LIST", "_ARRAY_DIMENSIONS", "_Codecs", "_Format", "_IsNetcdf4",
	"_NCProperties", "_Netcdf4Coordinates", "_Netcdf4Dimid", "_SuperblockVersion", "_nc3_strict",
	"_nczarr_array", "_nczarr_attr", "_nczarr_group", "_nczarr_superblock",
}

// withoutReservedNames returns the attributes of a variable, or of the file for "", with an underscore after each
// reserved name. It also describes each change. The file's _NCProperties keeps its name, since it means the same there.
func withoutReservedNames(attributes []h5.NetCDFAttribute, variable string) ([]h5.NetCDFAttribute, []string) {
	renamed := slices.Clone(attributes)
	var changes []string
	for i, a := range attributes {
		isProvenance := variable == "" && a.Name == "_NCProperties" && a.Type == h5.NetCDFChar && len(a.Values) > 0
		if isProvenance || !slices.Contains(reservedNames, a.Name) {
			continue
		}
		name := a.Name + "_"
		for slices.ContainsFunc(attributes, func(other h5.NetCDFAttribute) bool { return other.Name == name }) {
			name += "_"
		}
		renamed[i].Name = name
		changes = append(changes,
			fmt.Sprintf("the attribute %s:%s becomes %s, since netCDF-4 reserves its name", variable, a.Name, name))
	}
	return renamed, changes
}

// Altered describes each thing that netCDF-4 cannot hold as the file has it, and that a reader would notice.
func (f *File) Altered() []string {
	_, altered := withoutReservedNames(f.model.Attributes, "")
	for _, v := range f.model.Variables {
		_, changes := withoutReservedNames(v.Attributes, v.Name)
		altered = append(altered, changes...)
	}
	hasRecords := slices.ContainsFunc(f.variables, func(v *Variable) bool { return v.isRecord })
	for _, d := range f.model.Dimensions {
		if d.Unlimited && d.Length > 0 && !hasRecords {
			altered = append(altered, fmt.Sprintf("the dimension %s goes from length %d to 0, since no variable has it",
				d.Name, d.Length))
		}
	}
	return altered
}

// LeftOut describes what the file holds that no reader can reach, such as a record that a writer did not live to count.
func (f *File) LeftOut() []string {
	if f.endsInPadding() {
		return nil
	}
	return []string{units.Bytes(f.size-f.end) + " after the last value that the header counts"}
}

// endsInPadding reports whether only a few zeros follow the values, as a writer of whole blocks leaves them.
func (f *File) endsInPadding() bool {
	const largestBlock = 64 * units.KiB
	if f.size-f.end > largestBlock {
		return false
	}
	rest := make([]byte, max(f.size-f.end, 0))
	_, err := f.file.ReadAt(rest, f.end)
	return err == nil && len(bytes.TrimLeft(rest, "\x00")) == 0
}
