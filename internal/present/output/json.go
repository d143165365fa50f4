package output

import (
	"bytes"
	"encoding/json"
	"io"
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// The JSON has the record's own keys, with summaries in place of observations. A struct here
// embeds the record's, so that a field added there shows. A field of its own hides an embedded one with its key.
type (
	jsonHead struct {
		Format int `json:"format"`
		*record.Record
		Cases []jsonCase `json:"cases"`
	}
	jsonCase struct {
		*record.Case
		Phases []jsonPhase `json:"phases"`
	}
	jsonPhase struct {
		*record.Phase
		record.Summary
		Share      *float64              `json:"storage_share"`
		Transfers  *int64                `json:"transfers,omitempty"`
		Rate       *record.Estimate      `json:"mib_per_s,omitempty"`
		IOPS       *record.Estimate      `json:"iops,omitempty"`
		Operations int64                 `json:"operations,omitempty"`
		OpsRate    *record.Estimate      `json:"ops_per_s,omitempty"`
		Reads      *jsonDirection        `json:"reads,omitempty"`
		Writes     *jsonDirection        `json:"writes,omitempty"`
		Timeline   []record.Interval     `json:"timeline"`
		Versus     *record.Contrast      `json:"vs_posix"`
		FirstDir   *record.Contrast      `json:"vs_first_dir,omitempty"`
		Findings   []view.PhaseFinding   `json:"findings"`
		Collective *bool                 `json:"collective"`
		WhyNot     string                `json:"collective_note"`
		Scopes     []record.ScopeSummary `json:"scopes" empty:"null"`
	}
	jsonDirection struct {
		Bytes     int64              `json:"bytes"`
		Transfers int64              `json:"transfers"`
		Rate      record.Estimate    `json:"mib_per_s"`
		IOPS      record.Estimate    `json:"iops"`
		Latency   map[string]float64 `json:"latency_seconds"`
	}
)

// jsonFormat is the version of the JSON, which adding a key does not change. The result file has its own.
const jsonFormat = 2

// JSON writes the record's summary: the keys that every command has, and then its own.
func JSON(w io.Writer, rec *record.Record) error {
	if c := comparisonOf(rec); c != nil {
		return EncodeJSON(w, c)
	}
	object, err := summarise(rec)
	if err != nil {
		return err
	}
	return EncodeJSON(w, object)
}

// summarise returns a record as one JSON object: the head, the keys of its command, and its parts.
func summarise(rec *record.Record) (json.RawMessage, error) {
	head := jsonHead{Format: jsonFormat, Record: rec}
	for i := range rec.Cases {
		head.Cases = append(head.Cases, summariseCase(rec, &rec.Cases[i]))
	}
	var further struct {
		Parts []json.RawMessage `json:"parts,omitempty"`
	}
	for _, part := range rec.Parts {
		object, err := summarise(part)
		if err != nil {
			return nil, err
		}
		further.Parts = append(further.Parts, object)
	}
	if suite := record.SectionOf[record.Suite](rec); suite != nil {
		keys, err := suiteKeys(rec, suite, further.Parts)
		if err != nil {
			return nil, err
		}
		return joinObjects(head, keys)
	}
	return joinObjects(head, commandOf(rec).json(rec), further)
}

// EncodeJSON writes any value as this program's JSON looks.
func EncodeJSON(w io.Writer, value any) error {
	compact, err := marshal(value, false)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, compact, "", " "); err != nil {
		return err
	}
	_, err = indented.WriteTo(w)
	return err
}

// joinObjects returns one JSON object with the keys of several structs, in order. A nil struct adds no key, and an
// empty list is [].
func joinObjects(structs ...any) (json.RawMessage, error) {
	var members [][]byte
	for _, value := range structs {
		encoded, err := marshal(value, true)
		if err != nil {
			return nil, err
		}
		object := bytes.TrimSpace(encoded)
		if string(object) != "null" && string(object) != "{}" {
			members = append(members, object[1:len(object)-1])
		}
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}")), nil
}

func summariseCase(rec *record.Record, c *record.Case) jsonCase {
	out := jsonCase{Case: c}
	for phase := 0; c.Phase(phase) != nil; phase++ {
		out.Phases = append(out.Phases, summarisePhase(rec, c, phase))
	}
	return out
}

func summarisePhase(rec *record.Record, c *record.Case, index int) jsonPhase {
	p := &c.Phases[index]
	s := p.Summary()
	out := jsonPhase{
		Phase:    p,
		Summary:  s,
		Timeline: p.TimelineOf(s.Middle),
		Versus:   rec.VersusPOSIX(c, index),
		FirstDir: rec.VersusFirstDir(c, index),
		Findings: view.PhaseFindings(rec, c, index),
		Scopes:   p.Breakdown(c.Workers),
	}
	if p.CountsOperations() {
		out.Operations = s.Transfers
		out.OpsRate = &s.Rate
	} else {
		out.Transfers = &s.Transfers
		out.Rate = &s.Rate
		out.IOPS = new(record.Estimated(p.Samples("").PerSecond))
	}
	out.Reads = summariseDirection(p, record.Read, s.Middle)
	out.Writes = summariseDirection(p, record.Write, s.Middle)
	if p.StorageShare > 0 {
		out.Share = &p.StorageShare
	}
	out.Collective, out.WhyNot = p.Collective()
	return out
}

// summariseDirection returns the figures of a mix's reads or writes, with the totals of one repeat. It is nil for a
// phase that is no mix.
func summariseDirection(p *record.Phase, direction string, repeat int) *jsonDirection {
	i := slices.IndexFunc(p.Tallies, func(t record.Tally) bool { return t.Direction == direction && t.Repeat == repeat })
	if i < 0 {
		return nil
	}
	s := p.Samples(direction)
	return &jsonDirection{
		Bytes: p.Tallies[i].Bytes, Transfers: p.Tallies[i].Transfers,
		Rate: record.Estimated(s.MiBPerSecond), IOPS: record.Estimated(s.PerSecond),
		Latency: map[string]float64{"median": record.Median(s.P50), "p99": record.Median(s.P99), "p99_9": record.Median(s.P999)},
	}
}
