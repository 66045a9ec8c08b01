package channels

import (
	"fmt"
	"strings"
)

// A FileText is what was made of a file's words: a recording's transcript, or a
// document's beginning. For a file that is neither, it is zero.
type FileText struct {
	// Words are the sender's, and no more to be trusted than a message's body.
	Words string `json:"words,omitempty"`
	// Spoken is set for a recording.
	Spoken bool `json:"spoken,omitempty"`
	// More is set if the document goes on after Words.
	More bool `json:"more,omitempty"`
	// Problem says why there are no Words.
	Problem string `json:"problem,omitempty"`
}

// DerivedText returns the words of c's files, as far as they are known.
func (c Content) DerivedText() string {
	var texts []string
	for _, file := range c.Attachments {
		if file.Text != nil && file.Text.Words != "" {
			texts = append(texts, file.Text.Words)
		}
	}
	return strings.Join(texts, "\n")
}

// Files returns what can be fetched of c, in the order of their indexes: its
// attachments, and then its quote's thumbnail.
func (c Content) Files() []*Attachment {
	var files []*Attachment
	for i := range c.Attachments {
		files = append(files, &c.Attachments[i])
	}
	if c.Quote != nil && c.Quote.Thumbnail != nil {
		files = append(files, c.Quote.Thumbnail)
	}
	return files
}

// fileTexts writes the words of each file under a note, indented as a body is.
func fileTexts(files []Attachment) string {
	var out strings.Builder
	for index, file := range files {
		text := file.Text
		switch {
		case text == nil:
		case text.Problem != "":
			fmt.Fprintf(&out, "\n[no %s of %s: %s]", either(text.Spoken, "transcript", "text"), file.Label(), OneLine(text.Problem, maxExcerpt))
		case text.Words != "":
			fmt.Fprintf(&out, "\n[%s of %s]\n  %s", either(text.Spoken, "transcript", "file text"), file.Label(), Indent(text.Words))
			if text.More {
				fmt.Fprintf(&out, "\n[file goes on: call signal_get_attachment with as: \"text\", index: %d]", index)
			}
		}
	}
	return out.String()
}
