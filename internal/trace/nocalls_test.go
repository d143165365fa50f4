package trace

import (
	"strings"
	"testing"
)

func TestTheReasonForAnEmptyTraceFollowsTheEvidence(t *testing.T) {
	for want, e := range map[string]evidence{
		"could not be written": {marks: []string{"started", "libhdf5"}, unlogged: true},
		"was not loaded":       {},
		"older than 1.10.3":    {marks: []string{"started", "libhdf5", "old"}},
		"as another user":      {marks: []string{"started"}, otherUser: true},
		"A signal ended":       {marks: []string{"started", "libhdf5"}, signalled: true},
		"loaded libhdf5":       {marks: []string{"started", "libhdf5"}, otherUser: true},
	} {
		if got := whyNoCalls(e); !strings.Contains(got, want) {
			t.Errorf("%+v: the reason is %q, want one with %q", e, got, want)
		}
	}
}
