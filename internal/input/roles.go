package input

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A Role is what a dataset is for, as far as its attributes and its name tell.
type Role string

// The roles. All but Data are helpers.
const (
	Data        Role = "data"
	Mask        Role = "mask"
	Coordinate  Role = "coordinate"
	Bounds      Role = "bounds"
	HiddenIndex Role = "index"     // kept by a library for itself
	Dimension   Role = "dimension" // of netCDF, with no variable
)

// RoleOrder has the roles, the likeliest to be the user's data first.
var RoleOrder = []Role{Data, Mask, Coordinate, Bounds, HiddenIndex, Dimension}

var (
	coordinateNames = []string{"lat", "lon", "latitude", "longitude", "time"}
	indexNames      = []string{"indptr", "indices"} // of a sparse matrix
)

// Roles holds the roles that datasets give to others by naming them in their attributes.
type Roles map[location]Role

type location struct{ file, name string }

// Learn takes what one dataset says about others. Call it for every dataset before Of.
func (r Roles) Learn(about *h5.Description, says h5.Conventions) {
	r.mark(about, says.Coordinates, Coordinate)
	r.mark(about, says.Bounds, Bounds)
}

func (r Roles) mark(by *h5.Description, names []string, role Role) {
	for _, name := range names {
		if path.IsAbs(name) {
			r[location{by.File, name}] = role
			continue
		}
		for group := by.Name; group != "/"; { // CF looks in the groups above too
			group = path.Dir(group)
			if full := path.Join(group, name); full != by.Name {
				r[location{by.File, full}] = role
			}
		}
	}
}

// Of returns the role of a dataset that the user knows by the given name.
func (r Roles) Of(about *h5.Description, says h5.Conventions, name string) Role {
	switch {
	case says.BareDimension:
		return Dimension
	case says.Scale:
		return Coordinate
	}
	return cmp.Or(r[location{about.File, about.Name}], roleByName(name))
}

func roleByName(name string) Role {
	base := strings.ToLower(path.Base(name))
	first := strings.TrimSuffix(base, strings.TrimLeftFunc(base, isLetter))
	last := strings.TrimPrefix(base, strings.TrimRightFunc(base, isLetter))
	switch {
	case strings.Contains(name, "/"+indexPrefix), strings.Contains(name, "/__categories/"): // PyTables, anndata
		return HiddenIndex
	case slices.Contains(indexNames, base):
		return HiddenIndex
	case last == "bnds", last == "bounds":
		return Bounds
	case slices.Contains(coordinateNames, base):
		return Coordinate
	case strings.HasSuffix(last, "mask"), first == "mask", base == "flatfield":
		return Mask
	}
	return Data
}

func isLetter(r rune) bool { return 'a' <= r && r <= 'z' }
