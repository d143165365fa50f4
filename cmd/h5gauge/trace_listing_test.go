package main

import (
	"slices"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
)

// The sleeps give bounds that hold however busy the machine is.
func TestAListingCountsAsHDF5ButItsCallbackDoesNot(t *testing.T) {
	w := newWorkplace(t)
	w.python(granule)
	s, _ := w.served()
	program := w.script("list.py", `import io, sys, time
class Remote(io.BytesIO):
    slow_reads = None
    def __repr__(self): return f'<File-like object HTTPFileSystem, {sys.argv[1]}>'
    def readinto(self, buffer):
        if self.slow_reads is not None:
            self.slow_reads += 1
            time.sleep(0.01)
        return super().readinto(buffer)
remote = Remote(open('granule.h5', 'rb').read())
f = h5py.File(remote)
names = []
remote.slow_reads = 0
h5py.h5o.visit(f.id, lambda name: names.append(name) or time.sleep(0.01))
assert len(names) == 66 and remote.slow_reads >= 60
assert h5py.h5o.visit(f.id, lambda name: name) == b'beam0'
group = f['beam1']
print(group.id.links.iterate(lambda name: name), list(f['beam2']))
f.close()`)
	w.run(0, "h5gauge trace --out t.json -- "+program+" "+s.URL+"/granule.h5").says("(b'd1', 1)", "'d56', 'd8']", "granule.rechunked.h5 --metadata first")
	traced := decode[record.Trace](w, w.read("t.json"))
	listings := traced.Count(record.Listings)
	if listings.Seconds < 0.6 || listings.Seconds > traced.Seconds-0.66 || listings.Calls < 3 || listings.Calls > 60 || traced.Parallel {
		t.Errorf("in %g s, it has %+v", traced.Seconds, listings)
	}
	if !slices.Contains(remoteCauses(traced.Findings), record.ScatteredMetadata) {
		t.Errorf("the program has the findings %+v", traced.Findings)
	}
}
