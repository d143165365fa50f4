package rewrite

import (
	"cmp"
	"context"
	"fmt"
	"os"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/engine/publish"
)

// A pendingOutput is the output before it has its name.
type pendingOutput struct {
	*publish.File
	written *os.File // the descriptor with which it was created; unlike File's it never changes, so any goroutine may use it
}

// createOutput creates the output with the input's permissions. It fails, before any data is written, if more people
// could read the output than the input.
func (j *Job) createOutput(ctx context.Context) (*pendingOutput, error) {
	if j.target == nil {
		if err := j.checkNames(ctx); err != nil {
			return nil, err
		}
	}
	permissions, err := j.permissions()
	if err != nil {
		return nil, err
	}
	file, err := j.target.Create(0o600)
	if err != nil {
		return nil, j.cannotWrite(err)
	}
	if _, err := file.SetPermissions(permissions.Writable()); err != nil {
		file.Discard()
		return nil, j.cannotWrite(err)
	}
	return &pendingOutput{File: file, written: file.File}, nil
}

func (j *Job) cannotWrite(cause error) error {
	return fmt.Errorf("cannot write %s: %w", j.request.Out, cause)
}

// startWriteback has the kernel begin to write the output to disk, so that the disk works while the codecs do. The sync
// at the end reports any failure.
func (p *pendingOutput) startWriteback() {
	if raw, err := p.written.SyscallConn(); err == nil {
		_ = raw.Control(func(fd uintptr) { _ = unix.SyncFileRange(int(fd), 0, 0, unix.SYNC_FILE_RANGE_WRITE) })
	}
}

// publish gives the output the permissions that the input has now, and then its name. It returns its size.
func (j *Job) publish(out *pendingOutput) (int64, error) {
	permissions, err := j.permissions()
	if err != nil {
		return 0, err
	}
	j.stamp(out)
	differences, err := out.SetPermissions(permissions)
	info, statErr := out.Stat()
	if err := cmp.Or(err, statErr); err != nil {
		return 0, j.cannotWrite(err)
	}
	for _, difference := range differences {
		j.warn("%s does not have the input's permissions: %s", j.request.Out, difference)
	}
	if err := out.Publish(); err != nil {
		return 0, j.cannotWrite(err)
	}
	return info.Size(), nil
}
