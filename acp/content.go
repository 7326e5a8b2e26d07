package acp

import (
	"cmp"
	"encoding/json"

	sdk "github.com/coder/acp-go-sdk"
)

// Content is one block of a prompt or of saved history.
type Content struct {
	Text string `json:"text"`
}

// Text returns a block of text.
func Text(text string) Content { return Content{Text: text} }

func wireBlocks(content []Content) []sdk.ContentBlock {
	blocks := make([]sdk.ContentBlock, len(content))
	for i, c := range content {
		blocks[i] = sdk.TextBlock(c.Text)
	}
	return blocks
}

// blockText returns a block's text, or a short stand-in for a block that is something else.
func blockText(block json.RawMessage) string {
	var b sdk.ContentBlock
	switch err := json.Unmarshal(block, &b); {
	case err != nil:
		return unsupportedContent
	case b.Text != nil:
		return b.Text.Text
	case b.Image != nil:
		return placeholder("image", b.Image.MimeType)
	case b.Audio != nil:
		return placeholder("audio", b.Audio.MimeType)
	case b.ResourceLink != nil:
		return placeholder(cmp.Or(b.ResourceLink.Name, "link"), b.ResourceLink.Uri)
	case b.Resource != nil:
		r := b.Resource.Resource
		return placeholder("resource", cmp.Or(orZero(r.TextResourceContents).Uri, orZero(r.BlobResourceContents).Uri))
	default:
		return unsupportedContent
	}
}

const unsupportedContent = "[unsupported content]"

func placeholder(what, detail string) string {
	const maxDetail = 2048 // room for any usual address, but not for a file in a data: URI
	if len(detail) > maxDetail {
		detail = excerpt([]byte(detail))
	}
	return "[" + excerpt([]byte(what)) + ": " + detail + "]"
}
