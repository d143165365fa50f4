package storage

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

var (
	filterAliases = map[string]string{"deflate": "gzip", "zlib": "gzip", "zstandard": "zstd"}
	// These are the names that h5py and hdf5plugin use.
	parameterAliases = map[string]string{"clevel": "level", "cname": "codec"}
	paramMark        = regexp.MustCompile(`\s*[:=]\s*`)
	stageMark        = regexp.MustCompile(`\s*[,+;]\s*|\s+`)
	exponentSign     = regexp.MustCompile(`(\de)\+`)
)

// ParseFilters reads a pipeline such as "shuffle,gzip:4" or "blosc:codec=zstd:level=9". A filter is a name or
// a registered number. After colons come either its parameters by name, or the raw values that H5Pset_filter
// takes. "none" is the empty pipeline.
func ParseFilters(text string) ([]Filter, error) {
	filters, err := parsePipeline(text)
	if err := cmp.Or(err, filters.Validate()); err != nil {
		return nil, err
	}
	return filters, nil
}

// Validate refuses values that one of libhdf5's own filters does not take.
func (p Pipeline) Validate() error {
	for _, f := range p {
		switch {
		case f.ID < firstPluginID && !f.Known():
			return unknownFilter(f.Name())
		case f.ID == Gzip && (len(f.Params) != 1 || f.Params[0] > 9):
			return errors.New("gzip takes one level from 0 to 9, as in gzip:4")
		case f.ID == Szip && len(f.Params) != 2:
			return errors.New("szip takes no parameters, or its coding and pixels per block, as in szip:32:16")
		case (f.ID == Shuffle || f.ID == Fletcher32) && f.Params != nil:
			return fmt.Errorf("%s takes no parameters; leave them out", f.Name())
		}
	}
	return nil
}

func parsePipeline(text string) (Pipeline, error) {
	text = paramMark.ReplaceAllString(strings.ToLower(strings.TrimSpace(text)), ":")
	if text == "none" {
		return nil, nil
	}
	var filters Pipeline
	for _, words := range splitStages(exponentSign.ReplaceAllString(text, "$1")) {
		f, err := parseFilter(words[0], words[1:])
		if err != nil {
			return nil, err
		}
		filters = append(filters, f)
	}
	return filters, nil
}

// splitStages returns the words of each filter. A parameter after a comma belongs to the filter before it.
func splitStages(text string) (stages [][]string) {
	var kind filterKind
	for _, stage := range stageMark.Split(text, -1) {
		words := strings.Split(stage, ":")
		p, found := kind.parameter(words[0])
		if found && (p.bare || len(words) > 1) {
			stages[len(stages)-1] = append(stages[len(stages)-1], words...)
			continue
		}
		kind = filterKinds[filterID(words[0])]
		stages = append(stages, words)
	}
	return stages
}

func unknownFilter(name string) error {
	return fmt.Errorf("unknown filter %q; choose from %s or a plugin's number, "+
		"with parameters after colons (gzip:4)", name, knownFilterNames())
}

// parseFilter reads one stage of a pipeline: its name, and the words after the name's colon.
func parseFilter(name string, words []string) (f Filter, err error) {
	f.ID = filterID(name)
	if f.ID == 0 {
		return f, unknownFilter(name)
	}
	kind := filterKinds[f.ID]
	switch {
	case len(words) == 0:
		f.Params = slices.Clone(kind.defaults)
	case len(kind.parameters) > 0 && strings.Trim(words[0], "-.0123456789") != "":
		f.Params, err = kind.parseNamed(words)
	default:
		f.Params, err = parseRaw(f, words)
	}
	if f.ID == Bitshuffle && len(f.Params) == 2 && f.Params[1] == bitshuffleZstd {
		f.Params = append(f.Params, 3) // the plugin reads a level whether or not one is there
	}
	return f, err
}

func parseRaw(f Filter, words []string) (params []uint32, err error) {
	for _, word := range words {
		param, err := strconv.ParseUint(word, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("parameter %q of %s is not a whole number; %s", word, f.Name(), f.usage())
		}
		params = append(params, uint32(param))
	}
	return params, nil
}

func (f Filter) usage() string {
	if !f.Known() {
		return "give its raw values, as in " + f.Name() + ":1:2"
	}
	return filterKinds[f.ID].usage()
}

func (k filterKind) usage() string {
	if len(k.parameters) == 0 {
		return k.name + " takes no parameters"
	}
	forms := make([]string, len(k.parameters))
	for i, p := range k.parameters {
		forms[i] = p.usage()
	}
	return fmt.Sprintf("%s takes %s", k.name, strings.Join(forms, ", "))
}

func (p parameter) usage() string {
	switch {
	case p.bare:
		return p.name
	case p.words != nil:
		return p.name + "=" + strings.Join(slices.Sorted(maps.Keys(p.words)), "|")
	case p.real:
		return p.name + "=NUMBER"
	}
	return fmt.Sprintf("%s=%d..%d", p.name, p.low, p.high)
}

// parameter looks up a parameter by its name or an alias.
func (k filterKind) parameter(name string) (parameter, bool) {
	for _, p := range k.parameters {
		if p.name == name || p.name == parameterAliases[name] {
			return p, true
		}
	}
	return parameter{}, false
}

// parseNamed reads names that are each followed by a value. A codec needs no name, as in blosc:zstd.
func (k filterKind) parseNamed(words []string) ([]uint32, error) {
	params := slices.Clone(k.defaults)
	given := map[int]bool{}
	for len(words) > 0 {
		if _, isCodec := k.parameters[0].words[words[0]]; isCodec {
			words = slices.Insert(words, 0, k.parameters[0].name)
		}
		p, found := k.parameter(words[0])
		switch {
		case !found:
			return nil, fmt.Errorf("%s has no parameter %q; %s", k.name, words[0], k.usage())
		case given[p.at] || p.mode != nil && len(given) > 0:
			return nil, fmt.Errorf("%s of %s contradicts an earlier parameter; give one of them", p.name, k.name)
		case !p.bare && len(words) == 1:
			return nil, fmt.Errorf("%s of %s needs a value: %s", p.name, k.name, p.usage())
		}
		given[p.at] = true
		words = words[1:]
		if p.mode != nil {
			params = slices.Clone(p.mode)
		}
		if p.bare {
			continue
		}
		for len(params) <= p.at {
			params = append(params, 0)
		}
		if !p.set(params, words[0]) {
			return nil, fmt.Errorf("%s of %s cannot be %q; write %s", p.name, k.name, words[0], p.usage())
		}
		words = words[1:]
	}
	return params, nil
}

// set stores the value in params, and reports whether the parameter can have it.
func (p parameter) set(params []uint32, value string) bool {
	if p.real {
		number, err := strconv.ParseFloat(value, 64)
		putReal(params[p.at:], number)
		return err == nil && number > 0 && number <= float64(p.high)
	}
	if code, ok := p.words[value]; ok {
		params[p.at] = code
		return true
	}
	number, err := strconv.ParseInt(value, 10, 32)
	params[p.at] = uint32(number)
	return err == nil && p.allows(params[p.at])
}

func (p parameter) allows(value uint32) bool {
	if p.words != nil {
		return slices.Contains(slices.Collect(maps.Values(p.words)), value)
	}
	number := int64(int32(value))
	return p.real || p.bare || p.low <= number && number <= p.high
}

// Numbers below firstPluginID are reserved for the library.
const firstPluginID = 256

// filterID returns 0 for an unknown name. The library's own filters go by name alone, so that "gzip,4" is no szip.
func filterID(name string) int {
	for id, kind := range filterKinds {
		if kind.name == name || kind.name == filterAliases[name] {
			return id
		}
	}
	if id, err := strconv.ParseUint(name, 10, 16); err == nil && (id >= firstPluginID || filterKinds[int(id)].name == "") {
		return int(id)
	}
	return 0
}

// FormatFilters returns the pipeline as ParseFilters reads it. A stored filter is shown with its
// creation values, where those are known.
func FormatFilters(filters []Filter) string {
	if len(filters) == 0 {
		return "none"
	}
	stages := make([]string, len(filters))
	for i, f := range filters {
		if created, err := CreationValues(f); err == nil {
			f = created
		}
		stages[i] = strings.Join(append([]string{f.Name()}, f.words()...), ":")
	}
	return strings.Join(stages, ",")
}

// words returns the parameters by name if that says exactly the same, and else the raw values.
func (f Filter) words() (words []string) {
	kind := filterKinds[f.ID]
	for _, p := range kind.parameters {
		if word := p.format(f.Params); word != "" {
			words = append(words, word)
		}
	}
	if len(words) > 0 && !kind.byPosition {
		params, err := kind.parseNamed(paramMark.Split(strings.Join(words, ":"), -1))
		if err == nil && slices.Equal(params, f.Params) {
			return words
		}
	}
	words = nil
	for _, param := range f.Params {
		words = append(words, fmt.Sprint(param))
	}
	return words
}

// applies reports whether params hold a value of the parameter.
func (p parameter) applies(params []uint32) bool {
	return p.at < len(params) && (p.mode == nil || p.mode[0] == params[0])
}

// format returns "" for a parameter that is absent, or left to the filter.
func (p parameter) format(params []uint32) string {
	switch {
	case !p.applies(params), p.name == "block" && params[p.at] == 0:
		return ""
	case p.bare:
		return p.name
	case p.real && p.at+1 < len(params):
		return fmt.Sprintf("%s=%g", p.name, math.Float64frombits(uint64(params[p.at])|uint64(params[p.at+1])<<32))
	}
	for word, code := range p.words {
		if code == params[p.at] {
			return p.name + "=" + word
		}
	}
	return fmt.Sprintf("%s=%d", p.name, int32(params[p.at]))
}
