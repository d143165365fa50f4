package runner

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// bytesOf prints a size that may exceed any integer.
func bytesOf(n float64) string { return units.Bytes(int64(min(n, 4*storage.MaxBytes))) }

// fileBytes returns an upper bound for the data in one file.
func fileBytes(c *Case) float64 {
	d := c.Dataset
	bytes := float64(d.Bytes())
	if c.traits().PadsChunks && d.Chunk != nil && len(d.Filters) == 0 {
		bytes = d.ChunkGrid().PaddedElements() * float64(d.Type.Size)
	}
	if c.private() && !c.Cyclic && !c.leavesHoles() {
		bytes /= float64(c.Workers)
	}
	return bytes
}

// scratchBytes returns the space that the case takes at the site.
func (s site) scratchBytes(c *Case) float64 {
	traits := c.traits()
	switch {
	case c.Write == nil || traits.NoFile != "":
		return 0
	case !c.private() && s.members[0] > 0: // the leader's site answers for a shared file
		return 0
	case !c.private():
		return fileBytes(c)
	case c.Cyclic && traits.Sparse && !c.leavesHoles():
		return fileBytes(c) / float64(c.Workers) * s.workersOf(c)
	}
	return fileBytes(c) * s.workersOf(c)
}

// memoryNeeds lists what one worker holds in memory at once, each Need with its whole description.
func memoryNeeds(c *Case, traits *Traits) ([]Need, error) {
	needs := []Need{{
		Bytes:  float64(traits.CacheBytes),
		What:   "the chunk, its cache and the library's buffers",
		Remedy: "lower --chunk, --chunk-cache, --chunk-slots or the driver's sizes",
	}}
	var buffer, transfer Need
	for i, s := range c.phases() {
		if c.op(i) != record.Read {
			needs = append(needs, Need{
				Bytes:  float64(c.Data.PoolSize(s)),
				What:   "the data of " + c.flag(i),
				Remedy: "use smaller transfers, or ones that follow the chunks",
			})
		}
		totals := s.Totals()
		bytes := float64(totals.LargestBytes)
		if totals.BatchWrites > 0 { // a back end may have to put the boxes' data into another order
			bytes *= 2
		}
		remedy := "use a smaller transfer"
		if c.Depth > 1 {
			bytes = float64(slotBytes(s)) * float64(c.Depth)
			remedy += " or --depth"
		}
		if bytes > buffer.Bytes {
			buffer = Need{Bytes: bytes, What: "the transfer buffer of " + c.flag(i), Remedy: remedy}
		}
		if traits.TransferMemory == nil {
			continue
		}
		need, err := traits.TransferMemory(s, c.Workers)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", c.flag(i), err)
		}
		if need.Bytes > transfer.Bytes {
			transfer = need
			transfer.What += " in " + c.flag(i)
		}
	}
	return append(needs, buffer, transfer), nil
}

// checkMemory refuses a case that does not fit in the memory of every site.
func (r *Runner) checkMemory(c *Case, traits *Traits) error {
	needs, err := memoryNeeds(c, traits)
	if err != nil {
		return err
	}
	d := r.directory(c.Dir)
	for _, s := range d.sites {
		if err := s.checkMemory(c, traits, needs, d.on(s)); err != nil {
			return err
		}
	}
	return nil
}

func (s site) checkMemory(c *Case, traits *Traits, needs []Need, where string) error {
	workers := s.workersOf(c)
	available := s.AvailableBytes
	var total float64
	for _, need := range needs {
		total += need.Bytes * workers
	}
	if total > float64(available) {
		largest := slices.MaxFunc(needs, func(a, b Need) int { return cmp.Compare(a.Bytes, b.Bytes) })
		return fmt.Errorf("this needs %s of memory%s, and %s is available; most is for %s; %s",
			bytesOf(total), where, units.Bytes(available), largest.What, largest.Remedy)
	}
	total += fileBytes(c) * workers
	if traits.InMemory && total > float64(available) {
		return storage.Unsupported("%s holds the whole file in memory, so --shape %s needs %s%s, and %s is available; "+
			"use a smaller shape", traits.Name, units.List(c.Dataset.Shape), bytesOf(total), where, units.Bytes(available))
	}
	return nil
}
