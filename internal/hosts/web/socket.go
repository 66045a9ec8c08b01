package web

import (
	"context"
	"errors"
	"io"
	"net/http"
	"sync"
	"time"

	"github.com/coder/websocket"

	"signal-mcpl/internal/core/async"
	"signal-mcpl/internal/hosts/mcpl"
	"signal-mcpl/internal/hosts/server"
)

// takeoverPongTime is short, since another socket is asking for its consumer.
const takeoverPongTime = 3 * time.Second

func (s *Server) socket(w http.ResponseWriter, r *http.Request, t *activeToken) {
	ws, err := websocket.Accept(w, r, nil)
	if err != nil {
		return // Accept has answered
	}
	ws.SetReadLimit(-1) // ReadFrame has its own, which keeps the connection

	ctx, cancel := context.WithCancel(t.lifetime)
	defer cancel()
	stopPinging := async.Start(ctx, func(ctx context.Context) {
		defer cancel()
		for async.Sleep(ctx, pingEvery) && respondsToPing(ctx, ws, pongTime) {
			continue
		}
	})
	defer stopPinging()
	options := s.serverOptions(r, t)
	consumer := options.Consumer
	options.Consumer = func(client string) string {
		name := consumer(client)
		s.join(ctx, name, ws)
		return name
	}
	if err := server.Serve(ctx, socketFrames{ws}, options); err != nil {
		s.options.Server.Logger.Warn("serving a WebSocket failed", "error", err)
	}
}

func respondsToPing(ctx context.Context, ws *websocket.Conn, timeout time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return ws.Ping(ctx) == nil
}

// join adds a socket until ctx ends. It first closes the dead ones of its consumer,
// or a host that is back after a silent drop would only follow its own dead socket.
func (s *Server) join(ctx context.Context, consumer string, ws *websocket.Conn) {
	var probes sync.WaitGroup
	defer probes.Wait()
	for other, name := range s.sockets.Iter() {
		if name == consumer && other != ws {
			probes.Go(func() {
				if !respondsToPing(context.WithoutCancel(ctx), other, takeoverPongTime) {
					_ = other.CloseNow() // it may have ended by itself
				}
			})
		}
	}
	s.sockets.Set(ws, consumer) // last, or two sockets in their handshakes could wait for each other's pongs
	context.AfterFunc(ctx, func() { s.sockets.Delete(ws) })
}

// socketFrames carries a frame in each message.
type socketFrames struct{ ws *websocket.Conn }

func (s socketFrames) ReadFrame(onLarge func()) ([]byte, error) {
	_, message, err := s.ws.Reader(context.Background())
	if err != nil {
		return nil, err
	}
	frame, err := mcpl.ReadWhole(message, onLarge)
	if !errors.Is(err, mcpl.ErrFrameTooLong) {
		return frame, err
	}
	if _, err := io.Copy(io.Discard, message); err != nil {
		return nil, err
	}
	return nil, mcpl.ErrFrameTooLong
}

func (s socketFrames) WriteFrame(frame []byte) error {
	return s.ws.Write(context.Background(), websocket.MessageText, frame)
}

func (s socketFrames) Close() error { return s.ws.CloseNow() }
