package resultfile

import (
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/storage"
)

// The types of the values in a file. Adding one would need a new format.
const (
	text    = "text"
	integer = "int64"
	float   = "float64"
)

// maxNumbersText is far above any real shape or size, and keeps the time to parse one short.
const maxNumbersText = 4096

// storedType returns the type that holds a field in a file, or "" if none does.
func storedType(t reflect.Type) string {
	if t == extentsType || t == pipelineType {
		return text
	}
	switch t.Kind() {
	case reflect.String:
		return text
	case reflect.Float64:
		return float
	case reflect.Bool, reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return integer
	}
	return ""
}

func getText(v reflect.Value) string {
	switch v.Type() {
	case extentsType:
		return units.List(v.Interface().(record.Extents))
	case pipelineType:
		return v.Interface().(storage.Pipeline).String()
	}
	return v.String()
}

func getInteger(v reflect.Value) int64 {
	switch {
	case v.Kind() != reflect.Bool:
		return v.Int()
	case v.Bool():
		return 1
	}
	return 0
}

func setText(v reflect.Value, value string) error {
	switch {
	case v.Kind() == reflect.String:
		v.SetString(value)
	case len(value) > maxNumbersText:
		return errors.New("a shape or a pipeline is too long")
	case value == "":
	case v.Type() == pipelineType:
		return v.Addr().Interface().(*storage.Pipeline).UnmarshalText([]byte(value))
	default:
		extents, err := units.ParseList(value, 0)
		if err != nil {
			return err
		}
		v.Set(reflect.ValueOf(record.Extents(extents)))
	}
	return nil
}

func setInteger(v reflect.Value, value int64) error {
	switch {
	case v.Kind() == reflect.Bool:
		v.SetBool(value != 0)
	case v.OverflowInt(value):
		return fmt.Errorf("%d is not a possible value", value)
	default:
		v.SetInt(value)
	}
	return nil
}

func setFloat(v reflect.Value, value float64) error {
	if math.IsNaN(value) || math.Abs(value) > 1e100 {
		return fmt.Errorf("%v is not a possible value", value)
	}
	v.SetFloat(value)
	return nil
}

// defaults returns count copies of the column's default, as a file would hold them.
func (c Column) defaults(count int) (any, error) {
	switch c.Type {
	case text:
		return slices.Repeat([]string{c.Default}, count), nil
	case float:
		value, err := strconv.ParseFloat(c.Default, 64)
		return slices.Repeat([]float64{value}, count), err
	}
	value, err := strconv.ParseInt(c.Default, 10, 64)
	return slices.Repeat([]int64{value}, count), err
}
