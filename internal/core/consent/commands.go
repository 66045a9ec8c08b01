package consent

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/inbound"
	"signal-mcpl/internal/core/outbound"
	"signal-mcpl/internal/core/store"
)

const (
	maxReasonChars = 500
	// A "revoke" with more words than this is a sentence for the agent, unless they name a standing approval.
	maxRevokeWords = 2
)

// A command is what an owner tells the bridge itself.
type command struct {
	verb string
	// A decision names its card by the code, or points to its message.
	code    string
	target  channels.Timestamp
	subject string // the reason for a rejection, or the chat to revoke
	// typed is set if it is a command whatever cards and approvals there are.
	typed bool
}

var decisions = []string{"approve", "reject", "always"}

// answers count as decisions only with a card's code or as its quote. Alone, they are for the agent.
var answers = map[string]string{"yes": "approve", "no": "reject"}

// readCommand reads a message in the author's own direct chat.
func readCommand(a inbound.Arrival) (command, bool) {
	if a.Channel.Person() != a.Author {
		return command{}, false
	}
	switch {
	case a.Kind == channels.KindReaction && !a.Removed && strings.HasPrefix(a.Emoji, "👍"): // in any skin tone
		return command{verb: "approve", target: a.Target.Timestamp}, true
	case a.Kind == channels.KindReaction && !a.Removed && strings.HasPrefix(a.Emoji, "👎"):
		return command{verb: "reject", target: a.Target.Timestamp}, true
	case a.Kind != channels.KindMessage:
		return command{}, false
	}
	if cmd, ok := parseCommand(a.Body.Plain); ok || a.Quote == nil {
		return cmd, ok
	}
	verb, rest := firstWord(a.Body.Plain)
	verb = cmp.Or(answers[verb], verb)
	isDecision := slices.Contains(decisions, verb) && (rest == "" || verb == "reject")
	return command{verb: verb, target: a.Quote.Timestamp, subject: rest}, isDecision
}

func parseCommand(text string) (command, bool) {
	verb, rest := firstWord(text)
	cmd := command{verb: verb, subject: rest, typed: true}
	switch verb {
	case "pending", "approvals":
		return cmd, rest == ""
	case "revoke":
		cmd.typed = len(strings.Fields(rest)) <= maxRevokeWords
		return cmd, true
	}
	code, reason := firstWord(rest)
	cmd.code, cmd.subject = strings.ToUpper(code), reason
	if decision, found := answers[verb]; found {
		cmd.verb, cmd.typed = decision, exactCodePattern().MatchString(code) // "no x264" is a sentence
	}
	return cmd, slices.Contains(decisions, cmd.verb) && codePattern().MatchString(code)
}

// codePattern allows for a typo, but takes no word, time or version for a code.
var codePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^[a-z][0-9][a-z0-9]{2,4}$`) })

var exactCodePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z][0-9]){2}[a-z]$`) })

// firstWord returns it in lower case, without the punctuation that people and phones add.
func firstWord(text string) (word, rest string) {
	words := strings.Fields(text)
	if len(words) == 0 {
		return "", ""
	}
	return strings.ToLower(strings.TrimFunc(words[0], isPadding)), strings.Join(words[1:], " ")
}

// handleCommand takes an owner's command. It passes on only what turns out not to be about a card.
func handleCommand(tx store.RecordTx, a inbound.Arrival) response {
	cmd, isCommand := readCommand(a)
	if !isCommand || ((cmd.code == "" || !cmd.typed) && quotesQuestion(tx, a)) {
		return response{}
	}
	var shown []cardRecord
	for _, r := range cards.All(tx) {
		switch _, ok := r.Value.shownTo(a); {
		case ok:
			shown = append(shown, r)
		case r.Value.Access != nil && !r.Value.isStrangers() && r.Value.Access.Owner != a.Channel: // it is for another owner
		case r.Value.Sending.inProgress(tx):
			return response{handling: inbound.Deferred}
		case r.Key == cmd.code && r.Value.Sending != pendingSend{}: // its process died, and the code shows that it arrived
			shown = append(shown, r)
		}
	}
	i := slices.IndexFunc(shown, func(r cardRecord) bool {
		message, _ := r.Value.shownTo(a)
		return r.Key == cmd.code || (cmd.target != 0 && message == cmd.target)
	})
	revokes := cmd.verb == "revoke" && len(standingApprovalsNamed(tx, cmd.subject)) > 0
	mistyped := cmd.code != "" && cmd.subject == "" && slices.ContainsFunc(shown, func(r cardRecord) bool { return r.Value.isOpen(tx) })
	if i < 0 && !cmd.typed && !revokes && !mistyped {
		return response{}
	}
	taken := response{handling: inbound.Taken}
	switch {
	case !tx.StoreMarker(a.Message):
	case cmd.target != 0 && tx.MayBeEcho(a.Message):
		taken.text = howToDecide
	case cmd.verb == "pending":
		taken.text = listPending(tx, shown)
	case cmd.verb == "approvals":
		taken.text = listStandingApprovals(tx)
	case cmd.verb == "revoke":
		taken.text = revoke(tx, cmd.subject)
	case i < 0:
		taken.text = `No open card has that code; it may have expired. "pending" lists the open ones.`
	default:
		taken.text = decide(tx, shown[i], cmd, a.Channel)
	}
	return taken
}

// shownTo returns the card's id in the chat of a message's author. The card may
// have gone to their number before their UUID was known.
func (c card) shownTo(a inbound.Arrival) (message channels.Timestamp, shown bool) {
	if message, shown = c.Shown[a.Channel]; !shown && a.AuthorNumber != "" {
		message, shown = c.Shown[channels.ID(a.AuthorNumber)]
	}
	return message, shown
}

// decide returns the reply to the owner. That to an approval comes once it has been carried out.
func decide(tx store.RecordTx, r cardRecord, cmd command, in channels.ID) string {
	c := &r.Value
	switch {
	case c.DecidedIn != "":
		return r.Key + " has been decided already."
	case !c.isOpen(tx):
		return r.Key + " has expired, and nothing was done."
	case cmd.verb != "reject" && cmd.subject != "":
		return fmt.Sprintf(`Nothing was decided. A card is approved as it stands: reply only "%s %s".`, cmd.verb, r.Key)
	}
	c.DecidedIn, c.Allowed, r.Due = in, cmd.verb != "reject", tx.Now()
	if c.Access != nil {
		return decideAccess(tx, r)
	}
	c.State = cardApproved
	reply := ""
	switch {
	case !c.Allowed:
		c.State, c.Outcome, reply = cardRefused, outbound.Refusal(rejection(cmd.subject)), r.Key+" is rejected."
	case c.WaitingProcess != "":
		reply = r.Key + " is approved, this once."
	case cmd.verb == "always" && c.To.Address != "":
		standingApprovals.Put(tx, store.Record[string]{Key: string(c.To.Address), Channel: c.To.Address, Value: c.To.Label})
		reply = fmt.Sprintf(`From now on, %s needs no approval. To undo that, reply "revoke %s".`, c.To.Label, c.To.Address)
	}
	if c.WaitingProcess != "" {
		closeCard(tx, r, c.Outcome)
	} else {
		cards.Put(tx, r)
	}
	return reply
}

func rejection(reason string) error {
	if reason == "" {
		return errors.New("the owner rejected it; do not ask again unless they tell you to")
	}
	return fmt.Errorf("the owner rejected it, saying %q", channels.OneLine(reason, maxReasonChars))
}

func listPending(tx store.RecordTx, shown []cardRecord) string {
	var lines []string
	for _, r := range shown {
		if r.Value.isOpen(tx) {
			lines = append(lines, fmt.Sprintf("%s: %s; expires in %s", r.Key, r.Value.Summary, formatDuration(r.Value.Expires.Sub(tx.Now()))))
		}
	}
	return cmp.Or(strings.Join(lines, "\n"), "Nothing is waiting for your approval.")
}
