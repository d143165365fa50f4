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
	usage:    "test two saved results for a real difference",
	operands: "OLD.h5 NEW.h5",
	description: `Pairs the cases that did the same work in the same way, and tests each change.

Example:
  h5gauge compare last-month.h5 today.h5 --fail-slower 10% --out change.html`,
	define: defineCompare,
}

func defineCompare(out *console.Options) ([]flag, finisher) {
	r := new(app.Compare)
	flags := []flag{
		unsorted.value("fail-slower", "exit with status 1 if any rate clearly fell by `PERCENT` or more; "+
			"with 3 if a disturbed host may explain that, or a case failed or vanished", into(&r.Threshold, fall)),
		unsorted.toggle("strict", "exit with status 3 if anything could not be judged, as with too few repeats", &r.Strict),
		marginFlag(unsorted, &r.Margin),
		unsorted.list("out", "save to `FILE`, in the format of its suffix: "+strings.Join(app.ComparisonSuffixes, ", "),
			onto(&out.Out, anyText)),
		unsorted.toggle("json", "print JSON", &out.JSON),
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
