// Package compare tests two records for real differences.
package compare

import "github.com/h5gauge/h5gauge/internal/record"

// A Comparison is how a new record differs from an old one. The chance that it has any false alarm is
// record.Alpha, however many pairs it has.
type Comparison struct {
	Pairs       []Pair       `json:"pairs"`
	OnlyOld     []string     `json:"only_old"`
	OnlyNew     []string     `json:"only_new"`
	Failed      []string     `json:"failed"` // in the new result
	Differences []Difference `json:"differences"`
	Warnings    []string     `json:"warnings"`

	Margin float64 `json:"margin"`
}

// A Pair is the same phase of the same case in both records.
type Pair struct {
	Case   string  `json:"case"`
	Phase  string  `json:"phase"`
	Unit   string  `json:"unit"` // of Old and New, whatever their keys say
	Old    float64 `json:"old_mib_per_s"`
	New    float64 `json:"new_mib_per_s"`
	Change float64 `json:"change"` // of the rate; -0.1 is a tenth slower
	P      float64 `json:"p"`      // allowing for the number of pairs
	Clear  bool    `json:"clear"`  // P is below record.Alpha

	Low     *float64 `json:"change_low"`
	High    *float64 `json:"change_high"`
	Verdict string   `json:"verdict"`
	Needed  int      `json:"repeats_needed,omitempty"` // roughly how many on each side would settle an unknown

	Differs     string `json:"differs,omitempty"`     // how the two sides differ in page cache, queue or probed shape
	Disturbance string `json:"disturbance,omitempty"` // what disturbed the host during the new side

	before, after []float64 // the rate in each repeat
	disturbed     record.Disturbance
}

// Validate implements record.Section, which lets the outputs save a comparison.
func (*Comparison) Validate(*record.Record) error { return nil }

// Records compares two records. It refuses those whose figures mean different things.
func Records(before, after *record.Record, margin float64) (*Comparison, error) {
	c := &Comparison{
		Pairs: []Pair{}, OnlyOld: []string{}, OnlyNew: []string{}, Failed: []string{}, Warnings: []string{},
		Margin: margin, Differences: differing(factsOf(before), factsOf(after)),
	}
	if err := c.pair(before, after); err != nil {
		return nil, err
	}
	c.pairParts(before, after)
	for _, text := range c.Failed {
		c.Warnings = append(c.Warnings, "in the new result, "+text)
	}
	for _, text := range failures(before.Joined()) {
		c.Warnings = append(c.Warnings, "in the old result, "+text)
	}
	c.judge(margin)
	c.warnOfFewRepeats()
	c.inheritWarnings(before, after)
	return c, nil
}

// pair adds the pairs of two records, without their parts.
func (c *Comparison) pair(before, after *record.Record) error {
	if before.Beff() != nil || after.Beff() != nil {
		return c.pairBeff(before, after)
	}
	c.pairCases(before, after)
	return nil
}
