// Package signalcli is a client for signal-cli's HTTP daemon.
//
// A [Client] makes JSON-RPC calls, and [Client.Subscribe] reads the event
// stream, turning each envelope into an [Event]. Nothing here retries: only the
// caller knows what is safe to repeat, and [SurelyNotSent] helps it decide.
package signalcli

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
)

const dialTimeout = 5 * time.Second

// A DialFunc opens a connection, as [net.Dialer.DialContext] does.
type DialFunc func(ctx context.Context, network, address string) (net.Conn, error)

// A Client talks to one daemon about one account.
type Client struct {
	url     string
	account string
	dial    DialFunc
	http    *http.Client
}

// New returns a client of the daemon at url. The account may be empty unless
// the daemon has several.
func New(url, account string) *Client { return NewWithDial(url, account, nil) }

// NewWithDial is [New] for a client that connects with dial. Nil uses the system's network.
func NewWithDial(url, account string, dial DialFunc) *Client {
	if dial == nil {
		dial = (&net.Dialer{Timeout: dialTimeout}).DialContext
	}
	return &Client{url: url, account: account, dial: dial, http: httpClient(dial)}
}

// httpClient uses a new connection for each request. On a reused one, a daemon
// that had just closed it would look the same as one that died while sending.
func httpClient(dial DialFunc) *http.Client {
	return &http.Client{
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		Transport: &http.Transport{
			DisableKeepAlives:  true,
			DisableCompression: true,
			DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
				conn, err := dial(ctx, network, address)
				if err != nil {
					return nil, fmt.Errorf("%w: %w", ErrUnreachable, err)
				}
				return conn, nil
			},
		},
	}
}

// onAccount is part of the params of every call that concerns an account.
type onAccount struct {
	Account string `json:"account,omitempty"`
}

func (c *Client) on() onAccount { return onAccount{c.account} }

type request[P any] struct {
	Version string `json:"jsonrpc"`
	ID      int    `json:"id"`
	Method  string `json:"method"`
	Params  P      `json:"params"`
}

// post makes a call, and returns the daemon's answer unread.
func post[P any](ctx context.Context, c *Client, method string, params P, files ...attachments.File) (io.ReadCloser, error) {
	call, err := json.Marshal(request[P]{"2.0", 1, method, params})
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, c.url+"/api/v1/rpc", bytes.NewReader(call))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Content-Type", "application/json")
	if len(files) > 0 {
		return c.doWithFiles(req, call, files)
	}
	return do(c.http, req)
}

// do returns the body of an answer whose status is 200.
func do(client *http.Client, req *http.Request) (io.ReadCloser, error) {
	resp, err := client.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close() // the status says more
		return nil, StatusError(resp.StatusCode)
	}
	return resp.Body, nil
}

func call[R, P any](ctx context.Context, c *Client, method string, params P, files ...attachments.File) (R, error) {
	var reply struct {
		Result *R        `json:"result"`
		Error  *RPCError `json:"error"`
	}
	var none R
	answer, err := post(ctx, c, method, params, files...)
	if err != nil {
		return none, err
	}
	defer answer.Close()
	switch err := json.NewDecoder(answer).Decode(&reply); {
	case err != nil:
		return none, fmt.Errorf("reading the daemon's answer to %s: %w", method, err)
	case reply.Error != nil:
		return none, reply.Error
	case reply.Result == nil:
		return none, errors.New("the daemon's answer to " + method + " has no result")
	}
	return *reply.Result, nil
}

// address is how the daemon names a person in results.
type address struct {
	UUID   string `json:"uuid"`
	Number string `json:"number"`
}

func (a address) person() channels.Person { return person(a.UUID, a.Number) }

// person leaves the UUID empty if it isn't one.
func person(uuid, number string) channels.Person {
	p := channels.Person{Number: number}
	if uuid != "" {
		p.UUID, _ = channels.ParseUUID(uuid)
	}
	return p
}
