package tools

import (
	"context"
	"errors"
	"fmt"
	"time"

	"signal-mcpl/channels"
	"signal-mcpl/internal/core/consent"
)

const (
	maxReminderGap = 24 * time.Hour
	maxAnswerChars = 4000
	// maxNamedVoters keeps the tally of the largest group within a result.
	maxNamedVoters = 5
)

func (s *Set) askingTools() []tool {
	return []tool{define(spec{
		name: "signal_ask", title: "Ask a question", effect: plans, blocks: true,
		description: "Ask a question on Signal and wait for the answer. With options, they choose one; " +
			"in a group that is a poll, until all have voted. A timeout is not a yes: the same call again " +
			"waits on, and sends nothing new. A later answer arrives as a message." + untrusted,
	}, s.ask)}
}

type askArgs struct {
	Recipient   string   `json:"recipient,omitempty" jsonschema:"As in signal_send. Default: the owner."`
	Question    string   `json:"question" jsonschema:"Markdown. A poll's has up to 200 characters."`
	Options     []string `json:"options,omitempty" jsonschema:"2 to 10, of up to 100 characters. Without them, any reply or reaction answers."`
	Timeout     timeout  `json:"timeoutSeconds,omitzero" jsonschema:"Default 50. The question stays open for 24 hours."`
	RemindEvery float64  `json:"remindEverySeconds,omitempty" jsonschema:"Remind this often, 10 times at most"`
}

type askResult struct {
	Status    string      `json:"status"`
	ChannelID channels.ID `json:"channelId"`
	Question  string      `json:"questionId,omitempty"`

	Answer    string           `json:"answer,omitempty"`
	By        *channels.Person `json:"by,omitempty"`
	MessageID string           `json:"messageId,omitempty"`
	Files     int              `json:"attachments,omitempty"`
	Tally     []optionCount    `json:"tally,omitempty"`
	Note      string           `json:"note,omitempty"`
}

type optionCount struct {
	Option string   `json:"option"`
	Votes  int      `json:"votes"`
	Voters []string `json:"voters,omitempty"`
}

func (s *Set) ask(ctx context.Context, call *request, args askArgs) (*askResult, error) {
	if args.RemindEvery != 0 && (args.RemindEvery < 1 || args.RemindEvery > maxReminderGap.Seconds()) {
		return nil, errors.New("remindEverySeconds must be from 1 to 86400")
	}
	defer reportProgress(ctx, call, args.Timeout.duration(), "an answer")()
	answer, err := s.Consent.Ask(ctx, s.agent.Sender, consent.Question{
		Recipient: args.Recipient, Text: args.Question, Options: args.Options,
		Timeout: args.Timeout.duration(), RemindEvery: time.Duration(args.RemindEvery * float64(time.Second)),
	})
	if err != nil {
		return nil, err
	}
	const again = "Call again with the same question and options to go on waiting; that sends nothing new."
	r := askResult{Status: "answered", ChannelID: answer.Chat}
	if answer.Message != 0 {
		r.Question = answer.Message.String()
	}
	votes := 0
	if answer.Poll {
		r.Tally, votes = tally(args.Options, answer.Replies)
	}
	switch {
	case answer.Unapproved:
		r.Status, r.Note = "pending", "No decision was made: the question itself waits for the owner's approval. "+again
	case !answer.Answered && answer.Poll:
		r.Status, r.Note = "timeout", fmt.Sprintf("No decision was made: %d of %d have voted, and the poll is still open. %s",
			votes, answer.Audience, again)
	case !answer.Answered:
		r.Status, r.Note = "timeout", "No decision was made: nobody has answered, and that is not a yes. "+again
	case !answer.Poll:
		r.setReply(answer.Replies[0])
	}
	return &r, nil
}

func (r *askResult) setReply(reply consent.Reply) {
	r.Answer, r.MessageID, r.Files = reply.Text, reply.Message.String(), reply.Files
	r.By = &channels.Person{UUID: reply.From, Name: reply.Name}
	if text := []rune(reply.Text); len(text) > maxAnswerChars {
		r.Answer, r.Note = string(text[:maxAnswerChars]), "The answer is cut; signal_read_messages has all of it under this messageId."
	}
}

func tally(options []string, replies []consent.Reply) (counts []optionCount, votes int) {
	for _, option := range options {
		count := optionCount{Option: option}
		for _, reply := range replies {
			if reply.Text != option {
				continue
			}
			if count.Votes++; count.Votes <= maxNamedVoters {
				count.Voters = append(count.Voters, reply.Name)
			}
		}
		counts, votes = append(counts, count), votes+count.Votes
	}
	return counts, votes
}
