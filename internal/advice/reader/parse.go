package reader

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
)

// libraryText is a name, and perhaps a version after any usual separator.
var libraryText = regexp.MustCompile(`^(?:lib)?(hdf5|h5py|h5netcdf|netcdf(?:4|-c)?)(?:[\s:=@/_-]+(.*)|(\d+\..*))?$`)

// versionText may end in a pre-release or a patch level, as 4.9.3-rc1 and 4.4.1.1 do.
var versionText = regexp.MustCompile(`^v?(\d{1,4})(?:\.(\d{1,4}))?(?:\.(\d{1,4}))?(?:\.x|\.\d+|[-+]\w+)?$`)

// versionHints say where to find the version that counts, which is not the Python package's.
var versionHints = map[string]string{
	HDF5:   "give libhdf5's version, as in hdf5:1.14.6; h5py shows it as h5py.version.hdf5_version",
	NetCDF: "give netCDF-C's version, as in netcdf:4.9.3; `nc-config --version` and netCDF4.__netcdf4libversion__ show it",
}

// Parse reads "hdf5" or "netcdf", with an optional version as in "netcdf:4.9.3". Numbers that a
// version leaves out are 0.
func Parse(text string) (Library, error) {
	match := libraryText.FindStringSubmatch(strings.ToLower(strings.TrimSpace(text)))
	if match == nil {
		return Library{}, errors.New("give hdf5 (as for h5py) or netcdf (as for netCDF4, xarray, NCO and CDO), " +
			"with a version if you know it, as in netcdf:4.9.3")
	}
	l := Library{Name: HDF5}
	if strings.HasPrefix(match[1], NetCDF) {
		l.Name = NetCDF
	}
	number := match[2] + match[3]
	if number == "" || l.Name == NetCDF && number == "4" { // netCDF-4 is the format
		return l, nil
	}
	version, ok := parseVersion(number)
	known := versionRanges[l.Name]
	if !ok || version[0] < known[0].first[0] || version[0] > known[len(known)-1].first[0] {
		return Library{}, fmt.Errorf("%q is not a known version; %s", number, versionHints[l.Name])
	}
	l.Version = version
	return l, nil
}

func parseVersion(text string) (Version, bool) {
	var version Version
	match := versionText.FindStringSubmatch(text)
	if match == nil {
		return version, false
	}
	for i := range version {
		version[i], _ = strconv.Atoi(match[i+1]) // 0 for a number that is left out
	}
	return version, true
}
