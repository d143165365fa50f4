package runner

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// SpareDescriptors covers the standard streams, the runtime and the runner's own files.
const SpareDescriptors = 16

// CheckCount refuses a run of too many cases.
func CheckCount(cases int) error {
	if cases > MaxCases {
		return fmt.Errorf("these flags make %d configurations, and the limit is %d; give fewer back ends, chunks or patterns",
			cases, MaxCases)
	}
	return nil
}

// Admit checks that the cases can be measured by a method, and only then creates the scratch folder, if they
// need one. An optional case that cannot be measured is skipped; for any other, the error has the cause and its
// remedy.
func (r *Runner) Admit(ctx context.Context, method Method, cases []Case) (*Batch, error) {
	if r.closed {
		return nil, errClosed
	}
	if method.Repeats < 1 || method.Repeats > MaxRepeats {
		return nil, fmt.Errorf("%d repeats are out of range; give 1 to %d", method.Repeats, MaxRepeats)
	}
	b := &Batch{runner: r, method: method, cases: slices.Clone(cases), skipped: make([]string, len(cases))}
	if err := b.checkDirs(ctx); err != nil {
		return nil, err
	}
	if err := b.checkCases(); err != nil {
		return nil, err
	}
	for _, c := range cases {
		if c.Write == nil {
			continue
		}
		if err := r.openFolder(ctx, r.directory(c.Dir)); err != nil {
			return nil, err
		}
	}
	for i := range b.cases {
		if err := b.skipOrRefuse(i, r.checkSharing(&b.cases[i])); err != nil {
			return nil, err
		}
	}
	return b, nil
}

// checkDirs refuses a case in a folder that the runner does not have, and tries O_DIRECT in those where a case needs it.
func (b *Batch) checkDirs(ctx context.Context) (err error) {
	b.notDirect = map[*directory]string{}
	for i := range b.cases {
		d := b.runner.directory(b.cases[i].Dir)
		if d == nil {
			return fmt.Errorf("the runner was not given the folder %s", b.cases[i].Dir)
		}
		if _, tried := b.notDirect[d]; tried || !b.cases[i].traits().Unbuffered {
			continue
		}
		b.notDirect[d], err = b.runner.checkDirect(ctx, d)
		if err != nil {
			return err
		}
	}
	return nil
}

// checkCases checks every case and its scratch space. It also fails if all cases are skipped.
func (b *Batch) checkCases() error {
	r := b.runner
	taken := map[record.Disk]float64{} // Folders on one file system share its space.
	for i := range b.cases {
		c := &b.cases[i]
		if err := b.skipOrRefuse(i, c.validate(r.group.Size())); err != nil {
			return err
		}
		if !b.method.Keep {
			clear(taken)
		}
		d := r.directory(c.Dir)
		for _, s := range d.sites {
			taken[s.disk()] += s.scratchBytes(c)
			if taken[s.disk()] > float64(s.Disk.FreeBytes) {
				return fmt.Errorf("--shape %s needs %s of scratch space, but %s%s has %s free; use a smaller shape or another --dir",
					units.List(c.Dataset.Shape), bytesOf(taken[s.disk()]), d.name, d.on(s), units.Bytes(s.Disk.FreeBytes))
			}
		}
		refusal := b.checkCase(c)
		if err := b.skipOrRefuse(i, refusal); err != nil {
			return err
		}
	}
	if len(b.cases) > 0 && !slices.Contains(b.skipped, "") {
		return fmt.Errorf("%s: %s", b.cases[0].flags(), b.skipped[0])
	}
	return nil
}

// skipOrRefuse marks case i as skipped if it is optional and the refusal is errors.ErrUnsupported. It returns
// any other refusal, with the case's flags.
func (b *Batch) skipOrRefuse(i int, refusal error) error {
	if refusal == nil || b.skipped[i] != "" {
		return nil
	}
	if b.cases[i].Optional && errors.Is(refusal, errors.ErrUnsupported) {
		b.skipped[i] = refusal.Error()
		return nil
	}
	return fmt.Errorf("%s: %w", b.cases[i].flags(), refusal)
}

// checkSharing refuses a shared file in a folder that some rank does not see.
func (r *Runner) checkSharing(c *Case) error {
	d := r.directory(c.Dir)
	if !c.Shared || d.rankWithoutFolder < 0 {
		return nil
	}
	return storage.Unsupported("it shares one file, but rank %d on %s does not see --dir %s; "+
		"choose a folder on a shared file system", d.rankWithoutFolder, r.machines[d.rankWithoutFolder].Name, d.name)
}

// checkCase returns an error if the case's back end, the method or the machine rules it out.
func (b *Batch) checkCase(c *Case) error {
	r, method := b.runner, b.method
	traits := c.traits()
	if c.Write != nil {
		if err := checkWriting(c, &traits, method); err != nil {
			return err
		}
	}
	for _, s := range c.phases() {
		if err := traits.checkAbilities(s.Totals()); err != nil {
			return err
		}
	}
	if err := checkDepth(c, &traits, method); err != nil {
		return err
	}
	d := r.directory(c.Dir)
	if traits.Unbuffered && b.notDirect[d] != "" {
		return storage.Unsupported("%s; choose a buffered back end, or another --dir than %s", b.notDirect[d], d.name)
	}
	if err := checkDescriptors(c, &traits); err != nil {
		return err
	}
	return r.checkMemory(c, &traits)
}

// checkDepth returns an error if the case cannot keep Depth transfers in flight.
func checkDepth(c *Case, traits *Traits, method Method) error {
	batches := func(s plan.Sequence) bool { return s.Totals().MostBoxes > 1 }
	switch {
	case c.Depth <= 1:
		return nil
	case !traits.Can.Has(Queue):
		c.Optional = true // it is skipped even by name, so that it can stand beside those that have a queue
		return storage.Unsupported("it makes one call at a time, so --depth %d cannot apply; "+
			"--workers %[1]d gives it as many transfers at once", c.Depth)
	case method.SyncEach:
		return errors.New("--sync-each waits for every write, so none could be in flight; leave out --depth")
	case slices.ContainsFunc(c.phases(), batches):
		return errors.New("--depth queues one selection at a time, so it cannot take a batch; leave out batch=")
	}
	return nil
}

// checkWriting returns an error if the back end cannot create the case's file, or open it again as the case
// needs.
func checkWriting(c *Case, traits *Traits, method Method) error {
	backend := c.Target.New(Env{Shared: c.Shared})
	if err := backend.Check(c.Dataset); err != nil {
		return err
	}
	opensAgain := c.Write.Totals().FileReopens > 0 || c.updates() || len(c.Updates) > 0
	if _, ok := backend.(storage.Updater); opensAgain && !ok {
		return errNoUpdate
	}
	if traits.NoFile != "" && (len(c.Reads) > 0 || method.Verify || opensAgain || method.SyncEach) {
		return storage.Unsupported("%s leaves no file to read, verify or reopen; add --read none --no-verify", traits.NoFile)
	}
	return nil
}

var errNoUpdate = storage.Unsupported("this back end cannot write to a file again; leave out --update, and reopen in --write")

// checkDescriptors refuses a case that would keep more member files open than the process may.
func checkDescriptors(c *Case, traits *Traits) error {
	if traits.MemberBytes == 0 {
		return nil
	}
	members := fileBytes(c) / float64(traits.MemberBytes)
	limit := host.Limit(unix.RLIMIT_NOFILE)
	if members <= float64(limit-SpareDescriptors) {
		return nil
	}
	return storage.Unsupported("%s %s makes %.0f member files, all open at once, but `ulimit -n` allows %d; "+
		"use larger members", traits.MemberFlag, units.Size(traits.MemberBytes), members, limit)
}
