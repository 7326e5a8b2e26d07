package discordsim

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"
	"go.uber.org/goleak"

	"chatbot/gateway/simtest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// client speaks to a simulator with nothing but the wire.
type client struct {
	*Sim
	t         *testing.T
	transport *http.Transport
}

func newClient(t *testing.T, opts Options) client {
	t.Parallel()
	net := simtest.NewNetwork(t)
	return client{New(t, net, opts), t, net.Transport()}
}

type result struct {
	status int
	ID     string
	Code   int
}

func (c client) call(method, path, body string) (r result) {
	c.t.Helper()
	request, _ := http.NewRequestWithContext(c.t.Context(), method, "https://discord.com/api/v10"+path, strings.NewReader(body))
	request.Header.Set("Authorization", "Bot "+c.Token())
	request.Header.Set("User-Agent", "DiscordBot (test, 1)")
	request.Header.Set("Content-Type", "application/json")
	response, err := c.transport.RoundTrip(request)
	if err != nil {
		c.t.Fatal(err)
	}
	defer response.Body.Close()
	_ = json.NewDecoder(response.Body).Decode(&r) // some answers have no body
	r.status = response.StatusCode
	return r
}

func (c client) messages() string {
	return fmt.Sprintf("/channels/%d/messages", last(c.AddChannel("c")))
}

// create is a correct body, with some fields replaced.
func create(nonce int, fields object) string {
	body := object{"content": "x", "flags": 4, "allowed_mentions": object{"parse": []string{}}, "nonce": fmt.Sprint(nonce), "enforce_nonce": true}
	maps.Copy(body, fields)
	raw, _ := json.Marshal(body)
	return string(raw)
}

// expect checks that the last step added one violation that holds want or, with "", none.
func (c client) expect(step, want string) {
	c.t.Helper()
	got := c.Violations()
	if want == "" && len(got) > 0 || want != "" && (len(got) != 1 || !strings.Contains(got[0], want)) {
		c.t.Errorf("%s: violations = %q, want %q", step, got, want)
	}
	defer c.change()()
	c.violations = nil
}

func TestWrongWritesAreCaught(t *testing.T) {
	c := newClient(t, Options{Unlimited: true})
	path := c.messages()
	button := object{"type": 2, "style": 1, "label": "b", "custom_id": "a"}
	option := object{"label": "l", "value": "v"}
	menu := func(options ...object) object { return object{"type": 3, "custom_id": "m", "options": options} }
	for i, step := range []struct {
		fields    object
		status    int
		violation string
	}{
		{object{"content": strings.Repeat("🧪", 2000)}, 200, ""},
		{object{"content": strings.Repeat("a", 2001)}, 400, "2001 characters"},
		{object{"content": " "}, 400, "empty"},
		{object{"allowed_mentions": nil}, 200, "allowed_mentions"},
		{object{"allowed_mentions": object{"parse": []string{"users"}, "users": []string{"1"}}}, 400, "parses all"},
		{object{"flags": 0}, 200, "embeds"},
		{object{"content": "<https://a.test> `https://b.test`"}, 200, ""},
		{object{"content": "https://a.test"}, 200, "unfurl"},
		{object{"enforce_nonce": false}, 200, "nonce"},
		{object{"nonce": strings.Repeat("n", 26)}, 400, "create"},
		{object{"components": []object{{"type": 1, "components": []object{button, button}}}}, 400, "repeated control"},
		{object{"components": []object{{"type": 1, "components": []object{menu(option)}}}}, 200, ""},
		{object{"components": []object{{"type": 1, "components": []object{menu(option, option)}}}}, 400, "repeated control"},
		{object{"components": []object{{"type": 1, "components": []object{menu(option), button}}}}, 400, "repeated control"},
	} {
		if got := c.call("POST", path, create(i, step.fields)); got.status != step.status {
			t.Errorf("%.60v: status %d, want %d", step.fields, got.status, step.status)
		}
		c.expect(fmt.Sprintf("%.60v", step.fields), step.violation)
	}
	starter := path + "/" + c.call("POST", path, create(-1, nil)).ID + "/threads"
	c.call("POST", starter, `{"name":"`+strings.Repeat("🧪", 51)+`"}`)
	c.expect("a long name", "too long")
	if first, second := c.call("POST", starter, `{"name":"a"}`), c.call("POST", starter, `{"name":"a"}`); first.status != 201 || second.Code != 160004 {
		t.Errorf("starting a thread twice = %+v, %+v", first, second)
	}
	c.call("PUT", "/applications/"+str(c.app)+"/commands", `[{"name":"Anvil","description":"d"}]`)
	c.expect("a capital in a command", "bad name")
}

func TestWrongModalsAreCaught(t *testing.T) {
	c := newClient(t, Options{Unlimited: true})
	ann := c.AddUser("Ann")
	on := c.DM(ann, "hi").ID
	respond := func(field string) result {
		var path string
		done := c.change()
		for token, i := range c.interactions {
			if i.id == c.lastID {
				path = fmt.Sprintf("/interactions/%d/%s/callback", i.id, token)
			}
		}
		done()
		return c.call("POST", path, `{"type":9,"data":{"custom_id":"f","title":"t","components":[`+field+`]}}`)
	}
	const (
		text   = `{"type":4,"custom_id":"a","style":1}`
		good   = `{"type":18,"label":"l","component":` + text + `}`
		choose = `{"type":18,"label":"l","component":{"type":3,"custom_id":"a","options":[{"label":"l","value":"v"}],`
	)
	c.Click(ann, simtest.Button{Post: on, Wire: "b"})
	for field, want := range map[string]string{
		`{"type":1,"components":[` + text + `]}`: "bad label",
		good + "," + good:                        "repeated input",
		choose + `"min_values":0}}`:              "bad or repeated input",
		choose + `"max_values":2}}`:              "bad or repeated input",
	} {
		respond(field)
		c.expect(field, want)
	}
	respond(good)
	c.expect("a good modal", "")
	if got := respond(good); got.Code != 40060 {
		t.Errorf("a modal as the second response = %+v", got)
	}
	c.Submit(ann, []string{"x"})
	respond(good)
	c.expect("a modal in answer to a modal", "wrong for this interaction")
}

func TestRequestsAreCheckedAgainstTheSchema(t *testing.T) {
	c := newClient(t, Options{})
	if spec, _ := loadSpec(); spec == nil {
		t.Skip("Discord's OpenAPI document is not here")
	}
	c.call("POST", c.messages(), create(1, object{"tts": "yes"}))
	c.expect("a field that only the schema knows", "/tts")
}

func TestMentionsPingUnlessRestrictedOnEveryWrite(t *testing.T) {
	c := newClient(t, Options{})
	path := c.messages()
	id := c.call("POST", path, create(1, object{"content": "@everyone <@1> <@2> `<@&3>`", "allowed_mentions": object{"users": []string{"2"}}})).ID
	c.call("PATCH", path+"/"+id, `{}`)
	c.expect("an edit", "allowed_mentions")
	if got, want := c.Pings(), []string{"discord:2", "discord:1", "discord:2", "discord:role:3", "everyone"}; !slices.Equal(got, want) {
		t.Errorf("pings = %q, want %q", got, want)
	}
}

func TestANonceHoldsForAWhile(t *testing.T) {
	c := newClient(t, Options{})
	path := c.messages()
	first, second := c.call("POST", path, create(1, nil)), c.call("POST", path, create(1, nil))
	c.ForgetNonces()
	if third := c.call("POST", path, create(1, nil)); first.ID != second.ID || first.ID == third.ID {
		t.Errorf("ids = %s, %s, %s", first.ID, second.ID, third.ID)
	}
}

func TestSendsAndEditsShareALimit(t *testing.T) {
	c := newClient(t, Options{})
	path := c.messages()
	c.call("PATCH", path+"/1", "{}") // compiles the schema outside the window
	path = c.messages()
	post := path + "/" + c.call("POST", path, create(1, nil)).ID
	var statuses []int
	for range 5 {
		statuses = append(statuses, c.call("PATCH", post, create(0, nil)).status)
	}
	if want := []int{200, 200, 200, 200, 429}; !slices.Equal(statuses, want) {
		t.Errorf("statuses = %v, want %v", statuses, want)
	}
	c.expect("a first 429", "")
	c.call("PATCH", post, create(0, nil))
	c.expect("a retry", "before its wait ended")
}

func TestSubtextIsReadAsAClientWould(t *testing.T) {
	for content, want := range map[string][]string{
		"-# <@1>\n-# **a \\* b**\nbody\n-# <https://a.test>": {"a * b", "https://a.test"},
		"- item\n-# a": nil, "> quote\n-# a": nil, "```\n-# a": nil, ">>> quote\n\n-# a": nil,
		"- item\n\n-# a": {"a"},
	} {
		if _, notes := new(Sim).read(content); !slices.Equal(notes, want) {
			t.Errorf("notes of %q = %q, want %q", content, notes, want)
		}
	}
}

type frame struct {
	Op, S int
	T     string
	D     json.RawMessage
}

// greet opens a socket, answers Hello, and returns the next frame or the error.
func (c client) greet(host string, op int, data object) (*websocket.Conn, frame, error) {
	c.t.Helper()
	dialer := websocket.Dialer{Proxy: c.transport.Proxy, TLSClientConfig: c.transport.TLSClientConfig}
	conn, response, err := dialer.Dial("wss://"+host+"/?v=10&encoding=json", nil)
	if err != nil {
		c.t.Fatal(err)
	}
	_ = response.Body.Close()
	c.t.Cleanup(func() { _ = conn.Close() })
	data["token"], data["properties"] = c.Token(), object{}
	var hello, next frame
	_ = conn.ReadJSON(&hello)
	_ = conn.WriteJSON(object{"op": op, "d": data})
	err = conn.ReadJSON(&next)
	return conn, next, err
}

func TestSessionsFollowTheRules(t *testing.T) {
	c := newClient(t, Options{NoMessageContent: true})
	ann, general := c.AddUser("ann"), c.AddChannel("general")
	if _, _, err := c.greet(gatewayHost, 2, object{"intents": intentMessageContent}); !websocket.IsCloseError(err, 4014) {
		t.Errorf("asking for message content: %v, want close 4014", err)
	}
	_, ready, _ := c.greet(gatewayHost, 2, object{"intents": intentGuildMessages})
	if _, got, _ := c.greet(gatewayHost, 2, object{"intents": 0}); got.Op != 9 {
		t.Errorf("a second identify at once got %+v, want op 9", got)
	}
	resume := object{}
	_ = json.Unmarshal(ready.D, &resume)
	resume["seq"] = ready.S

	c.Drop()
	c.Say(ann, general, "hidden", nil)
	_, _, _ = c.greet(gatewayHost, 6, resume)
	c.expect("resuming at the first address", "resume_gateway_url")
	conn, got, _ := c.greet(resumeHost, 6, resume)
	if got.T != "MESSAGE_CREATE" || strings.Contains(string(got.D), "hidden") {
		t.Errorf("the replay began with %s %s, want the message without its content", got.T, got.D)
	}
	_ = conn.WriteMessage(websocket.CloseMessage, websocket.FormatCloseMessage(1000, ""))
	simtest.Await(t, c, "the close", func() bool { return !c.Connected() })
	if _, got, _ := c.greet(resumeHost, 6, resume); got.Op != 9 {
		t.Errorf("a resume after close 1000 got %+v, want op 9", got)
	}
}

func TestAnInteractionTakesOneTimelyCallback(t *testing.T) {
	c := newClient(t, Options{})
	ann := c.AddUser("ann")
	button := simtest.Button{Post: c.Say(ann, c.AddChannel("c"), "x", nil).ID}
	conn, _, _ := c.greet(gatewayHost, 2, object{"intents": 0})
	click := func() (path, token string) {
		c.Click(ann, button)
		var event struct{ D struct{ ID, Token string } }
		_ = conn.ReadJSON(&event)
		return "/interactions/" + event.D.ID + "/" + event.D.Token + "/callback", event.D.Token
	}
	path, _ := click()
	if first, second := c.call("POST", path, `{"type":6}`), c.call("POST", path, `{"type":6}`); first.status != 204 || second.Code != 40060 {
		t.Errorf("two callbacks = %+v, %+v", first, second)
	}
	c.expect("in time", "")

	path, token := click()
	done := c.change()
	c.interactions[token].made = time.Now().Add(-callbackTime)
	done()
	if late := c.call("POST", path, `{"type":6}`); late.Code != 10062 || c.Unanswered() != 1 {
		t.Errorf("a late callback = %+v", late)
	}
	c.expect("late", "in time")
}
