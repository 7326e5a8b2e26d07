package slack

import (
	"context"
	"errors"
	"regexp"
	"strings"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
)

// audience is the one person who sees a reply, and where.
type audience struct {
	user string
	in   place
	// responseURL comes with commands and clicks. It is a credential.
	responseURL string
	// onlyIfJoined keeps the bot out of threads that it has not posted in, when
	// the handler cannot say which it follows.
	onlyIfJoined bool
}

// audienceAt is for a person who is looking at a message. The reply to a top-level
// one is top-level: Slack would not show it in a thread that has yet to begin.
func audienceAt(user string, message place, threadTS string) audience {
	if threadTS == message.ts {
		threadTS = ""
	}
	return audience{user: user, in: place{message.channel, threadTS}}
}

// whisper shows a page to one person. Only chat.postEphemeral renders Markdown,
// and only a response URL reaches a conversation that the bot is not in.
func (p *Platform) whisper(ctx context.Context, to audience, page string) error {
	if to.onlyIfJoined {
		if ours, err := p.findOurs(ctx, to.in, func(*message) bool { return true }); ours == "" {
			return err
		}
	}
	_, err := p.api.PostEphemeralContext(ctx, to.in.channel, to.user, layout(gateway.Post{Body: page}), noUnfurl, inThread(to.in))
	if err == nil || to.responseURL == "" {
		return failure("reply", err)
	}
	response := &slackapi.WebhookMessage{
		ResponseType: slackapi.ResponseTypeEphemeral, ThreadTimestamp: to.in.ts,
		Text: summary(page), Blocks: &slackapi.Blocks{BlockSet: sections(mrkdwn(page))},
		UnfurlLinks: new(false), UnfurlMedia: new(false),
	}
	if second := p.web.respond(ctx, to.responseURL, response); second != nil {
		return errors.Join(failure("reply", err), failure("reply through the response URL", second))
	}
	return nil
}

// markup matches, in order: code, an escaped character, a web link, bold's
// marker, and a heading's.
var markup = regexp.MustCompile("(?ms)```.*?```|`[^`\n]+`" + `|\\[[:punct:]]|\[([^\]\n]*)\]\((https?://[^\s()<>|]+)\)|\*\*|^#{1,6} `)

// mrkdwn rewrites a page in Slack's older markup. Links are the only tokens in the result.
func mrkdwn(page string) string {
	return markup.ReplaceAllStringFunc(escape(unescape(page)), func(match string) string {
		switch match[0] {
		case '\\':
			return match[1:]
		case '[':
			link := markup.FindStringSubmatch(match)
			return "<" + link[2] + "|" + strings.ReplaceAll(link[1], `\`, "") + ">"
		case '*':
			return "*"
		case '#':
			return ""
		}
		return match
	})
}

// sections spreads text over blocks, breaking between lines where it can.
func sections(text string) (blocks []slackapi.Block) {
	for text != "" {
		cut := len(text)
		if cut > maxBlockText {
			cut = strings.LastIndexByte(text[:maxBlockText], '\n') + 1
		}
		if cut == 0 {
			cut = len(strings.ToValidUTF8(text[:maxBlockText], ""))
		}
		if piece := strings.TrimSpace(text[:cut]); piece != "" {
			blocks = append(blocks, slackapi.NewSectionBlock(verbatim(piece), nil, nil))
		}
		text = text[cut:]
	}
	return blocks
}
