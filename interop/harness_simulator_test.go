package interop

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/google/uuid"
	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/signalsim"
)

// simulated is the network that internal/dev/signalsim plays.
type simulated struct {
	t       *testing.T
	ctx     context.Context
	daemon  *signalsim.Daemon
	homeDir string
	people  map[string]signalsim.Person // by UUID
}

func startSimulator(ctx context.Context, t *testing.T) network {
	s := &simulated{t: t, ctx: ctx, homeDir: t.TempDir(), people: map[string]signalsim.Person{}}
	require.NoError(t, os.MkdirAll(attachDir(s.homeDir), 0o700))
	var err error
	s.daemon, err = signalsim.Start(signalsim.Options{
		MultiAccount: true, AttachDir: attachDir(s.homeDir),
		Accounts: []signalsim.Person{}, People: []signalsim.Person{}, Groups: []signalsim.Group{},
	})
	require.NoError(t, err)
	t.Cleanup(s.daemon.Close)
	return s
}

func (s *simulated) daemonURL() string { return s.daemon.URL() }
func (s *simulated) home() string      { return s.homeDir }

func (s *simulated) restartDaemon(meanwhile func()) {
	s.daemon.Stop()
	meanwhile()
	require.NoError(s.t, s.daemon.Restart())
}

func (s *simulated) addPhone(p person) person {
	p.UUID = uuid.NewString()
	s.set(signalsim.Person{UUID: p.UUID, Name: p.Name, Number: p.Number, NumberHidden: p.NumberHidden, Unresolved: true})
	return p
}

func (s *simulated) set(p signalsim.Person) {
	s.people[p.UUID] = p
	s.daemon.SetPerson(p)
}

func (s *simulated) addIfUnknown(p person) {
	met := s.people[p.UUID]
	met.Unresolved = false
	s.set(met)
}

func (s *simulated) addGroup(name string, members ...person) string {
	ids := uuids(members)
	s.daemon.SetGroup(signalsim.Group{ID: signalsim.GroupOne.ID, Name: name, Members: ids, Admins: ids[:1]})
	return signalsim.GroupOne.ID
}

func (s *simulated) saveContacts(owner person, book addressBook) {
	for _, p := range append(book.contacts, owner) {
		s.addIfUnknown(p)
	}
}

func (s *simulated) changeSafetyNumber(p person) { s.daemon.ChangeSafetyNumber(s.people[p.UUID]) }

func (s *simulated) scan(owner person, _ [][]bool) {
	require.NoError(s.t, s.daemon.CompleteLink(s.ctx, s.people[owner.UUID]))
}

func (s *simulated) unlink(owner person) { s.daemon.Unlink(s.people[owner.UUID]) }

func (s *simulated) requireCaptcha(recipient person, token string) {
	s.daemon.RequireCaptcha(signalsim.Captcha{
		Token: token, Solution: captchaSolution, RetryAfterSeconds: retryAfterSeconds,
		Recipients: []signalsim.Person{s.people[recipient.UUID]},
	})
}

func (s *simulated) limitRate(recipient person, limited bool) {
	var failure signalsim.Failure
	if limited {
		failure = signalsim.Failure{Type: signalsim.RateLimitFailure, RetryAfterSeconds: retryAfterSeconds, Times: signalsim.Always}
	}
	s.daemon.FailRecipient(s.people[recipient.UUID], failure)
}

func (s *simulated) send(account person, m message) {
	s.daemon.EmitTo(s.people[account.UUID], s.event(m))
}

func (s *simulated) event(m message) signalsim.Event {
	from := s.people[m.From]
	switch {
	case m.Typing != "":
		return signalsim.Typing{From: from, Group: m.Group, Timestamp: m.Timestamp, Stop: m.Typing == stopped}
	case m.Read != nil:
		return signalsim.Receipt{From: from, Timestamp: m.Timestamp, Type: signalsim.Read, Timestamps: m.Read}
	case m.Delivered != nil:
		return signalsim.Receipt{From: from, Timestamp: m.Timestamp, Type: signalsim.Delivered, Timestamps: m.Delivered}
	}
	event := signalsim.Message{
		From: from, Group: m.Group, Timestamp: m.Timestamp, Text: m.Text, Styles: m.Styles,
		ExpiresIn: m.Timer, TimerUpdate: m.SetsTimer, EditOf: m.EditOf, Delete: m.Deletes,
		Mentions: each(m.Mentions, func(at mention) signalsim.Mention {
			return signalsim.Mention{Person: s.people[at.UUID], Start: at.Start, Length: at.Length}
		}),
		Attachments: each(m.Files, func(f file) signalsim.Attachment {
			return signalsim.Attachment{Filename: f.Name, ContentType: f.Type, Data: f.Data}
		}),
	}
	if q := m.Quote; q != nil {
		event.Quote = &signalsim.Quote{Author: s.people[q.Author], Timestamp: q.Timestamp, Text: q.Text}
	}
	if r := m.Reaction; r != nil {
		event.Reaction = &signalsim.Reaction{Emoji: r.Emoji, Author: s.people[r.Author], Timestamp: r.Timestamp, Remove: r.Remove}
	}
	return event
}

func (s *simulated) inbox(p person) []message {
	missed := func(sent signalsim.Sent) bool { return !slices.Contains(sent.Reached, p.UUID) }
	return each(slices.DeleteFunc(s.daemon.Sent(), missed), shown)
}

// shown is what a phone makes of a send.
func shown(sent signalsim.Sent) message {
	m := message{From: sent.Account.UUID, Group: sent.Group}
	switch {
	case sent.Kind == signalsim.KindTyping && sent.Stop:
		m.Typing = stopped
		return m
	case sent.Kind == signalsim.KindTyping:
		m.Typing = started
		return m
	case sent.Kind == signalsim.KindReceipt:
		m.Read = sent.Timestamps
		return m
	case sent.Kind == signalsim.KindEdit:
		m.EditOf = sent.Target
	case sent.Kind == signalsim.KindDelete:
		m.Deletes = sent.Target
	case sent.Kind == signalsim.KindReaction:
		m.Reaction = &reaction{sent.Emoji, sent.TargetAuthor.UUID, sent.Target, sent.Remove}
	}
	m.Timestamp, m.Text, m.Styles, m.Timer, m.Silent = sent.Timestamp, sent.Text, sent.Styles, sent.ExpiresIn, sent.SyncOnly
	m.Mentions = each(sent.Mentions, func(at signalsim.Mention) mention { return mention{at.Person.UUID, at.Start, at.Length} })
	m.Files = each(sent.Files, func(a signalsim.Attachment) file { return file{a.Filename, a.ContentType, a.Data} })
	if q := sent.Quote; q != nil {
		m.Quote = &quote{q.Author.UUID, q.Timestamp, q.Text}
	}
	return m
}
