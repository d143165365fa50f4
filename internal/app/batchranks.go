package app

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"runtime"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/exit"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

func init() {
	gob.Register(describeRank{})
	gob.Register(rankDescription{})
	gob.Register(shareBatch{})
}

// A rankDescription is what one rank has to work with.
type rankDescription struct {
	Host, BootID string
	Cores        []int // those that it may run on
	Quota        int   // if not 0, the cores' worth of time that its cgroup has
	SpareBytes   int64
	MostChildren int
	SeesMarker   bool
}

// describeRank is the task that gives each rank's description. Marker is a file that the leader has made.
type describeRank struct{ Marker string }

// Run implements group.Task.
func (t describeRank) Run(context.Context, *group.Member) (any, error) {
	machine := host.Describe()
	_, err := os.Stat(t.Marker)
	d := rankDescription{
		Host: machine.Name, BootID: machine.BootID, SpareBytes: host.SpareBytes(), MostChildren: mostChildren(),
		SeesMarker: err == nil,
	}
	var allowed unix.CPUSet
	known := unix.SchedGetaffinity(0, &allowed) == nil
	for core := 0; len(d.Cores) < runtime.NumCPU() && (!known || len(d.Cores) < allowed.Count()); core++ {
		if !known || allowed.IsSet(core) {
			d.Cores = append(d.Cores, core)
		}
	}
	if usable := runtime.GOMAXPROCS(0); usable < runtime.NumCPU() {
		d.Quota = usable
	}
	return d, nil
}

// shareBatch is the task in which the ranks rewrite the files. The leader gives each file to a rank that is free.
type shareBatch struct {
	Setup batchSetup
	Slots []int // by rank

	lead func(*group.Mailbox[letter]) error // only the leader's own copy of the task has it
}

// Run implements group.Task.
func (t shareBatch) Run(ctx context.Context, m *group.Member) (any, error) {
	mail := group.NewMailbox[letter](mpi.Data())
	var err error
	if m.Rank == 0 {
		err = t.lead(mail)
	} else {
		err = follow(ctx, t.Setup, t.Slots[m.Rank], mail)
	}
	if err == nil {
		mail.Close()
	}
	return nil, err
}

// leadRanks divides each host among its ranks, and calls lead while the others follow.
func (b *batch) leadRanks(ctx context.Context, setup batchSetup, lead func([]rankShare, *group.Mailbox[letter]) error) error {
	ranks, err := b.describeRanks(ctx)
	if err != nil {
		return err
	}
	shares := shareHosts(ranks, b.order.Request.Options, b.allCores)
	task := shareBatch{Setup: setup, lead: func(mail *group.Mailbox[letter]) error { return lead(shares, mail) }}
	for _, share := range shares {
		task.Slots = append(task.Slots, share.slots)
	}
	_, err = b.ranks.Run(ctx, b.ranks.Size(), task)
	return exit.Failed(err)
}

// describeRanks refuses ranks that would write to another folder than the leader's, as on a disk of their own host.
func (b *batch) describeRanks(ctx context.Context) ([]rankDescription, error) {
	folder := filepath.Dir(b.copies[0].To)
	task := describeRank{Marker: folder} // Where nothing can be written, each file says so itself.
	if marker, err := os.CreateTemp(folder, ".h5gauge-"); err == nil {
		task.Marker = marker.Name()
		_ = marker.Close() // it is empty
		defer isolate.Temporary(task.Marker)()
		defer os.Remove(task.Marker) //nolint:errcheck // it is empty, and the manual tells of such names
	}
	ranks, err := group.Do[rankDescription](ctx, b.ranks, b.ranks.Size(), task)
	for rank, d := range ranks {
		if !d.SeesMarker {
			return nil, fmt.Errorf("rank %d on %s does not see the folder %s that rank 0 sees; choose one that all ranks share",
				rank, d.Host, folder)
		}
	}
	return ranks, exit.Failed(err)
}

// shareHosts gives each host the options' threads and memory, and divides them evenly among its ranks. With allCores,
// a host's threads are the cores of its ranks. A default for the memory is worked out for each host.
func shareHosts(ranks []rankDescription, options rewrite.Options, allCores bool) []rankShare {
	hosts := map[string][]int{}
	for rank, d := range ranks {
		key := cmp.Or(d.BootID, d.Host) // Containers on one machine have names of their own.
		hosts[key] = append(hosts[key], rank)
	}
	shares := make([]rankShare, len(ranks))
	for _, members := range hosts {
		cores := map[int]bool{}
		for _, rank := range members {
			for _, core := range ranks[rank].Cores {
				cores[core] = true
			}
		}
		first := ranks[members[0]]
		threads, memory := options.Threads, options.Memory
		if allCores {
			threads = min(len(cores), cmp.Or(first.Quota, math.MaxInt))
		}
		if memory.MaxBytes > 0 { // Only the default has one.
			memory = rewrite.DefaultMemory(first.SpareBytes)
		}
		budget := rewrite.NewBudget(threads, memory, first.MostChildren*len(members))
		for k, rank := range members {
			slots := budget.Slots / len(members)
			if k < budget.Slots%len(members) {
				slots++
			}
			shares[rank] = rankShare{budget, slots}
		}
	}
	return shares
}
