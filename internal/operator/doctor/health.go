package doctor

import (
	"context"
	"fmt"
	"slices"

	"signal-mcpl/internal/core/health"
)

const noAnswer = "the daemon has not answered"

// problems returns a finding for each problem that has one of the codes.
func (c *checker) problems(codes ...health.Code) (findings []Finding) {
	for _, p := range c.facts.Problems(health.Operator()) {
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

func (c *checker) hasAccount() bool {
	return c.facts.Version != "" && c.facts.AccountErr == nil && !c.faulty("SIGNAL_ACCOUNT")
}

// checkDaemon asks the daemon and reads the log, for all the checks in this file.
func (c *checker) checkDaemon(ctx context.Context) []Finding {
	settings := health.Settings{DaemonURL: c.DaemonURL, Account: c.Account, Policy: c.Policy()}
	var local health.Local
	if c.Persist && !c.faulty("SIGNAL_STATE_DIR") {
		local = health.ReadLocal(settings, c.StateDir)
	}
	c.facts = health.Gather(ctx, settings, local)
	return orPass(c.problems(health.DaemonUnreachable, health.DaemonRefuses), "it answers at "+c.facts.Address())
}

func (c *checker) checkVersion(context.Context) []Finding {
	version := c.facts.Version
	if version == "" {
		return skip(noAnswer)
	}
	if _, err := health.TooOld(version); err != nil {
		return warn(fmt.Sprintf("the daemon gives its version as %q", version), "if it is older than "+health.MinVersion+", install a later one")
	}
	return orPass(c.problems(health.DaemonTooOld), "signal-cli "+version)
}

func (c *checker) checkAccount(context.Context) []Finding {
	if c.facts.Version == "" {
		return skip(noAnswer)
	}
	found := c.problems(health.NoAccount, health.WrongAccount, health.AccountDropped, health.Unlinked, health.DaemonOffline, health.CheckFailed)
	if c.facts.Number == "" {
		return orPass(found, "the daemon was started with one account, and tells which only to `doctor --send`")
	}
	return orPass(found, c.facts.Number)
}

func (c *checker) checkStream(context.Context) []Finding {
	kind := "no receiver has seen an event yet, so it is not known whether this daemon replays what a bridge misses"
	switch log := c.facts.Log; {
	case log.StreamNumbered:
		kind = "a receiver has seen event ids, so the daemon replays its last 1,000 events, and a bridge's restart loses none of those"
	case log.StreamSeen:
		kind = "a receiver has seen no event ids, so the daemon can't replay, and each exit of the last bridge can lose the next message"
	}
	return append(pass(kind), c.problems(health.StreamDown, health.Undecryptable, health.MessagesMissed)...)
}

func (c *checker) checkPeople(context.Context) []Finding {
	if !c.hasAccount() {
		return skip("there is no account to ask about")
	}
	if c.facts.IdentitiesErr != nil && len(c.facts.Untrusted) == 0 {
		return append(skip("the daemon did not list the safety numbers"), c.problems(health.NumberUnresolved)...)
	}
	return orPass(c.problems(health.SafetyNumberChanged, health.NumberUnresolved),
		"no listed number lacks a UUID, and no listed person's safety number has changed")
}

func (c *checker) checkRateLimit(context.Context) []Finding {
	return orPass(c.problems(health.CaptchaRequired, health.RateLimited), "no captcha or pause is on record")
}
