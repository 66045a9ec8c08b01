package signalsim

import (
	"cmp"
	"context"
	"encoding/json"
	"time"
)

// call is one RPC being carried out. Its methods run under the daemon's lock, and give up through fail.
type call struct {
	*Daemon
	process *process
	method  string
	params  params
	self    *account
	records []Sent

	namedByNumber map[string]bool // by UUID
}

// fail ends the call with an error. It unwinds as signal-cli's exceptions do, so what was already sent stays sent.
func fail(code int, message string) { panic(&rpcError{Code: code, Message: message}) }

func (c *call) run(id json.RawMessage) outcome {
	reply := &rpcReply{Version: "2.0", ID: id}
	c.update(func() {
		defer func() {
			switch cause := recover().(type) {
			case nil:
			case *rpcError:
				reply.Error = cause
			default:
				panic(cause)
			}
			c.sent = append(c.sent, c.records...)
		}()
		reply.Result = c.dispatch()
	})
	if c.opts.OnSent != nil {
		for _, record := range c.records {
			c.opts.OnSent(record)
		}
	}
	return outcome{reply: reply}
}

// block gives up the lock until ready reports true, the time is up or the daemon stops.
func (c *call) block(limit time.Duration, ready func() bool) {
	ctx, cancel := context.WithTimeout(c.process.stopped, limit)
	defer cancel()
	c.mu.Unlock()
	defer c.mu.Lock()
	c.update(func() {}) // a test may be waiting for the call to get this far
	_ = c.await(ctx, ready)
}

func (c *call) dispatch() json.RawMessage {
	switch multi := c.opts.MultiAccount; {
	case c.method == "version":
		return encode(map[string]string{"version": c.opts.Version})
	case c.method == "listAccounts" && multi:
		return c.listAccounts()
	case c.method == "startLink" && multi:
		return c.startLink()
	case c.method == "finishLink" && multi:
		return c.finishLink()
	}
	method := map[string]func(*call) json.RawMessage{
		"send":              (*call).send,
		"sendReaction":      (*call).sendReaction,
		"sendReceipt":       (*call).sendReceipt,
		"sendTyping":        (*call).sendTyping,
		"remoteDelete":      (*call).remoteDelete,
		"sendPollCreate":    (*call).sendPollCreate,
		"sendPollVote":      (*call).sendPollVote,
		"sendPollTerminate": (*call).sendPollTerminate,
		"sendPinMessage":    (*call).sendPinMessage,
		"getAttachment":     (*call).getAttachment,
		"listContacts":      (*call).listContacts,
		"listGroups":        (*call).listGroups,
		"getUserStatus":     (*call).getUserStatus,
		"listIdentities":    (*call).listIdentities,
		"updateGroup":       (*call).updateGroup,
		"joinGroup":         (*call).joinGroup,
		"quitGroup":         (*call).quitGroup,
		"receive":           (*call).receive,
		"listDevices":       (*call).listDevices,
		"getSticker":        (*call).getSticker,
		"trust":             (*call).trust,

		"submitRateLimitChallenge": (*call).submitRateLimitChallenge,
	}[c.method]
	if method == nil {
		fail(codeNoMethod, "Method not implemented")
	}
	c.selectAccount()
	return method(c)
}

func (c *call) selectAccount() {
	if !c.opts.MultiAccount || !c.params.has("account") {
		loaded := c.loadedAccounts()
		if len(loaded) != 1 {
			fail(codeInvalidParams, "Method requires valid account parameter")
		}
		c.self = loaded[0]
		return
	}
	name := c.params.text("account")
	delete(c.params, "account")
	c.self = c.loadAccount(name)
	if c.self == nil || (name != c.self.Number && c.olderThan("0.14.6")) {
		fail(codeInvalidParams, "Specified account does not exist")
	}
}

func (c *call) receive() json.RawMessage {
	if c.params == nil {
		failNull("request")
	}
	c.params.allowOnly("timeout", "maxMessages")
	seconds := cmp.Or(scalar[float64](c.params, "timeout"), 3)
	limit := scalar[int](c.params, "maxMessages")
	if c.receiving(c.self) {
		fail(codeUser, "Receive command cannot be used if messages are already being received.")
	}
	c.block(time.Duration(seconds*float64(time.Second)), func() bool { return limit > 0 && len(c.self.backlog) >= limit })
	events := []json.RawMessage{}
	for c.process == c.Daemon.process && c.online(c.self) && len(c.self.backlog) > 0 && (limit <= 0 || len(events) < limit) {
		c.consume(c.self, c.self.backlog[0])
		if data := c.self.backlog[0].Data; json.Valid(data) {
			events = append(events, data)
		}
		c.self.backlog = c.self.backlog[1:]
	}
	return encode(events)
}
