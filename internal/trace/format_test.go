package trace

import (
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/plan"
	"github.com/h5gauge/h5gauge/storage"
)

const formatHeader = "../native/preload/src/format.h"

var cStructs = map[string]any{
	"usage": usage{}, "tally": tally{}, "header": header{}, "entry_header": entryHeader{}, "tick_block": tickBlock{},
	"late_name": lateName{}, "file": fileCounts{}, "type": elementType{}, "stream": streamCounts{},
}

func cConstants() map[string]int64 {
	constants := map[string]int64{
		"MAX_RANK": storage.MaxRank, "MAX_SWAPS": maxSwaps, "TICKS": tickCount, "BLOCK_TICKS": blockTicks,
		"MAX_EVENTS_BYTES": maxEventsBytes, "MAX_STREAM_BOXES": maxStreamBoxes, "ERROR_TOTAL_REACHED": errorTotalReached,
		"ENTRY_FILE": entryFile, "ENTRY_STREAM": entryStream, "ENTRY_NAME": entryName, "ENTRY_TICKS": entryTicks,
		"EVENT_FIELD": eventField, "CALL_KINDS": int64(len(callKinds)), "CALL_CHUNK_WRITE + 1": transferKinds,
		"FROM_H5PY": fromH5py, "FROM_PYTABLES": fromPyTables, "FROM_RHDF5": fromRhdf5, "LOADED_NETCDF4": loadedNetCDF4,
		"LOADED_PANDAS": loadedPandas, "LOADED_HDF5_FORTRAN": loadedHDF5Fortran,
		"LOADED_NETCDF_FORTRAN": loadedNetCDFFortran, "LOADED_INTERPRETER": loadedInterpreter,
	}
	calls := map[string]string{
		"reads": "READ", "writes": "WRITE", "raw chunk reads": "CHUNK_READ", "raw chunk writes": "CHUNK_WRITE",
		record.FileOpens: "FILE_OPEN", record.FileCloses: "FILE_CLOSE", record.DatasetOpens: "DATASET_OPEN",
		record.DatasetCloses: "DATASET_CLOSE", record.OtherOpens: "OTHER_OPEN", record.AttributeReads: "ATTRIBUTE_READ",
		"attribute writes": "ATTRIBUTE_WRITE", "flushes": "FLUSH", "extensions": "EXTEND", record.Selections: "SELECT",
		record.Listings: "LISTING", "failed calls": "FAILED",
	}
	for number, kind := range callKinds {
		constants["CALL_"+calls[kind]] = int64(number)
	}
	events := map[plan.Kind]string{
		plan.Read: "READ", plan.Write: "WRITE", plan.Extend: "EXTEND", plan.Flush: "FLUSH",
		plan.ReopenDataset: "REOPEN_DATASET", plan.ReopenFile: "REOPEN_FILE",
	}
	for number, kind := range eventKinds {
		constants["EVENT_"+events[kind]] = number
	}
	return constants
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// addFields adds the offset and the size of each field of a Go type, as expressions on the C struct. It returns the
// type's size as encoding/binary reads it, which is without padding.
func addFields(facts map[string]int64, cType, path string, goType reflect.Type, offset int64) (size int64) {
	switch goType.Kind() {
	case reflect.Struct:
		for field := range goType.Fields() {
			name := strings.ToLower(wordStart.ReplaceAllString(field.Name, "${1}_$2"))
			size += addFields(facts, cType, strings.TrimPrefix(path+"."+name, "."), field.Type, offset+size)
		}
	case reflect.Array:
		size = int64(goType.Len()) * addFields(facts, cType, path+"[0]", goType.Elem(), offset)
	default:
		size = int64(goType.Size())
	}
	if path != "" {
		facts[fmt.Sprintf("offsetof(%s, %s)", cType, path)] = offset
		facts[fmt.Sprintf("sizeof ((%s *)0)->%s", cType, path)] = size
	}
	return size
}

func TestTheLogHasOneLayoutInCAndInGo(t *testing.T) {
	facts := cConstants()
	for name, value := range cStructs {
		facts["sizeof(struct "+name+")"] = addFields(facts, "struct "+name, "", reflect.TypeOf(value), 0)
	}
	text, err := os.ReadFile(formatHeader)
	must(t, err)
	program := "#include <stddef.h>\n#include <stdint.h>\n" + string(text)
	for expression, value := range facts {
		program += fmt.Sprintf("_Static_assert(%s == %d, \"Go has %[2]d for %[1]s\");\n", expression, value)
	}
	compiler := exec.Command("cc", "-std=gnu11", "-fsyntax-only", "-x", "c", "-")
	compiler.Stdin = strings.NewReader(program)
	if output, err := compiler.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, output)
	}

	code := regexp.MustCompile(`(?s)/\*.*?\*/`).ReplaceAllString(string(text), "")
	for _, match := range regexp.MustCompile(`struct (\w+) \{`).FindAllStringSubmatch(code, -1) {
		if cStructs[match[1]] == nil {
			t.Errorf("struct %s has no counterpart in Go", match[1])
		}
	}
	for _, name := range regexp.MustCompile(`\b[A-Z_]{3,}\b`).FindAllString(code, -1) {
		if _, known := facts[name]; !known && name != "MAX_COUNTS_BYTES" { // only the writer needs that one
			t.Errorf("%s has no counterpart in Go", name)
		}
	}
}
