package rerun

import (
	"strings"
	"testing"
)

func textOutput(text string) Output {
	var r Recorder
	for len(text) > 0 { // in writes that do not end where blocks do
		n, _ := r.Write([]byte(text[:min(len(text), 70001)]))
		text = text[n:]
	}
	return Output{"out": r.Pieces()}
}

func TestOutputsAreComparedWhereTheOldOnesAgree(t *testing.T) {
	long := strings.Repeat("0123456789abcde\n", 1<<17)
	for _, c := range []struct{ first, second, changed, place string }{
		{"a\nb\n", "a\nb\n", "a\nb\n", ""},
		{"a\nb\n", "a\nb\n", "a\nc\n", "line 2"},
		{"a\nb\n", "a\nb\n", "a\n", "line 2"},
		{"a\n", "a\n", "a\nb\n", "line 2"},
		{"", "", "a\n", "line 1"},
		{"a\n.\n", "a\n.\n.\n", "a\n", ""},
		{"sum=5 in 1.25s", "sum=5 in 1.31s", "sum=5 in 0.2s", ""},
		{"sum=5 in 1.25s", "sum=5 in 1.31s", "sum=-5 in 0.2s", "line 1"},
		{"sum=5 in 1.25s", "sum=5 in 1.31s", "sum=nan in 0.2s", "line 1"},
		{"9 values [1.2s 66MB]", "9 values [1.3s 66MB]", "9 values [0.1s 71MB]", ""},
		{"wrote 66MB", "wrote 66MB", "wrote 71MB", "line 1"},
		{"\x00a", "\x00a", "\x00b", "bytes 0 to 1"},
		{"\x00a", "\x00b", "\x00c", ""},
		{long + "a", long + "a", long + "a", ""},
		{long + "a", long + "a", long + "b", "bytes 2097152 to 2097152"},
	} {
		place := ""
		if d := FirstDifference([]Output{textOutput(c.first), textOutput(c.second)}, textOutput(c.changed)); d != nil {
			place = d.Place
		}
		if place != c.place {
			t.Errorf("%.40q against %.40q differs at %q, want %q", c.changed, c.first, place, c.place)
		}
	}
	if FirstDifference([]Output{textOutput("a"), textOutput("a")}, Output{}) == nil ||
		FirstDifference([]Output{textOutput("a"), {}}, Output{}) != nil {
		t.Error("a file counts as missing only if every old run wrote it")
	}
}
