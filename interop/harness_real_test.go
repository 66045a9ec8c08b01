package interop

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"testing"

	"github.com/stretchr/testify/require"
)

// realNetwork is the network of a real signal-cli. Its phones are those of mock/main.js.
type realNetwork struct {
	t     *testing.T
	ctx   context.Context
	stack *stack
}

// A command has the arguments of any of the commands in mock/main.js. People are named by UUID.
type command struct {
	Phone   string   `json:"phone,omitempty"`
	Person  person   `json:"person,omitzero"`
	Name    string   `json:"name,omitempty"`
	People  []string `json:"people,omitempty"`
	Groups  []string `json:"groups,omitempty"`
	Code    [][]bool `json:"code,omitempty"`
	Message message  `json:"message,omitzero"`
	Refusal refusal  `json:"refusal,omitzero"`
}

type refusal struct {
	Token      string `json:"token,omitempty"`
	RetryAfter int    `json:"retryAfter"`
}

func uuids(people []person) []string { return each(people, func(p person) string { return p.UUID }) }

func (r *realNetwork) control(name string, arguments command, result any) {
	r.t.Helper()
	postJSON(r.ctx, r.t, r.stack.controlURL+"/"+name, arguments, result)
}

// postJSON decodes the answer into result, unless that is nil.
func postJSON(ctx context.Context, t *testing.T, url string, body, result any) {
	t.Helper()
	encoded, err := json.Marshal(body)
	require.NoError(t, err)
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(encoded))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	response, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	require.NoError(t, err)
	require.Equal(t, http.StatusOK, response.StatusCode, "%s: %s", url, answer)
	if result != nil {
		require.NoError(t, json.Unmarshal(answer, result))
	}
}

func (r *realNetwork) daemonURL() string { return r.stack.daemonURL }
func (r *realNetwork) home() string      { return r.stack.dir }

func (r *realNetwork) restartDaemon(meanwhile func()) {
	require.NoError(r.t, r.stack.daemon.restart(meanwhile))
}

func (r *realNetwork) addPhone(p person) person {
	r.control("addPhone", command{Person: p}, &p.UUID)
	return p
}

func (r *realNetwork) addGroup(name string, members ...person) (id string) {
	r.control("addGroup", command{Name: name, People: uuids(members)}, &id)
	return id
}

func (r *realNetwork) saveContacts(owner person, book addressBook) {
	r.control("saveContacts", command{Phone: owner.UUID, People: uuids(book.contacts), Groups: book.groups}, nil)
}

func (r *realNetwork) changeSafetyNumber(p person) {
	r.control("reinstall", command{Phone: p.UUID}, nil)
}

func (r *realNetwork) scan(owner person, code [][]bool) {
	r.control("scan", command{Phone: owner.UUID, Code: code}, nil)
}

func (r *realNetwork) unlink(owner person) { r.control("unlink", command{Phone: owner.UUID}, nil) }

func (r *realNetwork) send(account person, m message) {
	r.control("send", command{Phone: account.UUID, Message: m}, nil)
}

func (r *realNetwork) inbox(p person) (messages []message) {
	r.control("inbox", command{Phone: p.UUID}, &messages)
	return messages
}

func (r *realNetwork) requireCaptcha(recipient person, token string) {
	r.control("refuse", command{Phone: recipient.UUID, Refusal: refusal{token, retryAfterSeconds}}, nil)
}

func (r *realNetwork) limitRate(recipient person, limited bool) {
	arguments := command{Phone: recipient.UUID}
	if limited {
		arguments.Refusal.RetryAfter = retryAfterSeconds
	}
	r.control("refuse", arguments, nil)
}
