package benchmarks

import "testing"

func BenchmarkExplain100000Datasets(b *testing.B) {
	dir := b.TempDir()
	execute(b, dir, "/usr/bin/python3", "-c", `import h5py, numpy as np
with h5py.File('many.h5', 'w') as f:
    first = f.create_dataset('event0', data=np.arange(16, dtype='f4'), chunks=(16,), compression='gzip')
    first.attrs['units'] = 1
    for i in range(1, 100000):
        h5py.h5o.copy(f.id, b'event0', f.id, b'event%d' % i)`)
	var peak float64
	whole := func() float64 {
		e := execute(b, dir, h5gauge("explain many.h5 --out result.h5")...)
		peak = max(peak, e.peakMiB)
		return e.elapsed.Seconds()
	}
	seconds := timeInRounds(fewPairs, whole, timer(b, dir, h5gauge("explain many.h5:event7 --no-save")...))
	absolute(b, seconds[0]).hold(b, "s", noMoreThan(5))
	atMost(b, peak, 256, "peak-MiB")
	absolute(b, seconds[1]).hold(b, "s-for-one", noMoreThan(0.5))
}
