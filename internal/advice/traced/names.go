package traced

import (
	"context"
	"path"

	"github.com/h5gauge/h5gauge/internal/input"
	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// FindNames names the datasets that the program reached without a path, as through a reference. It lists each of
// their files once. A dataset stays without a name if its file has changed, or no link leads to it.
func FindNames(ctx context.Context, t *record.Trace) error {
	unnamed := map[int]map[h5.Address][]*record.TracedDataset{} // by file
	for i := range t.Datasets {
		d := &t.Datasets[i]
		if d.Name != "" || d.Address == 0 || d.Created { // a later object may have the address of a temporary one
			continue
		}
		if unnamed[d.FileRow] == nil {
			unnamed[d.FileRow] = map[h5.Address][]*record.TracedDataset{}
		}
		unnamed[d.FileRow][h5.Address(d.Address)] = append(unnamed[d.FileRow][h5.Address(d.Address)], d)
	}
	for row, wanted := range unnamed {
		if trace.Unchanged(&t.Files[row]) {
			nameFrom(ctx, t.Files[row].Path, wanted)
		}
	}
	return context.Cause(ctx)
}

// nameFrom lists groups, the highest first, until every wanted dataset has its name. It passes over what is damaged.
func nameFrom(ctx context.Context, filename string, wanted map[h5.Address][]*record.TracedDataset) {
	file, err := input.Open(filename)
	if err != nil {
		return
	}
	defer file.Close() //nolint:errcheck // read-only
	root, err := file.Root()
	if err != nil {
		return
	}
	queue := []h5.Link{{Name: "/", Address: root}}
	seen := map[h5.Address]bool{root: true}
	for ; len(queue) > 0 && len(wanted) > 0 && ctx.Err() == nil; queue = queue[1:] {
		links, _ := file.Links(queue[0].Address) // an object that is no group has none
		for _, link := range links {
			if link.Kind != h5.HardLink || seen[link.Address] {
				continue
			}
			seen[link.Address] = true
			link.Name = path.Join(queue[0].Name, link.Name)
			for _, d := range wanted[link.Address] {
				d.Name = link.Name
			}
			if wanted[link.Address] == nil {
				queue = append(queue, link)
			}
			delete(wanted, link.Address)
		}
	}
}
