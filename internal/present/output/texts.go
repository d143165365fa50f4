package output

import (
	"bytes"
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

// A copier makes a deep copy of a value, with changes. It shares unexported fields, lists of integers, and
// observations, which are most of a large record and hold no user's text.
type copier struct {
	// text is given each string with the name of its field, and returns what the copy gets.
	text func(field, text string) string
	// noNull makes nil slices and maps empty, so that JSON has [] and {} for them. Lists of integers, such as
	// the chunk of contiguous storage, and fields with the tag empty:"null" stay nil.
	noNull bool
}

// copy returns the copy of v, which is in the given field, or in a list or map there.
func (c copier) copy(field reflect.StructField, v reflect.Value) reflect.Value {
	out := reflect.New(v.Type()).Elem()
	out.Set(v)
	if v.IsZero() && (!c.noNull || field.Tag.Get("empty") == "null") {
		return out
	}
	switch v.Kind() {
	case reflect.String:
		out.SetString(c.text(field.Name, v.String()))
	case reflect.Interface:
		if !v.IsNil() {
			out.Set(c.copy(field, v.Elem()))
		}
	case reflect.Pointer:
		if !v.IsNil() {
			out.Set(c.copy(field, v.Elem()).Addr())
		}
	case reflect.Struct:
		for field, value := range out.Fields() {
			if field.IsExported() {
				value.Set(c.copy(field, value))
			}
		}
	case reflect.Slice:
		if v.Type().Elem().Kind() <= reflect.Uint64 || v.Type() == reflect.TypeFor[[]record.Observation]() {
			break
		}
		out.Set(reflect.MakeSlice(v.Type(), v.Len(), v.Len()))
		for i := range v.Len() {
			out.Index(i).Set(c.copy(field, v.Index(i)))
		}
	case reflect.Map:
		out.Set(reflect.MakeMap(v.Type()))
		for key, value := range v.Seq2() {
			out.SetMapIndex(c.copy(field, key), c.copy(field, value))
		}
	}
	return out
}

// sentenceFields are the endings of the names of the record's fields that hold our own sentences.
var sentenceFields = []string{"Note", "Notes", "Warnings", "Text", "Reason"}

// proseOf collects the user's texts that have a backtick, so that those are not shown as code. Every text
// of a record counts as the user's, except its sentences.
func proseOf(rec *record.Record) (prose doc.Prose) {
	collect := func(field, text string) string {
		ours := func(suffix string) bool { return strings.HasSuffix(field, suffix) }
		if strings.Contains(text, "`") && !slices.ContainsFunc(sentenceFields, ours) {
			prose.UserTexts = append(prose.UserTexts, text)
		}
		return text
	}
	copier{text: collect}.copy(reflect.StructField{}, reflect.ValueOf(rec))
	slices.Sort(prose.UserTexts)
	prose.UserTexts = slices.Compact(prose.UserTexts)
	return prose
}

// The JSON encoder would turn a byte that is not UTF-8 into U+FFFD. So markBytes gives it a NUL and two hex
// digits in place of the byte, and markedByte finds those in its output. It also matches an escaped backslash,
// so that a text which spells out \u0000 is left alone.
var markedByte = regexp.MustCompile(`\\\\|\\u0000[0-9a-f]{2}`)

func markBytes(_, text string) string {
	text = strings.ReplaceAll(text, "\x00", "\x0000")
	return quote.EscapeInvalid(text, func(b byte) string { return fmt.Sprintf("\x00%02x", b) })
}

// marshal returns a value as JSON, in which a byte that is not UTF-8 is a lone surrogate, \udcNN, as Python
// writes the names of files. See copier for noNull.
func marshal(value any, noNull bool) ([]byte, error) {
	marked := copier{markBytes, noNull}.copy(reflect.StructField{}, reflect.ValueOf(&value))
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(marked.Interface())
	if !bytes.Contains(encoded.Bytes(), []byte(`\u0000`)) {
		return encoded.Bytes(), err
	}
	return markedByte.ReplaceAllFunc(encoded.Bytes(), func(found []byte) []byte {
		digits, isByte := bytes.CutPrefix(found, []byte(`\u0000`))
		switch {
		case !isByte:
			return found
		case string(digits) == "00":
			return []byte(`\u0000`)
		}
		return append([]byte(`\udc`), digits...)
	}), err
}
