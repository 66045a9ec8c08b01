package e2e

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func revoke(w *World, name string) {
	w.T.Helper()
	revoked := w.Run(nil, "token", "revoke", name)
	require.Zero(w.T, revoked.ExitCode, revoked.Stderr)
}

func TestEverySourceOfATokenOpensEveryRouteAndLeavesNoTrace(t *testing.T) {
	t.Parallel()
	for name, source := range map[string]func(*World) (string, Settings){
		"setting": func(*World) (string, Settings) {
			return FixedToken, Settings{"SIGNAL_HTTP_TOKEN": ` "` + FixedToken + "\"\n"}
		},
		"file": func(w *World) (string, Settings) {
			return FixedToken, Settings{"SIGNAL_HTTP_TOKEN": Unset, "SIGNAL_HTTP_TOKEN_FILE": w.WriteFile("credential", FixedToken+"\r\n")}
		},
		"created": func(w *World) (string, Settings) { return w.NewToken("laptop"), Settings{"SIGNAL_HTTP_TOKEN": Unset} },
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			token, env := source(w)
			env["SIGNAL_DEBUG_LOG"] = filepath.Join(w.Home, "debug.log")
			s := w.Serve(env)

			for _, path := range []string{"/mcp", "/mcpl", "/metrics", "/mcpl?token=" + token + "x", "/mcp?token=" + token, "/metrics?token=" + token} {
				for _, wrong := range []string{"", token[1:], token + "x", strings.ToUpper(token)} {
					refusal := s.Get(path, wrong)
					assert.Equal(t, http.StatusUnauthorized, refusal.Status, "%s %q", path, wrong)
					assert.Equal(t, "Bearer", refusal.Header.Get("WWW-Authenticate"))
				}
			}
			assert.Equal(t, http.StatusOK, s.Get("/metrics", token).Status)
			s.Client("/mcp", token, WithSessions).MustCallTool("signal_status", `{}`)
			s.Socket("token=" + token).Hear(signalsim.Text(SenderA, "hello"))
			conn, err := hostsim.Dial(w.Ctx, "ws://"+s.Address+"/mcpl", http.Header{"Authorization": {"bearer  " + token}})
			require.NoError(t, err)
			conn.Close()

			traces := s.Stderr.String() + w.ReadFile(env["SIGNAL_DEBUG_LOG"]) + w.StateBytes() + w.Run(nil, "token", "list", "--json").Stdout
			assert.False(t, strings.Contains(traces, token[6:]), "the token is in a log, the state folder or the list")
		})
	}
}

func TestTokensAreCreatedListedAndRevoked(t *testing.T) {
	w := NewWorld(t)
	var created struct{ Name, Token string }
	require.NoError(t, json.Unmarshal([]byte(w.Run(nil, "token", "create", " Laptop", "--json").Stdout), &created))
	other := w.NewToken("choir", "--read-only", "--channels", "Signal:Group:*, "+strings.ToUpper(SenderA.UUID))

	random, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(created.Token, "smcpl_"))
	require.NoError(t, err)
	assert.Len(t, random, 256/8)
	assert.NotEqual(t, created.Token, other)
	assert.Regexp(t, `\nchoir +read +signal:group:\* `+DM(SenderA)+` .*\nlaptop +read and send +all `, w.Run(nil, "token", "list").Stdout)

	for cause, args := range map[string][]string{
		"already":              {"create", "LAPTOP"},
		"give the token":       {"create", "a@b"},
		"neither a channel id": {"create", "x", "--channels", ""},
		"no token named":       {"revoke", "phone"},
		"expected token":       {"rotate"},
		"only for create":      {"revoke", "laptop", "--read-only"},
	} {
		refused := w.Run(nil, append([]string{"token"}, args...)...)
		assert.NotZero(t, refused.ExitCode, cause)
		assert.Contains(t, refused.Stderr, cause)
		assert.Empty(t, refused.Stdout, cause)
	}
	assert.NotContains(t, w.Run(nil, "token", "revoke", other).Stderr, strings.ToLower(other[6:]), "a token in place of its name")

	revoke(w, "LAPTOP")
	revoke(w, "choir")
	assert.JSONEq(t, "[]", w.Run(nil, "token", "list", "--json").Stdout)
}

func TestRevokingEndsLiveConnectionsAndNoOthers(t *testing.T) {
	w := NewWorld(t)
	s := w.Serve(nil)
	token := w.NewToken("laptop")
	host, bystander := s.Socket("token="+token), s.Socket("consumer=bystander&token="+FixedToken)
	session := s.RawSession(token)
	_, stream := s.Open(session.NewSessionRequest(w.Ctx, http.MethodGet, ""))
	waits := []<-chan *mcp.CallToolResult{s.Client("/mcp", token, WithSessions).BeginBlockingWait(w.Ctx), s.Client("/mcp", token, WithoutSessions).BeginBlockingWait(w.Ctx)}

	revoke(w, "laptop")

	assert.Equal(t, http.StatusUnauthorized, session.Send(WaitRequest).Status)
	Receive(w, host.Disconnected(), "the WebSocket to close")
	_, _ = io.Copy(io.Discard, stream) // either way of ending will do
	require.NoError(t, w.Ctx.Err())
	for _, wait := range waits {
		result := Receive(w, wait, "the wait to end")
		assert.True(t, result == nil || result.IsError, "the wait ran its course")
	}
	bystander.Hear(signalsim.Text(SenderA, "hello"))
	w.Eventually("the listeners to go", func() bool {
		return strings.Contains(s.Get("/metrics", FixedToken).Body, "\nsignal_mcpl_listeners 1\n")
	})
}

func TestRevokingStopsASendThatWaitsInLine(t *testing.T) {
	t.Parallel()
	OverHTTP(t, func(t *testing.T, w *World, revision string) {
		s := w.Serve(nil)
		token := w.NewToken("laptop")
		c, watcher, owner := s.Client("/mcp", token, revision), s.Socket("consumer=watcher&token="+token), s.Socket("token="+FixedToken)
		stall := w.Signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		first := owner.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "first"})
		require.NoError(t, stall.Wait(w.Ctx))
		watcher.BeginTool("signal_send", SendArgs{Recipient: SenderA.UUID, Message: "over a revoked WebSocket"})
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, _ = c.Session.CallTool(w.Ctx, &mcp.CallToolParams{Name: "signal_send", Arguments: SendArgs{Recipient: SenderA.UUID, Message: "over revoked HTTP"}})
		}()

		revoke(w, "laptop")

		Receive(w, ended, "the call to end")
		Receive(w, watcher.Disconnected(), "the WebSocket to close")
		stall.Release()
		require.NoError(t, first.Wait(w.Ctx, nil))
		owner.Send(SenderA.UUID, "last")
		assert.Equal(t, []string{"first", "last"}, owner.SentTexts())
	})
}

func TestSessionIsOutOfReachOfAnotherToken(t *testing.T) {
	w := NewWorld(t)
	s := w.Serve(nil)
	own := s.RawSession(FixedToken)
	borrowed := RawSession{HTTPServer: s, Token: w.NewToken("other"), ID: own.ID}

	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		assert.Equal(t, http.StatusNotFound, s.Do(borrowed.NewSessionRequest(w.Ctx, method, WaitRequest)).Status, method)
	}

	sent := w.Signal.Emit(signalsim.Text(SenderA, "hello"))
	assert.Contains(t, own.Send(WaitRequest).Body, ID(sent))
}

// toolCalls has a call of every tool, aimed at a message of Sender A's and one of the agent's in a chat.
func toolCalls(chat string, theirs int64, ours string) map[string]string {
	return map[string]string{
		"signal_send":               fmt.Sprintf(`{"recipient":%q,"message":"hello"}`, chat),
		"signal_react":              fmt.Sprintf(`{"channelId":%q,"targetTimestamp":%d,"targetAuthor":%q,"emoji":"👍"}`, chat, theirs, SenderA.UUID),
		"signal_edit":               fmt.Sprintf(`{"channelId":%q,"messageId":%q,"message":"changed"}`, chat, ours),
		"signal_delete":             fmt.Sprintf(`{"channelId":%q,"messageId":%q}`, chat, ours),
		"signal_ask":                fmt.Sprintf(`{"recipient":%q,"question":"Well?","timeoutSeconds":0}`, chat),
		"signal_group":              fmt.Sprintf(`{"action":"leave","channelId":%q}`, chat),
		"signal_poll":               fmt.Sprintf(`{"action":"create","channelId":%q,"question":"Well?","options":["yes","no"]}`, chat),
		"signal_schedule":           fmt.Sprintf(`{"recipient":%q,"message":"private","cron":"0 0 29 2 *","timezone":"UTC"}`, chat),
		"signal_sent_log":           fmt.Sprintf(`{"channelId":%q}`, chat),
		"signal_get_attachment":     fmt.Sprintf(`{"channelId":%q,"messageId":%d}`, chat, theirs),
		"signal_read_messages":      fmt.Sprintf(`{"channelId":%q}`, chat),
		"signal_wait":               fmt.Sprintf(`{"channels":[%q],"timeoutSeconds":0}`, chat),
		"signal_list_groups":        fmt.Sprintf(`{"channelId":%q}`, chat),
		"signal_list_contacts":      `{}`,
		"signal_list_conversations": `{}`,
		"signal_list_schedules":     `{}`,
		"signal_cancel_schedule":    `{"id":"none"}`,
		"signal_status":             `{}`,
		"signal_ack":                `{"lease":"none"}`,
	}
}

func withNote(m signalsim.Message) signalsim.Message {
	m.Attachments = []signalsim.Attachment{{ContentType: "text/plain", Filename: "note.txt", Data: []byte("a file of " + m.Text)}}
	return m
}

func TestChannelLimitHoldsForEveryTool(t *testing.T) {
	t.Parallel()
	OverHTTP(t, func(t *testing.T, w *World, revision string) {
		s := w.Serve(Settings{"SIGNAL_READ_RECEIPTS": "false"})
		owner := s.Client("/mcp?consumer=owner", FixedToken, WithSessions)
		c := s.Client("/mcp?consumer=owner", w.NewToken("choir", "--channels", Group(GroupOne)), revision)
		hidden := map[string]int64{
			DM(SenderA):     w.Signal.Emit(withNote(signalsim.Text(SenderA, "private"))),
			Group(GroupTwo): w.Signal.Emit(withNote(signalsim.GroupText(SenderA, GroupTwo, "private"))),
		}
		shown := w.Signal.Emit(withNote(signalsim.GroupText(SenderB, GroupOne, "for the choir")))
		w.AwaitCommit(shown)

		for chat, theirs := range hidden {
			owner.MustCallTool("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"private"}`, chat))
			before := w.Signal.Sent()
			calls := toolCalls(chat, theirs, ID(before[len(before)-1].Timestamp))
			var planned struct{ ID string }
			require.NoError(t, json.Unmarshal([]byte(owner.MustCallTool("signal_schedule", calls["signal_schedule"])), &planned))
			calls["signal_cancel_schedule"] = fmt.Sprintf(`{"id":%q}`, planned.ID)
			for _, tool := range c.ToolNames() {
				require.Contains(t, calls, tool, "a new tool needs a call here")
				text, _ := c.TryTool(tool, calls[tool])
				assert.NotRegexp(t, `private|`+GroupTwo.Name+`|"owner"|"signal:dm:[0-9a-f]`, text, tool)
			}
			assert.Equal(t, before, w.Signal.Sent())
			owner.MustCallTool("signal_cancel_schedule", calls["signal_cancel_schedule"])
			assert.Contains(t, owner.MustCallTool("signal_list_schedules", `{}`), `"total":0`)
		}
		for tool, arguments := range map[string]string{"signal_read_messages": `{"query":"private"}`, "signal_list_groups": `{}`, "signal_sent_log": `{}`} {
			assert.NotRegexp(t, `private|"sent"|`+GroupTwo.Name, c.MustCallTool(tool, arguments), tool)
		}
		// Nor does a refusal tell who is on Signal.
		known, _ := c.TryTool("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"hello"}`, SenderB.Number))
		for _, recipient := range []string{"+12025550199", "u:" + SenderC.Username, "u:nobody.01"} {
			refusal, failed := c.TryTool("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"hello"}`, recipient))
			assert.True(t, failed)
			assert.Equal(t, known, refusal, recipient)
		}

		lease, taken := c.WaitForLease(`{}`)
		assert.Equal(t, IDs(shown), taken)
		c.MustCallTool("signal_ack", `{"lease":"`+lease+`"}`)
		_, taken = owner.WaitForLease(`{}`)
		assert.Subset(t, taken, IDs(hidden[DM(SenderA)], hidden[Group(GroupTwo)], shown), "the limited token took from the owner's queue")
		allowed := toolCalls(Group(GroupOne), shown, "")
		assert.Contains(t, c.MustCallTool("signal_get_attachment", allowed["signal_get_attachment"]), "note.txt")
		c.MustCallTool("signal_send", allowed["signal_send"])
		assert.Equal(t, http.StatusForbidden, s.Get("/metrics", w.NewToken("groups", "--channels", "signal:group:*")).Status)
	})
}

func TestChannelLimitHoldsForPushesAndChannels(t *testing.T) {
	w := NewWorld(t)
	b := w.Serve(nil).Socket("token=" + w.NewToken("groups", "--channels", "signal:group:*"))
	hidden := w.Signal.Emit(signalsim.Text(SenderA, "private"))

	assert.Empty(t, b.OfferedBefore(signalsim.GroupText(SenderA, GroupOne, "")))
	assert.Equal(t, []string{Group(GroupOne)}, b.Listed())
	_, registered := b.Channel(DM(SenderA))
	assert.False(t, registered)
	err := b.Request(w.Ctx, "channels/open", json.RawMessage(`{"channelId":"`+DM(SenderA)+`","history":{"limit":5}}`), nil)
	RequireCode(t, hostsim.CodeUnknownChannel, err)
	tryEverySendingCall(b, DM(SenderA), hidden)
	assert.True(t, b.MustPublish(Group(GroupOne), "hello").Delivered)
	for _, sent := range w.Signal.Sent() {
		assert.NotContains(t, sent.Timestamps, hidden)
		assert.True(t, sent.Kind == signalsim.KindReceipt || sent.Group == GroupOne.ID, "%+v", sent)
	}
}

// tryEverySendingCall has a host type, publish and acknowledge where it may not.
func tryEverySendingCall(b *Bridge, chat string, message int64) {
	b.T.Helper()
	params := json.RawMessage(fmt.Sprintf(`{"channelId":%q,"messageId":"%d"}`, chat, message))
	require.NoError(b.T, b.Notify("channels/typing", params))
	assert.False(b.T, b.MustPublish(chat, "hello").Delivered)
	var answer struct{ Acknowledged bool }
	require.NoError(b.T, b.Request(b.Ctx, "channels/acknowledge", params, &answer))
	assert.False(b.T, answer.Acknowledged)
}

func TestReadOnlyTokenLetsNothingOut(t *testing.T) {
	t.Parallel()
	OverHTTP(t, func(t *testing.T, w *World, revision string) {
		s := w.Serve(nil)
		token := w.NewToken("reader", "--read-only")
		c, b := s.Client("/mcp", token, revision), s.Socket("token="+token)
		read := w.Signal.Emit(withNote(signalsim.Text(SenderA, "hello")))

		b.Await(read)
		tryEverySendingCall(b, DM(SenderA), read)
		lease, taken := c.WaitForLease(`{}`)
		assert.Equal(t, IDs(read), taken)
		assert.Contains(t, c.MustCallTool("signal_ack", `{"lease":"`+lease+`"}`), `"settled":1`)
		offered := c.ToolNames()
		assert.NotContains(t, offered, "signal_send")
		for tool, arguments := range toolCalls(DM(SenderA), read, ID(read)) {
			_, err := c.Session.CallTool(w.Ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
			assert.Equal(t, slices.Contains(offered, tool), err == nil, "%s: %v", tool, err)
		}
		assert.Equal(t, http.StatusOK, s.Get("/metrics", token).Status)

		// A later receipt shows that none is still on its way.
		s.Socket("token=" + FixedToken)
		last := w.Signal.Emit(signalsim.Text(SenderA, "last"))
		w.AwaitReceipt(last)
		assert.Equal(t, []int64{last}, w.Receipted())
		assert.Len(t, w.Signal.Sent(), 1)
	})
}
