package discord

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"chatbot/gateway"
)

var (
	fileHosts = []string{"cdn.discordapp.com", "media.discordapp.net"}

	errStaleAddress = errors.New("the file is no longer at its address")
	errForeignHost  = errors.New("the file is not on one of Discord's file hosts")
	errPage         = errors.New("a web page came in place of the file")
)

// fileRef is an attachment, with the message that can give a fresh address for it.
type fileRef struct {
	in messageRef
	attachment
}

func (f fileRef) String() string { return fmt.Sprintf("%s %d %d %s", f.in.ID(), f.ID, f.Size, f.URL) }

func parseFileRef(ref string) (f fileRef, err error) {
	in := f.in.ID()
	if _, err := fmt.Sscanf(ref, "%s %d %d %s", &in, &f.ID, &f.Size, &f.URL); err != nil {
		return f, fmt.Errorf("not a reference to a Discord file: %w", err)
	}
	f.in, err = parseMessage(in)
	return f, err
}

// Download implements [gateway.Directory]. An address is signed, so no host gets the bot's token.
func (p *Platform) Download(ctx context.Context, file gateway.Attachment, limit int64) ([]byte, error) {
	f, err := parseFileRef(file.Ref)
	if err != nil {
		return nil, err
	}
	content, err := p.fetch(ctx, f.attachment, limit)
	if !errors.Is(err, errStaleAddress) {
		return content, err
	}
	var m message
	if err := p.rest.patiently(ctx, get("/channels/%v/messages/%v", f.in.channel, f.in.id), &m); err != nil {
		return nil, fmt.Errorf("%w: %w", errStaleAddress, err)
	}
	for _, fresh := range m.files() {
		if fresh.ID == f.ID {
			return p.fetch(ctx, fresh, limit)
		}
	}
	return nil, errors.New("the file was removed from its message")
}

func (p *Platform) fetch(ctx context.Context, file attachment, limit int64) ([]byte, error) {
	if file.Size > limit {
		return nil, gateway.ErrTooLarge
	}
	r, err := http.NewRequestWithContext(ctx, http.MethodGet, file.URL, nil)
	if err != nil {
		return nil, withoutURL(err)
	}
	r.Header.Set("User-Agent", userAgent)
	answer, err := (&http.Client{Transport: fileHostsOnly{p.cfg.Transport}}).Do(r)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer answer.Body.Close()
	switch answer.StatusCode {
	case http.StatusOK:
	case http.StatusForbidden, http.StatusNotFound:
		return nil, errStaleAddress
	default:
		return nil, fmt.Errorf("the file host answered HTTP %d", answer.StatusCode)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, answer.Body, limit))
	if _, over := errors.AsType[*http.MaxBytesError](err); over {
		return nil, gateway.ErrTooLarge
	}
	if err != nil {
		return nil, fmt.Errorf("read the file: %w", err)
	}
	// HTML that somebody attached has the size that Discord gave, whatever it is named.
	// Other files are not held to theirs, since Discord may rewrite an image.
	page := strings.HasPrefix(answer.Header.Get("Content-Type"), "text/html") || strings.HasPrefix(http.DetectContentType(content), "text/html")
	if page && int64(len(content)) != file.Size {
		return nil, errPage
	}
	return content, nil
}

// fileHostsOnly holds the first request and every redirect to the same rule.
type fileHostsOnly struct{ next http.RoundTripper }

func (t fileHostsOnly) RoundTrip(r *http.Request) (*http.Response, error) {
	if r.URL.Scheme != "https" || !slices.Contains(fileHosts, r.URL.Host) {
		return nil, errForeignHost
	}
	return t.next.RoundTrip(r)
}

// withoutURL drops the address that an error quotes, which may hold a token or a signature.
func withoutURL(err error) error {
	if quoted, ok := errors.AsType[*url.Error](err); ok {
		return quoted.Err
	}
	return err
}
