package signalsim

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/short"
)

func TestHTTPStatuses(t *testing.T) {
	d := start(t, Options{MultiAccount: true, PathPrefix: "signal/"})
	container := start(t, Options{RESTContainer: true})
	api := d.URL() + "/api/v1/"
	for e, want := range map[exchange]int{
		{url: api + "check"}:                                    200,
		{url: api + "check", host: "signal.test"}:               200,
		post(d, `{"jsonrpc":"2.0","method":"version"}`):         201,
		{url: api + "events?account=%2B1"}:                      400,
		{url: api + "check/more"}:                               404,
		{url: d.URL() + "/other"}:                               404,
		{url: "http://" + d.addr + "/api/v1/check"}:             404,
		{url: api + "rpc"}:                                      405,
		{url: api + "rpc", method: http.MethodPost}:             415,
		{url: api + "events", host: "signal.test"}:              421,
		{url: api + "rpc", method: "POST", host: "localhost:1"}: 421,
		{url: container.URL() + "/api/v1/check"}:                404,
		{url: container.URL() + "/v1/about"}:                    200,
	} {
		status, _, err := e.do(deadline(t))
		require.NoError(t, err)
		assert.Equal(t, want, status, e)
	}
}

func TestRequestShapes(t *testing.T) {
	short.Skip(t)
	d := start(t, Options{})
	for body, want := range map[string]string{
		`{`:  `"code":-32700`,
		``:   `"code":-32600`,
		`[]`: `"code":-32600`,
		`{"jsonrpc":"2.0","id":1,"method":"version","extra":1}`:                     `"code":-32600`,
		request("version", "[]"):                                                    `"code":-32600`,
		`{"jsonrpc":"2.0","id":null,"method":"version"}`:                            `{"jsonrpc":"2.0","result":{"version":"0.14.6"},"id":null}`,
		"[" + request("version", "{}") + "]":                                        `[{"jsonrpc":"2.0","result":{"version":"0.14.6"},"id":1}]`,
		request("subscribeReceive", "{}"):                                           `{"jsonrpc":"2.0","error":{"code":-32601,"message":"Method not implemented","data":null},"id":1}`,
		request("send", `{"message":"`+strings.Repeat("x", maxStringLength+1)+`"}`): `has occurred.","data":null},"id":null}`,
	} {
		status, reply, err := post(d, body).do(deadline(t))
		require.NoError(t, err)
		assert.Equal(t, http.StatusOK, status)
		assert.Contains(t, reply, want)
	}
}

func TestAccountModes(t *testing.T) {
	single := start(t, Options{})
	assert.Equal(t, codeNoMethod, errorCode(t, single, "listAccounts", "{}"))
	assert.Equal(t, codeNoMethod, errorCode(t, single, "startLink", "{}"))
	assert.Nil(t, rpc(t, single, "listGroups", `{"account":"+1999"}`).Error)
	assert.Equal(t, codeInvalidRequest, errorCode(t, single, "receive", `{"account":"+12025550100"}`))

	multi := start(t, Options{MultiAccount: true, Accounts: []Person{Account, SenderB}})
	assert.Equal(t, codeInvalidParams, errorCode(t, multi, "listGroups", "{}"))
	assert.Equal(t, codeInvalidParams, errorCode(t, multi, "listGroups", `{"account":"+1999"}`))
	assert.Nil(t, rpc(t, multi, "listGroups", `{"account":$B}`).Error)
	multi.RemoveAccount(SenderB)
	assert.JSONEq(t, `[{"number":"+12025550100"}]`, result(t, multi, "listAccounts", "{}"))
	assert.Nil(t, rpc(t, multi, "listGroups", "{}").Error)
}

func TestReceiveCall(t *testing.T) {
	d := start(t, Options{})
	d.Emit(Text(SenderA, "waiting"))
	assert.Contains(t, result(t, d, "receive", `{"maxMessages":1}`), "waiting")
	subscribe(t, d, "")
	assert.Equal(t, codeUser, errorCode(t, d, "receive", "{}"))
}

func TestLinking(t *testing.T) {
	d := start(t, Options{MultiAccount: true, Accounts: []Person{}})
	phone := make(chan error, 1)
	uri := result(t, d, "startLink", "{}")
	go func() { phone <- d.TimeOutLink(t.Context()) }()
	assert.Contains(t, rpc(t, d, "finishLink", uri).Error.Message, "timed out")
	require.NoError(t, <-phone)
	assert.Equal(t, "Unknown device link uri.", rpc(t, d, "finishLink", uri).Error.Message)

	go func() { phone <- d.CompleteLink(t.Context(), Account) }()
	assert.JSONEq(t, `{"number":"+12025550100"}`, result(t, d, "finishLink", result(t, d, "startLink", "{}")))
	require.NoError(t, <-phone)
	assert.JSONEq(t, `[{"number":"+12025550100"}]`, result(t, d, "listAccounts", "{}"))
}

func TestInjectedFaults(t *testing.T) {
	d := start(t, Options{})
	const params = `{"recipient":$A,"message":"hi"}`
	send := post(d, request("send", params))

	d.Inject(Fault{Method: "send", Code: codeInternal, Times: 2})
	result(t, d, "version", "{}")
	assert.Equal(t, codeInternal, errorCode(t, d, "send", params))
	assert.Equal(t, codeInternal, errorCode(t, d, "send", params))
	d.Inject(Fault{Status: http.StatusBadGateway})
	status, _, err := send.do(deadline(t))
	require.NoError(t, err)
	assert.Equal(t, http.StatusBadGateway, status)
	assert.Empty(t, d.Sent())

	d.Inject(Fault{Method: "send", Drop: true, AfterEffect: true})
	_, _, err = send.do(deadline(t))
	require.Error(t, err)
	assert.Len(t, d.Sent(), 1)

	hold := d.Inject(Fault{Method: "send", Hold: true})
	answer := make(chan string, 1)
	go func() { _, body, _ := send.do(t.Context()); answer <- body }()
	require.NoError(t, hold.Wait(deadline(t)))
	assert.Len(t, d.Sent(), 1)
	hold.Release()
	var reply struct{ Result sendResults }
	require.NoError(t, json.Unmarshal([]byte(<-answer), &reply))
	_, err = d.WaitSent(deadline(t), func(s Sent) bool { return s.Timestamp == reply.Result.Timestamp })
	require.NoError(t, err)
	assert.Len(t, d.Calls("send"), 5)
}
