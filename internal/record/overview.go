package record

import (
	"errors"
	"slices"
)

// An Overview is the section of a report on several results.
type Overview struct {
	Trend   bool     `json:"trend" doc:"1 if the results are from one folder of one host, and so in the order of time"`
	Results []Result `json:"results" doc:"One of the results"`
	Figures []Figure `json:"figures" doc:"A phase that at least one result has"`
	Facts   []Fact   `json:"facts" doc:"Something about the machine or the method that is not the same in all"`
}

// A Result describes one of the saved results in an overview.
type Result struct {
	File     string `json:"file" doc:"Its file"`
	Label    string `json:"label" doc:"What tables call it"`
	Host     string `json:"host" doc:"Where it was measured"`
	Started  string `json:"started" doc:"When, in RFC 3339"`
	Headline string `json:"headline" doc:"Its finding"`
}

// A Figure is one phase of one case, in each result that has it.
type Figure struct {
	Name  string       `json:"name" doc:"The job, the case and the phase"`
	Unit  string       `json:"unit" doc:"MiB/s or ops/s"`
	Rates []ResultRate `json:"rates" doc:"A figure in one result"`
}

// A ResultRate is the value of a Figure in one result.
type ResultRate struct {
	Result int     `json:"result" doc:"The row in results"`
	Median float64 `json:"median" doc:"The rate"`
	Low    float64 `json:"low,omitempty" doc:"The lower end of its 95% interval; 0 if there is none"`
	High   float64 `json:"high,omitempty" doc:"The upper end"`
}

// A Fact is a setting or a property of the machine that differs between the results.
type Fact struct {
	Name   string   `json:"name" doc:"The fact or the setting"`
	Values []string `json:"values" table:"fact_values" doc:"Its value in each result, in order"`
}

// Validate implements Section.
func (o *Overview) Validate(*Record) error {
	for _, f := range o.Figures {
		if slices.ContainsFunc(f.Rates, func(l ResultRate) bool { return l.Result < 0 || l.Result >= len(o.Results) }) {
			return errors.New("a figure is of a result that it lacks")
		}
	}
	if len(o.Results) == 0 || slices.ContainsFunc(o.Facts, func(f Fact) bool { return len(f.Values) != len(o.Results) }) {
		return errors.New("its facts do not match its results")
	}
	return nil
}
