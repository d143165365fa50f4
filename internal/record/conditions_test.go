package record

import (
	"strings"
	"testing"
)

func TestConditionsAreNamedOnlyWhenTheyDisturb(t *testing.T) {
	const gib = 1 << 30
	for _, test := range []struct {
		workers int
		seen    Conditions
		want    string
	}{
		{1, Conditions{Load: 30}, ""},
		{1, Conditions{WaitSeconds: 0.05}, ""},
		{1, Conditions{WaitSeconds: 0.6, Load: 30}, "other work on this host disturbed the measurements. " +
			"At worst, 60% of the measured time was lost to waiting for a core (load 30.0 on 2 cores). Measure again when the host is idle."},
		{4, Conditions{WaitSeconds: 0.5}, ""},
		{1, Conditions{WaitSeconds: 0.8, ThrottledSeconds: 0.8}, "80% of the measured time was lost to throttling by a CPU quota of 0.2 cores. Measure again on an idle host with no"},
		{1, Conditions{StolenSeconds: 0.3}, "30% of the measured time was lost to other virtual machines"},
		{1, Conditions{DeviceReadBytes: gib}, ""},
		{1, Conditions{DeviceReadBytes: gib, DeviceWrittenBytes: gib + 1<<20}, "50% of the measured time was lost to sharing the disk with other programs (which moved 1.0 GiB)"},
	} {
		phase := Phase{Op: Read}
		rec := Record{Environment: Environment{Cores: 2, CPUQuota: 0.2}}
		for range test.workers {
			rec.Hosts = append(rec.Hosts, "a")
			phase.Observations = append(phase.Observations,
				Observation{Seconds: 1, Bytes: gib, OS: Traffic{StorageReadBytes: gib}, Conditions: test.seen})
		}
		rec.Cases = []Case{{Backend: "posix", Workers: test.workers, Phases: []Phase{phase}}}
		rec.WarnOfConditions()
		if got := strings.Join(rec.Warnings, ""); !strings.Contains(got, test.want) || test.want == "" && got != "" {
			t.Errorf("%+v gives %q", test, got)
		}
	}
}
