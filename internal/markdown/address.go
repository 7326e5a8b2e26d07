package markdown

import (
	"fmt"
	"regexp"
	"strings"
)

var (
	linkable    = regexp.MustCompile(`^(?i:https?://|mailto:)\S`)
	bareAddress = regexp.MustCompile("(?i:https?)://[^\\s\\pZ<>\"`，。）]+")
	// Besides what would end a link, this matches an entity, which might decode to that.
	unsafeInAddress = regexp.MustCompile("[\\pZ\\pC\\x{FFFD}<>()|\\\\\"`*]|&#?\\w+;")
)

// address returns a link's target in a form that is safe to write, and whether
// the dialect links to it.
func (d *Dialect) address(target string) (url string, ok bool) {
	if !d.Markup || !linkable.MatchString(target) {
		return "", false
	}
	url = unsafeInAddress.ReplaceAllStringFunc(target, func(s string) string {
		if name, entity := strings.CutSuffix(s, ";"); entity {
			return name + "%3B"
		}
		return strings.ReplaceAll(fmt.Sprintf(" % X", s), " ", "%")
	})
	url = strings.ReplaceAll(d.breakMentions(url), "@"+invisible, "%40")
	return url, d.PageSize == 0 || len(url) <= d.PageSize/2
}

// appendLinked appends a span, with each bare address in a span of its own. One
// that is too long for a link becomes code, so that no part of it is fetched.
func (d *Dialect) appendLinked(spans []span, s span) []span {
	for d.Markup && !s.code && s.url == "" && strings.Contains(s.text, "://") {
		at := bareAddress.FindStringIndex(s.text)
		if at == nil {
			break
		}
		link := span{text: trimAddress(s.text[at[0]:at[1]]), style: s.style}
		if link.url, link.bare = d.address(link.text); !link.bare {
			link.url, link.code = "", true
		}
		if at[0] > 0 {
			spans = append(spans, span{text: s.text[:at[0]], style: s.style})
		}
		spans, s.text = append(spans, link), s.text[at[0]+len(link.text):]
	}
	if s.text == "" {
		return spans
	}
	return append(spans, s)
}

// trimAddress drops the punctuation of the sentence around an address.
func trimAddress(url string) string {
	extra := strings.Count(url, ")") - strings.Count(url, "(")
	for {
		url = strings.TrimRight(url, ".,:;!?'*]")
		if extra <= 0 || !strings.HasSuffix(url, ")") {
			return url
		}
		url, extra = url[:len(url)-1], extra-1
	}
}
