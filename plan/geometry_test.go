package plan_test

import (
	"reflect"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/plan"
)

func TestGeometryPromisesOnlyWhatHolds(t *testing.T) {
	for pattern, want := range map[string]string{
		"10,:":                        "ordered covers disjoint distinct",
		"10,: count=3":                "ordered disjoint distinct",
		"10,: count=11":               "ordered covers disjoint",
		"10,: step=5,30":              "ordered covers",
		"10,: walk=shuffle":           "scattered covers disjoint distinct",
		"10,: walk=random":            "scattered random",
		"10,: walk=random step=10,30": "scattered random disjoint",
	} {
		s := applied(pattern, plan.Read)
		g := plan.GeometryOf(s)
		var got []string
		for i, holds := range []bool{g.Ordered, g.Scattered, g.Random, g.Covers, g.Disjoint, g.Distinct} {
			if holds {
				got = append(got, strings.Fields("ordered scattered random covers disjoint distinct")[i])
			}
		}
		if strings.Join(got, " ") != want || !g.Uniform {
			t.Errorf("'%s' is %v, want %s", pattern, got, want)
		}
		if g := plan.GeometryOf(sound(plan.NewList(table, "list", plan.Collect(s)))); !reflect.DeepEqual(g, plan.Geometry{}) {
			t.Errorf("a list promises %+v", g)
		}
	}
}

func TestAnEditDoesTheSameToAPatternAndToItsList(t *testing.T) {
	for pattern, edit := range map[string]func(plan.Sequence) (plan.Sequence, error){
		"10,: flush reopen":      plan.KeptOpen,
		"20,: flush reopen":      plan.WithoutFlushes,
		"9,9 stride=2,2 count=2": plan.WithoutStrides,
		"5,: batch=4":            func(s plan.Sequence) (plan.Sequence, error) { return plan.WithBatchLimit(s, 2) },
	} {
		described := applied(pattern, plan.Write)
		listed := sound(plan.NewList(table, "list", plan.Collect(described)))
		got, want := sound(edit(listed)).Totals(), sound(edit(described)).Totals()
		if got != want || got == described.Totals() {
			t.Errorf("'%s' becomes %+v, and its list %+v", pattern, want, got)
		}
	}
}
