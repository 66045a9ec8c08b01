package runner

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/coder/acp-go-sdk"

	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/server"
)

// keyVariable holds the key to a socket, in the environment of the command that calls [Relay].
const keyVariable = "MCPL_TOOLS_KEY"

// serveTools serves one chat's tools on a socket, until stop is called. It returns the MCP server
// for the agent to start, which is on stdio, the one kind that every agent takes. The scope is
// fixed on this side, so that command holds nothing that could widen it.
func serveTools(ctx context.Context, options server.Options, relay []string) (command acp.McpServerStdio, stop func(), err error) {
	dir, err := os.MkdirTemp("", "mcpl") // short, since a socket's whole path has about 100 bytes
	if err != nil {
		return command, nil, err
	}
	path, key := filepath.Join(dir, "s"), rand.Text()
	listener, err := new(net.ListenConfig).Listen(ctx, "unix", path)
	if err != nil {
		return command, nil, errors.Join(err, os.RemoveAll(dir))
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			serving.Go(func() { serveRelay(ctx, conn, key, options) })
		}
	})
	command = acp.McpServerStdio{
		Name: "signal", Command: relay[0], Args: append(slices.Clone(relay[1:]), path),
		Env: []acp.EnvVariable{{Name: keyVariable, Value: key}},
	}
	return command, func() {
		cancel()
		if err := errors.Join(listener.Close(), os.RemoveAll(dir)); err != nil {
			options.Logger.Warn("removing the socket of the agent's tools failed", "error", err)
		}
		serving.Wait()
	}, nil
}

func serveRelay(ctx context.Context, conn net.Conn, key string, options server.Options) {
	defer conn.Close()
	keep := context.AfterFunc(ctx, func() { _ = conn.Close() }) // ends the read
	given := make([]byte, len(key))
	if _, err := io.ReadFull(conn, given); !keep() || err != nil || subtle.ConstantTimeCompare(given, []byte(key)) == 0 {
		return
	}
	if err := server.Serve(ctx, mcpl.Lines(conn, conn), options); err != nil {
		options.Logger.Warn("serving the agent's tools failed", "error", err)
	}
}

// Relay connects an agent, on in and out, to the socket at which a [Runner]
// serves its tools. It returns when either side hangs up, or ctx ends.
func Relay(ctx context.Context, path string, in io.Reader, out io.Writer) error {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", path)
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	if _, err := io.WriteString(conn, os.Getenv(keyVariable)); err != nil {
		return err
	}
	go func() { // nobody waits for it, since a read of stdin can't be interrupted
		_, _ = io.Copy(conn, in) // a failure also ends the copy below
		_ = conn.(*net.UnixConn).CloseWrite()
	}()
	if _, err := io.Copy(out, conn); ctx.Err() == nil {
		return err
	}
	return nil
}
