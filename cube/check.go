package cube

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
)

// A nameSet holds names as a reader will see them.
type nameSet map[string]bool

// add refuses a name that is empty, or that a reader could not tell from an earlier one.
func (seen nameSet) add(what, name string) error {
	if strings.TrimSpace(name) == "" || seen[escape(name)] {
		return fmt.Errorf("the %s name %q is empty or repeats", what, name)
	}
	seen[escape(name)] = true
	return nil
}

// check refuses what readers would reject or misread, and counts the locations.
func (r *Report) check() (locations int, err error) {
	nodes, metrics := nameSet{}, nameSet{}
	for _, n := range r.Nodes {
		if err := nodes.add("node", n.Name); err != nil {
			return 0, err
		}
		if slices.ContainsFunc(n.Processes, func(p Process) bool { return p.Rank < 0 }) {
			return 0, errors.New("a rank is negative")
		}
		locations += len(n.Processes)
	}
	if r.Root == nil || len(r.Metrics) == 0 || locations == 0 {
		return 0, errors.New("a report needs a root call, a metric and a process")
	}
	for _, m := range r.Metrics {
		if err := metrics.add("metric", m.Name); err != nil {
			return 0, err
		}
		if strings.Contains(m.Name, ",") || !m.aggregationSuits() {
			return 0, fmt.Errorf("metric %q has a comma in its name, or an aggregation that does not suit it", m.Name)
		}
	}
	return locations, checkCalls([]*Call{r.Root}, metrics, locations)
}

func (m Metric) aggregationSuits() bool {
	switch m.Aggregation {
	case Inclusive, Exclusive:
		return true
	case Minimum, Maximum:
		return !m.Integer
	}
	return false
}

// checkCalls checks the names and the values of sibling calls, and of all their callees.
func checkCalls(siblings []*Call, metrics nameSet, locations int) error {
	seen := nameSet{}
	for _, c := range siblings {
		if err := seen.add("call", c.Name); err != nil {
			return err
		}
		for metric, values := range c.Values {
			if !metrics[escape(metric)] || len(values) > locations || slices.ContainsFunc(values, math.IsNaN) {
				return fmt.Errorf("call %q: the values of %q are for no metric, too many, or NaN", c.Name, metric)
			}
		}
		if err := checkCalls(c.Callees, metrics, locations); err != nil {
			return err
		}
	}
	return nil
}
