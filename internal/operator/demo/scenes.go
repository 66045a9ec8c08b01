package demo

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"image"
	"image/png"
	"slices"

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

var scenes = []struct {
	title string
	play  func(*stage, context.Context) error
}{
	{"A direct message", (*stage).directMessage},
	{"A styled reply", (*stage).styledReply},
	{"A reaction", (*stage).reaction},
	{"A group message", (*stage).groupMessage},
	{"A mention", (*stage).mention},
	{"A quoted reply, each way", (*stage).quotedReply},
	{"An image", (*stage).image},
}

func (s *stage) play(ctx context.Context) error {
	fmt.Fprintln(s.out, "The real bridge, between a simulated Signal daemon and a small MCPL host.")
	if err := s.host.Handshake(ctx); err != nil {
		return fmt.Errorf("connecting to the bridge: %w", err)
	}
	for i, scene := range scenes {
		fmt.Fprintf(s.out, "\n%d. %s\n", i+1, scene.title)
		if err := scene.play(s, ctx); err != nil {
			return fmt.Errorf("step %d: %w", i+1, err)
		}
	}
	if violations := s.host.Violations(); len(violations) > 0 {
		return fmt.Errorf("the bridge broke the protocol: %q", violations)
	}
	_, err := fmt.Fprintln(s.out, "\nEvery step worked. The README shows how to connect a real account.")
	return err
}

func (s *stage) directMessage(ctx context.Context) error {
	const question = "Is rehearsal still on tonight?"
	s.show("phone", "Sender A writes: "+question)
	message, err := s.deliver(ctx, signalsim.Text(senderA, question), "chat:addressed")
	if err != nil {
		return err
	}
	s.chat = message.ChannelID

	if _, err := s.phones.WaitSent(ctx, func(sent signalsim.Sent) bool { return sent.Kind == signalsim.KindReceipt }); err != nil {
		return fmt.Errorf("waiting for the read receipt: %w", err)
	}
	s.show("phone", "Sender A sees it marked as read.")
	return nil
}

func (s *stage) styledReply(ctx context.Context) (err error) {
	s.reply, err = s.publish(ctx, s.chat, "Yes, at **7 pm** in the *small* hall.")
	if err == nil && len(s.reply.Styles) != 2 {
		return errors.New("the reply lost its styles")
	}
	return err
}

func (s *stage) reaction(ctx context.Context) error {
	s.show("phone", "Sender A taps 👍 on the reply.")
	reaction := signalsim.Reaction{Emoji: "👍", Author: signalsim.Account, Timestamp: s.reply.Timestamp}
	_, err := s.deliver(ctx, signalsim.Message{From: senderA, Reaction: &reaction}, "chat:reaction")
	return err
}

func (s *stage) groupMessage(ctx context.Context) error {
	const remark = "I found the score in the attic."
	s.show("phone", "Sender B writes in Choir: "+remark)
	_, err := s.deliver(ctx, signalsim.GroupText(senderB, choir, remark), "chat:ambient")
	return err
}

func (s *stage) mention(ctx context.Context) (err error) {
	const question = " which piece should we start with?"
	s.show("phone", "Sender A picks the agent from the @ menu in Choir: @"+signalsim.Account.Name+question)
	message := signalsim.GroupText(senderA, choir, "\uFFFC"+question)
	message.Mentions = []signalsim.Mention{{Person: signalsim.Account, Length: 1}}
	s.question, err = s.deliver(ctx, message, "chat:mention")
	return err
}

func (s *stage) quotedReply(ctx context.Context) error {
	offer, err := s.quote(ctx, s.question, "The madrigal or the canon?")
	if err != nil {
		return err
	}
	const choice = "The second one."
	s.show("phone", "Sender B replies to that: "+choice)
	message := signalsim.GroupText(senderB, choir, choice)
	message.Quote = &signalsim.Quote{Author: signalsim.Account, Timestamp: offer.Timestamp, Text: offer.Text}
	_, err = s.deliver(ctx, message, "chat:reply")
	return err
}

func (s *stage) image(ctx context.Context) error {
	var file bytes.Buffer
	if err := png.Encode(&file, image.NewGray(image.Rect(0, 0, 320, 240))); err != nil {
		return err
	}
	s.show("phone", "Sender B sends a picture to Choir.")
	message := signalsim.GroupText(senderB, choir, "Here it is.")
	message.Attachments = []signalsim.Attachment{{ContentType: "image/png", Filename: "score.png", Data: file.Bytes()}}
	got, err := s.deliver(ctx, message, "chat:has-image")
	if err != nil {
		return err
	}
	if images := got.Content.OfType("image"); len(images) != 1 || !slices.Equal(images[0].Data, file.Bytes()) {
		return errors.New("the picture did not reach the host")
	}
	return nil
}
