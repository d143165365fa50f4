package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/moby/sys/mountinfo"
	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/record"
)

// WatchConditions starts counting what else happens on the host, and on the block device under dir, which may be "".
// The function that it returns gives the counts since then. The wait for a core is the calling thread's, so the
// caller locks its goroutine to it.
func WatchConditions(dir string) func() record.Conditions {
	device := deviceCounters(dir)
	before := readConditions(device)
	return func() record.Conditions {
		now := readConditions(device)
		return record.Conditions{
			Load:               Load(),
			WaitSeconds:        max(now.WaitSeconds-before.WaitSeconds, 0),
			StolenSeconds:      max(now.StolenSeconds-before.StolenSeconds, 0),
			ThrottledSeconds:   max(now.ThrottledSeconds-before.ThrottledSeconds, 0),
			DeviceReadBytes:    max(now.DeviceReadBytes-before.DeviceReadBytes, 0),
			DeviceWrittenBytes: max(now.DeviceWrittenBytes-before.DeviceWrittenBytes, 0),
		}
	}
}

// readConditions returns the kernel's running totals.
func readConditions(device string) record.Conditions {
	const (
		sectorBytes                 = 512
		sectorsRead, sectorsWritten = 2, 6
		ticksPerSecond              = 100
		stealColumn                 = 8
	)
	disk := readWords(device)
	return record.Conditions{
		WaitSeconds:        WaitSeconds("thread-self"),
		StolenSeconds:      number(readWords("/proc/stat"), stealColumn) / ticksPerSecond / hostCores(),
		ThrottledSeconds:   ownQuota().throttledSeconds(),
		DeviceReadBytes:    sectorBytes * int64(number(disk, sectorsRead)),
		DeviceWrittenBytes: sectorBytes * int64(number(disk, sectorsWritten)),
	}
}

// hostCores counts the cores that /proc/stat sums over, which may be more than this process can use.
var hostCores = sync.OnceValue(func() float64 {
	content, _ := os.ReadFile("/proc/stat")
	return float64(max(strings.Count(string(content), "\ncpu"), 1))
})

// WaitSeconds returns how long a thread, named as in /proc, has waited for a core. A process that has ended can be
// asked until its status is collected.
func WaitSeconds(thread string) float64 {
	return number(readWords("/proc/"+thread+"/schedstat"), 1) / 1e9
}

// Load returns the load average over a minute.
func Load() float64 {
	var info unix.Sysinfo_t
	_ = unix.Sysinfo(&info) // fails only for a bad argument
	return float64(info.Loads[0]*100>>unix.SI_LOAD_SHIFT) / 100
}

// deviceCounters returns the file with the counters of dir's block device. A network's file system has no such file.
func deviceCounters(dir string) string {
	var stat unix.Stat_t
	if unix.Stat(dir, &stat) != nil {
		return ""
	}
	return fmt.Sprintf("/sys/dev/block/%d:%d/stat", unix.Major(stat.Dev), unix.Minor(stat.Dev))
}

// readWords returns the words at the start of one of the kernel's files, or none if it cannot be read.
func readWords(path string) []string {
	fd, err := unix.Open(path, unix.O_RDONLY|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer unix.Close(fd) //nolint:errcheck // read-only
	var buffer [512]byte
	n, _ := unix.Read(fd, buffer[:])
	return strings.Fields(string(buffer[:max(n, 0)]))
}

// number returns the word at an index as a number, or 0.
func number(words []string, index int) float64 {
	if index >= len(words) {
		return 0
	}
	value, _ := strconv.ParseFloat(words[index], 64)
	return value
}

// A quota is a cgroup's limit on processor time. The zero value is none.
type quota struct {
	cores  float64
	folder string
}

// CPUQuota returns how many cores' time this process's cgroups allow it, or 0 if they set no limit.
func CPUQuota() float64 { return ownQuota().cores }

var ownQuota = sync.OnceValue(func() quota {
	membership, _ := os.ReadFile("/proc/self/cgroup")
	mounts, _ := mountinfo.GetMounts(mountinfo.FSTypeFilter("cgroup", "cgroup2"))
	return tightestQuota(string(membership), mounts)
})

// tightestQuota looks at the cgroups that membership names, as /proc/self/cgroup does, and at their visible ancestors.
func tightestQuota(membership string, mounts []*mountinfo.Info) (tightest quota) {
	hasCPU := func(list string) bool { return slices.Contains(strings.Split(list, ","), "cpu") }
	for line := range strings.Lines(membership) {
		_, line, _ = strings.Cut(strings.TrimSpace(line), ":")
		controllers, path, _ := strings.Cut(line, ":")
		for _, m := range mounts {
			matches := m.FSType == "cgroup2" && controllers == "" || hasCPU(m.VFSOptions) && hasCPU(controllers)
			inside, err := filepath.Rel(m.Root, path)
			if !matches || err != nil || !filepath.IsLocal(inside) {
				continue
			}
			for more := true; more; inside = filepath.Dir(inside) {
				q := quotaIn(filepath.Join(m.Mountpoint, inside))
				if q.cores > 0 && (tightest.cores == 0 || q.cores < tightest.cores) {
					tightest = q
				}
				more = inside != "."
			}
		}
	}
	return tightest
}

// quotaIn reads one cgroup's own quota, in the files of version 2 or else of version 1.
func quotaIn(folder string) quota {
	words := readWords(folder + "/cpu.max")
	if words == nil {
		words = append(readWords(folder+"/cpu.cfs_quota_us"), readWords(folder+"/cpu.cfs_period_us")...)
	}
	allowed, period := number(words, 0), number(words, 1) // no limit is "max" or -1
	if allowed <= 0 || period <= 0 {
		return quota{}
	}
	return quota{allowed / period, folder}
}

func (q quota) throttledSeconds() float64 {
	if q.folder == "" {
		return 0
	}
	words := readWords(q.folder + "/cpu.stat")
	for i, word := range words {
		switch word {
		case "throttled_usec":
			return number(words, i+1) / 1e6
		case "throttled_time":
			return number(words, i+1) / 1e9
		}
	}
	return 0
}
