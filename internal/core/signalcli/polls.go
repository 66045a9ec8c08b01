package signalcli

import (
	"context"

	"signal-mcpl/channels"
)

// CreatePoll sends a poll.
func (c *Client) CreatePoll(ctx context.Context, to Target, poll channels.Poll) (Sent, error) {
	return send(ctx, c, "sendPollCreate", struct {
		targetParams
		Question string   `json:"question"`
		Options  []string `json:"option"`
		Single   bool     `json:"noMulti"`
	}{c.to(to), poll.Question, poll.Options, !poll.Multiple})
}

// A Vote replaces the account's earlier ones in a poll.
type Vote struct {
	// Author is the poll's, as a UUID or a number.
	Author  string             `json:"pollAuthor"`
	Poll    channels.Timestamp `json:"pollTimestamp"`
	Choices []int              `json:"option"`
	// Count must be higher than that of the vote before.
	Count int `json:"voteCount"`
}

// Vote votes in a poll.
func (c *Client) Vote(ctx context.Context, to Target, vote Vote) (Sent, error) {
	return send(ctx, c, "sendPollVote", struct {
		targetParams
		Vote
	}{c.to(to), vote})
}

// ClosePoll ends one of the account's polls.
func (c *Client) ClosePoll(ctx context.Context, to Target, poll channels.Timestamp) (Sent, error) {
	return send(ctx, c, "sendPollTerminate", struct {
		targetParams
		Poll channels.Timestamp `json:"pollTimestamp"`
	}{c.to(to), poll})
}
