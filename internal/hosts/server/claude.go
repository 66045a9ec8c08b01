package server

import (
	"context"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"go.mau.fi/util/exslices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/consent"
	"signal-mcpl/internal/core/delivery"
	"signal-mcpl/internal/hosts/mcpl"
)

const claudeInstructions = ` Messages that speak to you arrive as <channel> events. The sender can't see your output: ` +
	`answer with signal_send, with chat_id as the recipient. missed_messages counts what else was said in that chat; ` +
	`signal_read_messages shows it, and signal_get_attachment fetches images.`

// A claudeEvent is the params of notifications/claude/channel.
type claudeEvent struct {
	Content string `json:"content"`
	// Meta becomes an element's attributes, so it holds nobody's words.
	Meta struct {
		Chat    channels.ID   `json:"chat_id"`
		Message string        `json:"message_id"`
		Author  channels.UUID `json:"author_id"`
		Missed  string        `json:"missed_messages"`
	} `json:"meta,omitzero"`
}

func (s *stream) addClaudeCapabilities(initialized *mcp.InitializeResult) {
	initialized.Capabilities.Experimental = map[string]any{"claude/channel": struct{}{}}
	if s.Tools.Consent.HasOwner() {
		initialized.Capabilities.Experimental["claude/channel/permission"] = struct{}{}
	}
	initialized.Instructions += claudeInstructions
}

// wakeClaude sends Claude Code the addressed messages, which it never acknowledges.
func (s *stream) wakeClaude(ctx context.Context) {
	if s.initialized.Wait(ctx) != nil {
		return
	}
	if err := s.agent.StandBy(ctx, s.notifyStandby); err != nil && ctx.Err() == nil {
		s.Logger.Warn("looking for another session under this name failed", "error", err)
	}
	s.Logger.Debug("announcing ended", "cause", s.agent.Announce(ctx, func(messages []delivery.Message, missed int) error {
		texts := exslices.CastFunc(messages, func(m delivery.Message) string { return m.Text })
		d, event := messages[len(messages)-1], claudeEvent{Content: withoutTags(strings.Join(texts, "\n"))}
		if missed > 0 {
			event.Content += fmt.Sprintf("\n[missed: %d other message(s) in this chat]", missed)
		}
		event.Meta.Chat, event.Meta.Message = d.Channel, d.Subject().Timestamp.String()
		event.Meta.Author, event.Meta.Missed = d.Author, strconv.Itoa(missed)
		return mcpl.Notify(s.conn, "notifications/claude/channel", event)
	}))
}

// notifyStandby explains why this session is not woken. If two were, both would act.
func (s *stream) notifyStandby() {
	const notice = "Another session is woken by Signal messages under this consumer name, so this one is not until that one ends. " +
		"Leave the messages to it. To wake both, the operator gives each its own SIGNAL_CONSUMER."
	s.Logger.Warn(notice, "consumer", s.agent.Name())
	_ = mcpl.Notify(s.conn, "notifications/claude/channel", claudeEvent{Content: "[" + notice + "]"}) // a failure closes the connection
}

type permissionRequest struct {
	ID          string `json:"request_id"`
	Tool        string `json:"tool_name"`
	Description string `json:"description"`
	Input       string `json:"input_preview"`
}

type permissionDecision struct {
	ID       string `json:"request_id"`
	Behavior string `json:"behavior"`
}

// relayPermission puts a prompt to the owners. If they are silent, it stays with the terminal.
func (s *stream) relayPermission(request permissionRequest) {
	prompt := consent.Permission{Tool: request.Tool, Description: request.Description, Input: request.Input}
	allowed, err := s.Tools.Consent.AskPermission(s.lifetime, prompt)
	if err != nil {
		s.Logger.Info("a permission prompt got no decision from an owner", "cause", err.Error())
		return
	}
	decision := permissionDecision{request.ID, "deny"}
	if allowed {
		decision.Behavior = "allow"
	}
	_ = mcpl.Notify(s.conn, "notifications/claude/channel/permission", decision) // a failure closes the connection
}

// withoutTags keeps a text from closing the element that the model sees it in, or opening another.
func withoutTags(text string) string { return tagStart().ReplaceAllString(text, "&lt;$1") }

// tagStart matches a "<" before a letter, or before a slash with any of Unicode's white space between.
var tagStart = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`<(\pL|[\s\v\x{85}\pZ]*/)`) })
