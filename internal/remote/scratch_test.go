package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"

	"github.com/h5gauge/h5gauge/internal/remote/remotetest"
)

// scratchOn returns a scratch prefix on a server, and a file that is too large for the buffers of a socket.
func scratchOn(t *testing.T, s *remotetest.Server) (*Scratch, *os.File) {
	serve(t, nil, "")
	scratch, err := NewClient(t.Context(), Access{Endpoint: s.URL}).NewScratch("s3://" + remotetest.Bucket)
	file, fileErr := os.Create(filepath.Join(t.TempDir(), "file"))
	if err := errors.Join(err, fileErr, file.Truncate(32<<20)); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	return scratch, file
}

func TestASignalEndsAnUploadThatTheServerHasStoppedReading(t *testing.T) {
	handler, _ := remotetest.S3(t)
	s := remotetest.New(t, handler)
	scratch, file := scratchOn(t, s)
	ctx, signal := context.WithCancel(t.Context())
	s.Fail(func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		_, _ = io.CopyN(io.Discard, r.Body, 1000)
		time.Sleep(100 * time.Millisecond) // The client then waits in a write.
		signal()
		<-t.Context().Done()
		return true
	})
	if err := scratch.Put(ctx, "a", file); !errors.Is(err, context.Canceled) || scratch.Clean() != nil || len(s.Take()) != 1 {
		t.Errorf("got %v, or a request after the upload", err)
	}
}

func TestVersionsAreDeletedOrReported(t *testing.T) {
	handler, contents := remotetest.S3(t)
	if err := contents.SetVersioningConfiguration(remotetest.Bucket, gofakes3.VersioningConfiguration{Status: gofakes3.VersioningEnabled}); err != nil {
		t.Fatal(err)
	}
	s := remotetest.New(t, handler)
	scratch, file := scratchOn(t, s)
	s.Fail(from(0, 1, refuse(400, "<Error><Code>RequestTimeout</Code></Error>")))
	err := errors.Join(scratch.Put(t.Context(), "a", file), scratch.Clean())
	if asked := s.Take(); err != nil || len(asked) != 3 || !strings.HasPrefix(asked[2].Query, "versionId=") {
		t.Errorf("after a timeout, got %v and %v", asked, err)
	}

	s.Fail(from(0, 1, func(_ int, _ http.ResponseWriter, r *http.Request) bool {
		handler.ServeHTTP(httptest.NewRecorder(), r)
		panic(http.ErrAbortHandler)
	}))
	err = errors.Join(scratch.Put(t.Context(), "b", file), scratch.Clean())
	if !strings.Contains(fmt.Sprint(err), "some of them may remain") {
		t.Errorf("after a lost answer, got %v", err)
	}
}
