package model

// indexChanges are what has changed in the chunk index since it was last written.
type indexChanges struct {
	leaves   map[int64]bool // by the number that each has in a full index
	inserted int64          // new chunks
	rightKey int64          // the last chunk that the index's keys reach to
	widened  bool           // rightKey has moved, which changes a node in every level
}

// place notes a chunk's new size in the file, and what that changes in the index.
func (c *chunked) place(chunk, stored int64) {
	isNew := c.creates && c.stored[chunk] == 0
	// Other values hardly ever compress to the same size.
	if isNew || Compresses(c.Dataset) {
		c.changes.leaves[chunk/nodeEntries] = true
	}
	c.stored[chunk] = stored
	if isNew {
		c.changes.inserted++
		c.widen(chunk)
	}
}

// widen moves the index's right key if a new chunk lies past it. It goes one chunk further on every axis.
func (c *chunked) widen(chunk int64) {
	if chunk <= c.changes.rightKey && len(c.stored) > 1 {
		return
	}
	var diagonal int64
	for _, chunks := range c.cache.grid {
		diagonal = diagonal*chunks + 1
	}
	c.changes.rightKey = chunk + diagonal
	c.changes.widened = true
}

// commit writes the index's new and changed nodes.
func (c *chunked) commit() {
	changes := &c.changes
	if len(changes.leaves) == 0 {
		return
	}
	chunks := c.Dataset.ChunkGrid().Len()
	if c.creates {
		chunks = int64(len(c.stored))
	}
	c.tree.depth = treeDepth(chunks)
	nodes := int64(1)
	if c.tree.depth > 1 {
		splits := chunks/nodeEntries - (chunks-changes.inserted)/nodeEntries
		nodes = min(max(int64(len(changes.leaves)), splits+1), chunks/nodeEntries+1) + splits/nodeEntries
		if changes.widened {
			nodes += int64(c.tree.depth - 1)
		} else if splits > 0 {
			nodes++
		}
	}
	c.countWrites(float64(nodes), float64(nodes)*nodeBytes(c.Dataset))
	c.allocated = true
	*changes = indexChanges{leaves: map[int64]bool{}, rightKey: changes.rightKey}
}
