package doc

import (
	"slices"
	"strings"
	"testing"
)

func TestAHeadlineIsOneLineAndNothingIsLostOrSaidTwice(t *testing.T) {
	long := strings.Repeat("word ", 30) + "end."
	for _, c := range []struct {
		summary, finding, headline string
		rest                       []string
	}{
		{"It takes 1.5 s.", "It takes 1.5 s. Why?", "It takes 1.5 s.", []string{"Why?"}},
		{"One. Two.", "One. Two. Three.", "One.", []string{"Two.", "Three."}},
		{"Try `4K..16M`.", "Other.", "Try `4K..16M`.", []string{"Other."}},
		{long, long, strings.Repeat("word ", 19) + "…", []string{long}},
	} {
		headline, rest := Document{{Kind: Finding, Text: c.finding}}.UnderHeadline(c.summary)
		if headline != c.headline || !slices.Equal(rest.Answer(), c.rest) {
			t.Errorf("%q gives %q and %q", c.summary, headline, rest.Answer())
		}
	}
}
