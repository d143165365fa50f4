package view

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestALossOnObjectStorageIsDividedIntoOpeningAndReading(t *testing.T) {
	run := func(hdf5Rate float64) *record.Record {
		get := presenttest.Plain(record.RangedGET, read(100))
		get.Depth = 1
		return presenttest.Run(get, presenttest.HDF5(record.OwnDriver, -1, read(hdf5Rate)))
	}
	says(t, objectConclusions(run(60)),
		"HDF5 spends 25% of its time on opening the file and the dataset, which the GETs need not do. Once they are open, it reads at 80.0 MiB/s.")
	omits(t, objectConclusions(run(100)), "opening")
}
