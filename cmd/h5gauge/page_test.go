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
	"time"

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

// SCREENSHOTS names a folder to save pictures of the pages in.
func TestPagesInABrowser(t *testing.T) {
	w := newWorkplace(t)
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.NoSandbox, chromedp.DisableGPU, chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"), chromedp.WSURLReadTimeout(2*time.Minute))
	allocator, cancel := chromedp.NewExecAllocator(context.Background(), options...)
	defer cancel()
	browser, cancel := chromedp.NewContext(allocator)
	defer cancel()
	if err := chromedp.Do(browser); errors.Is(err, exec.ErrNotFound) {
		t.Skip("Chromium is not installed")
	}
	for name, want := range map[string]struct{ headline, section string }{
		"run.h5": {"Fastest with", "Rate against transfer size"}, "mpi.h5": {"HDF5 (mpio) writes", "Where the time goes"}, "h5perf.h5": {"HDF5 (sec2)", "Time per transfer"},
		"explain.h5": {"the main cause", "The box on the chunk grid"}, "tune.h5": {"Rewriting", "The fix to paste"},
		"beff.h5": {"effective storage bandwidth", "Bandwidth against size"}, "network.h5": {"effective network bandwidth", "Bandwidth against size"},
	} {
		w.withHostileText(name)
		w.run(0, "h5gauge report r.h5 --out hostile.html && h5gauge report "+fixture(name)+" --out plain.html")
		for file, width := range map[string]int64{"hostile.html": 375, "plain.html": 1100} {
			w.must(chromedp.Do(browser, chromedp.EmulateViewport(width, 800), chromedp.Navigate("file://"+filepath.Join(w.dir, file))))
			page, err := chromedp.Run(browser, chromedp.Evaluate[look](inspection))
			if w.must(err); os.Getenv("SCREENSHOTS") != "" {
				picture, err := chromedp.Run(browser, chromedp.FullScreenshot(100))
				w.must(errors.Join(err, os.WriteFile(filepath.Join(os.Getenv("SCREENSHOTS"), name+"-"+file+".png"), picture, 0o666)))
			}
			if file == "hostile.html" && !strings.Contains(page.Text, hostile) {
				t.Errorf("%s: the hostile text is not shown as it is", name)
			}
			page.Text = ""
			if page.Charts < 2 || page.Active > 0 || page.Overflow > 0 || len(page.Clipped) > 0 || page.Sections[len(page.Sections)-1] != "Environment" ||
				file == "plain.html" && (!strings.Contains(page.Headline, want.headline) || !slices.Contains(page.Sections, want.section)) {
				t.Errorf("%s as %s: %+v", name, file, page)
			}
		}
	}
}
