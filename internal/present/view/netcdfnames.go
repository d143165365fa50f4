package view

import (
	"strings"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/present/doc"
)

// withNetCDFNames changes a report so that it calls each variable what netCDF calls it. Code keeps the name in HDF5,
// which every library finds.
func withNetCDFNames(d doc.Document) doc.Document {
	names := strings.NewReplacer("/"+h5.NonCoordinatePrefix, "/")
	for i, b := range d {
		if b.Kind != doc.Code {
			d[i].Text = names.Replace(b.Text)
		}
		if b.Table == nil {
			continue
		}
		for _, row := range b.Table.Rows {
			row[0] = names.Replace(row[0])
		}
	}
	return d
}
