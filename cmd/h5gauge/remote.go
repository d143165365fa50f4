package main

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/h5gauge/h5gauge/internal/app"
	"github.com/h5gauge/h5gauge/internal/base/units"
	"github.com/h5gauge/h5gauge/internal/remote"
	"github.com/h5gauge/h5gauge/internal/remote/readers"
	"github.com/h5gauge/h5gauge/internal/rewrite"
)

const objectStorage section = "Object storage"

// accessFlags say how s3:// names are reached.
func accessFlags(access *remote.Access) []flag {
	parseEndpoint := func(text string) (string, error) {
		_, err := remote.ParseEndpoint(text)
		return text, err
	}
	return append([]flag{
		objectStorage.value("endpoint", "reach s3:// names at the server `URL` (default: $AWS_ENDPOINT_URL, the AWS profile's, or Amazon's)",
			into(&access.Endpoint, parseEndpoint)),
		objectStorage.toggle("anonymous", "reach s3:// names without credentials, even if there are some", &access.Anonymous),
	}, withoutVariables(objectStorage.toggle("cloud-credentials",
		"if there are no other credentials for s3:// names, ask the metadata service of this cloud machine or container",
		&access.CloudCredentials))...)
}

// remoteFlags are those with which explain and tune price a file on object storage.
func remoteFlags(r *app.Remotely) []flag {
	return append([]flag{
		objectStorage.list("remote",
			"count the requests that `READER` would make for the file on S3 or a web server: "+strings.Join(readers.Names(), ", ")+
				" or all (default: all for a URL, or else none)",
			allOnto(&r.Readers, parseReaders)),
		objectStorage.value("latency", "take each request to wait `TIME` for its first byte (default: 30ms)",
			into(&r.Network.LatencySeconds, parseLatency)),
		objectStorage.value("bandwidth", "take each request to deliver `SIZE` a second (default: 86M, which is 90 MB)",
			into(&r.Network.BytesPerSecond, parseBandwidth)),
	}, accessFlags(&r.Access)...)
}

// otherReaderNames turns the versions that people give into the names of the readers.
var otherReaderNames = strings.NewReplacer("ros3:1.10", readers.Plain, "ros3:2.2", readers.ROS3v2, "ros3:2.x", readers.ROS3v2)

func parseReaders(text string) ([]string, error) {
	names, err := someOf(readers.Names())(otherReaderNames.Replace(strings.ToLower(text)))
	if err == nil && len(names) == 0 {
		err = errors.New("it is empty; name a reader, or all")
	}
	return names, err
}

func parseLatency(text string) (float64, error) {
	latency, err := units.ParseDuration(text)
	if err == nil && (latency < time.Microsecond || latency > 5*time.Second) {
		err = errors.New("that is out of range; give a time with its unit, from 1us to 5s, such as 30ms")
	}
	return latency.Seconds(), err
}

func parseBandwidth(text string) (float64, error) {
	bytes, err := units.ParseSize(strings.TrimSuffix(strings.ToLower(strings.TrimSpace(text)), "/s"))
	if err != nil || bytes < 10*units.KiB {
		return 0, errors.New("give bytes a second, and not bits, from 10K up, such as 90M or 1.2G")
	}
	return float64(bytes), nil
}

// placementFlags are those with which rechunk lays a file out for remote readers.
func placementFlags(p *rewrite.Placement) []flag {
	return withoutVariables(
		changing.value("metadata",
			"`WHERE` to put the headers and chunk indexes: first, which saves requests on object storage, or anywhere "+
				"(default: first if the input has them first)",
			into(&p.Metadata, oneOf([]string{"first", "anywhere"}, rewrite.First, rewrite.Anywhere))),
		changing.value("page-size",
			"allocate the file in pages of `SIZE`, for readers that have a page buffer, or none (default: as in the input)",
			into(&p.PageBytes, parsePageSize)))
}

func parsePageSize(text string) (int64, error) {
	if strings.EqualFold(strings.TrimSpace(text), "none") {
		return rewrite.NoPages, nil
	}
	return size(512, units.GiB)(text) // These are libhdf5's limits.
}

// forObjects lists the flags of run that mean something on object storage.
var forObjects = []string{
	"dir", "endpoint", "anonymous", "cloud-credentials", "shape", "type", "chunk", "filter", "read", "transfer", "depth", "repeat",
	"margin", "seed", "no-verify", "out", "no-save", "json", "cube-derived",
}

// checkObjectFlags refuses the flags that do not suit the storage that run is given.
func checkObjectFlags(r *app.Run, a arguments) error {
	isURL := remote.IsURL(r.Dir) || slices.ContainsFunc(r.OtherDirs, remote.IsURL)
	for _, name := range slices.Sorted(maps.Keys(a.values)) {
		switch {
		case !a.has(name) || a.fromVariable[name]:
		case isURL && !slices.Contains(forObjects, name):
			return fmt.Errorf("--%s is for a folder; on object storage, give --shape, --chunk, --filter, --read, --depth and --repeat", name)
		case !isURL && slices.Contains([]string{"endpoint", "anonymous", "cloud-credentials"}, name):
			return fmt.Errorf("--%s is for object storage; add --dir s3://BUCKET/PREFIX", name)
		}
	}
	return nil
}
