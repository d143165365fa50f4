// Package input knows what the producer of a user's file relies on beyond its HDF5 values: which chunks
// must stay, which filters it can read, which values must stay exact, and which stand for missing data.
// explain, tune and rechunk all ask it. The knowledge itself is in table.go, missing.go and roles.go.
package input

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// Conventions answer questions about the datasets of one open file. They read only what a question
// needs. Each method takes a dataset's description, whose Name must be a path of hard links.
type Conventions struct {
	file     *h5.File
	filename string

	// What was read of the whole file so far.
	header        *string
	groups        map[attributeKey]*h5.AttributeValue
	bounds        map[string][]string // for each group, the variables that its members name as their bounds
	indexedTables map[h5.Address]bool
	netCDF        bool
}

// NewConventions returns those of a file, which must stay open while they are used.
func NewConventions(file *h5.File, filename string) *Conventions {
	return &Conventions{
		file: file, filename: filename,
		groups: map[attributeKey]*h5.AttributeValue{}, bounds: map[string][]string{},
	}
}

// A Refusal is the error for a change that would harm the file for its readers.
type Refusal struct{ Reason string }

func (r Refusal) Error() string { return r.Reason }

// IsRefusal reports whether err is a Refusal, as opposed to a failure to read the file.
func IsRefusal(err error) bool {
	_, ok := errors.AsType[Refusal](err)
	return ok
}

// A ChunkRule limits the chunks that a dataset may be given. The zero ChunkRule allows all.
type ChunkRule struct {
	Fixed   string // why the chunk, or contiguous storage, must stay as it is
	Chunked string // why the dataset cannot become contiguous
}

// Allows reports whether a dataset may go from one chunk to another. Contiguous storage is nil.
func (r ChunkRule) Allows(current, chunk []int64) bool {
	return slices.Equal(current, chunk) || r.Fixed == "" && (chunk != nil || r.Chunked == "")
}

// ChunkRule returns the limits on a dataset's chunk.
func (c *Conventions) ChunkRule(about *h5.Description) (ChunkRule, error) {
	d := c.dataset(about)
	return ChunkRule{Fixed: d.mustKeep(chunkShape), Chunked: d.mustKeep(chunkedStorage)}, d.err
}

// ChunkRuleByName is ChunkRule for a dataset whose file cannot be read.
func ChunkRuleByName(name string) ChunkRule {
	if indexGroupOf(name) != "" {
		return ChunkRule{Fixed: partOfIndex}
	}
	return ChunkRule{}
}

// Check returns a Refusal if the dataset must not be given this chunk and these filters.
func (c *Conventions) Check(about *h5.Description, chunk []int64, filters []storage.Filter) error {
	d := c.dataset(about)
	reason := cmp.Or(d.mustKeep(changedBy(about, chunk, filters)), d.refusedFilter(filters))
	if d.err != nil || reason == "" {
		return d.err
	}
	return Refusal{reason}
}

// changedBy returns the properties that a new layout changes.
func changedBy(about *h5.Description, chunk []int64, filters []storage.Filter) (changed property) {
	if !slices.Equal(about.Chunk, chunk) {
		changed |= chunkShape
	}
	if about.Chunk != nil && chunk == nil {
		changed |= chunkedStorage
	}
	if !about.Filters.Equal(filters) {
		changed |= pipeline
	}
	if changed != 0 && slices.ContainsFunc(filters, isNewlyLossy) {
		changed |= exactValues
	}
	return changed
}

// isNewlyLossy is false for a filter of the file, which no rewrite applies again.
func isNewlyLossy(f storage.Filter) bool { return !f.Stored && f.Lossy() }

// mustKeep returns the reason of the first rule that protects any of the properties, or "".
func (d *dataset) mustKeep(properties property) string {
	for _, r := range rules {
		if r.keeps&properties == 0 || !r.applies(d) {
			continue
		}
		if r.keeps == exactValues {
			return "a lossy filter cannot be used, since " + r.reason + "; choose a lossless one"
		}
		return r.reason
	}
	return ""
}

// refusedFilter returns why one of the filters must not be used, or "".
func (d *dataset) refusedFilter(filters []storage.Filter) string {
	for i, f := range filters {
		if f.Stored {
			continue
		}
		if d.VariableLength && !f.SuitsVariableLength() {
			return fmt.Sprintf("HDF5 allows no %s on variable-length data; give --filter without it", f.Name())
		}
		for _, p := range producers {
			if p.shufflesFirst && f.ID == storage.Shuffle && i > 0 && p.wrote(d) {
				return p.name + " cannot undo a shuffle that follows another filter; put shuffle first"
			}
			if !d.hasFilter(f.ID) && p.refuses(f) && p.wrote(d) {
				return fmt.Sprintf("%s cannot use filter %s; choose from %s", p.name, f.Name(), filterNames(p.filters))
			}
		}
	}
	return ""
}

// FileTerms are what any copy of the file needs, whichever datasets change.
type FileTerms struct {
	OldSuperblock bool // the superblock must have the first format
	Notes         []string
}

// FileTerms returns those of the file.
func (c *Conventions) FileTerms() (FileTerms, error) {
	d := c.dataset(&h5.Description{})
	if !d.byJLD2() {
		return FileTerms{}, d.err
	}
	return FileTerms{OldSuperblock: true, Notes: []string{readOnlyNote}}, nil
}

// Terms are what must accompany a new layout, so that the file's readers find what they expect.
type Terms struct {
	Attributes map[string][]int64 // new values for the attributes that state the chunk
	OldIndex   bool               // the chunk index must be the B-tree of HDF5 1.8
	Notes      []string           // what the user should know; they name no dataset
}

// Terms returns those of a layout that Check allows.
func (c *Conventions) Terms(about *h5.Description, chunk []int64, filters []storage.Filter) (Terms, error) {
	d := c.dataset(about)
	var terms Terms
	if !slices.Equal(about.Chunk, chunk) {
		terms.Attributes = d.chunkAttributes(chunk)
	}
	for _, p := range producers {
		if p.oldIndex && chunk != nil && p.wrote(d) {
			terms.OldIndex = true
		}
		for _, f := range filters {
			if !d.hasFilter(f.ID) && !slices.Contains(p.filters, f.ID) && p.wrote(d) {
				terms.Notes = append(terms.Notes, fmt.Sprintf(p.pluginNote, f.Name()))
			}
		}
	}
	if slices.ContainsFunc(filters, isNewlyLossy) && d.has("scale_factor") {
		terms.Notes = append(terms.Notes, packedNote)
	}
	return terms, d.err
}

// chunkAttributes returns the new values of the attributes that state the chunk. Contiguous storage is
// stated as one chunk of the dataset's shape.
func (d *dataset) chunkAttributes(chunk []int64) map[string][]int64 {
	if chunk == nil {
		chunk = d.Shape
	}
	var values map[string][]int64
	for name, old := range d.attributes(chunkAttributeNames...) {
		if !old.Integer || len(old.Numbers) != len(chunk) {
			continue
		}
		if values == nil {
			values = map[string][]int64{}
		}
		values[name] = chunk
	}
	return values
}
