package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
)

var screenshots = flag.String("screenshots", "", "save pictures of the sandbox's page in this `folder`")

// browserPatience allows for a browser's start on a busy machine.
const browserPatience = 2 * time.Minute

// A browser is a headless Chromium with the page of a sandbox open.
type browser struct {
	*sandbox
	tab context.Context
}

func findChromium(t *testing.T) string {
	t.Helper()
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	const missing = "the sandbox's page is tested in Chromium or Chrome, and neither is installed"
	if os.Getenv("REQUIRE_BROWSER") != "" {
		t.Fatal(missing)
	}
	t.Skip(missing)
	return ""
}

// newBrowser fails the test if the page logs anything, as it does for an exception or a breach of its policy.
func newBrowser(t *testing.T, width, height int64) *browser {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	w := NewWorld(t)
	var cancel context.CancelFunc
	w.Ctx, cancel = context.WithTimeout(context.Background(), browserPatience)
	t.Cleanup(cancel)
	p := &browser{sandbox: startSandbox(w, nil)}

	allocator, stop := chromedp.NewExecAllocator(w.Ctx, options...)
	t.Cleanup(stop)
	p.tab, cancel = chromedp.NewContext(allocator)
	console, logged := chromedp.Console(p.tab), make(chan []string)
	go func() {
		var lines []string
		for message, err := range console {
			if err == nil {
				lines = append(lines, message.Text)
			}
		}
		logged <- lines
	}()
	t.Cleanup(func() {
		cancel()
		assert.Empty(t, <-logged, "the page logged")
	})
	p.run(chromedp.EmulateViewport(width, height), chromedp.Navigate("http://"+p.Address))
	p.awaitText("#status", "No host yet")
	return p
}

func (p *browser) run(steps ...chromedp.Action[chromedp.Void]) {
	p.T.Helper()
	require.NoError(p.T, chromedp.Do(p.tab, steps...))
}

// await waits for a JavaScript expression to be true.
func (p *browser) await(expression string) {
	p.T.Helper()
	_, err := chromedp.Run(p.tab, chromedp.Poll[bool]("Boolean("+expression+")", chromedp.WithPollingInterval(10*time.Millisecond)))
	require.NoError(p.T, err, "waiting for %s", expression)
}

// awaitText waits until an element that fits the selector shows the text.
func (p *browser) awaitText(selector, text string) {
	p.T.Helper()
	p.await(fmt.Sprintf("[...document.querySelectorAll(%q)].some(e => e.checkVisibility() && e.innerText.includes(%q))", selector, text))
}

func (p *browser) awaitShown(selector string) { p.T.Helper(); p.awaitText(selector, "") }

func (p *browser) awaitNone(selector string) {
	p.T.Helper()
	p.await(fmt.Sprintf("!document.querySelector(%q)?.checkVisibility()", selector))
}

// click points at an element and clicks it. Rows are redrawn as marks arrive, so it goes by position.
func (p *browser) click(selector string) {
	p.T.Helper()
	p.awaitShown(selector)
	at, err := chromedp.Run(p.tab, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: 'nearest'});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	require.NoError(p.T, err)
	p.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]), chromedp.MouseClickXY(at[0], at[1]))
}

// press types into whatever has the focus.
func (p *browser) press(keys string) {
	p.T.Helper()
	for _, key := range keys {
		if string(key) != kb.Enter {
			p.run(chromedp.KeyEvent(string(key)))
			continue
		}
		// chromedp would type the line break even where the page has taken the key.
		p.run(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
			_, err := cdp.Call(ctx, target, input.DispatchKeyEvent, input.DispatchKeyEventParams{
				Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Code: "Enter", Text: kb.Enter, WindowsVirtualKeyCode: 13,
			})
			return err
		}))
	}
}

func (p *browser) screenshot(name string) {
	p.T.Helper()
	if *screenshots == "" {
		return
	}
	p.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, 0, 0))
	picture, err := chromedp.Run(p.tab, chromedp.CaptureScreenshot())
	require.NoError(p.T, err)
	require.NoError(p.T, os.WriteFile(filepath.Join(*screenshots, name+".png"), picture, 0o600))
}
