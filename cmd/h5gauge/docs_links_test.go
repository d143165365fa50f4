package main

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// manualPages returns the pages under docs, as paths from the root of the checkout.
func manualPages(t *testing.T) (pages []string) {
	paths, err := filepath.Glob("../../docs/*.md")
	if err != nil || len(paths) == 0 {
		t.Fatalf("the manual has no pages: %v", err)
	}
	for _, p := range paths {
		pages = append(pages, "docs/"+filepath.Base(p))
	}
	return pages
}

var (
	fencedCode  = regexp.MustCompile("(?s)```.*?```")
	inlineCode  = regexp.MustCompile("`[^`]*`")
	linkTarget  = regexp.MustCompile(`\]\(([^)]*)\)`)
	headingText = regexp.MustCompile(`(?m)^#+ (.*)`)
	punctuation = regexp.MustCompile(`[^\pL\pN _-]`)
)

// linksIn returns the targets of a document's links and images.
func linksIn(text string) (targets []string) {
	prose := inlineCode.ReplaceAllString(fencedCode.ReplaceAllString(text, ""), "")
	for _, match := range linkTarget.FindAllStringSubmatch(prose, -1) {
		targets = append(targets, match[1])
	}
	return targets
}

// anchorsIn returns the anchors that GitHub gives a document's headings. It numbers those that repeat.
func anchorsIn(text string) (anchors []string) {
	seen := map[string]int{}
	for _, match := range headingText.FindAllStringSubmatch(fencedCode.ReplaceAllString(text, ""), -1) {
		title := linkTarget.ReplaceAllString(match[1], "")
		anchor := strings.ReplaceAll(punctuation.ReplaceAllString(strings.ToLower(title), ""), " ", "-")
		suffix := ""
		if seen[anchor] > 0 {
			suffix = fmt.Sprint("-", seen[anchor])
		}
		seen[anchor]++
		anchors = append(anchors, anchor+suffix)
	}
	return anchors
}

func TestEveryLinkOfTheManualResolves(t *testing.T) {
	for _, page := range append(manualPages(t), "README.md", "CHANGELOG.md", "CONTRIBUTING.md") {
		for _, link := range linksIn(document(t, page)) {
			if strings.Contains(link, "://") {
				continue
			}
			file, anchor, hasAnchor := strings.Cut(link, "#")
			target := page
			if file != "" {
				target = path.Join(path.Dir(page), file)
			}
			_, err := os.Stat("../../" + target)
			switch {
			case err != nil:
				t.Errorf("%s links to %s, which does not exist", page, link)
			case hasAnchor && !slices.Contains(anchorsIn(document(t, target)), anchor):
				t.Errorf("%s links to %s, but that page has no such heading", page, link)
			}
		}
	}
}

func TestTheReadmeNamesEveryPageOfTheManual(t *testing.T) {
	links := linksIn(document(t, "README.md"))
	for _, page := range manualPages(t) {
		if !slices.Contains(links, page) {
			t.Errorf("the README does not link to %s", page)
		}
	}
}
