package record

import (
	"slices"
	"strconv"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// The operations of meta's phases, which count in an Observation's Transfers.
const (
	Create = "create"
	Stat   = "stat"
	Open   = "open"
	List   = "list"
	Remove = "remove"
)

// MetadataOps lists those operations in the order in which they are measured.
var MetadataOps = []string{Create, Stat, Open, List, Remove}

// ScopeOperations is all of one of meta's phases but its ScopeSync.
const ScopeOperations = "operations"

// CountsOperations reports whether the phase's rate is in operations a second, and not in MiB.
func (p *Phase) CountsOperations() bool { return slices.Contains(MetadataOps, p.Op) }

// RateUnit returns the unit of the phase's Summary.Rate.
func (p *Phase) RateUnit() string {
	if p.CountsOperations() {
		return "ops/s"
	}
	return "MiB/s"
}

// The kinds of item that meta makes, which are the "kind" in a case's settings.
const (
	PlainFiles = "files"
	HDF5Files  = "hdf5-files"
	Groups     = "groups"
	Datasets   = "datasets"
	Attributes = "attributes"
)

// A Meta is the section of the meta command.
type Meta struct {
	Count     int64 `json:"count" setting:"count" doc:"Items of each kind, over all workers"`
	ItemBytes int64 `json:"item_bytes" setting:"size" unit:"B" doc:"The data in each file or dataset"`
}

// Validate implements Section.
func (*Meta) Validate(*Record) error { return nil }

// Condition implements Conditioned: rates compare only for the same number and size of items.
func (m *Meta) Condition(*Case) string {
	return strconv.FormatInt(m.Count, 10) + " of " + units.Size(m.ItemBytes)
}
