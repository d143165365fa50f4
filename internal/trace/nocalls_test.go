package trace

import (
	"strings"
	"testing"
)

func TestTheReasonForAnEmptyTraceFollowsTheEvidence(t *testing.T) {
	for want, e := range map[string]evidence{
		"could not be written":     {markers: []string{"started", "libhdf5"}, unlogged: true},
		"was not loaded":           {},
		"older than 1.10.3":        {markers: []string{"started", "libhdf5", "old"}},
		"switched to another user": {markers: []string{"started"}, otherUser: true},
		"A signal ended":           {markers: []string{"started", "libhdf5"}, signalled: true},
		"loaded libhdf5":           {markers: []string{"started", "libhdf5"}, otherUser: true},
	} {
		if got := whyNoCalls(e); !strings.Contains(got, want) {
			t.Errorf("%+v: the reason is %q, want one with %q", e, got, want)
		}
	}
}
