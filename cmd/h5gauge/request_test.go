package main

import (
	"bytes"
	"context"
	"encoding/gob"
	"reflect"
	"runtime/debug"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/kballard/go-shellquote"
	"github.com/urfave/cli/v3"

	"github.com/h5gauge/h5gauge/internal/app"
)

func parse(t *testing.T, line string) (in *invocation, refusal error) {
	t.Helper()
	words, err := shellquote.Split("h5gauge " + line)
	if err != nil {
		t.Fatal(err)
	}
	own, program := splitProgram(words)
	root := application(func(c command, parsed *cli.Command) { in, refusal = c.invocation(parsed, program) })
	if err := root.Run(context.Background(), own); err != nil {
		t.Fatal(err)
	}
	return in, refusal
}

func TestARequestReachesItsProcessWhole(t *testing.T) {
	for line, process := range map[string]app.Isolation{
		"run --filter none --filter gzip:1 --chunk-cache 0 --seed 0 --hint a=b --hint-set none --grid 1,2": app.Unsupervised,
		"run --like f.h5 --read none --direct-block 8K --depth 1,4":                                        app.Supervised,
		"run --trace t.h5 --file f --precision 5%":                                                         app.Supervised,
		"meta --kind files --size 4K":                                                                      app.Unsupervised,
		"beff --loop 2":                                                                                    app.Unsupervised,
		"h5perf -v family -c 2,2 -D v":                                                                     app.Unsupervised,
		"info":                                                                                             app.Unsupervised,
		"suite --repeat 2":                                                                                 app.Supervised,
		"explain f.h5 --library hdf5":                                                                      app.Supervised,
		"tune f.h5 --budget 0 --max-cache 0 --apply g.h5 --links keep --emit all": app.Supervised,
		"tune --json -- true x":                 app.Launching,
		"trace --chunk-cache 0 -- true":         app.Launching,
		"rechunk a b --chunk x=1 --filter none": app.Supervised,
		"rechunk a b c/ --advice r.h5":          app.Supervising,
		"report a b --margin 1%":                app.Supervised,
		"compare a b --fail-slower 0":           app.Supervised,
	} {
		sent, err := parse(t, line)
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		var wire bytes.Buffer
		var received invocation
		if err := gob.NewEncoder(&wire).Encode(sent); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if err := gob.NewDecoder(&wire).Decode(&received); err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		if diff := cmp.Diff(*sent, received, cmpopts.EquateEmpty(), cmp.Exporter(exportAll)); diff != "" {
			t.Errorf("%s: %s", line, diff)
		}
		if got := received.Request.Isolation(); got != process {
			t.Errorf("%s needs process %d, want %d", line, got, process)
		}
	}
}

func exportAll(reflect.Type) bool { return true }

func TestFlagsThatDisagreeAreRefusedBeforeAnyFileIsOpened(t *testing.T) {
	for line, want := range map[string]string{
		"run --sync-each --no-sync":           "--no-sync is set too",
		"run --keep --precision 5%":           "no repeat is known to be the last",
		"run --grid 2,1 --decompose cyclic":   "--grid 2,1: --decompose is not grid",
		"run --rank-shape 4 --shape 8":        "--shape is set too",
		"run --trace t.h5 --like f.h5":        "--like: the trace gives",
		"run --dataset d":                     "selects a part of a trace",
		"run --out a.h5 --no-save":            "--out a.h5: --no-save is set too",
		"run --shape ''":                      "it is empty",
		"beff --loop 1 --budget 1s":           "--budget is set too",
		"tune --trace t.h5 -- true x":         "a program is given too",
		"tune --read 1 -- true x":             "--read: the trace gives",
		"rechunk a b":                         "say what is to change",
		"rechunk a b --advice r --filter lzf": "leave out --chunk and --filter",
	} {
		if _, err := parse(t, line); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", line, err, want)
		}
	}
}

func TestTheVersionNamesItsCommit(t *testing.T) {
	commit := debug.BuildSetting{Key: "vcs.revision", Value: "0123456789abcdef"}
	for want, settings := range map[string][]debug.BuildSetting{
		release:                     nil,
		release + "+g0123456":       {commit, {Key: "vcs.modified", Value: "false"}},
		release + "+g0123456.dirty": {commit, {Key: "vcs.modified", Value: "true"}},
	} {
		if got := versionOf(settings); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
