package emit

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

// traced returns advice for a program that calls a library, and uses datasets that have these filters.
func traced(library, filters string, created bool, names []string, advice ...record.Candidate) *record.Record {
	rec := advised("in/d.h5", names[0], advice...)
	e := rec.Explanation()
	e.Program = "./program"
	e.Subject.Filters = presenttest.Pipeline(filters)
	for _, name := range names {
		e.Uses = append(e.Uses, record.Use{File: "in/d.h5", Opened: "in/d.h5", Name: name, Created: created, Interface: library})
	}
	return rec
}

func newFilters(filters string) record.Candidate {
	c := newLayout(filters)
	c.Chunk = []int64{1, 200}
	return c
}

func keptOpen() record.Candidate {
	return record.Candidate{Role: record.NoRewrite, CacheBytes: 1 << 20, CacheSlots: 521, KeepOpen: true}
}

func TestEditsSayOnlyWhatChangesAndWhere(t *testing.T) {
	v, smaller := []string{"/v"}, largerCache
	smaller.CacheBytes, smaller.CacheSlots = 2<<20, 2003
	for want, parts := range map[string][]*record.Record{
		"# Add `chunks=(50,4)` where `frames` is created.\n# Add `chunks=(50,4)` where `g/w` is created.\n": {
			traced("h5py", "gzip:4", true, []string{"/frames", "/g/w", "/frames"}, newLayout("gzip:4")),
		},
		"# Set `complevel=1, shuffle=True` where `v` is created.\n": {
			traced("netcdf4", "gzip:9", true, v, newFilters("shuffle,gzip:1")),
		},
		"# To change the program itself, with no rewrite:\n# Add `rdcc_nbytes=8388608, rdcc_nslots=2003` where `h5py.File` opens `d.h5`.\n": {
			traced("", "none", false, v, largerCache, newLayout("none")), traced("h5py", "none", false, []string{"/w"}, smaller),
		},
		"# To change the program itself, with no rewrite:\n# Open `d.h5` once, before the loop, and use this for `v` inside it:\n" +
			"data = h5py.File(path, \"r\")[\"/v\"]\n": {traced("h5py", "none", false, v, keptOpen())},
		"# Add `chunks=(50,4)` where `a\\x0a\\x60 codin\\x67:utf-7` is created.\n": {
			traced("h5py", "none", true, []string{"/a\n` coding:utf-7"}, newLayout("none")),
		},
		"": {traced("pandas", "none", true, []string{"/obs/_i_table/a/sorted"}, newLayout("none"))},
	} {
		if got := InProgram(parts...); got != want {
			t.Errorf("got\n%swant\n%s", got, want)
		}
	}
}

func TestEachLibraryThatTheProgramMayCallGetsItsLine(t *testing.T) {
	for library, wants := range map[string][]string{
		record.InterfaceNetCDF4OrXarray:  {"calls netCDF4:", "set_var_chunk_cache", "calls xarray:", "netCDF4.set_chunk_cache"},
		record.InterfacePyTablesOrPandas: {"calls PyTables:", "`open_file`", "calls pandas:", "`HDFStore`"},
		record.InterfaceXarrayOnH5py:     {"driver_kwds=dict(rdcc_nbytes=8388608"},
		record.InterfaceR:                {"library(rhdf5)"},
	} {
		got := InProgram(traced(library, "none", false, []string{"/v"}, largerCache))
		for _, want := range wants {
			if !strings.Contains(got, want) {
				t.Errorf("%s lacks %q:\n%s", library, want, got)
			}
		}
	}
	says(t, traced("netcdf-fortran", "none", false, []string{"/v"}, largerCache), "fortran", "nf90_open")
}

func TestAdviceNeedsNoTrials(t *testing.T) {
	for _, created := range []bool{false, true} {
		rec := traced("h5py", "none", created, []string{"/v"}, largerCache, newLayout("gzip:1"))
		for i := range rec.Tuning().Candidates[1:] {
			rec.Tuning().Candidates[1+i].Trials = nil
			rec.Tuning().Candidates[1+i].Program = 3
		}
		for _, form := range Forms() {
			got := Snippet(rec, form)
			if got == "" || strings.Contains(got, nothingToChange) || strings.Contains(got, "This creates") {
				t.Errorf("%s:\n%s", form, got)
			}
		}
	}
}
