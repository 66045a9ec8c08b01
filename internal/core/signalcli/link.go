package signalcli

import (
	"context"
	"errors"
	"strings"
)

// ErrSingleAccount is for a daemon that can't link, because it serves one given account.
var ErrSingleAccount = errors.New("the daemon was started with -a, so it has its account and can't link another")

// StartLink returns the URI that a phone has to scan. Whoever scans it first
// links their own account, so it belongs in no log.
func (c *Client) StartLink(ctx context.Context) (uri string, err error) {
	result, err := call[struct{ DeviceLinkURI string }](ctx, c, "startLink", struct{}{})
	if hasCode(err, codeNoMethod) {
		return "", ErrSingleAccount
	}
	return result.DeviceLinkURI, err
}

// FinishLink waits until a phone has confirmed the link, or the daemon gives up,
// and returns the account's number. A URI is good for one call.
func (c *Client) FinishLink(ctx context.Context, uri, deviceName string) (number string, err error) {
	account, err := call[address](ctx, c, "finishLink", struct {
		URI  string `json:"deviceLinkUri"`
		Name string `json:"deviceName"`
	}{uri, deviceName})
	if rpc, ok := errors.AsType[*RPCError](err); ok {
		rpc.Message = strings.ReplaceAll(rpc.Message, uri, "…")
	}
	return account.Number, err
}
