package targets

import (
	"path/filepath"
	"runtime"
	"strings"

	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/storage"
)

// Environment describes this machine, the libraries, and the storage that holds path.
// What cannot be found out is left empty.
func Environment(path string) record.Environment {
	machine := host.Describe()
	library := h5.Library()
	disk, _ := host.FileSystemOf(path)
	absolute, _ := filepath.Abs(path)
	if remote.IsURL(path) {
		scheme, rest, _ := strings.Cut(path, "://")
		server, _, _ := strings.Cut(rest, "/")
		absolute = path
		disk = host.FileSystem{Type: strings.ToLower(scheme), Mount: scheme + "://" + server, Device: server}
	}
	env := record.Environment{
		Host:         machine.Name,
		Kernel:       machine.Kernel,
		CPU:          machine.CPU,
		Cores:        runtime.NumCPU(),
		CPUQuota:     host.CPUQuota(),
		Load:         host.Load(),
		MemoryBytes:  machine.MemoryBytes,
		Dir:          absolute,
		FileSystem:   disk.Type,
		Mount:        disk.Mount,
		Device:       disk.Device,
		MountOptions: disk.Options,
		HDF5:         library.Version,
		CacheBytes:   library.CacheBytes,
		CacheSlots:   library.CacheSlots,
		Preemption:   library.Preemption,
		SieveBytes:   library.SieveBytes,
	}
	if disk.Type == "lustre" {
		env.Striping = host.Striping(path)
	}
	if mpi.Require() == nil {
		env.MPI = mpi.Library()
	}
	return env
}

// Capabilities are what this build can measure in a folder.
type Capabilities struct {
	Environment record.Environment `json:"environment"`
	FreeBytes   int64              `json:"free_bytes"`
	ThreadSafe  bool               `json:"thread_safe"`
	Backends    []Availability     `json:"backends"`
	Filters     []Availability     `json:"filters"`
}

// An Availability says whether a back end or a filter can be used, and why not.
type Availability struct {
	Name      string `json:"name"`
	Available bool   `json:"available"`
	Reason    string `json:"reason"`
}

// Probe finds out the capabilities in dir.
func Probe(dir string) (Capabilities, error) {
	disk, err := host.FileSystemOf(dir)
	if err != nil {
		return Capabilities{}, err
	}
	c := Capabilities{Environment: Environment(dir), FreeBytes: disk.FreeBytes, ThreadSafe: h5.Library().ThreadSafe}
	for _, target := range (Settings{}).All() {
		a := Availability{Name: Name(target), Available: true}
		if err := usable(target, dir); err != nil {
			a.Available = false
			a.Reason = err.Error()
		}
		c.Backends = append(c.Backends, a)
	}
	for _, f := range storage.NamedFilters() {
		a := Availability{Name: f.Name()}
		_, a.Available = h5.FilterAvailable(f.ID)
		if !a.Available {
			a.Reason = "install " + f.Package()
		}
		c.Filters = append(c.Filters, a)
	}
	return c, nil
}

// usable returns why a back end cannot be used in dir, or nil.
func usable(target runner.Target, dir string) error {
	probe := storage.Dataset{Shape: []int64{1}, Type: storage.Type{Class: storage.Float, Size: 4}}
	if err := target.New(runner.Env{}).Check(probe); err != nil {
		return err
	}
	if target.Describe(probe).Unbuffered {
		return host.CheckDirect(dir)
	}
	return nil
}
