package runner

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"os"
	"path/filepath"

	"github.com/h5gauge/h5gauge/internal/engine/group"
	"github.com/h5gauge/h5gauge/internal/engine/host"
	"github.com/h5gauge/h5gauge/internal/engine/scratch"
)

// The tasks that the runner issues. Those listed after assignTask act on the case that it assigned.
type (
	// folderTask makes the scratch folder where it is missing, and replies whether it was there.
	folderTask struct{ Path string }
	// leaveTask removes the folders that this member had to make, or keeps them.
	leaveTask struct{ Keep bool }
	// assignTask gives the worker a case. It replies with the bytes of the dataset
	// that the worker's file spans, if it writes any.
	assignTask struct {
		Case   Case
		Method Method
		Path   string
	}
	// measureTask times one phase, and replies with a timing.
	measureTask struct{ Phase int }
	// fillTask writes the whole file anew, or only the given chunks, untimed.
	fillTask struct{ Chunks []int64 }
	// verifyTask checks what a phase wrote, or else what fillTask did.
	verifyTask struct {
		Phase  int
		Done   []int64 // each worker's operations in it
		Fill   bool
		Chunks []int64
	}
	// evictTask replies why the files are still in the page cache, or "".
	evictTask struct{}
	// cacheBelowTask replies why even reads that bypass the page cache may not be cold, or "".
	cacheBelowTask struct{}
	// filesTask replies with the member files, and then removes them if asked.
	filesTask struct{ Remove bool }
)

// A fileList is the reply to a filesTask.
type fileList struct {
	Paths []string
	Bytes int64
}

func init() {
	for _, v := range []any{
		folderTask{}, leaveTask{}, assignTask{}, measureTask{}, fillTask{}, verifyTask{}, evictTask{}, filesTask{},
		cacheBelowTask{},
		Timing{}, fileList{},
	} {
		gob.Register(v)
	}
}

// localFolders are the scratch folders that this process had to make for itself.
var localFolders []*scratch.Folder

func (t folderTask) Run(_ context.Context, m *group.Member) (visible any, err error) {
	m.SetScratch(t.Path)
	if scratch.Visible(t.Path) {
		return true, nil
	}
	folder, err := scratch.MakeLocal(t.Path, host.Describe().BootID)
	if err == nil {
		localFolders = append(localFolders, folder)
	}
	return false, err
}

func (t leaveTask) Run(context.Context, *group.Member) (_ any, err error) {
	for _, folder := range localFolders {
		err = errors.Join(err, release(folder, t.Keep))
	}
	localFolders = nil
	return nil, err
}

func (t assignTask) Run(_ context.Context, m *group.Member) (any, error) {
	w := workerOf(m)
	if err := w.assign(t.Case, t.Method, t.Path); err != nil {
		return 0.0, err
	}
	if len(w.work) == 0 || w.work[0].own.Len() == 0 {
		return 0.0, nil
	}
	return float64(w.dataset.Bytes()), nil
}

func (t measureTask) Run(ctx context.Context, m *group.Member) (any, error) {
	w := workerOf(m)
	return w.perform(ctx, w.work[t.Phase])
}

func (t fillTask) Run(ctx context.Context, m *group.Member) (any, error) {
	w := workerOf(m)
	work, err := w.fillWork(t.Chunks)
	if err != nil {
		return nil, err
	}
	_, err = w.perform(ctx, work)
	return nil, err
}

func (t verifyTask) Run(ctx context.Context, m *group.Member) (any, error) {
	w := workerOf(m)
	if !t.Fill {
		return nil, w.verify(ctx, w.work[t.Phase], t.Done)
	}
	work, err := w.fillWork(t.Chunks)
	if err != nil {
		return nil, err
	}
	return nil, w.verify(ctx, work, nil)
}

func (evictTask) Run(_ context.Context, m *group.Member) (any, error) {
	w := workerOf(m)
	files, err := w.backend.Files(w.path)
	if err != nil {
		return "", err
	}
	return host.Evict(files)
}

func (cacheBelowTask) Run(_ context.Context, m *group.Member) (any, error) {
	return host.CacheBelow(filepath.Dir(workerOf(m).path)), nil
}

func (t filesTask) Run(_ context.Context, m *group.Member) (any, error) {
	w := workerOf(m)
	paths, err := w.files()
	list := fileList{Paths: paths}
	for _, path := range paths {
		info, statErr := os.Stat(path)
		err = cmp.Or(err, statErr)
		if statErr == nil {
			list.Bytes += info.Size()
		}
		if t.Remove {
			// After a failed close a library may leak its descriptor, and only truncating frees the space.
			truncated := os.Truncate(path, 0)
			removed := os.Remove(path)
			err = cmp.Or(err, truncated, removed)
		}
	}
	if t.Remove && w.method.Sync && len(paths) > 0 {
		// Commit the removal now, or the next phase's sync would pay for it. Not every file system can.
		_ = host.Sync(filepath.Dir(w.path))
	}
	return list, err
}
