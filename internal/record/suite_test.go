package record

import "testing"

func TestTheDecidingCheck(t *testing.T) {
	for name, test := range map[string]struct {
		checks []Check
		want   float64
	}{
		"the closest pass":     {[]Check{{Status: Pass, Median: 300}, {Status: Pass, Median: 110}, {Status: Pass, Median: 200}}, 110},
		"the farthest failure": {[]Check{{Status: Fail, Median: 90}, {Status: Fail, Median: 10}, {Status: Pass, Median: 900}}, 10},
		"the worst status":     {[]Check{{Status: Unknown, Median: 101}, {Status: Pass, Median: 100}}, 101},
	} {
		r := Requirement{Bound: 100, Checks: test.checks}
		if got := r.Deciding().Median; got != test.want {
			t.Errorf("%s: got %v, want %v", name, got, test.want)
		}
	}
}
