package enrich

import (
	"context"
	"net"
	"net/http"
	"time"
)

const connectTimeout = 30 * time.Second

// uploadClient returns a client that reports a server's answer even if the upload breaks.
// A server that refuses the key or the size hangs up on the rest of the body, and
// net/http returns the failed write if that comes before the answer is read.
func uploadClient() *http.Client {
	dial := func(ctx context.Context, network, address string) (net.Conn, error) {
		conn, err := (&net.Dialer{Timeout: connectTimeout}).DialContext(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return ignoreWriteErrors{conn}, nil
	}
	return &http.Client{
		Transport: &http.Transport{
			Proxy: http.ProxyFromEnvironment, DialContext: dial, TLSHandshakeTimeout: connectTimeout,
			ForceAttemptHTTP2: true, DisableKeepAlives: true,
		},
		// A redirect would take the recording to a server that the operator hasn't named.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// ignoreWriteErrors leaves it to Read to report a broken connection, after whatever has arrived.
type ignoreWriteErrors struct{ net.Conn }

func (c ignoreWriteErrors) Write(data []byte) (int, error) {
	_, _ = c.Conn.Write(data)
	return len(data), nil
}
