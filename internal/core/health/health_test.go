package health_test

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/health"
	"signal-mcpl/internal/core/signalcli"
	"signal-mcpl/internal/core/store"
	"signal-mcpl/internal/dev/signalsim"
)

var account, senderA, senderB = signalsim.Account, signalsim.SenderA, signalsim.SenderB

func byNumber(p signalsim.Person) channels.Person { return channels.Person{Number: p.Number} }
func byUUID(p signalsim.Person) channels.Person   { return channels.Person{UUID: channels.UUID(p.UUID)} }

// A fixture is a healthy bridge that hears Sender A, its owner, and Sender B.
type fixture struct {
	*signalsim.Daemon
	health.Settings
	health.Local
}

func start(t *testing.T, options signalsim.Options) *fixture {
	t.Helper()
	options.MultiAccount = true
	daemon, err := signalsim.Start(options)
	require.NoError(t, err)
	t.Cleanup(daemon.Close)
	f := &fixture{Daemon: daemon, Local: health.Local{Stream: &signalcli.StreamState{Live: true}}}
	f.DaemonURL = daemon.URL()
	f.Policy.Users, f.Policy.Owners = []channels.Person{byNumber(senderA), byUUID(senderB)}, []channels.Person{byNumber(senderA)}
	return f
}

func (f *fixture) facts() health.Facts {
	return health.Gather(context.Background(), f.Settings, f.Local)
}

func (f *fixture) count(kind store.CountKind, reason string, age time.Duration) {
	f.Log.Counts = append(f.Log.Counts, store.Count{Kind: kind, Reason: reason, Count: 1, Last: time.Now().Add(-age)})
}

func (f *fixture) fail(method string, code int, message string) {
	f.Inject(signalsim.Fault{Method: method, Code: code, Message: message})
}

func asJSON(t *testing.T, problems []health.Problem) string {
	t.Helper()
	text, err := json.Marshal(problems)
	require.NoError(t, err)
	return string(text)
}

func TestEachProblemHasItsCodeEffectAndAdvice(t *testing.T) {
	var (
		warning, blocksReceiving, blocksSending = health.Problem{}, health.Problem{BlocksReceiving: true}, health.Problem{BlocksSending: true}
		both                                    = health.Problem{BlocksReceiving: true, BlocksSending: true}
		partlyMute                              = health.Problem{BlocksSending: true, Partial: true}
		partlyBoth                              = health.Problem{BlocksReceiving: true, BlocksSending: true, Partial: true}
	)
	for name, tc := range map[string]struct {
		options signalsim.Options
		spoil   func(*fixture)
		code    health.Code
		effect  health.Problem
		says    string
	}{
		"stopped": {spoil: func(f *fixture) { f.Stop(); f.Stream.Live = false }, code: health.DaemonUnreachable, effect: both, says: "signal-cli daemon"},
		"calls are refused beside a live stream": {
			spoil: func(f *fixture) { f.Inject(signalsim.Fault{Status: http.StatusUnauthorized}) },
			code:  health.DaemonRefuses, effect: blocksSending, says: "credentials",
		},
		"too old":       {options: signalsim.Options{Version: "0.14.4.1"}, code: health.DaemonTooOld, effect: blocksReceiving, says: "0.14.5"},
		"offline":       {spoil: func(f *fixture) { f.SetOffline(true) }, code: health.DaemonOffline, effect: both, says: "network"},
		"no account":    {options: signalsim.Options{Accounts: []signalsim.Person{}}, code: health.NoAccount, effect: both, says: "signal-mcpl link"},
		"wrong account": {spoil: func(f *fixture) { f.Account = senderB.Number }, code: health.WrongAccount, effect: both, says: account.Number},
		"dropped": {
			spoil: func(f *fixture) {
				f.Log.Account = channels.Person{Number: account.Number, UUID: channels.UUID(account.UUID)}
				f.RemoveAccount(account)
			},
			code: health.AccountDropped, effect: both, says: "link it again",
		},
		"unlinked": {spoil: func(f *fixture) { f.Unlink(account) }, code: health.Unlinked, effect: both, says: "link it again"},
		"the server answers with an error": {
			spoil: func(f *fixture) { f.fail("listDevices", -3, "Failed to get linked devices: [429] Rate limit exceeded") },
			code:  health.CheckFailed, effect: warning, says: "429",
		},
		"no safety numbers": {spoil: func(f *fixture) { f.fail("listIdentities", -32603, "x") }, code: health.CheckFailed, effect: warning, says: "safety"},
		"own stream":        {spoil: func(f *fixture) { f.Stream = &signalcli.StreamState{Problem: "HTTP 502"} }, code: health.StreamDown, effect: blocksReceiving, says: "502"},
		"another process's stream": {
			spoil: func(f *fixture) { f.Stream, f.Log.StreamErrors = nil, []string{"HTTP 502"} }, code: health.StreamDown, effect: blocksReceiving, says: "502",
		},
		"undecryptable": {
			spoil: func(f *fixture) { f.count(store.Exception, "ProtocolInvalidMessageException", 0) },
			code:  health.Undecryptable, effect: warning, says: "session",
		},
		"a current daemon's bug": {
			spoil: func(f *fixture) { f.count(store.Exception, "NullPointerException", 0) }, code: health.Undecryptable, effect: warning, says: "own output",
		},
		"a gap": {spoil: func(f *fixture) { f.count(store.Missed, "gap", 0) }, code: health.MessagesMissed, effect: warning, says: "serve"},
		"the owner's safety number": {
			spoil: func(f *fixture) { f.ChangeSafetyNumber(senderA) }, code: health.SafetyNumberChanged, effect: partlyBoth, says: "trust " + senderA.Number,
		},
		"the only user's safety number": {
			spoil: func(f *fixture) { f.Policy.Users = f.Policy.Users[1:]; f.ChangeSafetyNumber(senderB) },
			code:  health.SafetyNumberChanged, effect: both, says: "trust " + senderB.UUID,
		},
		"a stranger's safety number": {
			spoil: func(f *fixture) {
				f.Policy.Users = nil
				f.ChangeSafetyNumber(senderB)
				f.count(store.Exception, "UntrustedIdentityException", 0)
			},
			code: health.SafetyNumberChanged, effect: warning, says: "signal-mcpl trust",
		},
		"a number without a UUID": {
			spoil: func(f *fixture) { f.Policy.Owners[0].Number = "+12025550199" }, code: health.NumberUnresolved, effect: warning, says: "+12025550199",
		},
		"captcha": {spoil: func(f *fixture) { f.Log.RateLimit.CaptchaToken = "secret" }, code: health.CaptchaRequired, effect: partlyMute, says: "signal-mcpl captcha"},
		"pause": {
			spoil: func(f *fixture) { f.Log.RateLimit.PausedUntil = time.Now().Add(time.Hour) }, code: health.RateLimited, effect: blocksSending, says: "signal-mcpl retry",
		},
		"disk": {spoil: func(f *fixture) { f.DiskErr = errors.New("disk is full") }, code: health.DiskFailing, effect: partlyMute, says: "disk is full"},
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, tc.options)
			if tc.spoil != nil {
				tc.spoil(f)
			}

			problems := f.facts().Problems(health.Operator())

			require.Len(t, problems, 1)
			want := tc.effect
			want.Code, want.Cause, want.Fix = tc.code, problems[0].Cause, problems[0].Fix
			assert.Equal(t, want, problems[0])
			assert.Contains(t, want.Cause+want.Fix, tc.says)
			assert.NotContains(t, want.Cause+want.Fix, "secret")
			assert.Equal(t, tc.code == health.DaemonTooOld, containsVersionAdvice(want))
			_, isBlocked := health.FirstReceiveBlocker(problems)
			assert.Equal(t, tc.effect == blocksReceiving || tc.effect == both, isBlocked)
			assert.Zero(t, f.Lookups()+f.ProfileFetches())
		})
	}
}

func containsVersionAdvice(p health.Problem) bool { return strings.Contains(p.Fix, health.MinVersion) }

func TestOldDaemonsNullPointerIsBlamedOnItsVersion(t *testing.T) {
	f := start(t, signalsim.Options{Version: "0.14.4.1"})
	f.count(store.Exception, "NullPointerException", 0)

	problems := f.facts().Problems(health.Operator())

	require.Len(t, problems, 2)
	assert.Equal(t, health.Undecryptable, problems[1].Code)
	assert.Contains(t, problems[1].Cause, "too old")
	assert.Contains(t, problems[1].Fix, "0.14.5")
}

func TestWhatLosesNothingOrIsLongPastIsNoProblem(t *testing.T) {
	f := start(t, signalsim.Options{})
	f.Stream = nil
	f.count(store.Exception, "ProtocolDuplicateMessageException", 0)
	f.count(store.Exception, "UntrustedIdentityException", 0)
	f.count(store.Exception, "ProtocolInvalidMessageException", 25*time.Hour)

	assert.JSONEq(t, "[]", asJSON(t, f.facts().Problems(health.Operator())))
}

func TestSingleAccountDaemonOfAnotherNumberIsAWarning(t *testing.T) {
	facts := health.Facts{Version: health.MinVersion}
	facts.Account, facts.Log.Account.Number = senderA.Number, account.Number

	problems := facts.Problems(health.Operator())

	require.Len(t, problems, 1)
	assert.Equal(t, health.WrongAccount, problems[0].Code)
	assert.True(t, problems[0].Warning())
}

func TestAgentLearnsOfNobodyOutsideItsScope(t *testing.T) {
	const unmet = "+12025550199"
	f := start(t, signalsim.Options{})
	f.Policy.Users = append(f.Policy.Users, channels.Person{Number: unmet})
	f.ChangeSafetyNumber(senderA)
	f.ChangeSafetyNumber(senderB)
	facts := f.facts()
	trial := facts
	trial.Policy.OnlyGroups = []channels.ID{"signal:group:x"}

	for want, problems := range map[[3]bool][]health.Problem{
		{true, true, true}:    facts.Problems(health.Agent(access.Scope{})),
		{true, true, false}:   facts.Problems(health.Agent(access.Scope{Chats: channels.Patterns{"signal:dm:*"}})),
		{false, true, false}:  facts.Problems(health.Agent(access.Scope{Chats: channels.Patterns{channels.Pattern("signal:dm:" + senderB.UUID)}})),
		{false, false, false}: slices.Concat(facts.Problems(health.Agent(access.Scope{Chats: channels.Patterns{"signal:group:*"}})), trial.Problems(health.Agent(access.Scope{}))),
	} {
		text := asJSON(t, problems)
		names := func(p signalsim.Person) bool {
			return strings.Contains(text, p.UUID) || strings.Contains(text, p.Number)
		}
		assert.Equal(t, want, [3]bool{names(senderA), names(senderB), strings.Contains(text, unmet)}, text)
		assert.Contains(t, text, health.SafetyNumberChanged)
	}

	f.Account = unmet
	assert.NotContains(t, asJSON(t, f.facts().Problems(health.Agent(access.Scope{}))), account.Number, "the daemon's other accounts")
}

func TestCachedCallersShareOneRoundOfQuestionsUntilTheStreamChanges(t *testing.T) {
	f := start(t, signalsim.Options{})
	monitor := health.NewMonitor(f.Settings, func() *signalcli.StreamState { return new(*f.Stream) }, func() health.Local { return f.Local })
	gone, leave := context.WithCancel(t.Context())
	leave()

	var callers sync.WaitGroup
	for range 200 {
		callers.Go(func() { assert.Empty(t, monitor.Cached(gone).Problems(health.Viewer{})) })
	}
	callers.Wait()
	assert.Len(t, f.Calls("version"), 1)

	f.Stream.Live = false
	code, _ := health.FirstReceiveBlocker(monitor.Cached(gone).Problems(health.Viewer{}))
	assert.Equal(t, health.StreamDown, code)
	assert.Len(t, f.Calls("listDevices"), 1)
}
