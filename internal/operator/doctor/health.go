package doctor

import (
	"context"
	"fmt"
	"net/url"
	"slices"

	"signal-mcpl/internal/core/health"
)

const noAnswer = "the daemon has not answered"

func (e *exam) address() *url.URL {
	address, _ := url.Parse(e.DaemonURL) // the settings have checked it
	return address
}

// gather asks the daemon and reads the log, for all the checks in this file.
func (e *exam) gather(ctx context.Context) {
	settings := health.Settings{DaemonURL: e.DaemonURL, Account: e.Account, Policy: e.Policy()}
	var local health.Local
	if e.Persist && !e.faulty("SIGNAL_STATE_DIR") {
		local = health.ReadLocal(settings, e.StateDir)
	}
	e.facts = health.Gather(ctx, settings, local)
}

// problems returns a finding for each problem that has one of the codes.
func (e *exam) problems(codes ...health.Code) (findings []Finding) {
	for _, p := range e.facts.Problems(health.Operator()) {
		if slices.Contains(codes, p.Code) {
			status := Failed
			if p.Warning() {
				status = Warned
			}
			findings = append(findings, Finding{Status: status, Code: p.Code, Message: p.Cause, Fix: p.Fix})
		}
	}
	return findings
}

func (e *exam) hasAccount() bool {
	return e.facts.Version != "" && e.facts.AccountErr == nil && !e.faulty("SIGNAL_ACCOUNT")
}

func (e *exam) checkDaemon(ctx context.Context) []Finding {
	e.gather(ctx)
	return orPass(e.problems(health.DaemonUnreachable, health.DaemonRefuses), "it answers at "+e.facts.Address())
}

func (e *exam) checkVersion(context.Context) []Finding {
	version := e.facts.Version
	if version == "" {
		return skip(noAnswer)
	}
	if _, err := health.TooOld(version); err != nil {
		return warn(fmt.Sprintf("the daemon gives its version as %q", version), "if it is older than "+health.MinVersion+", install a later one")
	}
	return orPass(e.problems(health.DaemonTooOld), "signal-cli "+version)
}

func (e *exam) checkAccount(context.Context) []Finding {
	if e.facts.Version == "" {
		return skip(noAnswer)
	}
	found := e.problems(health.NoAccount, health.WrongAccount, health.AccountDropped, health.Unlinked, health.DaemonOffline, health.CheckFailed)
	if e.facts.Number == "" {
		return orPass(found, "the daemon was started with one account, and tells which only to `doctor --send`")
	}
	return orPass(found, e.facts.Number)
}

func (e *exam) checkStream(context.Context) []Finding {
	kind := "no receiver has seen an event yet, so it is not known whether this daemon replays what a bridge misses"
	switch log := e.facts.Log; {
	case log.StreamNumbered:
		kind = "a receiver has seen event ids, so the daemon replays its last 1,000 events, and a bridge's restart loses none of those"
	case log.StreamSeen:
		kind = "a receiver has seen no event ids, so the daemon can't replay, and each exit of the last bridge can lose the next message"
	}
	return append(pass(kind), e.problems(health.StreamDown, health.Undecryptable, health.MessagesMissed)...)
}

func (e *exam) checkPeople(context.Context) []Finding {
	if !e.hasAccount() {
		return skip("there is no account to ask about")
	}
	if e.facts.IdentitiesErr != nil && len(e.facts.Untrusted) == 0 {
		return append(skip("the daemon did not list the safety numbers"), e.problems(health.NumberUnresolved)...)
	}
	return orPass(e.problems(health.SafetyNumberChanged, health.NumberUnresolved),
		"no listed number lacks a UUID, and no listed person's safety number has changed")
}

func (e *exam) checkRateLimit(context.Context) []Finding {
	return orPass(e.problems(health.CaptchaRequired, health.RateLimited), "no captcha or pause is on record")
}
