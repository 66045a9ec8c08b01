package signalcli

import (
	"signal-mcpl/channels"
	"signal-mcpl/markdown"
)

// The types in this file mirror the daemon's JSON, as far as the bridge reads
// it. A null decodes to the zero value.

type payload struct {
	Account   string    `json:"account"`
	Envelope  *envelope `json:"envelope"`
	Exception *struct {
		Type string `json:"type"`
	} `json:"exception"`
}

type envelope struct {
	SourceNumber    string             `json:"sourceNumber"`
	SourceUUID      string             `json:"sourceUuid"`
	SourceName      string             `json:"sourceName"`
	Timestamp       channels.Timestamp `json:"timestamp"`
	ServerReceived  channels.Timestamp `json:"serverReceivedTimestamp"`
	ServerDelivered channels.Timestamp `json:"serverDeliveredTimestamp"`
	Data            *dataMessage       `json:"dataMessage"`
	Edit            *editMessage       `json:"editMessage"`
	Story           *struct {
		GroupID string `json:"groupId"`
	} `json:"storyMessage"`
	Sync struct {
		Sent *sentMessage `json:"sentMessage"`
	} `json:"syncMessage"`
	Call struct {
		Offer *struct {
			Type string `json:"type"`
		} `json:"offerMessage"`
	} `json:"callMessage"`
	Receipt *struct {
		IsRead     bool                 `json:"isRead"`
		IsViewed   bool                 `json:"isViewed"`
		Timestamps []channels.Timestamp `json:"timestamps"`
	} `json:"receiptMessage"`
	Typing *struct {
		Action    string             `json:"action"`
		Timestamp channels.Timestamp `json:"timestamp"`
		GroupID   string             `json:"groupId"`
	} `json:"typingMessage"`
}

type sentMessage struct {
	dataMessage
	DestinationNumber string       `json:"destinationNumber"`
	DestinationUUID   string       `json:"destinationUuid"`
	Edit              *editMessage `json:"editMessage"`
}

type editMessage struct {
	Target channels.Timestamp `json:"targetSentTimestamp"`
	Data   dataMessage        `json:"dataMessage"`
}

type dataMessage struct {
	styling
	Timestamp   channels.Timestamp `json:"timestamp"`
	Message     body               `json:"message"`
	ExpiresIn   int                `json:"expiresInSeconds"`
	SetsTimer   bool               `json:"isExpirationUpdate"`
	ViewOnce    bool               `json:"viewOnce"`
	Group       *groupInfo         `json:"groupInfo"`
	Quote       *quote             `json:"quote"`
	Attachments []attachment       `json:"attachments"`
	Previews    []preview          `json:"previews"`
	Contacts    []sharedContact    `json:"contacts"`
	Sticker     *sticker           `json:"sticker"`
	Payment     *struct {
		Note string `json:"note"`
	} `json:"payment"`
	Story *struct {
		authorFields
		Timestamp channels.Timestamp `json:"sentTimestamp"`
	} `json:"storyContext"`
	Reaction *struct {
		targetFields
		Emoji    string `json:"emoji"`
		IsRemove bool   `json:"isRemove"`
	} `json:"reaction"`
	Delete *struct {
		Timestamp channels.Timestamp `json:"timestamp"`
	} `json:"remoteDelete"`
	Poll *struct {
		Question string   `json:"question"`
		Options  []string `json:"options"`
		Multiple bool     `json:"allowMultiple"`
	} `json:"pollCreate"`
	Vote *struct {
		authorFields
		Target  channels.Timestamp `json:"targetSentTimestamp"`
		Choices []int              `json:"optionIndexes"`
	} `json:"pollVote"`
	PollEnd     *targetFields `json:"pollTerminate"`
	AdminDelete *targetFields `json:"adminDelete"`
	Pin         *targetFields `json:"pinMessage"`
	Unpin       *targetFields `json:"unpinMessage"`
}

type groupInfo struct {
	ID   string `json:"groupId"`
	Name string `json:"groupName"`
	Type string `json:"type"`
}

type styling struct {
	Mentions []struct {
		address
		Start  int `json:"start"`
		Length int `json:"length"`
	} `json:"mentions"`
	Styles []markdown.Range `json:"textStyles"`
}

type authorFields struct {
	AuthorNumber string `json:"authorNumber"`
	AuthorUUID   string `json:"authorUuid"`
}

type targetFields struct {
	AuthorNumber string             `json:"targetAuthorNumber"`
	AuthorUUID   string             `json:"targetAuthorUuid"`
	Timestamp    channels.Timestamp `json:"targetSentTimestamp"`
}

type quote struct {
	authorFields
	styling
	ID          channels.Timestamp `json:"id"`
	Text        string             `json:"text"`
	Attachments []quotedFile       `json:"attachments"`
}

type quotedFile struct {
	ContentType string      `json:"contentType"`
	Filename    string      `json:"filename"`
	Thumbnail   *attachment `json:"thumbnail"`
}

type preview struct {
	URL         string    `json:"url"`
	Title       string    `json:"title"`
	Description string    `json:"description"`
	Image       *struct{} `json:"image"`
}

type sticker struct {
	Pack   string `json:"packId"`
	Number int    `json:"stickerId"`
}

type attachment struct {
	ID          string `json:"id"`
	ContentType string `json:"contentType"`
	Filename    string `json:"filename"`
	Size        int64  `json:"size"`
	Caption     string `json:"caption"`
}

type sharedContact struct {
	Name struct {
		Prefix   string `json:"prefix"`
		Suffix   string `json:"suffix"`
		Nickname string `json:"nickname"`
		Given    string `json:"given"`
		Middle   string `json:"middle"`
		Family   string `json:"family"`
	} `json:"name"`
	Phones    []contactDetail `json:"phone"`
	Emails    []contactDetail `json:"email"`
	Addresses []struct {
		Street       string `json:"street"`
		Box          string `json:"pobox"`
		Neighborhood string `json:"neighborhood"`
		City         string `json:"city"`
		Region       string `json:"region"`
		Postcode     string `json:"postcode"`
		Country      string `json:"country"`
	} `json:"address"`
	Organization string    `json:"organization"`
	Avatar       *struct{} `json:"avatar"`
}

type contactDetail struct {
	Value string `json:"value"`
	Type  string `json:"type"`
	Label string `json:"label"`
}
