// Package agent runs the program that answers a chat: an agent that speaks the
// Agent Client Protocol ([StartACP]), or a script ([NewScript]). It knows nothing of Signal.
package agent

import (
	"context"
	"errors"
	"io"
	"time"

	"signal-mcpl/attachments"
)

// The ways in which a program fails, beside those that have no name.
var (
	ErrLogin   = errors.New("the agent wants a login")
	ErrTimeout = errors.New("the agent took too long")
	ErrTooLong = errors.New("the agent's answer was too long")
	// ErrLoad is joined to the cause if loading a conversation left the agent unable to start another.
	ErrLoad = errors.New("the agent failed to load the conversation")
	// ErrNotTaken is joined to the cause if the program surely did nothing about a prompt.
	ErrNotTaken = errors.New("the agent did not take the prompt")
)

// maxAnswerBytes bounds the text of one answer.
const maxAnswerBytes = 128 << 10

// A Program says how to start an agent or a script.
type Program struct {
	Args []string
	// Environ is its whole environment.
	Environ []string
	// Stderr gets what it logs, and an agent's notices, from several goroutines. Nil discards.
	Stderr io.Writer
	// Timeout is how long a script may run, or an agent stay silent in a turn.
	Timeout time.Duration
}

// A Prompt starts a turn.
type Prompt struct {
	// Preface says where Text is from. A script doesn't get it.
	Preface string
	Text    string
	Images  []attachments.File
	// OnStarted is called, perhaps often, once the program is seen to work on the prompt. It must not block.
	OnStarted func()
	// OnToolCall is called for each tool call. It must not block.
	OnToolCall func()
	// Permit decides whether a tool may be used.
	Permit func(context.Context, ToolCall) bool
}

// A ToolCall is what an agent asks permission for. All of it is untrusted.
type ToolCall struct {
	Title, Input string
}

// A Conversation answers one prompt at a time.
type Conversation interface {
	// ID names the conversation for a later process. A script has none.
	ID() string
	// Loadable reports whether a later process could go on with the conversation.
	Loadable() bool
	TakesImages() bool
	// Ended reports whether the program has gone, so that Answer would fail.
	Ended() bool
	// Answer runs a turn, and returns its messages, split at each tool call. Ending ctx cancels the turn.
	Answer(ctx context.Context, p Prompt) (textBlocks []string, err error)
	// Close ends the program and its children.
	Close()
}
