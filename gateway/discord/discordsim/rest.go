package discordsim

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"strings"
	"time"

	"chatbot/gateway/simtest"
)

const maxUpload = 10 << 20

// route is one REST operation. Its path is written as in Discord's OpenAPI document.
type route struct {
	method, path, kind string
	serve              func(*Sim, *request) answer
}

var routeTable = []route{
	{"GET", "/users/@me", "get-self", func(s *Sim, _ *request) answer { return ok(s.bot.json()) }},
	{"GET", "/applications/@me", "get-application", (*Sim).getApplication},
	{"GET", "/users/@me/guilds", "list-guilds", (*Sim).listGuilds},
	{"GET", "/guilds/{guild_id}/roles", "list-roles", (*Sim).listRoles},
	{"GET", "/users/{user_id}", "get-user", (*Sim).getUser},
	{"GET", "/guilds/{guild_id}/members/{user_id}", "get-member", (*Sim).getMember},
	{"GET", "/gateway/bot", "get-gateway", (*Sim).getGateway},
	{"GET", "/channels/{channel_id}", "get-channel", func(s *Sim, r *request) answer { return ok(s.channelJSON(r.channel)) }},
	{"GET", "/channels/{channel_id}/messages", "list-messages", (*Sim).listMessages},
	{"POST", "/channels/{channel_id}/messages", "create", (*Sim).createMessage},
	{"GET", "/channels/{channel_id}/messages/{message_id}", "get-message", (*Sim).getMessage},
	{"PATCH", "/channels/{channel_id}/messages/{message_id}", "edit", (*Sim).editMessage},
	{"DELETE", "/channels/{channel_id}/messages/{message_id}", "delete", (*Sim).deleteMessage},
	{"POST", "/channels/{channel_id}/messages/{message_id}/threads", "start-thread", (*Sim).startThread},
	{"POST", "/channels/{channel_id}/threads", "start-post", (*Sim).startPost},
	{"PATCH", "/channels/{channel_id}", "rename", (*Sim).rename},
	{"PUT", "/applications/{application_id}/commands", "register", (*Sim).register},
	{"POST", "/interactions/{interaction_id}/{interaction_token}/callback", "callback", (*Sim).callback},
	{"POST", "/webhooks/{webhook_id}/{webhook_token}", "follow-up", (*Sim).followUp},
	{"PATCH", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", "edit-reply", (*Sim).editOriginal},
	{"DELETE", "/webhooks/{webhook_id}/{webhook_token}/messages/@original", "delete-reply", (*Sim).deleteOriginal},
}

type request struct {
	*http.Request
	route
	arrived      time.Time
	payload      []byte
	file         simtest.File
	answerHeader http.Header
	// These are what the path names, if it does.
	channel *channel
	message *message
}

// byToken reports whether the path, and not the bot's token, authorises the call.
func (r *request) byToken() bool { return strings.Contains(r.path, "_token}") }

type answer struct {
	status int
	body   any // a string is sent as a page, and anything else as JSON
}

func ok(body any) answer { return answer{http.StatusOK, body} }

var noContent = answer{status: http.StatusNoContent}

func failure(status, code int, message string) answer {
	return answer{status, object{"code": code, "message": message}}
}

// invalid refuses a request that no correct client sends.
func (s *Sim) invalid(r *request, format string, args ...any) answer {
	s.violate("%s: %s", r.kind, fmt.Sprintf(format, args...))
	return failure(http.StatusBadRequest, 50035, "Invalid Form Body")
}

func (s *Sim) routes() http.Handler {
	mux := http.NewServeMux()
	for _, route := range routeTable {
		mux.HandleFunc(route.method+" /api/v10"+route.path, func(w http.ResponseWriter, r *http.Request) {
			s.serve(w, &request{Request: r, route: route, arrived: time.Now(), answerHeader: w.Header()})
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		defer s.change()()
		s.violate("no such route: %s %s", r.Method, r.URL.Path)
		http.NotFound(w, r)
	})
	return mux
}

func (s *Sim) serve(w http.ResponseWriter, r *request) {
	raw, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client went away
	}
	malformed := r.parse(raw)
	s.pause(r, time.After(s.opts.Latency/2))

	status, body, f := s.apply(r, malformed)

	if f.release != nil {
		s.pause(r, f.release)
	}
	s.pause(r, time.After(s.opts.Latency/2))
	if f.Hangup {
		panic(http.ErrAbortHandler)
	}
	w.WriteHeader(status)
	_, _ = w.Write(body)
}

func (s *Sim) pause(r *request, until <-chan time.Time) {
	select {
	case <-until:
	case <-r.Context().Done():
	case <-s.ended:
	}
}

// apply carries a request out, unless a check, a limit or a fault stops it.
func (s *Sim) apply(r *request, malformed error) (status int, body []byte, f fault) {
	defer s.change()()
	s.noteCallback(r)
	a, stopped := s.admit(r, malformed)
	if !stopped {
		if f = s.nextFault(r.kind); f.AfterEffect || !f.fails() {
			a = s.resolve(r)
		}
		if f.fails() {
			a = s.faultAnswer(r, f.Fault)
		}
	}
	s.calls = append(s.calls, simtest.Call{Kind: r.kind, Status: a.status, At: time.Now()})
	if page, isPage := a.body.(string); isPage {
		r.answerHeader.Set("Content-Type", "text/html")
		body = []byte(page)
	} else if a.body != nil {
		r.answerHeader.Set("Content-Type", "application/json")
		body, _ = json.Marshal(a.body)
	}
	return a.status, body, f
}

func (s *Sim) admit(r *request, malformed error) (a answer, stopped bool) {
	if !strings.HasPrefix(r.UserAgent(), "DiscordBot (") {
		s.violate("%s: the user agent is %q", r.kind, r.UserAgent())
	}
	if !r.byToken() && (s.revoked || r.Header.Get("Authorization") != "Bot "+s.token) {
		return failure(http.StatusUnauthorized, 0, "401: Unauthorized"), true
	}
	if a, stopped = s.limit(r); stopped {
		return a, true
	}
	if malformed != nil {
		return s.invalid(r, "%v", malformed), true
	}
	return answer{}, false
}

// resolve finds what the path names, and serves the request.
func (s *Sim) resolve(r *request) answer {
	if id := r.PathValue("channel_id"); id != "" {
		if r.channel = s.channels[num(id)]; r.channel == nil {
			return failure(http.StatusNotFound, 10003, "Unknown Channel")
		}
		if r.channel.denies(View) {
			return failure(http.StatusForbidden, 50001, "Missing Access")
		}
	}
	if id := r.PathValue("message_id"); id != "" {
		if r.message = r.channel.find(num(id)); r.message == nil {
			return failure(http.StatusNotFound, 10008, "Unknown Message")
		}
	}
	return r.serve(s, r)
}

// parse reads the body, and checks it against Discord's schema.
func (r *request) parse(raw []byte) error {
	if r.method == http.MethodGet || r.method == http.MethodDelete {
		if len(raw) > 0 || r.Header.Get("Content-Type") != "" {
			return fmt.Errorf("a %s has a body or a content type", r.method)
		}
		return checkSchema(r.route, nil)
	}
	switch media, params, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media {
	case "application/json":
		r.payload = raw
	case "multipart/form-data":
		if r.kind == "create" {
			r.kind = "upload"
		}
		if err := r.parseForm(multipart.NewReader(bytes.NewReader(raw), params["boundary"])); err != nil {
			return err
		}
	default:
		return fmt.Errorf("the content type is %q", media)
	}
	if !json.Valid(r.payload) {
		return fmt.Errorf("the body is not JSON: %.100q", r.payload)
	}
	return checkSchema(r.route, r.payload)
}

func (r *request) parseForm(form *multipart.Reader) error {
	for {
		part, err := form.NextPart()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		data, err := io.ReadAll(part)
		switch {
		case err != nil:
			return err
		case part.FormName() == "payload_json":
			r.payload = data
		case part.FormName() == "files[0]" && part.FileName() != "" && len(data) > 0:
			r.file = simtest.File{Name: part.FileName(), MIME: part.Header.Get("Content-Type"), Content: string(data)}
		default:
			return fmt.Errorf("unexpected or empty form field %q", part.FormName())
		}
	}
}

func (s *Sim) getUser(r *request) answer {
	if u := s.users[num(r.PathValue("user_id"))]; u != nil {
		return ok(u.json())
	}
	return failure(http.StatusNotFound, 10013, "Unknown User")
}

func (s *Sim) getMember(r *request) answer {
	if num(r.PathValue("guild_id")) != s.guild {
		return failure(http.StatusNotFound, 10004, "Unknown Guild")
	}
	if u := s.users[num(r.PathValue("user_id"))]; u != nil {
		return ok(u.member(true))
	}
	return failure(http.StatusNotFound, 10007, "Unknown Member")
}
