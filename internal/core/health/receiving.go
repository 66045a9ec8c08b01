package health

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/store"
)

// warningTTL is how long a lost message stays a problem. Its count is kept for good.
const warningTTL = 24 * time.Hour

// The daemon's exceptions that lose nothing.
const (
	untrustedException = "UntrustedIdentityException"
	duplicateException = "ProtocolDuplicateMessageException"
)

// receiving reports whether this process has a live stream or, if it doesn't receive, whether any has.
func (f Facts) receiving() bool {
	if f.Stream != nil {
		return f.Stream.Live
	}
	return f.Log.Receivers > 0
}

func (f Facts) streamProblems() []Problem {
	var cause string
	switch {
	case f.receiving():
		return nil
	case f.Stream != nil:
		cause = cmp.Or(f.Stream.Problem, "it has not connected yet")
	case len(f.Log.StreamErrors) > 0:
		cause = f.Log.StreamErrors[0]
	default:
		return nil // no bridge is running
	}
	return []Problem{{
		Code: StreamDown, BlocksReceiving: true, Cause: "the daemon answers calls, but its event stream is down: " + channels.OneLine(cause, 300),
		Fix: "the bridge keeps trying; if this lasts, check any proxy in front of the daemon, or " + restartDaemon,
	}}
}

func (f Facts) recent(kind store.CountKind) []store.Count {
	return slices.DeleteFunc(slices.Clone(f.Log.Counts), func(c store.Count) bool {
		return c.Kind != kind || f.Now.Sub(c.Last) > warningTTL
	})
}

// lossProblems are warnings: they are in the past, and a stranger can cause them.
func (f Facts) lossProblems() (problems []Problem) {
	for _, c := range f.recent(store.Exception) {
		if c.Reason != untrustedException && c.Reason != duplicateException {
			why, fix := f.explainException(c.Reason)
			problems = append(problems, Problem{Code: Undecryptable, Fix: fix, Cause: fmt.Sprintf(
				"the daemon could not read %d message(s), the last at %s: %s (%s)", c.Count, c.Last.Format(time.RFC3339), why, c.Reason)})
		}
	}
	for _, c := range f.recent(store.Missed) {
		problems = append(problems, Problem{
			Code: MessagesMissed, Fix: "keep a bridge connected, for example with `signal-mcpl serve`",
			Cause: fmt.Sprintf("%d event(s) were missed while no bridge was connected, the last by %s: %s",
				c.Count, c.Last.Format(time.RFC3339), c.Reason),
		})
	}
	return problems
}

// explainException takes the name of a Java class.
func (f Facts) explainException(class string) (why, fix string) {
	old, _ := TooOld(f.Version)
	switch {
	case class == "NullPointerException" && old:
		return "it is too old for what Signal's servers send", "install signal-cli " + MinVersion + " or later, and ask for the messages again"
	case class == "ProtocolInvalidVersionException" || class == "ProtocolLegacyMessageException" ||
		class == "InvalidMetadataVersionException" || strings.HasPrefix(class, "Unsupported"):
		return "the sender's app uses another version of the protocol", "update signal-cli, and have the sender update their app"
	case strings.HasPrefix(class, "Protocol"):
		return "decryption failed, as it does when the session with the sender is out of step",
			"signal-cli asks the sender's app to send it again; if this goes on, make sure that no copy of its data folder is in use"
	case strings.HasPrefix(class, "Invalid"):
		return "it was malformed", "ask the sender to send it again"
	}
	return "signal-cli failed on it", "look at signal-cli's own output, and ask the sender to send it again"
}
