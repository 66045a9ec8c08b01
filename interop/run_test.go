package interop

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestARealAgentAnswersAPhone(t *testing.T) {
	program := os.Getenv("INTEROP_AGENT")
	if program == "" {
		t.Skip("interop/run installs the agent, and runs it where there is no network")
	}
	onBoth(t, func(t *testing.T, w *world) {
		model := httptest.NewServer(scriptedModel(w.a.UUID))
		t.Cleanup(model.Close)
		env := settings{
			"SIGNAL_DM_USERS": w.a.Number, "SIGNAL_OWNER": w.a.Number, "HOME": t.TempDir(), "PATH": os.Getenv("PATH"),
			"ANTHROPIC_BASE_URL": model.URL, "ANTHROPIC_API_KEY": "made-up", "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
		}

		stop := w.startRun(env, program)
		w.write(w.a, message{Text: firstQuestion})
		card := w.awaitText(w.a, "signal_send")
		assert.Contains(t, card.Text, "From the tool")
		assert.NotContains(t, w.texts(w.a), "From the tool", "it was sent unapproved")
		w.write(w.a, message{Text: "approve " + codeOf(t, card)})
		w.await(w.a, "the tool's message", func(m message) bool { return m.Text == "From the tool" })
		assert.Equal(t, []style{{Style: "BOLD", Start: 6, Length: 4}}, w.awaitText(w.a, "It is noon").Styles)
		stop()

		w.startRun(env, program)
		w.write(w.a, message{Text: secondQuestion})
		assert.Equal(t, "You asked for the time", w.awaitText(w.a, "You asked").Text)
		assert.Equal(t, 1, strings.Count(strings.Join(w.texts(w.a), "\n"), "It is noon"), "the replayed history was sent")
	})
}

// startRun runs signal-mcpl run in its home folder, until it receives.
func (w *world) startRun(env settings, program string) (stop func()) {
	var stderr syncBuffer
	cmd := w.command(env, "run", "--", program)
	cmd.Dir, cmd.Stderr = env["HOME"], &stderr
	require.NoError(w.t, cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			assert.NoError(w.t, cmd.Process.Signal(syscall.SIGTERM))
			assert.NoError(w.t, cmd.Wait())
		}
	}
	w.t.Cleanup(func() {
		if stop(); w.t.Failed() {
			w.t.Logf("run logged:\n%s", &stderr)
		}
	})
	w.until("run to receive", func() bool { return strings.Contains(stderr.String(), "receiving from the daemon") })
	return stop
}

const firstQuestion, secondQuestion = "What is the time?", "What did I ask?"

// scriptedModel speaks Anthropic's API. It sends a message with the bridge's tool, answers, and later recalls the question.
func scriptedModel(recipient string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		has := func(text string) bool { return strings.Contains(string(body), text) }
		if r.URL.Path != "/v1/messages" {
			http.NotFound(w, r)
			return
		}
		const tool = "mcp__signal__signal_send"
		block, delta, reason := arguments{"type": "text", "text": ""}, arguments{"type": "text_delta"}, "end_turn"
		switch {
		case has(secondQuestion) && has("It is **noon**"):
			delta["text"] = "You asked for the time"
		case has(secondQuestion):
			delta["text"] = "You asked something that I have forgotten"
		case has(`"tool_use_id"`):
			delta["text"] = "It is **noon**"
		case has(tool):
			block, reason = arguments{"type": "tool_use", "id": "toolu_1", "name": tool, "input": arguments{}}, "tool_use"
			delta = arguments{"type": "input_json_delta", "partial_json": fmt.Sprintf(`{"recipient":%q,"message":"From the tool"}`, recipient)}
		default:
			delta["text"] = "I was not offered signal_send"
		}
		usage := arguments{"input_tokens": 1, "output_tokens": 1}
		w.Header().Set("Content-Type", "text/event-stream")
		for _, event := range []arguments{
			{"type": "message_start", "message": arguments{
				"id": fmt.Sprint("msg_", len(body)), "type": "message", "role": "assistant", "model": "scripted", "content": []string{}, "usage": usage,
			}},
			{"type": "content_block_start", "index": 0, "content_block": block},
			{"type": "content_block_delta", "index": 0, "delta": delta},
			{"type": "content_block_stop", "index": 0},
			{"type": "message_delta", "delta": arguments{"stop_reason": reason}, "usage": usage},
			{"type": "message_stop"},
		} {
			data, _ := json.Marshal(event)
			fmt.Fprintf(w, "event: %s\ndata: %s\n\n", event["type"], data)
		}
	}
}
