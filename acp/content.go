package acp

import (
	"cmp"
	"encoding/base64"

	sdk "github.com/coder/acp-go-sdk"
)

// ContentKind says what a Content is, and so which of its fields count.
type ContentKind string

// The kinds of content. Every agent takes text and links; for the others see [Capabilities.Takes].
const (
	ContentText         ContentKind = ""
	ContentImage        ContentKind = "image"
	ContentAudio        ContentKind = "audio"
	ContentTextResource ContentKind = "text_resource"
	ContentBlobResource ContentKind = "blob_resource"
	ContentLink         ContentKind = "link"
)

// Content is one block of a prompt or of saved history. It can be stored as JSON. Data is never copied, so leave
// it unchanged once it has been passed on.
type Content struct {
	Kind ContentKind `json:"kind,omitempty"`
	Text string      `json:"text,omitempty"`
	Data []byte      `json:"data,omitempty"`
	MIME string      `json:"mime,omitempty"`
	URI  string      `json:"uri,omitempty"`
	Name string      `json:"name,omitempty"`
}

// Text returns a block of text.
func Text(text string) Content { return Content{Text: text} }

// Image returns a picture.
func Image(mime string, data []byte) Content {
	return Content{Kind: ContentImage, MIME: mime, Data: data}
}

// Audio returns a recording.
func Audio(mime string, data []byte) Content {
	return Content{Kind: ContentAudio, MIME: mime, Data: data}
}

// TextResource returns an embedded text file. mime may be empty.
func TextResource(uri, mime, text string) Content {
	return Content{Kind: ContentTextResource, URI: uri, MIME: mime, Text: text}
}

// BlobResource returns an embedded binary file. mime may be empty.
func BlobResource(uri, mime string, data []byte) Content {
	return Content{Kind: ContentBlobResource, URI: uri, MIME: mime, Data: data}
}

// ResourceLink returns a reference to something that the agent can fetch itself. mime may be empty.
func ResourceLink(uri, mime, name string) Content {
	return Content{Kind: ContentLink, URI: uri, MIME: mime, Name: name}
}

func wireBlocks(content []Content) []sdk.ContentBlock {
	blocks := make([]sdk.ContentBlock, len(content))
	for i, c := range content {
		blocks[i] = c.wire()
	}
	return blocks
}

func (c Content) wire() sdk.ContentBlock {
	data := base64.StdEncoding.EncodeToString(c.Data)
	var mime *string
	if c.MIME != "" {
		mime = &c.MIME
	}
	switch c.Kind {
	case ContentImage:
		return sdk.ImageBlock(data, c.MIME)
	case ContentAudio:
		return sdk.AudioBlock(data, c.MIME)
	case ContentTextResource:
		text := &sdk.TextResourceContents{Uri: c.URI, MimeType: mime, Text: c.Text}
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{TextResourceContents: text})
	case ContentBlobResource:
		blob := &sdk.BlobResourceContents{Uri: c.URI, MimeType: mime, Blob: data}
		return sdk.ResourceBlock(sdk.EmbeddedResourceResource{BlobResourceContents: blob})
	case ContentLink:
		link := sdk.ResourceLinkBlock(c.Name, c.URI)
		link.ResourceLink.MimeType = mime
		return link
	default:
		return sdk.TextBlock(c.Text)
	}
}

// asText returns the text, or a short stand-in for content that is something else.
func (c Content) asText() string {
	switch c.Kind {
	case ContentText:
		return c.Text
	case ContentImage, ContentAudio:
		return standIn(string(c.Kind), c.MIME)
	case ContentTextResource, ContentBlobResource:
		return standIn("resource", c.URI)
	case ContentLink:
		return standIn(cmp.Or(c.Name, "link"), c.URI)
	default:
		return "[unsupported content]"
	}
}

func standIn(what, detail string) string {
	const maxDetail = 2048 // room for any usual address, but not for a file in a data: URI
	if len(detail) > maxDetail {
		detail = excerpt([]byte(detail))
	}
	return "[" + excerpt([]byte(what)) + ": " + detail + "]"
}

// block is content as the agent sends it.
type block struct {
	Type, Text, Data, MimeType, URI, Name string
	Resource                              struct{ Text, Blob, MimeType, URI string }
}

// content leaves Data unset, and returns it still in base64.
func (b block) content() (c Content, data string) {
	switch r := b.Resource; {
	case b.Type == "text":
		return Text(b.Text), ""
	case b.Type == "image", b.Type == "audio":
		return Content{Kind: ContentKind(b.Type), MIME: b.MimeType, URI: b.URI}, b.Data
	case b.Type == "resource" && r.Blob != "":
		return BlobResource(r.URI, r.MimeType, nil), r.Blob
	case b.Type == "resource":
		return TextResource(r.URI, cmp.Or(r.MimeType, "text/plain"), r.Text), ""
	case b.Type == "resource_link":
		return ResourceLink(b.URI, b.MimeType, b.Name), ""
	default:
		return Content{Kind: "unknown"}, ""
	}
}

func (b block) asText() string {
	c, _ := b.content()
	return c.asText()
}
