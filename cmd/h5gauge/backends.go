package main

import (
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/drivers"
	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/targets"
	"github.com/h5gauge/h5gauge/internal/targets/twophase"
)

const (
	driverSection section = "Settings of HDF5's drivers"
	collective    section = "Settings of posix-collective"
)

func backendFlags(b *app.Backends) []flag {
	return []flag{
		access.list("backend",
			"measure the back ends `NAMES`: posix is plain files, posix-direct is those with O_DIRECT, sec2 is HDF5's "+
				"default driver, and all is every one that --help-all lists (default: "+targets.Default+")",
			onto(&b.Names, anyText)),
		parallel.list("hint", "pass the MPI-IO hint `KEY=VALUE` to mpio and mpio-collective (default: no hints)", hint(b)),
		parallel.list("hint-set",
			"measure mpio and mpio-collective with the MPI-IO `HINTS`, written as 'key=value key=value' or none, to "+
				"compare sets of hints (default: none)",
			onto(&b.HintSets, targets.ParseHintSet)),
	}
}

// settingFlags set one value each. sweptFlags and combinations make cases of them.
func settingFlags(s *targets.Settings) []flag {
	return slices.Concat(cacheFlags(&s.HDF5), driverFlags(s), collectiveFlags(&s.Collective))
}

func driverFlags(s *targets.Settings) []flag {
	return []flag{
		library.value("alignment",
			"start HDF5's objects in the file at multiples of `SIZE` (default: 1, or --direct-block for the direct "+
				"driver)",
			into(&s.HDF5.Alignment, size(1, units.GiB))),
		library.value("align-threshold", "apply --alignment only to objects of `SIZE` or more (default: 1)",
			into(&s.HDF5.Threshold, size(0, largestSize))),
		library.value("page-size", "allocate the HDF5 file in pages of `SIZE` (default: no pages, or 4K with --page-buffer)",
			into(&s.HDF5.PageBytes, size(512, units.GiB))),
		library.value("page-buffer", "the `SIZE` of HDF5's page buffer (default: none)",
			into(&s.HDF5.PageBufferBytes, size(0, largestSize))),
		driverSection.value("core-increment", "grow the core driver's file in memory by `SIZE` at a time (default: 1M)",
			into(&s.Core.IncrementBytes, size(1, largestSize))),
		driverSection.toggle("core-no-backing-store", "make the core driver write no file; needs --read none and --no-verify",
			&s.Core.NoBackingStore),
		driverSection.toggle("core-write-tracking", "make the core driver write only the pages that changed",
			&s.Core.WriteTracking),
		driverSection.value("family-size", "the `SIZE` of each file of the family driver (default: 64M)",
			into(&s.Family.MemberBytes, size(units.KiB, largestSize))),
		driverSection.value("direct-alignment", "align the direct driver's memory to `SIZE` (default: 4K)",
			directSize(&s.Direct, &s.Direct.MemoryAlignment)),
		driverSection.value("direct-block", "the file system's block `SIZE`, for the direct driver (default: 4K)",
			directSize(&s.Direct, &s.Direct.BlockBytes)),
		driverSection.value("direct-buffer", "the `SIZE` of the direct driver's copy buffer (default: 16M)",
			directSize(&s.Direct, &s.Direct.BufferBytes)),
	}
}

func collectiveFlags(o *twophase.Options) []flag {
	return []flag{
		collective.value("exchange",
			"the MPI `CALL` with which posix-collective exchanges data: alltoallv or isend (default: alltoallv)",
			into(&o.Isend, oneOf(twophase.Exchanges, false, true))),
		collective.value("gather",
			"the MPI `CALL` with which posix-collective learns each rank's byte range: allreduce or allgather (default: "+
				"allreduce)",
			into(&o.Allgather, oneOf(twophase.Gathers, false, true))),
		collective.value("domains",
			"`HOW` posix-collective divides the file among the ranks that do its I/O: aligned to the file's blocks, or "+
				"even (default: aligned)",
			into(&o.Even, oneOf(twophase.Domains, false, true))),
		collective.value("aggregators", "have `N` ranks do the I/O of posix-collective (default: one on each host)",
			into(&o.Aggregators, count[int](1, 10_000_000))),
		collective.value("collective-buffer",
			"the `SIZE` of the buffer of each rank that does the I/O of posix-collective (default: 16M)",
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
