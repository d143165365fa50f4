package input

import (
	"slices"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// A joinRule says why the datasets that it applies to cannot be joined with those of other files.
type joinRule struct {
	applies func(*dataset) bool
	reason  string
}

var joinRules = []joinRule{
	{(*dataset).byPyTables, "PyTables and pandas keep lengths and indexes beside their datasets, which would describe only " +
		"the first input; append the tables with that library"},
	{(*dataset).byMATLAB, "MATLAB keeps sizes and positions beside its arrays, which would describe only the first input; " +
		"concatenate them in MATLAB"},
	{(*dataset).byJLD2, "JLD2 keeps the types and sizes of its arrays in a way of its own; concatenate them in Julia"},
	{isAnndata, "anndata keeps shapes and positions beside its arrays, which would describe only the first input; use anndata.concat"},
	{(*dataset).byNWB, "NWB links its tables by the numbers of their rows, which would describe only the first input"},
	{isNeXusIndex, "NeXus takes its values as positions in other datasets, and they start again in each input"},
}

func isAnndata(d *dataset) bool {
	return d.groupHas("/", "encoding-type") || d.groupHas(d.group(), "encoding-type") || d.groupHas(d.group(), "h5sparse_format")
}

func isNeXusIndex(d *dataset) bool {
	return d.isNamed("event_index", "cue_index") && isNeXusPositions(d)
}

// CheckJoin returns a Refusal if the dataset's producer depends on its shape, so that it must not be joined.
func (c *Conventions) CheckJoin(about *h5.Description) error {
	d := c.dataset(about)
	for _, r := range joinRules {
		if r.applies(d) && d.err == nil {
			return Refusal{r.reason}
		}
	}
	return d.err
}

// ChunkAttributeNames returns the names of the attributes in which some producers state a dataset's chunk.
func ChunkAttributeNames() []string { return slices.Clone(chunkAttributeNames) }
