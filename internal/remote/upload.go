package remote

import (
	"context"
	"io"
	"sync"
	"time"
)

// An upload is the body of one try of a PUT.
type upload struct {
	caller  context.Context
	file    io.ReaderAt
	size    int64
	silence *time.Timer

	mutex sync.Mutex
	sent  int64
}

// startUpload returns the context for a try, and its body. That context ends if the server takes nothing for too long, or
// if ctx ends while a part is unsent. The caller calls finish after the try.
func startUpload(ctx context.Context, file io.ReaderAt, size int64) (try context.Context, u *upload, finish func()) {
	try, cancel := context.WithCancelCause(context.WithoutCancel(ctx))
	u = &upload{caller: ctx, file: file, size: size, silence: time.AfterFunc(maxSilence, func() { cancel(errSilent) })}
	stop := context.AfterFunc(ctx, func() {
		if !u.isSent() {
			cancel(context.Cause(ctx))
		}
	})
	return try, u, func() {
		stop()
		u.silence.Stop()
		cancel(nil)
	}
}

func (u *upload) isSent() bool {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	return u.sent == u.size
}

func (u *upload) fromTheStart() io.Reader {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	u.sent = 0
	return u
}

// Read gives no more once the caller's context has ended. net/http reads once more after the last byte, which must not fail.
func (u *upload) Read(p []byte) (int, error) {
	u.mutex.Lock()
	defer u.mutex.Unlock()
	if u.sent == u.size {
		return 0, io.EOF
	}
	if err := context.Cause(u.caller); err != nil {
		return 0, err
	}
	u.silence.Reset(maxSilence)
	n, err := u.file.ReadAt(p[:min(int64(len(p)), u.size-u.sent)], u.sent)
	u.sent += int64(n)
	return n, err
}
