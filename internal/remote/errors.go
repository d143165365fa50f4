package remote

import (
	"crypto/tls"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"strings"
)

// An Error is a failure to fetch an object. It says nothing about what the object holds.
type Error struct{ cause error }

func (e *Error) Error() string { return e.cause.Error() }
func (e *Error) Unwrap() error { return e.cause }

// IsFailure reports whether err is, or wraps, an Error.
func IsFailure(err error) bool {
	_, ok := errors.AsType[*Error](err)
	return ok
}

var (
	errChanged      = errors.New("the object changed on the server while it was read; try again when nothing writes it")
	errIgnoresRange = errors.New("the server ignores Range requests and sends the whole file, so parts of it cannot be read; " +
		"download the file, and give its path")
	errWebPage = errors.New("the server sends a web page, such as a login form or a listing, in place of a part of the file; " +
		"give a direct or presigned link")
)

// connectionError words a request that got no answer, without its URL.
func connectionError(host string, err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		err = withURL.Err
	}
	if strings.Contains(err.Error(), "failed to parse Location header") { // It quotes the header.
		return errors.New("the server redirects to no valid URL")
	}
	if lookup, ok := errors.AsType[*net.DNSError](err); ok && lookup.IsNotFound {
		return fmt.Errorf("there is no host called %s; check the URL", lookup.Name)
	}
	if untrusted, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("the certificate of %s is not trusted (%w); SSL_CERT_FILE can name a file of trusted ones", host, untrusted.Err)
	}
	if errors.Is(err, http.ErrSchemeMismatch) {
		return fmt.Errorf("%s does not speak https; write http:// before it", host)
	}
	return transientError{error: fmt.Errorf("no answer from %s: %w", host, err)}
}

// A status is an answer's number, and S3's name for the error if there is one. The rest of S3's message is never used,
// since it quotes the key and the signature.
type status struct {
	number int
	code   string
}

const maxErrorBytes = 16 << 10

var errorCode = regexp.MustCompile(`^([A-Z][a-z]+){1,8}$`)

func readStatus(response *http.Response) status {
	var message struct{ Code string }
	_ = xml.NewDecoder(io.LimitReader(response.Body, maxErrorBytes)).Decode(&message) // Other servers send no XML.
	if !errorCode.MatchString(message.Code) {
		message.Code = ""
	}
	return status{response.StatusCode, message.Code}
}

func (s status) String() string {
	if s.code == "" {
		return strings.TrimSpace(fmt.Sprintf("%d %s", s.number, http.StatusText(s.number)))
	}
	return fmt.Sprintf("%d %s", s.number, s.code)
}

// A refusal is an answer that another try would not change.
type refusal struct {
	status
	location
}

func (r refusal) isDenial() bool {
	return r.number == http.StatusUnauthorized || r.number == http.StatusForbidden
}

// refusalTexts has the cause and the remedy for S3's error codes.
var refusalTexts = map[string][2]string{
	"NoSuchBucket":          {"there is no such bucket", "check its name, and --endpoint"},
	"InvalidAccessKeyId":    {"the server does not know the access key", "check AWS_ACCESS_KEY_ID or the profile, and --endpoint"},
	"SignatureDoesNotMatch": {"the server refuses the secret key", "check AWS_SECRET_ACCESS_KEY or the profile"},
	"ExpiredToken":          {"the temporary credentials have expired", "get new ones"},
	"InvalidToken":          {"the server refuses the session token", "check AWS_SESSION_TOKEN or the profile"},
	"RequestTimeTooSkewed":  {"this machine's clock is too far from the server's", "set the clock"},
	"InvalidObjectState":    {"the object is archived", "restore it first"},
}

func (r refusal) Error() string {
	text, known := refusalTexts[r.code]
	switch {
	case r.isDenial() && r.url != nil && r.hasCredentials():
		text = [2]string{"the server refuses the URL's credentials", "if it is presigned, it may have expired, or been changed in copying"}
	case known:
	case r.number == http.StatusNotFound || r.number == http.StatusGone:
		text = [2]string{"there is no such object", "check the URL"}
	case r.isDenial() && r.url != nil:
		text = [2]string{"the server refuses access", "give a presigned URL, or an s3:// name with credentials"}
	case r.isDenial() && r.hasCredentials():
		text = [2]string{"the server refuses access with these credentials", "check them and the key, or add --anonymous for a public bucket"}
	case r.isDenial() || r.url == nil && r.number == http.StatusBadRequest && !r.hasCredentials():
		text = [2]string{
			"the server refuses access without credentials",
			"set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or on a cloud machine add --cloud-credentials",
		}
	default:
		text = [2]string{"the server refuses the request", "check the URL"}
	}
	return fmt.Sprintf("%s (%v); %s", text[0], r.status, text[1])
}
