package why

import (
	"maps"
	"math/bits"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/hdf5io"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/targets"
)

// A setting is one way to set the library up that may remove a loss.
type setting struct {
	kind  string // Two settings of one kind exclude each other.
	apply func(*hdf5io.Options)
}

// The sizes that are tried.
const (
	largeAlignment = units.MiB
	largeSieve     = units.MiB
	largeCache     = 256 * units.MiB
)

// settingsFor returns the settings that can matter to a case, whose largest transfer has boxBytes.
func settingsFor(c runner.Case, boxBytes int64) []setting {
	d := c.Dataset
	var all []setting
	if d.Chunk == nil {
		all = append(all, alignment(min(max(largestPowerIn(boxBytes), 4*units.KiB), 16*units.MiB)), alignment(largeAlignment))
		if boxBytes <= largeSieve {
			all = append(all, sieve(hdf5io.Off), sieve(largeSieve))
		}
	} else {
		if fits := largestPowerIn(d.ChunkBytes()); fits >= 4*units.KiB { // A larger one would leave gaps in the file.
			all = append(all, alignment(min(fits, largeAlignment)))
		}
		all = append(all,
			setting{"fill time", func(o *hdf5io.Options) { o.FillTime = hdf5io.FillNever }},
			chunkCache(hdf5io.Off, 0), chunkCache(min(max(4*d.ChunkBytes(), largeCache/8), largeCache), 10007))
	}
	whole := int64(1) << bits.Len64(uint64(d.Bytes())) // holds the data and the metadata
	switch c.Target.(targets.HDF5).Driver.(type) {
	case drivers.Core:
		all = append(all,
			core("core's increment", func(driver *drivers.Core) { driver.IncrementBytes = min(d.Bytes()+units.MiB, units.GiB) }),
			core("write tracking", func(driver *drivers.Core) { driver.WriteTracking = true }))
	case drivers.Family:
		all = append(all, setting{"family size", func(o *hdf5io.Options) { o.Driver = drivers.Family{MemberBytes: whole} }})
	}
	return all
}

// largestPowerIn returns the largest power of two that divides n.
func largestPowerIn(n int64) int64 { return n & -n }

// alignment leaves smaller objects unaligned, so that a file's metadata stays compact.
func alignment(bytes int64) setting {
	return setting{"alignment", func(o *hdf5io.Options) {
		o.Alignment = bytes
		o.Threshold = bytes
	}}
}

const sieveKind = "sieve buffer"

func sieve(bytes int64) setting {
	return setting{sieveKind, func(o *hdf5io.Options) { o.SieveBytes = bytes }}
}

// enlargesSieve reports whether the setting asks for the large sieve buffer.
func (s setting) enlargesSieve() bool {
	var o hdf5io.Options
	if s.kind == sieveKind {
		s.apply(&o)
	}
	return o.SieveBytes == largeSieve
}

func chunkCache(bytes, slots int64) setting {
	return setting{"chunk cache", func(o *hdf5io.Options) {
		o.CacheBytes = bytes
		o.CacheSlots = slots
	}}
}

func core(kind string, change func(*drivers.Core)) setting {
	return setting{kind, func(o *hdf5io.Options) {
		driver := o.Driver.(drivers.Core)
		change(&driver)
		o.Driver = driver
	}}
}

// variant returns a case with some settings, to be held against the case as it was, and what they change in it.
func variant(c runner.Case, settings ...setting) (changed runner.Case, changes map[string]string) {
	target := c.Target.(targets.HDF5)
	before := target.Describe(c.Dataset).Settings
	for _, s := range settings {
		s.apply(&target.Options)
	}
	changes = target.Describe(c.Dataset).Settings
	maps.DeleteFunc(changes, func(name, value string) bool { return before[name] == value })
	c.Target = target
	c.Variant = true
	c.Optional = true
	return c, changes
}
