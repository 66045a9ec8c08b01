// Package health finds what keeps a bridge from receiving or sending.
//
// [Gather] collects [Facts] from the daemon and the log, and [Facts.Problems]
// turns them into causes and fixes. The doctor and status commands, the status
// tool and the health check all show that one list. A [Monitor] limits how often
// a running process asks. Nothing here subscribes or sends.
package health

import "slices"

// A Code names a kind of problem. It holds no name, number or token, so anybody may see it.
type Code string

// The codes, which docs/troubleshooting.md lists.
const (
	DaemonUnreachable   Code = "daemon_unreachable"
	DaemonRefuses       Code = "daemon_refuses"
	DaemonTooOld        Code = "daemon_too_old"
	DaemonOffline       Code = "daemon_offline"
	NoAccount           Code = "no_account"
	WrongAccount        Code = "wrong_account"
	AccountDropped      Code = "account_dropped"
	Unlinked            Code = "unlinked"
	CheckFailed         Code = "check_failed"
	StreamDown          Code = "stream_down"
	MessagesMissed      Code = "messages_missed"
	Undecryptable       Code = "undecryptable"
	SafetyNumberChanged Code = "safety_number_changed"
	PersonBlocked       Code = "person_blocked"
	NumberUnresolved    Code = "number_unresolved"
	CaptchaRequired     Code = "captcha_required"
	RateLimited         Code = "rate_limited"
	DiskFailing         Code = "disk_failing"
)

// A Problem is something that is wrong, and how to put it right. One that blocks nothing is a warning.
type Problem struct {
	Code Code `json:"code"`
	// BlocksReceiving means that messages don't come in, and BlocksSending that they don't go out.
	BlocksReceiving bool `json:"deaf"`
	BlocksSending   bool `json:"mute"`
	// Partial limits what it blocks to some people, or some kinds of message.
	Partial bool   `json:"partial,omitempty"`
	Cause   string `json:"cause"`
	Fix     string `json:"fix"`
}

// Warning reports whether messages come and go in spite of the problem.
func (p Problem) Warning() bool { return !p.BlocksReceiving && !p.BlocksSending }

// FirstReceiveBlocker returns the first of the problems that lets no message in, if there is one.
func FirstReceiveBlocker(problems []Problem) (Code, bool) {
	if i := slices.IndexFunc(problems, func(p Problem) bool { return p.BlocksReceiving && !p.Partial }); i >= 0 {
		return problems[i].Code, true
	}
	return "", false
}

// Problems lists what is wrong, as the viewer may see it. A cause comes before what follows from it.
func (f Facts) Problems(viewer Viewer) []Problem {
	connection := f.connectionProblems(viewer)
	problems := slices.Concat(connection, f.versionProblems())
	if len(connection) == 0 {
		problems = append(problems, f.streamProblems()...)
	}
	problems = slices.Concat(problems, f.safetyNumberProblems(viewer), f.blockedProblems(viewer), f.sendingProblems(), f.diskProblems(),
		f.mistakenAccountProblems(), f.unresolvedProblems(viewer), f.lossProblems(), f.uncheckedProblems())
	// People who go unnamed are not counted either. The result is a list in JSON, too.
	return append([]Problem{}, slices.Compact(problems)...)
}
