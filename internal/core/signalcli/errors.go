package signalcli

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/channels"
)

// ErrUnreachable means that no connection was made, so nothing was asked.
var ErrUnreachable = errors.New("the signal-cli daemon is unreachable")

// ErrUpload means that a message's file or long text did not reach Signal, so nothing was sent.
var ErrUpload = errors.New("a file or a long text could not be uploaded to Signal")

// A StatusError is an HTTP status other than 200.
type StatusError int

func (e StatusError) Error() string {
	text := fmt.Sprintf("the daemon answered HTTP %d %s", int(e), http.StatusText(int(e)))
	switch e {
	case http.StatusMisdirectedRequest:
		return text + ": its host check refuses this name; use 127.0.0.1 or the host it is bound to in SIGNAL_DAEMON_URL"
	case http.StatusNotFound:
		return text + ": this is not signal-cli's own API (the signal-cli-rest-api container speaks another); run " + DaemonCommand
	case http.StatusBadRequest:
		return text + ": it does not have the account in SIGNAL_ACCOUNT"
	}
	return text
}

// DaemonCommand starts a daemon that suits the bridge.
const DaemonCommand = "signal-cli daemon --http 127.0.0.1:8090 --receive-mode=on-connection --no-receive-stdout"

// The daemon's error codes.
const (
	codeUserError       = -1
	codeUntrusted       = -4
	codeRateLimit       = -5
	codeCaptchaRejected = -6
	codeParse           = -32700
	codeInvalidRequest  = -32600
	codeNoMethod        = -32601
	codeInvalidParams   = -32602
	codeInternal        = -32603
)

// An RPCError is the daemon's answer to a call that failed.
type RPCError struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
	Data    struct {
		Response Sent `json:"response"`
	} `json:"data"`
}

func (e *RPCError) Error() string {
	message := e.withoutFile()
	if e.Code == codeInvalidParams && strings.Contains(message, "account") {
		message += " (see SIGNAL_ACCOUNT)"
	}
	return fmt.Sprintf("signal-cli error %d: %s", e.Code, channels.OneLine(message, 200))
}

// withoutFile returns the message less a refused attachment, which it repeats whole.
func (e *RPCError) withoutFile() string {
	before, uri, _ := strings.Cut(e.Message, "data:")
	_, cause, _ := strings.Cut(uri, ": ")
	cause, _, _ = strings.Cut(cause, "data:")
	return before + cause
}

// isUploadFailure reports whether a send with files surely failed before its first recipient.
//
// The daemon uploads first, and words an I/O error there like one in a group's
// send. Only a person's send has that in its results instead, so for a group the
// error itself has to point to the upload.
func isUploadFailure(err error, toGroup bool) bool {
	rpc, ok := errors.AsType[*RPCError](err)
	if !ok || rpc.Code != codeInternal || !strings.HasPrefix(rpc.Message, "Failed to send message: ") {
		return false
	}
	signs := []string{"(AttachmentInvalidException)", "ResumableUpload", "ResumeLocation", "/attachments", "://cdn"}
	return !toGroup || slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(rpc.Message, sign) })
}

// SurelyNotSent reports whether a call that failed with err had no effect.
func SurelyNotSent(err error) bool {
	if status, ok := errors.AsType[StatusError](err); ok {
		return status < http.StatusInternalServerError && status >= http.StatusMultipleChoices
	}
	return hasCode(err, codeUserError, codeUntrusted, codeRateLimit, codeParse, codeInvalidRequest, codeNoMethod, codeInvalidParams) ||
		errors.Is(err, ErrUnreachable) || errors.Is(err, ErrUpload) ||
		errors.Is(err, ErrCutShort) || errors.Is(err, attachments.ErrChanged)
}

// IsRateLimit reports whether Signal refused a call for coming too often.
func IsRateLimit(err error) bool { return hasCode(err, codeRateLimit) }

func hasCode(err error, codes ...int) bool {
	rpc, ok := errors.AsType[*RPCError](err)
	return ok && slices.Contains(codes, rpc.Code)
}

// withoutURL drops the address from an error, since it may hold a password.
func withoutURL(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return failed.Err
	}
	return err
}
