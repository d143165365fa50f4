package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	v4 "github.com/aws/aws-sdk-go-v2/aws/signer/v4"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/credentials/ec2rolecreds"
	"github.com/aws/aws-sdk-go-v2/credentials/endpointcreds"
	"github.com/aws/aws-sdk-go-v2/credentials/processcreds"
	"github.com/aws/aws-sdk-go-v2/feature/ec2/imds"
	"github.com/aws/smithy-go/encoding/httpbinding"
	"github.com/aws/smithy-go/logging"
)

// Access says how s3:// names are reached. What it leaves out comes from AWS's variables and files.
type Access struct {
	Endpoint         string // the URL of a server other than Amazon's
	Anonymous        bool   // no request is signed
	CloudCredentials bool   // the cloud's metadata service may be asked for credentials
}

// EndpointFromEnvironment returns the endpoint that AWS's variables name, or "".
func EndpointFromEnvironment() string {
	return cmp.Or(os.Getenv("AWS_ENDPOINT_URL_S3"), os.Getenv("AWS_ENDPOINT_URL"))
}

// ParseEndpoint checks the URL of a server. Without a scheme, it is taken to use https.
func ParseEndpoint(text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	endpoint, err := url.Parse(text)
	if err != nil || IsS3(text) || !IsURL(text) || endpoint.Host == "" || endpoint.User != nil || endpoint.RawQuery != "" {
		return nil, errors.New("give the server's address alone, such as https://s3.example.org or http://127.0.0.1:9100")
	}
	return endpoint, nil
}

// An account is the server and the credentials for s3:// names.
type account struct {
	endpoint    *url.URL                // nil for Amazon's
	credentials aws.CredentialsProvider // nil for anonymous access
	signer      *v4.Signer
	http        *http.Client
	region      string
	regions     sync.Map // by bucket, the region that the server named in place of ours
}

var errMetadataNotAsked = errors.New("the metadata service is not asked")

// noMetadata takes the place of the clients for the metadata services of EC2 and of containers.
type noMetadata struct{}

func (noMetadata) GetMetadata(context.Context, *imds.GetMetadataInput, ...func(*imds.Options)) (*imds.GetMetadataOutput, error) {
	return nil, errMetadataNotAsked
}

func (noMetadata) Do(*http.Request) (*http.Response, error) { return nil, errMetadataNotAsked }

func loadAccount(ctx context.Context, access Access) (*account, error) {
	options := []func(*config.LoadOptions) error{
		config.WithDefaultsMode(aws.DefaultsModeStandard), // The mode "auto" would ask the metadata service for the region.
		config.WithDefaultRegion("us-east-1"),
		config.WithLogger(logging.Nop{}),
	}
	if access.Anonymous {
		options = append(options, config.WithCredentialsProvider(aws.AnonymousCredentials{}))
	}
	if !access.CloudCredentials {
		options = append(options,
			config.WithEC2RoleCredentialOptions(func(o *ec2rolecreds.Options) { o.Client = noMetadata{} }),
			config.WithEndpointCredentialOptions(func(o *endpointcreds.Options) {
				o.HTTPClient = noMetadata{}
				o.Retryer = aws.NopRetryer{}
			}))
	}
	settings, err := config.LoadDefaultConfig(ctx, options...)
	if err != nil {
		return nil, fmt.Errorf("AWS's settings cannot be used: %w", err)
	}
	a := &account{
		region: settings.Region,
		signer: v4.NewSigner(func(o *v4.SignerOptions) { o.DisableURIPathEscaping = true }), // S3 escapes a path only once.
		http:   newHTTPClient(nil),
	}
	if own, ok := settings.HTTPClient.(*awshttp.BuildableClient); ok { // It has the certificates of AWS_CA_BUNDLE.
		a.http = newHTTPClient(own.GetTransport().TLSClientConfig.RootCAs)
	}
	if text := cmp.Or(access.Endpoint, configuredEndpoint(ctx, settings)); text != "" {
		a.endpoint, err = ParseEndpoint(text)
		if err != nil {
			return nil, fmt.Errorf("the endpoint in AWS's settings cannot be used: %w", err)
		}
	}
	if access.Anonymous {
		return a, nil
	}
	_, err = settings.Credentials.Retrieve(ctx)
	switch {
	case errors.Is(err, errMetadataNotAsked): // It comes last among the sources, so there are no credentials.
	case err != nil:
		return nil, credentialsError(err)
	default:
		a.credentials = settings.Credentials
	}
	return a, nil
}

// configuredEndpoint returns the endpoint that a variable or else the profile names, for S3 or for all services. It is ""
// if there is none, or if the settings say to ignore it.
func configuredEndpoint(ctx context.Context, settings aws.Config) string {
	if ignored, _, _ := config.GetIgnoreConfiguredEndpoints(ctx, settings.ConfigSources); ignored { // It never fails.
		return ""
	}
	if endpoint := EndpointFromEnvironment(); endpoint != "" {
		return endpoint
	}
	for _, source := range settings.ConfigSources {
		if profile, ok := source.(config.SharedConfig); ok {
			endpoint, _, _ := profile.GetServiceBaseEndpoint(ctx, "S3") // It never fails.
			return cmp.Or(endpoint, aws.ToString(settings.BaseEndpoint))
		}
	}
	return aws.ToString(settings.BaseEndpoint)
}

// credentialsError leaves out the message of a credential_process, which quotes all that the program printed.
func credentialsError(err error) error {
	const remedy = "; for a public bucket, add --anonymous"
	if _, ok := errors.AsType[*processcreds.ProviderError](err); ok {
		return errors.New("the AWS profile's credential_process failed, or printed no valid credentials" + remedy)
	}
	return fmt.Errorf("cannot get AWS credentials (%w)"+remedy, err)
}

func (a *account) regionOf(bucket string) string {
	if region, ok := a.regions.Load(bucket); ok {
		return region.(string)
	}
	return a.region
}

var (
	bucketName = regexp.MustCompile(`^[\w.-]+$`)
	hostLabel  = regexp.MustCompile(`^[a-z0-9-]{1,63}$`)
)

// moveToRegion follows S3's answer that the bucket is in another region, and reports whether it gave one.
func (a *account) moveToRegion(bucket string, response *http.Response) bool {
	region := response.Header.Get("X-Amz-Bucket-Region")
	if response.StatusCode < 300 || !hostLabel.MatchString(region) || region == a.regionOf(bucket) {
		return false
	}
	a.regions.Store(bucket, region)
	return true
}

// urlOf returns the address of an object. Only Amazon is asked with the bucket in the host's name.
func (a *account) urlOf(bucket, key string) *url.URL {
	region := a.regionOf(bucket)
	address := url.URL{Scheme: "https", Host: "s3." + region + ".amazonaws.com"}
	if strings.HasPrefix(region, "cn-") {
		address.Host += ".cn"
	}
	switch {
	case a.endpoint != nil:
		address = *a.endpoint
		address.Path = strings.TrimSuffix(address.Path, "/") + "/" + bucket
	case hostLabel.MatchString(bucket):
		address.Host = bucket + "." + address.Host
	default: // Amazon's certificate does not cover a bucket's name that has dots.
		address.Path = "/" + bucket
	}
	address.Path += "/" + key
	address.RawPath = httpbinding.EscapePath(address.Path, false)
	return &address
}

// emptyBodyHash is the SHA-256 of no bytes.
const emptyBodyHash = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// sign adds Signature Version 4 to a request, unless access is anonymous. Temporary credentials are renewed.
func (a *account) sign(request *http.Request, bucket, bodyHash string) error {
	if a.credentials == nil {
		return nil
	}
	credentials, err := a.credentials.Retrieve(request.Context())
	if err != nil {
		return credentialsError(err)
	}
	bodyHash = cmp.Or(bodyHash, emptyBodyHash)
	request.Header.Set("X-Amz-Content-Sha256", bodyHash)
	return a.signer.SignHTTP(request.Context(), credentials, request, bodyHash, "s3", a.regionOf(bucket), time.Now())
}
