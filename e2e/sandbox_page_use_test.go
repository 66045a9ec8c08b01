package e2e

import (
	"bufio"
	"encoding/base64"
	"fmt"
	"net/http"
	"os/exec"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
)

func (c chromium) talksToAnAgent(t *testing.T) {
	NeedPrograms(t, "tr")
	p := c.open(t, 1280, 800, "--exec", "--", "tr", "a-z", "A-Z")
	p.awaitText("#status", "Running tr")
	p.awaitNone("#answer")
	p.awaitText("#starters", "/help")
	p.screenshot("agent-empty")
	p.press("hello" + kb.Enter)
	p.awaitText("#message-1 .addressed", "Sender A: hello")
	p.awaitText("#message-2 .theirs", "HELLO")
	p.awaitShown("#message-1 .mark.read")

	p.press("/help" + kb.Enter)
	p.awaitText("#message-4 .theirs", "/allow")
	p.awaitText("#message-3 .caveat", "No agent gets it")
	p.screenshot("agent")

	p.run(chromedp.SetValue(chromedp.ID("writer"), Account.UUID))
	p.awaitText("#title", "Sender A")
	p.awaitText("#message-2 .mine", "HELLO")
}

func (c chromium) letsYouPlayTheAgent(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.awaitText("#no-agent", "signal-mcpl sandbox -- ")
	p.screenshot("no-agent")
	p.press("Hi" + kb.Enter)
	p.awaitText("#message-1 .addressed", "Sender A: Hi")

	p.click("#answer-text")
	p.insert("## Plan\n\n- [x] milk\n\n![chart](data:image/png;base64," + base64.StdEncoding.EncodeToString(PNGFile(t, 30, 20)) + ")")
	p.press(kb.Enter)
	p.awaitText("#message-2 .theirs strong", "Plan")
	p.await(`document.querySelector('#message-2 img')?.naturalWidth === 30`)
	p.await(`!/[#[]/.test(document.querySelector('#message-2 .body').innerText)`)
}

// silence is a WAV file of one second.
func silence() string {
	return "RIFF\x64\x1f\x00\x00WAVEfmt \x10\x00\x00\x00\x01\x00\x01\x00\x40\x1f\x00\x00\x40\x1f\x00\x00\x01\x00\x08\x00data\x40\x1f\x00\x00" +
		strings.Repeat("\x80", 8000)
}

func (c chromium) playsVoiceNotes(t *testing.T) {
	p := c.open(t, 1280, 800)
	b := p.host()
	p.attach("memo.wav", silence())
	p.awaitText("#context", "memo.wav")
	p.press(kb.Enter)
	assert.Contains(t, b.AwaitCount(1)[0].Tags, "chat:has-audio")
	_, err := b.Publish(p.Ctx, hostsim.PublishParams{
		ChannelID: DM(SenderA), Content: hostsim.Content{{Type: "audio", MIMEType: "audio/wav", Data: []byte(silence())}},
	})
	require.NoError(t, err)

	for _, message := range []string{"#message-1", "#message-2"} {
		p.awaitText(message+" .file", "Voice note")
		p.await(fmt.Sprintf(`(e => e.duration === 1 || !(e.preload = 'auto'))(document.querySelector('%s audio'))`, message))
	}
	p.screenshot("voice")
}

func (c chromium) playsALateMessage(t *testing.T) {
	p := c.open(t, 1280, 800)
	b := p.host()
	p.awaitText("#status", "A host is connected")
	p.click("#late")
	p.awaitText("#context", "an hour ago")
	p.press("Open the door" + kb.Enter + "Thanks" + kb.Enter)
	got := Texts(b.AwaitCount(2))
	assert.Contains(t, got[0], "[sent ")
	assert.NotContains(t, got[1], "[sent ")
	p.awaitText("#message-1 .reading", got[0])
}

func (c chromium) showsTypingToTheBridge(t *testing.T) {
	p := c.open(t, 1280, 800)
	request, err := http.NewRequestWithContext(p.Ctx, http.MethodGet, p.settings()["SIGNAL_DAEMON_URL"]+"/api/v1/events", nil)
	require.NoError(t, err)
	stream, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer stream.Body.Close()
	p.awaitText("#status", "A host is connected")

	p.press("One moment")
	events := bufio.NewScanner(stream.Body)
	for _, want := range []string{`"STARTED"`, `"STOPPED"`} {
		for !strings.Contains(events.Text(), want) {
			require.True(t, events.Scan(), "waiting for %s", want)
		}
		p.press(kb.Enter)
	}
}

func (c chromium) oneTapDeletesNothing(t *testing.T) {
	p := c.open(t, 390, 740)
	p.run(chromedp.EmulateViewport(390, 740, chromedp.EmulateTouch))
	p.screenshot("phone-empty")
	p.play(writes("Please keep this message"))
	p.awaitShown("#message-1 .reading")
	p.script(`document.getElementById('message-1').focus()`)
	hidden := p.restingCentre("#message-1 [data-key=delete]")
	hidden[1] += 12 // where the button lies over the bubble
	p.script(`document.getElementById('text').focus()`)
	p.awaitNone("#message-1 .actions")

	p.script(`addEventListener('click', () => window.tapped = true, {capture: true, once: true})`)
	p.tapAt(hidden)
	p.await("window.tapped")
	p.awaitShown("#message-1 .actions")
	// Gestures keep their order, so a delete would show before this does.
	p.script(`document.getElementById('sticker').click()`)
	p.awaitShown("#message-2 .reading")
	p.awaitText("#message-1 .bubble", "Please keep this message")
	p.screenshot("phone")

	p.tapAt(p.restingCentre("#message-1 [data-key=delete]"))
	p.awaitShown("#message-1 .deleted")
}

func (c chromium) closesTheEmojiPicker(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.play(writes("Hi"))
	p.awaitShown("#message-1 .reading")
	for _, leave := range []func(){func() { p.press(kb.Escape) }, func() { p.click("#title") }} {
		p.click("#message-1 .footnote")
		p.click("#message-1 [data-key=react]")
		p.awaitShown("#message-1 .emoji")
		leave()
		p.click("#message-1 .footnote")
		p.awaitShown("#message-1 [data-key=reply]")
		p.awaitNone("#message-1 .emoji")
	}
}

func (c chromium) keepsAPollUnderThePointer(t *testing.T) {
	p := c.open(t, 1280, 800)
	choir := Group(GroupOne)
	p.click(chatButton(choir))
	p.play(gesture{Kind: "send", Chat: choir, From: SenderB.UUID, Text: strings.Repeat("la\n", 60)})
	p.play(gesture{Kind: "poll", Chat: choir, From: SenderB.UUID, Text: "When?", Options: []string{"Five", "Six", "Seven"}})
	p.awaitShown("#message-2 .reading")
	p.awaitEnd()
	const option = "#message-2 [data-key=option-1]"
	spot := p.centre(option)
	for vote := range 4 {
		p.clickAt(spot)
		p.await(fmt.Sprintf("document.querySelectorAll('#message-2 .reading').length === %d", vote+2))
		p.awaitShown(fmt.Sprintf("%s[aria-pressed=%t]", option, vote%2 == 0))
		assert.Equal(t, spot, p.centre(option))
	}
}

func (p *browser) awaitEnd() {
	p.T.Helper()
	p.await(`(e => e.scrollHeight - e.scrollTop - e.clientHeight < 2)(document.getElementById('scroller'))`)
}

func (c chromium) keepsDrafts(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.play(writes("Hi"))
	p.awaitShown("#message-1 .reading")
	p.attach("list.txt", "milk")
	p.awaitText("#context", "list.txt")
	p.press("See")
	p.click("#message-1 .footnote")
	p.click("#message-1 [data-key=edit]")
	p.awaitDraft("Hi")
	p.press(kb.Escape)
	p.awaitDraft("See")
	p.awaitText("#context", "list.txt")

	p.click(chatButton(DM(SenderB)))
	p.awaitDraft("")
	p.awaitNone("#context .note")
	p.click(chatButton(DM(SenderA)))
	p.awaitDraft("See")
	p.awaitText("#context", "list.txt")
}

func (c chromium) sendsFromManyTabs(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.script(`window.tabs = Array.from({length: 6}, () => open('/'))`)
	p.await(`tabs.every(tab => tab.document.querySelector('nav button'))`)
	p.script(`document.getElementById('text').value = 'Still here'; document.getElementById('composer').requestSubmit()`)
	p.awaitText("#message-1 .reading", "Still here")
	p.script(`tabs.forEach(tab => tab.close())`)
}

func (c chromium) refusesALargeFileAtOnce(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.press("Our holiday")
	p.attach("film.mp4", strings.Repeat("x", 30e6))
	p.awaitText("#problem", "24 MiB")
	p.awaitDraft("Our holiday")
	p.awaitNone("#context .note")
}

func (c chromium) opensAPastedAddress(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.script(fmt.Sprintf("location.hash = %q", Group(GroupOne)))
	p.awaitText("#title", "Choir")
}

func (c chromium) saysWhoseViewTheColumnIs(t *testing.T) {
	p := c.open(t, 1280, 800)
	p.awaitText("header .agent", "under MCPL")
	p.click("#sticker")
	p.await(`document.querySelector('#message-1 img')?.naturalWidth > 0`)
	p.awaitText("#message-1 .caveat", "A plain MCP host gets a note")
	p.play(writes("Hi"))
	p.awaitShown("#message-2 .reading")
	p.play(gesture{Kind: "edit", Chat: DM(SenderA), From: SenderA.UUID, Target: 2, Text: "Hi there, how are you?"})
	p.awaitText("#message-2 .reading", "[edited]")
	p.awaitText("#message-2 .caveat", "A plain MCP host gets an edit")
}

func (c chromium) saysHowATerminalPlaysTheAgent(t *testing.T) {
	NeedPrograms(t, "sh")
	p := c.open(t, 1280, 800)
	p.press("Anybody there?" + kb.Enter)
	p.click("#connect")
	p.awaitText("#host-dialog pre", "signal-mcpl sandbox -- ")
	p.click("#shell-way summary")
	p.awaitShown("#shell")
	p.screenshot("attach")
	commands, err := chromedp.Run(p.tab, chromedp.Text(chromedp.ID("shell")))
	require.NoError(t, err)

	shell := exec.CommandContext(p.Ctx, "sh", "-c", commands+"\nkill $!; wait")
	shell.Env = []string{"HOME=" + p.Home}
	output, err := shell.CombinedOutput()
	require.NoError(t, err, "%s", output)
	assert.Contains(t, string(output), "Anybody there?")
	p.awaitText("#message-2 .theirs", "Hello from the agent.")
}

func (c chromium) guidesANewcomer(t *testing.T) {
	p := c.open(t, 390, 740)
	p.play(writes(strings.Repeat("la\n", 60)))
	p.awaitShown("#message-1 .reading")
	p.awaitEnd()
	p.script(`const e = document.getElementById('scroller'); e.onscroll = () => window.scrolled ||= !e.scrollTop; e.scrollTop = 0`)
	p.await("window.scrolled")
	p.play(gesture{Kind: "answer", Chat: DM(SenderA), Text: "See https://example.com/a_(b), not javascript:x."})
	p.click("#newer")
	p.awaitEnd()
	p.awaitNone("#newer")
	p.await(`[...document.querySelectorAll('#message-2 a')].map(a => a.href).join() === 'https://example.com/a_(b)'`)

	p.click("#text")
	p.insert("שלום")
	p.awaitShown("#text:dir(rtl)")

	p.click("#help")
	p.awaitText("#help-dialog", "The bridge has it")
	p.awaitText("#help-dialog", "wakes the agent")
	p.screenshot("phone-help")
}
