package links

import (
	"context"
	"slices"
)

// A State is how far one of a command's copies has come. It is a letter, so that a list of them can be passed as text.
type State byte

// The states.
const (
	Waiting State = 'w'
	Begun   State = 'b' // it is written, or will be once the copies that it points to are
	Failed  State = 'f'
)

// An Outcome is the result of one attempt to write a copy.
type Outcome struct {
	Needs   []string // the Needs of the copy's Plan
	Written bool
}

// Expected returns the copies that have not failed, to which others may therefore point.
func Expected(copies []Copy, states []State) (expected []Copy) {
	for i, c := range copies {
		if states[i] != Failed {
			expected = append(expected, c)
		}
	}
	return expected
}

// Awaited returns the indices of the copies that are still Waiting, and whose outputs are among the sorted needs.
func Awaited(copies []Copy, states []State, needs []string) (numbers []int) {
	for i, c := range copies {
		if _, needed := slices.BinarySearch(needs, c.To); needed && states[i] == Waiting {
			numbers = append(numbers, i)
		}
	}
	return numbers
}

// InOrder tries each copy that is Waiting, after those that it points to, so that none points to an output that
// then fails. try must write nothing while its copy has any Awaited; it is called again after them.
//
// Of copies that point to each other in a circle, one is written first. InOrder returns the written copies
// that point to one that never was, at any distance, with that output. The caller must remove them.
func InOrder(ctx context.Context, copies []Copy, states []State, try func(i int) Outcome) (broken map[int]string) {
	outcomes := make([]Outcome, len(copies))
	var visit func(i int)
	visit = func(i int) {
		if states[i] != Waiting {
			return
		}
		states[i] = Begun
		for ctx.Err() == nil {
			outcomes[i] = try(i)
			awaited := Awaited(copies, states, outcomes[i].Needs)
			if len(awaited) == 0 {
				break
			}
			for _, other := range awaited {
				visit(other)
			}
		}
		if !outcomes[i].Written {
			states[i] = Failed
		}
	}
	for i := range copies {
		visit(i)
	}
	return brokenCopies(copies, outcomes)
}

// brokenCopies returns each written copy that points to a missing or broken output, with that output.
func brokenCopies(copies []Copy, outcomes []Outcome) map[int]string {
	var missing []string
	users := map[string][]int{}
	for i, outcome := range outcomes {
		if !outcome.Written {
			missing = append(missing, copies[i].To)
			continue
		}
		for _, output := range outcome.Needs {
			users[output] = append(users[output], i)
		}
	}
	broken := map[int]string{}
	for ; len(missing) > 0; missing = missing[1:] {
		for _, i := range users[missing[0]] {
			if broken[i] == "" {
				broken[i] = missing[0]
				missing = append(missing, copies[i].To)
			}
		}
	}
	return broken
}
