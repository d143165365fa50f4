package isolate

import (
	"context"
	"encoding/gob"
	"os"
)

// A Child is a supervised process that answers one call after another, which saves starting a process for each. The
// zero value is ready: its process starts at the first call. One goroutine at a time may use it, and must Close it.
type Child struct {
	connection *os.File // nil while there is no process
	encoder    *gob.Encoder
	decoder    *gob.Decoder
	ended      chan error // gets how the process ended
}

// start gives the Child a process, unless it has one.
func (c *Child) start(ctx context.Context) error {
	if c.connection != nil {
		return nil
	}
	started := make(chan *os.File)
	ended := make(chan error, 1)
	go func() {
		ended <- supervise(ctx, func(connection *os.File) { started <- connection })
	}()
	select {
	case connection := <-started:
		*c = Child{connection, gob.NewEncoder(connection), gob.NewDecoder(connection), ended}
		return nil
	case err := <-ended:
		return err
	}
}

// Close ends the process, if there is one, and says how it ended unless it ended well. A later call starts another.
func (c *Child) Close() error {
	if c.connection == nil {
		return nil
	}
	_ = c.connection.Close() // a child that waits for a call then ends
	c.connection = nil
	return <-c.ended
}
