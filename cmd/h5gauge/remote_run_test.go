package main

import (
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	"github.com/johannesboyne/gofakes3"

	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/record"
	"github.com/h5gauge/h5gauge/internal/remote/remotetest"
)

// withBucket returns an S3 server with one object of the user's, the start of a command that measures it, and a check
// that the bucket is as it was.
func (w workplace) withBucket() (s *remotetest.Server, run string, requireClean func()) {
	handler, contents := remotetest.S3(w)
	s = remotetest.New(w, handler)
	_, err := contents.PutObject(remotetest.Bucket, "scratch/mine", nil, strings.NewReader("mine"), 4, nil)
	w.must(err)
	run = "exec env " + strings.Join(remotetest.Environment(s.URL), " ") + " h5gauge run --dir s3://bucket/scratch --shape 2M --read 512K "
	return s, run, func() {
		w.Helper()
		list, err := contents.ListBucket(remotetest.Bucket, nil, gofakes3.ListBucketPage{})
		w.must(err)
		if len(list.Contents) != 1 || list.Contents[0].Key != "scratch/mine" {
			w.Errorf("the bucket has %d objects, want only the user's", len(list.Contents))
		}
		w.requireNoScratch()
	}
}

func TestRunOnObjectStorageUsesWhatItAnnounces(t *testing.T) {
	w := newWorkplace(t)
	s, run, requireClean := w.withBucket()
	o := w.run(0, run+"--depth 4 --chunk none --chunk 256K --out r.h5 --out r.json --out r.html --out r.cubex --out r.csv").
		says("HDF5 reads at", "GET, 4 at a time", "HDF5, ros3", "--latency").fitsTheTerminal()
	requests, bytes := s.TakeTotals()
	o.says("about "+units.Plural(requests, "request"), "downloads "+units.Bytes(bytes))
	requireClean()
	w.run(0, "h5gauge report r.h5").says("HDF5 reads at")
	w.run(0, "h5gauge compare r.h5 r.h5")

	cases := decode[struct{ Cases []record.Case }](w, w.read("r.json")).Cases
	get, driver := cases[0].Phases[0].Fetched, cases[2].Phases[0].Fetched
	if len(cases) != 8 || get.Requests != 4 || get.Bytes != 2<<20 || get.FirstByteSeconds <= 0 || driver.Requests <= 4 || !cases[3].Verified {
		t.Errorf("got %+v", cases)
	}
	var scopes []string
	for _, c := range decode[summary](w, w.read("r.json")).Cases[1:4] {
		scopes = append(scopes, fmt.Sprint(c.Phases[0].Scopes))
	}
	if want := "[{transfer}] [{open} {lookup} {transfer}] [{open} {lookup} {transfer}]"; strings.Join(scopes, " ") != want {
		t.Errorf("the scopes are %v, want %s", scopes, want)
	}
	w.refuses("("+run+"--backend posix)", "--backend is for a folder")
	w.refuses("h5gauge run --endpoint "+s.URL, "add --dir s3://")
	w.refuses("h5gauge meta --dir s3://bucket", "only `h5gauge run`")
}

func TestRunDeletesItsObjectsAfterASignalOrAFault(t *testing.T) {
	w := newWorkplace(t)
	s, run, requireClean := w.withBucket()
	for _, method := range []string{http.MethodPut, http.MethodGet} {
		reached, signalled := make(chan bool), make(chan bool)
		hold := sync.OnceFunc(func() {
			close(reached)
			<-signalled
		})
		s.Fail(func(_ int, _ http.ResponseWriter, r *http.Request) bool {
			if r.Method == method {
				hold()
			}
			return false
		})
		o := w.start(run + "--no-save --repeat 1000")
		<-reached
		o.signal(syscall.SIGTERM)
		close(signalled)
		o.wait(143)
		requireClean()
	}

	s.Fail(func(n int, w http.ResponseWriter, r *http.Request) bool {
		if n == 3 { // It is a ranged GET, and gets other bytes under the right header.
			s.Config.Handler.ServeHTTP(zeroing{w}, r)
		}
		return n == 3
	})
	w.run(1, run+"--no-save").says("what was read differs from what was written")
	requireClean()

	s.Fail(func(_ int, w http.ResponseWriter, r *http.Request) bool {
		if r.Method == http.MethodDelete {
			w.WriteHeader(http.StatusForbidden)
		}
		return r.Method == http.MethodDelete
	})
	w.run(1, run+"--no-save --repeat 1").says("cannot delete the objects under s3://bucket/scratch/h5gauge-scratch-")
}

type zeroing struct{ http.ResponseWriter }

func (z zeroing) Write(p []byte) (int, error) { return z.ResponseWriter.Write(make([]byte, len(p))) }

// realS3 starts rclone's S3 server on the workplace's folder, and returns its URL.
func (w workplace) realS3(flags ...string) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	w.must(err)
	address := listener.Addr().String()
	w.must(listener.Close())
	flags = append([]string{"serve", "s3", "--config", "/dev/null", "--addr", address, w.dir}, flags...)
	server := exec.CommandContext(w.Context(), os.Getenv("RCLONE"), flags...)
	w.must(server.Start())
	w.Cleanup(func() { _ = server.Wait() })
	for deadline := time.Now().Add(hung); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if connection, err := net.Dial("tcp", address); err == nil {
			w.must(connection.Close())
			break
		}
	}
	return "http://" + address
}

// scripts/test-s3 runs this. Unlike gofakes3, the server checks signatures.
func TestARealS3Server(t *testing.T) {
	if os.Getenv("RCLONE") == "" {
		t.Skip("RCLONE does not name the program rclone")
	}
	w := newWorkplace(t)
	w.python(mapsByDay)
	const key = "a folder/ä+b=c (1).nc"
	w.must(os.MkdirAll(filepath.Join(w.dir, "bucket", filepath.Dir(key)), 0o777))
	w.must(os.Link(filepath.Join(w.dir, "days.nc"), filepath.Join(w.dir, "bucket", key)))
	w.must(os.Link(filepath.Join(w.dir, "days.nc"), filepath.Join(w.dir, "bucket", "days.nc")))
	signed, open := w.realS3("--auth-key", remotetest.KeyID+","+remotetest.Secret), w.realS3()
	environment := "env " + strings.Join(remotetest.Environment(signed), " ") + " "
	object := " 's3://bucket/" + key + "'"

	w.run(0, environment+"h5gauge rechunk"+object+" signed.nc --chunk 1M && h5diff days.nc signed.nc")
	w.run(0, environment+"h5gauge rechunk"+object+" open.nc --chunk 1M --anonymous --endpoint "+open+" && h5diff days.nc open.nc")
	w.run(0, environment+"h5gauge tune"+object+" --read ':,1,1 count=1' --budget 3s --apply tuned.nc --no-save").says("Verified")
	w.refuses(environment+"AWS_SECRET_ACCESS_KEY=wrong h5gauge explain"+object, "refuses the secret key")
	w.refuses(environment+"AWS_ACCESS_KEY_ID=wrong h5gauge explain"+object, "does not know the access key")
	w.refuses(environment+"h5gauge explain --anonymous"+object, "the server refuses")
	w.refuses(environment+"h5gauge explain s3://bucket/none.nc", "no such object")

	request, err := http.NewRequest(http.MethodGet, signed+"/bucket/days.nc?X-Amz-Expires=600", nil)
	w.must(err)
	presigned, _, err := v4.NewSigner().PresignHTTP(t.Context(), aws.Credentials{AccessKeyID: remotetest.KeyID, SecretAccessKey: remotetest.Secret},
		request, "UNSIGNED-PAYLOAD", "s3", "us-east-1", time.Now())
	w.must(err)
	w.run(0, fmt.Sprintf("h5gauge explain '%s:tas' --no-save", presigned)).says("fit for object storage")
	spoiled := regexp.MustCompile(`Signature=....`).ReplaceAllString(presigned, "Signature=0000")
	w.refuses(fmt.Sprintf("h5gauge explain '%s'", spoiled), "refuses the URL's credentials")

	for _, flags := range []string{"", "--anonymous --endpoint " + open} {
		w.run(0, environment+"h5gauge run --dir s3://bucket/scratch --shape 8M --depth 4 --repeat 1 --no-save "+flags).says("HDF5, ros3")
	}
	if left := w.glob("bucket/scratch/*/*"); len(left) > 0 {
		t.Errorf("left behind: %v", left)
	}
}
