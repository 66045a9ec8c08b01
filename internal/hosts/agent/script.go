package agent

import (
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
)

// NewScript returns a conversation that starts a program for each turn. The
// prompt's text is its standard input, and its standard output is the answer.
// A turn fails unless it exits with 0.
func NewScript(program Program) Conversation { return script{program} }

type script struct{ Program }

func (script) ID() string        { return "" }
func (script) Loadable() bool    { return true }
func (script) TakesImages() bool { return false }
func (script) Ended() bool       { return false }
func (script) Close()            {}

func (s script) Answer(ctx context.Context, p Prompt) ([]string, error) {
	running, err := s.start()
	if err != nil {
		return nil, errors.Join(ErrNotTaken, err)
	}
	defer running.stop()
	p.OnStarted()
	ctx, cancel := context.WithTimeoutCause(ctx, s.Timeout, ErrTimeout)
	defer cancel()
	defer context.AfterFunc(ctx, running.stop)()
	go func() {
		_, _ = io.WriteString(running.stdin, p.Text+"\n") // a script need not read
		_ = running.stdin.Close()
	}()
	output, _ := io.ReadAll(io.LimitReader(running.stdout, maxAnswerBytes+1)) // it fails only once the script has ended
	if len(output) > maxAnswerBytes {
		return nil, ErrTooLong
	}
	<-running.exited
	if err := cmp.Or(context.Cause(ctx), running.err); err != nil {
		return nil, err
	}
	return []string{strings.ToValidUTF8(string(output), "\uFFFD")}, nil
}
