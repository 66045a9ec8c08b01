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

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

func (w *world) revoke(name string) {
	w.t.Helper()
	revoked := w.run(nil, "token", "revoke", name)
	require.Zero(w.t, revoked.exitCode, revoked.stderr)
}

func TestEverySourceOfATokenOpensEveryRouteAndLeavesNoTrace(t *testing.T) {
	for name, source := range map[string]func(*world) (string, settings){
		"setting": func(*world) (string, settings) {
			return fixedToken, settings{"SIGNAL_HTTP_TOKEN": ` "` + fixedToken + "\"\n"}
		},
		"file": func(w *world) (string, settings) {
			return fixedToken, settings{"SIGNAL_HTTP_TOKEN": unset, "SIGNAL_HTTP_TOKEN_FILE": w.writeFile("credential", fixedToken+"\r\n")}
		},
		"created": func(w *world) (string, settings) { return w.newToken("laptop"), settings{"SIGNAL_HTTP_TOKEN": unset} },
	} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t)
			token, env := source(w)
			env["SIGNAL_DEBUG_LOG"] = filepath.Join(w.home, "debug.log")
			s := w.serve(env)

			for _, path := range []string{"/mcp", "/mcpl", "/metrics", "/mcpl?token=" + token + "x", "/mcp?token=" + token, "/metrics?token=" + token} {
				for _, wrong := range []string{"", token[1:], token + "x", strings.ToUpper(token)} {
					refusal := s.get(path, wrong)
					assert.Equal(t, http.StatusUnauthorized, refusal.status, "%s %q", path, wrong)
					assert.Equal(t, "Bearer", refusal.header.Get("WWW-Authenticate"))
				}
			}
			assert.Equal(t, http.StatusOK, s.get("/metrics", token).status)
			s.client("/mcp", token, withSessions).use("signal_status", `{}`)
			s.socket("token=" + token).hear(signalsim.Text(senderA, "hello"))
			conn, err := hostsim.Dial(w.ctx, "ws://"+s.address+"/mcpl", http.Header{"Authorization": {"bearer  " + token}})
			require.NoError(t, err)
			conn.Close()

			traces := s.stderr.String() + w.readFile(env["SIGNAL_DEBUG_LOG"]) + w.stateBytes() + w.run(nil, "token", "list", "--json").stdout
			assert.False(t, strings.Contains(traces, token[6:]), "the token is in a log, the state folder or the list")
		})
	}
}

func TestTokensAreCreatedListedAndRevoked(t *testing.T) {
	w := newWorld(t)
	var created struct{ Name, Token string }
	require.NoError(t, json.Unmarshal([]byte(w.run(nil, "token", "create", " Laptop", "--json").stdout), &created))
	other := w.newToken("choir", "--read-only", "--channels", "Signal:Group:*, "+strings.ToUpper(senderA.UUID))

	random, err := base64.RawURLEncoding.DecodeString(strings.TrimPrefix(created.Token, "smcpl_"))
	require.NoError(t, err)
	assert.Len(t, random, 256/8)
	assert.NotEqual(t, created.Token, other)
	assert.Regexp(t, `\nchoir +read +signal:group:\* `+dm(senderA)+` .*\nlaptop +read and send +all `, w.run(nil, "token", "list").stdout)

	for cause, args := range map[string][]string{
		"already":              {"create", "LAPTOP"},
		"give the token":       {"create", "a@b"},
		"neither a channel id": {"create", "x", "--channels", ""},
		"no token named":       {"revoke", "phone"},
		"expected token":       {"rotate"},
		"only for create":      {"revoke", "laptop", "--read-only"},
	} {
		refused := w.run(nil, append([]string{"token"}, args...)...)
		assert.NotZero(t, refused.exitCode, cause)
		assert.Contains(t, refused.stderr, cause)
		assert.Empty(t, refused.stdout, cause)
	}
	assert.NotContains(t, w.run(nil, "token", "revoke", other).stderr, strings.ToLower(other[6:]), "a token in place of its name")

	w.revoke("LAPTOP")
	w.revoke("choir")
	assert.JSONEq(t, "[]", w.run(nil, "token", "list", "--json").stdout)
}

func TestRevokingEndsLiveConnectionsAndNoOthers(t *testing.T) {
	w := newWorld(t)
	s := w.serve(nil)
	token := w.newToken("laptop")
	host, bystander := s.socket("token="+token), s.socket("consumer=bystander&token="+fixedToken)
	session := s.rawSession(token)
	_, stream := s.open(session.within(w.ctx, http.MethodGet, ""))
	waits := []<-chan *mcp.CallToolResult{s.client("/mcp", token, withSessions).block(w.ctx), s.client("/mcp", token, withoutSessions).block(w.ctx)}

	w.revoke("laptop")

	assert.Equal(t, http.StatusUnauthorized, session.send(waitRequest).status)
	receive(w, host.Disconnected(), "the WebSocket to close")
	_, _ = io.Copy(io.Discard, stream) // either way of ending will do
	require.NoError(t, w.ctx.Err())
	for _, wait := range waits {
		result := receive(w, wait, "the wait to end")
		assert.True(t, result == nil || result.IsError, "the wait ran its course")
	}
	bystander.hear(signalsim.Text(senderA, "hello"))
	w.eventually("the listeners to go", func() bool {
		return strings.Contains(s.get("/metrics", fixedToken).body, "\nsignal_mcpl_listeners 1\n")
	})
}

func TestRevokingStopsASendThatWaitsInLine(t *testing.T) {
	overHTTP(t, func(t *testing.T, w *world, revision string) {
		s := w.serve(nil)
		token := w.newToken("laptop")
		c, watcher, owner := s.client("/mcp", token, revision), s.socket("consumer=watcher&token="+token), s.socket("token="+fixedToken)
		stall := w.signal.Inject(signalsim.Fault{Method: "send", Hold: true})
		first := owner.BeginTool("signal_send", sendArgs{senderA.UUID, "first"})
		require.NoError(t, stall.Wait(w.ctx))
		watcher.BeginTool("signal_send", sendArgs{senderA.UUID, "over a revoked WebSocket"})
		ended := make(chan struct{})
		go func() {
			defer close(ended)
			_, _ = c.session.CallTool(w.ctx, &mcp.CallToolParams{Name: "signal_send", Arguments: sendArgs{senderA.UUID, "over revoked HTTP"}})
		}()

		w.revoke("laptop")

		receive(w, ended, "the call to end")
		receive(w, watcher.Disconnected(), "the WebSocket to close")
		stall.Release()
		require.NoError(t, first.Wait(w.ctx, nil))
		owner.send(senderA.UUID, "last")
		assert.Equal(t, []string{"first", "last"}, owner.sentTexts())
	})
}

func TestSessionIsOutOfReachOfAnotherToken(t *testing.T) {
	w := newWorld(t)
	s := w.serve(nil)
	own := s.rawSession(fixedToken)
	borrowed := rawSession{s, w.newToken("other"), own.id}

	for _, method := range []string{http.MethodPost, http.MethodGet, http.MethodDelete} {
		assert.Equal(t, http.StatusNotFound, s.do(borrowed.within(w.ctx, method, waitRequest)).status, method)
	}

	sent := w.signal.Emit(signalsim.Text(senderA, "hello"))
	assert.Contains(t, own.send(waitRequest).body, id(sent))
}

// toolCalls has a call of every tool, aimed at a message of Sender A's and one of the agent's in a chat.
func toolCalls(chat string, theirs int64, ours string) map[string]string {
	return map[string]string{
		"signal_send":               fmt.Sprintf(`{"recipient":%q,"message":"hello"}`, chat),
		"signal_react":              fmt.Sprintf(`{"channelId":%q,"targetTimestamp":%d,"targetAuthor":%q,"emoji":"👍"}`, chat, theirs, senderA.UUID),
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
	overHTTP(t, func(t *testing.T, w *world, revision string) {
		s := w.serve(settings{"SIGNAL_READ_RECEIPTS": "false"})
		owner := s.client("/mcp?consumer=owner", fixedToken, withSessions)
		c := s.client("/mcp?consumer=owner", w.newToken("choir", "--channels", group(groupOne)), revision)
		hidden := map[string]int64{
			dm(senderA):     w.signal.Emit(withNote(signalsim.Text(senderA, "private"))),
			group(groupTwo): w.signal.Emit(withNote(signalsim.GroupText(senderA, groupTwo, "private"))),
		}
		shown := w.signal.Emit(withNote(signalsim.GroupText(senderB, groupOne, "for the choir")))
		w.awaitCommit(shown)

		for chat, theirs := range hidden {
			owner.use("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"private"}`, chat))
			before := w.signal.Sent()
			calls := toolCalls(chat, theirs, id(before[len(before)-1].Timestamp))
			var planned struct{ ID string }
			require.NoError(t, json.Unmarshal([]byte(owner.use("signal_schedule", calls["signal_schedule"])), &planned))
			calls["signal_cancel_schedule"] = fmt.Sprintf(`{"id":%q}`, planned.ID)
			for _, tool := range c.toolNames() {
				require.Contains(t, calls, tool, "a new tool needs a call here")
				text, _ := c.try(tool, calls[tool])
				assert.NotRegexp(t, `private|`+groupTwo.Name+`|"owner"|"signal:dm:[0-9a-f]`, text, tool)
			}
			assert.Equal(t, before, w.signal.Sent())
			owner.use("signal_cancel_schedule", calls["signal_cancel_schedule"])
			assert.Contains(t, owner.use("signal_list_schedules", `{}`), `"total":0`)
		}
		for tool, arguments := range map[string]string{"signal_read_messages": `{"query":"private"}`, "signal_list_groups": `{}`, "signal_sent_log": `{}`} {
			assert.NotRegexp(t, `private|"sent"|`+groupTwo.Name, c.use(tool, arguments), tool)
		}
		// Nor does a refusal tell who is on Signal.
		known, _ := c.try("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"hello"}`, senderB.Number))
		for _, recipient := range []string{"+12025550199", "u:" + senderC.Username, "u:nobody.01"} {
			refusal, failed := c.try("signal_send", fmt.Sprintf(`{"recipient":%q,"message":"hello"}`, recipient))
			assert.True(t, failed)
			assert.Equal(t, known, refusal, recipient)
		}

		lease, taken := c.take(`{}`)
		assert.Equal(t, ids(shown), taken)
		c.use("signal_ack", `{"lease":"`+lease+`"}`)
		_, taken = owner.take(`{}`)
		assert.Subset(t, taken, ids(hidden[dm(senderA)], hidden[group(groupTwo)], shown), "the limited token took from the owner's queue")
		allowed := toolCalls(group(groupOne), shown, "")
		assert.Contains(t, c.use("signal_get_attachment", allowed["signal_get_attachment"]), "note.txt")
		c.use("signal_send", allowed["signal_send"])
		assert.Equal(t, http.StatusForbidden, s.get("/metrics", w.newToken("groups", "--channels", "signal:group:*")).status)
	})
}

func TestChannelLimitHoldsForPushesAndChannels(t *testing.T) {
	w := newWorld(t)
	b := w.serve(nil).socket("token=" + w.newToken("groups", "--channels", "signal:group:*"))
	hidden := w.signal.Emit(signalsim.Text(senderA, "private"))

	assert.Empty(t, b.settleWith(signalsim.GroupText(senderA, groupOne, "")))
	assert.Equal(t, []string{group(groupOne)}, b.listed())
	_, registered := b.Channel(dm(senderA))
	assert.False(t, registered)
	err := b.Request(w.ctx, "channels/open", json.RawMessage(`{"channelId":"`+dm(senderA)+`","history":{"limit":5}}`), nil)
	requireCode(t, hostsim.CodeUnknownChannel, err)
	b.tryEveryWayOut(dm(senderA), hidden)
	assert.True(t, b.publish(group(groupOne), "hello").Delivered)
	for _, sent := range w.signal.Sent() {
		assert.NotContains(t, sent.Timestamps, hidden)
		assert.True(t, sent.Kind == signalsim.KindReceipt || sent.Group == groupOne.ID, "%+v", sent)
	}
}

// tryEveryWayOut has a host type, publish and acknowledge where it may not.
func (b *bridge) tryEveryWayOut(chat string, message int64) {
	b.t.Helper()
	params := json.RawMessage(fmt.Sprintf(`{"channelId":%q,"messageId":"%d"}`, chat, message))
	require.NoError(b.t, b.Notify("channels/typing", params))
	assert.False(b.t, b.publish(chat, "hello").Delivered)
	var answer struct{ Acknowledged bool }
	require.NoError(b.t, b.Request(b.ctx, "channels/acknowledge", params, &answer))
	assert.False(b.t, answer.Acknowledged)
}

func TestReadOnlyTokenLetsNothingOut(t *testing.T) {
	overHTTP(t, func(t *testing.T, w *world, revision string) {
		s := w.serve(nil)
		token := w.newToken("reader", "--read-only")
		c, b := s.client("/mcp", token, revision), s.socket("token="+token)
		read := w.signal.Emit(withNote(signalsim.Text(senderA, "hello")))

		b.await(read)
		b.tryEveryWayOut(dm(senderA), read)
		lease, taken := c.take(`{}`)
		assert.Equal(t, ids(read), taken)
		assert.Contains(t, c.use("signal_ack", `{"lease":"`+lease+`"}`), `"settled":1`)
		offered := c.toolNames()
		assert.NotContains(t, offered, "signal_send")
		for tool, arguments := range toolCalls(dm(senderA), read, id(read)) {
			_, err := c.session.CallTool(w.ctx, &mcp.CallToolParams{Name: tool, Arguments: json.RawMessage(arguments)})
			assert.Equal(t, slices.Contains(offered, tool), err == nil, "%s: %v", tool, err)
		}
		assert.Equal(t, http.StatusOK, s.get("/metrics", token).status)

		// A later receipt shows that none is still on its way.
		s.socket("token=" + fixedToken)
		last := w.signal.Emit(signalsim.Text(senderA, "last"))
		w.awaitReceipt(last)
		assert.Equal(t, []int64{last}, w.receipted())
		assert.Len(t, w.signal.Sent(), 1)
	})
}
