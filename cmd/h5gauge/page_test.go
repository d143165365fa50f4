package main

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
)

// A look is a page as the browser tells it.
type look struct {
	Headline, Text           string
	Sections, Clipped        []string
	Charts, Active, Overflow int
}

const inspection = `({
	Headline: document.querySelector('h1').innerText,
	Text: document.body.textContent,
	Sections: [...document.querySelectorAll('h2')].map(h => h.innerText),
	Charts: [...document.querySelectorAll('svg')].filter(s => s.getBoundingClientRect().width > 300).length,
	Active: document.querySelectorAll('script, link, iframe, [src], [href]').length + performance.getEntriesByType('resource').length,
	Overflow: document.documentElement.scrollWidth - innerWidth,
	Clipped: [...document.querySelectorAll('svg text')].filter(t => {
		const own = t.getBoundingClientRect(), chart = t.ownerSVGElement.getBoundingClientRect()
		return own.left < chart.left - 2 || own.right > chart.right + 2
	}).map(t => t.textContent),
})`

// newBrowser starts a Chromium that can reach no host.
func newBrowser(t *testing.T) context.Context {
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.NoSandbox,
		chromedp.DisableGPU,
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"),
		chromedp.WSURLReadTimeout(hung))
	allocator, stopAllocator := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stopAllocator)
	browser, stopBrowser := chromedp.NewContext(allocator)
	t.Cleanup(stopBrowser)
	if err := chromedp.Do(browser); errors.Is(err, exec.ErrNotFound) {
		t.Skip("Chromium is not installed")
	}
	return browser
}

// inspect opens a page at a width, and checks what must hold of every page.
// SCREENSHOTS names a folder to save pictures of the pages in.
func (w workplace) inspect(browser context.Context, file string, width int64) look {
	w.must(chromedp.Do(browser, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+filepath.Join(w.dir, file))))
	page, err := chromedp.Run(browser, chromedp.Evaluate[look](inspection))
	w.must(err)
	if folder := os.Getenv("SCREENSHOTS"); folder != "" {
		picture, err := chromedp.Run(browser, chromedp.FullScreenshot(100))
		w.must(err)
		w.must(os.WriteFile(filepath.Join(folder, file+".png"), picture, 0o666))
	}
	if page.Charts < 2 || page.Sections[len(page.Sections)-1] != "Environment" {
		w.Errorf("%s has %d charts and the sections %q", file, page.Charts, page.Sections)
	}
	if page.Active > 0 {
		w.Errorf("%s has %d scripts, links or resources", file, page.Active)
	}
	if page.Overflow > 0 || len(page.Clipped) > 0 {
		w.Errorf("%s is %d pixels too wide, and clips %q", file, page.Overflow, page.Clipped)
	}
	return page
}

func TestPagesInABrowser(t *testing.T) {
	const phone, desktop = 375, 1100
	w := newWorkplace(t)
	browser := newBrowser(t)
	for name, want := range map[string]struct{ headline, section string }{
		"run.h5":     {"HDF5", "Rate against transfer size"},
		"mpi.h5":     {"HDF5", "Where the time goes"},
		"h5perf.h5":  {"HDF5", "Time per transfer"},
		"explain.h5": {"makes HDF5 read about", "One call on the chunk grid"},
		"tune.h5":    {"Rewriting", "The fix to paste"},
		"beff.h5":    {"effective storage bandwidth", "Bandwidth against size"},
		"network.h5": {"effective network bandwidth", "Bandwidth against size"},
	} {
		w.run(0, "h5gauge report "+fixture(name)+" --out "+name+"-plain.html")
		page := w.inspect(browser, name+"-plain.html", desktop)
		if !strings.Contains(page.Headline, want.headline) || !slices.Contains(page.Sections, want.section) {
			t.Errorf("%s has the headline %q and the sections %q", name, page.Headline, page.Sections)
		}

		w.withHostileText(name)
		w.run(0, "h5gauge report r.h5 --out "+name+"-hostile.html")
		page = w.inspect(browser, name+"-hostile.html", phone)
		if !strings.Contains(page.Text, hostile) {
			t.Errorf("%s: the hostile text is not shown as it is", name)
		}
	}
}
