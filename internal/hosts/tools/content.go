package tools

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"signal-mcpl/attachments"
	"signal-mcpl/internal/hosts/mcpl"
)

// Content is what is to be sent. As an argument it is declared as a string, and also takes blocks.
type Content struct {
	Text  string
	Files []attachments.File
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (c *Content) UnmarshalText(text []byte) error {
	*c = Content{Text: string(text)}
	return nil
}

// ContentOf reads content blocks. It fails for a kind that can't be sent.
func ContentOf(blocks []mcpl.Block) (Content, error) {
	var content Content
	var texts []string
	for _, block := range blocks {
		switch block.Type {
		case "text":
			texts = append(texts, block.Text)
		case "image", "audio":
			content.Files = append(content.Files, attachments.File{MIME: block.MIME, Data: block.Data, VoiceNote: block.Type == "audio"})
		default:
			return Content{}, fmt.Errorf("a block of type %q can't be sent; use text, image or audio", excerptOf(block.Type))
		}
	}
	content.Text = strings.Join(texts, "\n")
	return content, nil
}

// blocks returns nil unless v is a content block, or a list of them.
func (v jsonValue) blocks() []mcpl.Block {
	if v[0] != '[' && v[0] != '{' {
		return nil
	}
	items := v.items()
	blocks := make([]mcpl.Block, len(items))
	for i, item := range items {
		block := &blocks[i]
		if json.Unmarshal(item, block) != nil || (block.Type == "" && block.Text == "") {
			return nil
		}
		block.Type = cmp.Or(block.Type, "text")
	}
	return blocks
}

// setBlocks fills in an argument that holds words.
func (a argument) setBlocks(blocks []mcpl.Block) error {
	content, err := ContentOf(blocks)
	switch target, takesFiles := a.value.Addr().Interface().(*Content); {
	case err != nil:
		return fmt.Errorf("%s: %w", a.name, err)
	case takesFiles:
		*target = content
	case len(content.Files) > 0:
		return fmt.Errorf("%s takes only text", a.name)
	default:
		a.value.SetString(content.Text)
	}
	return nil
}
