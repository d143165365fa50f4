package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/internal/targets/twophase"
)

const (
	driverSection section = "Drivers"
	collective    section = "posix-collective"
)

func backendFlags(b *app.Backends) []flag {
	names := strings.Join(targets.Names(), ", ")
	return []flag{
		access.list("backend", "`NAMES` from "+names+"; or all (default "+targets.Default+")", onto(&b.Names, anyText)),
		parallel.list("hint", "an MPI-IO hint for mpio and mpio-collective, as `KEY=VALUE`", hint(b)),
		parallel.list("hint-set", "a case with the `HINTS` 'k=v k=v' as well, or none", onto(&b.HintSets, targets.ParseHintSet)),
	}
}

// settingFlags set one value each. sweptFlags and combinations make cases of them.
func settingFlags(s *targets.Settings) []flag {
	return slices.Concat(cacheFlags(&s.HDF5), driverFlags(s), collectiveFlags(&s.Collective))
}

func driverFlags(s *targets.Settings) []flag {
	return []flag{
		library.value("alignment", "start objects at multiples of `SIZE` (default 1; for direct, its block)",
			into(&s.HDF5.Alignment, size(1, units.GiB))),
		library.value("align-threshold", "align only objects of `SIZE` or more (default 1)",
			into(&s.HDF5.Threshold, size(0, largestSize))),
		library.value("page-size", "allocate the file in pages of `SIZE` (default 4K with a page buffer)",
			into(&s.HDF5.PageBytes, size(512, units.GiB))),
		library.value("page-buffer", "`SIZE` of the page buffer (default none)",
			into(&s.HDF5.PageBufferBytes, size(0, largestSize))),
		driverSection.value("core-increment", "grow the core driver's image by `SIZE` (default 1M)",
			into(&s.Core.IncrementBytes, size(1, largestSize))),
		driverSection.toggle("core-no-backing-store", "the core driver writes no file", &s.Core.NoBackingStore),
		driverSection.toggle("core-write-tracking", "the core driver writes only changed pages", &s.Core.WriteTracking),
		driverSection.value("family-size", "`SIZE` of each family member (default 64M)",
			into(&s.Family.MemberBytes, size(units.KiB, largestSize))),
		driverSection.value("direct-alignment", "the direct driver's memory alignment, a `SIZE` (default 4K)",
			directSize(&s.Direct, &s.Direct.MemoryAlignment)),
		driverSection.value("direct-block", "the direct driver's file block `SIZE` (default 4K)",
			directSize(&s.Direct, &s.Direct.BlockBytes)),
		driverSection.value("direct-buffer", "the direct driver's copy buffer `SIZE` (default 16M)",
			directSize(&s.Direct, &s.Direct.BufferBytes)),
	}
}

func collectiveFlags(o *twophase.Options) []flag {
	return []flag{
		collective.value("exchange", "`HOW` data is exchanged: alltoallv (default) or isend",
			into(&o.Isend, oneOf(twophase.Exchanges, false, true))),
		collective.value("gather", "`HOW` the ranks' ranges are gathered: allreduce (default) or allgather",
			into(&o.Allgather, oneOf(twophase.Gathers, false, true))),
		collective.value("domains", "`HOW` the file is divided: aligned to its blocks (default) or even",
			into(&o.Even, oneOf(twophase.Domains, false, true))),
		collective.value("aggregators", "`N` ranks do the I/O (default: one for each host)",
			into(&o.Aggregators, count[int](1, 10_000_000))),
		collective.value("collective-buffer", "an aggregator holds `SIZE` of the file at once (default 16M)",
			into(&o.BufferBytes, size(1, units.GiB))),
	}
}

// directSize sets a field of the direct driver. So the first flag with which its settings do not go together is blamed.
func directSize(direct *drivers.Direct, field *int64) setter {
	return func(text string) error {
		if err := into(field, size(1, units.GiB))(text); err != nil {
			return err
		}
		_, err := drivers.Resolve(*direct)
		return err
	}
}

func hint(b *app.Backends) setter {
	b.Hints = map[string]string{}
	return func(text string) error {
		key, value, err := targets.ParseHint(text)
		if earlier, given := b.Hints[key]; err == nil && given && earlier != value {
			return fmt.Errorf("%s is also given as %s; to compare the two, give each in a --hint-set", key, earlier)
		}
		b.Hints[key] = value
		return err
	}
}
