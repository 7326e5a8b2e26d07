package slacksim

import (
	"cmp"
	"encoding/json"
	"io"
	"maps"
	"mime"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"chatbot/gateway/simtest"
)

// request is one HTTP request, read whole.
type request struct {
	*http.Request
	// method is a Web API method, "upload_url", "response_url", "download" or "visit".
	method string
	body   []byte
	args   url.Values
}

func (r *request) arg(name string) string { return r.args.Get(name) }

func (r *request) flag(name string) bool { return r.arg(name) == "true" || r.arg(name) == "1" }

type response struct {
	status     int
	retryAfter int
	body       object
	text       string // the body, where that is not JSON
	header     http.Header
	endless    bool // the body repeats until the client hangs up
}

func success(body object) response {
	body["ok"] = true
	return response{status: http.StatusOK, body: body}
}

func refusal(code string) response {
	return response{status: http.StatusOK, body: object{"ok": false, "error": code}}
}

// reject refuses what a correct client never sends.
func (s *Sim) reject(r *request, code, why string) response {
	s.violate("%s: %s: %s", r.method, code, why)
	return refusal(code)
}

// method is a Web API method.
type method struct {
	serve func(*Sim, *request) response
	scope string
	// perMinute and burst are its rate limit. Slack publishes no bursts.
	perMinute float64
	burst     int
	kind      string // in a [simtest.Call], if not its name
}

const connectMethod = "apps.connections.open"

var methods = map[string]method{
	connectMethod:                  {(*Sim).openConnection, "", 1, 20, ""},
	"auth.test":                    {(*Sim).authTest, "", 300, 100, ""},
	"chat.postMessage":             {(*Sim).postMessage, "chat:write", 300, 100, "create"},
	"chat.update":                  {(*Sim).update, "chat:write", 50, 10, "edit"},
	"chat.delete":                  {(*Sim).deleteMessage, "chat:write", 50, 10, "delete"},
	"chat.startStream":             {(*Sim).startStream, "chat:write", 20, 10, ""},
	"chat.appendStream":            {(*Sim).appendStream, "chat:write", 100, 20, ""},
	"chat.stopStream":              {(*Sim).stopStream, "chat:write", 20, 10, ""},
	"chat.postEphemeral":           {(*Sim).postEphemeral, "chat:write", 100, 20, ""},
	"files.getUploadURLExternal":   {(*Sim).startUpload, "files:write", 100, 20, ""},
	"files.completeUploadExternal": {(*Sim).completeUpload, "files:write", 100, 20, "upload"},
	"files.info":                   {(*Sim).fileInfo, "files:read", 100, 100, ""},
	"views.open":                   {(*Sim).openView, "", 100, 20, ""},
	"conversations.info":           {(*Sim).conversationInfo, "", 50, 50, ""},
	"conversations.history":        {(*Sim).history, "", 50, 50, ""},
	"conversations.replies":        {(*Sim).replies, "", 50, 50, ""},
	"users.info":                   {(*Sim).userInfo, "users:read", 100, 100, ""},
	"users.conversations":          {(*Sim).ownChannels, "", 50, 50, ""},
	"usergroups.users.list":        {(*Sim).groupMembers, "usergroups:read", 20, 20, ""},
}

// route names a request, and returns what serves it under the simulator's lock.
type route func(*request) func(*request) response

// endpoint adds to a route what tests can do to any request: delay, fail or hold it.
func (s *Sim) endpoint(find route) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, hr *http.Request) {
		body, err := io.ReadAll(hr.Body)
		if err != nil {
			return // the client went away
		}
		r := &request{Request: hr, body: body, args: arguments(hr, body)}
		serve := find(r)
		// A request that has arrived takes effect, even if its client dies.
		select {
		case <-time.After(s.delay(r.method)):
		case <-s.done:
			return
		}
		resp, hold := s.perform(r, serve)
		if hold != nil {
			select {
			case <-hold.released:
			case <-hr.Context().Done():
			case <-s.done:
			}
		}
		s.write(w, resp)
	})
}

func (s *Sim) perform(r *request, serve func(*request) response) (response, *Hold) {
	defer s.change()()
	var resp response
	fault := s.takeFault(r)
	if fault == nil || fault.After {
		resp = serve(r)
	}
	if fault != nil {
		resp = s.inflict(fault, r)
	}
	s.calls = append(s.calls, simtest.Call{Kind: cmp.Or(methods[r.method].kind, r.method), Status: resp.status, At: time.Now()})
	return resp, s.takeHold(r, resp)
}

func (s *Sim) write(w http.ResponseWriter, resp response) {
	if resp.status == Hangup {
		panic(http.ErrAbortHandler)
	}
	if resp.retryAfter > 0 {
		w.Header().Set("Retry-After", strconv.Itoa(resp.retryAfter))
	}
	maps.Copy(w.Header(), resp.header)
	body := []byte(resp.text)
	if resp.body != nil {
		w.Header().Set("Content-Type", "application/json; charset=utf-8")
		w.Header().Set("X-OAuth-Scopes", strings.Join(s.app.scopes, ","))
		body = marshal(resp.body)
	}
	w.WriteHeader(resp.status)
	for {
		if _, err := w.Write(body); err != nil || !resp.endless {
			return
		}
	}
}

// arguments reads the query, and a form or JSON body.
func arguments(r *http.Request, body []byte) url.Values {
	args := r.URL.Query()
	switch media, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); media {
	case "application/x-www-form-urlencoded":
		form, _ := url.ParseQuery(string(body))
		maps.Copy(args, form)
	case "application/json":
		maps.Copy(args, jsonArguments(body))
	}
	return args
}

// jsonArguments is empty for a malformed body, which then fails for what it lacks.
func jsonArguments(body []byte) url.Values {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(body, &fields)
	args := url.Values{}
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // all but strings stay JSON
		args.Set(name, text)
	}
	return args
}

func (s *Sim) apiRoute(r *request) func(*request) response {
	r.method = strings.TrimPrefix(r.URL.Path, "/api/")
	return s.serveAPI
}

func (s *Sim) serveAPI(r *request) response {
	m, known := methods[r.method]
	if !known {
		return s.reject(r, "unknown_method", "not simulated")
	}
	if r.URL.Query().Has("token") {
		return s.reject(r, "invalid_auth", "a token in the URL")
	}
	if code := s.authenticate(r); code != "" {
		return refusal(code)
	}
	if m.scope != "" && !s.app.may(m.scope) {
		return s.missingScope(m.scope)
	}
	if wait := s.charge(r, m); wait > 0 {
		return s.limited(r, wait)
	}
	return m.serve(s, r)
}

func (s *Sim) authenticate(r *request) (code string) {
	token, want := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), AppToken
	if r.method != connectMethod {
		token, want = cmp.Or(token, r.arg("token")), BotToken
	}
	switch {
	case token == "":
		return "not_authed"
	case token != BotToken && token != AppToken:
		return "invalid_auth"
	case s.revoked[token]:
		return "token_revoked"
	case token != want:
		return "not_allowed_token_type"
	}
	return ""
}

func (s *Sim) missingScope(scope string) response {
	resp := refusal("missing_scope")
	resp.body["needed"], resp.body["provided"] = scope, strings.Join(s.app.scopes, ",")
	return resp
}
