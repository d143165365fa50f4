package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/guard"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/links"
)

// inputVariable has this program do only the step that it holds, in JSON, and print a reply. So a
// file on which libhdf5 crashes does not stop the rest.
const inputVariable = "H5GAUGE_ONLY_INPUT"

// A step is some work on one of several inputs.
type step struct {
	Input  int
	Look   bool   // only find the outputs that it links to
	States string // of all the inputs
}

// A reply is what became of a step.
type reply struct {
	Result rewrite.Result
	Error  string
	Status int

	Needs     []string       // the other outputs that this one points to
	Postponed bool           // until those have been tried
	Refusals  map[int]string // from a look: why the outputs of these numbers must not be replaced
}

func newReply(result rewrite.Result, err error) reply {
	if err != nil {
		return reply{Error: err.Error(), Status: exitStatus(err), Postponed: errors.Is(err, errPostponed)}
	}
	return reply{Result: result}
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return strings.HasSuffix(path, "/") || err == nil && info.IsDir()
}

// outputsIn returns the input files, and a name in the folder for each.
func outputsIn(folder string, operands []string) (files, outputs []string, err error) {
	if !isFolder(folder) {
		return nil, nil, fmt.Errorf("several inputs go to a folder, and %s is none; end a new one's name with /",
			folder)
	}
	takenBy := map[string]string{}
	for _, operand := range operands {
		file, _ := source.Split(operand)
		out := filepath.Join(folder, filepath.Base(file))
		actual := publish.Resolve(out)
		if other, taken := takenBy[actual]; taken {
			return nil, nil, fmt.Errorf("%s and %s would both become %s; rewrite them into different folders",
				other, file, actual)
		}
		takenBy[actual] = file
		files = append(files, file)
		outputs = append(outputs, out)
	}
	return files, outputs, nil
}

// makeFolder returns a function that removes the folder again, if it is new and has stayed empty.
func makeFolder(folder string) (remove func(), err error) {
	switch err := os.Mkdir(folder, 0o777); {
	case err == nil:
		return func() { _ = os.Remove(folder) }, nil
	case !errors.Is(err, os.ErrExist):
		return nil, fmt.Errorf("cannot make the folder %s: %w", folder, errors.Unwrap(err))
	}
	return func() {}, nil
}

func rechunkInto(ctx context.Context, o *options, asked order, operands []string, folder string) error {
	files, outputs, err := outputsIn(folder, operands)
	if err != nil {
		return err
	}
	s := newSiblings(files, outputs)
	doHere := func(work step) reply {
		if work.Look {
			return reply{Refusals: s.linkedOutputs(ctx, files[work.Input])}
		}
		var needs []string
		one := asked.among(siblings{s.copies, []links.State(work.States)}, &needs)
		answer := newReply(one.carryOut(ctx, operands[work.Input], outputs[work.Input]))
		answer.Needs = needs
		return answer
	}
	var work step
	if json.Unmarshal([]byte(os.Getenv(inputVariable)), &work) == nil {
		return gob.NewEncoder(os.Stdout).Encode(doHere(work))
	}

	remove, err := makeFolder(folder)
	if err != nil {
		return err
	}
	defer remove()
	do := func(work step) reply {
		work.States = string(s.states)
		if answer, ok := doApart(work); ok {
			return answer
		}
		return doHere(work)
	}
	began := time.Now()
	answers, printErr := asked.rewriteAll(ctx, s, do, o.Bool("json"))
	batch := rewrite.NewBatch(asked.dryRun)
	var worst int
	for _, i := range slices.Sorted(maps.Keys(answers)) {
		worst = max(worst, answers[i].Status)
		batch.Add(files[i], outputs[i], answers[i].Result, answers[i].Error)
	}
	batch.Finish(time.Since(began))
	printErr = cmp.Or(printErr, showBatch(batch, o.Bool("json")))
	failed := fmt.Errorf("%d of %d files failed", batch.Failed, len(files))
	switch worst {
	case 0:
		return printErr
	case exitUsage:
		return failed
	}
	return failure{failed}
}

// rewriteAll shows and returns the reply for each input that it came to, by its number.
func (asked order) rewriteAll(ctx context.Context, s siblings, do func(step) reply, asJSON bool) (map[int]reply, error) {
	answers := map[int]reply{}
	var printErr error
	settle := func(i int, answer reply) {
		answers[i] = answer
		printErr = cmp.Or(printErr, answer.show(ctx, asJSON))
	}
	refusals := map[int]string{}
	if asked.request.Force && len(s.copies) > 1 && s.replacesAny() {
		for i := 0; i < len(s.copies) && ctx.Err() == nil; i++ {
			maps.Copy(refusals, do(step{Input: i, Look: true}).Refusals)
		}
	}
	broken := links.InOrder(ctx, s.copies, s.states, func(i int) links.Outcome {
		answer := reply{Error: refusals[i], Status: exitUsage}
		if answer.Error == "" {
			answer = do(step{Input: i})
		}
		if !answer.Postponed {
			settle(i, answer)
		}
		return links.Outcome{Needs: answer.Needs, Written: answer.Error == ""}
	})
	for _, i := range slices.Sorted(maps.Keys(broken)) {
		settle(i, newReply(rewrite.Result{}, withdraw(s.copies[i], broken[i], asked.dryRun)))
	}
	return answers, printErr
}

// doApart reports false if no process can be started, as under MPI.
func doApart(work step) (answer reply, ok bool) {
	text, err := json.Marshal(work)
	if err != nil || ranks != nil || os.Setenv(inputVariable, string(text)) != nil {
		return reply{}, false
	}
	var encoded bytes.Buffer
	_, err = supervise(os.Args, &encoded)
	if errors.Is(err, guard.ErrUnavailable) {
		return reply{}, false
	}
	if err == nil {
		err = gob.NewDecoder(&encoded).Decode(&answer)
	}
	if err != nil {
		return newReply(rewrite.Result{}, err), true
	}
	return answer, true
}

// show leaves a signal to be named at the end.
func (r reply) show(ctx context.Context, asJSON bool) error {
	switch {
	case r.Error != "" && ctx.Err() == nil:
		tell("h5gauge: %s", r.Error)
	case r.Error != "":
	case asJSON:
		warn(r.Result.Warnings)
	default:
		defer fmt.Println()
		return showRewrite(r.Result, false)
	}
	return nil
}

func showBatch(batch *rewrite.Batch, asJSON bool) error {
	if asJSON {
		return printed(output.EncodeJSON(os.Stdout, batch))
	}
	return showDocument(view.Rewrites(batch))
}
