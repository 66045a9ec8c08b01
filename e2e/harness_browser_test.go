package e2e

import (
	"context"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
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

// browserTimeout bounds the browser's start, and each test of the page, on a busy machine.
const browserTimeout = 2 * time.Minute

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

// A chromium is a running browser. It and its tabs are slow to start, so tests take turns in one tab.
type chromium struct{ tab context.Context }

func startChromium(t *testing.T) chromium {
	t.Helper()
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(findChromium(t)), chromedp.WSURLReadTimeout(browserTimeout),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("force-prefers-reduced-motion", true), chromedp.DisableGPU)
	allocator, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, cancel := chromedp.NewContext(allocator)
	t.Cleanup(cancel)
	require.NoError(t, chromedp.Do(ctx))
	return chromium{ctx}
}

// open starts a sandbox and shows its page. It fails the test if the page logs anything,
// as it does for an exception or a breach of its policy.
func (c chromium) open(t *testing.T, width, height int64, agent ...string) *browser {
	t.Helper()
	w := NewSerialWorld(t)
	var cancel context.CancelFunc
	w.Ctx, cancel = context.WithTimeout(c.tab, browserTimeout)
	t.Cleanup(cancel)
	p := &browser{sandbox: startSandbox(w, Settings{"PATH": os.Getenv("PATH")}, agent...)}

	p.tab, cancel = context.WithCancel(w.Ctx)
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
		// Left open, the page would complain of the sandbox's end. The test's own time may be up.
		leaving, left := context.WithTimeout(c.tab, browserTimeout)
		defer left()
		assert.NoError(t, chromedp.Do(leaving, chromedp.Navigate("about:blank")))
		cancel()
		assert.Empty(t, <-logged, "the page logged")
	})
	p.run(chromedp.EmulateViewport(width, height), chromedp.Navigate("http://"+p.Address))
	p.awaitShown("nav button")
	return p
}

func (p *browser) run(steps ...chromedp.Action[chromedp.Void]) {
	p.T.Helper()
	require.NoError(p.T, chromedp.Do(p.tab, steps...))
}

// await waits for a JavaScript expression to be true.
func (p *browser) await(expression string) {
	p.T.Helper()
	_, err := chromedp.Run(p.tab, chromedp.Poll[bool]("Boolean("+expression+")", chromedp.WithPollingInterval(20*time.Millisecond), chromedp.WithPollingTimeout(0)))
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

// centre brings an element into view, and returns its middle.
func (p *browser) centre(selector string) [2]float64 {
	p.T.Helper()
	p.awaitShown(selector)
	at, err := chromedp.Run(p.tab, chromedp.Evaluate[[2]float64](fmt.Sprintf(`(e => {
		e.scrollIntoView({block: 'nearest'});
		const box = e.getBoundingClientRect();
		return [box.x + box.width / 2, box.y + box.height / 2];
	})(document.querySelector(%q))`, selector)))
	require.NoError(p.T, err)
	return at
}

// click points at an element and clicks it. Rows are redrawn as marks arrive, so it goes by position.
func (p *browser) click(selector string) {
	p.T.Helper()
	p.clickAt(p.restingCentre(selector))
}

// restingCentre is [browser.centre] once the element has stopped moving, as it does when a picture loads.
func (p *browser) restingCentre(selector string) [2]float64 {
	p.T.Helper()
	p.centre(selector)
	p.script("window.resting = null")
	p.await(fmt.Sprintf(`(e => {
		const place = JSON.stringify(e?.getBoundingClientRect());
		if (!window.resting || resting.place !== place) window.resting = {place, since: performance.now()};
		return performance.now() - resting.since > 150;
	})(document.querySelector(%q))`, selector))
	return p.centre(selector)
}

func (p *browser) clickAt(at [2]float64) {
	p.T.Helper()
	p.run(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, at[0], at[1]), chromedp.MouseClickXY(at[0], at[1]))
}

// tapAt touches the screen.
func (p *browser) tapAt(at [2]float64) {
	p.T.Helper()
	for _, touch := range []input.DispatchTouchEventParams{
		{Type: input.DispatchTouchEventTypeTouchStart, TouchPoints: []*input.TouchPoint{{X: at[0], Y: at[1]}}},
		{Type: input.DispatchTouchEventTypeTouchEnd, TouchPoints: []*input.TouchPoint{}},
	} {
		p.run(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
			_, err := cdp.Call(ctx, target, input.DispatchTouchEvent, touch)
			return err
		}))
	}
}

// script runs JavaScript statements once.
func (p *browser) script(statements string) {
	p.T.Helper()
	_, err := chromedp.Run(p.tab, chromedp.Evaluate[bool]("{"+statements+"}; true"))
	require.NoError(p.T, err, statements)
}

// awaitDraft waits until the box for a message holds exactly this.
func (p *browser) awaitDraft(text string) {
	p.T.Helper()
	p.await(fmt.Sprintf("document.getElementById('text').value === %q", text))
}

// press types into whatever has the focus.
func (p *browser) press(keys string) {
	p.T.Helper()
	for _, piece := range regexp.MustCompile(`([ -~]+)|.`).FindAllStringSubmatch(keys, -1) {
		switch key, text := piece[0], piece[1]; {
		case text != "":
			p.insert(text)
		case key == kb.Enter: // chromedp would type the line break even where the page has taken the key
			p.run(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
				_, err := cdp.Call(ctx, target, input.DispatchKeyEvent, input.DispatchKeyEventParams{
					Type: input.DispatchKeyEventTypeKeyDown, Key: "Enter", Code: "Enter", Text: kb.Enter, WindowsVirtualKeyCode: 13,
				})
				return err
			}))
		default:
			p.run(chromedp.KeyEvent(key))
		}
	}
}

// insert enters a text at once, which is much quicker than key by key.
func (p *browser) insert(text string) {
	p.T.Helper()
	p.run(chromedp.Func(func(ctx context.Context, target *chromedp.Target) error {
		_, err := cdp.Call(ctx, target, input.InsertText, input.InsertTextParams{Text: text})
		return err
	}))
}

func (p *browser) attach(name, content string) {
	p.T.Helper()
	p.run(chromedp.SetUploadFiles(chromedp.ID("files"), []string{p.WriteFile(name, content)}))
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
