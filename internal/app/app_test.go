package app

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/engine/runner"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/trace"
)

// The test binary is also the child of an isolated call.
func TestMain(m *testing.M) {
	isolate.Join(func(line string) { fmt.Fprintln(os.Stderr, line) })
	if !isolate.Called() {
		os.Exit(m.Run())
	}
	if isolate.Serve() != nil {
		os.Exit(1)
	}
}

// A recorder is a Console that keeps what it is given.
type recorder struct {
	Console
	saved     map[string]*record.Record // what Load finds
	inputs    []string
	delivered *record.Record
	shown     []any
	told      []string
}

func (c *recorder) Load(_ context.Context, path string) (*record.Record, error) {
	return c.saved[path], nil
}

func (c *recorder) Open(_ context.Context, inputs ...string) ([]string, error) {
	c.inputs = inputs
	return nil, nil
}

func (c *recorder) Deliver(rec *record.Record, _ trace.Command, _ []string) error {
	c.delivered = rec
	return nil
}

func (c *recorder) Show(result any) error {
	c.shown = append(c.shown, result)
	return nil
}

func (c *recorder) Tell(format string, args ...any) {
	c.told = append(c.told, fmt.Sprintf(format, args...))
}

func (*recorder) ShowPart(any) error        { return nil }
func (*recorder) Checkpoint(*record.Record) {}
func (*recorder) Progress(float64, string)  {}
func (*recorder) ClearProgress()            {}
func (*recorder) Warn(...string)            {}

func perform(t *testing.T, request Request) (*recorder, error) {
	console := new(recorder)
	return console, Perform(t.Context(), Env{Console: console}, request)
}

// briefly measures once, in a folder of the test.
func briefly(t *testing.T) Measuring {
	return Measuring{Dir: t.TempDir(), Method: runner.Method{Repeats: 1, Verify: true, Seed: 1}}
}

func requireError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got %v, want %q", err, want)
	}
}
