package doctor

import (
	"context"
	"fmt"
	"slices"

	"signal-mcpl/contacts"
	"signal-mcpl/internal/hosts/tools"
	"signal-mcpl/internal/operator/config"
)

func (e *exam) checkSettings(context.Context) []Finding {
	var findings []Finding
	add := func(more []Finding) { findings = append(findings, more...) }
	refuse := func(fault config.SettingError) {
		add(fail(fault.Error(), "correct "+fault.Name+"; docs/settings.md says what it takes"))
	}
	for _, fault := range e.faults {
		refuse(fault)
	}
	if _, err := tools.Select(e.Tools); err != nil {
		refuse(config.SettingError{Name: "SIGNAL_TOOLS", Cause: err})
	}
	if e.DebugLog != "" {
		if err := canAppend(e.DebugLog); err != nil {
			refuse(config.SettingError{Name: "SIGNAL_DEBUG_LOG", Cause: err})
		}
	}
	if _, err := e.Token(); err != nil && e.Listen != "" {
		add(fail(err.Error(), "give serve one usable token, or unset this and use `signal-mcpl token create <name>`"))
	}
	for _, unknown := range config.Unknowns(e.environ) {
		switch {
		case slices.Contains(e.misspelt, unknown):
			add(fail(unknown.String(), "rename it to "+unknown.Meant+"; until then the bridge won't start"))
		case unknown.Meant != "":
			add(warn(unknown.String(), "rename it to "+unknown.Meant+", or unset it"))
		default:
			add(warn(unknown.String(), "unset it, or look its name up in docs/settings.md"))
		}
	}
	for _, warning := range e.Warnings() {
		add(warn(warning, "create the folder, or correct the setting"))
	}
	return orPass(findings, "all can be read")
}

func (e *exam) checkAllowlist(context.Context) []Finding {
	switch {
	case len(e.GroupWhitelist) > 0:
		return pass(fmt.Sprintf("only %d group(s) are heard, and no direct chats", len(e.GroupWhitelist)))
	case len(e.DMUsers) > 0:
		return pass(fmt.Sprintf("%d person(s) and %d open group(s) are heard", len(e.DMUsers), len(e.OpenGroups)))
	}
	return warn("everybody who writes to the account reaches the agent",
		"name who is heard in SIGNAL_DM_USERS; `signal-mcpl chats` lists the ids")
}

func (e *exam) checkSendPolicy(context.Context) []Finding {
	var findings []Finding
	switch {
	case e.SendPolicy == contacts.SendToAnyone:
		findings = warn("the agent may write to anybody on Signal",
			"set SIGNAL_SEND_POLICY=allowlist, or set it to ask and name who approves in SIGNAL_OWNER")
	case len(e.DMUsers)+len(e.Owners)+len(e.OpenGroups)+len(e.GroupWhitelist) == 0:
		findings = warn("the agent may write only to those who are listed, and nobody is", "name them in SIGNAL_DM_USERS")
	}
	if e.SendPerMinute == 0 {
		findings = append(findings, warn("nothing stops an agent in a loop from flooding a chat",
			"unset SIGNAL_SEND_PER_MINUTE, or set it above 0")...)
	}
	return orPass(findings, fmt.Sprintf("%s, and at most %d a minute to each chat", e.SendPolicy, e.SendPerMinute))
}
