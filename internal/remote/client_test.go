package remote

import (
	"bytes"
	"cmp"
	"crypto/tls"
	"encoding/pem"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/h5gauge/h5gauge/internal/remote/remotetest"
)

func init() { firstBackOff = time.Millisecond }

func noise(size int, seed byte) []byte {
	p := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{seed}).Read(p)
	return p
}

// serve returns a server that has the content under every path, with an ETag unless that is "".
func serve(t *testing.T, content []byte, etag string) *remotetest.Server {
	s := remotetest.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { answer(w, r, content, etag) }))
	for _, variable := range remotetest.Environment(s.URL) {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
	return s
}

func answer(w http.ResponseWriter, r *http.Request, content []byte, etag string) bool {
	if etag != "" {
		w.Header().Set("ETag", etag)
	}
	w.Header().Set("Content-Type", "application/octet-stream")
	http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	return true
}

// read opens an object, and reads 1000 bytes from offset 5000.
func read(t *testing.T, address string, access Access) ([]byte, Traffic, error) {
	client := NewClient(t.Context(), access)
	p := make([]byte, 1000)
	object, err := client.Open(t.Context(), address, make([]byte, 10))
	if err == nil {
		err = object.ReadAt(t.Context(), p, 5000)
	}
	return p, client.Traffic(), err
}

func refuse(status int, body string) remotetest.Fault {
	return func(_ int, w http.ResponseWriter, _ *http.Request) bool {
		w.WriteHeader(status)
		_, _ = w.Write([]byte(body))
		return true
	}
}

// from applies a fault from the request with some number on, to as many as count.
func from(first, count int, fault remotetest.Fault) remotetest.Fault {
	return func(n int, w http.ResponseWriter, r *http.Request) bool {
		return first <= n && n < first+count && fault(n, w, r)
	}
}

func TestThrottlingAndBrokenConnectionsAreRetriedAndCounted(t *testing.T) {
	content := noise(10000, 1)
	s := serve(t, content, `"1"`)
	halfAnswer := func(_ int, w http.ResponseWriter, r *http.Request) bool {
		whole := httptest.NewRecorder()
		answer(whole, r, content, `"1"`)
		for name, values := range whole.Header() {
			w.Header()[name] = values
		}
		w.WriteHeader(whole.Code)
		_, _ = w.Write(whole.Body.Bytes()[:whole.Body.Len()/2])
		return true
	}
	for name, fault := range map[string]remotetest.Fault{
		"SlowDown": refuse(503, "<Error><Code>SlowDown</Code></Error>"), "429": refuse(429, ""), "500": refuse(500, ""), "half": halfAnswer,
	} {
		s.Fail(from(1, 3, fault))
		got, traffic, err := read(t, s.URL+"/a", Access{})
		if want := (Traffic{Requests: 5, Bytes: 1010, Retries: 3}); err != nil || traffic != want || !bytes.Equal(got, content[5000:6000]) {
			t.Errorf("%s: got %+v and %v, want %+v and the right bytes", name, traffic, err, want)
		}
	}
	s.Fail(refuse(503, "<Error><Code>SlowDown</Code></Error>"))
	_, traffic, err := read(t, s.URL+"/a", Access{})
	if traffic.Requests != maxTries || !strings.Contains(fmt.Sprint(err), "503 SlowDown (tried 6 times)") {
		t.Errorf("a server that stays busy gave %+v and %v", traffic, err)
	}
}

func TestEachFaultIsNamedAndNoSecretIsShown(t *testing.T) {
	content := noise(10000, 1)
	s := serve(t, content, `"1"`)
	s3Error := func(status int, code string) remotetest.Fault {
		return refuse(status, "<Error><Code>"+code+"</Code><AWSAccessKeyId>"+remotetest.KeyID+"</AWSAccessKeyId></Error>")
	}
	later := func(content []byte, etag string) remotetest.Fault {
		return from(1, 9, func(_ int, w http.ResponseWriter, r *http.Request) bool { return answer(w, r, content, etag) })
	}
	header := func(name, value string) remotetest.Fault {
		return func(_ int, w http.ResponseWriter, _ *http.Request) bool {
			w.Header().Set("Content-Range", "bytes 0-9/10000")
			w.Header().Set(name, value)
			return refuse(206, "0123456789")(0, w, nil)
		}
	}
	for _, c := range []struct {
		address string
		fault   remotetest.Fault
		want    string
	}{
		{"s3://b/a", s3Error(403, "SignatureDoesNotMatch"), "refuses the secret key"},
		{"s3://b/a", s3Error(403, "InvalidAccessKeyId"), "does not know the access key"},
		{"s3://b/a", s3Error(400, "ExpiredToken"), "have expired"},
		{"s3://b/a", s3Error(404, "NoSuchKey"), "no such object"},
		{"s3://b/a", s3Error(404, "NoSuchBucket"), "no such bucket"},
		{"s3://b/", nil, "names a bucket or a prefix"},
		{"", s3Error(403, "AccessDenied"), "it may have expired"},
		{"", refuse(200, string(content)), "ignores Range"},
		{"", from(1, 9, refuse(200, string(content))), "ignores Range"},
		{"", refuse(200, "<html>Log in</html>"), "a web page"},
		{"", header("Content-Range", "bytes 1-10/10000"), "another range"},
		{"", header("Content-Range", "bytes 0-9/*"), "how large the file is"},
		{"", header("Content-Encoding", "gzip"), "compressed"},
		{"", later(noise(10000, 2), `"2"`), "changed on the server"},
		{"", later(noise(10001, 2), `"1"`), "changed on the server"},
		{"", from(1, 9, refuse(404, "")), "changed on the server"},
		{"", func(_ int, w http.ResponseWriter, r *http.Request) bool {
			http.Redirect(w, r, r.URL.String(), http.StatusFound)
			return true
		}, "redirects more than 10 times"},
		{"http://127.0.0.1:1/a?sig=" + remotetest.Secret, nil, "no answer from 127.0.0.1:1"},
		{s.URL + "/a?ARG", nil, "give the whole URL"},
	} {
		s.Fail(c.fault)
		_, _, err := read(t, cmp.Or(c.address, s.URL+"/a?X-Amz-Signature="+remotetest.Secret), Access{})
		text := fmt.Sprint(err)
		if !IsFailure(err) || !strings.Contains(text, c.want) || strings.Contains(text, "dummy") {
			t.Errorf("want %q and no secret, got: %v", c.want, err)
		}
	}
}

func TestNoCredentialFollowsARedirectToAnotherHost(t *testing.T) {
	content := noise(10000, 1)
	other := serve(t, content, `"1"`)
	first := serve(t, nil, "")
	t.Setenv("AWS_SESSION_TOKEN", "dummytoken")
	redirect := func(_ int, w http.ResponseWriter, r *http.Request) bool {
		http.Redirect(w, r, other.URL+"/moved?own=1&"+r.URL.RawQuery, http.StatusTemporaryRedirect)
		return true
	}
	for _, address := range []string{
		"s3://b/a", first.URL + "/a?X-Amz-Credential=dummy%2Fid&X-Amz-Signature=dummy", first.URL + "/a?api_key=dummy",
		strings.Replace(first.URL, "//", "//me:dummy@", 1) + "/a",
	} {
		first.Fail(redirect)
		got, _, err := read(t, address, Access{})
		if err != nil || !bytes.Equal(got, content[5000:6000]) {
			t.Fatalf("%s: %v", address, err)
		}
		asked := first.Take()
		if len(asked) != 1 || asked[0].Header.Get("Authorization")+asked[0].Query == "" {
			t.Errorf("%s: the first server got %v, want one request with credentials", address, asked)
		}
		for _, r := range other.Take() {
			if strings.Contains(fmt.Sprint(r), "dummy") || r.Header.Get("Authorization")+r.Header.Get("Referer") != "" || !strings.Contains(r.Query, "own=1") {
				t.Errorf("%s: the other server got %v", address, r)
			}
		}
	}

	// The address that a redirect gave may expire.
	first.Fail(redirect)
	other.Fail(from(1, 1, refuse(403, "")))
	if got, _, err := read(t, first.URL+"/a", Access{}); err != nil || !bytes.Equal(got, content[5000:6000]) || len(first.Take()) != 2 {
		t.Errorf("after an expired redirect: %v", err)
	}
}

func TestRequestsAreSignedWithTheProfileItsTokenAndTheBucketsRegion(t *testing.T) {
	s := serve(t, noise(10000, 1), `"1"`)
	profile := filepath.Join(t.TempDir(), "config")
	text := "[profile p]\naws_access_key_id=profileid\naws_secret_access_key=x\naws_session_token=token\nendpoint_url=" + s.URL +
		"\n[profile broken]\ncredential_process=echo dummysecret\n"
	if err := os.WriteFile(profile, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": profile, "AWS_PROFILE": "p", "AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "",
	} {
		t.Setenv(name, value)
	}
	s.Fail(from(0, 1, func(_ int, w http.ResponseWriter, r *http.Request) bool {
		w.Header().Set("X-Amz-Bucket-Region", "eu-west-1")
		return refuse(301, "")(0, w, r)
	}))
	_, _, err := read(t, "s3://b/a b+c", Access{})
	last := s.Take()[2]
	signed := last.Header.Get("Authorization")
	if err != nil || !strings.Contains(signed, "profileid/") || !strings.Contains(signed, "/eu-west-1/s3/") ||
		last.Header.Get("X-Amz-Security-Token") != "token" || last.Path != "/b/a b+c" {
		t.Errorf("got %v and %v", last, err)
	}

	s.Fail(nil)
	if _, _, err := read(t, "s3://b/a", Access{Anonymous: true}); err != nil || s.Take()[0].Header.Get("Authorization") != "" {
		t.Errorf("an anonymous request was signed, or failed: %v", err)
	}
	t.Setenv("AWS_PROFILE", "broken")
	if _, _, err := read(t, "s3://b/a", Access{}); !strings.Contains(fmt.Sprint(err), "credential_process") || strings.Contains(fmt.Sprint(err), "dummy") {
		t.Errorf("a credential_process that prints nonsense gave: %v", err)
	}
}

func TestAWSsCertificatesAreTrustedOnAServerThatOffersHTTP2(t *testing.T) {
	content := noise(10000, 1)
	s := httptest.NewUnstartedServer(serve(t, content, `"1"`).Config.Handler)
	s.EnableHTTP2 = true
	s.TLS = &tls.Config{NextProtos: []string{"h2", "http/1.1"}}
	s.StartTLS()
	defer s.Close()
	if _, _, err := read(t, "s3://b/a", Access{Endpoint: s.URL}); !strings.Contains(fmt.Sprint(err), "is not trusted") {
		t.Errorf("an unknown certificate gave %v", err)
	}
	bundle := filepath.Join(t.TempDir(), "bundle.pem")
	if err := os.WriteFile(bundle, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: s.Certificate().Raw}), 0o600); err != nil {
		t.Fatal(err)
	}
	t.Setenv("AWS_CA_BUNDLE", bundle)
	if got, _, err := read(t, "s3://b/a", Access{Endpoint: s.URL}); err != nil || !bytes.Equal(got, content[5000:6000]) {
		t.Errorf("with the bundle: %v", err)
	}
}

func TestAnEndpointThatTheSettingsIgnoreIsNotUsed(t *testing.T) {
	serve(t, nil, "")
	t.Setenv("AWS_IGNORE_CONFIGURED_ENDPOINT_URLS", "true")
	t.Setenv("AWS_REGION", "")
	if a, err := loadAccount(t.Context(), Access{}); err != nil || a.endpoint != nil || a.region != "us-east-1" {
		t.Errorf("got %+v and %v", a, err)
	}
}

func TestAmazonsAddresses(t *testing.T) {
	for want, c := range map[string][2]string{
		"https://bucket.s3.eu-west-1.amazonaws.com/a%20b%2Bc/d":     {"bucket", "eu-west-1"},
		"https://s3.us-east-1.amazonaws.com/with.dots/a%20b%2Bc/d":  {"with.dots", "us-east-1"},
		"https://bucket.s3.cn-north-1.amazonaws.com.cn/a%20b%2Bc/d": {"bucket", "cn-north-1"},
	} {
		if got := (&account{region: c[1]}).urlOf(c[0], "a b+c/d").String(); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTheMetadataServiceIsAskedOnlyOnRequest(t *testing.T) {
	metadata := remotetest.New(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Aws-Ec2-Metadata-Token-Ttl-Seconds", "60")
		if strings.HasSuffix(r.URL.Path, "role") {
			fmt.Fprint(w, `{"Code": "Success", "AccessKeyId": "cloudid", "SecretAccessKey": "x", "Token": "t", "Expiration": "2999-01-01T00:00:00Z"}`)
			return
		}
		fmt.Fprint(w, "role")
	}))
	s := serve(t, noise(10000, 1), `"1"`)
	for name, value := range map[string]string{
		"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": "", "AWS_DEFAULTS_MODE": "auto",
		"AWS_EC2_METADATA_SERVICE_ENDPOINT": metadata.URL, "AWS_EC2_METADATA_DISABLED": "false", "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI": "",
	} {
		t.Setenv(name, value)
	}
	for _, container := range []string{"", metadata.URL + "/role"} {
		t.Setenv("AWS_CONTAINER_CREDENTIALS_FULL_URI", container)
		for _, allowed := range []bool{false, true} {
			_, _, err := read(t, "s3://b/a", Access{CloudCredentials: allowed})
			if err != nil {
				t.Fatal(err)
			}
			asked := len(metadata.Take()) > 0
			signed := strings.Contains(s.Take()[0].Header.Get("Authorization"), "cloudid")
			if asked != allowed || signed != allowed {
				t.Errorf("with container %q and the flag %v, asked is %v and signed %v", container, allowed, asked, signed)
			}
		}
	}
}

func TestTheCacheDeliversTheBytesAndFetchesEachOnce(t *testing.T) {
	content := noise(20<<20+123, 1)
	s := serve(t, content, `"1"`)
	Use(t.Context(), Access{}, t.TempDir())
	defer Forget()
	file, err := Open(s.URL + "/a")
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for i := range 300 {
		if i == 250 {
			if err := FetchAll(s.URL+"/a", func(float64) {}); err != nil {
				t.Fatal(err)
			}
		}
		offset := random.IntN(len(content) + 10)
		p := make([]byte, 1<<random.IntN(19))
		n, _ := file.ReadAt(p, int64(offset))
		if want := content[min(offset, len(content)):min(offset+len(p), len(content))]; !bytes.Equal(p[:n], want) {
			t.Fatalf("%d bytes at %d are wrong", len(p), offset)
		}
	}
	requests, fetched := s.TakeTotals()
	if err := Confirm(); err != nil || fetched != int64(len(content)) || Fetched() != (Traffic{Requests: requests, Bytes: fetched}) {
		t.Errorf("the server sent %d of %d bytes in %d requests; the client counts %+v, and says %v", fetched, len(content), requests, Fetched(), err)
	}
}

func TestAChangeIsFoundOnAServerThatGivesNoVersion(t *testing.T) {
	s := serve(t, noise(100000, 1), "")
	Use(t.Context(), Access{}, t.TempDir())
	defer Forget()
	if _, err := Open(s.URL + "/a"); err != nil || Confirm() != nil {
		t.Fatal(err, Confirm())
	}
	s.Fail(func(_ int, w http.ResponseWriter, r *http.Request) bool { return answer(w, r, noise(100000, 2), "") })
	if err := Confirm(); !strings.Contains(fmt.Sprint(err), "changed on the server") {
		t.Errorf("got %v", err)
	}
}
