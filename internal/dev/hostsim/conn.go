package hostsim

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"slices"

	"github.com/coder/websocket"
)

// maxFrame is the longest line that agent-framework takes from a server.
const maxFrame = 100 << 20

// A Conn carries one JSON-RPC object per frame. The host reads from one
// goroutine, and writes from one at a time.
type Conn interface {
	// ReadFrame returns the next frame, which is valid until the next call.
	ReadFrame() ([]byte, error)
	WriteFrame(frame []byte) error
	// Close ends the connection and interrupts ReadFrame.
	Close() error
}

// A Process is a server running as a child, and the [Conn] to its stdio.
type Process struct {
	cmd    *exec.Cmd
	stdin  io.WriteCloser
	stdout io.Closer
	lines  *bufio.Scanner

	exited  chan struct{}
	exitErr error
}

// Start runs cmd with its standard input and output as the connection.
func Start(cmd *exec.Cmd) (*Process, error) {
	// Cmd.Wait would close a StdoutPipe before the last lines have been read.
	stdout, childStdout, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer childStdout.Close()
	cmd.Stdout = childStdout

	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(err, stdout.Close())
	}
	p := &Process{cmd: cmd, stdin: stdin, stdout: stdout, lines: bufio.NewScanner(stdout), exited: make(chan struct{})}
	p.lines.Buffer(make([]byte, 64<<10), maxFrame)
	// A line that a kill cut short is no frame.
	p.lines.Split(func(data []byte, _ bool) (int, []byte, error) { return bufio.ScanLines(data, false) })
	go func() {
		p.exitErr = cmd.Wait()
		close(p.exited)
	}()
	return p, nil
}

// ReadFrame returns the next line of the child's output.
func (p *Process) ReadFrame() ([]byte, error) {
	if p.lines.Scan() {
		return p.lines.Bytes(), nil
	}
	return nil, cmp.Or(p.lines.Err(), io.EOF)
}

// WriteFrame writes one line to the child's input.
func (p *Process) WriteFrame(frame []byte) error {
	_, err := p.stdin.Write(append(slices.Clip(frame), '\n'))
	return err
}

// PID returns the child's process id.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Signal sends a signal to the child.
func (p *Process) Signal(signal os.Signal) error { return p.cmd.Process.Signal(signal) }

// CloseInput ends the child's standard input, which asks it to exit.
func (p *Process) CloseInput() error { return p.stdin.Close() }

// Wait returns the result of [exec.Cmd.Wait] once the child has exited.
func (p *Process) Wait(ctx context.Context) error {
	select {
	case <-p.exited:
		return p.exitErr
	case <-ctx.Done():
		return fmt.Errorf("the server is still running: %w", ctx.Err())
	}
}

// Close kills the child if it is still running, and waits for it.
func (p *Process) Close() error {
	_ = p.cmd.Process.Kill() // It fails only for a child that has exited.
	<-p.exited
	return p.stdout.Close()
}

// Dial connects to a server over WebSocket. The header may be nil.
func Dial(ctx context.Context, url string, header http.Header) (Conn, error) {
	return DialWith(ctx, http.DefaultClient, url, header)
}

// DialWith is [Dial] through a client of the caller's.
func DialWith(ctx context.Context, client *http.Client, url string, header http.Header) (Conn, error) {
	ws, _, err := websocket.Dial(ctx, url, &websocket.DialOptions{HTTPClient: client, HTTPHeader: header}) //nolint:bodyclose // The library closes it.
	if err != nil {
		return nil, err
	}
	ws.SetReadLimit(maxFrame)
	return socket{ws}, nil
}

type socket struct{ ws *websocket.Conn }

func (s socket) ReadFrame() ([]byte, error) {
	kind, frame, err := s.ws.Read(context.Background())
	if err == nil && kind != websocket.MessageText {
		return nil, errors.New("the server sent a binary frame")
	}
	return frame, err
}

func (s socket) WriteFrame(frame []byte) error {
	return s.ws.Write(context.Background(), websocket.MessageText, frame)
}

func (s socket) Close() error { return s.ws.CloseNow() }
