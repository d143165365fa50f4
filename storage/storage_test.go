package storage_test

import (
	"testing"

	"github.com/h5gauge/h5gauge/storage"
)

func TestParseType(t *testing.T) {
	for text, want := range map[string]string{
		"float32": "float32", " F4 ": "float32", "<f8": "float64", "double": "float64", ">i2": ">i2", "|u1": "uint8", ">u1": "uint8",
		"i8": "int64", "Int8": "int8", "np.float16": "float16", "V12": "V12", "float": "", "f1": "", "int12": "", "i3": "", "S10": "",
	} {
		if got, err := storage.ParseType(text); (err != nil) != (want == "") || err == nil && got.String() != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}

func TestParseFilters(t *testing.T) {
	for text, want := range map[string]string{
		"shuffle,gzip:4": "shuffle,gzip:4", "Shuffle + DEFLATE = 9": "shuffle,gzip:9", "gzip": "gzip:4", "32015:3 fletcher32": "zstd:3,fletcher32",
		"40000:1:2": "40000:1:2", "None": "none", "gzip:10": "", "gzip,4": "", "shuffle:2": "", "rar": "", "": "",
	} {
		if got, err := storage.ParseFilters(text); (err != nil) != (want == "") || err == nil && storage.FormatFilters(got) != want {
			t.Errorf("%q gives %v, %v", text, got, err)
		}
	}
}
