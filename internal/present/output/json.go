package output

import (
	"bytes"
	"encoding/json"
	"io"
	"maps"
	"slices"

	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/record"
)

// The JSON has the record's own keys, with summaries in place of observations. A struct here
// embeds the record's, so that a field added there shows; one of its own with the same key wins.
type (
	jsonHead struct {
		Format int `json:"format"`
		*record.Record
		Notes    []string   `json:"notes"`
		Warnings []string   `json:"warnings"`
		Cases    []jsonCase `json:"cases"`
	}
	jsonCase struct {
		*record.Case
		Settings map[string]string `json:"settings"`
		Files    []string          `json:"files"`
		Phases   []jsonPhase       `json:"phases"`
	}
	jsonPhase struct {
		Op         string            `json:"op"`
		Pattern    string            `json:"pattern"`
		BoxBytes   int64             `json:"box_bytes"`
		PageCache  string            `json:"page_cache"`
		CacheNote  string            `json:"page_cache_note"`
		Share      *float64          `json:"storage_share"`
		Bytes      int64             `json:"bytes"`
		Transfers  *int64            `json:"transfers,omitempty"`
		Seconds    []float64         `json:"seconds"`
		Rate       *record.Estimate  `json:"mib_per_s,omitempty"`
		IOPS       *record.Estimate  `json:"iops,omitempty"`
		Operations int64             `json:"operations,omitempty"`
		OpsRate    *record.Estimate  `json:"ops_per_s,omitempty"`
		Reads      *jsonDirection    `json:"reads,omitempty"`
		Writes     *jsonDirection    `json:"writes,omitempty"`
		Queue      string            `json:"queue"`
		Timeline   []record.Interval `json:"timeline"`
		Versus     *record.Contrast  `json:"vs_posix"`
		OS         record.Traffic    `json:"os"`
		User       float64           `json:"cpu_user_seconds"`
		System     float64           `json:"cpu_system_seconds"`
		Latency    record.Quantiles  `json:"latency_seconds"`
		Collective *bool             `json:"collective"`
		WhyNot     string            `json:"collective_note"`
		Scopes     []jsonScope       `json:"scopes"`
	}
	jsonDirection struct {
		Bytes     int64              `json:"bytes"`
		Transfers int64              `json:"transfers"`
		Rate      record.Estimate    `json:"mib_per_s"`
		IOPS      record.Estimate    `json:"iops"`
		Latency   map[string]float64 `json:"latency_seconds"`
	}
	jsonScope struct {
		Path       string                 `json:"path"`
		Seconds    float64                `json:"seconds"`
		MaxSeconds float64                `json:"max_seconds"`
		Slowest    int                    `json:"slowest_worker"`
		Operations []record.OperationMean `json:"operations"`
	}
)

// jsonFormat is the version of the JSON, which adding a key does not change. The result file has its own.
const jsonFormat = 2

// JSON writes the record's summary: the keys that every command has, and then its own.
func JSON(w io.Writer, rec *record.Record, _ view.Options) error {
	object, err := summarise(rec)
	if err != nil {
		return err
	}
	return EncodeJSON(w, object)
}

func summarise(rec *record.Record) (json.RawMessage, error) {
	head := jsonHead{
		Format:   jsonFormat,
		Record:   rec,
		Notes:    list(rec.Notes),
		Warnings: list(rec.Warnings),
		Cases:    []jsonCase{},
	}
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
	compact, err := marshal(value)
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

// joinObjects returns one object with the keys of several structs, in order. A nil one has none.
func joinObjects(structs ...any) (json.RawMessage, error) {
	var members [][]byte
	for _, value := range structs {
		encoded, err := marshal(value)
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

// list makes an empty list [] and not null.
func list[T any](items []T) []T { return append([]T{}, items...) }

func summariseCase(rec *record.Record, c *record.Case) jsonCase {
	out := jsonCase{Case: c, Settings: map[string]string{}, Files: list(c.Files), Phases: []jsonPhase{}}
	maps.Copy(out.Settings, c.Settings)
	for phase := 0; c.Phase(phase) != nil; phase++ {
		out.Phases = append(out.Phases, summarisePhase(rec, c, phase))
	}
	return out
}

func summarisePhase(rec *record.Record, c *record.Case, index int) jsonPhase {
	p := &c.Phases[index]
	s := p.Summary()
	out := jsonPhase{
		Op:        p.Op,
		Pattern:   p.Pattern,
		BoxBytes:  p.BoxBytes,
		PageCache: p.PageCache,
		CacheNote: p.CacheNote,
		Bytes:     s.Bytes,
		Seconds:   s.Seconds,
		Queue:     p.Queue,
		Timeline:  list(p.TimelineOf(s.Middle)),
		Versus:    rec.VersusPOSIX(c, index),
		OS:        s.OS,
		User:      s.UserSeconds,
		System:    s.SystemSeconds,
		Latency:   s.Latency,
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
	for _, b := range p.Breakdown(c.Workers) {
		scope := jsonScope{Path: b.Path, Operations: list(b.Operations())}
		scope.Seconds, scope.MaxSeconds, scope.Slowest = b.Times()
		out.Scopes = append(out.Scopes, scope)
	}
	return out
}

// summariseDirection is nil unless the phase is a mix.
func summariseDirection(p *record.Phase, direction string, repeat int) *jsonDirection {
	i := slices.IndexFunc(p.Tallies, func(t record.Tally) bool { return t.Direction == direction && t.Repeat == repeat })
	if i < 0 {
		return nil
	}
	s := p.Samples(direction)
	median := func(values []float64) float64 { return record.Estimated(values).Median }
	return &jsonDirection{
		Bytes: p.Tallies[i].Bytes, Transfers: p.Tallies[i].Transfers,
		Rate: record.Estimated(s.MiBPerSecond), IOPS: record.Estimated(s.PerSecond),
		Latency: map[string]float64{"median": median(s.P50), "p99": median(s.P99), "p99_9": median(s.P999)},
	}
}
