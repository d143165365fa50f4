package host

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/moby/sys/mountinfo"
)

func TestTheTightestQuotaIsFoundInBothVersions(t *testing.T) {
	root := t.TempDir()
	for name, content := range map[string]string{
		"v2/a/cpu.max": "20000 100000\n", "v2/a/cpu.stat": "nr_throttled 7\nthrottled_usec 1500000\n",
		"v2/a/b/cpu.max": "50000 100000\n", "v2/a/b/c/cpu.max": "max 100000\n", "v2/free/cpu.max": "max 100000\n",
		"v1/cpu.cfs_quota_us": "150000\n", "v1/cpu.cfs_period_us": "100000\n", "v1/cpu.stat": "throttled_time 2000000000\n",
		"v1/job/cpu.cfs_quota_us": "-1\n", "v1/job/cpu.cfs_period_us": "100000\n",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(content), 0o666)); err != nil {
			t.Fatal(err)
		}
	}
	mounts := []*mountinfo.Info{
		{FSType: "cgroup2", Root: "/", Mountpoint: root + "/v2"},
		{FSType: "cgroup", Root: "/docker/x", Mountpoint: root + "/v1", VFSOptions: "rw,cpu,cpuacct"},
	}
	for membership, want := range map[string][2]float64{
		"0::/a/b/c\n":                           {0.2, 1.5},
		"0::/free\n3:cpuset:/docker/x\n":        {0, 0},
		"2:cpu,cpuacct:/docker/x/job\n0::/free": {1.5, 2},
		"2:cpu,cpuacct:/elsewhere\n":            {0, 0},
	} {
		if q := tightestQuota(membership, mounts); q.cores != want[0] || q.throttledSeconds() != want[1] {
			t.Errorf("%q has %+v, throttled for %v s", membership, q, q.throttledSeconds())
		}
	}
}

func BenchmarkWatchConditions(b *testing.B) {
	for b.Loop() {
		WatchConditions(".")()
	}
}

func TestAMountOptionIsListedOnce(t *testing.T) {
	if got := joinOptions("rw,relatime", "rw,discard"); got != "rw,relatime,discard" {
		t.Errorf("got %q", got)
	}
}
