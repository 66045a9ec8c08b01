package e2e

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

type problem struct{ Code, Cause, Fix string }

func problemsIn(t *testing.T, text string) []problem {
	t.Helper()
	var status struct{ Problems []problem }
	require.NoError(t, json.Unmarshal([]byte(text), &status), text)
	return status.Problems
}

func (d diagnosis) problems() (problems []problem) {
	for _, f := range d.Findings {
		if f.Code != "" {
			problems = append(problems, problem{f.Code, f.Message, f.Fix})
		}
	}
	return problems
}

func TestTroubleShowsAlikeEverywhere(t *testing.T) {
	for code, tc := range map[string]struct {
		version string
		spoil   func(*world)
		deaf    bool
	}{
		"daemon_too_old":        {"0.14.4", func(*world) {}, true},
		"unlinked":              {"", func(w *world) { w.signal.Unlink(account) }, true},
		"safety_number_changed": {"", func(w *world) { w.signal.ChangeSafetyNumber(senderA) }, false},
		"undecryptable":         {"", func(w *world) { w.signal.Emit(signalsim.Undecryptable(senderA)) }, false},
		"captcha_required": {"", func(w *world) {
			w.signal.RequireCaptcha(signalsim.Captcha{Token: "challenge", Solution: "x", RetryAfterSeconds: 86400})
			w.run(nil, "send", senderB.UUID, "hello")
		}, false},
		"rate_limited": {"", func(w *world) {
			w.signal.FailRecipient(senderB, signalsim.Failure{Type: signalsim.RateLimitFailure, RetryAfterSeconds: 3600})
			w.run(nil, "send", senderB.UUID, "hello")
		}, false},
	} {
		t.Run(code, func(t *testing.T) {
			w := newWorld(t, daemonWith(account), func(o *signalsim.Options) { o.Version = tc.version })
			env := settings{"SIGNAL_OWNER": senderA.Number}
			tc.spoil(w)
			s := w.listen(env, &syncBuffer{})
			var shown []problem
			w.eventually("the problem, and a receiver", func() bool {
				status := w.run(env, "status", "--json").stdout
				shown = problemsIn(t, status)
				return len(shown) == 1 && strings.Contains(status, `"receivers":1`)
			})

			assert.Equal(t, code, shown[0].Code)
			assert.Equal(t, shown, w.diagnose(env).problems())
			assert.Equal(t, shown, problemsIn(t, s.client("/mcp", fixedToken, "2025-11-25").use("signal_status", "{}")))
			assert.Contains(t, w.run(env, "status").stdout, shown[0].Cause+"\n  Fix: "+shown[0].Fix)
			limited := s.client("/mcp", w.newToken("groups", "--channels", "signal:group:*"), "2025-11-25").use("signal_status", "{}")
			assert.Contains(t, limited, code)
			assert.NotContains(t, limited, senderA.Number)
			status, body := http.StatusOK, "ok\n"
			if tc.deaf {
				status, body = http.StatusServiceUnavailable, code+"\n"
			}
			reply := s.get("/healthz", "")
			assert.Equal(t, status, reply.status)
			assert.Equal(t, body, reply.body)
		})
	}
}

func TestOtherProcessesSeeWhyAStreamIsDown(t *testing.T) {
	w := newWorld(t)
	w.signal.RefuseSubscriptions(http.StatusBadGateway)
	s := w.listen(nil, &syncBuffer{})

	w.eventually("the cause", func() bool {
		return strings.Contains(w.operate("status"), "stream is down: the daemon answered HTTP 502")
	})
	assert.Equal(t, []string{"stream"}, w.diagnose(nil).with("fail"))
	assert.Equal(t, "stream_down\n", s.get("/healthz", "").body)
}

func TestDoctorSaysWhetherTheDaemonReplays(t *testing.T) {
	for replay, want := range map[bool]string{true: "has seen event ids", false: "has seen no event ids"} {
		t.Run(want, func(t *testing.T) {
			w := newWorld(t, func(o *signalsim.Options) { o.Replay = replay })
			w.leaveQueued(nil, signalsim.Text(senderA, "hello"), (*bridge).stop)
			assert.Contains(t, w.diagnose(nil).says("stream"), want)
		})
	}
}

func TestDaemonThatStartedOfflineIsAskedForTheAccountByName(t *testing.T) {
	w := newWorld(t, daemonWith(account))
	w.leaveQueued(nil, signalsim.Text(senderA, "so the log knows the account"), (*bridge).stop)
	w.signal.SetOffline(true)
	require.NoError(t, w.signal.Restart())
	b := w.launch(setup{})
	require.NoError(t, b.Handshake(w.ctx))
	b.awaitLog("does not have the account")

	w.signal.SetOffline(false)

	b.await(w.signal.Emit(signalsim.Text(senderA, "hello")))
}

func (w *world) trust(person, answer string) (output string, err error) {
	cmd := w.command(nil, "trust", person)
	cmd.Stdin = strings.NewReader(answer)
	text, err := cmd.CombinedOutput()
	return string(text), err
}

func TestTrustTakesOnlyTheShownNumberAndOnlyOnYes(t *testing.T) {
	w := newWorld(t)
	b := w.start(setup{})
	changed := w.signal.ChangeSafetyNumber(senderA)
	w.signal.Emit(signalsim.Text(senderA, "held back"))

	for _, answer := range []string{"", "\n", "no\n", "yes please\n"} {
		output, err := w.trust(senderA.Number, answer)
		require.Error(t, err)
		assert.Contains(t, output, strings.TrimSpace(changed))
	}
	assert.Empty(t, w.signal.Calls("trust"))

	output, err := w.trust(senderA.UUID, " Yes\r\n")
	require.NoError(t, err, output)
	require.Len(t, w.signal.Calls("trust"), 1)
	assert.Contains(t, string(w.signal.Calls("trust")[0].Params), `"verifiedSafetyNumber":"`+changed+`"`)
	w.eventually("the held message", func() bool { return strings.Contains(w.operate("history", dm(senderA)), "held back") })
	b.stop()

	output, err = w.trust(senderA.Number, "")
	require.NoError(t, err)
	assert.Contains(t, output, "trusted already")
	output, err = w.trust("+12025550199", "yes\n")
	require.Error(t, err)
	assert.Contains(t, output, "no safety number")
}

func TestDoctorReadsAVersionOneLogWithoutMigratingIt(t *testing.T) {
	w := newWorld(t)
	w.restore(1)
	w.editLog("UPDATE accounts SET paused_until = (unixepoch() + 3600) * 1000")
	before := w.snapshot()

	d := w.diagnose(keptSettings)

	assert.Equal(t, []string{"rate-limit"}, d.with("fail"))
	assert.Contains(t, d.says("stream"), "no receiver has seen")
	assert.True(t, assert.ObjectsAreEqual(before, w.snapshot()), "the folder changed")
}

func TestFileWithAnOddNameIsReadFromTheDataHome(t *testing.T) {
	data := t.TempDir()
	folder := filepath.Join(data, "signal-cli", "attachments")
	require.NoError(t, os.MkdirAll(folder, 0o700))
	w := newWorld(t, func(o *signalsim.Options) { o.AttachDir = folder })
	photo := withFile(signalsim.Attachment{ContentType: "image/png", Filename: "notes v1.2 final", Data: pngFile(t, 4, 3)})

	b := w.start(setup{env: settings{"SIGNAL_ATTACH_DIR": unset, "XDG_DATA_HOME": data}})
	assert.Len(t, b.hear(photo).Content.OfType("image"), 1)
	b.stop()

	elsewhere := w.start(setup{env: settings{"SIGNAL_ATTACH_DIR": unset}})
	assert.Contains(t, elsewhere.hear(photo).Text(), "SIGNAL_ATTACH_DIR")
}
