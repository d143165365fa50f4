package runner

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/scratch"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A site is where a member works: its machine, and what that has under one of the runner's folders.
type site struct {
	host.Machine
	Disk          host.FileSystem
	Removed, Left []string // the scratch folders of killed runs

	members []int // the ranks that work there, ascending; set by distinctSites
}

type (
	// joinTask replies with the member's site.
	joinTask struct{ Dir string }
	// directTask replies why O_DIRECT does not work in the folder, or "".
	directTask struct{ Dir string }
)

func init() {
	for _, v := range []any{joinTask{}, directTask{}, site{}} {
		gob.Register(v)
	}
}

// nearestExisting returns path or its nearest ancestor that exists, which is where a host that lacks the folder
// will make it.
func nearestExisting(path string) string {
	if _, err := os.Stat(path); errors.Is(err, os.ErrNotExist) {
		return nearestExisting(filepath.Dir(path))
	}
	return path
}

func (t joinTask) Run(context.Context, *group.Member) (any, error) {
	s := site{Machine: host.Describe()}
	var err error
	s.Removed, s.Left = scratch.Sweep(t.Dir, s.BootID)
	s.Disk, err = host.FileSystemOf(nearestExisting(t.Dir))
	return s, err
}

func (t directTask) Run(context.Context, *group.Member) (any, error) {
	if err := host.CheckDirect(nearestExisting(t.Dir)); err != nil {
		return err.Error(), nil
	}
	return "", nil
}

// distinctSites merges the members' sites that have the same host and file system.
func distinctSites(members []site) (sites []site) {
	index := map[record.Disk]int{}
	for rank, s := range members {
		i, known := index[s.disk()]
		if !known {
			i = len(sites)
			index[s.disk()] = i
			sites = append(sites, site{Machine: s.Machine, Disk: s.Disk})
		}
		sites[i].members = append(sites[i].members, rank)
		sites[i].Removed = append(sites[i].Removed, s.Removed...)
		sites[i].Left = append(sites[i].Left, s.Left...)
	}
	return sites
}

func (s site) disk() record.Disk {
	return record.Disk{Host: s.Name, FileSystem: s.Disk.Type, Mount: s.Disk.Mount, Device: s.Disk.Device}
}

// workersOf returns how many of a case's workers are at the site.
func (s site) workersOf(c *Case) float64 {
	count, _ := slices.BinarySearch(s.members, c.Workers)
	return float64(count)
}

// on returns " on HOST" for a message, or "" if there is only one site.
func (d *directory) on(s site) string {
	if len(d.sites) == 1 {
		return ""
	}
	return " on " + s.Name
}

// inMemory reports whether any host keeps the folder of a case's Dir in memory.
func (r *Runner) inMemory(dir string) bool {
	d := r.directory(dir)
	return d != nil && slices.ContainsFunc(d.sites, func(s site) bool { return s.Disk.InMemory })
}

// checkDirect returns why O_DIRECT does not work for some member, or "" if it works for all.
func (r *Runner) checkDirect(ctx context.Context, d *directory) (refusal string, err error) {
	reasons, err := group.Do[string](ctx, r.group, r.group.Size(), directTask{d.absolute})
	for _, s := range d.sites {
		if err == nil && reasons[s.members[0]] != "" {
			return reasons[s.members[0]] + d.on(s), nil
		}
	}
	return "", err
}

// introduceSites records and warns about the file system of each folder on each host.
func (r *Runner) introduceSites(rec *record.Record) {
	var removed, left []string
	rec.Disks = nil
	for _, d := range r.dirs {
		warned := map[string]bool{}
		for _, s := range d.sites {
			if len(d.sites) > 1 || len(r.dirs) > 1 {
				disk := s.disk()
				disk.Dir = d.name
				rec.Disks = append(rec.Disks, disk)
			}
			removed = append(removed, s.Removed...)
			left = append(left, s.Left...)
			if !warned[s.Disk.Type] {
				d.warnOfDisk(rec, s)
			}
			warned[s.Disk.Type] = true
		}
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(removed))) {
		rec.Warn(fmt.Sprintf("a run that was killed left its scratch folder %s, which is now removed", path))
	}
	for _, path := range slices.Compact(slices.Sorted(slices.Values(left))) {
		if !slices.Contains(removed, path) {
			rec.Warn(fmt.Sprintf("a run of another host or user seems to have left its scratch folder %s; "+
				"if that run has ended, delete it to free the space", path))
		}
	}
}

// warnOfDisk warns about a file system on which the figures mislead.
func (d *directory) warnOfDisk(rec *record.Record, s site) {
	dir := d.name + d.on(s)
	if leader := d.sites[0]; s.Disk.Type != leader.Disk.Type {
		rec.Warn(fmt.Sprintf("%s is on %s, but on %s it is on %s, so the figures mix two kinds of storage",
			dir, s.Disk.Type, leader.Name, leader.Disk.Type))
	}
	switch {
	case s.Disk.InMemory:
		rec.Warn(fmt.Sprintf("%s is on %s, so this measures memory and not storage; "+
			"use --dir to choose a folder on a disk", dir, s.Disk.Type))
	case s.Disk.Type == "overlay":
		rec.Warn(dir + " is on the container's overlay file system and not on a volume; " +
			"mount one (docker run -v DIR:/data) and work there")
	case s.Disk.Type == "zfs":
		rec.Warn("ZFS keeps its own cache, which eviction does not reach; use a --shape larger than memory for cold reads")
	}
}
