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

	. "signal-mcpl/internal/dev/bridgetest"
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

func TestProblemsShowAlikeEverywhere(t *testing.T) {
	t.Parallel()
	for code, tc := range map[string]struct {
		version string
		spoil   func(*World)
		deaf    bool
	}{
		"daemon_too_old":        {"0.14.4", func(*World) {}, true},
		"unlinked":              {"", func(w *World) { w.Signal.Unlink(Account) }, true},
		"safety_number_changed": {"", func(w *World) { w.Signal.ChangeSafetyNumber(SenderA) }, false},
		"undecryptable":         {"", func(w *World) { w.Signal.Emit(signalsim.Undecryptable(SenderA)) }, false},
		"captcha_required": {"", func(w *World) {
			w.Signal.RequireCaptcha(signalsim.Captcha{Token: "challenge", Solution: "x", RetryAfterSeconds: 86400})
			w.Run(nil, "send", SenderB.UUID, "hello")
		}, false},
		"rate_limited": {"", func(w *World) {
			w.Signal.FailRecipient(SenderB, signalsim.Failure{Type: signalsim.RateLimitFailure, RetryAfterSeconds: 3600})
			w.Run(nil, "send", SenderB.UUID, "hello")
		}, false},
	} {
		t.Run(code, func(t *testing.T) {
			w := NewWorld(t, daemonWith(Account), func(o *signalsim.Options) { o.Version = tc.version })
			env := Settings{"SIGNAL_OWNER": SenderA.Number}
			tc.spoil(w)
			s := w.Listen(env, &SyncBuffer{})
			var shown []problem
			w.Eventually("the problem, and a receiver", func() bool {
				status := w.Run(env, "status", "--json").Stdout
				shown = problemsIn(t, status)
				return len(shown) == 1 && strings.Contains(status, `"receivers":1`)
			})

			assert.Equal(t, code, shown[0].Code)
			assert.Equal(t, shown, diagnose(w, env).problems())
			assert.Equal(t, shown, problemsIn(t, s.Client("/mcp", FixedToken, "2025-11-25").MustCallTool("signal_status", "{}")))
			assert.Contains(t, w.Run(env, "status").Stdout, shown[0].Cause+"\n  Fix: "+shown[0].Fix)
			limited := s.Client("/mcp", w.NewToken("groups", "--channels", "signal:group:*"), "2025-11-25").MustCallTool("signal_status", "{}")
			assert.Contains(t, limited, code)
			assert.NotContains(t, limited, SenderA.Number)
			status, body := http.StatusOK, "ok\n"
			if tc.deaf {
				status, body = http.StatusServiceUnavailable, code+"\n"
			}
			reply := s.Get("/healthz", "")
			assert.Equal(t, status, reply.Status)
			assert.Equal(t, body, reply.Body)
		})
	}
}

func TestOtherProcessesSeeWhyAStreamIsDown(t *testing.T) {
	w := NewWorld(t)
	w.Signal.RefuseSubscriptions(http.StatusBadGateway)
	s := w.Listen(nil, &SyncBuffer{})

	w.Eventually("the cause", func() bool {
		return strings.Contains(mustRun(w, "status"), "stream is down: the daemon answered HTTP 502")
	})
	assert.Equal(t, []string{"stream"}, diagnose(w, nil).with("fail"))
	assert.Equal(t, "stream_down\n", s.Get("/healthz", "").Body)
}

func TestDoctorSaysWhetherTheDaemonReplays(t *testing.T) {
	t.Parallel()
	for replay, want := range map[bool]string{true: "has seen event ids", false: "has seen no event ids"} {
		t.Run(want, func(t *testing.T) {
			w := NewWorld(t, func(o *signalsim.Options) { o.Replay = replay })
			w.LeaveQueued(nil, signalsim.Text(SenderA, "hello"), (*Bridge).Stop)
			assert.Contains(t, diagnose(w, nil).says("stream"), want)
		})
	}
}

func TestDaemonThatStartedOfflineIsAskedForTheAccountByName(t *testing.T) {
	w := NewWorld(t, daemonWith(Account))
	w.LeaveQueued(nil, signalsim.Text(SenderA, "so the log knows the account"), (*Bridge).Stop)
	w.Signal.SetOffline(true)
	require.NoError(t, w.Signal.Restart())
	b := w.Launch(Setup{})
	require.NoError(t, b.Handshake(w.Ctx))
	b.AwaitLog("does not have the account")

	w.Signal.SetOffline(false)

	b.Await(w.Signal.Emit(signalsim.Text(SenderA, "hello")))
}

func trust(w *World, person, answer string) (output string, err error) {
	cmd := w.Command(nil, "trust", person)
	cmd.Stdin = strings.NewReader(answer)
	text, err := cmd.CombinedOutput()
	return string(text), err
}

func TestTrustTakesOnlyTheShownNumberAndOnlyOnYes(t *testing.T) {
	w := NewWorld(t)
	b := w.Start(Setup{})
	changed := w.Signal.ChangeSafetyNumber(SenderA)
	w.Signal.Emit(signalsim.Text(SenderA, "held back"))

	for _, answer := range []string{"", "\n", "no\n", "yes please\n"} {
		output, err := trust(w, SenderA.Number, answer)
		require.Error(t, err)
		assert.Contains(t, output, strings.TrimSpace(changed))
	}
	assert.Empty(t, w.Signal.Calls("trust"))

	output, err := trust(w, SenderA.UUID, " Yes\r\n")
	require.NoError(t, err, output)
	require.Len(t, w.Signal.Calls("trust"), 1)
	assert.Contains(t, string(w.Signal.Calls("trust")[0].Params), `"verifiedSafetyNumber":"`+changed+`"`)
	w.Signal.Emit(signalsim.Text(SenderB, "next")) // the daemon hands held messages over behind the next one
	w.Eventually("the held message", func() bool { return strings.Contains(w.Run(nil, "history", DM(SenderA)).Stdout, "held back") })
	b.Stop()

	output, err = trust(w, SenderA.Number, "")
	require.NoError(t, err)
	assert.Contains(t, output, "trusted already")
	output, err = trust(w, "+12025550199", "yes\n")
	require.Error(t, err)
	assert.Contains(t, output, "no safety number")
}

func TestDoctorReadsAVersionOneLogWithoutMigratingIt(t *testing.T) {
	w := NewWorld(t)
	restore(w, 1)
	w.EditLog("UPDATE accounts SET paused_until = (unixepoch() + 3600) * 1000")
	before := snapshot(w)

	d := diagnose(w, keptSettings)

	assert.Equal(t, []string{"rate-limit"}, d.with("fail"))
	assert.Contains(t, d.says("stream"), "no receiver has seen")
	assert.True(t, assert.ObjectsAreEqual(before, snapshot(w)), "the folder changed")
}

func TestFileWithAnOddNameIsReadFromTheDataHome(t *testing.T) {
	data := t.TempDir()
	folder := filepath.Join(data, "signal-cli", "attachments")
	require.NoError(t, os.MkdirAll(folder, 0o700))
	w := NewWorld(t, func(o *signalsim.Options) { o.AttachDir = folder })
	photo := WithFile(signalsim.Attachment{ContentType: "image/png", Filename: "notes v1.2 final", Data: PNGFile(t, 4, 3)})

	b := w.Start(Setup{Env: Settings{"SIGNAL_ATTACH_DIR": Unset, "XDG_DATA_HOME": data}})
	assert.Len(t, b.Hear(photo).Content.OfType("image"), 1)
	b.Stop()

	elsewhere := w.Start(Setup{Env: Settings{"SIGNAL_ATTACH_DIR": Unset}})
	assert.Contains(t, elsewhere.Hear(photo).Text(), "SIGNAL_ATTACH_DIR")
}
