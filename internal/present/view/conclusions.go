package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Conclusions returns the answers of a run, in plain sentences: what HDF5 costs, why, and what to choose.
func Conclusions(rec *record.Record) (texts []string) {
	for _, block := range conclusions(rec) {
		if block.Kind == doc.Finding {
			texts = append(texts, block.Text)
		}
	}
	return texts
}

// RunHeadline returns the first conclusion of a record's cases.
func RunHeadline(rec *record.Record) string { return Conclusions(rec)[0] }

// conclusions are the Conclusions with the code that some of them have. There is at least one.
func conclusions(rec *record.Record) (d doc.Document) {
	groups := rec.Groups()
	ranked := rankGroups(groups)
	if len(ranked) == 0 {
		d.Add(doc.Finding, "Nothing was measured.")
		return d
	}
	d = dirConclusions(rec)
	if comparesSetups(rec) {
		d = append(d, setupConclusions(rec)...)
	}
	costs := mainCosts(rec)
	switch {
	case len(costs) > 0:
		d.Add(doc.Finding, costConclusion(costs))
		d.Add(doc.Finding, thresholdConclusion(rec, costs))
		d.Add(doc.Finding, causeConclusion(rec, worstOf(costs)))
	case len(ranked) == 1 && len(d) == 0:
		d.Add(doc.Finding, backendsConclusion(rec, ranked[0]))
	}
	if !comparesSetups(rec) {
		d.Add(doc.Finding, driverConclusion(rec, groups))
		// The sentences above have already ranked the folders, and the transfer sizes if there are costs.
		onlyFolders := len(ranked) <= len(rec.Dirs())
		onlySizes := len(costs) > 0 && onlyTransfersVary(rec, ranked)
		if !onlyFolders && !onlySizes {
			d.Add(doc.Finding, groupConclusion(rec, ranked))
		}
	}
	return d
}

func onlyTransfersVary(rec *record.Record, ranked []ratedCase) bool {
	sweeps := rec.Sweeps()
	otherLayout := func(c ratedCase) bool {
		return !slices.Equal(c.Chunk, ranked[0].Chunk) || !c.Filters.Equal(ranked[0].Filters)
	}
	return len(sweeps) == 1 && sweeps[0].Setting == record.ByTransfer && !slices.ContainsFunc(ranked, otherLayout)
}

// A cost is a phase through HDF5 against its POSIX baseline.
type cost struct {
	record.Contrast
	c       *record.Case
	phase   int
	variant string // what tells the case from others of its back end
}

// costsOf returns the costs of the wanted cases.
func costsOf(rec *record.Record, wanted func(*record.Case) bool) (costs []cost) {
	for i, variant := range rec.Variants() {
		c := &rec.Cases[i]
		for phase := 0; wanted(c) && c.Phase(phase) != nil; phase++ {
			if versus := rec.VersusPOSIX(c, phase); versus != nil {
				costs = append(costs, cost{*versus, c, phase, variant})
			}
		}
	}
	return costs
}

// mainCosts returns the costs of the simplest way through HDF5 that has any.
func mainCosts(rec *record.Record) []cost {
	for _, candidate := range setups(rec, 0) {
		if candidate.Baseline >= 0 {
			return costsOf(rec, func(c *record.Case) bool { return c.Name() == candidate.Name() })
		}
	}
	return nil
}

// worstOf returns the largest loss that is sure or, if none is, the lowest ratio.
func worstOf(costs []cost) cost {
	unsure := func(c cost) int {
		if c.Verdict == record.Slower {
			return 0
		}
		return 1
	}
	return slices.MinFunc(costs, func(a, b cost) int { return cmp.Or(unsure(a)-unsure(b), cmp.Compare(a.Ratio, b.Ratio)) })
}

// work names what a cost is of, as in "writing with 64 KiB transfers".
func (c cost) work() string {
	text := strings.ToLower(verbs[c.c.Phases[c.phase].Op].doing) + whichPattern(c.c, c.phase)
	return text + withVariant(c.variant)
}

// withVariant returns a variant as the end of a phrase. A folder takes another preposition.
func withVariant(variant string) string {
	switch {
	case variant == "":
		return ""
	case strings.HasPrefix(variant, "folder "):
		return " in " + variant
	}
	return " with " + variant
}

func ofOneCase(costs []cost) bool { return costs[0].c == costs[len(costs)-1].c }

// describePhases states the costs of one case against the other side, which may be unnamed.
func describePhases(costs []cost, other string) string {
	var parts []string
	for _, c := range costs {
		text := statementAgainst(c.Contrast, other)
		if other == "" {
			text = strings.Replace(text, "the same", "as fast", 1)
		}
		parts = append(parts, verbs[c.c.Phases[c.phase].Op].does+whichPattern(c.c, c.phase)+" "+text)
	}
	return doc.List(parts)
}

func costConclusion(costs []cost) string {
	subject := subjectOf(costs[0].c)
	if ofOneCase(costs) {
		return subject + " " + describePhases(costs, "POSIX") + "."
	}
	worst := worstOf(costs)
	if worst.Low != nil && worst.Verdict != record.Slower {
		return fmt.Sprintf("%s is nowhere clearly slower than POSIX. Its lowest ratio is in %s: %s.", subject, worst.work(), statement(worst.Contrast))
	}
	return fmt.Sprintf("The worst case of %s is %s, which is %s.", subject, worst.work(), statementAgainst(worst.Contrast, "POSIX"))
}

// smallCost is the share of POSIX's rate under which a loss stops mattering.
const smallCost = 0.10

// thresholdConclusion says from which transfer size on the cost stays small, or how to find that out.
func thresholdConclusion(rec *record.Record, costs []cost) string {
	size := func(c cost) int64 { return c.c.Phases[c.phase].BoxBytes }
	if !slices.ContainsFunc(rec.Sweeps(), func(s record.Sweep) bool { return s.Setting == record.ByTransfer }) {
		if len(rec.Groups()) > 1 || costs[0].c.Workers > 1 {
			return ""
		}
		return fmt.Sprintf("That is for %s transfers. `--transfer 4K..16M` shows from which size it costs under %s.",
			sizeInWords(size(worstOf(costs))), percent(smallCost))
	}
	costs = slices.SortedStableFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(size(b), size(a)) })
	cheap := costs // from the largest transfers down
	if first := slices.IndexFunc(costs, func(c cost) bool { return c.Ratio < 1-smallCost }); first >= 0 {
		cheap = costs[:slices.IndexFunc(costs, func(c cost) bool { return size(c) == size(costs[first]) })]
		if len(cheap) == 0 {
			return fmt.Sprintf("It costs over %s even at the largest transfers: %s is %s.",
				percent(smallCost), costs[first].work(), statement(costs[first].Contrast))
		}
	}
	text := fmt.Sprintf("It costs under %s from %s transfers up", percent(smallCost), sizeInWords(size(cheap[len(cheap)-1])))
	if len(cheap) == len(costs) {
		text = fmt.Sprintf("It costs under %s at every transfer size", percent(smallCost))
	}
	if slices.ContainsFunc(cheap, func(c cost) bool { return c.Low == nil || *c.Low < 1-smallCost }) {
		text += ", though not every interval rules out more"
	}
	return text + "."
}

// causeConclusion says where the time of a loss goes, and what was found to help.
func causeConclusion(rec *record.Record, worst cost) string {
	loss := rec.Loss(worst.c, worst.phase)
	if loss == nil {
		return ""
	}
	main := loss.MainCause()
	text := fmt.Sprintf("Of the time lost in %s, %s %s.", worst.work(), percent(loss.Shares[main]), describeLossPart(loss, main))
	if remedies := rec.Remedies(worst.c, worst.phase); len(remedies) > 0 {
		return text + " " + describeRemedy(rec, remedies[0])
	}
	if run := record.SectionOf[record.Run](rec); run != nil && !run.Why && loss.Ratio < 1-smallCost {
		text += " `--why` tries the settings that may remove it."
	}
	return text
}

// backendsConclusion is for a lone group with no ratio to POSIX. It gives the rates of its representative and, if the
// group has several plain back ends, the best of those.
func backendsConclusion(rec *record.Record, representative ratedCase) string {
	var plain []ratedCase
	for _, c := range representative.group.Cases {
		if !c.HDF5() && c.Status == record.OK && c.Phase(0) != nil {
			plain = append(plain, ratedCase{c, c.Name(), representative.group, overallRates(c)})
		}
	}
	if representative.HDF5() || len(plain) < 2 {
		return describeRates(representative.Case)
	}
	ch := choose(rec, plain)
	return describeRates(ch.winner.Case) + ch.others(rec)
}

// groupConclusion names the best of the choices that were compared, such as chunks or transfer sizes, or returns "".
func groupConclusion(rec *record.Record, ranked []ratedCase) string {
	if len(ranked) < 2 {
		return ""
	}
	for i := range ranked {
		ranked[i].name = ranked[i].group.Variant
	}
	ch := choose(rec, ranked)
	return fmt.Sprintf("The highest rate over all phases is with %s, where %s", ch.winner.name, describeRates(ch.winner.Case)) + ch.others(rec)
}
