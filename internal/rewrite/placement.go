package rewrite

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/bits"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/storage"
)

// A Placement says where the output is to have its metadata. The zero value keeps the input's way.
type Placement struct {
	Metadata  MetadataPlace
	PageBytes int64 // 0 for the input's pages, or NoPages
}

// A MetadataPlace is a value of --metadata.
type MetadataPlace int

// The places.
const (
	AsInInput MetadataPlace = iota
	First
	Anywhere
)

// NoPages is the PageBytes of an output that is not allocated in pages.
const NoPages = h5.NoPages

// smallFileBytes is the size below which a remote reader that has any cache gets a whole file with its first request.
const smallFileBytes = units.MiB

// place decides the output's FileLayout, and how much room its metadata needs.
func (j *Job) place(ctx context.Context) error {
	asked := j.request.Placement
	had, err := j.inputLayout()
	if err != nil {
		return err
	}
	j.layout.PageBytes = max(cmp.Or(asked.PageBytes, had.PageBytes), 0)
	j.layout.MetadataFirst = asked.Metadata == First || asked.Metadata == AsInInput && had.MetadataFirst && j.layout.PageBytes == 0
	j.forRemote = asked.Metadata == First || asked.PageBytes > 0 || j.layout != storage.FileLayout{} && j.tree.HasChunks()
	if err := j.checkPages(); err != nil || !j.layout.MetadataFirst {
		return err
	}

	scratch, name, err := memoryFile()
	if err != nil {
		return err
	}
	defer scratch.Close() //nolint:errcheck // nothing in it is needed
	bytes, err := j.tree.MetadataBytes(ctx, name, j.changes(), j.chunksInOutput)
	if page := j.layout.PageBytes; err == nil && page > 0 && bytes > page {
		return fmt.Errorf("its metadata may take %s, and so cannot all come first in a page of %s; give --page-size %s, "+
			"or --page-size none", units.Bytes(bytes), units.Bytes(page), units.Size(1<<bits.Len64(uint64(bytes))))
	}
	if j.layout.PageBytes == 0 {
		j.metadataBytes = bytes
	}
	return err
}

// inputLayout returns the input's pages and, if that matters, whether its metadata was put first.
func (j *Job) inputLayout() (had storage.FileLayout, err error) {
	had.PageBytes, err = j.in.PageBytes()
	r := j.request
	if err != nil || had.PageBytes > 0 || r.Metadata != AsInInput || r.PageBytes > 0 || r.reshaped != nil {
		return had, err
	}
	if r.Structure != "" && len(r.Inputs) == 0 || len(r.Inputs) > 0 && h5.IsNetCDF3(r.In) || j.inputBytes() < smallFileBytes {
		return had, nil
	}
	found, err := h5.PlacementOf(r.In, true)
	if err != nil && !h5.IsReadFailure(err) {
		return had, nil // The copying names the damage.
	}
	// Any file with a few contiguous datasets has their headers in the library's first block.
	had.MetadataFirst = found.MetadataFirst && (j.tree.HasChunks() || found.FrontBytes > metadataBlockBytes+j.tree.UserBlockBytes)
	return had, err
}

func (j *Job) checkPages() error {
	page := j.request.PageBytes
	switch {
	case page <= 0:
	case j.oldSuperblock:
		return errors.New("pages need a newer superblock, with which the library that wrote the input could not read the copy; " +
			"give --metadata first in place of --page-size")
	case j.tree.UserBlockBytes%page != 0:
		return fmt.Errorf("it has a user block of %s, which HDF5 allows only in whole pages; give --metadata first in place of --page-size",
			units.Bytes(j.tree.UserBlockBytes))
	}
	return nil
}

// memoryFile returns an empty file in memory, whose holes take none, and a name under which it can be opened.
func memoryFile() (file *os.File, name string, err error) {
	fd, err := unix.MemfdCreate("h5gauge-trial", unix.MFD_CLOEXEC)
	if err != nil {
		return nil, "", fmt.Errorf("cannot make a file in memory: %w", err)
	}
	name = fmt.Sprintf("/proc/self/fd/%d", fd)
	return os.NewFile(uintptr(fd), name), name, nil
}

// chunksInOutput returns how many chunks the copy of a dataset gets at most.
func (j *Job) chunksInOutput(node *h5.Node) (int64, error) {
	t := j.taskFor(node)
	switch {
	case t.target.Chunk == nil || !j.hasValues(node.Address, node.Layout):
		return 0, nil
	case t.changes && t.old.Empty:
		return 0, nil
	case t.changes:
		return t.plan.Targets.Len(), nil
	}
	dataset, err := j.in.OpenDatasetAt(node.Address, noCache)
	if err != nil {
		return 0, err
	}
	defer dataset.Close() //nolint:errcheck // read-only
	about, err := withTotals(dataset, t.old.Description)
	return about.Stored.Chunks, err
}

// inWritingOrder returns the tree's nodes. In a file for remote readers the small datasets come first, so that
// coordinates arrive with the metadata.
func (j *Job) inWritingOrder() []*h5.Node {
	if !j.forRemote {
		return j.tree.Nodes
	}
	rank := func(node *h5.Node) int {
		const smallBytes = 256 * units.KiB
		if node.Layout != nil && node.Layout.Bytes() > smallBytes {
			return 1
		}
		return 0
	}
	return slices.SortedStableFunc(slices.Values(j.tree.Nodes), func(a, b *h5.Node) int { return rank(a) - rank(b) })
}

// checkPlacement returns an error unless a finished output has the FileLayout that was asked for. One that was only
// kept from the input costs no data, so its loss is a warning.
func (j *Job) checkPlacement(out *h5.File, filename string) (err error) {
	var found h5.Placement
	if j.layout.MetadataFirst {
		found, err = h5.PlacementOf(filename, false)
	} else {
		found.PageBytes, err = out.PageBytes()
	}
	switch {
	case err != nil:
		return err
	case found.PageBytes != j.layout.PageBytes:
		return errors.New("its pages are not those that were asked for")
	case found.MetadataFirst == j.layout.MetadataFirst:
	case j.request.Metadata == First:
		return errors.New("some of its metadata lies among the values")
	default:
		j.warn("the input has its metadata first, but some of that of %s lies among the values", j.request.Out)
	}
	return nil
}
