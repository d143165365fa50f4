package trace

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

// A Call is an operation with its time. Its Field has only a name.
type Call struct {
	plan.Op
	Start, Duration time.Duration
}

// opNames are a script's words for the kinds of operation.
var opNames = []string{
	plan.Read: "read", plan.Write: "write", plan.Extend: "extend", plan.Flush: "flush",
	plan.ReopenDataset: "reopen-dataset", plan.ReopenFile: "reopen-file",
}

// pieceBytes is about the length of the pieces in which a script is saved. They are kept short and even, since a result
// file pads all texts of a column to the longest.
const pieceBytes = 2 * units.KiB

// A scriptWriter builds the Script of a record.Sequence: one line for each call, and one more for each further box.
type scriptWriter struct {
	pieces []string
	piece  []byte
	field  string // the field that the last read took
}

func (w *scriptWriter) line(format string, args ...any) {
	w.piece = append(fmt.Appendf(w.piece, format, args...), '\n')
	if len(w.piece) >= pieceBytes {
		w.pieces = append(w.pieces, string(w.piece))
		w.piece = w.piece[:0]
	}
}

func (w *scriptWriter) add(c Call) {
	if c.Kind == plan.Read && fieldName(c.Field) != w.field {
		w.field = fieldName(c.Field)
		w.line("field %q", w.field)
	}
	opening := fmt.Sprintf("%s %d %d", opNames[c.Kind], c.Start, c.Duration)
	if len(c.Boxes) == 0 {
		w.line("%s", strings.TrimSpace(opening+" "+units.List(c.Shape)))
	}
	for _, box := range c.Boxes {
		words := []string{opening, units.List(box.Start), units.List(box.Count)}
		if slices.Max(box.Stride) > 1 || slices.Max(box.Block) > 1 {
			words = append(words, units.List(box.Stride), units.List(box.Block))
		}
		w.line("%s", strings.Join(words, " "))
		opening = "and"
	}
}

func (w *scriptWriter) finish() []string {
	if len(w.piece) == 0 {
		return w.pieces
	}
	return append(w.pieces, string(w.piece))
}

func fieldName(field *storage.Field) string {
	if field == nil {
		return ""
	}
	return field.Name
}

// Calls parses a sequence's script. It is an error if a box lies outside the dataset.
func Calls(d *record.TracedDataset, s *record.Sequence) ([]Call, error) {
	r := scriptReader{dataset: d.Dataset(), ones: slices.Repeat([]int64{1}, len(d.Shape))}
	for _, piece := range s.Script {
		for line := range strings.Lines(piece) {
			if err := r.read(strings.TrimSpace(line)); err != nil {
				return nil, fmt.Errorf("the calls on %s are damaged at %.60q: %w", d.Name, line, err)
			}
		}
	}
	return r.calls, nil
}

type scriptReader struct {
	dataset storage.Dataset
	ones    []int64
	field   *storage.Field
	calls   []Call
}

var errMalformed = errors.New("that line does not describe a call")

// read parses one line of a script.
func (r *scriptReader) read(line string) error {
	verb, rest, _ := strings.Cut(line, " ")
	if verb == "field" {
		name, err := strconv.Unquote(rest)
		r.field = nil
		if name != "" {
			r.field = &storage.Field{Name: name}
		}
		return err
	}
	lists, err := parseLists(rest)
	if err != nil {
		return err
	}
	if verb != "and" {
		kind := slices.Index(opNames, verb)
		if kind < 0 || len(lists) < 2 {
			return errMalformed
		}
		call := Call{Start: time.Duration(lists[0][0]), Duration: time.Duration(lists[1][0])}
		call.Kind = plan.Kind(kind)
		r.calls = append(r.calls, call)
		lists = lists[2:]
	}
	if len(r.calls) == 0 {
		return errMalformed
	}
	return r.complete(&r.calls[len(r.calls)-1], lists)
}

// complete gives a call the rest of its line: a new shape, one more box, or nothing.
func (r *scriptReader) complete(call *Call, lists [][]int64) error {
	switch {
	case call.Kind == plan.Extend && len(lists) == 1:
		call.Shape = lists[0]
		return nil
	case !call.Kind.Transfers() && call.Kind != plan.Extend && len(lists) == 0:
		return nil
	case len(lists) == 2:
		lists = append(lists, r.ones, r.ones)
	}
	if !call.Kind.Transfers() || len(lists) != 4 {
		return errMalformed
	}
	if call.Kind == plan.Read {
		call.Field = r.field
	}
	box := storage.Selection{Start: lists[0], Count: lists[1], Stride: lists[2], Block: lists[3]}
	call.Boxes = append(call.Boxes, box)
	if slices.Contains(box.Count, 0) {
		return errMalformed
	}
	return r.dataset.CheckSlab(&box, int(box.Elements()*r.dataset.Type.Size))
}

// parseLists reads words of numbers with commas between them.
func parseLists(text string) (lists [][]int64, err error) {
	for word := range strings.FieldsSeq(text) {
		list := make([]int64, 0, strings.Count(word, ",")+1)
		for digits := range strings.SplitSeq(word, ",") {
			value, err := strconv.ParseInt(digits, 10, 64)
			if err != nil || value < 0 {
				return nil, errMalformed
			}
			list = append(list, value)
		}
		lists = append(lists, list)
	}
	return lists, nil
}

// Operations returns the operations of a traced sequence, for replay on d, which has the traced shape. It leaves out
// the flushes and extensions that cannot apply. A read of a field that d lacks takes the whole element.
func Operations(traced *record.TracedDataset, s *record.Sequence, d storage.Dataset) ([]plan.Op, error) {
	calls, err := Calls(traced, s)
	if err != nil {
		return nil, err
	}
	writes := slices.ContainsFunc(calls, func(c Call) bool { return c.Kind == plan.Write })
	ops := make([]plan.Op, 0, len(calls))
	for _, call := range calls {
		if call.Kind == plan.Flush && !writes || call.Kind == plan.Extend && (!writes || !d.Extendable) {
			continue
		}
		if call.Field != nil {
			i := slices.IndexFunc(d.Fields, func(f storage.Field) bool { return f.Name == call.Field.Name })
			call.Field = nil
			if i >= 0 {
				call.Field = &d.Fields[i]
			}
		}
		ops = append(ops, call.Op)
	}
	return ops, nil
}
