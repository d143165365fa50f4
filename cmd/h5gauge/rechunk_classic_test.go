package main

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/presenttest"
	"github.com/h5gauge/h5gauge/internal/record"
)

func TestNetCDF3BecomesNetCDF4ThatItsReadersCannotTellApart(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, script("classic.py")+" write in 12")
	w.run(0, "h5gauge rechunk in/*.nc filtered/ --filter shuffle,gzip:1")
	w.run(0, "h5gauge rechunk in/*.nc chunked/ --chunk y=2,x=5")
	w.run(0, script("classic.py")+" judge in filtered chunked")
}

// withClassicFile writes in.nc as netCDF-3, with more attributes for tas.
func (w workplace) withClassicFile(attributes string) {
	w.Helper()
	w.run(0, `ncgen -k 64-bit-offset -o in.nc <<'END'
netcdf in {
dimensions: time = unlimited; lat = 100; lon = 200; nv = 2; letters = 3;
variables:
	float tas(time, lat, lon); tas:_FillValue = -9.f; tas:coordinates = "angle"; `+attributes+`
	double time(time); time:bounds = "time_bnds";
	double time_bnds(time, nv); float lat(lat); short height(lat, lon); float angle(lat, lon); int crs; char name(nv, letters);
	:title = "t";
data: time = 1, 2, 3; crs = 4326; name = "ab", "cde";
}
END`)
}

func TestNetCDF3HasTheStructureThatNetCDFGivesIt(t *testing.T) {
	w := newWorkplace(t)
	w.withClassicFile("")
	w.rechunk("in.nc out.nc --filter none")
	w.run(0, "ncdump in.nc | ncgen -k nc7 -o wanted.nc")
	w.run(0, "dump() { ncdump -s -n x $1 | grep -v _NCProperties; }; diff <(dump wanted.nc) <(dump out.nc)")
	w.python(`def scales(name):
    with h5py.File(name) as f:
        return [(d.name, d.dtype, d.shape, d.maxshape, d.fillvalue, d.attrs.get('NAME'), d.attrs.get('CLASS'),
                 list(d.attrs.get('_Netcdf4Coordinates', [])), [[s.name for s in axis.values()] for axis in d.dims],
                 [(f[user].name, axis) for user, axis in d.attrs.get('REFERENCE_LIST', [])]) for d in f.values()]
assert scales('out.nc') == scales('wanted.nc'), (scales('out.nc'), scales('wanted.nc'))`)
}

func TestFlagsChooseAmongNetCDF3Variables(t *testing.T) {
	w := newWorkplace(t)
	w.withClassicFile("")
	w.run(0, "cp in.nc before.nc")
	w.saveAdvice(func(_ *record.Subject, layout *record.Candidate) {
		layout.Chunk = []int64{3, 5, 5}
		layout.Filters = presenttest.Pipeline("gzip:2")
	})
	for flags, want := range map[string]string{
		"--filter gzip:1":                  "/angle 100,200 gzip:1; /height 100,200 gzip:1; /name 2,3 gzip:1; /tas 1,100,200 gzip:1",
		"--filter gzip:1 --dry-run":        "/angle 100,200 gzip:1; /height 100,200 gzip:1; /name 2,3 gzip:1; /tas 1,100,200 gzip:1",
		"--filter gzip:1 --dataset 'ti*s'": "/time_bnds 3,2 gzip:1",
		"--filter gzip:1 --chunk lon=8":    "/height 100,8 gzip:1; /tas 1,100,8 gzip:1",
		"--filter gzip:1 --chunk 3,4,5":    "/tas 3,4,5 gzip:1",
		"--advice advice.h5":               "/tas 3,5,5 gzip:2",
	} {
		result := w.rechunk("in.nc out.nc " + flags)
		all := result.Datasets
		result.Datasets = nil
		for _, d := range all {
			if len(d.Filters) > 0 {
				result.Datasets = append(result.Datasets, d)
			}
			if d.OldChunk != nil {
				t.Errorf("%s had the chunk %v", d.Name, d.OldChunk)
			}
		}
		w.requireLayouts(result, want)
		if result.Verified == strings.Contains(flags, "--dry-run") {
			t.Errorf("%s: %+v", flags, result)
		}
	}
	w.run(0, "cmp in.nc before.nc")
	w.refuses("h5gauge rechunk in.nc in.nc --filter gzip:1 --force", "only ever read")
	w.run(0, "truncate -s -1 in.nc")
	w.refuses("h5gauge rechunk in.nc cut.nc --filter gzip:1", "truncated", "holds 2 of its 3 records")
	w.refuses("h5gauge explain in.nc", "netCDF-3", "truncated")
}

func TestWhatNetCDF4CannotHoldIsNotCalledVerified(t *testing.T) {
	w := newWorkplace(t)
	w.withClassicFile(`tas:NAMe = "mine"; tas:NAME_ = "taken";`)
	w.run(0, "sed -i s/NAMe/NAME/ in.nc; echo more >>in.nc")
	o := w.run(0, "h5gauge rechunk in.nc out.nc --filter gzip:1").fitsTheTerminal()
	o.says("tas:NAME becomes NAME__", "netCDF-4 cannot hold", "5 B after the last value")
	w.run(0, "ncdump -h out.nc").says(`tas:NAME__ = "mine"`, `tas:NAME_ = "taken"`)
}

func TestADryRunOfATinyNetCDF3FileCountsTheNewStructure(t *testing.T) {
	w := newWorkplace(t)
	w.run(0, `echo 'netcdf in {dimensions: x = 10; y = 15; variables: float y(x, y);}' | ncgen -k classic -o in.nc`)
	const arguments = "in.nc out.nc --dataset y --chunk 5,5"
	estimate := w.rechunk(arguments + " --dry-run").OutBytes
	if size := w.rechunk(arguments).OutBytes; estimate < size*3/4 || estimate > size*5/4 {
		w.Errorf("the estimate is %d bytes, and the file has %d", estimate, size)
	}
}
