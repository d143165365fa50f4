package view

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/advice/emit"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Conclusions returns what a run found, in plain sentences: what HDF5 costs, what to choose, and why.
func Conclusions(rec *record.Record) (texts []string) {
	for _, block := range conclusions(rec) {
		texts = append(texts, block.Text)
	}
	return texts
}

// RunHeadline returns the answer that a record's cases give.
func RunHeadline(rec *record.Record) string { return strings.Join(conclusions(rec).Answer(), " ") }

// conclusions returns the answer, and then a list of what else was found. There is at least one finding.
func conclusions(rec *record.Record) (d doc.Document) {
	if rec.OnObjectStorage() {
		return objectConclusions(rec)
	}
	groups := rec.Groups()
	ranked := rankGroups(groups)
	if len(ranked) == 0 {
		d.Add(doc.Finding, "Nothing was measured.")
		return d
	}
	addDirConclusions(&d, rec)
	if comparesSetups(rec) {
		addSetupConclusions(&d, rec)
	} else if variesSettings(rec) { // That is what the user asked about, so it leads.
		addDriverConclusion(&d, rec, groups)
	}
	costs := mainCosts(rec)
	switch {
	case len(costs) > 0 && !slices.ContainsFunc(costs, hasInterval):
		addRatesUncompared(&d, rec, costs)
		costs = nil
	case len(costs) > 0:
		costs = slices.DeleteFunc(costs, lacksInterval)
		addCostConclusions(&d, rec, costs)
	case len(ranked) == 1 && len(d) == 0:
		addBackendsConclusion(&d, rec, ranked[0])
	}
	if !comparesSetups(rec) {
		// The sentences above have already ranked the folders, and the transfer sizes if there are costs.
		onlyFolders := len(ranked) <= len(rec.Dirs())
		onlySizes := len(costs) > 0 && onlyTransfersVary(rec, ranked)
		if !onlyFolders && !onlySizes {
			addGroupConclusion(&d, rec, ranked)
		}
		if !variesSettings(rec) {
			addDriverConclusion(&d, rec, groups)
		}
	}
	if len(costs) > 0 {
		d.Add(doc.Item, causeConclusion(rec, worstOf(costs)))
		d.Add(doc.Item, gainConclusion(rec, costs))
	}
	return answerFirst(d)
}

// answerFirst moves as many findings to the front as an answer has room for. It takes each to be one sentence, and
// makes the other blocks a list.
func answerFirst(d doc.Document) doc.Document {
	var answer, rest doc.Document
	for _, block := range d {
		if block.Kind == doc.Finding && len(answer) < doc.AnswerSentences {
			answer = append(answer, block)
		} else {
			rest.Add(doc.Item, block.Text)
		}
	}
	return append(answer, rest...)
}

// addClauses says several things of a subject: in one sentence if that fits a line, and otherwise in one each. The
// slice brief has the same clauses as they may be put after the first.
func addClauses(d *doc.Document, subject string, clauses, brief []string) {
	joined := subject + " " + doc.List(slices.Concat(clauses[:1], brief[1:])) + "."
	if doc.FitsLine(joined) {
		d.Add(doc.Finding, joined)
		return
	}
	for _, clause := range clauses {
		d.Add(doc.Finding, subject+" "+clause+".")
	}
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

func hasInterval(c cost) bool   { return c.Low != nil }
func lacksInterval(c cost) bool { return c.Low == nil }

// summaries returns those of the phase and of its baseline.
func (c cost) summaries(rec *record.Record) (own, base record.Summary) {
	return c.c.Phases[c.phase].Summary(), rec.Cases[c.c.Baseline].Phases[c.phase].Summary()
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

// work names what a cost is of, as in "writing with 64 KiB transfers" or, on one axis, "doing 4 KiB random writes".
func (c cost) work() string {
	if name := c.c.SizeAndOrder(c.phase); c.variant == name+" transfers" && phaseNumber(c.c, c.phase) == 0 {
		return "doing " + name + " " + c.c.Phases[c.phase].Op + "s"
	}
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
	case variant == "contiguous", strings.HasPrefix(variant, "contiguous,"):
		return " with contiguous storage" + strings.TrimPrefix(variant, "contiguous")
	}
	return " with " + variant
}

func ofOneCase(costs []cost) bool { return costs[0].c == costs[len(costs)-1].c }

// addPhaseCosts states the costs of one case against the other side. The table has their intervals.
func addPhaseCosts(d *doc.Document, subject string, costs []cost, other string) {
	var clauses, brief []string
	for _, c := range costs {
		does := verbs[c.c.Phases[c.phase].Op].does + whichPattern(c.c, c.phase) + " "
		clauses = append(clauses, does+gistAfterVerb(c.Contrast, other))
		brief = append(brief, does+gistAfterVerb(c.Contrast, ""))
	}
	addClauses(d, subject, clauses, brief)
}

// addCostConclusions says what HDF5 costs against POSIX, and names the setting that helps most in its worst case.
func addCostConclusions(d *doc.Document, rec *record.Record, costs []cost) {
	worst := worstOf(costs)
	subject := subjectOf(worst.c)
	var doubts doc.Document // These follow the clear results.
	if ofOneCase(costs) {
		addPhaseCosts(d, subject, costs, "POSIX")
	} else {
		addThreshold(d, &doubts, rec, costs)
		addWorstCost(d, worst)
	}
	if remedies := rec.Remedies(worst.c, worst.phase); len(remedies) > 0 {
		d.Add(doc.Finding, describeRemedy(rec, remedies[0], worst.variant))
		if !ofOneCase(costs) {
			d.Addf(doc.Item, "`%s` may slow other kinds of access, so measure those with it first.", emit.SettingFlags(remedies[0].Changes))
		}
		d.Add(doc.Item, remedyAgainstPOSIX(rec, remedies[0], fmt.Sprintf("With `%s`, %s", emit.SettingFlags(remedies[0].Changes), worst.work())))
	} else if run := record.SectionOf[record.Run](rec); run != nil && len(run.Remedies) > 0 {
		d.Add(doc.Finding, "`--why` found no setting that helps there, but found some that help elsewhere; they are at the end.")
	} else if run != nil && run.Why && !rec.Complete {
		d.Add(doc.Finding, "`--why` was cut short before it could tell whether any setting helps.")
	} else if run != nil && run.Why && worst.Verdict == record.Slower && worst.Ratio <= 1-record.LeastLossForWhy {
		d.Add(doc.Finding, "`--why` found no setting that clearly helps.")
	}
	if !ofOneCase(costs) {
		addGains(d, costs)
	}
	*d = append(*d, doubts...)
	if ofOneCase(costs) && len(rec.Groups()) == 1 && !comparesSetups(rec) {
		addCaseRates(d, worst.c)
	}
}

// addRatesUncompared stands in for the costs when none of them has an interval.
func addRatesUncompared(d *doc.Document, rec *record.Record, costs []cost) {
	c := costs[0].c
	remedy := ""
	if rec.Method.BudgetSeconds > 0 && rec.Complete {
		remedy = "; raise --budget"
	}
	d.Addf(doc.Finding, "Comparing HDF5 with POSIX needs %d repeats, and this run had fewer%s.", record.MinRepeats, remedy)
	if len(rec.Groups()) == 1 && !comparesSetups(rec) {
		addCaseRates(d, c)
		d.Addf(doc.Finding, "POSIX %s.", doc.List(rateClauses(&rec.Cases[c.Baseline])))
	}
}

// gainsOf returns the phases in which HDF5 is clearly faster than POSIX by more than smallCost, from the largest gain.
func gainsOf(costs []cost) []cost {
	gains := slices.DeleteFunc(slices.Clone(costs), func(c cost) bool { return c.Verdict != record.Faster || c.Ratio <= 1+smallCost })
	slices.SortStableFunc(gains, func(a, b cost) int { return cmp.Compare(b.Ratio, a.Ratio) })
	return gains
}

// addGains names the two largest gains over POSIX, if there are any.
func addGains(d *doc.Document, costs []cost) {
	gains := gainsOf(costs)
	if len(gains) == 0 {
		return
	}
	text := fmt.Sprintf("%s is %s when %s", subjectOf(gains[0].c), gist(gains[0].Contrast, "POSIX"), gains[0].work())
	if len(gains) > 1 {
		text += fmt.Sprintf(", and %s when %s", gist(gains[1].Contrast, ""), gains[1].work())
	}
	d.Add(doc.Finding, text+".")
}

// gainConclusion sets the system calls of the largest gain beside those of POSIX. It is "" if there is no gain.
func gainConclusion(rec *record.Record, costs []cost) string {
	gains := gainsOf(costs)
	if len(gains) == 0 {
		return ""
	}
	own, base := gains[0].summaries(rec)
	text := fmt.Sprintf("Where HDF5 gains most, in %s, it moves %s in %s, against POSIX's %s in %s.", gains[0].work(),
		units.Bytes(own.OS.Bytes()), units.Plural(own.OS.Calls(), "system call"),
		units.Bytes(base.OS.Bytes()), units.Plural(base.OS.Calls(), "call"))
	// With a duration, the faster side does more work, so the counts are scaled to the baseline's.
	scale := float64(base.Bytes) / float64(max(own.Bytes, 1))
	fewer := func(own, base int64) bool { return scale*float64(own) < (1-smallCost)*float64(base) }
	if !fewer(own.OS.Calls(), base.OS.Calls()) && !fewer(own.OS.Bytes(), base.OS.Bytes()) {
		text += " Those counts do not explain the gain."
	}
	return text
}

func addWorstCost(d *doc.Document, worst cost) {
	subject := subjectOf(worst.c)
	if worst.Verdict != record.Slower {
		d.Addf(doc.Finding, "%s is nowhere clearly slower than POSIX.", subject)
		d.Addf(doc.Item, "%s does least well at %s, which is %s.", subject, worst.work(), statementAgainst(worst.Contrast, "POSIX"))
		return
	}
	text := fmt.Sprintf("At worst, %s is %s", subject, gist(worst.Contrast, "POSIX"))
	if whole := text + ", when " + worst.work() + "."; doc.FitsLine(whole) || len(*d) > 0 {
		d.Add(doc.Finding, whole)
		return
	}
	d.Add(doc.Finding, text+".")
	d.Addf(doc.Finding, "That is when %s.", worst.work())
}

// smallCost is the share of POSIX's rate under which a loss stops mattering.
const smallCost = 0.10

// addThreshold says from which transfer size on the cost stays small, if the run has several sizes. Every cost
// must have an interval. What is not clear goes to doubts.
func addThreshold(d, doubts *doc.Document, rec *record.Record, costs []cost) {
	if !slices.ContainsFunc(rec.Sweeps(), func(s record.Sweep) bool { return s.Setting == record.ByTransfer }) {
		return
	}
	subject := subjectOf(costs[0].c)
	size := func(c cost) int64 { return c.c.Phases[c.phase].BoxBytes }
	costs = slices.SortedStableFunc(slices.Values(costs), func(a, b cost) int { return cmp.Compare(size(b), size(a)) })
	largest := size(costs[0])
	cheap := costs // from the largest transfers down
	if first := slices.IndexFunc(costs, func(c cost) bool { return c.Ratio < 1-smallCost }); first >= 0 {
		cheap = costs[:slices.IndexFunc(costs, func(c cost) bool { return size(c) == size(costs[first]) })]
		if len(cheap) == 0 {
			worst := worstOf(slices.DeleteFunc(costs, func(c cost) bool { return size(c) < largest || c.Ratio >= 1-smallCost }))
			standing := worst.work() + " is " + statementAgainst(worst.Contrast, "POSIX")
			if worst.Verdict != record.Slower {
				doubts.Addf(doc.Item, "The largest transfers are too noisy to tell what %s costs there: %s.", subject, standing)
				return
			}
			d.Addf(doc.Finding, "%s costs over %s of POSIX's speed even with the largest transfers, of %s.",
				subject, percent(smallCost), sizeInWords(largest))
			d.Addf(doc.Item, "At the largest size, %s.", standing)
			return
		}
	}
	least, most := sizeInWords(size(cheap[len(cheap)-1])), sizeInWords(size(cheap[0]))
	where := fmt.Sprintf("with transfers of %s to %s", least, most)
	if least == most {
		where = fmt.Sprintf("with %s transfers, the largest measured", most)
	}
	doubtful := slices.MinFunc(cheap, func(a, b cost) int { return cmp.Compare(*a.Low, *b.Low) })
	if *doubtful.Low >= 1-smallCost {
		d.Addf(doc.Finding, "%s costs under %s of POSIX's speed %s.", subject, percent(smallCost), where)
		return
	}
	doubts.Addf(doc.Finding, "%s seems to cost under %s %s, but the timings vary too much to rule out a larger cost.", subject, percent(smallCost), where)
	doubts.Addf(doc.Item, "The least certain case is %s, which is %s.", doubtful.work(), statementAgainst(doubtful.Contrast, "POSIX"))
}

// causeConclusion says where most of the time of a loss goes.
func causeConclusion(rec *record.Record, worst cost) string {
	loss := rec.Loss(worst.c, worst.phase)
	if loss == nil {
		return ""
	}
	main := loss.MainCause()
	return fmt.Sprintf("Of the time that HDF5 loses in %s, %s %s.", worst.work(), percent(loss.Shares[main]), describeLossPart(loss, main))
}

// addBackendsConclusion is for a lone group with no ratio to POSIX. It gives the rates of its representative or, if
// the group has several plain back ends, of the best of those.
func addBackendsConclusion(d *doc.Document, rec *record.Record, representative ratedCase) {
	var plain []ratedCase
	for _, c := range representative.group.Cases {
		if !c.HDF5() && c.Status == record.OK && c.Phase(0) != nil {
			plain = append(plain, ratedCase{c, c.Name(), representative.group, overallRates(c)})
		}
	}
	if representative.HDF5() || len(plain) < 2 {
		addCaseRates(d, representative.Case)
		return
	}
	ch := choose(rec, plain)
	addCaseRates(d, ch.winner.Case)
	ch.addOthers(d, rec)
}

// addGroupConclusion names the best of the choices that were compared, such as chunks or transfer sizes.
func addGroupConclusion(d *doc.Document, rec *record.Record, ranked []ratedCase) {
	if len(ranked) < 2 {
		return
	}
	for i := range ranked {
		ranked[i].name = ranked[i].group.Variant
	}
	ch := choose(rec, ranked)
	where := cmp.Or(withVariant(ch.winner.group.Variant), " with the default settings")
	if ch.tooFewRepeats() {
		what := "choices"
		if onlyTransfersVary(rec, ranked) {
			what = "transfer sizes"
		}
		d.Addf(doc.Finding, "With under %d repeats, the %d %s cannot be ranked.", record.MinRepeats, len(ranked), what)
		d.Addf(doc.Finding, "%s%s, %s %s.", strings.ToUpper(where[1:2]), where[2:], subjectOf(ch.winner.Case), doc.List(rateClauses(ch.winner.Case)))
		return
	}
	verb := "is"
	if len(ch.tied) > 0 {
		verb = "seems"
	}
	d.Addf(doc.Finding, "Overall, %s %s fastest%s.", subjectOf(ch.winner.Case), verb, where)
	kind := doc.Item
	if len(*d) == 1 {
		kind = doc.Finding
	}
	d.Addf(kind, "%s%s, it %s.", strings.ToUpper(where[1:2]), where[2:], doc.List(rateClauses(ch.winner.Case)))
	ch.addOthers(d, rec)
}
