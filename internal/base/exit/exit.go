// Package exit ties errors to the program's exit statuses.
package exit

import (
	"errors"
	"fmt"
)

// The statuses. After a signal, the status is 128 plus the signal's number.
const (
	StatusFailed    = 1 // a measurement, a verification, a comparison or a requirement failed
	StatusUsage     = 2 // the usage was wrong, or an input cannot be used
	StatusUndecided = 3 // a gate could not decide
)

// An Error says with which status it ends the program.
type Error interface {
	error
	ExitStatus() int
}

// Status returns the status of the outermost Error in err. Any other error is the input's fault.
func Status(err error) int {
	if err == nil {
		return 0
	}
	if known, ok := errors.AsType[Error](err); ok {
		return known.ExitStatus()
	}
	return StatusUsage
}

type withStatus struct {
	error
	status int
}

func (e withStatus) Unwrap() error   { return e.error }
func (e withStatus) ExitStatus() int { return e.status }

// With gives err a status. A nil error stays nil, and the error of a signal keeps its status.
func With(status int, err error) error {
	if err == nil || Status(err) > 128 {
		return err
	}
	return withStatus{err, status}
}

// Failed gives err StatusFailed, as With does.
func Failed(err error) error { return With(StatusFailed, err) }

// Quiet is a status that needs no message, because another process has given one.
type Quiet int

func (status Quiet) Error() string { return fmt.Sprintf("exit status %d", int(status)) }

// ExitStatus implements Error.
func (status Quiet) ExitStatus() int { return int(status) }
