package trace

import (
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"runtime"
	"syscall"
	"time"

	"github.com/h5gauge/h5gauge/internal/native/startup"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Streams are those of a program that runs without the user's terminal.
type Streams struct {
	Stdin          io.Reader // nil for none
	Stdout, Stderr io.Writer
}

const (
	// stopGrace is how long a program may take to end after SIGTERM.
	stopGrace = 3 * time.Second
	// drainTime is how long the streams are still read after the program has ended, in case a daemon holds them.
	drainTime = 500 * time.Millisecond
)

// RunAgain is Run for a program that h5gauge runs for its own ends. The program gets a process group of its own, all of
// which is stopped when ctx ends.
func (w Watch) RunAgain(ctx context.Context, rec *record.Record, streams Streams) error {
	return w.run(rec, func(environment []string) (programExit, error) {
		runtime.LockOSThread() // the program inherits this thread's mask, and dies with it
		defer runtime.UnlockOSThread()
		var cmd *exec.Cmd
		restoreMask := startup.UseInitialMask()
		err := w.start(func(path string, arguments []string) error {
			cmd = &exec.Cmd{
				Path: path, Args: arguments, Env: environment,
				Stdin: streams.Stdin, Stdout: streams.Stdout, Stderr: streams.Stderr, WaitDelay: drainTime,
				SysProcAttr: &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL, Setpgid: true},
			}
			return cmd.Start()
		})
		restoreMask()
		if err != nil {
			return programExit{}, err
		}
		return awaitOrStop(ctx, cmd)
	})
}

// awaitOrStop waits for a program, and stops its group if ctx ends first.
func awaitOrStop(ctx context.Context, cmd *exec.Cmd) (programExit, error) {
	// Until Wait collects the program's status, no other group can get its number.
	group := -cmd.Process.Pid
	ended := make(chan programExit, 1)
	go func() { ended <- awaitEnd(cmd.Process.Pid) }()
	var end programExit
	select {
	case end = <-ended:
	case <-ctx.Done():
		_ = syscall.Kill(group, syscall.SIGTERM) // they may have ended
		kill := time.AfterFunc(stopGrace, func() { _ = syscall.Kill(group, syscall.SIGKILL) })
		end = <-ended
		kill.Stop()
		_ = syscall.Kill(group, syscall.SIGKILL)
	}
	err := cmd.Wait()
	if cmd.ProcessState == nil {
		return end, err
	}
	end.WaitStatus = cmd.ProcessState.Sys().(syscall.WaitStatus)
	return end, nil
}

// An Input lets every run of a program read the standard input that its first run read.
type Input struct {
	First *os.File // for the first run; nil if that takes this process's own

	kept   *os.File // a regular file, or a copy of what came through a pipe; nil for a terminal or a device
	offset int64
	length int64 // of the copy, once the first run has ended
}

// KeepInput starts to copy this process's standard input into an empty file, if it is a pipe or a socket.
func KeepInput(spool *os.File) (*Input, error) {
	info, err := os.Stdin.Stat()
	switch {
	case err != nil:
		return &Input{}, nil // it is closed
	case info.Mode().IsRegular():
		offset, err := os.Stdin.Seek(0, io.SeekCurrent)
		return &Input{kept: os.Stdin, offset: offset}, err
	case info.Mode()&(os.ModeNamedPipe|os.ModeSocket) == 0:
		return &Input{}, nil
	}
	reading, writing, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	go func() {
		_, _ = io.Copy(io.MultiWriter(spool, writing), os.Stdin) // the program need not read all of it
		_ = writing.Close()
	}()
	return &Input{First: reading, kept: spool}, nil
}

// EndFirst is called when the first run has ended.
func (in *Input) EndFirst() error {
	if in.First == nil {
		return nil
	}
	info, err := in.kept.Stat()
	if err == nil {
		in.length = info.Size()
	}
	return errors.Join(err, in.First.Close())
}

// Again returns the input for another run, or nil if it gets none.
func (in *Input) Again() (io.Reader, error) {
	switch {
	case in.First != nil:
		return io.NewSectionReader(in.kept, 0, in.length), nil
	case in.kept != nil:
		_, err := in.kept.Seek(in.offset, io.SeekStart)
		return in.kept, err
	}
	return nil, nil
}
