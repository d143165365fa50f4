package compare

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/record"
)

// prefixOf returns what goes before the names of a part's cases: its title, or nothing for the record itself.
func prefixOf(whole, part *record.Record) string {
	if part == whole {
		return ""
	}
	return part.Title + ": "
}

// pairParts pairs parts by their titles, such as the jobs of two suites.
func (c *Comparison) pairParts(before, after *record.Record) {
	for _, part := range before.Parts {
		if after.Part(part.Title) == nil {
			c.OnlyOld = append(c.OnlyOld, part.Title)
		}
	}
	for _, part := range after.Parts {
		partner := before.Part(part.Title)
		if partner == nil {
			c.OnlyNew = append(c.OnlyNew, part.Title)
			continue
		}
		c.addPart(partner, part, prefixOf(after, part))
	}
	suite := record.SectionOf[record.Suite](after)
	if suite == nil {
		return
	}
	for _, job := range suite.Jobs {
		if part := after.Part(job.Name); job.Reason != "" && (part == nil || !part.HasFailure()) {
			c.Failed = append(c.Failed, fmt.Sprintf("%s: %s", job.Name, job.Reason))
		}
	}
}

// addPart adds the comparison of two parts, with the prefix before each name.
func (c *Comparison) addPart(before, after *record.Record, prefix string) {
	var own Comparison
	if err := own.pair(before, after); err != nil {
		c.OnlyOld = append(c.OnlyOld, prefix+err.Error())
		return
	}
	for _, p := range own.Pairs {
		p.Case = prefix + p.Case
		c.Pairs = append(c.Pairs, p)
	}
	for all, added := range map[*[]string][]string{&c.OnlyOld: own.OnlyOld, &c.OnlyNew: own.OnlyNew, &c.Failed: own.Failed} {
		for _, text := range added {
			*all = append(*all, prefix+text)
		}
	}
	c.addDifferences(differing(settingsOf(before), settingsOf(after)))
	c.addDifferences(own.Differences)
}
