package remote

import (
	"strings"
	"testing"
)

func TestOperandsAreSplitAndNamedWithoutSecrets(t *testing.T) {
	for operand, want := range map[string][2]string{
		"s3://b/data.h5":                                  {"s3://b/data.h5", ""},
		"S3://b/data.h5:/g/d":                             {"S3://b/data.h5", "/g/d"},
		"s3://b/what?.h5:tas":                             {"s3://b/what?.h5", "tas"},
		"s3://b/2020-01-01T06:00:00.nc":                   {"s3://b/2020-01-01T06:00:00.nc", ""},
		"s3://b/2020-01-01T06:00:00.nc:tas":               {"s3://b/2020-01-01T06:00:00.nc", "tas"},
		"s3://b/odd:name.h5:":                             {"s3://b/odd:name.h5", ""},
		"http://127.0.0.1:9100/a.nc":                      {"http://127.0.0.1:9100/a.nc", ""},
		"http://127.0.0.1:9100/a@b.nc:_x":                 {"http://127.0.0.1:9100/a@b.nc", "_x"},
		"https://me:pass@h/b.nc:tas":                      {"https://ARG@h/b.nc", "tas"},
		"https://h/c.nc?se=2030-01-01T00:00:00Z&sig=abc":  {"https://h/c.nc?ARG", ""},
		"https://h/d.nc?X-Amz-Signature=abc:tas":          {"https://h/d.nc?ARG", "tas"},
		"https://h/e.nc?sig=abc&se=2030-01-01T00:00:00Z":  {"https://h/e.nc?ARG", ""},
		"https://h/f.nc?name=UTF-8''f.nc&sig=abc":         {"https://h/f.nc?ARG", ""},
		"http://[::1]:9000/g.nc?u=a@b&sig=abc":            {"http://[::1]:9000/g.nc?ARG", ""},
		"https://h?u=a@b&sig=abc":                         {"https://ARG@?ARG", ""},
		"s3://AKIAEXAMPLE:wJalr/K7MDENG@bucket/secret.h5": {"s3://ARG@bucket/secret.h5", ""},
	} {
		name, dataset := Split(operand)
		if [2]string{name, dataset} != want {
			t.Errorf("%s is %q and %q, want %q", operand, name, dataset, want)
		}
		if text := Redact("cannot open '" + operand + "': no"); strings.Contains(text, "abc") || !strings.HasSuffix(text, "': no") {
			t.Errorf("%s is shown as %q", operand, text)
		}
		if again, dataset := Split(name + ":other"); again != name || dataset != "other" {
			t.Errorf("%s:other is %q and %q", name, again, dataset)
		}
	}
}

func TestURLsThatDifferOnlyInTheirQueriesGetDifferentNames(t *testing.T) {
	names := map[string]bool{}
	for _, operand := range []string{"https://h/get?id=1", "https://h/get?id=2", "https://h/get", "https://h/get?id=1"} {
		name, _ := Split(operand)
		names[name] = true
	}
	if len(names) != 3 || !names["https://h/get?ARG2"] {
		t.Errorf("got %v", names)
	}
}
