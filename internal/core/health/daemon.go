package health

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"signal-mcpl/internal/core/signalcli"
)

// MinVersion is the first signal-cli that can read what Signal's servers send.
const MinVersion = "0.14.5"

// The fixes that several causes share.
const (
	startDaemon   = "run `" + signalcli.DaemonCommand + "`, and give its address in SIGNAL_DAEMON_URL"
	restartDaemon = "look at signal-cli's own output, and restart it"
	linkAgain     = "link it again with `signal-mcpl link`"
)

// Address is the daemon's URL without its credentials.
func (s Settings) Address() string {
	address, err := url.Parse(s.DaemonURL)
	if err != nil {
		return "SIGNAL_DAEMON_URL"
	}
	address.User = nil
	return address.String()
}

// connectionProblems has the first break, if any, on the way from the bridge to the account on Signal's server.
func (f Facts) connectionProblems(viewer Viewer) []Problem {
	p := Problem{BlocksReceiving: true, BlocksSending: true}
	missing, isMissing := errors.AsType[*signalcli.AccountError](f.AccountErr)
	switch {
	case f.DaemonErr != nil:
		p.Code, p.Cause, p.Fix = f.explainDaemon()
		p.BlocksReceiving = !f.receiving() // an open stream may outlast the daemon's answers
	case isMissing:
		p.Code, p.Cause, p.Fix = f.explainAccount(missing, viewer)
	case f.AccountErr != nil:
		p.Code, p.Cause, p.Fix = NoAccount, "the daemon did not list its accounts: "+f.AccountErr.Error(), restartDaemon
		p.BlocksReceiving = !f.receiving()
	case errors.Is(f.LinkErr, signalcli.ErrUnlinked):
		p.Code, p.Cause = Unlinked, "Signal refuses the daemon's login: the device was unlinked, or the number was registered elsewhere"
		p.Fix = "restart the daemon without -a, and " + linkAgain
	case errors.Is(f.LinkErr, signalcli.ErrOffline):
		p.Code, p.Cause, p.Fix = DaemonOffline, f.LinkErr.Error(), "check the daemon's network connection; messages wait on Signal's server"
	default:
		return nil
	}
	return []Problem{p}
}

func (f Facts) explainDaemon() (code Code, cause, fix string) {
	err, where := f.DaemonErr, f.Address()
	status, _ := errors.AsType[signalcli.StatusError](err)
	switch {
	case errors.Is(err, signalcli.ErrUnreachable):
		return DaemonUnreachable, fmt.Sprintf("%s: %v", where, err), startDaemon
	case errors.Is(err, context.DeadlineExceeded):
		return DaemonUnreachable, where + " gave no answer in time", restartDaemon
	case status == http.StatusMisdirectedRequest:
		return DaemonRefuses, where + " answered HTTP 421: the daemon's host check refuses this name or port",
			"put 127.0.0.1, or the host that the daemon is bound to, and its own port in SIGNAL_DAEMON_URL; a proxy must send them as Host"
	case status == http.StatusUnauthorized || status == http.StatusForbidden:
		return DaemonRefuses, fmt.Sprintf("%s answered HTTP %d, as a proxy in front of the daemon would", where, status),
			"put its credentials in SIGNAL_DAEMON_URL, as in https://user:password@host"
	case f.RESTContainer:
		return DaemonUnreachable, where + " is the signal-cli-rest-api container, which speaks another API", "stop the container; " + startDaemon
	case status != 0:
		return DaemonUnreachable, fmt.Sprintf("%s answered HTTP %d, so signal-cli is not at this port and path", where, status), startDaemon
	}
	return DaemonUnreachable, fmt.Sprintf("%s does not answer as signal-cli does: %v", where, err), startDaemon
}

func (f Facts) explainAccount(e *signalcli.AccountError, viewer Viewer) (code Code, cause, fix string) {
	const ifOffline = "if the daemon started offline, it loads the account once it is online; otherwise "
	has := fmt.Sprintf("%d account(s)", len(e.Has))
	if viewer.operator {
		has = strings.Join(e.Has, ", ")
	}
	switch had := f.Log.Account; {
	case e.Missing != "" && e.Missing == had.Number && (had.UUID != "" || f.Log.StreamSeen):
		return AccountDropped, "the daemon no longer has " + e.Missing + ": it was unlinked, or the daemon started offline", ifOffline + linkAgain
	case len(e.Has) == 0 && e.Missing != "":
		return NoAccount, "the daemon has no account, and can't load " + e.Missing, ifOffline + "link it with `signal-mcpl link`"
	case len(e.Has) == 0:
		return NoAccount, "the daemon has no account",
			"link one with `signal-mcpl link`; if it has one but started offline, name that in SIGNAL_ACCOUNT"
	case f.Account == "":
		return WrongAccount, "the daemon has several accounts: " + has, "choose one with SIGNAL_ACCOUNT"
	}
	return WrongAccount, "the daemon does not have " + e.Missing + ", only " + has, "correct SIGNAL_ACCOUNT, or link that account with `signal-mcpl link`"
}

// mistakenAccountProblems is for a daemon started with -a, which ignores the account that calls name.
func (f Facts) mistakenAccountProblems() []Problem {
	if f.Number != "" && f.Account != "" && f.Number != f.Account {
		return []Problem{{
			Code: WrongAccount, Cause: "the account's number has changed to " + f.Number + "; receivers follow it, but `signal-mcpl send` doesn't",
			Fix: "set SIGNAL_ACCOUNT to " + f.Number,
		}}
	}
	seen := f.Log.Account.Number
	if f.Version == "" || f.AccountErr != nil || f.Number != "" || f.Account == "" || seen == "" || seen == f.Account {
		return nil
	}
	return []Problem{{
		Code: WrongAccount, Cause: "the daemon's last message was for " + seen + ", not for SIGNAL_ACCOUNT",
		Fix: "correct SIGNAL_ACCOUNT, or the daemon's -a",
	}}
}

// uncheckedProblems keeps a question that failed from passing for a good answer.
func (f Facts) uncheckedProblems() (problems []Problem) {
	const fix = "try again; if it lasts, check the daemon's network connection and its own output"
	if err := f.LinkErr; err != nil && !errors.Is(err, signalcli.ErrUnlinked) && !errors.Is(err, signalcli.ErrOffline) {
		problems = append(problems, Problem{Code: CheckFailed, Cause: "Signal's server has not confirmed the link: " + err.Error(), Fix: fix})
	}
	if f.IdentitiesErr != nil { // the daemon's words may name a person
		problems = append(problems, Problem{Code: CheckFailed, Cause: "the daemon did not list the safety numbers", Fix: fix})
	}
	return problems
}

// TooOld reports whether a version is below [MinVersion]. It ignores what follows
// the third number, such as -SNAPSHOT, and fails on a version without three numbers.
func TooOld(version string) (bool, error) {
	have, err := parseVersion(version)
	need, _ := parseVersion(MinVersion)
	return err == nil && slices.Compare(have, need) < 0, err
}

func parseVersion(version string) ([]int, error) {
	numbers := make([]int, 3)
	_, err := fmt.Sscanf(version, "%d.%d.%d", &numbers[0], &numbers[1], &numbers[2])
	return numbers, err
}

func (f Facts) versionProblems() []Problem {
	if old, _ := TooOld(f.Version); !old {
		return nil
	}
	return []Problem{{
		Code: DaemonTooOld, BlocksReceiving: true,
		Cause: "signal-cli " + f.Version + " can no longer read incoming messages, and loses them",
		Fix:   "install signal-cli " + MinVersion + " or later, and restart the daemon",
	}}
}
