// Package doctor checks a set-up, and says how to fix what is wrong with it.
//
// It writes no file, and never subscribes to the daemon, which would consume
// messages. A check that fails stops only those that depend on it.
package doctor

import (
	"context"
	"slices"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/operator/config"
)

// A Status says how a check went.
type Status string

// The statuses. Only Failed means that the bridge won't work as it is set up.
const (
	Passed  Status = "ok"
	Warned  Status = "warn"
	Failed  Status = "fail"
	Skipped Status = "skip"
)

// A Finding is a result of a check. Each warning and failure has a Fix.
type Finding struct {
	Check  string `json:"check"`
	Status Status `json:"status"`
	// Code is set for a problem that status and the status tool show too.
	Code    health.Code `json:"code,omitempty"`
	Message string      `json:"message"`
	Fix     string      `json:"fix,omitempty"`
}

// A Report has at least one finding of each check.
type Report struct {
	// OK means that nothing failed.
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// A checker holds what earlier checks have found out for later ones.
type checker struct {
	config.Config
	faults   []config.SettingError
	unknowns []config.Unknown

	// facts are zero until the daemon check has run.
	facts health.Facts
}

type check struct {
	name string
	// reads names the settings that would mislead it if they had fallen back to their defaults.
	reads []string
	run   func(context.Context) []Finding
}

func (c *checker) checks(send bool) []check {
	checks := []check{
		{"settings", nil, c.checkSettings},
		{"daemon", []string{"SIGNAL_DAEMON_URL"}, c.checkDaemon},
		{"version", nil, c.checkVersion},
		{"account", []string{"SIGNAL_ACCOUNT"}, c.checkAccount},
		{"stream", []string{"SIGNAL_DAEMON_URL", "SIGNAL_STATE_DIR"}, c.checkStream},
		{"people", []string{"SIGNAL_DM_USERS", "SIGNAL_OWNER"}, c.checkPeople},
		{"rate-limit", []string{"SIGNAL_DAEMON_URL", "SIGNAL_STATE_DIR"}, c.checkRateLimit},
		{"exposure", []string{"SIGNAL_DAEMON_URL"}, c.checkExposure},
		{"attachments", []string{"SIGNAL_ATTACH_DIR"}, c.checkAttachments},
		{"converters", nil, c.checkConverters},
		{"transcription", []string{"SIGNAL_TRANSCRIBE_COMMAND", "SIGNAL_TRANSCRIBE_URL"}, c.checkTranscription},
		{"contacts", []string{"SIGNAL_CONTACTS_FILE"}, c.checkContacts},
		{"state", []string{"SIGNAL_STATE_DIR", "SIGNAL_PERSIST"}, c.checkState},
		{"allowlist", []string{"SIGNAL_DM_USERS", "SIGNAL_GROUP_WHITELIST"}, c.checkAllowlist},
		{"send-policy", []string{"SIGNAL_SEND_POLICY", "SIGNAL_DM_USERS"}, c.checkSendPolicy},
	}
	if send {
		checks = append(checks, check{"send", nil, c.checkSend})
	}
	return checks
}

// Run runs every check on environ, which has the form of [os.Environ]. With send, it also sends a real message to Note to Self.
func Run(ctx context.Context, environ []string, send bool) Report {
	c := &checker{}
	c.Config, c.faults, c.unknowns = config.LoadLenient(environ)
	report := Report{OK: true}
	for _, each := range c.checks(send) {
		for _, f := range c.runCheck(ctx, each) {
			// A message may quote the daemon, a file or the environment.
			f.Check, f.Message, f.Fix = each.name, channels.Indent(f.Message), channels.Indent(f.Fix)
			report.Findings, report.OK = append(report.Findings, f), report.OK && f.Status != Failed
		}
	}
	return report
}

func (c *checker) runCheck(ctx context.Context, each check) []Finding {
	if i := slices.IndexFunc(each.reads, c.faulty); i >= 0 {
		return skip(each.reads[i] + " can't be used")
	}
	return each.run(ctx)
}

// faulty reports whether a setting has fallen back to its default.
func (c *checker) faulty(setting string) bool {
	return slices.ContainsFunc(c.faults, func(fault config.SettingError) bool { return fault.Name == setting })
}

func pass(message string) []Finding { return []Finding{{Status: Passed, Message: message}} }
func skip(message string) []Finding { return []Finding{{Status: Skipped, Message: message}} }
func warn(message, fix string) []Finding {
	return []Finding{{Status: Warned, Message: message, Fix: fix}}
}
func fail(message, fix string) []Finding {
	return []Finding{{Status: Failed, Message: message, Fix: fix}}
}

// orPass returns the findings, or a pass if there are none.
func orPass(findings []Finding, message string) []Finding {
	if len(findings) == 0 {
		return pass(message)
	}
	return findings
}
