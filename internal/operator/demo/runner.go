package demo

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf16"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// A runner holds the two sides of the bridge, and what earlier steps left for later ones.
type runner struct {
	phones *signalsim.Daemon
	host   *hostsim.Host
	out    io.Writer

	chat     string           // Sender A's channel.
	reply    signalsim.Sent   // The agent's answer in it.
	question hostsim.Delivery // What the agent was asked in the group.
}

// show prints text beside the name of the side that it happens on.
func (r *runner) show(side, text string) {
	for line := range strings.SplitSeq(text, "\n") {
		fmt.Fprintf(r.out, "   %-5s │ %s\n", side, line)
		side = ""
	}
}

// deliver sends a message from a phone and shows what the host gets, which must have the tag.
func (r *runner) deliver(ctx context.Context, message signalsim.Message, tag string) (hostsim.Delivery, error) {
	before := r.host.AcceptedCount()
	r.phones.Emit(message)
	if err := r.host.Wait(ctx, func() bool { return r.host.AcceptedCount() > before }); err != nil {
		return hostsim.Delivery{}, fmt.Errorf("waiting for the message: %w", err)
	}
	got := r.host.Accepted()[before]

	r.show("agent", got.Text())
	for _, block := range got.Content.OfType("image") {
		r.show("", fmt.Sprintf("(an image block: %s, %d bytes)", block.MIMEType, len(block.Data)))
	}
	channel, _ := r.host.Channel(got.ChannelID)
	r.show("", fmt.Sprintf("(%s · %s)", channel.Label, strings.Join(got.Tags, " ")))
	if !slices.Contains(got.Tags, tag) {
		return got, fmt.Errorf("the message lacks the tag %s", tag)
	}
	return got, nil
}

// publish speaks as the agent and shows what the phone gets.
func (r *runner) publish(ctx context.Context, channelID, markdown string) (signalsim.Sent, error) {
	r.show("agent", "Answers: "+markdown)
	published, err := r.host.Publish(ctx, hostsim.Publication{ChannelID: channelID, Content: hostsim.Text(markdown)})
	if err != nil {
		return signalsim.Sent{}, err
	}
	sent := r.phones.Sent(signalsim.KindMessage)
	if !published.Delivered || len(sent) == 0 {
		return signalsim.Sent{}, fmt.Errorf("the reply was not sent: %s", published.Reason)
	}
	reply := sent[len(sent)-1]
	r.show("phone", fmt.Sprintf("%s sees: %s\n(%s)", reply.To.Name, reply.Text, describeStyles(reply)))
	return reply, nil
}

// quote answers a message as the agent, quoting it, and shows what the phones get.
func (r *runner) quote(ctx context.Context, message hostsim.Delivery, text string) (signalsim.Sent, error) {
	r.show("agent", fmt.Sprintf("Calls signal_send with replyTo %s: %s", message.MessageID, text))
	result, err := r.host.CallTool(ctx, "signal_send", map[string]string{
		"recipient": message.ChannelID, "replyTo": message.MessageID, "message": text,
	})
	if err != nil {
		return signalsim.Sent{}, err
	}
	sent := r.phones.Sent(signalsim.KindMessage)
	if result.IsError || len(sent) == 0 || sent[len(sent)-1].Quote == nil {
		return signalsim.Sent{}, fmt.Errorf("no quoted reply was sent: %s", result.Text())
	}
	reply := sent[len(sent)-1]
	r.show("phone", fmt.Sprintf("The group sees: %s\n(quoting %s)", reply.Text, reply.Quote.Author.Name))
	return reply, nil
}

func describeStyles(message signalsim.Sent) string {
	units := utf16.Encode([]rune(message.Text))
	var descriptions []string
	for _, style := range message.Styles {
		covered := string(utf16.Decode(units[style.Start : style.Start+style.Length]))
		descriptions = append(descriptions, fmt.Sprintf("%s %q", strings.ToLower(style.Style), covered))
	}
	return strings.Join(descriptions, ", ")
}
