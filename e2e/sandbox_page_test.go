package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
)

func chatButton(id string) string { return fmt.Sprintf("nav [data-key=%q]", id) }

// sampleImage draws a few notes on a stave.
func sampleImage(t *testing.T) string {
	t.Helper()
	sheet := image.NewPaletted(image.Rect(0, 0, 260, 84), color.Palette{color.RGBA{250, 244, 226, 255}, color.RGBA{70, 56, 40, 255}})
	for y := range 84 {
		for x := 14; x < 246; x++ {
			dx, dy := (x-14)%29-14, y-[]int{62, 52, 57, 42, 47, 52, 57, 62}[(x-14)/29]
			if (y%10 == 2 && y > 20 && y < 70) || dx*dx+2*dy*dy < 38 || (dx == 5 && dy < 0 && dy > -28) {
				sheet.SetColorIndex(x, y, 1)
			}
		}
	}
	var file bytes.Buffer
	require.NoError(t, png.Encode(&file, sheet))
	return file.String()
}

func TestPage(t *testing.T) {
	t.Parallel()
	c := startChromium(t)
	for name, test := range map[string]func(*testing.T){
		"plays a conversation with a host":    c.playsAConversationWithAHost,
		"works by keyboard at a narrow width": c.worksByKeyboardAtANarrowWidth,
		"keeps markup as text":                c.keepsMarkupAsText,
		"talks to an agent":                   c.talksToAnAgent,
		"lets you play the agent":             c.letsYouPlayTheAgent,
		"plays voice notes":                   c.playsVoiceNotes,
		"plays a late message":                c.playsALateMessage,
		"shows typing to the bridge":          c.showsTypingToTheBridge,
		"one tap deletes nothing":             c.oneTapDeletesNothing,
		"closes the emoji picker":             c.closesTheEmojiPicker,
		"keeps a poll under the pointer":      c.keepsAPollUnderThePointer,
		"keeps drafts":                        c.keepsDrafts,
		"sends from many tabs":                c.sendsFromManyTabs,
		"refuses a large file at once":        c.refusesALargeFileAtOnce,
		"opens a pasted address":              c.opensAPastedAddress,
		"says whose view the column is":       c.saysWhoseViewTheColumnIs,
		"says how a terminal plays the agent": c.saysHowATerminalPlaysTheAgent,
		"guides a newcomer":                   c.guidesANewcomer,
	} {
		t.Run(name, test)
	}
}

func (c chromium) playsAConversationWithAHost(t *testing.T) {
	p := c.open(t, 1280, 800)
	choir := Group(GroupOne)
	p.click(chatButton(choir))
	p.screenshot("empty")

	p.attach("score.png", sampleImage(t))
	p.awaitText("#context", "score.png")
	p.press("Look what was in the *attic*." + kb.Enter)
	p.await(`document.querySelector('#message-1 img')?.naturalWidth === 260`)
	p.awaitText("#message-1 .bubble em", "attic")
	p.awaitText("#message-1 .ambient", "[image attached: score.png]")
	p.awaitShown("#message-1 .mark.waiting")

	b := p.host()
	p.awaitText("#status", "A host is connected")
	p.awaitShown("#message-1 .mark.read")
	assert.Equal(t, sampleImage(t), string(b.AwaitCount(1)[0].Content.OfType("image")[0].Data))

	p.press("@a")
	p.awaitText("#suggestions", "@Agent")
	p.press(kb.Enter + "which piece is this?" + kb.Enter)
	question := b.AwaitCount(2)[1]
	assert.Contains(t, question.Tags, "chat:mention")
	p.awaitText("#message-2 .mention", "@Agent")
	p.awaitText("#message-2 .addressed pre", question.Text())

	require.NoError(t, b.Typing(choir, "start"))
	p.awaitShown("#typing")
	b.Call("signal_send", map[string]string{
		"recipient": choir, "replyTo": question.MessageID, "message": "A **canon** in `F major`. @Sender B has the solo, and it ends on ||a high C||.",
	})
	p.awaitText("#message-3 strong", "canon")
	p.awaitText("#message-3 code", "F major")
	p.awaitText("#message-3 .mention", "@Sender B")
	p.awaitText("#message-3 blockquote", "which piece is this?")
	p.awaitNone("#typing")

	p.run(chromedp.SetValue(chromedp.ID("writer"), SenderB.UUID))
	p.click("#message-3 .footnote")
	p.click("#message-3 [data-key=react]")
	p.click("#message-3 [data-key='😮']")
	assert.Contains(t, b.AwaitCount(3)[2].Text(), "Sender B reacted 😮 on your message")
	p.awaitText("#message-3 .reactions", "😮")
	p.awaitText("#message-3 .reading", "chat:to-self")

	p.click("#message-3 [data-key=reply]")
	p.press("Can we rehearse it tonight?" + kb.Enter)
	request := b.AwaitCount(4)[3]
	assert.Contains(t, request.Tags, "chat:reply")
	b.Call("signal_react", map[string]string{"channelId": choir, "targetTimestamp": request.MessageID, "emoji": "👍"})
	p.awaitText("#message-4 .reactions", "👍")
	p.awaitShown("#message-4 .mark.read")
	require.NoError(t, b.Typing(choir, "start"))
	p.awaitShown("#typing")
	p.screenshot("sandbox")
	require.NoError(t, b.Typing(choir, "stop"))
	p.awaitNone("#typing")

	p.await(`!document.querySelector('#message-3 .bubble').innerText.includes('high C')`)
	p.click("#message-3 .reveal")
	p.awaitText("#message-3 .body", "a high C")

	spoken := b.MustPublish(choir, "At six.").MessageID
	for _, hour := range []string{"seven", "eight"} {
		b.Call("signal_edit", map[string]string{"channelId": choir, "messageId": spoken, "message": "At " + hour + "."})
		p.awaitText("#message-5 .bubble", hour)
	}
	p.awaitText("#message-5 .footnote", "Edited")
	b.Call("signal_delete", map[string]string{"channelId": choir, "messageId": spoken})
	p.awaitText("#message-5 .bubble", "This message was deleted.")

	b.Call("signal_poll", map[string]any{"action": "create", "channelId": choir, "question": "When?", "options": []string{"Six", "Seven"}})
	p.click("#message-6 [data-key=option-1]")
	assert.Contains(t, b.AwaitCount(5)[4].Text(), "Sender B voted for Seven")
	p.awaitText("#message-6 [aria-pressed=true]", "Seven")
	p.screenshot("poll")

	b.MustPublish(DM(SenderC), "Are you coming?")
	p.awaitShown(chatButton(DM(SenderC)) + " .unread")
	p.run(chromedp.Reload())
	p.awaitText("#message-3 .reactions", "😮")
}

func (c chromium) worksByKeyboardAtANarrowWidth(t *testing.T) {
	p := c.open(t, 360, 740)
	p.await(`document.activeElement.id === 'text'`)
	p.press("Is it **on**? https://example.com/a-very-long-address-that-has-nowhere-to-break_________________________" + kb.Enter)
	p.awaitText("#message-1 .addressed", "Sender A: Is it **on**?")

	p.press(kb.ArrowUp + kb.Tab + kb.Tab + kb.Enter + kb.Tab + kb.Enter)
	p.awaitText("#message-1 .reading", "reacted 👍")
	p.press(strings.Repeat(kb.Tab, 5) + kb.Enter)
	p.awaitText("#context", "Editing")
	p.press(" today" + kb.Enter)
	p.awaitText("#message-1 .reading", "[edited] Sender A: Is it **on**?")
	p.awaitText("#message-1 .bubble", "today")
	p.await(`[document.documentElement, document.getElementById('scroller')].every(e => e.scrollWidth <= 360)`)
	p.screenshot("narrow")

	p.press(kb.ArrowUp + strings.Repeat(kb.Tab, 6) + kb.Enter)
	p.awaitText("#message-1 .reading", "[deleted]")
	p.await(`!document.querySelector('#message-1 .bubble').innerText.includes('today')`)
	p.press(kb.Escape)
	p.await(`document.activeElement.id === 'text'`)

	p.click(chatButton(Group(GroupOne)))
	p.click("#new-poll")
	p.press("Lunch?" + kb.Tab + "Soup" + kb.Enter + "Salad" + kb.Tab + kb.Tab + kb.Enter)
	p.awaitText("#message-2 .reading", "[poll: Lunch? 1. Soup / 2. Salad]")

	p.click("#connect")
	p.click("#host-way summary")
	p.awaitShown("#launch")
	p.screenshot("settings")
	shown, err := chromedp.Run(p.tab, chromedp.Text(chromedp.ID("launch")))
	require.NoError(t, err)
	var configuration struct {
		MCPServers map[string]struct{ Env map[string]string }
	}
	require.NoError(t, json.Unmarshal([]byte(shown), &configuration))
	var env []string
	for name, value := range configuration.MCPServers["signal-sandbox"].Env {
		env = append(env, name+"="+value)
	}
	assert.ElementsMatch(t, p.printed, env)
}

func (c chromium) keepsMarkupAsText(t *testing.T) {
	const markup = `<img src=x onerror=alert(1)><u>&amp;`
	p := c.open(t, 1280, 800)
	b := p.host()
	direct := DM(SenderA)

	p.press(markup + kb.Enter)
	asked := b.AwaitCount(1)[0]
	b.MustPublish(direct, "`"+markup+"`")
	b.Call("signal_send", map[string]any{
		"recipient": direct, "replyTo": asked.MessageID,
		"attachments": []string{"data:image/png;base64," + base64.StdEncoding.EncodeToString(PNGFile(t, 30, 20))},
	})
	p.play(gesture{Kind: "send", Chat: direct, From: SenderA.UUID, Files: []gestureFile{{markup, "text/html", []byte(markup)}}})
	p.play(gesture{Kind: "react", Chat: direct, From: SenderA.UUID, Target: 2, Text: markup})
	b.Call("signal_poll", map[string]any{"action": "create", "channelId": direct, "question": markup, "options": []string{markup, "No"}})
	b.Call("signal_group", map[string]any{"action": "create", "name": markup, "members": []string{SenderA.Number}})

	for _, place := range []string{
		"#message-1 .body", "#message-1 pre", "#message-2 code", "#message-2 .reactions", "#message-3 blockquote",
		"#message-4 .file", "#message-5 .poll > b", "#message-5 .option", "nav b", "nav small",
	} {
		p.awaitText(place, markup)
	}
	p.await(`document.querySelector('#message-3 img')?.naturalWidth === 30`)
	p.awaitNone("u, img[src=x]")
}
