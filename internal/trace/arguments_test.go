package trace

import (
	"strings"
	"testing"

	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote"
)

func TestOnlyArgumentsThatNameFilesAreSaved(t *testing.T) {
	dir := inFolderWith(t, "in.h5", "sub/", "sub/other.h5")
	for command, want := range map[string]string{
		"prog in.h5 secret sub":             "prog in.h5 ARG sub",
		"prog --in=in.h5 --key=secret -v":   "prog --in=in.h5 ARG ARG",
		"prog secret/../in.h5 ''":           "prog ARG ARG",
		"env -C sub prog other.h5 in.h5":    "env -C sub prog other.h5 ARG",
		"prog 'a quote that is not closed ": "ARG",
	} {
		trace := &record.Trace{Program: command, Folder: dir}
		rec := &record.Record{Section: trace, CommandLine: "h5gauge trace -- " + command, Arguments: record.AllArguments}
		whole, saved := LeaveOutArguments(rec)
		expect(t, strings.TrimSpace(command), whole)
		expect(t, want+" "+want+" h5gauge trace -- "+want, saved, trace.Program, rec.CommandLine)
		expect(t, "files true", rec.Arguments, LacksArguments(trace))
	}
}

func TestAFileThatTheProgramRemovedKeepsItsName(t *testing.T) {
	for keep, want := range map[bool]string{false: "prog gone.h5 ARG files", true: "prog gone.h5 secret all"} {
		trace := &record.Trace{Folder: t.TempDir()}
		rec := &record.Record{Section: trace}
		watch := Watch{Program: []string{"prog", "gone.h5", "secret"}, KeepArguments: keep}
		watch.recordProgram(rec, []bool{false, true, false})
		expect(t, want, trace.Program, rec.Arguments)
	}
}

func TestURLsLoseTheirCredentials(t *testing.T) {
	for text, want := range map[string]string{
		"https://me:secret@host/a.h5":         "https://ARG@host/a.h5",
		"<File s3://bucket/a.h5?sig=x&key=y>": "<File s3://bucket/a.h5?ARG>",
		"/data/me@work/what?.h5":              "/data/me@work/what?.h5",
	} {
		expect(t, want, remote.Redact(text))
	}
}
