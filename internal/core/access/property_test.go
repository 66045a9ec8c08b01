package access_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"signal-mcpl/channels"
	"signal-mcpl/contacts"
	"signal-mcpl/internal/core/access"
	"signal-mcpl/internal/core/store"
	. "signal-mcpl/internal/dev/bridgetest"
	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/short"
	"signal-mcpl/internal/dev/signalsim"
)

// An accessModel states the rules again, over the ids of chats, and shares no code with them.
type accessModel struct {
	users, owners, open, watched, active, whitelist []string
	allowlist, shared                               bool

	stored         map[string]contacts.Mode
	muted, guests  map[string]time.Time
	speakersByChat map[string][]string
}

func isGroup(chat string) bool { return strings.HasPrefix(chat, "signal:group:") }

func (h accessModel) mode(chat string) contacts.Mode {
	switch {
	case h.stored[chat] != "":
		return h.stored[chat]
	case slices.Contains(h.watched, chat):
		return "watch"
	case slices.Contains(h.active, chat):
		return "active"
	}
	return ""
}

func (h accessModel) excludes(chat string) bool {
	return len(h.whitelist) > 0 && !slices.Contains(h.whitelist, chat)
}

func (h accessModel) lists(person string) bool {
	mode := h.mode(person)
	return mode == "on" || mode == "active" || (mode == "" && slices.Contains(h.users, person))
}

func (h accessModel) isOn(person string) bool {
	return h.lists(person) || (h.mode(person) == "" && len(h.users) == 0)
}

func (h accessModel) isGuest(chat string) bool {
	return h.mode(chat) == "" && !h.isOn(chat) && time.Now().Before(h.guests[chat])
}

func (h accessModel) hears(chat, person string) bool {
	switch mode := h.mode(chat); {
	case h.excludes(chat) || mode == "off" || h.mode(person) == "off":
		return false
	case mode == "watch" || mode == "active" || (mode == "" && slices.Contains(h.open, chat)):
		return true
	}
	return h.isOn(person) || h.isGuest(chat)
}

func (h accessModel) wakes(chat string, wakeWord bool) bool {
	if h.mode(chat) == "watch" || time.Now().Before(h.muted[chat]) || time.Now().Before(h.muted["*"]) {
		return false
	}
	return h.mode(chat) == "active" || wakeWord || (!isGroup(chat) && !h.shared)
}

func (h accessModel) isClosed(chat string) bool {
	return h.mode(chat) == "off" || h.mode(chat) == "watch"
}

func (h accessModel) mayWrite(chat string) bool {
	switch {
	case h.isClosed(chat):
		return false
	case !h.allowlist:
		return true
	case !isGroup(chat):
		return slices.Contains(h.owners, chat) || slices.Contains(h.users, chat) || (h.lists(chat) && !h.excludes(chat))
	}
	return slices.Contains(slices.Concat(h.open, h.watched, h.active, h.whitelist), chat) || (h.mode(chat) != "" && !h.excludes(chat)) ||
		slices.ContainsFunc(h.speakersByChat[chat], h.lists)
}

// A modelRun is a bridge, and the household that it must agree with.
type modelRun struct {
	accessModel
	*Bridge
	random   *rand.Rand
	operator Operator
	steps    []string
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func startModelRun(t *testing.T, seed uint64) *modelRun {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	some := func(oneIn int, from ...string) []string {
		return slices.DeleteFunc(from, func(string) bool { return random.IntN(oneIn) != 0 })
	}
	groups := func(oneIn int) []string { return some(oneIn, Group(GroupOne), Group(GroupTwo)) }
	h := accessModel{
		users: some(2, DM(SenderA), DM(SenderB), DM(SenderC)), owners: some(2, DM(SenderA)),
		open: groups(4), watched: groups(4), active: groups(4), whitelist: groups(8),
		allowlist: random.IntN(2) == 0, shared: random.IntN(4) == 0,
		stored: map[string]contacts.Mode{}, muted: map[string]time.Time{}, guests: map[string]time.Time{},
		speakersByChat: map[string][]string{},
	}
	env := Settings{
		"SIGNAL_ACCOUNT": Account.Number, "SIGNAL_WAKE_WORDS": "robot", "SIGNAL_SHARED_ACCOUNT": fmt.Sprint(h.shared),
		"SIGNAL_SEND_POLICY": map[bool]string{false: "anyone", true: "allowlist"}[h.allowlist],
	}
	for name, list := range map[string][]string{
		"SIGNAL_DM_USERS": h.users, "SIGNAL_OWNER": h.owners, "SIGNAL_OPEN_GROUPS": h.open,
		"SIGNAL_WATCH_GROUPS": h.watched, "SIGNAL_ACTIVE_GROUPS": h.active, "SIGNAL_GROUP_WHITELIST": h.whitelist,
	} {
		env[name] = strings.Join(list, ",")
	}
	b := NewWorld(t).Start(Setup{Env: env})
	return &modelRun{accessModel: h, Bridge: b, random: random, operator: b.OpenOperator(env), steps: []string{fmt.Sprint(env)}}
}

func (tr *modelRun) note(step ...any) { tr.steps = append(tr.steps, fmt.Sprintln(step...)) }

func (tr *modelRun) anyChat() string {
	return pick(tr.random, DM(SenderA), DM(SenderB), DM(SenderC), Group(GroupOne), Group(GroupTwo))
}

func (tr *modelRun) setMode() {
	chat, mode := tr.anyChat(), pick[contacts.Mode](tr.random, "", "off", "watch", "on", "active")
	tr.note("set", chat, mode)
	tr.operator.SetMode(chat, mode)
	tr.stored[chat] = mode
	delete(tr.guests, chat)
}

// soon is never the time of a step, which is a whole number of seconds on.
func (tr *modelRun) soon() time.Time {
	return time.Now().Add(time.Duration(tr.random.IntN(8))*time.Second + 500*time.Millisecond)
}

func (tr *modelRun) muteOrUnmute() {
	chat, until := pick(tr.random, tr.anyChat(), "*"), pick(tr.random, tr.soon(), time.Time{})
	tr.note("mute", chat, until)
	tr.operator.Change(func(tx store.RecordTx) {
		if until.IsZero() {
			access.Unmute(tx, channels.ID(chat))
		} else {
			access.Mute(tx, channels.ID(chat), until)
		}
	})
	if tr.muted[chat] = until; chat == "*" && until.IsZero() {
		clear(tr.muted)
	}
}

// command has somebody, who may be no owner, send a command from their direct chat.
func (tr *modelRun) command() {
	modes := map[string]contacts.Mode{"/allow": "on", "/block": "off", "/watch": "watch", "/active": "active"}
	from, chat := pick(tr.random, SenderA, SenderA, SenderB), tr.anyChat()
	verb := pick(tr.random, "/allow", "/block", "/watch", "/active", "/mute", "/unmute")
	tr.note("command", from.Name, verb, chat)
	fromOwner := slices.Contains(tr.owners, DM(from))

	id := tr.Signal.Emit(signalsim.Text(from, verb+" "+chat))
	time.Sleep(time.Second)

	offered := slices.Contains(MessageIDs(tr.Offered()), ID(id))
	require.Equal(tr.T, !fromOwner && tr.hears(DM(from), DM(from)), offered, "heard, after %s", tr.steps)
	switch {
	case !fromOwner:
	case verb == "/mute":
		tr.muted[chat] = access.Forever()
	case verb == "/unmute":
		delete(tr.muted, chat)
	case verb == "/block" || !tr.excludes(chat):
		tr.stored[chat] = modes[verb]
		delete(tr.guests, chat)
	}
}

func (tr *modelRun) admitGuest() {
	chat, until := tr.anyChat(), tr.soon()
	tr.note("guest", chat, until)
	tr.operator.Change(func(tx store.RecordTx) { access.AdmitGuest(tx, channels.ID(chat), until) })
	if !isGroup(chat) {
		tr.guests[chat] = until
	}
}

func (tr *modelRun) receive() {
	from, wakeWord := pick(tr.random, SenderA, SenderB, SenderC), tr.random.IntN(3) == 0
	m, chat := signalsim.Text(from, map[bool]string{false: "hello", true: "hello robot"}[wakeWord]), DM(from)
	if tr.random.IntN(2) == 0 {
		group := pick(tr.random, GroupOne, GroupTwo)
		m.Group, chat = group.ID, Group(group)
	}
	tr.note("receive", from.Name, chat, m.Text)
	heard, wakes, guest := tr.hears(chat, DM(from)), tr.wakes(chat, wakeWord), tr.isGuest(chat)
	sent := len(tr.Signal.Sent())

	id := tr.Signal.Emit(m)
	time.Sleep(time.Second)

	offered := slices.DeleteFunc(tr.Offered(), func(d hostsim.Delivery) bool { return d.MessageID != ID(id) })
	require.Equal(tr.T, heard, len(offered) > 0, "heard, after %s", tr.steps)
	require.Equal(tr.T, heard && !tr.isClosed(chat) && !tr.shared, slices.Contains(tr.Receipted(), id), "receipt, after %s", tr.steps)
	if !heard || tr.isClosed(chat) {
		for _, s := range tr.Signal.Sent()[sent:] {
			require.True(tr.T, s.Kind == signalsim.KindTyping && (s.Group != m.Group || (s.Group == "" && s.To.UUID != from.UUID)),
				"%v went out, after %s", s, tr.steps)
		}
	}
	if heard {
		tr.speakersByChat[chat] = append(tr.speakersByChat[chat], DM(from))
		require.Equal(tr.T, wakes, wakesHost(offered[0]), "wakes, after %s", tr.steps)
		require.Equal(tr.T, guest, strings.HasPrefix(offered[0].Text(), "[guest] "), "guest, after %s", tr.steps)
	}
}

func (tr *modelRun) send() {
	chat := tr.anyChat()
	tr.note("send", chat)
	before := len(tr.SentTexts())
	if tr.mayWrite(chat) {
		tr.Call("signal_send", SendArgs{Recipient: chat, Message: "hello"})
		require.Len(tr.T, tr.SentTexts(), before+1, "after %s", tr.steps)
	} else {
		tr.CallFailing("signal_send", SendArgs{Recipient: chat, Message: "hello"})
		require.Len(tr.T, tr.SentTexts(), before, "after %s", tr.steps)
	}
}

func TestNobodyIsHeardOrWrittenToWhomNoRuleAdmits(t *testing.T) {
	short.Skip(t)
	t.Parallel()
	for seed := range uint64(16) {
		FakeClockRun(t, fmt.Sprint("seed ", seed), func(t *testing.T) {
			tr := startModelRun(t, seed)
			for range 50 {
				pick(tr.random, tr.setMode, tr.setMode, tr.command, tr.command, tr.muteOrUnmute, tr.admitGuest,
					tr.receive, tr.receive, tr.receive, tr.send, tr.send)()
			}
		})
	}
}
