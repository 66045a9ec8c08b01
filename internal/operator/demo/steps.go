package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

var (
	senderA = signalsim.SenderA
	senderB = signalsim.SenderB
	choir   = signalsim.Group{
		ID: signalsim.GroupOne.ID, Name: "Choir",
		Members: []string{signalsim.Account.UUID, senderA.UUID, senderB.UUID},
	}
)

var steps = []struct {
	title string
	run   func(*runner, context.Context) error
}{
	{"A direct message", (*runner).directMessage},
	{"A styled reply", (*runner).styledReply},
	{"A reaction", (*runner).reaction},
	{"A group message", (*runner).groupMessage},
	{"A mention", (*runner).mention},
	{"A quoted reply, each way", (*runner).quotedReply},
	{"An image", (*runner).image},
}

func (r *runner) run(ctx context.Context) error {
	fmt.Fprintln(r.out, "The real bridge, between a simulated Signal daemon and a small MCPL host.")
	if err := r.host.Handshake(ctx); err != nil {
		return fmt.Errorf("connecting to the bridge: %w", err)
	}
	for i, step := range steps {
		fmt.Fprintf(r.out, "\n%d. %s\n", i+1, step.title)
		if err := step.run(r, ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if violations := r.host.Violations(); len(violations) > 0 {
		return fmt.Errorf("the bridge broke the protocol: %q", violations)
	}
	_, err := fmt.Fprintln(r.out, "\nEvery step worked. The README shows how to connect a real account.")
	return err
}

func (r *runner) directMessage(ctx context.Context) error {
	const question = "Is rehearsal still on tonight?"
	r.show("phone", "Sender A writes: "+question)
	message, err := r.deliver(ctx, signalsim.Text(senderA, question), "chat:addressed")
	if err != nil {
		return err
	}
	r.chat = message.ChannelID

	if _, err := r.daemon.WaitSent(ctx, func(sent signalsim.Sent) bool { return sent.Kind == signalsim.KindReceipt }); err != nil {
		return fmt.Errorf("waiting for the read receipt: %w", err)
	}
	r.show("phone", "Sender A sees it marked as read.")
	return nil
}

func (r *runner) styledReply(ctx context.Context) error {
	const answer = "Yes, at **7 pm** in the *small* hall."
	r.show("agent", "Answers: "+answer)
	published, err := r.host.Publish(ctx, hostsim.PublishParams{ChannelID: r.chat, Content: hostsim.Text(answer)})
	if err != nil {
		return err
	}
	sent := r.daemon.Sent(signalsim.KindMessage)
	if !published.Delivered || len(sent) == 0 {
		return fmt.Errorf("the reply was not sent: %s", published.Reason)
	}
	r.reply = sent[len(sent)-1]
	r.show("phone", fmt.Sprintf("%s sees: %s\n(%s)", r.reply.To.Name, r.reply.Text, describeStyles(r.reply)))
	if len(r.reply.Styles) != 2 {
		return errors.New("the reply lost its styles")
	}
	return nil
}

func (r *runner) reaction(ctx context.Context) error {
	r.show("phone", "Sender A taps 👍 on the reply.")
	reaction := signalsim.Reaction{Emoji: "👍", Author: signalsim.Account, Timestamp: r.reply.Timestamp}
	_, err := r.deliver(ctx, signalsim.Message{From: senderA, Reaction: &reaction}, "chat:reaction")
	return err
}

func (r *runner) groupMessage(ctx context.Context) error {
	const remark = "I found the score in the attic."
	r.show("phone", "Sender B writes in Choir: "+remark)
	_, err := r.deliver(ctx, signalsim.GroupText(senderB, choir, remark), "chat:ambient")
	return err
}

func (r *runner) mention(ctx context.Context) (err error) {
	const question = " which piece should we start with?"
	r.show("phone", "Sender A picks the agent from the @ menu in Choir: @"+signalsim.Account.Name+question)
	message := signalsim.GroupText(senderA, choir, "\uFFFC"+question)
	message.Mentions = []signalsim.Mention{{Person: signalsim.Account, Length: 1}}
	r.question, err = r.deliver(ctx, message, "chat:mention")
	return err
}

func (r *runner) quotedReply(ctx context.Context) error {
	const answer = "The madrigal or the canon?"
	r.show("agent", fmt.Sprintf("Calls signal_send with replyTo %s: %s", r.question.MessageID, answer))
	result, err := r.host.CallTool(ctx, "signal_send", map[string]string{
		"recipient": r.question.ChannelID, "replyTo": r.question.MessageID, "message": answer,
	})
	if err != nil {
		return err
	}
	sent := r.daemon.Sent(signalsim.KindMessage)
	if result.IsError || len(sent) == 0 || sent[len(sent)-1].Quote == nil {
		return fmt.Errorf("no quoted reply was sent: %s", result.Text())
	}
	offer := sent[len(sent)-1]
	r.show("phone", fmt.Sprintf("The group sees: %s\n(quoting %s)", offer.Text, offer.Quote.Author.Name))

	const choice = "The second one."
	r.show("phone", "Sender B replies to that: "+choice)
	message := signalsim.GroupText(senderB, choir, choice)
	message.Quote = &signalsim.Quote{Author: signalsim.Account, Timestamp: offer.Timestamp, Text: offer.Text}
	_, err = r.deliver(ctx, message, "chat:reply")
	return err
}

func (r *runner) image(ctx context.Context) error {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 320, 240))); err != nil {
		return err
	}
	r.show("phone", "Sender B sends a picture to Choir.")
	message := signalsim.GroupText(senderB, choir, "Here it is.")
	message.Attachments = []signalsim.Attachment{{ContentType: "image/png", Filename: "score.png", Data: file.Bytes()}}
	got, err := r.deliver(ctx, message, "chat:has-image")
	if err != nil {
		return err
	}
	if images := got.Content.OfType("image"); len(images) != 1 || !slices.Equal(images[0].Data, file.Bytes()) {
		return errors.New("the picture did not reach the host")
	}
	return nil
}
