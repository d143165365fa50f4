package app

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/h5gauge/h5gauge/internal/advice/apply"
	"github.com/h5gauge/h5gauge/internal/advice/source"
	"github.com/h5gauge/h5gauge/internal/isolate"
	"github.com/h5gauge/h5gauge/internal/rewrite"
	"github.com/h5gauge/h5gauge/internal/rewrite/join"
)

// singleOrder returns the order for a request that has one output.
func (r *Rechunk) singleOrder(order rewriteOrder) rewriteOrder {
	if r.List != "" && r.List != "-" {
		order.Request.Keep = append(order.Request.Keep, r.List)
	}
	if r.Join.Axis == "" {
		return order.forOperand(r.Inputs[0], r.Output)
	}
	order.Join = r.Join
	order.Request.Out = r.Output
	for _, operand := range r.Inputs {
		in, dataset := source.Split(operand)
		order.Joined = append(order.Joined, in)
		if dataset != "" && !slices.Contains(order.Spec.Datasets, dataset) {
			order.Spec.Datasets = append(order.Spec.Datasets, dataset)
		}
	}
	return order
}

// joinHere joins the order's inputs, which must happen in a supervised process.
func (o rewriteOrder) joinHere(ctx context.Context, progress isolate.Progress) (rewriteReply, error) {
	const surveyShare = 0.2 // of the progress bar
	if isFolder(o.Request.Out) {
		return rewriteReply{}, fmt.Errorf("%s is a folder, and a join writes one file; give its name", o.Request.Out)
	}
	began := time.Now()
	joined, err := join.Prepare(ctx, o.Request, join.Plan{
		Inputs: o.Joined, Options: o.Join, Leaders: o.Spec.Leaders,
		Progress: func(done float64, doing string) { progress(surveyShare*done, doing) },
	})
	if err != nil {
		return rewriteReply{}, err
	}
	defer joined.Close()
	preparing := time.Since(began)
	o.Request = joined.Request
	reply, err := o.performHere(ctx, func(done float64, doing string) { progress(surveyShare+(1-surveyShare)*done, doing) })
	reply.Result.Seconds += preparing.Seconds()
	return reply, err
}

// CheckOutputGiven refuses a join whose output exists and is named like its last two inputs, but for the numbers. That is
// what `days/*.nc` gives when the output is forgotten, and --force would then replace the last day.
func CheckOutputGiven(inputs []string, output string) error {
	if len(inputs) < 2 || !exists(output) {
		return nil
	}
	for _, input := range inputs[len(inputs)-2:] {
		if numbers.ReplaceAllString(input, "0") != numbers.ReplaceAllString(output, "0") {
			return nil
		}
	}
	return fmt.Errorf("%s comes last and so is the output, but it looks like an input; add the output's name, "+
		"or delete that file if it is to be replaced", output)
}

var numbers = regexp.MustCompile(`[0-9]+`)

func exists(name string) bool {
	_, err := os.Lstat(name)
	return err == nil
}

// specs returns what the order changes. A join needs to change nothing.
func (o *rewriteOrder) specs() ([]apply.Spec, error) {
	switch {
	case o.Advice != nil:
		specs, warnings, err := apply.AllAdvised(o.Advice, o.Request.StructureName(), o.Spec.Datasets)
		o.Request.Warnings = append(o.Request.Warnings, warnings...)
		return specs, err
	case o.Joined != nil && o.Spec.Chunk.String() == "" && !o.Spec.Refilter && o.Spec.Metadata != rewrite.First:
		return nil, nil
	}
	return []apply.Spec{o.Spec}, nil
}

// ReadNames returns the names in a file, or in standard input for "-", one on a line. It ignores a byte-order mark,
// carriage returns, blank lines, and spaces around a name unless a file has them. It stops after one more than limit,
// unless that is 0.
func ReadNames(filename string, limit int) ([]string, error) {
	if filename == "-" {
		return readNames(os.Stdin, limit)
	}
	file, err := os.Open(filename)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close() //nolint:errcheck // read-only
	return readNames(file, limit)
}

func readNames(list io.Reader, limit int) (names []string, err error) {
	lines := bufio.NewScanner(transform.NewReader(list, unicode.BOMOverride(transform.Nop)))
	for number := 1; lines.Scan() && (limit == 0 || len(names) <= limit); number++ {
		name := lines.Text()
		if strings.ContainsRune(name, 0) {
			return nil, fmt.Errorf("line %d is not text; give one name on a line", number)
		}
		if trimmed := strings.TrimSpace(name); trimmed != name && !exists(name) {
			name = trimmed
		}
		if name != "" {
			names = append(names, name)
		}
	}
	if errors.Is(lines.Err(), bufio.ErrTooLong) {
		return nil, errors.New("a line is too long to be a name; give one name on a line")
	}
	return names, lines.Err()
}
