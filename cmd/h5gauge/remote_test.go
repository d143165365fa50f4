package main

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/advice/requests"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/internal/remote/remotetest"
)

// mapsByDay is netCDF with an unlimited time axis, written a day at a time, so that its indexes lie among its values.
const mapsByDay = `
import netCDF4
r = np.random.default_rng(1)
with netCDF4.Dataset('days.nc', 'w') as f:
    for name, length in [('time', None), ('lat', 40), ('lon', 80), ('two', 2)]:
        f.createDimension(name, length)
    time = f.createVariable('time', 'f8', ('time',), chunksizes=(1,))
    time.bounds = 'time_bnds'
    bounds = f.createVariable('time_bnds', 'f8', ('time', 'two'), chunksizes=(1, 2))
    fields = [f.createVariable(name, 'f4', ('time', 'lat', 'lon'), chunksizes=(1, 40, 80), zlib=True, complevel=1) for name in ('pr', 'tas')]
    for day in range(200):
        time[day] = day
        bounds[day] = day, day + 1
        for field in fields:
            field[day] = r.random((40, 80))
        f.sync()`

// granule has many datasets with small chunks, each with its header before its values.
const granule = `
with h5py.File('granule.h5', 'w') as f:
    for i in range(60):
        f.create_dataset(f'beam{i % 6}/d{i}', data=np.arange(90000.0) + i, chunks=(1000,))`

// served returns a server of the workplace's files, and the words that give a command dummy credentials for it.
func (w workplace) served() (s *remotetest.Server, environment string) {
	s = remotetest.New(w, remotetest.Files(w.dir))
	return s, "env " + strings.Join(remotetest.Environment(s.URL), " ") + " "
}

type remoteResult struct {
	Patterns []record.Pattern
	Findings []record.Finding
	Remote   record.Remote
	Advice   map[string]*record.Candidate
}

func (w workplace) remotely(line string) remoteResult {
	w.Helper()
	return decode[remoteResult](w, w.run(0, line+" --json --no-save").stdout.Bytes())
}

func remoteCauses(findings []record.Finding) (causes []record.Cause) {
	for _, f := range findings {
		if f.Cause.IsRemote() {
			causes = append(causes, f.Cause)
		}
	}
	slices.Sort(causes)
	return causes
}

// requireAsLogged reads a served file with Debian's ros3, and holds a prediction against the server's log. A libhdf5 of
// another version reads a header in one piece more or less.
func (w workplace) requireAsLogged(s *remotetest.Server, predicted record.RemoteCost, file, python string) {
	w.Helper()
	s.Take()
	w.python(fmt.Sprintf("f = h5py.File('%s/%s', driver='ros3')\n%s", s.URL, file, python))
	requests, bytes := s.TakeTotals()
	if max(predicted.Requests-requests, requests-predicted.Requests) > 1 || max(predicted.Bytes-bytes, bytes-predicted.Bytes) > 1024 {
		w.Errorf("%s: %s: predicted %+v, and the server logged %d requests and %d bytes", file, python, predicted, requests, bytes)
	}
}

func TestRemotePredictionsAreWhatTheServerLogs(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay + granule + `
with h5py.File('plain.h5', 'w', userblock_size=512, libver='latest') as f:
    f['flat'] = r.random((300, 1000))
    f.create_dataset('large', data=r.random((40, 20000)), chunks=(20, 10000))
    f.create_dataset('sparse', (100, 100), 'f4', chunks=(10, 10), compression='gzip')[:30] = 1`)
	s, _ := w.served()
	for _, c := range []struct{ file, flags, python string }{
		{"days.nc", ":tas --read 'tas[:,3,4]'", "f['tas'][:, 3, 4]"},
		{"days.nc", ":tas --read ':,1,1 count=2'", "d = f['tas']; d[:, 0, 0]; d[:, 0, 1]"},
		{"days.nc", ":tas --read '1,:,: count=3'", "d = f['tas']\nfor i in range(3): d[i]"},
		{"plain.h5", ":flat --read ':,1 count=1'", "f['flat'][:, 0]"},
		{"plain.h5", ":large --read ':,1 count=1'", "f['large'][:, 0]"},
		{"plain.h5", ":sparse --read :,:", "f['sparse'][:]"},
	} {
		w.requireAsLogged(s, w.remotely("h5gauge explain " + c.file + c.flags + " --remote plain").Patterns[0].Remote[0], c.file, c.python)
	}
	whole := w.remotely("h5gauge explain granule.h5 --remote ros3:1.10").Remote
	w.requireAsLogged(s, whole.Opening[0], "granule.h5", "")
	w.requireAsLogged(s, whole.Listing[0], "granule.h5", "f.visititems(lambda name, item: None)")
}

func TestAPageBufferDoesNotServeTheOpen(t *testing.T) {
	w := newWorkplace(t)
	w.python(`with h5py.File('paged.h5', 'w', fs_strategy='page', fs_page_size=1 << 16) as f:
    for i in range(50): f[f'd{i}'] = np.arange(100)`)
	s, _ := w.served()
	file := requests.File{Path: filepath.Join(w.dir, "paged.h5")}
	listing, err := file.Listing()
	w.must(err)
	predicted := listing.Traffic(readers.Reader{Name: readers.Plain, PageBufferBytes: 1 << 20})
	line := emit.RemoteOpen(record.ReaderSetting{For: readers.Plain, PageBufferBytes: 1 << 20})
	w.python(fmt.Sprintf("url = '%s/paged.h5'\n%sf.visititems(lambda name, item: None)", s.URL, line))
	if logged, _ := s.TakeTotals(); max(logged-predicted.Requests, predicted.Requests-logged) > 1 {
		t.Errorf("%d requests are predicted, and the server logged %d", predicted.Requests, logged)
	}
}

func TestExplainJudgesAURLAndItsFixWorks(t *testing.T) {
	w := newWorkplace(t)
	w.python(granule)
	s, _ := w.served()
	got := w.remotely("h5gauge explain " + s.URL + "/granule.h5")
	requests, bytes := s.TakeTotals()
	if f := got.Remote.Fetched; f.Requests != requests || f.Bytes != bytes || bytes > got.Remote.FileBytes/5 {
		t.Errorf("it says %+v, and the server logged %d requests for %d of %d bytes", f, requests, bytes, got.Remote.FileBytes)
	}
	want := []record.Cause{record.ScatteredMetadata, record.SmallChunks}
	if got.Remote.Fit || !slices.Equal(remoteCauses(got.Findings)[:2], want) {
		t.Errorf("got %v, want %v", got.Findings, want)
	}
	if local := w.remotely("h5gauge explain granule.h5 --remote all"); !slices.Equal(local.Remote.Listing, got.Remote.Listing) ||
		local.Patterns[0].Predicted != got.Patterns[0].Predicted {
		t.Errorf("by its path the file gives %+v, and by its URL %+v", local, got)
	}

	report := w.run(0, "h5gauge explain "+s.URL+"/granule.h5 --out r.h5 --out r.html --out r.csv --out r.cubex --out r.md").
		says("This file is not fit for object storage.", "For this answer h5gauge fetched")
	w.run(0, "h5gauge report r.h5").says("This file is not fit for object storage.")
	lines := strings.Split(strings.TrimSpace(report.stdout.String()), "\n")
	w.run(0, lines[len(lines)-1]).says("Verified", "its metadata first")
	w.run(0, "h5diff granule.h5 granule.rechunked.h5")
	w.run(0, "h5gauge explain granule.rechunked.h5 --remote all --no-save").says("This file is fit for object storage.").fitsTheTerminal()
}

func TestExplainNamesTheRemoteCausesOfAPattern(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay + granule)
	for flags, want := range map[string][]record.Cause{
		"days.nc:tas --read 'lat=1,lon=1 count=1' --remote plain":     {record.SmallChunks},
		"days.nc:tas --read '1,:,: count=1' --remote plain":           nil,
		"granule.h5:beam0/d0 --read '10 count=1' --remote s3fs":       {record.WastedReadAhead},
		"granule.h5:beam0/d0 --read '10 count=1' --remote BlockCache": nil,
	} {
		if got := remoteCauses(w.remotely("h5gauge explain " + flags).Patterns[0].Findings); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", flags, got, want)
		}
	}
	cost := w.remotely("h5gauge explain days.nc:tas --read :,1,1 --remote plain --latency 100ms --bandwidth '1 MB/s'").Patterns[0].Remote[0]
	if want := 0.1*float64(cost.Requests) + float64(cost.Bytes)/(1<<20); !near(cost.Seconds, want) {
		t.Errorf("got %+v, want %g s", cost, want)
	}
	w.refuses("h5gauge explain --shape 100 --remote all", "a real file")
	w.refuses("h5gauge explain days.nc --write 1,:,: --remote all", "only --read")
	w.refuses("h5gauge explain days.nc --remote ros3", "ros3:1.14")
	w.refuses("h5gauge explain days.nc --latency 30", "with its unit")
}

func TestNoSecretOfAURLIsShownOrSaved(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay)
	s, environment := w.served()
	w.run(0, "mkdir b out; ln days.nc b/days.nc")
	url := "'" + strings.Replace(s.URL, "//", "//me:dummypassword@", 1) + "/days.nc?X-Amz-Signature=dummysignature"
	const saved = " --out out/r.h5 --out out/r.html --out out/r.json --out out/r.md --out out/r.cubex --out out/r.csv"
	for line, status := range map[string]int{
		"h5gauge explain " + url + ":tas' --read :,1,1" + saved:                0,
		"h5gauge explain " + url + ":none'":                                    2,
		"h5gauge explain " + url + "' --measure":                               2,
		"h5gauge tune " + url + "' --read '1,:,: count=1' --budget 3s" + saved: 0,
		"h5gauge rechunk " + url + "' out/ --chunk 4M --json":                  0,
		"h5gauge run --like " + url + "'":                                      2,
		environment + "h5gauge explain s3://b/days.nc" + saved:                 0,
	} {
		o := w.run(status, "rm -f out/*; "+line)
		all := o.stdout.String() + o.stderr.String()
		for _, path := range w.glob("out/*") {
			all += string(w.read(path))
			if info, err := os.Stat(path); err != nil || info.Mode().Perm()&0o077 != 0 {
				t.Errorf("%s: others may read %s", line, filepath.Base(path))
			}
		}
		if strings.Contains(all, "dummy") {
			t.Errorf("%s shows a secret:\n%s%s", line, &o.stdout, &o.stderr)
		}
	}
}

func TestAFaultOfTheServerGivesNoResult(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay)
	s, _ := w.served()
	url := s.URL + "/days.nc"
	w.refuses("h5gauge explain "+s.URL+"/none.nc", "none.nc: there is no such object (404")
	w.refuses("h5gauge rechunk days.nc "+s.URL+"/new.nc --chunk 1M", "must be local")
	for _, first := range []int{1, 2, 3} {
		changes := func(n int, _ http.ResponseWriter, r *http.Request) bool {
			if n >= first {
				r.Header.Set("If-Match", `"another"`)
			}
			return false
		}
		for _, line := range []string{"explain " + url, "tune " + url + " --read :,1,1", "rechunk " + url + " new.nc --chunk 1M"} {
			s.Fail(changes)
			o := w.start("h5gauge " + line)
			o.end()
			o.says("changed on the server")
			if o.cmd.ProcessState.Success() || o.stdout.Len() > 0 || strings.Contains(o.stderr.String(), "damaged") || len(w.glob("*")) != 1 {
				t.Errorf("%s, from request %d on, left %v and said:\n%s%s", line, first, w.glob("*"), &o.stdout, &o.stderr)
			}
		}
	}
	s.Fail(func(n int, w http.ResponseWriter, _ *http.Request) bool {
		if n == 2 {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
		return n == 2
	})
	w.run(0, "h5gauge rechunk "+url+" new.nc --chunk 1M").says("Verified", "of which 1 repeated a throttled or broken one")
}

func TestEveryKindOfInputCanBeAURL(t *testing.T) {
	w := newWorkplace(t)
	w.python(mapsByDay + `
with h5py.File('linked.h5', 'w', userblock_size=512) as f:
    f['own'] = np.arange(100)
    f['other'] = h5py.ExternalLink('days.nc', '/tas')
with open('linked.h5', 'r+b') as f:
    f.write(b'the user block')`)
	s, _ := w.served()
	w.run(0, "nccopy -k classic days.nc old.nc; ncks -d time,0,99 days.nc a.nc; ncks -d time,100, days.nc b.nc")
	w.run(0, "h5gauge rechunk "+s.URL+"/old.nc new.nc --filter gzip:1 --metadata first").says("netCDF-3")
	w.run(0, fmt.Sprintf("h5gauge rechunk %s/b.nc %[1]s/a.nc joined.nc --join time --metadata first", s.URL)).says("Verified")
	w.run(0, fmt.Sprintf("h5gauge rechunk %s/a.nc %[1]s/b.nc out/ --page-size 64K", s.URL))
	w.run(0, fmt.Sprintf("h5gauge rechunk %s/a.nc %[1]s/b.nc out/ --page-size 64K --skip-existing && h5diff a.nc out/a.nc", s.URL)).says("Skipped 2 files")
	w.python(`
for name in 'new.nc', 'joined.nc':
    assert np.array_equal(h5py.File(name)['tas'], h5py.File('days.nc')['tas'])`)

	// The link must not be taken to lead to the local file of that name.
	w.run(0, "h5gauge explain "+s.URL+"/linked.h5 --no-save").says("links from a URL are not followed")
	w.refuses("h5gauge rechunk "+s.URL+"/linked.h5:own copy.h5 --chunk 10", "days.nc, which is not fetched")
	w.run(0, "h5gauge rechunk "+s.URL+"/linked.h5:own copy.h5 --chunk 10 --links keep && cmp -n 512 linked.h5 copy.h5")
}

// remoteProgram reads through a file object that has the name of one of fsspec.
const remoteProgram = `
import io, sys, urllib.request, h5py
class Remote(io.BytesIO):
    def __repr__(self): return f'<File-like object HTTPFileSystem, {sys.argv[1]}>'
f = h5py.File(Remote(urllib.request.urlopen(sys.argv[1]).read()))
for beam in 5, 0, 4, 1, 3, 2:
    f[f'beam{beam}/d{beam + 48}'][:10]
f['beam0/d24'][::1000]
f.close()`

func TestATracedFileObjectGetsTheRemoteFindings(t *testing.T) {
	w := newWorkplace(t)
	w.python(granule)
	w.must(os.WriteFile(filepath.Join(w.dir, "p.py"), []byte(remoteProgram), 0o666))
	s, _ := w.served()
	url := s.URL + "/granule.h5"
	w.run(0, "h5gauge trace --out t.h5 -- /usr/bin/python3 p.py "+url).says("h5gauge tune --apply granule.rechunked.h5 --trace t.h5")
	for _, operand := range []string{"", "granule.h5", url} {
		traced := w.remotely("h5gauge explain --trace t.h5 --dataset beam5/d53 " + operand).Patterns[0]
		described := w.remotely("h5gauge explain granule.h5:beam5/d53 --read '10 count=1' --remote fsspec").Patterns[0]
		if len(remoteCauses(traced.Findings)) == 0 || !slices.Equal(remoteCauses(traced.Findings), remoteCauses(described.Findings)) || traced.Remote[0].Reader != "fsspec" {
			t.Errorf("with %q, the trace gives %+v, and the pattern %+v", operand, traced, described)
		}
	}
	saved := decode[record.Trace](w, w.run(0, "h5gauge report t.h5 --json").stdout.Bytes())
	hasCause := func(d record.TracedDataset) bool { return len(remoteCauses(d.Findings)) > 0 }
	if !saved.Files[0].Fetched || saved.Files[0].OnDisk || !slices.ContainsFunc(saved.Datasets, hasCause) {
		t.Errorf("the trace has %+v and %+v", saved.Files, saved.Datasets)
	}
	w.run(0, "h5gauge tune --trace t.h5 --budget 3s --no-save").says("with the reader fsspec")

	w.run(0, "h5gauge trace --out signed.h5 -- /usr/bin/python3 p.py '"+url+"?sig=abc'")
	w.refuses("h5gauge tune --trace signed.h5 --no-save", "granule.h5?ARG, which was not fetched")
}

func TestRechunkOfAURLNeedsRoomForTheFetchedCopy(t *testing.T) {
	w := newWorkplace(t)
	w.python("h5py.File('in.h5', 'w')['d'] = np.random.default_rng(1).random(6000000)")
	s, _ := w.served()
	w.run(2, w.onSmallDisk("70M", "h5gauge rechunk "+s.URL+"/in.h5 small/out.h5 --chunk 1000")).says("fetching the input needs")
	if _, bytes := s.TakeTotals(); bytes > 30<<20 {
		t.Errorf("it fetched %d bytes before it refused", bytes)
	}
}
