package bridgetest

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"signal-mcpl/internal/dev/hostsim"
	"signal-mcpl/internal/dev/signalsim"
)

// FileRequest is the arguments of signal_get_attachment.
type FileRequest struct {
	ChannelID string `json:"channelId"`
	MessageID string `json:"messageId"`
	Index     int    `json:"index,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

func FileOf(d hostsim.Delivery, index int) FileRequest {
	return FileRequest{ChannelID: d.ChannelID, MessageID: d.MessageID, Index: index}
}

type EmbeddedFile struct {
	URI, MIMEType string
	Blob          []byte
}

func SoleResource(t *testing.T, result hostsim.ToolResult) (file EmbeddedFile) {
	t.Helper()
	resources := result.Content.OfType("resource")
	require.Len(t, resources, 1)
	require.NoError(t, json.Unmarshal(resources[0].Resource, &file))
	return file
}

var Invoice = signalsim.Attachment{ContentType: "application/pdf", Filename: "invoice.pdf", Data: []byte("%PDF-1.7\n\xff")}

type ListQuery struct {
	Query     string `json:"query,omitempty"`
	ChannelID string `json:"channelId,omitempty"`
	Offset    int    `json:"offset,omitempty"`
}

// A ListItem is a contact, a group, a member or a conversation.
type ListItem struct {
	ChannelID, UUID, Name, Number, Latest string
	Invited                               bool
	MemberCount, Unread                   int
	Members                               []ListItem
}

type ListPage struct {
	Contacts, Groups, Members, InvitedMembers, Conversations []ListItem
	Total, NextOffset                                        int
	Warning                                                  string
}

func (b *Bridge) List(what string, q ListQuery) ListPage {
	b.T.Helper()
	return ResultOf[ListPage](b, b.BeginTool("signal_list_"+what, q))
}

func ItemNames(items []ListItem) []string {
	return Each(items, func(item ListItem) string { return item.Name })
}

func MadeUpGroup(n int) string {
	sum := sha256.Sum256(fmt.Append(nil, n))
	return base64.StdEncoding.EncodeToString(sum[:])
}

type StatusListener struct {
	Consumer    string
	Connections int
	Pushed      bool
}

type ToolStatus struct {
	Daemon struct {
		Reachable        bool
		Version, Problem string
	}
	Stream struct {
		Live    bool
		Problem string
	}
	Account            struct{ Number string }
	Consumer           string
	Receivers, Backlog int
	Listening          []StatusListener
}

func (b *Bridge) StatusNow() ToolStatus {
	b.T.Helper()
	return ResultOf[ToolStatus](b, b.BeginTool("signal_status", nil))
}
