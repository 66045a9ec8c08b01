// Package config reads the settings from the environment and checks them once.
//
// To add a setting, add a field to [Config] and a row to docs/settings.md.
// A test holds the two together.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/caarlos0/env/v11"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
)

// Config holds every setting. A field's type picks its parser from [parsers].
// A string, or each entry of a list of strings, may also name one of the [forms].
type Config struct {
	// EnvFile holds further settings, which [Load] has read.
	EnvFile string `env:"SIGNAL_ENV_FILE" form:"path"`

	// DaemonURL has no trailing slash. It may hold a password, so log it redacted.
	DaemonURL string `env:"SIGNAL_DAEMON_URL" envDefault:"http://127.0.0.1:8090" form:"url"`
	// StartDaemon has run and serve start signal-cli if none answers.
	StartDaemon bool `env:"SIGNAL_START_DAEMON" envDefault:"false"`
	// Account and SelfUUID are learned from the daemon when empty.
	Account  string        `env:"SIGNAL_ACCOUNT" form:"number"`
	SelfUUID channels.UUID `env:"SIGNAL_SELF_UUID"`

	// DMUsers is who is heard; empty means everybody.
	DMUsers []channels.Person `env:"SIGNAL_DM_USERS"`
	// OpenGroups are the groups in which every member is heard.
	OpenGroups []channels.ID `env:"SIGNAL_OPEN_GROUPS"`
	// GroupWhitelist, unless empty, is the only chats that are heard.
	GroupWhitelist []channels.ID `env:"SIGNAL_GROUP_WHITELIST"`
	// WatchGroups and ActiveGroups have those modes, unless another is stored.
	WatchGroups  []channels.ID `env:"SIGNAL_WATCH_GROUPS"`
	ActiveGroups []channels.ID `env:"SIGNAL_ACTIVE_GROUPS"`
	// SharedAccount says that the account is a person's own.
	SharedAccount bool `env:"SIGNAL_SHARED_ACCOUNT" envDefault:"false"`

	// ContactsFile is empty when there is none.
	ContactsFile string `env:"SIGNAL_CONTACTS_FILE" form:"file"`
	// AttachDir is empty only when it is unset and no home folder is known.
	AttachDir string `env:"SIGNAL_ATTACH_DIR" form:"path"`
	// AttachMaxBytes is the largest image block; 0 turns images into notes.
	AttachMaxBytes int `env:"SIGNAL_ATTACH_MAX_BYTES" envDefault:"4000000"`
	// DebugLog is empty when it is off.
	DebugLog string `env:"SIGNAL_DEBUG_LOG" form:"file"`
	// StateDir can be empty only when Persist is false.
	StateDir string `env:"SIGNAL_STATE_DIR" form:"path"`

	// Voice notes are transcribed by a command or at a URL, which is the whole endpoint.
	TranscribeCommand CommandLine `env:"SIGNAL_TRANSCRIBE_COMMAND"`
	TranscribeURL     string      `env:"SIGNAL_TRANSCRIBE_URL" form:"transcription"`
	TranscribeModel   string      `env:"SIGNAL_TRANSCRIBE_MODEL" envDefault:"whisper-1"`
	TranscribeKey     string      `env:"SIGNAL_TRANSCRIBE_KEY" secret:"true"`

	Persist      bool `env:"SIGNAL_PERSIST" envDefault:"true"`
	ReadReceipts bool `env:"SIGNAL_READ_RECEIPTS" envDefault:"true"`
	AutoTyping   bool `env:"SIGNAL_AUTO_TYPING" envDefault:"true"`
	// DebounceMS is nil when it is unset. Read it through [Config.Debounce].
	DebounceMS *int `env:"SIGNAL_DEBOUNCE_MS"`

	WakeWords  []string `env:"SIGNAL_WAKE_WORDS"`
	SendDirs   []string `env:"SIGNAL_SEND_DIRS" form:"path"`
	SplitBytes int      `env:"SIGNAL_SPLIT_BYTES" envDefault:"2000"`
	// Markdown is "phone", "typed", or empty for the default of each command.
	Markdown string `env:"SIGNAL_MARKDOWN" form:"markdown"`
	// Timezone is empty for the machine's. Read it through [Config.Zone].
	Timezone string `env:"SIGNAL_TIMEZONE" form:"zone"`

	// Consumer is empty when it is to come from the host's name.
	Consumer string `env:"SIGNAL_CONSUMER"`
	// HistoryMax is how many delivered messages are kept; 0 keeps all.
	HistoryMax int `env:"SIGNAL_HISTORY_MAX" envDefault:"100000"`

	SendPolicy contacts.SendPolicy `env:"SIGNAL_SEND_POLICY" envDefault:"anyone"`
	Owners     []channels.Person   `env:"SIGNAL_OWNER"`
	// SendPerMinute is for each chat; 0 is no limit.
	SendPerMinute   int `env:"SIGNAL_SEND_PER_MINUTE" envDefault:"60"`
	ApprovalSeconds int `env:"SIGNAL_APPROVAL_SECONDS" envDefault:"3600"`
	// Strangers is "ignore" or [AskAboutStrangers].
	Strangers string `env:"SIGNAL_STRANGERS" envDefault:"ignore" form:"strangers"`
	// ReplyHours is how long somebody is heard after a send that an owner approved.
	ReplyHours int `env:"SIGNAL_REPLY_HOURS" envDefault:"0"`

	// Tools, unless empty, are the only ones offered. The tools package checks the names.
	Tools         []string `env:"SIGNAL_TOOLS"`
	ClaudeChannel bool     `env:"SIGNAL_CLAUDE_CHANNEL" envDefault:"false"`

	// Listen is empty when serve only receives.
	Listen string `env:"SIGNAL_LISTEN" form:"listen"`
	// Read the token through [Config.Token].
	HTTPToken     string   `env:"SIGNAL_HTTP_TOKEN" secret:"true"`
	HTTPTokenFile string   `env:"SIGNAL_HTTP_TOKEN_FILE" form:"path"`
	HTTPHosts     []string `env:"SIGNAL_HTTP_HOSTS" form:"host"`
}

// AskAboutStrangers is the value of [Config.Strangers] that makes a card for a stranger.
const AskAboutStrangers = "ask"

// A SettingError is a variable whose value can't be used.
type SettingError struct {
	Name  string
	Cause error
}

func (e SettingError) Error() string { return e.Name + ": " + e.Cause.Error() }

var (
	errNoHome      = errors.New("HOME is not set, so name a folder for the messages, or set SIGNAL_PERSIST=false")
	errNobodyToAsk = errors.New("ask needs somebody to ask; name them in SIGNAL_OWNER")
)

// Load reads the settings from environ, which has the form of [os.Environ], and from its
// SIGNAL_ENV_FILE. The error is one line that names the first variable and entry that can't be read.
func Load(environ []string) (Config, error) {
	vars, err := withEnvFile(environ)
	if err != nil {
		return Config{}, err
	}
	for _, unknown := range vars.unknowns() {
		if unknown.Fatal {
			return Config{}, errors.New(unknown.String())
		}
	}
	return vars.load()
}

// load is [Load] without the look at misspelt names.
func (vars environment) load() (Config, error) {
	config, err := vars.read()
	if err != nil {
		return Config{}, err
	}
	config.AttachDir = cmp.Or(config.AttachDir, vars.attachDir())
	config.StateDir = cmp.Or(config.StateDir, vars.stateDir())
	return config, config.check()
}

// check refuses values that can be read but can't work.
func (c Config) check() error {
	const maxReplyHours = 365 * 24
	switch {
	case c.StateDir == "" && c.Persist:
		return SettingError{"SIGNAL_STATE_DIR", errNoHome}
	case c.SplitBytes < 100 || c.SplitBytes > 64000:
		return SettingError{"SIGNAL_SPLIT_BYTES", fmt.Errorf("%d is not from 100 to 64000", c.SplitBytes)}
	case c.DebounceMS != nil && *c.DebounceMS > 60000:
		return SettingError{"SIGNAL_DEBOUNCE_MS", fmt.Errorf("%d is over 60000, a minute", *c.DebounceMS)}
	case c.ApprovalSeconds < 1 || c.ApprovalSeconds > 604800:
		return SettingError{"SIGNAL_APPROVAL_SECONDS", fmt.Errorf("%d is not from 1 to 604800, a week", c.ApprovalSeconds)}
	case len(c.TranscribeCommand) > 0 && c.TranscribeURL != "":
		return SettingError{"SIGNAL_TRANSCRIBE_URL", errors.New("SIGNAL_TRANSCRIBE_COMMAND is set too; unset one of them")}
	case c.SendPolicy == contacts.SendOnApproval && len(c.Owners) == 0:
		return SettingError{"SIGNAL_SEND_POLICY", errNobodyToAsk}
	case c.Strangers == AskAboutStrangers && len(c.Owners) == 0:
		return SettingError{"SIGNAL_STRANGERS", errNobodyToAsk}
	case c.Strangers == AskAboutStrangers && len(c.DMUsers) == 0:
		return SettingError{"SIGNAL_STRANGERS", errors.New("ask needs SIGNAL_DM_USERS, without which everybody is heard at once")}
	case c.ReplyHours > maxReplyHours:
		return SettingError{"SIGNAL_REPLY_HOURS", fmt.Errorf("%d is more than %d, a year", c.ReplyHours, maxReplyHours)}
	}
	return nil
}

// Warnings names the settings that can be read but seem mistaken.
func (c Config) Warnings() []string {
	var warnings []string
	if c.ReplyHours > 0 && c.SendPolicy != contacts.SendOnApproval {
		warnings = append(warnings, "SIGNAL_REPLY_HOURS: it counts from a send that an owner approved, so it needs SIGNAL_SEND_POLICY=ask")
	}
	for _, dir := range c.SendDirs {
		if info, err := os.Stat(dir); err == nil && info.IsDir() {
			continue
		}
		warning := fmt.Sprintf("SIGNAL_SEND_DIRS: there is no folder %q", dir)
		if len(filepath.SplitList(dir)) > 1 {
			warning += "; put a comma between two folders"
		}
		warnings = append(warnings, warning)
	}
	return warnings
}

// read parses each setting as its tags say.
func (vars environment) read() (settings Config, err error) {
	fields := reflect.TypeFor[Config]()
	values := map[string]string{}
	for field := range fields.Fields() {
		name := field.Tag.Get("env")
		values[name] = trim(vars[name])
		if values[name] == "" && field.Type.Kind() == reflect.Slice {
			// A blank list is for its parser to refuse. A bare line end is not something typed.
			values[name] = strings.Trim(vars[name], "\r\n")
		}
	}

	err = env.ParseWithOptions(&settings, env.Options{Environment: values, FuncMap: parsers()})
	if failure, ok := errors.AsType[env.ParseError](err); ok {
		field, _ := fields.FieldByName(failure.Name)
		return settings, SettingError{field.Tag.Get("env"), failure.Err}
	}
	if err != nil {
		return settings, err
	}

	forms := forms(vars)
	for field, value := range reflect.ValueOf(&settings).Elem().Fields() {
		if name, ok := field.Tag.Lookup("form"); ok {
			if err := forms[name].apply(value); err != nil {
				return settings, SettingError{field.Tag.Get("env"), err}
			}
		}
	}
	return settings, nil
}
