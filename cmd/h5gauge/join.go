package main

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/rewrite/join"
)

const joining section = "Joining"

// joinFlags are those with which rechunk makes one file of several, and takes its inputs from a list.
func joinFlags(r *app.Rechunk) []flag {
	return withoutVariables(
		joining.value("join",
			"join the inputs into one file along `AXIS`, given by name or by number from 0 (default: one output for each "+
				"input)",
			into(&r.Join.Axis, someText)),
		joining.value("stack",
			"stack the inputs into one file along a new first axis called `NAME` (default: one output for each input)",
			into(&r.Join.Axis, newAxisName)),
		joining.toggle("unpack", "when joining, store variables as floats if the inputs pack them with different scale factors",
			&r.Join.Unpack),
		joining.value("files-from",
			"read more input names from `FILE`, one on each line, or - for standard input (default: only those on the "+
				"command line)",
			into(&r.List, someText)),
	)
}

func newAxisName(text string) (string, error) {
	if text == "" || text == "." || text != strings.TrimSpace(text) || strings.ContainsAny(text, "/,=") {
		return "", errors.New("give a name with no /, comma or =, such as scan")
	}
	return text, nil
}

// takeInputs gives the request its inputs, its output, and the way in which they are joined.
func takeInputs(r *app.Rechunk, a arguments) error {
	lowest, hint := 2, "give an input and an output file, or several inputs and a folder"
	limit := 0
	if a.has("join", "stack") {
		hint = "give the inputs and then the output file"
		limit = join.MaxInputs
	} else if a.has("unpack") {
		return errors.New("--unpack is for a join; add --join or --stack, or leave it out")
	}
	if a.has("files-from") {
		lowest, hint = 1, "give the output"
	}
	if err := cmp.Or(a.exclusive("stack", "join"), a.countOperands(lowest, len(a.operands), hint)); err != nil {
		return err
	}
	last := len(a.operands) - 1
	r.Inputs, r.Output = a.operands[:last], a.operands[last]
	r.Join.Stack = a.has("stack")
	if a.has("join", "stack") {
		if err := app.CheckOutputGiven(r.Inputs, r.Output); err != nil {
			return err
		}
	}
	if a.has("files-from") {
		listed, err := app.ReadNames(r.List, limit)
		if err == nil && len(listed) == 0 {
			err = errors.New("it names no file")
		}
		if err != nil {
			return app.Blame("files-from", r.List, err)
		}
		r.Inputs = slices.Concat(r.Inputs, listed)
	}
	if limit == 0 {
		return nil
	}
	return join.CheckCount(len(r.Inputs))
}
