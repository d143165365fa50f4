// Package remote reads objects on S3 and on web servers by ranges of bytes, and knows them by names that hold no secret.
//
// AWS's SDK finds the credentials and signs the requests. This package sends them itself, since it must treat both
// kinds of server alike, count each request, and decide what may follow a redirect.
package remote

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
)

// The limits on one request.
const (
	maxTries      = 6
	maxRedirects  = 10
	maxRetryAfter = 10 // seconds
)

// These are variables so that tests need not wait.
var (
	firstBackOff = 100 * time.Millisecond // It doubles with each try.
	maxSilence   = 30 * time.Second       // how long a server may send nothing
)

// Traffic is what a Client has asked for and got.
type Traffic struct {
	Requests int64 // with the retries and the redirects
	Bytes    int64 // of objects
	Retries  int64
}

// Since returns the traffic that came after an earlier count.
func (t Traffic) Since(earlier Traffic) Traffic {
	return Traffic{t.Requests - earlier.Requests, t.Bytes - earlier.Bytes, t.Retries - earlier.Retries}
}

// A Client reaches objects. It is safe for concurrent use.
type Client struct {
	account func() (*account, error) // loaded for the first s3:// name
	web     *http.Client

	requests, bytes, retries atomic.Int64

	mutex      sync.Mutex
	firstBytes []float64 // for each answer with data since the last TakeFirstBytes, the seconds until its header came
}

// NewClient returns a client that has made no request. Finding its credentials ends when ctx does.
func NewClient(ctx context.Context, access Access) *Client {
	return &Client{
		account: sync.OnceValues(func() (*account, error) { return loadAccount(ctx, access) }),
		web:     newHTTPClient(nil),
	}
}

// newHTTPClient returns a client that follows no redirect. It uses HTTP/1.1, as S3 does, so that each request in
// flight has a connection of its own. If trusted is nil, it trusts the system's certificates.
func newHTTPClient(trusted *x509.CertPool) *http.Client {
	const mostConnections = 1024
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			Proxy:                 http.ProxyFromEnvironment,
			DialContext:           (&net.Dialer{Timeout: maxSilence}).DialContext,
			TLSClientConfig:       &tls.Config{RootCAs: trusted},
			TLSHandshakeTimeout:   maxSilence,
			ResponseHeaderTimeout: maxSilence,
			ExpectContinueTimeout: time.Second,
			MaxIdleConnsPerHost:   mostConnections,
			DisableCompression:    true,
		},
	}
}

// Traffic returns the counts so far.
func (c *Client) Traffic() Traffic {
	return Traffic{c.requests.Load(), c.bytes.Load(), c.retries.Load()}
}

// TakeFirstBytes returns the seconds from request to answer, for each answer with data since the last call.
func (c *Client) TakeFirstBytes() []float64 {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	seconds := c.firstBytes
	c.firstBytes = nil
	return seconds
}

// A location is where an object is: at a URL, or under a key in a bucket.
type location struct {
	url         *url.URL // nil on S3
	account     *account
	bucket, key string
}

// locate makes no request to the object's server.
func (c *Client) locate(address string) (location, error) {
	if HasHiddenParts(address) {
		return location{}, errors.New(hidden + " stands for a part of the URL that is never shown or saved; give the whole URL")
	}
	if !IsS3(address) {
		parsed, err := url.Parse(address)
		if err != nil || parsed.Host == "" { // The parser's message quotes the URL.
			return location{}, errors.New("this is not a valid URL")
		}
		return location{url: parsed}, nil
	}
	bucket, key, _ := strings.Cut(address[len("s3://"):], "/")
	if !bucketName.MatchString(bucket) {
		return location{}, errors.New("write s3://BUCKET/KEY; give a server with --endpoint, and credentials in AWS's variables")
	}
	account, err := c.account()
	return location{account: account, bucket: bucket, key: key}, err
}

func (l location) address() *url.URL {
	if l.url != nil {
		return l.url
	}
	return l.account.urlOf(l.bucket, l.key)
}

// hasCredentials reports whether requests carry anything that may be a secret.
func (l location) hasCredentials() bool {
	if l.url != nil {
		return l.url.User != nil || l.url.RawQuery != ""
	}
	return l.account.credentials != nil
}

// A request is one operation on an object, which may take several tries.
type request struct {
	method    string
	header    http.Header
	query     url.Values       // only for S3
	body      func() io.Reader // nil if there is none
	bodyBytes int64
	bodyHash  string

	// use takes the answer, unless that is a redirect or says to try again.
	use func(*http.Response) error
}

// A transientError may not happen again.
type transientError struct {
	error
	retryAfter int // the seconds that the server asked for, or 0
}

func (e transientError) Unwrap() error { return e.error }

// retry calls try until it succeeds or fails for good.
func (c *Client) retry(ctx context.Context, try func() error) error {
	waits := backoff.NewExponentialBackOff()
	waits.InitialInterval = firstBackOff
	waits.Multiplier = 2
	var last error
	_, _ = backoff.Retry(ctx, func() (bool, error) {
		last = try()
		transient, ok := errors.AsType[transientError](last)
		switch {
		case !ok:
			return true, nil
		case transient.retryAfter > 0:
			return false, backoff.RetryAfter(min(transient.retryAfter, maxRetryAfter))
		}
		return false, last
	}, backoff.WithBackOff(waits), backoff.WithMaxTries(maxTries), backoff.WithNotify(func(error, time.Duration) { c.retries.Add(1) }))
	if last != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	if transient, ok := errors.AsType[transientError](last); ok {
		return fmt.Errorf("%w (tried %d times)", transient.error, maxTries)
	}
	return last
}

// follow makes one try of a request, from start or else from the location's own address, and follows its redirects.
// It returns the address that answered.
func (c *Client) follow(ctx context.Context, l location, start *url.URL, r request) (*url.URL, error) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	address := cmp.Or(start, l.address())
	for range maxRedirects + 1 {
		response, err := c.send(ctx, l, address, r)
		if err != nil {
			return nil, err
		}
		body := newWatchedBody(response.Body, cancel)
		response.Body = body
		next, err := nextAddress(l, address, response)
		if next == nil && err == nil {
			err = checkBusy(response)
		}
		if next == nil && err == nil {
			err = r.use(response)
		}
		body.finish()
		if next == nil {
			return address, err
		}
		address = next
	}
	return nil, fmt.Errorf("the server redirects more than %d times", maxRedirects)
}

// send makes one HTTP request. Only the location's own server gets its credentials.
func (c *Client) send(ctx context.Context, l location, address *url.URL, r request) (*http.Response, error) {
	target := *address
	target.User = nil
	own := sameOrigin(address, l.address())
	if own && r.query != nil {
		target.RawQuery = r.query.Encode()
	}
	sent := (&http.Request{Method: r.method, URL: &target, Header: http.Header{}, ContentLength: r.bodyBytes}).WithContext(ctx)
	maps.Copy(sent.Header, r.header)
	sent.Header.Set("User-Agent", "h5gauge")
	if r.body != nil {
		sent.Body = io.NopCloser(r.body())
	}
	client := c.web
	if l.account != nil {
		client = l.account.http
	}
	switch {
	case !own:
	case l.account != nil:
		if err := l.account.sign(sent, l.bucket, r.bodyHash); err != nil {
			return nil, err
		}
	case l.url.User != nil:
		password, _ := l.url.User.Password()
		sent.SetBasicAuth(l.url.User.Username(), password)
	}
	c.requests.Add(1)
	began := time.Now()
	response, err := client.Do(sent)
	if err != nil {
		return nil, connectionError(address.Host, err)
	}
	if isPartial(response) {
		c.mutex.Lock()
		c.firstBytes = append(c.firstBytes, time.Since(began).Seconds())
		c.mutex.Unlock()
	}
	return response, nil
}

func sameOrigin(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

var redirects = []int{
	http.StatusMovedPermanently, http.StatusFound, http.StatusSeeOther, http.StatusTemporaryRedirect, http.StatusPermanentRedirect,
}

// nextAddress returns where an answer sends the request on to, or nil if it is final.
func nextAddress(l location, from *url.URL, response *http.Response) (*url.URL, error) {
	if l.account != nil && sameOrigin(from, l.address()) && l.account.moveToRegion(l.bucket, response) {
		return l.address(), nil
	}
	if !slices.Contains(redirects, response.StatusCode) {
		return nil, nil
	}
	next, err := response.Location()
	switch {
	case response.Request.Method != http.MethodGet:
		return nil, errors.New("the server redirects the request; give the server that it names as --endpoint")
	case err != nil || next.Scheme != "http" && next.Scheme != "https":
		return nil, errors.New("the server redirects to no valid URL")
	case from.Scheme == "https" && next.Scheme == "http":
		return nil, errors.New("the server redirects from https to unencrypted http, which is not followed")
	case !sameOrigin(from, next):
		dropSignature(next, from)
		dropSignature(next, l.address())
	}
	return next, nil
}

// secretParameter matches the names under which S3, Google, Azure and CloudFront put credentials in a query, and the
// usual names of other keys.
var secretParameter = regexp.MustCompile(`(?i)^sig$|signature|credential|token|key|accessid|auth|secret|pass|pwd|session|ticket|jwt`)

// dropSignature removes from a redirect's query the credentials that the server copied from the earlier one.
func dropSignature(next, earlier *url.URL) {
	sent := earlier.Query()
	next.RawQuery = strings.Join(slices.DeleteFunc(strings.Split(next.RawQuery, "&"), func(parameter string) bool {
		name, value, _ := strings.Cut(parameter, "=")
		value, _ = url.QueryUnescape(value)
		return secretParameter.MatchString(name) && slices.Contains(sent[name], value)
	}), "&")
}

var busyStatuses = []int{
	http.StatusRequestTimeout, http.StatusTooManyRequests, http.StatusInternalServerError, http.StatusBadGateway,
	http.StatusServiceUnavailable, http.StatusGatewayTimeout,
}

// checkBusy returns a transientError for an answer that says to try again.
func checkBusy(response *http.Response) error {
	if !slices.Contains(busyStatuses, response.StatusCode) {
		return nil
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After")) // A date counts as none.
	return transientError{fmt.Errorf("the server is busy or failing: it answers %s", readStatus(response)), seconds}
}

var errSilent = errors.New("the server stopped sending")

// A watchedBody ends its request if the server stays silent.
type watchedBody struct {
	io.ReadCloser
	timer *time.Timer
}

func newWatchedBody(body io.ReadCloser, cancel context.CancelCauseFunc) watchedBody {
	return watchedBody{body, time.AfterFunc(maxSilence, func() { cancel(errSilent) })}
}

func (b watchedBody) Read(p []byte) (int, error) {
	b.timer.Reset(maxSilence)
	return b.ReadCloser.Read(p)
}

// finish reads what is left of a short body, so that its connection can be used again.
func (b watchedBody) finish() {
	_, _ = io.CopyN(io.Discard, b, maxErrorBytes) // A failure only costs the connection.
	b.timer.Stop()
	_ = b.Close()
}
