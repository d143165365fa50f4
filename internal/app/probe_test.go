package app

import (
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

func TestTheProbeSizesTheDatasetForTheStorage(t *testing.T) {
	for name, c := range map[string]struct {
		mibPerSecond  float64
		latency       time.Duration
		cases         int
		least, room   int64
		wantMebibytes int64
	}{
		"a fast disk":     {1000, 0, 6, 0, 1000, 48},
		"memory":          {20000, 0, 6, 0, 1000, 256},
		"a slow server":   {100, 0, 6, 0, 1000, 16},
		"a very slow one": {1, 0, 6, 0, 1000, 4},
		"slow syncs":      {1000, 300 * time.Millisecond, 6, 0, 1000, 48},
		"many cases":      {1000, 0, 100, 0, 1000, 16},
		"large transfers": {100, 0, 6, 32, 1000, 48},
		"a small disk":    {1000, 0, 6, 0, 20, 16},
		"a full one":      {1000, 0, 6, 0, 1, 0},
	} {
		got := chooseSize(c.least*units.MiB, c.cases, 30*time.Second, func(bytes int64) (probing, bool) {
			phase := time.Duration(float64(bytes) / units.MiB / c.mibPerSecond * float64(time.Second))
			return probing{whole: 2*phase + c.latency, shortest: phase}, bytes <= c.room*units.MiB
		})
		if got != c.wantMebibytes*units.MiB {
			t.Errorf("%s gets %s", name, units.Bytes(got))
		}
	}
}

func TestOnlyADatasetThatNothingDependsOnIsProbed(t *testing.T) {
	for want, workloads := range map[bool][]Workload{
		true:  {{}, {Transfers: []string{"4K walk=random"}, Chunks: []string{"none", "1M"}}},
		false: {{Shape: "1G"}, {Reads: []string{"1,:,:"}}, {Chunks: []string{"8,8"}}},
	} {
		for _, w := range workloads {
			if got := (&Run{Workload: w, Settle: true}).probes([]int{1}); got != want {
				t.Errorf("%+v is probed: %v", w, got)
			}
		}
	}
}
