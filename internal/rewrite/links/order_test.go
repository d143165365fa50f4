package links

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// writeInOrder makes up to width attempts at once, and returns the outputs as they were written.
func writeInOrder(outputs []string, needs [][]string, failing string, width int) (done []string, broken map[int]string) {
	var copies []Copy
	var sequence []int
	for i, output := range outputs {
		copies = append(copies, Copy{To: output})
		sequence = append(sequence, i)
	}
	o := NewOrder(copies, sequence)
	var begun []int
	for {
		if i, ok := o.Peek(); ok && len(begun) < width {
			o.Begin()
			begun = append(begun, i)
			continue
		}
		if len(begun) == 0 {
			return done, o.Broken()
		}
		i := begun[0]
		begun = begun[1:]
		switch expected, missing := o.Known(i); {
		case len(expected)+len(missing) < len(needs[i]):
			o.Postpone(i, needs[i])
		case outputs[i] == failing || len(missing) > 0:
			o.Failed(i)
		default:
			o.Written(i, needs[i])
			done = append(done, outputs[i])
		}
	}
}

func TestCopiesAreWrittenAfterThoseThatTheyPointTo(t *testing.T) {
	for _, c := range []struct {
		name    string
		needs   [3]string // the outputs that each copy points to
		failing string
		want    string // the order of writing, and the broken copies
	}{
		{"apart", [3]string{}, "", "abc map[]"},
		{"a chain", [3]string{"b", "c", ""}, "", "cba map[]"},
		{"a chain whose end fails", [3]string{"b", "c", ""}, "c", " map[]"},
		{"a circle", [3]string{"b", "c", "a"}, "", "cba map[]"},
		{"a circle whose last copy fails", [3]string{"b", "c", "a"}, "a", "cb map[1:c 2:a]"},
		{"a copy that points into a circle", [3]string{"b", "c", "b"}, "", "cba map[]"},
		{"a failure that nothing points to", [3]string{"b", "", ""}, "c", "ba map[]"},
	} {
		var needs [][]string
		for _, outputs := range c.needs {
			needs = append(needs, strings.Fields(outputs))
		}
		for width := 1; width <= 3; width++ {
			done, broken := writeInOrder([]string{"a", "b", "c"}, needs, c.failing, width)
			if got := fmt.Sprint(strings.Join(done, ""), " ", broken); got != c.want {
				t.Errorf("%s, %d at once: got %s, want %s", c.name, width, got, c.want)
			}
		}
	}
}

func TestNoOutputThatStaysPointsToAMissingOne(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	outputs := strings.Fields("0 1 2 3 4 5 6 7")
	for range 2000 {
		needs := make([][]string, len(outputs))
		for i := range needs {
			for _, other := range random.Perm(len(outputs))[:random.IntN(3)] {
				if other != i {
					needs[i] = append(needs[i], outputs[other])
				}
			}
		}
		failing := strconv.Itoa(random.IntN(2 * len(outputs)))
		done, broken := writeInOrder(outputs, needs, failing, 1+random.IntN(4))
		stays := func(output string) bool {
			return slices.Contains(done, output) && broken[slices.Index(outputs, output)] == ""
		}
		if !slices.Contains(outputs, failing) && (len(done) != len(outputs) || len(broken) > 0) {
			t.Fatalf("with %v, it wrote %v and removed %v", needs, done, broken)
		}
		for i, output := range outputs {
			if stays(output) && slices.ContainsFunc(needs[i], func(need string) bool { return !stays(need) }) {
				t.Fatalf("with %v and %s failing, it wrote %v and removed %v", needs, failing, done, broken)
			}
		}
	}
}
