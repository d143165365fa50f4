package plan

import (
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/units"
)

// A Walk is the way in which boxes move through a dataset.
type Walk int

// The walks.
const (
	Sweep   Walk = iota // adjacent boxes tile the dataset, clipped at its edges
	Chunks              // the same boxes, grouped by the chunk in which each starts
	Random              // boxes at seeded, uniformly random places
	Shuffle             // the boxes of a sweep, each once, in seeded random order
)

var walkNames = []string{"sweep", "chunks", "random", "shuffle"}

// Scatters reports whether each box of the walk may lie anywhere.
func (w Walk) Scatters() bool { return w == Random || w == Shuffle }

// Whole is the box extent that spans its axis.
const Whole = 0

// A Pattern is an access pattern, apart from any dataset. Every field but Box is optional.
type Pattern struct {
	Box    []int64 // extent along each axis, or Whole
	Walk   Walk
	Order  []int64 // axes from fastest to slowest, counted from 1; default: the last axis fastest
	Stride []int64 // every n-th element inside the box
	Step   []int64 // distance between boxes; default: the box, or 1 for Random
	At     []int64 // the first box's corner; no box starts below it on any axis
	Count  int64   // boxes; default: those of one sweep. A longer sweep starts over.
	Reopen bool    // close and open the file between boxes
	Weight float64 // how many times the pattern counts in a workload; default 1
	Batch  int64   // boxes in one call, as in an index list; default 1
	Field  string  // the one field of a compound element that is read; default: the whole element
	Flush  bool    // flush the file after each call that writes
	Reads  int64   // the percentage of a written pattern's calls that read instead; below 100
}

var optionNames = []string{
	"walk", "order", "stride", "step", "at", "count", "batch", "field", "flush", "reopen", "weight", "reads",
}

var (
	// optionStart matches an option's name. After field=, it also consumes the value, which may look like an option.
	optionStart = regexp.MustCompile(
		`(?i)\b(field\s*=)\s*(?:"(?:[^"\\]|\\.)*"|'[^']*'|[^\s,;]*)|\b([a-z_]+\s*=)|\b(reopen|flush)\b`)
	plainName = regexp.MustCompile(`^[\pL\pN_.-]+$`)
)

// An option is a name, in lower case, with its value as it was typed.
type option struct{ name, value string }

// splitOptions cuts a pattern into its box and its options.
func splitOptions(text string) (box string, options []option) {
	marks := optionStart.FindAllStringSubmatchIndex(text, -1)
	label, _, indexed := strings.Cut(text, "[")
	if indexed && !strings.Contains(label, "=") { // the name before an index is no option
		marks = slices.DeleteFunc(marks, func(mark []int) bool { return mark[0] < len(label) })
	}
	marks = append(marks, []int{len(text)}) // each part ends at the next mark
	for i, mark := range marks[:len(marks)-1] {
		nameEnd := max(mark[3], mark[5], mark[7])
		options = append(options, option{
			name:  strings.ToLower(strings.TrimRight(text[mark[0]:nameEnd], "= \t\r\n")),
			value: strings.Trim(text[nameEnd:marks[i+1][0]], ",; \t\r\n"),
		})
	}
	return text[:marks[0][0]], options
}

// Parse reads a box followed by options, such as ":,1,1 walk=random count=100". Every number
// counts elements. It refuses the forms that depend on a dataset, such as "4K", which ParseFor reads.
func Parse(text string) (Pattern, error) {
	box, options := splitOptions(text)
	var p Pattern
	if err := p.setBox(box); err != nil {
		return Pattern{}, err
	}
	if err := p.parseOptions(options); err != nil {
		return Pattern{}, err
	}
	return p, nil
}

func (p *Pattern) parseOptions(options []option) error {
	seen := map[string]bool{}
	for _, o := range options {
		if seen[o.name] {
			return fmt.Errorf("%s is given twice; keep one", o.name)
		}
		seen[o.name] = true
		if err := p.parseOption(o.name, o.value); err != nil {
			return fmt.Errorf("%s=%s: %w", o.name, o.value, err)
		}
	}
	return nil
}

// parseBox reads one extent, or a colon, for each axis.
func (p *Pattern) parseBox(text string) error {
	if strings.TrimSpace(text) == "" {
		return errors.New("a pattern starts with the shape of each selection: a length for each axis, " +
			"or : for the whole axis, as in '1,:,:'")
	}
	items, err := units.SplitList(text)
	if err != nil {
		return err
	}
	p.Box = make([]int64, len(items))
	for a, item := range items {
		if item == ":" {
			continue
		}
		p.Box[a], err = units.ParseCount(item)
		if err != nil {
			return fmt.Errorf("%w; give a length or : for each axis, and options look like walk=random", err)
		}
		if p.Box[a] == 0 {
			return fmt.Errorf("axis %d of the selection has length 0; give its length (1 for a single index, whose position goes in at=), "+
				"or : for the whole axis", a+1)
		}
	}
	return nil
}

func (p *Pattern) parseOption(name, value string) (err error) {
	switch name {
	case "walk":
		var walk int
		walk, err = units.Choose(value, walkNames...)
		p.Walk = Walk(walk)
	case "order":
		p.Order, err = units.ParseList(value, 0)
	case "stride":
		p.Stride, err = units.ParseList(value, 1)
	case "step":
		p.Step, err = units.ParseList(value, 1)
	case "at":
		p.At, err = units.ParseList(value, 0)
	case "count":
		p.Count, err = parsePositive(value)
	case "batch":
		p.Batch, err = parsePositive(value)
	case "field":
		p.Field, err = parseName(value)
	case "weight":
		p.Weight, err = strconv.ParseFloat(value, 64)
		if err != nil || p.Weight <= 0 || math.IsNaN(p.Weight) || math.IsInf(p.Weight, 0) {
			err = errors.New("it must be a number above 0")
		}
	case "reads":
		p.Reads, err = parseReads(value)
	case "reopen":
		p.Reopen = true
	case "flush":
		p.Flush = true
	default:
		return errors.New("unknown option; choose from " + strings.Join(optionNames, ", "))
	}
	if value != "" && (name == "reopen" || name == "flush") {
		return fmt.Errorf("%s takes no value", name)
	}
	return err
}

func parsePositive(text string) (int64, error) {
	n, err := units.ParseCount(text)
	if err == nil && n == 0 {
		return 0, errors.New("it must be at least 1")
	}
	return n, err
}

// parseReads reads the value of reads= as a whole percentage.
func parseReads(text string) (int64, error) {
	share, err := units.ParsePercent(text)
	percent := math.Round(100 * share)
	if err == nil && (percent >= 100 || math.Abs(percent-100*share) > 1e-6) {
		return 0, errors.New("give a whole percentage below 100; a pattern that only reads goes in --read")
	}
	return int64(percent), err
}

// parseName reads a name, which may be in quotes.
func parseName(text string) (string, error) {
	name, err := strconv.Unquote(text)
	if err != nil {
		name = text
		if len(text) > 1 && text[0] == '\'' && text[len(text)-1] == '\'' {
			name = text[1 : len(text)-1]
		}
	}
	if name == "" {
		return "", errors.New("the name is missing")
	}
	return name, nil
}

// formatName is the inverse of parseName.
func formatName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return strconv.Quote(name)
}

// String returns the pattern as Parse reads it.
func (p Pattern) String() string {
	extents := make([]string, len(p.Box))
	for a, extent := range p.Box {
		extents[a] = strconv.FormatInt(extent, 10)
		if extent == Whole {
			extents[a] = ":"
		}
	}
	words := []string{strings.Join(extents, ",")}
	if p.Walk > Sweep && p.Walk <= Shuffle {
		words = append(words, "walk="+walkNames[p.Walk])
	}
	for _, list := range p.lists() {
		if list.values != nil {
			words = append(words, list.name+"="+units.List(list.values))
		}
	}
	if p.Count != 0 {
		words = append(words, fmt.Sprintf("count=%d", p.Count))
	}
	if p.Batch != 0 {
		words = append(words, fmt.Sprintf("batch=%d", p.Batch))
	}
	if p.Field != "" {
		words = append(words, "field="+formatName(p.Field))
	}
	if p.Reads != 0 {
		words = append(words, fmt.Sprintf("reads=%d%%", p.Reads))
	}
	if p.Flush {
		words = append(words, "flush")
	}
	if p.Reopen {
		words = append(words, "reopen")
	}
	if p.Weight != 0 {
		words = append(words, "weight="+strconv.FormatFloat(p.Weight, 'f', -1, 64))
	}
	return strings.Join(words, " ")
}

// A namedList is an option that has a value for each axis, with the least value that it allows.
type namedList struct {
	name   string
	values []int64
	lowest int64
}

func (p Pattern) lists() []namedList {
	return []namedList{
		{name: "order", values: p.Order},
		{name: "stride", values: p.Stride, lowest: 1},
		{name: "step", values: p.Step, lowest: 1},
		{name: "at", values: p.At},
	}
}
