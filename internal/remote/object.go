package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// An Object is one version of a remote file. Each read makes a request. It is safe for concurrent use.
type Object struct {
	client *Client
	location
	version
	settled bool // any change of the object must change its version

	redirected atomic.Pointer[url.URL] // where the last redirects led, so that later requests go there at once
}

// A version tells an object from another that had its name.
type version struct {
	size           int64
	etag, modified string // either may be empty
}

// Open finds an object, and fills as much of head with its first bytes as it has. It asks with GET, since a presigned URL
// is valid for one method only, and an answer to HEAD does not say what is wrong. head must not be empty.
func (c *Client) Open(ctx context.Context, address string, head []byte) (*Object, error) {
	l, err := c.locate(address)
	if err == nil && l.url == nil && (l.key == "" || strings.HasSuffix(l.key, "/")) {
		err = errors.New("this names a bucket or a prefix; name an object, as in s3://bucket/data.h5")
	}
	if err != nil {
		return nil, &Error{err}
	}
	o := &Object{client: c, location: l, version: version{size: -1}}
	return o, o.ReadAt(ctx, head, 0)
}

// Size returns the object's length in bytes.
func (o *Object) Size() int64 { return o.size }

// ReadAt fills p, as far as the object reaches. A broken answer is continued from where it ended. An error is an *Error.
func (o *Object) ReadAt(ctx context.Context, p []byte, offset int64) error {
	use := func(response *http.Response) error {
		n, err := o.take(response, p, offset)
		o.client.bytes.Add(int64(n))
		p = p[n:]
		offset += int64(n)
		return err
	}
	done := func() bool { return len(p) == 0 || o.size >= 0 && offset >= o.size }
	for !done() { // A server may send less than was asked for.
		err := o.client.retry(ctx, func() error {
			if done() {
				return nil
			}
			return o.get(ctx, request{method: http.MethodGet, header: o.rangeHeader(offset, int64(len(p))), use: use})
		})
		if err != nil {
			return &Error{err}
		}
	}
	return nil
}

func (o *Object) rangeHeader(offset, length int64) http.Header {
	end := offset + length
	if o.size >= 0 {
		end = min(end, o.size)
	}
	header := http.Header{"Range": {fmt.Sprintf("bytes=%d-%d", offset, end-1)}, "Accept-Encoding": {"identity"}}
	if o.hasStrongTag() {
		header.Set("If-Match", o.etag)
	}
	return header
}

// hasStrongTag reports whether the ETag promises equal bytes. If-Match takes no other (RFC 9110, section 13.1.1).
func (v version) hasStrongTag() bool { return strings.HasPrefix(v.etag, `"`) }

// get makes one try. If the address that a redirect gave has expired, it starts again from the object's own.
func (o *Object) get(ctx context.Context, r request) error {
	start := o.redirected.Load()
	answered, err := o.client.follow(ctx, o.location, start, r)
	if refused, ok := errors.AsType[refusal](err); ok && start != nil && refused.number < http.StatusInternalServerError {
		answered, err = o.client.follow(ctx, o.location, nil, r)
	}
	if err == nil && answered.String() != o.address().String() {
		o.redirected.Store(answered)
	}
	return err
}

// take checks that an answer is the wanted range of the known version, and reads it into p.
func (o *Object) take(response *http.Response, p []byte, offset int64) (int, error) {
	known := o.size >= 0
	var first, last, size int64
	switch code := response.StatusCode; {
	case isPartial(response):
		_, err := fmt.Sscanf(response.Header.Get("Content-Range"), "bytes %d-%d/%d", &first, &last, &size)
		if err != nil {
			return 0, errors.New("the server does not say which bytes it sends, or how large the file is (Content-Range)")
		}
	case code == http.StatusOK && strings.HasPrefix(response.Header.Get("Content-Type"), "text/html"):
		return 0, errWebPage
	case code == http.StatusOK && offset == 0 && response.ContentLength >= 0 && response.ContentLength <= int64(len(p)):
		size = response.ContentLength // The range covers the whole file.
		last = size - 1
	case code == http.StatusOK:
		return 0, errIgnoresRange
	case code == http.StatusRequestedRangeNotSatisfiable && !known: // The file is empty.
		o.size = 0
		return 0, nil
	case known && (code == http.StatusRequestedRangeNotSatisfiable || code == http.StatusPreconditionFailed),
		known && code == http.StatusNotFound && o.redirected.Load() == nil:
		return 0, errChanged
	default:
		return 0, refusal{readStatus(response), o.location}
	}

	sent := version{size, response.Header.Get("ETag"), response.Header.Get("Last-Modified")}
	length := last - first + 1
	switch encoding := response.Header.Get("Content-Encoding"); {
	case known && !o.matches(sent):
		return 0, errChanged
	case first != offset || last >= size || length < min(size, 1) || length > int64(len(p)),
		response.ContentLength >= 0 && response.ContentLength != length:
		return 0, errors.New("the server sends another range of bytes than was asked for")
	case encoding != "" && !strings.EqualFold(encoding, "identity"):
		return 0, errors.New("the server sends the file compressed (Content-Encoding), so parts of it cannot be read; " +
			"download the file, and give its path")
	case !known:
		o.version = sent
		o.settled = sent.hasStrongTag() || isOld(response.Header)
	}
	n, err := io.ReadFull(response.Body, p[:length])
	if err != nil {
		return n, transientError{error: fmt.Errorf("the connection to %s broke: %w", response.Request.URL.Host, err)}
	}
	return n, nil
}

// isPartial reports whether an answer is a range of an object. rclone's S3 server sends one with the status 200.
func isPartial(response *http.Response) bool {
	return response.StatusCode == http.StatusPartialContent ||
		response.StatusCode == http.StatusOK && response.Header.Get("Content-Range") != ""
}

// matches compares the times only without a strong ETag, since the replicas of an object may differ in them.
func (v version) matches(other version) bool {
	return v.size == other.size && v.etag == other.etag && (v.hasStrongTag() || v.modified == other.modified)
}

// isOld reports whether a further change must give the object another Last-Modified, which counts whole seconds
// (RFC 9110, section 8.8.2.2).
func isOld(header http.Header) bool {
	modified, modifiedErr := http.ParseTime(header.Get("Last-Modified"))
	now, nowErr := http.ParseTime(header.Get("Date"))
	return modifiedErr == nil && nowErr == nil && now.Sub(modified) > time.Second
}
