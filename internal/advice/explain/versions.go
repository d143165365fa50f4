package explain

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/advice/model"
	"github.com/h5gauge/h5gauge/internal/advice/reader"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
)

// The verdict differs under another version if the bytes or the time change by a factor of
// notableFactor, and by more than the least that anyone would notice.
const (
	notableFactor  = 1.5
	notableBytes   = 256 * units.KiB
	notableSeconds = 2e-3
)

// versionEffort returns the share of an access's effort that each other version gets. It is small
// where the access itself has used up its own.
func versionEffort(own model.Prediction) float64 {
	if own.Simulated < 1 {
		return 0.08
	}
	return 0.25
}

// A versionCost is what an access costs under one range of the library's versions.
type versionCost struct {
	model.Prediction
	library   reader.Library
	setup     model.Setup
	openBytes int64
}

// sameDefaults reports whether two versions treat the dataset alike.
func sameDefaults(a, b model.Setup) bool {
	if a.Dataset.Chunk == nil {
		return true
	}
	bypassed := len(a.Dataset.Filters) == 0 && a.Dataset.ChunkBytes() > a.CacheBytes
	sameCache := a.CacheBytes == b.CacheBytes && a.CacheSlots == b.CacheSlots
	return sameCache && (a.SievesChunks == b.SievesChunks || !bypassed)
}

// differs reports whether two costs of a sequence give different verdicts. A single open of the
// file is no part of that.
func differs(a, b versionCost, s plan.Sequence) bool {
	bytes := func(c versionCost) float64 {
		if s.Totals().FileReopens == 0 {
			return c.Moved()
		}
		return c.Moved() + float64(c.openBytes)
	}
	return farApart(bytes(a), bytes(b), notableBytes) ||
		farApart(model.Typical.Seconds(a.Cost), model.Typical.Seconds(b.Cost), notableSeconds)
}

func farApart(a, b, least float64) bool {
	low, high := min(a, b), max(a, b)
	return high >= notableFactor*low && high-low >= least
}

// otherCosts predicts a sequence under the library's other versions, once for each set of defaults.
func (q *Question) otherCosts(own versionCost, s plan.Sequence, o openCost, effort float64) ([]versionCost, error) {
	costs := []versionCost{own}
	for _, library := range q.Library.Others() {
		c := versionCost{library: library, setup: own.setup, openBytes: o.bytes(library, s)}
		q.withLibrary(library).applyLibrary(&c.setup)
		known := slices.IndexFunc(costs, func(k versionCost) bool { return sameDefaults(k.setup, c.setup) })
		if known >= 0 {
			c.Prediction = costs[known].Prediction
		} else {
			var err error
			c.Prediction, err = q.predictOnFile(c.setup, s, effort)
			if err != nil {
				return nil, err
			}
		}
		costs = append(costs, c)
	}
	return costs[1:], nil
}

// compareVersions adds to a pattern the versions for which its verdict holds, and the others' figures.
func (q *Question) compareVersions(
	pattern *record.Pattern, own versionCost, s plan.Sequence, o openCost, effort float64,
) error {
	effort *= versionEffort(own.Prediction)
	others, err := q.otherCosts(own, s, o, effort)
	if err != nil {
		return err
	}
	// Samples of different sizes can differ by themselves, so a difference must show at equal effort too.
	equal := own
	if slices.ContainsFunc(others, func(c versionCost) bool { return c.Simulated < 1 && differs(c, own, s) }) {
		equal.Prediction, err = q.predictOnFile(own.setup, s, effort)
		if err != nil {
			return err
		}
	}

	holds := []reader.Library{q.Library}
	var groups [][]versionCost // of versions with like figures
	for _, c := range others {
		last := len(groups) - 1
		switch {
		case !differs(c, own, s) || c.Simulated < 1 && !differs(c, equal, s):
			holds = append(holds, c.library)
		case last >= 0 && !differs(groups[last][0], c, s):
			groups[last] = append(groups[last], c)
		default:
			groups = append(groups, []versionCost{c})
		}
	}
	pattern.HoldsFor = reader.Describe(holds)
	for _, group := range groups {
		other, err := q.otherVersion(group, model.Access{Sequence: s, Weight: pattern.Weight}, effort)
		if err != nil {
			return err
		}
		pattern.OtherVersions = append(pattern.OtherVersions, other)
	}
	return nil
}

// otherVersion returns the record of a group of versions with like figures, from the newest of them.
func (q *Question) otherVersion(group []versionCost, access model.Access, effort float64) (record.OtherVersion, error) {
	var libraries []reader.Library
	for _, c := range group {
		libraries = append(libraries, c.library)
	}
	c := group[len(group)-1]
	other := record.OtherVersion{
		Versions:   reader.Describe(libraries),
		Library:    c.library.Example(),
		CacheBytes: c.setup.CacheBytes,
		CacheSlots: c.setup.CacheSlots,
		Predicted:  predicted(c.Prediction, c.openBytes),
	}
	findings, err := q.findings(c.setup, access, c.Prediction, effort)
	if len(findings) > 0 {
		other.Cause = findings[0].Cause
	}
	return other, err
}
