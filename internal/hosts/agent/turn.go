package agent

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coder/acp-go-sdk"

	"signal-mcpl/internal/core/async"
)

// inputGrace is how long a request for permission waits for the call's input, which OpenCode sends just after it.
const inputGrace = 2 * time.Second

// A turn collects what an agent does about one prompt.
type turn struct {
	prompt Prompt
	// ctx ends with the caller's, or with [ErrTimeout] or [ErrTooLong].
	ctx     context.Context
	cancel  context.CancelCauseFunc
	timeout time.Duration

	mu sync.Mutex
	// silence runs unless a person is being asked.
	silence *time.Timer
	asking  int
	// active is set once the agent has said, thought or done anything.
	active     bool
	textBlocks []string
	textBlock  strings.Builder
	// message is the id of the one that textBlock is from, if the agent gives ids.
	message acp.MessageId
	size    int
	// calls are the open tool calls, since a request for permission may give only the id.
	calls map[acp.ToolCallId]ToolCall
	// amended is notified of each change to a call.
	amended async.Signal
}

func newTurn(ctx context.Context, p Prompt, timeout time.Duration) *turn {
	t := &turn{prompt: p, timeout: timeout, calls: map[acp.ToolCallId]ToolCall{}}
	t.ctx, t.cancel = context.WithCancelCause(ctx)
	t.silence = time.AfterFunc(timeout, func() { t.cancel(ErrTimeout) })
	return t
}

func (t *turn) end() {
	t.silence.Stop()
	t.cancel(nil)
}

func (t *turn) update(u acp.SessionUpdate) {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case u.AgentMessageChunk != nil && u.AgentMessageChunk.Content.Text != nil:
		text := u.AgentMessageChunk.Content.Text.Text
		if t.size += len(text); t.size > maxAnswerBytes {
			t.cancel(ErrTooLong)
			return
		}
		if id := u.AgentMessageChunk.MessageId; id != nil && *id != t.message {
			t.message = *id
			t.endTextBlock()
		}
		t.textBlock.WriteString(text)
	case u.ToolCall != nil:
		t.endTextBlock()
		t.calls[u.ToolCall.ToolCallId] = ToolCall{u.ToolCall.Title, inputText(u.ToolCall.RawInput)}
		t.prompt.OnToolCall()
	case u.ToolCallUpdate != nil:
		change := u.ToolCallUpdate
		t.amendCall(change.ToolCallId, change.Title, change.RawInput)
		if status, _ := change.Status.Value(); status == acp.ToolCallStatusCompleted || status == acp.ToolCallStatusFailed {
			delete(t.calls, change.ToolCallId)
		}
	case u.AgentThoughtChunk == nil && u.Plan == nil:
		return // the rest is about the conversation, and comes at any time
	}
	t.noteActivity()
}

func (t *turn) amendCall(id acp.ToolCallId, title acp.Patch[string], input acp.Patch[json.RawMessage]) {
	newTitle, _ := title.Value()
	newInput, _ := input.Value()
	t.calls[id] = ToolCall{cmp.Or(newTitle, t.calls[id].Title), cmp.Or(inputText(newInput), t.calls[id].Input)}
	t.amended.Notify()
}

// inputText is empty for what agents put in place of an input that they don't know yet.
func inputText(input json.RawMessage) string {
	if text := string(input); text != "{}" && text != "null" {
		return text
	}
	return ""
}

func (t *turn) noteActivity() {
	t.active = true
	t.prompt.OnStarted()
	if t.asking > 0 {
		t.silence.Stop()
	} else {
		t.silence.Reset(t.timeout)
	}
}

func (t *turn) endTextBlock() {
	if strings.TrimSpace(t.textBlock.String()) != "" {
		t.textBlocks = append(t.textBlocks, t.textBlock.String())
	}
	t.textBlock.Reset()
}

func (t *turn) result() (textBlocks []string, active bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.endTextBlock()
	return t.textBlocks, t.active
}

// decide answers a request for permission. It never grants more than the one call.
func (t *turn) decide(ctx context.Context, request acp.RequestPermissionRequest) acp.RequestPermissionOutcome {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(t.ctx, cancel)()
	option := func(kind acp.PermissionOptionKind) int {
		return slices.IndexFunc(request.Options, func(o acp.PermissionOption) bool { return o.Kind == kind })
	}
	chosen := option(acp.PermissionOptionKindAllowOnce)
	if chosen < 0 || !t.ask(ctx, request.ToolCall) {
		chosen = option(acp.PermissionOptionKindRejectOnce)
	}
	if chosen < 0 || t.ctx.Err() != nil {
		return acp.NewRequestPermissionOutcomeCancelled()
	}
	return acp.NewRequestPermissionOutcomeSelected(request.Options[chosen].OptionId)
}

func (t *turn) ask(ctx context.Context, asked acp.ToolCallUpdate) bool {
	t.mu.Lock()
	t.endTextBlock()
	t.amendCall(asked.ToolCallId, asked.Title, asked.RawInput)
	t.asking++
	t.noteActivity()
	t.mu.Unlock()
	defer func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.asking--
		t.noteActivity()
	}()
	call := t.awaitInput(ctx, asked.ToolCallId)
	if content, _ := asked.Content.Value(); call.Input == "" && len(content) > 0 {
		shown, _ := json.Marshal(content) // it was decoded a moment ago
		call.Input = string(shown)
	}
	return ctx.Err() == nil && t.prompt.Permit(ctx, call)
}

// awaitInput returns a call once it has an input, or as it is after [inputGrace].
func (t *turn) awaitInput(ctx context.Context, id acp.ToolCallId) ToolCall {
	ctx, cancel := context.WithTimeout(ctx, inputGrace)
	defer cancel()
	for {
		t.mu.Lock()
		call, amended := t.calls[id], t.amended.Next()
		t.mu.Unlock()
		if call.Input != "" || !async.Wait(ctx, amended) {
			return call
		}
	}
}
