package remote

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
)

// A Scratch is a prefix on S3 that nothing else uses. It is the only way in which this program writes or deletes an object.
type Scratch struct {
	URL string // s3://BUCKET/PREFIX/, with a random last part

	client *Client
	prefix location

	mutex           sync.Mutex
	written         map[string]string // by name, the version that the server gave each object that may exist, or ""
	unknownVersions bool              // the bucket keeps versions, and may have one whose name was never learnt
}

// NewScratch chooses a prefix under s3://BUCKET[/PREFIX]. It makes no request to the server.
func (c *Client) NewScratch(parent string) (*Scratch, error) {
	address := strings.TrimRight(parent, "/") + "/h5gauge-scratch-" + strings.ToLower(rand.Text()) + "/"
	prefix, err := c.locate(address)
	return &Scratch{URL: address, client: c, prefix: prefix, written: map[string]string{}}, err
}

func (s *Scratch) locate(name string) location {
	l := s.prefix
	l.key += name
	return l
}

// Server returns the host that has the prefix.
func (s *Scratch) Server() string { return s.prefix.address().Host }

// Direct returns what another client needs to read an object: its URL, its region, and the credentials if there are any.
func (s *Scratch) Direct(ctx context.Context, name string) (address, region string, credentials aws.Credentials, err error) {
	l := s.locate(name)
	if l.hasCredentials() {
		credentials, err = l.account.credentials.Retrieve(ctx)
	}
	if err != nil {
		err = credentialsError(err)
	}
	return l.address().String(), l.account.regionOf(l.bucket), credentials, err
}

// Put stores a file under a name. If ctx ends, the upload is cut short, which stores nothing. Once all of it has been
// sent, Put waits for the answer, so that the object cannot appear after Clean.
func (s *Scratch) Put(ctx context.Context, name string, file *os.File) error {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	hash := sha256.New()
	size, err := io.Copy(hash, io.NewSectionReader(file, 0, 1<<62))
	if err != nil || ctx.Err() != nil {
		return errors.Join(err, context.Cause(ctx))
	}
	l := s.locate(name)
	var stored int // the tries that may have stored the object
	put := request{
		method: http.MethodPut, bodyBytes: size, bodyHash: hex.EncodeToString(hash.Sum(nil)),
		header: http.Header{"Expect": {"100-continue"}}, // A refusal then comes before the upload, and is not cut off by it.
		use: func(response *http.Response) error {
			if response.StatusCode == http.StatusOK {
				s.written[name] = response.Header.Get("X-Amz-Version-Id")
				return nil
			}
			refused := refusal{readStatus(response), l}
			if refused.code == "RequestTimeout" { // S3 gives that with status 400, for an upload that paused.
				return transientError{error: refused}
			}
			return refused
		},
	}
	err = s.client.retry(ctx, func() error {
		try, body, finish := startUpload(ctx, file, size)
		put.body = body.fromTheStart
		_, err := s.client.follow(try, l, nil, put)
		finish()
		if _, transient := errors.AsType[transientError](err); err == nil || transient && body.isSent() {
			stored++
		}
		return err
	})
	if err != nil && stored > 0 {
		s.written[name] = ""
	}
	s.unknownVersions = s.unknownVersions || stored > 1 && s.written[name] != ""
	return err
}

// Clean deletes the objects that Put wrote, and no other. A signal does not stop it. Any goroutine may call it, and
// more than once.
func (s *Scratch) Clean() (err error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for name, version := range s.written {
		failure := s.remove(name, version)
		if failure != nil && version != "" { // Deleting a version takes a right of its own.
			failure = s.remove(name, "")
		}
		if failure == nil {
			delete(s.written, name)
		} else if err == nil {
			err = failure
		}
	}
	if err == nil && s.unknownVersions {
		return errors.New("the bucket keeps versions, and some of them may remain")
	}
	return err
}

// remove deletes an object. In a bucket that keeps versions, only deleting the version frees the space.
func (s *Scratch) remove(name, version string) error {
	l := s.locate(name)
	r := request{method: http.MethodDelete, use: func(response *http.Response) error {
		if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotFound {
			s.unknownVersions = s.unknownVersions || version == "" && response.Header.Get("X-Amz-Delete-Marker") == "true"
			return nil
		}
		return refusal{readStatus(response), l}
	}}
	if version != "" {
		r.query = url.Values{"versionId": {version}}
	}
	ctx := context.Background()
	return s.client.retry(ctx, func() error {
		_, err := s.client.follow(ctx, l, nil, r)
		return err
	})
}
