package isolate

import (
	"context"
	"os"
	"strings"
	"syscall"
	"testing"
)

// identify does some deeds in a child, and returns that child's process.
var identify = Define("identify", func(ctx context.Context, deeds []string, _ Progress) (int, error) {
	for _, deed := range deeds {
		if deed == "signalled" {
			_ = syscall.Kill(os.Getpid(), syscall.SIGTERM)
			<-ctx.Done()
		}
		do(deed)
	}
	return os.Getpid(), nil
})

func TestAChildServesManyCallsUntilItMustBeReplaced(t *testing.T) {
	t.Setenv(patienceVariable, "50ms")
	var child Child
	call := func(deeds string) (int, error) {
		return identify.CallIn(t.Context(), &child, strings.Fields(deeds), nil)
	}
	for deeds, want := range map[string]string{
		"enter abort": "libhdf5 crashed on it", "enter sleep": "did not answer", "signalled": "",
	} {
		first, _ := call("enter leave")
		second, err := call("")
		if err != nil || first != second || first == os.Getpid() {
			t.Fatalf("two calls ran in %d and %d: %v", first, second, err)
		}
		if _, err := call(deeds); (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", deeds, err, want)
		}
		if next, err := call(""); err != nil || next == first {
			t.Errorf("after %s in %d, a call ran in %d: %v", deeds, first, next, err)
		}
	}
	last, _ := call("")
	if err := child.Close(); err != nil || syscall.Kill(last, 0) == nil {
		t.Errorf("closing gives %v, or leaves the process", err)
	}
}

// relay calls identify from within a call.
var relay = Define("relay", func(ctx context.Context, deeds []string, _ Progress) (int, error) {
	return identify.Call(ctx, deeds, nil)
})

func TestNestedCallsRunHereIfNoChildCanStart(t *testing.T) {
	var limit syscall.Rlimit
	if err := syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit); err != nil {
		t.Fatal(err)
	}
	if err := syscall.Setrlimit(syscall.RLIMIT_NOFILE, &syscall.Rlimit{Max: limit.Max}); err != nil {
		t.Fatal(err)
	}
	defer syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit) //nolint:errcheck // it was the limit before
	if process, err := relay.Call(t.Context(), nil, nil); err != nil || process != os.Getpid() {
		t.Errorf("Call ran in %d, and this is %d: %v", process, os.Getpid(), err)
	}
	if process, err := relay.CallIn(t.Context(), new(Child), nil, nil); err != nil || process != os.Getpid() {
		t.Errorf("CallIn ran in %d, and this is %d: %v", process, os.Getpid(), err)
	}
}
