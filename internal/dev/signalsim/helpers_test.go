package signalsim

import (
	"bufio"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
	"go.uber.org/goleak"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t testing.TB, opts Options) *Daemon {
	t.Helper()
	d, err := Start(opts)
	require.NoError(t, err)
	t.Cleanup(d.Close)
	return d
}

func deadline(t testing.TB) context.Context {
	ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
	t.Cleanup(cancel)
	return ctx
}

type exchange struct {
	method, url, host, contentType, body string
}

func (e exchange) do(ctx context.Context) (status int, body string, err error) {
	request, err := http.NewRequestWithContext(ctx, e.method, e.url, strings.NewReader(e.body))
	if err != nil {
		return 0, "", err
	}
	request.Host, request.Close = e.host, true
	request.Header.Set("Content-Type", e.contentType)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return 0, "", err
	}
	defer response.Body.Close()
	data, err := io.ReadAll(response.Body)
	return response.StatusCode, string(data), err
}

func post(d *Daemon, body string) exchange {
	return exchange{method: http.MethodPost, url: d.URL() + "/api/v1/rpc", contentType: "application/json", body: body}
}

// request writes a call, in whose params $A, $B, $C, $G1 and $G2 stand for the ready-made people and groups, and $T for a timestamp.
func request(method, params string) string {
	params = strings.NewReplacer("$A", `"`+SenderA.UUID+`"`, "$B", `"`+SenderB.UUID+`"`, "$C", `"`+SenderC.UUID+`"`,
		"$G1", `"`+GroupOne.ID+`"`, "$G2", `"`+GroupTwo.ID+`"`, "$T", fmt.Sprint(someTime)).Replace(params)
	return fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
}

const someTime = 1790000000000

func rpc(t *testing.T, d *Daemon, method, params string) (reply rpcReply) {
	t.Helper()
	status, body, err := post(d, request(method, params)).do(deadline(t))
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, status)
	require.NoError(t, json.Unmarshal([]byte(body), &reply))
	return reply
}

func result(t *testing.T, d *Daemon, method, params string) string {
	t.Helper()
	reply := rpc(t, d, method, params)
	require.Nil(t, reply.Error)
	return string(reply.Result)
}

func errorCode(t *testing.T, d *Daemon, method, params string) int {
	t.Helper()
	reply := rpc(t, d, method, params)
	require.NotNil(t, reply.Error, "result: %s", reply.Result)
	return reply.Error.Code
}

type subscriber struct {
	conn *net.TCPConn
	body *bufio.Reader
}

func subscribe(t testing.TB, d *Daemon, query string, headers ...string) subscriber {
	t.Helper()
	index := len(d.Streams())
	conn, err := new(net.Dialer).DialContext(deadline(t), "tcp", d.addr)
	require.NoError(t, err)
	t.Cleanup(func() { conn.Close() })
	require.NoError(t, conn.SetDeadline(time.Now().Add(30*time.Second)))
	_, err = fmt.Fprintf(conn, "GET /api/v1/events%s HTTP/1.1\r\nHost: localhost\r\n%s\r\n", query,
		strings.Join(append(headers, ""), "\r\n"))
	require.NoError(t, err)
	response, err := http.ReadResponse(bufio.NewReader(conn), nil) //nolint:bodyclose // the socket is closed instead
	require.NoError(t, err)
	require.Equal(t, "text/event-stream", response.Header.Get("Content-Type"))
	_, err = d.WaitStream(deadline(t), index, nil)
	require.NoError(t, err)
	return subscriber{conn.(*net.TCPConn), bufio.NewReader(response.Body)}
}

// next returns the data of the next event, and insists on the exact bytes around it.
func (s subscriber) next(t testing.TB) string {
	t.Helper()
	var frame string
	for range 3 {
		line, err := s.body.ReadString('\n')
		require.NoError(t, err)
		frame += line
	}
	data, opened := strings.CutPrefix(frame, "event:receive\ndata:")
	data, closed := strings.CutSuffix(data, "\n\n")
	require.True(t, opened && closed, frame)
	return data
}
