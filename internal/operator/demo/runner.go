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
	daemon *signalsim.Daemon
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
	r.daemon.Emit(message)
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

func describeStyles(message signalsim.Sent) string {
	units := utf16.Encode([]rune(message.Text))
	var descriptions []string
	for _, style := range message.Styles {
		covered := string(utf16.Decode(units[style.Start : style.Start+style.Length]))
		descriptions = append(descriptions, fmt.Sprintf("%s %q", strings.ToLower(style.Style), covered))
	}
	return strings.Join(descriptions, ", ")
}
