// Package page writes a record as one HTML file that needs no network and no script.
package page

import (
	_ "embed" // for the template
	"html"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/h5gauge/h5gauge/internal/base/quote"
	"github.com/h5gauge/h5gauge/internal/present/chart"
	"github.com/h5gauge/h5gauge/internal/present/doc"
	"github.com/h5gauge/h5gauge/internal/record"
)

//go:embed page.html
var source string

// A Layout adds a command's charts to its page. It may move parts of the report among them.
type Layout func(*Draft, *record.Record)

// A Draft is a page that a Layout is filling in.
type Draft struct {
	context  []string // lines under the headline
	sections []section
	report   doc.Document // the blocks that no section has taken, which go in the last one
}

type section struct {
	Title, Note string
	Figures     []figure
	Body        doc.Document
}

type figure struct {
	Caption string
	Chart   chart.Chart
}

// A page is what the template shows.
type page struct {
	*record.Record
	Headline string
	Answer   doc.Document
	Context  []string
	Sections []section
}

// Write writes the page: the summary's first sentence as the headline, the rest of the answer, the charts that show it,
// the report's tables, and the environment.
func Write(
	w io.Writer, rec *record.Record, summary string, report doc.Document, layout Layout, prose doc.Prose,
) error {
	t, err := template.New("page").Funcs(functions(prose)).Parse(source)
	if err != nil {
		return err
	}
	return t.Execute(w, compose(rec, summary, report, layout))
}

// compose lays out a page. Above the charts stand the headline, the report's findings, the list that follows its
// answer, its opening text and the warnings. Whatever the layout leaves goes into the last section.
func compose(rec *record.Record, summary string, report doc.Document, layout Layout) page {
	var draft Draft
	var answer doc.Document
	headline, report := report.UnderHeadline(summary)
	for ; len(report) > 0 && report[0].Kind == doc.Finding; report = report[1:] {
		answer.Add(doc.Text, report[0].Text)
	}
	for ; len(report) > 0 && report[0].Kind == doc.Item; report = report[1:] {
		answer = append(answer, report[0])
	}
	for ; len(report) > 0 && report[0].Kind == doc.Text; report = report[1:] {
		draft.context = append(draft.context, report[0].Text)
	}
	part := "" // the title of the part that the blocks are about, since a finding leaves its heading behind
	for _, b := range report {
		if b.Kind == doc.Heading {
			part = partPrefix(rec, b.Text)
		}
		if b.Kind == doc.Finding {
			answer.Add(doc.Text, part+b.Text)
		} else {
			draft.report = append(draft.report, b)
		}
	}
	layout(&draft, rec)
	draft.add(section{Title: "The figures", Body: draft.report})
	return page{
		Record:   rec,
		Headline: headline,
		Answer:   answer,
		Context:  draft.context,
		Sections: draft.sections,
	}
}

// partPrefix returns the start of a finding that stands under a heading. It is "" unless that is the title of one of
// several datasets that were explained or tuned.
func partPrefix(rec *record.Record, heading string) string {
	hasTitle := func(part *record.Record) bool { return part.Title == heading }
	if rec.Explanation() == nil || len(rec.Parts) == 0 || !slices.ContainsFunc(rec.WithParts(), hasTitle) {
		return ""
	}
	return heading + ". "
}

// add appends the sections that have anything to show.
func (d *Draft) add(sections ...section) {
	for _, s := range sections {
		if len(s.Figures) > 0 || len(s.Body) > 0 {
			d.sections = append(d.sections, s)
		}
	}
}

// eachPart lays out a record and then its parts. If there are parts, each section's title starts with that of its
// part.
func (d *Draft) eachPart(rec *record.Record, layout Layout) {
	for _, part := range rec.WithParts() {
		first := len(d.sections)
		layout(d, part)
		for i := first; i < len(d.sections) && len(rec.Parts) > 0; i++ {
			d.sections[i].Title = part.Title + ": " + d.sections[i].Title
		}
	}
}

// functions returns the template's functions. Those that return template.HTML escape their own text.
func functions(prose doc.Prose) template.FuncMap {
	return template.FuncMap{
		"svg":      func(c chart.Chart) template.HTML { return template.HTML(c.SVG()) },
		"table":    table,
		"sentence": func(text string) template.HTML { return sentence(prose.Spans(text)) },
		"text":     quote.Exact,
		"code":     quote.Valid,
	}
}

func escape(text string) string { return html.EscapeString(quote.Exact(text)) }

// sentence returns the spans as HTML, with code marked as such.
func sentence(spans []doc.Span) template.HTML {
	var out strings.Builder
	for _, span := range spans {
		if span.Code {
			out.WriteString("<code>" + html.EscapeString(quote.Valid(span.Text)) + "</code>")
		} else {
			out.WriteString(escape(span.Text))
		}
	}
	return template.HTML(out.String())
}

// table returns a table as HTML. The template would take seconds over the cells of a large result.
func table(t *doc.Table) template.HTML {
	var out strings.Builder
	row := func(tag string, cells []string) {
		out.WriteString("<tr>")
		for i, cell := range cells {
			class := ""
			if i < t.Labels {
				class = ` class="label"`
			}
			out.WriteString("<" + tag + class + ">" + escape(cell) + "</" + tag + ">")
		}
		out.WriteString("</tr>\n")
	}
	out.WriteString("<table><thead>")
	row("th", t.Header)
	out.WriteString("</thead><tbody>")
	for _, cells := range t.Rows {
		row("td", cells)
	}
	out.WriteString("</tbody></table>")
	return template.HTML(out.String())
}
