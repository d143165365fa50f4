package beff

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/factor"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/native/mpi"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A topology is ranks on a grid, each exchanging with both neighbours along every axis.
type topology struct {
	Grid    []int
	Acyclic bool
	Seed    uint64 // if not 0, the ranks take the grid's places in a random order
}

// A link is a message out and a message in. Either peer may be mpi.NoRank.
type link struct{ to, from int }

// links returns a rank's links: forwards, then backwards, for each axis. An axis of length
// 1 has none, since a message to oneself says nothing about a network.
func (t topology) links(rank, ranks int) (links []link) {
	order := make([]int, ranks)
	for i := range order {
		order[i] = i
	}
	if t.Seed != 0 {
		order = rand.New(rand.NewPCG(t.Seed, 0)).Perm(ranks)
	}
	place := slices.Index(order, rank)
	stride := 1
	for _, length := range slices.Backward(t.Grid) {
		at := place / stride % length
		neighbour := func(step int) int {
			if t.Acyclic && (at+step < 0 || at+step == length) {
				return mpi.NoRank
			}
			return order[place+((at+step+length)%length-at)*stride]
		}
		if length > 1 {
			links = append(links, link{neighbour(1), neighbour(-1)}, link{neighbour(-1), neighbour(1)})
		}
		stride *= length
	}
	return links
}

// Network is the subject that exchanges messages between all ranks of an MPI job.
type Network struct {
	Group   group.Group
	Acyclic bool
	Seed    uint64
}

// topologies returns the grids of one to three axes, and then two random rings.
func (n Network) topologies() (list []topology) {
	for axes := 1; axes <= 3; axes++ {
		list = append(list, topology{Grid: factor.Balanced(n.Group.Size(), axes), Acyclic: n.Acyclic})
	}
	for ring := range uint64(2) {
		list = append(list, topology{Grid: []int{n.Group.Size()}, Seed: 1 + ring + n.Seed<<8})
	}
	return list
}

func (n Network) describe() record.Beff {
	about := record.Beff{Subject: record.Network, Acyclic: n.Acyclic, Methods: networkMethods}
	rings := 0
	for _, t := range n.topologies() {
		if t.Seed == 0 {
			about.Patterns = append(about.Patterns, t.describeGrid())
			continue
		}
		rings++
		about.Patterns = append(about.Patterns, record.BeffPattern{
			Name:        fmt.Sprintf("ring-%d", rings),
			Random:      true,
			Description: "both neighbours in a ring of all ranks, in a seeded random order",
		})
	}
	return about
}

func (t topology) describeGrid() record.BeffPattern {
	grid := "a cyclic grid"
	if t.Acyclic {
		grid = "an acyclic grid"
	}
	return record.BeffPattern{
		Name:        fmt.Sprintf("%dd", len(t.Grid)),
		Dimensions:  strings.ReplaceAll(units.List(t.Grid), ",", "x"),
		Description: "both neighbours along each axis longer than 1 of " + grid,
	}
}

func (n Network) largest() (int64, string) {
	return (mpi.MaxBytes - slackBytes) / mostLinks, "MPI's 32-bit counts"
}

func (n Network) measure(ctx context.Context, rec *record.Record, cells []cell, repeats int) error {
	first := len(rec.Cases)
	about := n.describe()
	for _, c := range cells {
		rec.Cases = append(rec.Cases, record.Case{
			Backend:  about.Methods[c.method],
			Label:    c.label,
			Shape:    []int64{c.size},
			Type:     "uint8",
			Workers:  n.Group.Size(),
			Baseline: -1,
			Status:   record.Skipped,
			Reason:   "the run ended before its first repeat",
			Phases:   []record.Phase{{Op: record.Exchange, Pattern: about.Patterns[c.pattern].Name, BoxBytes: c.size}},
		})
	}
	for repeat := range repeats {
		for i, c := range cells {
			row := &rec.Cases[first+i]
			seen, elapsed, err := n.loop(ctx, c, repeat)
			if ctx.Err() != nil {
				return ctx.Err()
			}
			row.Verified = err == nil
			if err != nil {
				row.Status = record.Failed
				row.Reason = err.Error()
				return err
			}
			row.Status = record.OK
			row.Reason = ""
			phase := &row.Phases[0]
			phase.Observations = append(phase.Observations, seen...)
			phase.LeaderSeconds += elapsed.Seconds()
		}
	}
	return nil
}

// loop runs and checks one cell once. It returns what each rank saw, and the leader's time.
func (n Network) loop(ctx context.Context, c cell, repeat int) ([]record.Observation, time.Duration, error) {
	ranks := n.Group.Size()
	prepare := prepareTask{Topology: n.topologies()[c.pattern], Method: c.method, Size: c.size, Loop: c.loop}
	if _, err := n.Group.Run(ctx, ranks, prepare); err != nil {
		return nil, 0, err
	}
	began := time.Now()
	seen, err := group.Do[record.Observation](ctx, n.Group, ranks, loopTask{Repeat: repeat})
	elapsed := time.Since(began)
	if err != nil {
		return nil, 0, err
	}
	_, err = n.Group.Run(ctx, ranks, checkTask{})
	return seen, elapsed, err
}
