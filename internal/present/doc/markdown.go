package doc

import (
	"regexp"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
)

var (
	// markup matches what Markdown would interpret: punctuation, a bare address, and the start of a list item.
	markup    = regexp.MustCompile("[\\\\`*_\\[\\]<>|~&#$!@]|://|\\bwww\\.|^[-+=]|^\\d+[.)] ")
	backticks = regexp.MustCompile("`+")
)

func escapeMarkdown(text string) string {
	return markup.ReplaceAllStringFunc(Printable(quote.Exact(text)), func(found string) string {
		// The backslash goes before the first punctuation: after "www", or after a list's number.
		i := len(found) - len(strings.TrimLeft(found, "w0123456789"))
		return found[:i] + `\` + found[i:]
	})
}

func (p Prose) markdown(sentence string) string {
	var out strings.Builder
	for _, span := range p.Spans(sentence) {
		if span.Code && !strings.Contains(span.Text, "`") {
			out.WriteString("`" + Printable(span.Text) + "`")
		} else {
			out.WriteString(escapeMarkdown(span.Text))
		}
	}
	return out.String()
}

// Markdown renders the document as GitHub's Markdown.
func (d Document) Markdown(prose Prose) string {
	var blocks []string
	for _, b := range d {
		text := prose.markdown(strings.TrimSpace(b.Text))
		switch b.Kind {
		case Heading:
			text = "## " + text
		case Finding:
			text = "**" + text + "**"
		case Item:
			text = "- " + text
		case Code:
			text = fenced(b.Text)
		case Grid:
			if text != "" {
				text = "### " + text + "\n\n"
			}
			text += b.Table.markdown()
		}
		blocks = append(blocks, text+"\n")
	}
	return strings.Join(blocks, "\n")
}

// fenced returns code between fences that are longer than any run of backticks in it.
func fenced(code string) string {
	length := 3
	for _, run := range backticks.FindAllString(code, -1) {
		length = max(length, len(run)+1)
	}
	fence := strings.Repeat("`", length)
	return fence + "\n" + printableLines(code) + "\n" + fence
}

func (t *Table) markdown() string {
	left := strings.Repeat(" :-- |", t.Labels)
	right := strings.Repeat(" --: |", len(t.Header)-t.Labels)
	lines := []string{markdownRow(t.Header), "|" + left + right}
	for _, cells := range t.Rows {
		lines = append(lines, markdownRow(cells))
	}
	return strings.Join(lines, "\n")
}

func markdownRow(cells []string) string {
	line := "|"
	for _, cell := range cells {
		content := strings.TrimLeft(cell, " ")
		indent := strings.Repeat("&nbsp;", len(cell)-len(content))
		content = strings.ReplaceAll(content, "\n", " ")
		line += " " + indent + escapeMarkdown(content) + " |"
	}
	return line
}
