package group

import (
	"cmp"
	"context"
	"errors"
	"syscall"
)

// A request is a task for the members whose rank is below Members. With no task, it ends them all.
type request struct {
	Task    Task
	Members int
}

// A reply is the result of a request.
type reply struct {
	Value   any
	Failure *remoteError
}

// A remoteError is another process's error. It keeps the errno, which callers test for.
type remoteError struct {
	Text  string
	Errno syscall.Errno
}

func (e *remoteError) Error() string { return e.Text }
func (e *remoteError) Unwrap() error { return e.Errno }

// serve runs a request's task, if the request includes this member.
func (m *Member) serve(ctx context.Context, r request) reply {
	if m.Rank >= r.Members {
		return reply{}
	}
	value, err := r.Task.Run(ctx, m)
	if err == nil {
		return reply{Value: value}
	}
	err = cmp.Or(context.Cause(ctx), err)
	m.ReportFailure(err)
	errno, _ := errors.AsType[syscall.Errno](err)
	return reply{Failure: &remoteError{Text: err.Error(), Errno: errno}}
}
