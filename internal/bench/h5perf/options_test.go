package h5perf

import (
	"slices"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
)

func TestDefaultsFollowTheRank(t *testing.T) {
	o, err := Parse(strings.Fields("-wt -r3,1,2 --api=HDF5"))
	if err != nil || !slices.Equal(o.Shape, []int64{100, 200, 300}) || !slices.Equal(o.Buffer, []int64{10, 20, 30}) ||
		o.POSIX || !o.WriteOnly || len(o.Warnings) != 1 {
		t.Errorf("got %+v, %v", o, err)
	}
	o, err = Parse([]string{"-e", "37M"})
	if err != nil || o.Shape[0] != 38797312 || !o.POSIX || !o.HDF5 {
		t.Errorf("got %+v, %v", o, err)
	}
}

// Whatever Parse accepts can be planned, and so can the pattern of its run command.
func FuzzParse(f *testing.F) {
	for _, seed := range []string{"", "-e1K,1K -x 64,64 -r 2,1 -wt -c 8,8", "-r 1,1", "-e 1.5K", "-c 0,0", "-D r,t,4 -i -3",
		"--out", "-e 1T,1T,1T", "-x 8191P", "-- -"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		o, err := Parse(strings.Fields(line))
		if err != nil || o.Help {
			return
		}
		p, err := plan.Parse(o.pattern().String())
		if err != nil {
			t.Fatal(err)
		}
		if steps, err := plan.New(o.dataset(), p, 0); err != nil || steps.Bytes() != o.plain().Bytes() {
			t.Errorf("%q does not cover its dataset once: %v", line, err)
		}
	})
}

func TestEverySuffixCountsBytes(t *testing.T) {
	for _, text := range []string{"4K,2", "4KB,2", "4kib,2B", "04096,002"} {
		if o, err := Parse([]string{"-e", text, "-a", "4KB"}); err != nil || !slices.Equal(o.Shape, []int64{4096, 2}) {
			t.Errorf("-e %s gives %+v, %v", text, o, err)
		}
	}
}
