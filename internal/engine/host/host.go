// Package host asks Linux about the machine: its memory and file systems, the page cache,
// and what the kernel saw of a process's I/O.
package host

import (
	"math"
	"os"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/prometheus/procfs"
	"golang.org/x/sys/unix"
)

// A Machine is a host as this process may use it.
type Machine struct {
	Name, Kernel, CPU string
	BootID            string // equal for processes that share a monotonic clock
	MemoryBytes       int64  // installed, or the cgroup's limit if that is lower
	AvailableBytes    int64  // what new buffers can take
}

// Describe describes this host. What cannot be read is left empty, or taken as unlimited.
func Describe() Machine {
	m := Machine{MemoryBytes: math.MaxInt64, AvailableBytes: math.MaxInt64}
	var system unix.Utsname
	if unix.Uname(&system) == nil {
		m.Name = unix.ByteSliceToString(system.Nodename[:])
		release := unix.ByteSliceToString(system.Release[:])
		architecture := unix.ByteSliceToString(system.Machine[:])
		m.Kernel = release + " " + architecture
	}
	bootID, _ := os.ReadFile("/proc/sys/kernel/random/boot_id")
	m.BootID = strings.TrimSpace(string(bootID))
	if proc, err := procfs.NewDefaultFS(); err == nil {
		if cpus, _ := proc.CPUInfo(); len(cpus) > 0 {
			m.CPU = cpus[0].ModelName
		}
		if memory, _ := proc.Meminfo(); memory.MemTotalBytes != nil && memory.MemAvailableBytes != nil {
			m.MemoryBytes = int64(*memory.MemTotalBytes)
			m.AvailableBytes = int64(*memory.MemAvailableBytes)
		}
	}
	if limit, err := memlimit.FromCgroup(); err == nil && limit < uint64(m.MemoryBytes) {
		m.MemoryBytes = int64(limit)
	}
	m.AvailableBytes = min(m.AvailableBytes, m.MemoryBytes, Limit(unix.RLIMIT_AS), Limit(unix.RLIMIT_DATA))
	return m
}

// SpareBytes returns how much more memory this process can take, within the machine's, its cgroup's and its own limits.
func SpareBytes() int64 {
	var used procfs.ProcStatus // what cannot be read counts as nothing
	if self, err := procfs.Self(); err == nil {
		used, _ = self.NewStatus()
	}
	m := Describe()
	return min(m.AvailableBytes, m.MemoryBytes-int64(used.VmRSS),
		Limit(unix.RLIMIT_AS)-int64(used.VmSize), Limit(unix.RLIMIT_DATA)-int64(used.VmData))
}

// Limit returns this process's soft limit on a resource.
func Limit(resource int) int64 {
	limit := unix.Rlimit{Cur: unix.RLIM_INFINITY}
	_ = unix.Getrlimit(resource, &limit) // fails only for an unknown resource
	return int64(min(limit.Cur, math.MaxInt64))
}
