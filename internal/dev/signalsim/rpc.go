package signalsim

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"unicode/utf16"
)

const (
	codeUser           = -1
	codeIO             = -3
	codeUntrusted      = -4
	codeRateLimit      = -5
	codeCaptcha        = -6
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603

	maxStringLength = 20_000_000

	connectionFailure = "java.net.UnknownHostException: chat.signal.org"
)

type rpcError struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data"`
}

type rpcReply struct {
	Version string          `json:"jsonrpc"`
	Result  json.RawMessage `json:"result,omitempty"`
	Error   *rpcError       `json:"error,omitempty"`
	ID      json.RawMessage `json:"id"`
}

// outcome is what one request leads to. The zero value is a notification's silence.
type outcome struct {
	reply  *rpcReply
	status int
	drop   bool
}

func refusal(id json.RawMessage, code int, message string) outcome {
	return outcome{reply: &rpcReply{Version: "2.0", Error: &rpcError{Code: code, Message: message}, ID: id}}
}

func (d *Daemon) serveRPC(p *process, w http.ResponseWriter, r *http.Request) {
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") {
		w.WriteHeader(http.StatusUnsupportedMediaType)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	outcomes, batch := d.answerBody(p, bytes.TrimSpace(body))
	var replies []*rpcReply
	for _, o := range outcomes {
		switch {
		case o.drop:
			panic(http.ErrAbortHandler)
		case o.status != 0:
			w.WriteHeader(o.status)
			return
		case o.reply != nil:
			replies = append(replies, o.reply)
		}
	}
	switch {
	case len(replies) == 0:
		w.WriteHeader(http.StatusCreated)
	case batch:
		writeReply(w, encode(replies))
	default:
		writeReply(w, encode(replies[0]))
	}
}

// writeReply escapes what lies beyond the basic plane as surrogate pairs, which events don't.
func writeReply(w http.ResponseWriter, reply []byte) {
	escaped := bytes.NewBuffer(make([]byte, 0, len(reply)))
	for _, r := range string(reply) {
		if utf16.RuneLen(r) == 2 {
			high, low := utf16.EncodeRune(r)
			fmt.Fprintf(escaped, `\u%04X\u%04X`, high, low)
		} else {
			escaped.WriteRune(r)
		}
	}
	w.Header().Set("Content-Type", "application/json")
	_, _ = escaped.WriteTo(w)
}

func (d *Daemon) answerBody(p *process, body []byte) (outcomes []outcome, batch bool) {
	var requests []json.RawMessage
	switch {
	case len(body) > 0 && !json.Valid(body):
		return []outcome{refusal(nil, codeParse, "Unexpected character")}, false
	case hasOversizedString(body):
		return []outcome{refusal(nil, codeInternal, "An internal server error has occurred.")}, false
	case !bytes.HasPrefix(body, []byte("[")) || json.Unmarshal(body, &requests) != nil || len(requests) == 0:
		return []outcome{d.answer(p, body)}, false
	}
	finished := make(chan outcome, len(requests))
	for _, request := range requests {
		go func() { finished <- d.answer(p, request) }()
	}
	for range requests {
		outcomes = append(outcomes, <-finished)
	}
	return outcomes, true
}

func hasOversizedString(body []byte) bool {
	if len(body) <= maxStringLength {
		return false
	}
	for decoder := json.NewDecoder(bytes.NewReader(body)); ; {
		token, err := decoder.Token()
		if err != nil {
			return false
		}
		if text, ok := token.(string); ok && utf16Length(text) > maxStringLength {
			return true
		}
	}
}

func utf16Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}

// answer checks the shape of one request, and carries it out.
func (d *Daemon) answer(p *process, raw []byte) outcome {
	var fields map[string]json.RawMessage // not a struct, which would match keys in any letter case
	if json.Unmarshal(raw, &fields) != nil || fields == nil {
		return refusal(nil, codeInvalidRequest, "invalid request")
	}
	id, wantsReply := fields["id"]
	for key := range fields {
		if key != "jsonrpc" && key != "method" && key != "params" && key != "id" {
			return refusal(id, codeInvalidRequest, fmt.Sprintf("Unrecognized field %q", key))
		}
	}
	c := &call{Daemon: d, process: p, namedByNumber: map[string]bool{}}
	switch {
	case string(fields["jsonrpc"]) != `"2.0"`:
		return refusal(id, codeInvalidRequest, "only jsonrpc version 2.0 is supported")
	case json.Unmarshal(fields["method"], &c.method) != nil:
		return refusal(id, codeInvalidRequest, "method field must be set")
	case fields["params"] != nil && json.Unmarshal(fields["params"], &c.params) != nil:
		return refusal(id, codeInvalidRequest, "params must be an object")
	}
	result := c.runWithFaults(id, fields["params"])
	if !wantsReply {
		result.reply = nil
	}
	return result
}

func (c *call) runWithFaults(id, rawParams json.RawMessage) outcome {
	var injection *Injection
	c.update(func() {
		c.calls = append(c.calls, Call{Method: c.method, Params: rawParams})
		injection = c.takeFault(c.method)
	})
	if injection == nil {
		return c.run(id)
	}
	fault := &injection.fault
	var result outcome
	if fault.AfterEffect {
		result = c.run(id)
	}
	c.update(func() { injection.struck = true })
	if fault.Hold && c.await(c.process.stopped, func() bool { return injection.released }) != nil {
		return outcome{drop: true}
	}
	switch {
	case fault.Drop || fault.Status != 0:
		return outcome{drop: fault.Drop, status: fault.Status}
	case fault.Code != 0:
		return refusal(id, fault.Code, fault.Message)
	case fault.AfterEffect:
		return result
	}
	return c.run(id)
}
