package agent

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"sync/atomic"
	"time"

	"github.com/coder/acp-go-sdk"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/mcpl"
)

const (
	startTimeout = 2 * time.Minute
	// cancelGrace is how long an agent gets to end a cancelled turn, before it is ended itself.
	cancelGrace = 5 * time.Second
	// replayGap is the silence after which a conversation's history counts as replayed.
	replayGap = 500 * time.Millisecond
)

var errExited = errors.New("the agent has exited")

// ACPOptions say which conversation [StartACP] opens.
type ACPOptions struct {
	// Load is the ID of the conversation to go on with. If it is empty, or the agent can't load it, a new one starts.
	Load string
	// Tools is the MCP server that the agent is to start.
	Tools   acp.McpServerStdio
	Version string
}

// An acpAgent is a process with one conversation. Some agents share their MCP
// servers among conversations, so two chats never share a process.
type acpAgent struct {
	*process
	conn         *acp.Connection
	timeout      time.Duration
	stderr       io.Writer
	capabilities acp.AgentCapabilities
	session      acp.SessionId
	// turn is nil between turns, so what an agent replays on loading goes nowhere.
	turn atomic.Pointer[turn]
	// replayed is notified of each part of an answer that comes between turns.
	replayed   async.Signal
	loadFailed bool
}

// StartACP starts an agent in the current folder, and opens a conversation. The agent
// is offered no files and no terminal. It fails with [ErrLogin], [ErrTimeout], or as the agent does.
func StartACP(ctx context.Context, program Program, options ACPOptions) (Conversation, error) {
	running, err := program.start()
	if err != nil {
		return nil, err
	}
	a := &acpAgent{process: running, timeout: program.Timeout, stderr: program.Stderr}
	fromAgent, toSDK := io.Pipe()
	a.conn = acp.NewConnection(a.handle, running.stdin, fromAgent)
	a.conn.SetLogger(slog.New(slog.DiscardHandler)) // it would log what the agent says
	go func() {
		<-a.conn.Done()
		_ = fromAgent.Close() // a pipe's Close doesn't fail
	}()
	go a.read(toSDK)

	ctx, cancel := context.WithTimeoutCause(ctx, min(startTimeout, program.Timeout), ErrTimeout)
	defer cancel()
	keep := context.AfterFunc(ctx, a.stop)
	err = a.open(ctx, options)
	if !keep() {
		err = context.Cause(ctx)
	}
	if err != nil {
		defer a.stop()
		if err = a.explain(err); a.loadFailed {
			err = fmt.Errorf("%w: %w", ErrLoad, err)
		}
		return nil, err
	}
	return a, nil
}

func (a *acpAgent) open(ctx context.Context, options ACPOptions) error {
	hello, err := acp.SendRequest[acp.InitializeResponse](a.conn, ctx, acp.AgentMethodInitialize, acp.InitializeRequest{
		ProtocolVersion: acp.ProtocolVersionNumber, ClientInfo: &acp.Implementation{Name: "signal-mcpl", Version: options.Version},
		// Otherwise an agent puts the warnings for its operator into its answers.
		ClientCapabilities: acp.ClientCapabilities{Session: &acp.ClientSessionCapabilities{Notices: &acp.NoticeCapabilities{}}},
	})
	if err != nil {
		return err
	}
	if hello.ProtocolVersion != acp.ProtocolVersionNumber {
		return fmt.Errorf("the agent speaks version %d of the protocol, not %d", hello.ProtocolVersion, acp.ProtocolVersionNumber)
	}
	a.capabilities = hello.AgentCapabilities
	dir, err := os.Getwd()
	if err != nil {
		return err
	}
	servers := []acp.McpServer{{Stdio: &options.Tools}}
	if options.Load != "" && a.Loadable() {
		a.session = acp.SessionId(options.Load)
		err := a.conn.SendRequestNoResult(ctx, acp.AgentMethodSessionLoad,
			acp.LoadSessionRequest{SessionId: a.session, Cwd: dir, McpServers: servers})
		switch {
		case err == nil:
			// An agent may answer before it has replayed all, and nothing would tell the rest from the answer to the next prompt.
			a.replayed.AwaitQuiet(ctx, replayGap, startTimeout)
			return nil
		case wantsLogin(err):
			return err
		}
		a.loadFailed = true
	}
	created, err := acp.SendRequest[acp.NewSessionResponse](a.conn, ctx, acp.AgentMethodSessionNew,
		acp.NewSessionRequest{Cwd: dir, McpServers: servers})
	a.session = created.SessionId
	return err
}

// read takes the updates itself, and leaves the rest to the SDK. The SDK hangs
// up once 1024 notifications wait, which the replay of a long conversation reaches.
func (a *acpAgent) read(toSDK io.WriteCloser) {
	defer toSDK.Close()
	for lines := mcpl.Lines(a.stdout, nil); ; {
		line, err := lines.ReadFrame(func() {})
		if err != nil {
			return
		}
		var message struct {
			Method string
			Params json.RawMessage
		}
		switch {
		case json.Unmarshal(line, &message) != nil: // some agents print a banner
		case message.Method != acp.ClientMethodSessionUpdate:
			if _, err := toSDK.Write(line); err != nil {
				return
			}
		default:
			var update acp.SessionNotification
			if json.Unmarshal(message.Params, &update) == nil {
				a.update(update)
			}
		}
	}
}

func (a *acpAgent) update(n acp.SessionNotification) {
	if notice := n.Update.Notice; notice != nil && a.stderr != nil {
		fmt.Fprintf(a.stderr, "the agent gives notice: %.500q\n", notice.Title) // its description may quote the prompt
	}
	if t := a.turn.Load(); t != nil && n.SessionId == a.session {
		t.update(n.Update)
	} else if n.Update.AgentMessageChunk != nil || n.Update.ToolCall != nil {
		a.replayed.Notify()
	}
}

// handle answers the agent's requests, of which only those for permission are offered.
func (a *acpAgent) handle(ctx context.Context, method string, params json.RawMessage) (any, *acp.RequestError) {
	if method != acp.ClientMethodSessionRequestPermission {
		return nil, acp.NewMethodNotFound(method)
	}
	var request acp.RequestPermissionRequest
	if json.Unmarshal(params, &request) != nil {
		return nil, acp.NewInvalidParams(nil)
	}
	outcome := acp.NewRequestPermissionOutcomeCancelled()
	if t := a.turn.Load(); t != nil {
		outcome = t.decide(ctx, request)
	}
	return acp.RequestPermissionResponse{Outcome: outcome}, nil
}

func (a *acpAgent) ID() string        { return string(a.session) }
func (a *acpAgent) Loadable() bool    { return a.capabilities.LoadSession }
func (a *acpAgent) TakesImages() bool { return a.capabilities.PromptCapabilities.Image }
func (a *acpAgent) Ended() bool       { return async.IsClosed(a.exited) || async.IsClosed(a.conn.Done()) }
func (a *acpAgent) Close()            { a.stop() }

func (a *acpAgent) Answer(ctx context.Context, p Prompt) ([]string, error) {
	if a.Ended() {
		return nil, errors.Join(ErrNotTaken, errExited)
	}
	t := newTurn(ctx, p, a.timeout)
	defer t.end()
	a.turn.Store(t)
	defer a.turn.Store(nil)

	request := acp.PromptRequest{SessionId: a.session, Prompt: []acp.ContentBlock{acp.TextBlock(p.Preface + "\n" + p.Text)}}
	for _, image := range p.Images {
		request.Prompt = append(request.Prompt, acp.ImageBlock(base64.StdEncoding.EncodeToString(image.Data), image.MIME))
	}
	// The request outlasts a cancellation, since only its response says that the turn is over.
	answered := make(chan struct{})
	defer close(answered)
	defer context.AfterFunc(t.ctx, func() { a.cancel(answered) })()
	response, err := acp.SendRequest[acp.PromptResponse](a.conn, context.WithoutCancel(ctx), acp.AgentMethodSessionPrompt, request)

	textBlocks, active := t.result()
	refusal, refused := errors.AsType[*acp.RequestError](err)
	switch {
	case t.ctx.Err() != nil:
		return nil, context.Cause(t.ctx)
	case wantsLogin(err) && !active:
		return nil, errors.Join(ErrNotTaken, ErrLogin)
	case refused && !wantsLogin(err) && !a.Ended():
		return nil, fmt.Errorf("the agent answered with error %d", refusal.Code) // its words may quote the prompt
	case err != nil:
		return nil, a.explain(err)
	case len(textBlocks) == 0 && response.StopReason != acp.StopReasonEndTurn && response.StopReason != acp.StopReasonCancelled:
		return nil, fmt.Errorf("the agent stopped with no answer: %.40q", response.StopReason)
	}
	return textBlocks, nil
}

// cancel asks the agent to end its turn, and ends the agent if it doesn't.
func (a *acpAgent) cancel(answered <-chan struct{}) {
	// The write blocks if the agent has stopped reading, and fails once it is ended.
	go a.conn.SendNotification(context.Background(), acp.AgentMethodSessionCancel, acp.CancelNotification{SessionId: a.session}) //nolint:errcheck // see above
	if !async.WaitUpTo(cancelGrace, answered) {
		a.stop()
	}
}

// explain names the cause of a request's failure.
func (a *acpAgent) explain(err error) error {
	if wantsLogin(err) {
		return ErrLogin
	}
	if _, failed := errors.AsType[*acp.RequestError](err); failed && a.Ended() {
		if a.stop(); async.IsClosed(a.exited) && a.err != nil {
			return fmt.Errorf("%w: %w", errExited, a.err)
		}
	}
	return err
}

func wantsLogin(err error) bool {
	refusal, ok := errors.AsType[*acp.RequestError](err)
	return ok && refusal.Code == acp.NewAuthRequired(nil).Code
}
