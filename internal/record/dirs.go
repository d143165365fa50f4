package record

import "slices"

// Dirs returns the folders of the cases, in the order in which the user gave them.
func (r *Record) Dirs() (dirs []string) {
	for i := range r.Cases {
		if dir := r.Cases[i].Dir; dir != "" && !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// FileSystemOf returns the type of the file system under one of the Dirs, as the leader sees it.
func (r *Record) FileSystemOf(dir string) string {
	if i := slices.IndexFunc(r.Disks, func(d Disk) bool { return d.Dir == dir }); i >= 0 {
		return r.Disks[i].FileSystem
	}
	return r.Environment.FileSystem
}

// InFirstDir returns the case that differs from c only in being in the first folder. It is nil if there is none, as for
// a case in that folder.
func (r *Record) InFirstDir(c *Case) *Case {
	first := r.Cases[0].Dir
	for i := 0; i < len(r.Cases) && c.Dir != first; i++ {
		if other := &r.Cases[i]; other.Dir == first && sameButForDir(c, other) {
			return other
		}
	}
	return nil
}

func sameButForDir(a, b *Case) bool {
	samePattern := func(p, q Phase) bool { return p.Op == q.Op && p.Pattern == q.Pattern }
	sameBackend := a.Backend == b.Backend && a.Knobs == b.Knobs && a.Label == b.Label
	sameWorkers := a.Workers == b.Workers && a.Depth == b.Depth && a.Shared == b.Shared
	return sameBackend && sameWorkers && slices.Equal(a.Shape, b.Shape) && slices.Equal(a.Chunk, b.Chunk) &&
		slices.EqualFunc(a.Phases, b.Phases, samePattern) && a.Filters.String() == b.Filters.String()
}

// VersusFirstDir compares a phase's rate with that of the same case in the first folder, whatever the state of the page
// cache was in each. It returns nil if there is nothing to compare with.
func (r *Record) VersusFirstDir(c *Case, phase int) *Contrast {
	base := r.InFirstDir(c)
	if base == nil || base.Phase(phase) == nil || c.Phase(phase) == nil {
		return nil
	}
	return new(r.Contrast(c.Phases[phase].Summary().Rates, base.Phases[phase].Summary().Rates))
}
