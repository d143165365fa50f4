package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"slices"

	"golang.org/x/sys/unix"

	"github.com/h5gauge/h5gauge/internal/native/h5"
	"github.com/h5gauge/h5gauge/internal/record"
)

// Either of these and the path of an encoded trace start this program to print it: with the names that it lacked, or
// with the model's findings.
const (
	nameArgument     = "name-trace"
	diagnoseArgument = "diagnose-trace"
)

// findNames names the datasets that the program reached without a path. A guarded process lists their files.
func findNames(rec *record.Record) {
	if !slices.ContainsFunc(rec.Trace().Datasets, func(d record.TracedDataset) bool { return d.Name == "" }) {
		return
	}
	named, err := examineApart(nameArgument, rec.Trace())
	if err != nil {
		rec.Warn(fmt.Sprintf("some datasets have no name, since their files could not be listed (%v)", err))
		return
	}
	rec.Section = named
}

// diagnose adds the model's findings to a trace. A guarded process opens the program's files, so that none
// of them can cost the trace.
func diagnose(rec *record.Record) {
	if len(rec.Trace().Datasets) == 0 {
		return
	}
	diagnosed, err := examineApart(diagnoseArgument, rec.Trace())
	if err != nil {
		rec.Warn(fmt.Sprintf("the layouts were not examined (%v); `h5gauge explain --trace` tries again", err))
		return
	}
	rec.Section = diagnosed
}

func examineApart(argument string, t *record.Trace) (*record.Trace, error) {
	path, release, err := encodeTrace(t)
	if err != nil {
		return nil, err
	}
	defer release()
	var answer bytes.Buffer
	status, err := supervise([]string{os.Args[0], argument, path}, &answer)
	if err != nil || status != 0 {
		return nil, cmp.Or[error](err, quietExit(status))
	}
	examined := new(record.Trace)
	return examined, gob.NewDecoder(&answer).Decode(examined)
}

func examineHere(path string, examine func(context.Context, *record.Trace) error) error {
	t, err := decodeTrace(path)
	if err := cmp.Or(err, h5.Start()); err != nil {
		return err
	}
	if err := examine(watchSignals(context.Background()), t); err != nil {
		return err
	}
	return gob.NewEncoder(os.Stdout).Encode(t)
}

// encodeTrace puts a trace in a file that needs no disk, and that a child process can open.
func encodeTrace(t *record.Trace) (path string, release func(), err error) {
	fd, err := unix.MemfdCreate("h5gauge", unix.MFD_CLOEXEC)
	if err != nil {
		return "", nil, err
	}
	file := os.NewFile(uintptr(fd), "the trace")
	release = func() { _ = file.Close() } // it has no storage to fail
	return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), fd), release, gob.NewEncoder(file).Encode(t)
}

func decodeTrace(path string) (*record.Trace, error) {
	encoded, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	t := new(record.Trace)
	return t, gob.NewDecoder(bytes.NewReader(encoded)).Decode(t)
}
