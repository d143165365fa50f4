package main

import (
	"errors"
	"strings"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var compareCommand = command{
	name:     "compare",
	usage:    "say whether two saved results really differ",
	operands: "OLD.h5 NEW.h5",
	guide: guide{
		summary: "Compares two results that h5gauge saved as .h5. For each measurement that both have, it says how much faster" +
			" or slower the new one is, and whether that is more than noise.",
		examples: []example{
			{"What changed since last month?", "h5gauge compare last-month.h5 today.h5"},
			{
				"Fail a CI job if anything became 10% slower, and save a web page",
				"h5gauge compare last-month.h5 today.h5 --fail-slower 10% --out change.html",
			},
		},
	},
	define: defineCompare,
}

func defineCompare(out *console.Options) ([]flag, finisher) {
	r := new(app.Compare)
	flags := []flag{
		unsorted.value("fail-slower",
			"exit with status 1 if a speed clearly fell by `PERCENT` or more, or with 3 if a busy machine could explain "+
				"that or a measurement failed or is missing (default: exit with 0 whatever changed)",
			into(&r.Threshold, fall)),
		unsorted.toggle("strict", "exit with status 3 if any measurement could not be judged, as when it has too few repeats",
			&r.Strict),
		marginFlag(unsorted, &r.Margin),
		unsorted.list("out",
			"save the comparison to `FILE`, whose suffix chooses the format: "+
				strings.Join(app.ComparisonSuffixes, ", ")+" (default: save nothing)",
			onto(&out.Out, anyText)),
		unsorted.toggle("json", "print the comparison as JSON instead of tables", &out.JSON),
	}
	return flags, func(a arguments) (app.Request, error) {
		if err := a.countOperands(2, 2, "give two results that h5gauge saved as .h5, the old one first"); err != nil {
			return nil, err
		}
		r.Old, r.New = a.operands[0], a.operands[1]
		r.FailSlower = a.has("fail-slower")
		return r, nil
	}
}

// fall reads the share by which a rate falls.
func fall(text string) (float64, error) {
	share, err := units.ParsePercent(text)
	if err == nil && share >= 1 {
		return 0, errors.New("a rate cannot fall so far; for twice the time, give 50%")
	}
	return share, err
}
