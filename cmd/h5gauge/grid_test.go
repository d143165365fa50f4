package main

import (
	"slices"
	"testing"
)

func TestEachWorkerOwnsABlockOfTheGrid(t *testing.T) {
	w := newWorkplace(t)
	for flags, shapes := range map[string]string{
		"--shape 8,12,6 --grid 2,2,1":                                "[(4, 6, 6)] * 4",
		"--shape 5,12,6 --decompose Grid":                            "[(5, 6, 3)] * 4",
		"--shape 7,12,6 --grid 2x2x1 --transfer '1,:,: order=1,3,2'": "[(4, 6, 6)] * 2 + [(3, 6, 6)] * 2",
		"--rank-shape 3,3,3 --read ':,:,1'":                          "[(3, 3, 3)] * 4",
	} {
		c := w.summary("rm -rf h5gauge-*; h5gauge run --workers 4 --backend sec2 --repeat 1 --keep " + flags).Cases[0]
		if !c.Verified {
			t.Errorf("%s: %+v", flags, c)
		}
		w.python("import glob\nshapes = [h5py.File(name)['data'].shape for name in sorted(glob.glob('h5gauge-*/*.h5'))]\n" +
			"assert shapes == " + shapes + ", shapes")
	}
	var bytes []int64
	for _, c := range w.summary("h5gauge run --workers 1,2,4 --rank-shape 4,4 --backend posix --shared --repeat 1").Cases {
		bytes = append(bytes, c.Phases[0].Bytes, c.Phases[0].Transfers)
	}
	if !slices.Equal(bytes, []int64{64, 1, 128, 2, 256, 4}) {
		t.Errorf("weak scaling moves %v", bytes)
	}
	w.run(0, "h5gauge run --workers 1,2 --shape 8,8 --decompose grid --backend posix,sec2 --repeat 1 --no-save").
		fitsTheTerminal().says("Scaling", "a 2,1 grid of them over 8,8")
	for flags, want := range map[string]string{
		"--grid 3,1": "product", "--grid 4": "one value for each", "--grid 2,2 --decompose cyclic": "not grid",
		"--rank-shape 2,2": "--shape is set too", "--grid 2,2 --write '1,1 walk=random'": "goes through its own block",
		"--grid 1,4": "without one",
	} {
		w.refuses("h5gauge run --workers 4 --shape 8,5 "+flags, want)
	}
}

func TestRepeatedSettingsMakeCases(t *testing.T) {
	w := newWorkplace(t)
	const line = "h5gauge run --shape 64KiB --backend posix,sec2 --alignment 1 --alignment 4K,1M --repeat 1"
	cases := w.summary(line).Cases
	if len(cases) != 4 || cases[3].Settings["alignment"] != "1M" || cases[3].FileBytes < 1<<20 || cases[1].FileBytes > 1<<17 ||
		cases[2].Phases[0].Versus == nil {
		t.Errorf("the cases are %+v", cases)
	}
	w.run(0, line+" --out a.h5").fitsTheTerminal().says("sec2 [alignment 4K]", "too few repeats to choose how to write through HDF5")
	w.run(0, "h5gauge compare a.h5 a.h5").says("sec2 [alignment 1M]", "8 measurements")
}
