package doctor

import (
	"cmp"
	"context"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/signalcli"
)

const (
	testMessage = "signal-mcpl doctor: this account can send."
	callTimeout = 10 * time.Second
)

// checkSend uses a bridge with its log in memory, so it works whatever is wrong with the state folder.
func (c *checker) checkSend(ctx context.Context) []Finding {
	if !c.hasAccount() {
		return skip("there is no account to send from")
	}
	outcome := c.sendNote(ctx)
	if outcome.Status != outbound.Sent {
		return fail(outcome.Reason, "look at signal-cli's own output; if the phone no longer lists it under Linked devices, link it again")
	}
	sender := c.lookUp(ctx, outcome.Chat.Person())
	findings := pass("sent message " + outcome.MessageID + " to Note to Self of " + cmp.Or(sender.Number, string(sender.UUID), "the account"))
	if c.Account != "" && sender.Number != "" && sender.Number != c.Account {
		findings = append(findings, fail("the daemon's account is "+sender.Number+", not "+c.Account,
			"correct SIGNAL_ACCOUNT, or the daemon's -a")...)
	}
	if c.SelfUUID != "" && sender.UUID != "" && sender.UUID != c.SelfUUID {
		findings = append(findings, fail("the account's UUID is "+string(sender.UUID)+", not "+string(c.SelfUUID),
			"correct SIGNAL_SELF_UUID, or unset it")...)
	}
	return findings
}

func (c *checker) sendNote(ctx context.Context) outbound.Outcome {
	b, err := core.Open(core.Options{DaemonURL: c.DaemonURL, Self: channels.Person{Number: c.facts.Number}, OneShot: true})
	if err != nil {
		return outbound.Refusal(err)
	}
	defer b.Close()
	sender := b.Outbound.Sender(outbound.SenderOptions{Name: "doctor", Role: outbound.System})
	return sender.Do(ctx, outbound.NoteToSelf, outbound.Action{Verb: outbound.Send, Text: testMessage})
}

// lookUp adds a person's number, if the daemon tells it.
func (c *checker) lookUp(ctx context.Context, uuid channels.UUID) channels.Person {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if found, _ := signalcli.New(c.DaemonURL, c.facts.Number).Contacts(ctx, string(uuid)); len(found) == 1 {
		return found[0].Person
	}
	return channels.Person{UUID: uuid}
}
