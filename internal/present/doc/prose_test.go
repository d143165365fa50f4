package doc_test

import (
	"testing"

	"github.com/h5gauge/h5gauge/internal/present/doc"
)

func TestOnlyOurBackticksMarkCode(t *testing.T) {
	prose := doc.Prose{UserTexts: []string{"/my `x` data", "/odd `name"}}
	for sentence, want := range map[string]string{
		"`a` and (`b -c`), `d`.":       "[a] and ([b -c]), [d].",
		"Using /my `x` data; `tune`":   "Using /my `x` data; [tune]",
		"Using /odd `name, or `tune`.": "Using /odd `name, or [tune].",
		"In my `x` data":               "In my `x` data",
		"a`b` ` c ` `d`e ``":           "a`b` ` c ` `d`e ``",
	} {
		got := ""
		for _, span := range prose.Spans(sentence) {
			if span.Code {
				span.Text = "[" + span.Text + "]"
			}
			got += span.Text
		}
		if got != want {
			t.Errorf("%q gives %q, want %q", sentence, got, want)
		}
	}
	d := doc.Document{{Kind: doc.Text, Text: "/my `x` data: raise `ulimit -n` *"}}
	if got := d.Markdown(prose); got != "/my \\`x\\` data: raise `ulimit -n` \\*\n" {
		t.Errorf("in Markdown: %q", got)
	}
}
