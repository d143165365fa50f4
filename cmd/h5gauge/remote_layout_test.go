package main

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// requireMetadataFirst finds, without libhdf5's help, the signatures of headers and index blocks, and requires that each
// comes before every chunk. That is CMIP7's rule. It also requires each dataset's chunks to lie in the order of their index.
func (w workplace) requireMetadataFirst(file string) {
	w.Helper()
	w.python(fmt.Sprintf(`
import re
f = h5py.File('%s')
first = []
def look(name, d):
    if isinstance(d, h5py.Dataset) and d.chunks and d.id.get_num_chunks():
        count = d.id.get_num_chunks()
        offsets = [d.id.get_chunk_info(i).byte_offset for i in range(0, count, 1 + count // 200)]
        assert offsets == sorted(offsets) or d.maxshape[1:].count(None), name
        first.append(offsets[0])
f.visititems(look)
blocks = [m.start() for m in re.finditer(b'TREE[\0\1]|OHDR\2|SNOD\1|(BTLF|BTIN|FADB|EADB|EAIB)\0', open('%[1]s', 'rb').read())]
assert max(blocks) < min(first), (max(blocks), min(first))`, file))
}

func TestRechunkPutsTheMetadataFirstAndKeepsItThere(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay + `
with h5py.File('new.h5', 'w', libver='latest') as f:
    values = r.random((400, 400))
    f.create_dataset('fixed', data=values, chunks=(4, 8), compression='gzip')
    f.create_dataset('growing', data=values, chunks=(4, 8), maxshape=(None, 400), compression='gzip')
    f.create_dataset('twice', data=values, chunks=(4, 8), maxshape=(None, None), compression='gzip')
    f['texts'] = ['a', 'bc']`)
	w.run(0, "h5gauge rechunk days.nc cloud.nc --chunk 4M --metadata first").says("Verified", "its metadata first", "/time, /time_bnds")
	w.requireMetadataFirst("cloud.nc")
	w.python(`
import netCDF4
old, new = netCDF4.Dataset('days.nc'), netCDF4.Dataset('cloud.nc')
assert new['time'].chunking() == [200] and new['time_bnds'].chunking() == [200, 2]
assert [200, 40, 80] in (new['tas'].chunking(), new['pr'].chunking())
assert all(np.array_equal(old[name][:], new[name][:]) for name in old.variables)`)

	w.run(0, "h5gauge rechunk cloud.nc again.nc --chunk time=2,lat=8,lon=8").says("its metadata first")
	w.requireMetadataFirst("again.nc")
	w.run(0, "h5gauge rechunk new.h5 first.h5 --metadata FIRST && h5diff new.h5 first.h5")
	w.requireMetadataFirst("first.h5")
	w.run(0, "h5repack --metadata_block_size=2000000 days.nc repacked.nc && h5gauge rechunk repacked.nc kept.nc --chunk time=4,lat=8,lon=8")
	w.requireMetadataFirst("kept.nc")

	for _, line := range []string{"days.nc out.nc --chunk time=2,lat=8,lon=8", "cloud.nc out.nc --chunk time=2,lat=8,lon=8 --metadata anywhere"} {
		if o := w.run(0, "h5gauge rechunk --force "+line); strings.Contains(o.stdout.String(), "metadata first") {
			t.Errorf("%s:\n%s", line, &o.stdout)
		}
	}
	w.refuses("h5gauge rechunk days.nc x.nc --dataset tas --metadata first", "say what is to change in it")
}

func TestRechunkWritesKeepsAndRemovesPages(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay + "\nh5py.File('block.h5', 'w', userblock_size=512)['d'] = [1, 2]")
	w.run(0, "h5gauge rechunk days.nc paged.nc --page-size 256K").says("Verified", "pages of 256 KiB")
	w.run(0, "h5gauge rechunk paged.nc kept.nc --chunk 1M && h5gauge rechunk paged.nc none.nc --page-size none --metadata first")
	w.run(0, "h5gauge rechunk days.nc both.nc --page-size 1M --metadata first")
	for file, want := range map[string]string{"paged.nc": "PAGE_SIZE 262144", "kept.nc": "PAGE_SIZE 262144", "none.nc": "FSM_AGGR"} {
		w.run(0, "h5dump -B -H "+file+" && ncdump -h "+file+" && h5diff days.nc "+file+" /tas").says(want)
	}
	w.requireMetadataFirst("none.nc")
	w.requireMetadataFirst("both.nc")
	w.refuses("h5gauge rechunk days.nc x.nc --page-size 4K --metadata first", "cannot all come first in a page of 4.0 KiB")
	w.refuses("h5gauge rechunk block.h5 x.h5 --page-size 4K", "user block")
	w.refuses("h5gauge rechunk days.nc x.nc --page-size 100", "out of range")
}

func TestRemoteAdviceHoldsForTheRealReader(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay)
	s, _ := w.served()
	const line = "h5gauge tune days.nc --read 'tas[:,3,4]' --remote plain --budget 4s"
	w.run(0, line+" --apply cloud.nc --out r.h5 --out r.html --out r.csv --out r.cubex --out r.md").
		says("Rewrite the file with chunk", "the reader plain", "f = h5py.File(", "Verified").fitsTheTerminal()
	advised := decode[remoteResult](w, w.run(0, "h5gauge report r.h5 --json").stdout.Bytes()).Advice[record.Rechunk]
	promised := advised.Outcome("plain").RemoteCost
	w.requireAsLogged(s, promised, "cloud.nc", "f['tas'][:, 3, 4]")
	if promised.Requests > 25 || !advised.FileMeasured || len(advised.Remote) != 6 {
		t.Errorf("the advice is %+v", advised)
	}
	w.run(0, "h5gauge rechunk days.nc saved.nc --advice r.h5 && cmp cloud.nc saved.nc")
	w.run(0, "$(h5gauge report r.h5 --emit rechunk) && cmp cloud.nc days.rechunked.nc")

	w.run(0, strings.Replace(line, "days.nc", "cloud.nc", 1)+" --no-save").says("Keep the file as it is")
	w.refuses(line+" --filter gzip", "keeps the file's filters")
}

func TestRemoteAdviceNamesEachReaderThatItSlows(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay)
	w.run(0, "h5gauge tune days.nc:tas --read ':,1,1 count=1' --remote plain --budget 3s --out r.json").
		says("No common reader gets more than a quarter slower.")
	result := decode[struct{ Candidates []record.Candidate }](w, w.read("r.json"))
	if slowed := result.Candidates[1].SlowedReaders(&result.Candidates[0]); len(slowed) > 0 {
		t.Errorf("%v get slower", slowed)
	}
	worse := result.Candidates[0]
	worse.Remote = slices.Clone(worse.Remote)
	worse.Remote[3].Seconds = 1.26*worse.Remote[3].TotalSeconds() - worse.Remote[3].DecodeSeconds
	if slowed := worse.SlowedReaders(&result.Candidates[0]); !slices.Equal(slowed, []string{"s3fs"}) {
		t.Errorf("got %v, want s3fs", slowed)
	}
}

func TestAFileOfManyContiguousDatasetsIsGivenItsMetadataFirst(t *testing.T) {
	w := newWorkplace(t)
	w.python(`
with h5py.File('many.h5', 'w') as f:
    for i in range(300): f[f'g{i % 6}/d{i}'] = np.arange(10000.0)`)
	s, _ := w.served()
	w.run(0, "h5gauge tune many.h5 --remote fsspec --budget 3s --out t.h5").says("Rewrite the file with the metadata first.")
	w.run(0, "h5gauge report t.h5 --emit netcdf4").says("h5gauge rechunk many.h5 many.rechunked.h5 --metadata first")
	w.run(0, "h5gauge rechunk "+s.URL+"/many.h5 new.h5 --advice t.h5 && h5diff many.h5 new.h5")
	if requests, bytes := s.TakeTotals(); requests > 40 || bytes > 50<<20 {
		t.Errorf("the rewrite took %d requests for %d bytes", requests, bytes)
	}
}
