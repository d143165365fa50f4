package links

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestCopiesAreWrittenAfterThoseThatTheyPointTo(t *testing.T) {
	copies := []Copy{{To: "a"}, {To: "b"}, {To: "c"}}
	for _, c := range []struct {
		name    string
		needs   [3]string // the outputs that each copy points to
		failing string
		want    string // the order of writing, and the broken copies
	}{
		{"apart", [3]string{}, "", "abc map[]"},
		{"a chain", [3]string{"b", "c", ""}, "", "cba map[]"},
		{"a circle", [3]string{"b", "c", "a"}, "", "cba map[]"},
		{"a circle whose last copy fails", [3]string{"b", "c", "a"}, "a", "cb map[1:c 2:a]"},
		{"a failure that nothing points to", [3]string{"b", "", ""}, "c", "ba map[]"},
	} {
		states := slices.Repeat([]State{Waiting}, len(copies))
		var order string
		broken := InOrder(t.Context(), copies, states, func(i int) Outcome {
			outcome := Outcome{Needs: strings.Fields(c.needs[i])}
			if len(Awaited(copies, states, outcome.Needs)) == 0 && copies[i].To != c.failing {
				outcome.Written = true
				order += copies[i].To
			}
			return outcome
		})
		if got := fmt.Sprint(order, " ", broken); got != c.want {
			t.Errorf("%s: got %s, want %s", c.name, got, c.want)
		}
	}
}
