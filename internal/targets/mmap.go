package targets

import (
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/posixio"
	"github.com/h5gauge/h5gauge/storage"
)

// Mmap is a plain file that is mapped into memory, as numpy.memmap has it.
type Mmap struct{}

// Describe implements runner.Target.
func (Mmap) Describe(d storage.Dataset) runner.Traits {
	traits := POSIX{}.Describe(d)
	traits.Baseline = traits.Name
	traits.Name = "mmap"
	traits.Can &^= runner.Queue
	return traits
}

// New implements runner.Target.
func (Mmap) New(env runner.Env) storage.Backend {
	return posixio.New(posixio.Options{Mapped: true, Shared: env.Shared})
}
