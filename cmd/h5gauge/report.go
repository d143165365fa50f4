package main

import (
	"fmt"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/present/console"
)

var reportCommand = command{
	name:     "report",
	usage:    "print a saved result again, or convert it to HTML, CSV or JSON",
	operands: "RESULT.h5...",
	guide: guide{
		summary: "Prints a result that h5gauge saved as .h5, or converts it to another format. Several results are shown side " +
			"by side, or as a history if all come from one host and file system.",
		examples: []example{
			{"Print a result again", "h5gauge report result.h5"},
			{"Make a web page and a CSV file of it", "h5gauge report result.h5 --out result.html --out result.csv"},
			{"Put two results on one page", "h5gauge report old-disk.h5 new-disk.h5 --out both.html"},
		},
	},
	define: defineReport,
}

func defineReport(out *console.Options) ([]flag, finisher) {
	const maxResults = 1000
	r := new(app.Report)
	flags := append(outputFlags(out, "save nothing"),
		breakdownFlag(out), fullFlag(out), emitFlag(out), marginFlag(results, &r.Margin), keepArgumentsFlag(&r.KeepArguments))
	return flags, func(a arguments) (app.Request, error) {
		r.Paths = a.operands
		if len(r.Paths) == 1 {
			out.View.Result = r.Paths[0]
		}
		return r, a.countOperands(1, maxResults, fmt.Sprintf("give 1 to %d results that h5gauge saved as .h5", maxResults))
	}
}
