package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// A world is one scenario's network and people.
type world struct {
	network
	t   *testing.T
	ctx context.Context
	env settings // what every run of the binary gets

	account, a, b person // a and b are the account's contacts
	group         string // has those three

	clock int64
}

func newWorld(ctx context.Context, t *testing.T, n network) *world {
	return &world{network: n, t: t, ctx: ctx, env: settings{
		"HOME": n.home(), "USERPROFILE": n.home(), "SIGNAL_DAEMON_URL": n.daemonURL(), "SIGNAL_STATE_DIR": filepath.Join(t.TempDir(), "state"),
	}}
}

// attachDir is where signal-cli puts the files that it receives.
func attachDir(home string) string {
	return filepath.Join(home, ".local", "share", "signal-cli", "attachments")
}

// addDefaultPeople links an account that has two contacts and a group.
func (w *world) addDefaultPeople() {
	w.account, w.a, w.b = w.addPerson("Assistant"), w.addPerson("Sender A"), w.addPerson("Sender B")
	w.group = w.addGroup("Choir", w.a, w.b, w.account)
	w.link(w.account, addressBook{contacts: []person{w.a, w.b}, groups: []string{w.group}})
	w.env["SIGNAL_ACCOUNT"] = w.account.Number
}

var numbersTaken atomic.Int32

// newNumber returns a fictional number that no other scenario has.
func newNumber() string {
	areas := []int{212, 213, 214, 215, 216, 217, 218, 312, 313, 314, 315, 316, 317, 412, 413, 414, 415, 512, 513, 612}
	n := int(numbersTaken.Add(1))
	return fmt.Sprintf("+1%d55501%02d", areas[n/100%len(areas)], n%100)
}

// addPerson registers somebody whom the account has not met.
func (w *world) addPerson(name string) person {
	return w.addPhone(person{Name: name, Number: newNumber()})
}

// link links the owner's account, and waits until the daemon has the address book.
func (w *world) link(owner person, book addressBook) {
	w.t.Helper()
	w.saveContacts(owner, book)
	w.runLink(owner)
	w.awaitListed(owner, "listContacts", uuids(book.contacts))
	w.awaitListed(owner, "listGroups", book.groups)
}

// linkMu allows one link at a time. signal-cli keeps pending links in a map without a lock, so two at once can lose one.
var linkMu sync.Mutex

// runLink runs signal-mcpl link, and scans its code with the owner's phone.
func (w *world) runLink(owner person) {
	w.t.Helper()
	linkMu.Lock()
	defer linkMu.Unlock()
	var stdout, stderr syncBuffer
	cmd := w.command(nil, "link")
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	require.NoError(w.t, cmd.Start())
	w.scanCode(owner, &stdout)
	require.NoError(w.t, cmd.Wait(), stderr.String())
	require.Contains(w.t, stdout.String(), "Linked "+owner.Number)
}

// scanCode has a phone scan the QR code that a command prints.
func (w *world) scanCode(owner person, output *syncBuffer) {
	w.t.Helper()
	var code [][]bool
	w.until("the code to scan", func() bool {
		code = darkModules(output.String())
		return len(code) > 0 && len(code) >= len(code[0])
	})
	w.scan(owner, code)
}

// darkModules reads a QR code from the whole lines that are drawn in black on white.
func darkModules(printed string) (rows [][]bool) {
	for line := range strings.Lines(printed) {
		line, starts := strings.CutPrefix(line, "\x1b[38;5;16;48;5;231m")
		line, ends := strings.CutSuffix(line, "\x1b[0m\n")
		if starts && ends {
			rows = append(rows,
				each([]rune(line), func(r rune) bool { return r == '█' || r == '▀' }),
				each([]rune(line), func(r rune) bool { return r == '█' || r == '▄' }))
		}
	}
	return rows
}

// awaitListed waits until one of the daemon's lists has all the ids.
func (w *world) awaitListed(account person, method string, ids []string) {
	w.t.Helper()
	for _, id := range ids {
		w.until(method+" to have "+id, func() bool {
			return strings.Contains(string(w.rpc(method, arguments{"account": account.Number}).Result), id)
		})
	}
}

// An rpcAnswer has a result or an error.
type rpcAnswer struct {
	Result json.RawMessage `json:"result"`
	Error  struct {
		Code    int             `json:"code"`
		Message string          `json:"message"`
		Data    json.RawMessage `json:"data"`
	} `json:"error"`
}

// rpc calls the daemon, past the bridge.
func (w *world) rpc(method string, params arguments) (answer rpcAnswer) {
	w.t.Helper()
	request := arguments{"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
	postJSON(w.ctx, w.t, w.daemonURL()+"/api/v1/rpc", request, &answer)
	return answer
}

// write has somebody send the account a message, and returns its timestamp.
func (w *world) write(from person, m message) int64 { return w.writeTo(w.account, from, m) }

func (w *world) writeTo(account, from person, m message) int64 {
	w.clock = max(w.clock+1, time.Now().UnixMilli())
	m.From, m.Timestamp = from.UUID, w.clock
	w.send(account, m)
	return m.Timestamp
}

// await returns the first message on a phone that matches, once there is one.
func (w *world) await(p person, what string, matches func(message) bool) (found message) {
	w.t.Helper()
	var inbox []message
	arrived := poll(w.ctx, func() bool {
		inbox = w.inbox(p)
		return slices.ContainsFunc(inbox, matches)
	})
	require.True(w.t, arrived, "%s never got %s, only %+v", p.Name, what, inbox)
	return inbox[slices.IndexFunc(inbox, matches)]
}

// awaitText returns the first message on a phone that holds the text.
func (w *world) awaitText(p person, text string) message {
	w.t.Helper()
	return w.await(p, text, func(m message) bool { return strings.Contains(m.Text, text) })
}

// requireShown waits for the message with want's timestamp, and requires that the phone shows just that, from the account.
func (w *world) requireShown(p person, want message) {
	w.t.Helper()
	want.From = w.account.UUID
	got := w.await(p, "message "+id(want.Timestamp), func(m message) bool { return m.Timestamp == want.Timestamp })
	require.Equal(w.t, want, got)
}

// texts lists the texts on a phone.
func (w *world) texts(p person) []string {
	return slices.DeleteFunc(each(w.inbox(p), func(m message) string { return m.Text }), func(text string) bool { return text == "" })
}

// until waits for what nothing announces.
func (w *world) until(what string, done func() bool) {
	w.t.Helper()
	require.True(w.t, poll(w.ctx, done), "gave up waiting for %s", what)
}
