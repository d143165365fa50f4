// Package isolate runs a function in a supervised child of this program, so that a crash or a hang of libhdf5 on
// a user's file ends in a message.
//
// The child notes, in memory that it shares with its supervisor, which file the library is working on and which
// paths must not outlive it. A note costs no system call. Without a supervisor the notes stay in this process, so
// callers need not know whether there is one.
package isolate

import (
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"io"
	"sync"

	"github.com/h5gauge/h5gauge/internal/base/exit"
)

// Progress hears what share of some work is done, and what is under way.
type Progress = func(done float64, doing string)

// A Func is a function that can run in a child. Its argument and its result travel by encoding/gob, and its error
// keeps only its text and its exit status.
type Func[In, Out any] struct {
	name string
	run  func(context.Context, In, Progress) (Out, error)
}

// servers has, by name, what a child does for each Func.
var servers = map[string]func(context.Context, *gob.Decoder, *gob.Encoder) error{}

// Define makes a Func. It must be called while its package is initialised, so that the child knows the name too.
func Define[In, Out any](name string, run func(context.Context, In, Progress) (Out, error)) Func[In, Out] {
	f := Func[In, Out]{name, run}
	servers[name] = f.serve
	return f
}

// A message is what a child sends: its progress any number of times, and then its reply.
type message[Out any] struct {
	Done  float64
	Doing string

	Reply  bool
	Result Out
	Error  string
	Status int
	Spent  bool // the child has had a signal, which would end any further call at once
}

// Call runs the function in a child, which has this process's standard streams, gets the signal that ends ctx, and dies
// with this process. If the child does not end by itself, its Temporary paths are removed, and the error is an Interruption, or
// names the input that is to blame, or else has exit.StatusFailed. progress may be nil.
//
// A process that is supervised already runs the function itself. So does one that cannot start a child, after
// a warning.
func (f Func[In, Out]) Call(ctx context.Context, in In, progress Progress) (Out, error) {
	if Supervised() {
		return f.runHere(ctx, in, progress)
	}
	var child Child
	result, err := f.ask(ctx, &child, in, progress)
	if isUnavailable(err) {
		result, err = f.runHere(ctx, in, progress)
	}
	return result, cmp.Or(child.Close(), err)
}

// CallIn is Call in a child that stays for further calls, all of which must have the same ctx. A child that has
// crashed or hung is replaced at the next call. A supervised process may have such children too. The function may
// use Call, but not CallIn.
func (f Func[In, Out]) CallIn(ctx context.Context, child *Child, in In, progress Progress) (Out, error) {
	result, err := f.ask(ctx, child, in, progress)
	if !isUnavailable(err) {
		return result, err
	}
	withoutChild.Lock()
	defer withoutChild.Unlock()
	return f.runHere(ctx, in, progress)
}

// isUnavailable reports whether an error says that no child could start, and warns of that the first time.
func isUnavailable(err error) bool {
	if !errors.Is(err, errUnavailable) {
		return false
	}
	warnOnce.Do(func() { tell("warning: " + err.Error() + "; a damaged file may crash or hang this one") })
	return true
}

// ask has a child run the function, and starts it first if need be.
func (f Func[In, Out]) ask(ctx context.Context, child *Child, in In, progress Progress) (Out, error) {
	var last message[Out]
	err := child.start(ctx)
	if err != nil {
		return last.Result, err
	}
	err = errors.Join(child.encoder.Encode(f.name), child.encoder.Encode(&in))
	for err == nil && !last.Reply {
		last = message[Out]{}
		err = child.decoder.Decode(&last)
		if err == nil && !last.Reply && progress != nil {
			progress(last.Done, last.Doing)
		}
	}
	if err != nil || last.Spent {
		err = cmp.Or(child.Close(), exit.Failed(err))
	}
	if err == nil && last.Status != 0 {
		err = received(last.Error, last.Status)
	}
	return last.Result, err
}

var (
	warnOnce sync.Once
	// withoutChild keeps the CallIns of several goroutines apart, as their children would have been.
	withoutChild sync.Mutex
)

func (f Func[In, Out]) runHere(ctx context.Context, in In, progress Progress) (Out, error) {
	if progress == nil {
		progress = func(float64, string) {}
	}
	return f.run(ctx, in, progress)
}

func received(text string, status int) error {
	if quiet := exit.Quiet(status); text == quiet.Error() {
		return quiet
	}
	return exit.With(status, errors.New(text))
}

func (f Func[In, Out]) serve(ctx context.Context, decoder *gob.Decoder, encoder *gob.Encoder) error {
	var in In
	if err := decoder.Decode(&in); err != nil {
		return err
	}
	var sending sync.Mutex
	send := func(m message[Out]) error {
		sending.Lock()
		defer sending.Unlock()
		return encoder.Encode(&m)
	}
	result, err := f.run(ctx, in, func(done float64, doing string) {
		_ = send(message[Out]{Done: done, Doing: doing}) // the reply meets the same failure
	})
	reply := message[Out]{Reply: true, Result: result, Status: exit.Status(err), Spent: ctx.Err() != nil}
	if err != nil {
		reply.Error = err.Error()
	}
	return send(reply)
}

// Called reports whether this process was started by a Call, which Serve must then answer.
func Called() bool { return caller != nil }

// Serve answers the calls of the process that started this one, until that closes the connection.
func Serve() error {
	decoder, encoder := gob.NewDecoder(caller), gob.NewEncoder(caller)
	for {
		var name string
		err := decoder.Decode(&name)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		serve := servers[name]
		if serve == nil {
			return errors.New("the program was replaced while it ran; try again")
		}
		if err := serve(Signals(), decoder, encoder); err != nil {
			return err
		}
	}
}
