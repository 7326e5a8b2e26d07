package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"chatbot/gateway"
)

const (
	// fileHost is the only host that a download shows the token to.
	fileHost     = "files.slack.com"
	maxRedirects = 5
)

// mirrorHost matches where fileHost may send a download on to, by a signed address.
var mirrorHost = regexp.MustCompile(`^(?:files-origin\.slack\.com|(?:[a-z0-9-]+\.)*slack-(?:edge|files)\.com)$`)

var (
	errExternal = errors.New("it is a link to another service, not a file that Slack holds")
	errHidden   = errors.New("it was deleted, or Slack hides it from the bot")
	errWebPage  = errors.New("a web page, such as Slack's sign-in page, came in place of the file")
)

// file is what we read of a file, in a message or from files.info.
type file struct {
	ID       string `json:"id"`
	Name     string `json:"name"`
	MIME     string `json:"mimetype"`
	Size     int64  `json:"size"`
	URL      string `json:"url_private"`
	External bool   `json:"is_external"`
	Access   string `json:"file_access"`
}

func (p *Platform) fetchFile(ctx context.Context, id string) (file, error) {
	got, err := read[struct {
		File file `json:"file"`
	}](ctx, p.web, "files.info", url.Values{"file": {id}})
	return got.File, err
}

func (r *reader) attachments(ctx context.Context, m *message) (attached []gateway.Attachment) {
	for _, f := range m.Files {
		if f.Access == "check_file_info" { // in Slack Connect a file arrives as its id alone
			f = cmp.Or(recall(ctx, r, r.files, f.ID), f)
		}
		attached = append(attached, gateway.Attachment{Name: cmp.Or(f.Name, "a file"), MIME: f.MIME, Size: f.Size, Ref: f.ID})
	}
	return attached
}

// Download asks Slack where the file is now, so that no address is ever stored.
func (p *Platform) Download(ctx context.Context, attached gateway.Attachment, limit int64) ([]byte, error) {
	var content []byte
	f, err := p.fetchFile(ctx, attached.Ref)
	switch code := codeOf(err); {
	case code == "file_not_found", code == "file_deleted", code == "not_visible", code == "access_denied":
		err = errHidden
	case err != nil:
	case f.External:
		err = errExternal
	case f.URL == "":
		err = errHidden
	case f.Size > limit:
		err = gateway.ErrTooLarge
	default:
		content, err = p.web.download(ctx, f, limit)
	}
	return content, failure("download", err)
}

func (c *webClient) download(ctx context.Context, f file, limit int64) ([]byte, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, f.URL, nil)
	if err != nil || req.URL.Scheme != "https" || req.URL.Host != fileHost {
		return nil, errExternal
	}
	req.Header.Set("Authorization", "Bearer "+c.token)
	client := http.Client{Transport: c.http.Transport, CheckRedirect: checkFileRedirect}
	resp, err := client.Do(req)
	if err != nil {
		return nil, withoutURL(err)
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("HTTP status %d", resp.StatusCode)
	}
	content, err := io.ReadAll(http.MaxBytesReader(nil, resp.Body, limit))
	_, tooLarge := errors.AsType[*http.MaxBytesError](err)
	isHTML := strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") || strings.HasPrefix(http.DetectContentType(content), "text/html")
	switch {
	case err != nil && !tooLarge:
		return nil, err
	case isHTML && (tooLarge || int64(len(content)) != f.Size): // HTML that somebody attached has its announced size
		return nil, errWebPage
	case tooLarge:
		return nil, gateway.ErrTooLarge
	}
	return content, nil
}

func checkFileRedirect(next *http.Request, via []*http.Request) error {
	switch host := next.URL.Host; {
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	case next.URL.Scheme != "https":
		return errors.New("redirected to an address without TLS")
	case host == fileHost:
	case mirrorHost.MatchString(host):
		next.Header.Del("Authorization")
	case strings.HasSuffix("."+host, ".slack.com"):
		return errWebPage
	default:
		return fmt.Errorf("redirected to %q, which is not one of Slack's file hosts", host)
	}
	return nil
}
