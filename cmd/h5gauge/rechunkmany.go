package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/base/guard"
	"github.com/h5gauge/h5gauge/internal/engine/publish"
	"github.com/h5gauge/h5gauge/internal/present/output"
	"github.com/h5gauge/h5gauge/internal/present/view"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

// inputVariable has this program rewrite only the input of that number, and print a reply. So a
// file on which libhdf5 crashes does not stop the rest.
const inputVariable = "H5GAUGE_ONLY_INPUT"

// A reply is what became of one of several inputs.
type reply struct {
	Result rewrite.Result
	Error  string
	Status int
}

func newReply(result rewrite.Result, err error) reply {
	if err != nil {
		return reply{Error: err.Error(), Status: exitStatus(err)}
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
	asked.request.Keep = append(asked.request.Keep, files...)
	asked.request.Siblings = outputs
	rewriteHere := func(i int) reply { return newReply(asked.carryOut(ctx, operands[i], outputs[i])) }
	if i, err := strconv.Atoi(os.Getenv(inputVariable)); err == nil {
		return gob.NewEncoder(os.Stdout).Encode(rewriteHere(i))
	}

	remove, err := makeFolder(folder)
	if err != nil {
		return err
	}
	defer remove()
	began := time.Now()
	batch := rewrite.NewBatch(asked.dryRun)
	var worst reply
	var printErr error
	for i := 0; i < len(files) && ctx.Err() == nil; i++ {
		answer, ok := rewriteApart(i)
		if !ok {
			answer = rewriteHere(i)
		}
		worst.Status = max(worst.Status, answer.Status)
		batch.Add(files[i], outputs[i], answer.Result, answer.Error)
		printErr = cmp.Or(printErr, answer.show(ctx, o.Bool("json")))
	}
	batch.Finish(time.Since(began))
	printErr = cmp.Or(printErr, showBatch(batch, o.Bool("json")))
	failed := fmt.Errorf("%d of %d files failed", batch.Failed, len(files))
	switch worst.Status {
	case 0:
		return printErr
	case exitUsage:
		return failed
	}
	return failure{failed}
}

// rewriteApart reports false if no process can be started, as under MPI.
func rewriteApart(i int) (answer reply, ok bool) {
	if ranks != nil || os.Setenv(inputVariable, strconv.Itoa(i)) != nil {
		return reply{}, false
	}
	var encoded bytes.Buffer
	_, err := supervise(os.Args, &encoded)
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
