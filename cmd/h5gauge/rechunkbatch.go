package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// errPostponed ends a rewrite whose output points to others that have not been tried yet.
var errPostponed = errors.New("it was not rewritten")

// siblings are the files that one command rewrites, which may point to each other.
type siblings struct {
	copies []links.Copy
	states []links.State
}

func newSiblings(files, outputs []string) siblings {
	s := siblings{states: slices.Repeat([]links.State{links.Waiting}, len(files))}
	for i, file := range files {
		s.copies = append(s.copies, links.Copy{From: file, To: outputs[i]})
	}
	return s
}

// among returns the order for one of the siblings. Carrying it out sets needs, and fails with errPostponed
// if one of those must be tried first.
func (asked order) among(s siblings, needs *[]string) order {
	asked.request.Keep = slices.Clone(asked.request.Keep)
	for _, c := range s.copies {
		asked.request.Keep = append(asked.request.Keep, c.From)
	}
	asked.request.Siblings = links.Expected(s.copies, s.states)
	asked.proceed = func(outputs []string) bool {
		*needs = outputs
		return len(links.Awaited(s.copies, s.states, outputs)) == 0
	}
	return asked
}

// linkedOutputs says, by their numbers, which outputs exist and hold data that an input links to.
func (s siblings) linkedOutputs(ctx context.Context, input string) map[int]string {
	refusals := map[int]string{}
	// What cannot be read is the failure of this input's own rewrite.
	names, _ := links.NamesIn(ctx, input)
	reached, _ := links.Reach(ctx, input, names)
	if len(reached) == 0 {
		return refusals
	}
	for i, c := range s.copies {
		if err := rewrite.CheckNotLinked(c.To, input, reached); err != nil {
			refusals[i] = fmt.Sprintf("%s: %v", c.From, err)
		}
	}
	return refusals
}

// replacesAny reports whether a file has the name of an output.
func (s siblings) replacesAny() bool {
	return slices.ContainsFunc(s.copies, func(c links.Copy) bool { return publish.Replacing(c.To).Replaces() })
}

// withdraw removes an output that points to another, which was never written.
func withdraw(c links.Copy, missing string, dryRun bool) error {
	cause := fmt.Sprintf("%s: %s points to %s, which was not written", c.From, c.To, missing)
	if dryRun {
		return errors.New(cause)
	}
	if err := os.Remove(publish.Resolve(c.To)); err != nil {
		return fmt.Errorf("%s; do not use it: %w", cause, err)
	}
	return fmt.Errorf("%s, so it was removed", cause)
}
