// Package remotetest has a server on loopback for tests and benchmarks. It logs requests, and delays and fails on demand.
package remotetest

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"
	"time"

	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
)

// A Request is one that the server has begun to answer.
type Request struct {
	Method, Path, Query string
	Header              http.Header
	Bytes               int64 // of an object, as the answer's header announced them
}

// A Fault may answer the request with the given number, from 0, in the server's place. It reports whether it did.
type Fault func(number int, w http.ResponseWriter, r *http.Request) bool

// A Server passes requests on to a handler.
type Server struct {
	*httptest.Server
	handler http.Handler

	mutex          sync.Mutex
	log            []*Request
	fault          Fault
	latency        time.Duration
	bytesPerSecond float64
}

// New starts a server that ends with the test.
func New(t testing.TB, handler http.Handler) *Server {
	s := &Server{handler: handler}
	s.Server = httptest.NewServer(http.HandlerFunc(s.serve))
	t.Cleanup(s.Close)
	return s
}

// Files serves a folder, with ranges and with ETags that follow each file's size and time.
func Files(dir string) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		name := filepath.Join(dir, filepath.Clean("/"+r.URL.Path))
		if info, err := os.Stat(name); err == nil {
			w.Header().Set("ETag", `"`+strconv.FormatInt(info.ModTime().UnixNano()^info.Size(), 16)+`"`)
			w.Header().Set("Content-Type", "application/octet-stream")
		}
		http.ServeFile(w, r, name)
	})
}

// Bucket is the name of the one bucket that S3 has.
const Bucket = "bucket"

// S3 returns an S3 server in memory, which checks no signature, and its contents.
func S3(t testing.TB) (http.Handler, *s3mem.Backend) {
	contents := s3mem.New()
	if err := contents.CreateBucket(Bucket); err != nil {
		t.Fatal(err)
	}
	return gofakes3.New(contents).Server(), contents
}

// Environment returns variables under which no client of AWS uses the machine's own credentials or leaves loopback.
func Environment(endpoint string) []string {
	return []string{
		"AWS_ACCESS_KEY_ID=" + KeyID, "AWS_SECRET_ACCESS_KEY=" + Secret, "AWS_SESSION_TOKEN=", "AWS_PROFILE=",
		"AWS_REGION=us-east-1", "AWS_ENDPOINT_URL=" + endpoint, "AWS_ENDPOINT_URL_S3=", "AWS_EC2_METADATA_DISABLED=true",
		"AWS_CONFIG_FILE=/dev/null", "AWS_SHARED_CREDENTIALS_FILE=/dev/null",
	}
}

// The dummy credentials of Environment.
const (
	KeyID  = "dummykeyid"
	Secret = "dummysecret"
)

// Fail replaces the server's fault, which may be nil, and empties its log.
func (s *Server) Fail(fault Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.fault = fault
	s.log = nil
}

// Slow makes each answer wait, and then come at a rate. A rate of 0 has no limit.
func (s *Server) Slow(latency time.Duration, bytesPerSecond float64) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.latency = latency
	s.bytesPerSecond = bytesPerSecond
}

// Take returns the log, and empties it.
func (s *Server) Take() (log []Request) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, r := range s.log {
		log = append(log, *r)
	}
	s.log = nil
	return log
}

// TakeTotals is Take for the number of requests and the bytes of objects that were sent.
func (s *Server) TakeTotals() (requests, bytes int64) {
	for _, r := range s.Take() {
		requests++
		bytes += r.Bytes
	}
	return requests, bytes
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	entry := &Request{Method: r.Method, Path: r.URL.Path, Query: r.URL.RawQuery, Header: r.Header.Clone()}
	s.mutex.Lock()
	number, fault, latency := len(s.log), s.fault, s.latency
	logged := &answer{ResponseWriter: w, server: s, entry: entry, bytesPerSecond: s.bytesPerSecond}
	s.log = append(s.log, entry)
	s.mutex.Unlock()
	time.Sleep(latency)
	if fault == nil || !fault(number, w, r) {
		s.handler.ServeHTTP(logged, r)
	}
}

// An answer logs its size before the client can see it, and keeps to a rate.
type answer struct {
	http.ResponseWriter
	server         *Server
	entry          *Request
	bytesPerSecond float64
	began          time.Time
	sent           int
}

func (a *answer) WriteHeader(status int) {
	if !a.began.IsZero() { // gofakes3 tries to report that a client has left.
		return
	}
	a.began = time.Now()
	if a.entry.Method == http.MethodGet && slices.Contains([]int{http.StatusOK, http.StatusPartialContent}, status) {
		a.server.mutex.Lock()
		a.entry.Bytes, _ = strconv.ParseInt(a.Header().Get("Content-Length"), 10, 64)
		a.server.mutex.Unlock()
	}
	a.ResponseWriter.WriteHeader(status)
}

func (a *answer) Write(p []byte) (int, error) {
	if a.began.IsZero() {
		a.WriteHeader(http.StatusOK)
	}
	a.sent += len(p)
	if a.bytesPerSecond > 0 {
		due := time.Duration(float64(a.sent) / a.bytesPerSecond * float64(time.Second))
		if early := due - time.Since(a.began); early > time.Millisecond {
			time.Sleep(early)
		}
	}
	return a.ResponseWriter.Write(p)
}
