package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/signalsim"
)

type finding struct{ Check, Status, Code, Message, Fix string }

type diagnosis struct {
	OK       bool
	Findings []finding
}

// with returns the checks that have a finding of a status.
func (d diagnosis) with(status string) []string {
	var checks []string
	for _, f := range d.Findings {
		if f.Status == status {
			checks = append(checks, f.Check)
		}
	}
	return checks
}

// says returns all the words of a check.
func (d diagnosis) says(check string) (words string) {
	for _, f := range d.Findings {
		if f.Check == check {
			words += f.Message + "\n" + f.Fix + "\n"
		}
	}
	return words
}

// diagnose runs doctor, and checks what holds for every run.
func diagnose(w *World, env Settings, args ...string) (d diagnosis) {
	w.T.Helper()
	streams := len(w.Signal.Streams())
	got := w.Run(env, append([]string{"doctor", "--json"}, args...)...)
	require.NoError(w.T, json.Unmarshal([]byte(got.Stdout), &d), got.Stderr)
	assert.Equal(w.T, len(d.with("fail")) == 0, d.OK)
	assert.Equal(w.T, d.OK, got.ExitCode == 0)
	for _, f := range d.Findings {
		assert.Equal(w.T, f.Status == "fail" || f.Status == "warn", f.Fix != "", "a fix for %v", f)
	}
	assert.Len(w.T, w.Signal.Streams(), streams, "it subscribed")
	assert.Empty(w.T, w.Signal.Calls("receive"))
	return d
}

func daemonWith(accounts ...signalsim.Person) func(*signalsim.Options) {
	return func(o *signalsim.Options) {
		o.MultiAccount, o.Accounts = true, append([]signalsim.Person{}, accounts...)
	}
}

func TestDoctorPassesAGoodSetUpAndMakesNothing(t *testing.T) {
	w := NewWorld(t, daemonWith(Account))

	d := diagnose(w, Settings{
		"SIGNAL_DM_USERS": SenderA.Number, "SIGNAL_SEND_POLICY": "allowlist",
		"SIGNAL_CONTACTS_FILE": "~/new/names.json", "SIGNAL_DEBUG_LOG": "~/debug.log",
	})

	assert.Equal(t, strings.Fields("settings daemon version account stream people rate-limit exposure attachments transcription contacts state allowlist send-policy"), d.with("ok"))
	assert.Contains(t, d.says("account"), Account.Number)
	assert.NoDirExists(t, w.StateDir)
	left, err := os.ReadDir(w.Home)
	require.NoError(t, err)
	assert.Empty(t, left)
	assert.Empty(t, w.Signal.Sent())
}

func TestDoctorWarnsWithoutFailing(t *testing.T) {
	w := NewWorld(t)
	env := Settings{
		"SIGNAL_WAKE_WORD": "ada", "SIGNAL_SEND_PER_MINUTE": "0", "SIGNAL_ATTACH_DIR": "~/nowhere",
		"SIGNAL_CONTACTS_FILE": w.WriteFile("names.json", `{"\u001b[2J": "x"}`),
	}

	d := diagnose(w, env)
	text := w.Run(env, "doctor")

	assert.True(t, d.OK)
	assert.Equal(t, strings.Fields("settings attachments converters converters contacts allowlist send-policy send-policy"), d.with("warn"))
	assert.Contains(t, d.says("settings"), "did you mean SIGNAL_WAKE_WORDS?")
	assert.Zero(t, text.ExitCode)
	assert.Regexp(t, `(?m)^warn +allowlist +everybody.*\n +Fix: .*SIGNAL_DM_USERS`, text.Stdout)
	assert.NotContains(t, text.Stdout, "\x1b")
	assert.Contains(t, diagnose(w, Settings{"SIGNAL_SEND_POLICY": "allowlist"}).says("send-policy"), "nobody is")
	active := Settings{"SIGNAL_SEND_POLICY": "allowlist", "SIGNAL_ACTIVE_GROUPS": signalsim.GroupOne.ID}
	assert.NotContains(t, diagnose(w, active).says("send-policy"), "nobody is")
}

func TestDoctorNamesWhatIsWrongWithTheDaemon(t *testing.T) {
	t.Parallel()
	version := func(v string) func(*signalsim.Options) { return func(o *signalsim.Options) { o.Version = v } }
	answer := func(fault signalsim.Fault) func(*World) { return func(w *World) { w.Signal.Inject(fault) } }
	for name, tc := range map[string]struct {
		daemon      func(*signalsim.Options)
		spoil       func(*World)
		account     string
		check, want string
	}{
		"unreachable":      {spoil: func(w *World) { w.Signal.Stop() }, check: "daemon", want: "--receive-mode=on-connection"},
		"host check":       {spoil: answer(signalsim.Fault{Status: http.StatusMisdirectedRequest}), check: "daemon", want: "host check"},
		"proxy's password": {spoil: answer(signalsim.Fault{Status: http.StatusUnauthorized}), check: "daemon", want: "credentials"},
		"another server":   {spoil: answer(signalsim.Fault{Status: http.StatusNotFound}), check: "daemon", want: "not at this port and path"},
		"hangs up":         {spoil: answer(signalsim.Fault{Drop: true}), check: "daemon", want: "does not answer as signal-cli"},
		"REST container":   {daemon: func(o *signalsim.Options) { o.RESTContainer = true }, check: "daemon", want: "signal-cli-rest-api"},
		"just too old":     {daemon: version("0.14.4"), check: "version", want: "0.14.5 or later"},
		"much too old":     {daemon: version("0.9.22"), check: "version", want: "0.9.22"},
		"no account":       {daemon: daemonWith(), check: "account", want: "signal-mcpl link"},
		"two accounts":     {daemon: daemonWith(Account, SenderB), check: "account", want: SenderB.Number},
		"unknown account":  {daemon: daemonWith(Account), account: SenderA.Number, check: "account", want: "only " + Account.Number},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) {
				if tc.daemon != nil {
					tc.daemon(o)
				}
			})
			if tc.spoil != nil {
				tc.spoil(w)
			}
			url := strings.Replace(w.Signal.URL(), "//", "//user:hunter2@", 1)

			d := diagnose(w, Settings{"SIGNAL_ACCOUNT": tc.account, "SIGNAL_DAEMON_URL": url})

			assert.Equal(t, []string{tc.check}, d.with("fail"))
			assert.Contains(t, d.says(tc.check), tc.want)
			assert.NotContains(t, d.says("daemon"), "hunter2")
			assert.Contains(t, d.with("ok"), "state", "it goes on")
		})
	}
}

func TestDoctorTakesLaterVersions(t *testing.T) {
	t.Parallel()
	for _, version := range []string{"0.14.5", "0.14.10-SNAPSHOT", "1.0.0"} {
		t.Run(version, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.Version = version })
			assert.Contains(t, diagnose(w, nil).with("ok"), "version")
		})
	}
}

func TestDoctorNamesEveryBadSettingAndGoesOn(t *testing.T) {
	w := NewWorld(t)

	d := diagnose(w, Settings{
		"SIGNAL_DM_USERS": "202 555 0111", "SIGNAL_SPLIT_BYTES": "5", "SIGNAL_TOOLS": "shout", "SIGNAL_SEND_POLCY": "ask",
		"SIGNAL_DEBUG_LOG": w.Temp, "SIGNAL_LISTEN": "0", "SIGNAL_HTTP_TOKEN": "hunter2",
		"SIGNAL_STATE_DIR": Unset, "HOME": Unset, "USERPROFILE": Unset,
	})

	assert.Equal(t, slices.Repeat([]string{"settings"}, 7), d.with("fail"))
	for _, want := range []string{"no country code", "SIGNAL_SPLIT_BYTES", "shout", "mean SIGNAL_SEND_POLICY", "is a folder", "SIGNAL_HTTP_TOKEN", "HOME"} {
		assert.Contains(t, d.says("settings"), want)
	}
	assert.NotContains(t, d.says("settings"), "hunter2")
	assert.Equal(t, []string{"stream", "people", "rate-limit", "state", "allowlist", "send-policy"}, d.with("skip"))
	assert.Contains(t, d.with("ok"), "daemon")
}

func TestDoctorNamesBadFiles(t *testing.T) {
	w := NewWorld(t)
	file := w.WriteFile("names.json", "{\n  \"a\": \"b\",\n}")

	d := diagnose(w, Settings{"SIGNAL_CONTACTS_FILE": file, "SIGNAL_ATTACH_DIR": file, "SIGNAL_STATE_DIR": file})

	assert.Equal(t, []string{"attachments", "contacts", "state"}, d.with("fail"))
	assert.Contains(t, d.says("contacts"), "line 3")
	assert.Contains(t, d.says("state"), "not a folder")
}

// snapshot maps the state folder's files to their content.
func snapshot(w *World) map[string]string {
	files := map[string]string{}
	for _, path := range w.FilesIn(w.StateDir) {
		files[filepath.Base(path)] = w.ReadFile(path)
	}
	return files
}

func TestDoctorReadsTheLogWithoutChangingIt(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		end   func(*Bridge)
		spoil func(*World)
		want  string
	}{
		"closed":  {(*Bridge).Stop, func(*World) {}, ""},
		"crashed": {(*Bridge).Kill, func(*World) {}, ""},
		"damaged": {(*Bridge).Stop, func(w *World) { w.CorruptTable("entries") }, "damaged"},
		"newer":   {(*Bridge).Stop, func(w *World) { w.EditLog("PRAGMA user_version = 999") }, "newer version"},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t)
			w.LeaveQueued(nil, signalsim.Text(SenderA, "hello"), tc.end)
			tc.spoil(w)
			before := snapshot(w)

			d := diagnose(w, nil, "--send")

			assert.Equal(t, tc.want == "", d.OK, d.says("state"))
			assert.Contains(t, d.says("state"), tc.want)
			assert.Contains(t, d.with("ok"), "send")
			assert.True(t, assert.ObjectsAreEqual(before, snapshot(w)), "the folder changed")
		})
	}
}

func TestDoctorRunsBesideABridge(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	first := b.Hear(signalsim.Text(SenderB, "before"))

	assert.Contains(t, diagnose(w, nil, "--send").with("ok"), "state")

	assert.Equal(t, []string{first.MessageID}, MessageIDs(b.OfferedSoFar()))
}

func TestDoctorSendsToNoteToSelfUnderAnyPolicy(t *testing.T) {
	t.Parallel()
	for name, tc := range map[string]struct {
		daemon  func(*signalsim.Options)
		account string
	}{
		"a daemon that doesn't tell its number": {func(*signalsim.Options) {}, ""},
		"the only account":                      {daemonWith(Account), ""},
		"one of two":                            {daemonWith(SenderB, Account), Account.Number},
	} {
		t.Run(name, func(t *testing.T) {
			w := NewWorld(t, tc.daemon)

			d := diagnose(w, Settings{"SIGNAL_ACCOUNT": tc.account, "SIGNAL_SEND_POLICY": "ask", "SIGNAL_OWNER": SenderA.Number}, "--send")

			sent := w.OnlySent(signalsim.KindMessage)
			assert.True(t, d.OK)
			assert.Equal(t, []string{Account.UUID, Account.UUID}, []string{sent.Account.UUID, sent.To.UUID})
			assert.False(t, sent.SyncOnly)
			assert.Contains(t, d.says("send"), ID(sent.Timestamp)+" to Note to Self of "+Account.Number)
			assert.NoDirExists(t, w.StateDir)
		})
	}
}

func TestDoctorSendFindsAWrongAccountWithoutWritingToIt(t *testing.T) {
	w := NewWorld(t)

	d := diagnose(w, Settings{"SIGNAL_ACCOUNT": SenderA.Number, "SIGNAL_SELF_UUID": SenderA.UUID}, "--send")

	assert.Equal(t, []string{"send", "send"}, d.with("fail"))
	assert.Contains(t, d.says("send"), Account.Number+", not "+SenderA.Number)
	assert.Equal(t, Account.UUID, w.OnlySent(signalsim.KindMessage).To.UUID)
}

func TestDoctorSendGoesByTheResult(t *testing.T) {
	w := NewWorld(t)
	w.Signal.FailRecipient(Account, signalsim.Failure{Type: signalsim.NetworkFailure})

	d := diagnose(w, nil, "--send")

	assert.Equal(t, []string{"send"}, d.with("fail"))
	assert.Contains(t, d.says("send"), "network connection")
	assert.Len(t, w.Signal.Calls("send"), 1)
	assert.Contains(t, w.Run(nil, "send", "note-to-self", "hello").Stderr, "not a recipient", "that address is the bridge's own")
}
