package runner

import (
	"context"
	"slices"
	"strings"

	"signal-mcpl/internal/hosts/agent"
)

const (
	maxAmbientBytes = 16 << 10
	maxImages       = 8
	// maxImageBytes is for all of a prompt's pictures. Writing them to an agent takes about ten times as much memory.
	maxImageBytes = 4_000_000
	// minImageBytes is the least that is worth scaling a picture to.
	minImageBytes = 200_000
)

// compose writes the prompt for what waits, and returns the entries that it
// stands for: none, if the addressed ones have been deleted meanwhile.
func (c *chat) compose(ctx context.Context) (p agent.Prompt, entries []int64, err error) {
	var texts []string
	ambientBytes, addressed := 0, false
	// The latest come first, so that it is old context and old pictures that are left out.
	for _, e := range slices.Backward(c.waiting.next()) {
		m, found, err := c.inbox.Read(ctx, e.seq, c.imageBytes(p))
		if err != nil {
			return p, nil, err
		}
		if !found {
			c.waiting.remove(e.seq)
			continue
		}
		entries = append(entries, e.seq)
		if e.addressed {
			addressed = true
		} else if ambientBytes += len(m.Text); ambientBytes > maxAmbientBytes {
			continue
		}
		texts, p.Images = append(texts, m.Text), slices.Concat(m.Images, p.Images)
	}
	if !addressed {
		return p, nil, nil
	}
	slices.Reverse(texts)
	// The preface also keeps a sender from starting the prompt with one of the agent's own commands.
	p.Preface = "New in the Signal chat " + string(c.id) + ". Your answer is sent there; an empty one sends nothing."
	p.Text = strings.Join(texts, "\n")
	return p, entries, nil
}

// imageBytes returns how many more bytes of pictures a prompt takes.
func (c *chat) imageBytes(p agent.Prompt) int {
	room := maxImageBytes
	for _, image := range p.Images {
		room -= len(image.Data)
	}
	if !c.agent.TakesImages() || len(p.Images) >= maxImages || room < minImageBytes {
		return 0
	}
	return room
}
