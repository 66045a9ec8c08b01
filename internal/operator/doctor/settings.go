package doctor

import (
	"context"
	"fmt"

	"signal-mcpl/contacts"
	"signal-mcpl/internal/hosts/tools"
	"signal-mcpl/internal/operator/config"
)

func (c *checker) checkSettings(context.Context) []Finding {
	var findings []Finding
	add := func(more []Finding) { findings = append(findings, more...) }
	refuse := func(fault config.SettingError) {
		add(fail(fault.Error(), "correct "+fault.Name+"; docs/settings.md says what it takes"))
	}
	for _, fault := range c.faults {
		refuse(fault)
	}
	if _, err := tools.Select(c.Tools); err != nil {
		refuse(config.SettingError{Name: "SIGNAL_TOOLS", Cause: err})
	}
	if c.DebugLog != "" {
		if err := canAppend(c.DebugLog); err != nil {
			refuse(config.SettingError{Name: "SIGNAL_DEBUG_LOG", Cause: err})
		}
	}
	if _, err := c.Token(); err != nil && c.Listen != "" {
		add(fail(err.Error(), "give serve one usable token, or unset this and use `signal-mcpl token create <name>`"))
	}
	for _, unknown := range c.unknowns {
		switch {
		case unknown.Fatal:
			add(fail(unknown.String(), "rename it to "+unknown.Meant+"; until then the bridge won't start"))
		case unknown.Meant != "":
			add(warn(unknown.String(), "rename it to "+unknown.Meant+", or unset it"))
		default:
			add(warn(unknown.String(), "unset it, or look its name up in docs/settings.md"))
		}
	}
	for _, warning := range c.Warnings() {
		add(warn(warning, "correct the setting, or unset it"))
	}
	return orPass(findings, "all can be read")
}

func (c *checker) checkAllowlist(context.Context) []Finding {
	switch {
	case len(c.GroupWhitelist) > 0:
		return pass(fmt.Sprintf("only %d group(s) are heard, and no direct chats", len(c.GroupWhitelist)))
	case len(c.DMUsers) > 0:
		return pass(fmt.Sprintf("%d person(s) and %d open group(s) are heard", len(c.DMUsers), len(c.OpenGroups)))
	}
	return warn("everybody who writes to the account reaches the agent",
		"name who is heard in SIGNAL_DM_USERS; `signal-mcpl chats` lists the ids")
}

func (c *checker) checkSendPolicy(context.Context) []Finding {
	var findings []Finding
	switch {
	case c.SendPolicy == contacts.SendToAnyone:
		findings = warn("the agent may write to anybody on Signal",
			"set SIGNAL_SEND_POLICY=allowlist, or set it to ask and name who approves in SIGNAL_OWNER")
	case len(c.Policy().People())+len(c.OpenGroups)+len(c.ActiveGroups)+len(c.GroupWhitelist) == 0:
		findings = warn("the agent may write only to those who are listed, and nobody is", "name them in SIGNAL_DM_USERS")
	}
	if c.SendPerMinute == 0 {
		findings = append(findings, warn("nothing stops an agent in a loop from flooding a chat",
			"unset SIGNAL_SEND_PER_MINUTE, or set it above 0")...)
	}
	return orPass(findings, fmt.Sprintf("%s, and at most %d a minute to each chat", c.SendPolicy, c.SendPerMinute))
}
