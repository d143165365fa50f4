package remote

import (
	"net/url"
	"path"
	"path/filepath"
	"regexp"
	"strings"
)

// hidden stands in a URL for a part that could be a secret.
const hidden = "ARG"

var (
	scheme = regexp.MustCompile(`(?i)^(s3|https?)://`)

	// A password that was typed without escapes may hold a slash, as AWS's secret keys do.
	userInText  = regexp.MustCompile(`(://)(?:[^/\s]*|[^/\s:\[]*:(?:/|\d*[^\d/\s])\S*?)@`)
	queryInText = regexp.MustCompile(`(://[^?\s]*\?)([^\s>"]*[^\s>'":,.])`)
	hiddenQuery = regexp.MustCompile(`^` + hidden + `\d*(:[^&=]*)?$`)

	datasetAfterPath  = regexp.MustCompile(`^([^/]*//[^/]*/.*?):([\pL_/].*)$`)
	datasetAfterQuery = regexp.MustCompile(`^(.*):([\pL_/][^&=:]*)$`)
)

// IsURL reports whether a name is that of an object on S3 or on a web server.
func IsURL(name string) bool { return scheme.MatchString(name) }

// IsS3 reports whether a name begins with s3://.
func IsS3(name string) bool { return len(name) >= 5 && strings.EqualFold(name[:5], "s3://") }

// Redact replaces the user, the password and the query of each URL in a text.
func Redact(text string) string {
	return queryInText.ReplaceAllStringFunc(withoutUsers(text), func(found string) string {
		parts := queryInText.FindStringSubmatch(found)
		if hiddenQuery.MatchString(parts[2]) {
			return found
		}
		return parts[1] + hidden
	})
}

// withoutUsers replaces the user and the password of each URL in a text. If a question mark comes before the @, what
// follows may be the rest of a query, and so is marked as one.
func withoutUsers(text string) string {
	return userInText.ReplaceAllStringFunc(text, func(found string) string {
		if strings.Contains(found, "?") {
			return "://" + hidden + "@?"
		}
		return "://" + hidden + "@"
	})
}

// RedactOperand is Redact for one word of a command line. It keeps the DATASET of URL:DATASET.
func RedactOperand(word string) string {
	if !IsURL(word) {
		return Redact(word)
	}
	address, dataset := cutDataset(word)
	if dataset == "" {
		return withoutSecrets(address)
	}
	return withoutSecrets(address) + ":" + dataset
}

// withoutSecrets is Redact for a text that is one URL, and may hold spaces and quotes.
func withoutSecrets(address string) string {
	address = withoutUsers(address)
	base, query, hasQuery := strings.Cut(address, "?")
	if !hasQuery || IsS3(address) || hiddenQuery.MatchString(query) {
		return address
	}
	return base + "?" + hidden
}

// HasHiddenParts reports whether Redact has removed something from a URL, so that it cannot be fetched as it is.
func HasHiddenParts(address string) bool {
	_, query, _ := strings.Cut(address, "?")
	return hiddenQuery.MatchString(query) || strings.Contains(address, "://"+hidden+"@")
}

// cutDataset separates URL:DATASET without asking the server. A dataset's name starts with a letter, _ or /, so a time
// of day in a key or in a query is no name. A colon at the end says that the URL has no dataset after it.
func cutDataset(operand string) (address, dataset string) {
	if address, ok := strings.CutSuffix(operand, ":"); ok {
		return address, ""
	}
	if base, query, ok := strings.Cut(operand, "?"); ok && !IsS3(operand) {
		if parts := datasetAfterQuery.FindStringSubmatch(query); parts != nil {
			return base + "?" + parts[1], parts[2]
		}
		return operand, ""
	}
	if parts := datasetAfterPath.FindStringSubmatch(operand); parts != nil {
		return parts[1], parts[2]
	}
	return operand, ""
}

// Base returns the last part of a path, or of a URL's path.
func Base(name string) string {
	if parsed, err := url.Parse(name); err == nil && IsURL(name) && !IsS3(name) {
		return path.Base("/" + parsed.Path)
	}
	return filepath.Base(name)
}
