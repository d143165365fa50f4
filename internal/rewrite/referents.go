package rewrite

import (
	"context"
	"fmt"

	"github.com/h5gauge/h5gauge/internal/native/h5"
)

// addReferents completes the tree with the objects that only references lead to. Those may hold references too.
func (j *Job) addReferents(ctx context.Context) error {
	for i := 0; i < len(j.tree.Nodes); i++ {
		node := j.tree.Nodes[i]
		if err := j.tree.AddReferents(ctx, node); err != nil {
			return err
		}
		if node.Layout == nil || !node.Layout.Refers {
			continue
		}
		if err := j.addReferentsIn(ctx, j.taskFor(node)); err != nil {
			return fmt.Errorf("dataset %s: %w", node.Path, err)
		}
	}
	return nil
}

// addReferentsIn reads a dataset of references, and adds the objects that they lead to.
func (j *Job) addReferentsIn(ctx context.Context, t *task) error {
	if t.old.External {
		return fmt.Errorf("it keeps references in the raw file %s, where they cannot be made to point into a copy",
			t.old.ExternalFiles[0])
	}
	if !t.old.Stores() {
		return nil
	}
	if err := checkReadable(t.old.Filters); err != nil {
		return err
	}
	if err := j.checkIndirectChunksFit(t); err != nil {
		return err
	}
	cache, _ := t.caches(j.request.MemoryBytes)
	dataset, err := j.in.OpenDatasetAt(t.node.Address, cache)
	if err != nil {
		return err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	visit := func(part h5.Part) error { return j.tree.AddReferentsIn(ctx, dataset, part) }
	_, err = j.eachStoredPart(ctx, t, dataset, visit)
	return err
}
