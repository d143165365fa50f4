package main

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/h5gauge/h5gauge/internal/record"
)

type surveyed struct {
	Subject    []record.Subject
	Datasets   []record.ListedDataset
	Findings   []record.Finding
	Unexamined []record.Unexamined
	Warnings   []string
}

func (w workplace) survey(arguments string) surveyed {
	w.Helper()
	return decode[surveyed](w, w.run(0, "h5gauge explain --json --no-save "+arguments).stdout.Bytes())
}

func (w workplace) same(what string, got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func (s surveyed) names() (names []string) {
	for _, listed := range s.Datasets {
		names = append(names, listed.Name+" "+listed.Role)
	}
	return names
}

func (s surveyed) causes() (causes []string) {
	for _, finding := range s.Findings {
		causes = append(causes, string(finding.Cause))
	}
	return causes
}

func TestSurveyFindsTheUsersDataAndItsNames(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import netCDF4
with netCDF4.Dataset('a.nc', 'w') as f:
    for name, size in ('cell', 10**6), ('y', 40), ('x', 50), ('nv', 2): f.createDimension(name, size)
    f.createVariable('x', 'f8', ('x',))[:] = 1
    f['x'].bounds = 'edges'
    f.createVariable('edges', 'f8', ('x', 'nv'))[:] = 1
    f.createVariable('nav', 'f8', ('y', 'x'))[:] = 1
    v = f.createGroup('g').createVariable('v', 'i1', ('y', 'x'), zlib=True)
    v[:] = 1
    v.coordinates = 'nav'
with h5py.File('b.h5', 'w') as f:
    f.create_dataset('unwritten', (10**6,), 'f8', chunks=(1000,))
    f['_i_table/sorted'] = np.zeros(9000)
    f['pixel_mask'] = np.zeros(8000)
    f['table'] = np.zeros((5, 3), [('a', '>f4'), ('b', 'S3')])
    f['table'].dims[1].label = 'Shot'
    f['alias'] = h5py.SoftLink('/table')
    f['words'] = np.array(['x'] * 99, h5py.string_dtype())
    f['types/big'], f['types/flag'], f['types/wave'] = np.array(1, '>i2'), True, 1j
with h5py.File('scalars.h5', 'w') as f:
    f['one'] = 1
    f['none'] = np.zeros((0, 3))`)

	a := w.survey("a.nc")
	w.same("a.nc", a.names()[:4], []string{"/g/v data", "/nav coordinate", "/x coordinate", "/edges bounds"})
	w.same("its last", a.names()[4], "/cell dimension")
	w.same("its axes", a.Subject[0].Axes, []string{"y", "x"})
	w.same("its reader", a.Subject[0].Library, "netcdf")
	w.same("its findings", a.Findings, []record.Finding{})

	b := w.survey("b.h5")
	w.same("b.h5", b.names()[:5],
		[]string{"/table data", "/words data", "/unwritten data", "/pixel_mask mask", "/_i_table/sorted index"})
	var types []string
	for _, listed := range b.Datasets {
		types = append(types, listed.TypeName)
	}
	w.same("its types", types, []string{"compound of 2 fields", "variable-length string", "float64", "float64",
		"float64", "complex128", "big-endian int16", "bool"})
	w.same("stored bytes", []int64{b.Datasets[0].StoredBytes, b.Datasets[1].StoredBytes}, []int64{5 * 3 * 7, 99 * 16})
	w.same("its type", b.Subject[0].Type, "V7")
	w.same("its labels", b.Subject[0].Axes, []string{"", "Shot"})
	w.same("its fields", b.Subject[0].Fields,
		[]record.Field{{Name: "a", Type: ">f4"}, {Name: "b", Offset: 4, Type: "V3"}})
	w.same("one dataset", w.survey("b.h5:alias").names(), []string{"/alias data"})

	w.run(0, "h5gauge explain b.h5 --read '1,: field=b' --out b-result.h5").says("Fields: a and b")
	w.run(0, "h5gauge report b-result.h5").says("/pixel_mask (mask)", "compound of 2 fields", "was not examined")
	w.run(0, "h5gauge explain b.h5:words --no-save").says("cover only the references")
	w.refuses("h5gauge tune b.h5:words", "variable-length", "h5gauge explain")

	w.run(0, "h5gauge explain scalars.h5 --out s.h5 --out s.html --out s.md --out s.csv")
	w.run(0, "h5gauge report s.h5").says("/one scalar int64", "No dataset has a layout")
	w.refuses("h5gauge explain scalars.h5 --read 1", "no dataset has a layout")
}

func TestSurveyFollowsLinksAndNamesWhatIsBroken(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import os
from h5py import h5d, h5p, h5s, h5t
os.makedirs('in/parts')
os.mkfifo('in/pipe')
for i in range(3):
    with h5py.File(f'in/parts/{i}%.h5', 'w') as f:
        f['d'] = np.zeros(100, 'f4')
        f['back'] = h5py.ExternalLink('../links.h5', '/')
with h5py.File('in/links.h5', 'w') as f:
    f['small'] = np.zeros(3)
    f['part'] = h5py.ExternalLink('/moved/away/parts.h5', '/')
    f['group'] = h5py.ExternalLink('parts/0%.h5', '/')
    f['fifo'] = h5py.ExternalLink('pipe', 'd')
    f['loop'] = h5py.SoftLink('/loop')
    f['nowhere'] = h5py.SoftLink('/gone')
    damaged = h5py.h5o.get_info(f.create_dataset('damaged', data=np.zeros(999)).id).addr
with open('in/links.h5', 'r+b') as f:
    f.seek(damaged)
    f.write(b'\xff' * 8)
def numbered(f, name, source):
    space = h5s.create_simple((0,), (h5s.UNLIMITED,))
    space.select_hyperslab((0,), (h5s.UNLIMITED,), (100,), (100,))
    layout = h5p.create(h5p.DATASET_CREATE)
    layout.set_virtual(space, source, b'd', h5s.create_simple((100,)))
    h5d.create(f.id, name, h5t.IEEE_F32LE, space, layout)
with h5py.File('in/virtual.h5', 'w') as f:
    numbered(f, b'all', b'parts/%b%%.h5')
    numbered(f, b'piped', b'pipe%b')
    for name, source in ('circle', '.'), ('lost', 'lost.h5'):
        layout = h5py.VirtualLayout((9,), 'f4')
        layout[:] = h5py.VirtualSource(source, 'circle', (9,))
        f.create_virtual_dataset(name, layout)
os.mkfifo('in/pipe0')`)

	requireNamed := func(s surveyed, reasons map[string]string) {
		t.Helper()
		w.same("problems", []int{len(s.Unexamined), len(s.Warnings)}, []int{len(reasons), len(reasons)})
		for _, problem := range s.Unexamined {
			if want := reasons[problem.Name]; want == "" || !strings.Contains(problem.Reason, want) {
				t.Errorf("got %+v, want %q", problem, want)
			}
		}
	}
	links := w.survey("in/links.h5")
	w.same("links.h5", links.names(), []string{"/group/d data", "/small data"})
	w.same("its subject", links.Subject[0].File, "in/parts/0%.h5")
	requireNamed(links, map[string]string{
		"/part": "parts.h5, which is missing", "/fifo": "not a regular file", "/loop": "circle",
		"/nowhere": "/gone, which does not exist", "/damaged": "may be damaged",
	})
	w.refuses("h5gauge explain in/links.h5:fifo", "in/pipe, which is not a regular file")
	w.refuses("h5gauge explain in/links.h5:damaged", "/damaged", "may be damaged")

	virtual := w.survey("in/virtual.h5")
	w.same("the virtual shape", virtual.Datasets[0].Shape, record.Extents{300})
	w.same("its sources", virtual.names()[:4], []string{"/all data", "/d data", "/d data", "/d data"})
	w.same("its subject", virtual.Subject[0].File, "in/parts/0%.h5")
	requireNamed(virtual, map[string]string{
		"/piped": "not a regular file", "/circle": "its own sources", "/lost": "lost.h5, which is missing",
	})
}

var readCalls = regexp.MustCompile(`([\d,]+) read calls`)

func TestCausesOfAFileAgreeWithH5py(t *testing.T) {
	w := newWorkplace(t)
	counted := w.python(`import json
def calls():
    return int(dict(line.split(': ') for line in open('/proc/self/io'))['syscr'])
def small(f, n):
    for i in range(n): f[f'e{i}'] = np.zeros(16, 'f4')
def attributes(f, n):
    for i in range(n): f.attrs[f'a{i}'] = i
def axis(f, n):
    f.create_dataset('time', data=np.arange(n), chunks=(1,), maxshape=(None,))
def read_all(f):
    for name in f: f[name][()]
counts = {}
for name, fill, read, libver in (
        ('many-small-datasets', small, read_all, None), ('tiny-chunks', axis, lambda f: f['time'][:], None),
        ('many-attributes', attributes, lambda f: list(f.attrs), 'latest')):
    with h5py.File(name + '.h5', 'w', libver=libver) as f:
        fill(f, 1200)
        f['data'] = np.zeros(9000)
    before = calls()
    with h5py.File(name + '.h5') as f: read(f)
    counts[name] = calls() - before
with h5py.File('ordinary.h5', 'w') as f:
    small(f, 200), attributes(f, 200), axis(f, 200)
    f.create_dataset('tiles', data=np.zeros((300, 300), 'f4'), chunks=(10, 10))
print(json.dumps(counts))`)

	for cause, want := range decode[map[string]float64](w, counted.stdout.Bytes()) {
		s := w.survey(cause + ".h5")
		if !slices.Equal(s.causes(), []string{cause}) {
			t.Fatalf("%s: found %+v", cause, s.Findings)
		}
		figure := readCalls.FindStringSubmatch(s.Findings[0].Text)[1]
		got, err := strconv.ParseFloat(strings.ReplaceAll(figure, ",", ""), 64)
		if err != nil || math.Abs(got-want) > 0.05*want+8 {
			t.Errorf("h5py made %v calls, but: %s", want, s.Findings[0].Text)
		}
	}
	w.same("an ordinary file", w.survey("ordinary.h5").causes(), []string(nil))
	w.same("one dataset of many", w.survey("many-small-datasets.h5:e1").causes(), []string(nil))
	w.run(0, "h5gauge explain many-small-datasets.h5 --no-save").fitsTheTerminal().
		says("leaves out 1,193 of 1,201", "loses time because the data is split into many small datasets")
}

func TestAFileLeftOpenByASWMRWriter(t *testing.T) {
	w := newWorkplace(t)
	w.python(`import os
f = h5py.File('left.h5', 'w', libver='latest')
f['d'] = np.zeros(9)
f.swmr_mode = True
os._exit(0)`)
	w.refuses("h5gauge explain left.h5", "SWMR", "h5clear -s left.h5")
	w.run(0, "h5clear -s left.h5 && h5gauge explain left.h5 --no-save")
}
