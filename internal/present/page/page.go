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
	Warnings    []string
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
	Context  []string
	Sections []section
}

// Write writes the page: the headline, the charts that show it, the report's tables, and the environment.
func Write(
	w io.Writer, rec *record.Record, headline string, report doc.Document, layout Layout, prose doc.Prose,
) error {
	t, err := template.New("page").Funcs(functions(prose)).Parse(source)
	if err != nil {
		return err
	}
	return t.Execute(w, compose(rec, headline, report, layout))
}

// compose lays out a page. The report's opening text goes under the headline, its findings and the warnings into the
// first section, and whatever the layout leaves into the last.
func compose(rec *record.Record, headline string, report doc.Document, layout Layout) page {
	var draft Draft
	var findings doc.Document
	// A run's conclusions come before its opening text, and keep their code with them.
	for ; record.SectionOf[record.Run](rec) != nil && len(report) > 0 && report[0].Kind != doc.Text; report = report[1:] {
		if b := report[0]; b.Kind != doc.Finding {
			findings = append(findings, b)
		} else if b.Text != headline {
			findings.Add(doc.Text, b.Text)
		}
	}
	for len(report) > 0 && report[0].Kind == doc.Text {
		draft.context = append(draft.context, report[0].Text)
		report = report[1:]
	}
	part := "" // the title of the part that the blocks are about, since a finding leaves its heading behind
	for _, b := range report {
		if b.Kind == doc.Heading {
			part = partPrefix(rec, b.Text)
		}
		if b.Kind != doc.Finding {
			draft.report = append(draft.report, b)
		} else if b.Text != headline {
			findings.Add(doc.Text, part+b.Text)
		}
	}
	layout(&draft, rec)
	draft.add(section{Title: "The figures", Body: draft.report})
	if len(draft.sections) > 0 {
		first := &draft.sections[0]
		first.Warnings = rec.Warnings
		first.Body = slices.Concat(findings, first.Body)
	}
	return page{
		Record:   rec,
		Headline: headline,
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
