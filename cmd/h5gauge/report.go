package main

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var reportCommand = command{
	name:     "report",
	usage:    "print or convert a saved result, or put several on one page",
	operands: "RESULT.h5...",
	description: `Several results stand side by side, or in the order of time if all are from one host and file system.

Examples:
  h5gauge report old-disk.h5 new-disk.h5 --out both.html
  h5gauge report result.h5 --breakdown
  h5gauge report result.h5 --out result.html --out result.csv`,
	define: defineReport,
}

func defineReport(out *console.Options) ([]flag, finisher) {
	const maxResults = 1000
	r := new(app.Report)
	flags := append(outputFlags(out),
		breakdownFlag(out), fullFlag(out), emitFlag(out), marginFlag(results, &r.Margin), keepArgumentsFlag(&r.KeepArguments))
	return flags, func(a arguments) (app.Request, error) {
		r.Paths = a.operands
		if len(r.Paths) == 1 {
			out.View.Result = r.Paths[0]
		}
		return r, a.countOperands(1, maxResults, fmt.Sprintf("give 1 to %d results that h5gauge saved as .h5", maxResults))
	}
}
