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

	mutex   sync.Mutex
	written map[string]string // by name, the version that the server gave each object that may exist, or ""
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
	s.written[name] = ""
	put := request{
		method: http.MethodPut, bodyBytes: size, bodyHash: hex.EncodeToString(hash.Sum(nil)),
		header: http.Header{"Expect": {"100-continue"}}, // A refusal then comes before the upload, and is not cut off by it.
		body:   func() io.Reader { return cancellable{ctx, io.NewSectionReader(file, 0, size)} },
		use: func(response *http.Response) error {
			if response.StatusCode != http.StatusOK {
				return refusal{readStatus(response), l}
			}
			s.written[name] = response.Header.Get("X-Amz-Version-Id")
			return nil
		},
	}
	mayExist := false
	err = s.client.retry(ctx, func() error {
		_, err := s.client.follow(context.WithoutCancel(ctx), l, nil, put)
		_, transient := errors.AsType[transientError](err)
		mayExist = mayExist || err == nil || transient && !neverConnected(err)
		return err
	})
	if !mayExist {
		delete(s.written, name)
	}
	return err
}

// A cancellable reader fails once its context has ended.
type cancellable struct {
	ctx context.Context
	io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := context.Cause(c.ctx); err != nil {
		return 0, err
	}
	return c.Reader.Read(p)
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
	return err
}

// remove deletes an object. In a bucket that keeps versions, only deleting the version frees the space.
func (s *Scratch) remove(name, version string) error {
	l := s.locate(name)
	r := request{method: http.MethodDelete, use: func(response *http.Response) error {
		if response.StatusCode < http.StatusMultipleChoices || response.StatusCode == http.StatusNotFound {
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
