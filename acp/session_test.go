package acp

import (
	"context"
	"strings"
	"testing"
	"testing/synctest"
)

const modes = `"modes":{"currentModeId":"ask","availableModes":[{"id":"ask","name":"Ask"},{"id":"plan","name":"Plan"}]}`

func configOptions(model string) string {
	return `"configOptions":[` +
		`{"id":"perm","name":"Permissions","category":"mode","type":"select","currentValue":"auto","options":[{"value":"auto","name":"Auto"}]},` +
		`{"id":"dial","name":"Dial","type":"slider","currentValue":3},` +
		`{"id":"style","name":"Style","category":"mode","type":"select","currentValue":"ask","options":[{"value":"plan","name":"Plan"}]},` +
		`{"id":"model","name":"Model","description":"Who thinks","type":"select","currentValue":"` + model + `","options":[` +
		`{"group":"g","name":"G","options":[{"value":"m1","name":"One","description":"Quick"}]},{"group":"h","name":"H","options":[{"value":"m2","name":"Two"}]}]}]`
}

func settings(s *Session) string {
	synctest.Wait()
	var pairs []string
	for _, o := range s.Options() {
		pairs = append(pairs, o.ID+"="+o.Current)
	}
	return strings.Join(pairs, " ")
}

func TestConfigOptionsAreKeptCurrent(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.open(`{"sessionId":"s",` + modes + "," + configOptions("m1") + "}")
		equal(t, s.Options(), []Option{
			{"perm", "Permissions", "mode", "auto", []Choice{{Value: "auto", Name: "Auto"}}, ""},
			{"style", "Style", "mode", "ask", []Choice{{Value: "plan", Name: "Plan"}}, ""},
			{"model", "Model", "", "m1", []Choice{{"m1", "One", "Quick", "G"}, {"m2", "Two", "", "H"}}, "Who thinks"},
		})

		set := asyncErr(func() error { return s.SetOption(t.Context(), "model", "latest") })
		req := a.expect("session/set_config_option")
		equal(t, string(req.Params), `{"configId":"model","sessionId":"s","value":"latest"}`)
		a.reply(req, "{"+configOptions("m2")+"}")
		is(t, set(), nil)
		equal(t, settings(s), "perm=auto style=ask model=m2")

		set = asyncErr(func() error { return s.SetOption(t.Context(), "model", "bad") })
		a.refuse(a.expect("session/set_config_option"), `{"code":-32602,"message":"Invalid params"}`)
		equal(t, as[*Error](t, set()).Code, CodeInvalidParams)
		equal(t, settings(s), "perm=auto style=ask model=m2")

		a.update(`{"sessionUpdate":"config_option_update",` + configOptions("m1") + "}")
		a.update(`{"sessionUpdate":"current_mode_update","currentModeId":"plan"}`)
		equal(t, settings(s), "perm=auto style=plan model=m1")
	})
}

func TestModesShowAsOneOption(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.open(`{"sessionId":"s",` + modes + "}")
		equal(t, s.Options(), []Option{{"mode", "Mode", "mode", "ask", []Choice{{Value: "ask", Name: "Ask"}, {Value: "plan", Name: "Plan"}}, ""}})

		ctx, giveUp := context.WithCancel(t.Context())
		set := asyncErr(func() error { return s.SetOption(ctx, "mode", "plan") })
		req := a.expect("session/set_mode")
		equal(t, string(req.Params), `{"modeId":"plan","sessionId":"s"}`)
		giveUp()
		is(t, set(), context.Canceled)
		equal(t, string(a.expect("$/cancel_request").Params), `{"requestId":`+string(req.ID)+"}")
		a.reply(req, "null")
		equal(t, settings(s), "mode=plan")

		a.update(`{"sessionUpdate":"current_mode_update","currentModeId":"unlisted"}`)
		equal(t, settings(s), "mode=unlisted")
	})
}

func TestModelsShowAsAnOptionWhereThereAreNoConfigOptions(t *testing.T) {
	const models = `"models":{"currentModelId":"unlisted","availableModels":[{"modelId":"pro","name":"Pro","description":"Slow"}]}`
	scenario(t, func(t *testing.T, a *fake) {
		s := a.open(`{"sessionId":"s",` + modes + "," + models + "}")
		equal(t, s.Options()[1], Option{"model", "Model", "model", "unlisted", []Choice{{"pro", "Pro", "Slow", ""}}, ""})
		set := asyncErr(func() error { return s.SetOption(t.Context(), "model", "pro") })
		req := a.expect("session/set_model")
		equal(t, string(req.Params), `{"modelId":"pro","sessionId":"s"}`)
		a.reply(req, `{}`)
		is(t, set(), nil)
		a.update(`{"sessionUpdate":"current_mode_update","currentModeId":"plan"}`)
		equal(t, settings(s), "mode=plan model=pro")

		for _, offered := range []string{modes, models + "," + configOptions("m1")} {
			s = a.open(`{"sessionId":"s",` + offered + "}")
			set = asyncErr(func() error { return s.SetOption(t.Context(), "model", "m2") })
			a.reply(a.expect("session/set_config_option"), `{}`)
			is(t, set(), nil)
		}
	})
}

func TestCommandsAndTitleAreKeptCurrent(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		a.update(`{"sessionUpdate":"available_commands_update","availableCommands":[{"name":"old","description":""}]}`)
		a.update(`{"sessionUpdate":"session_info_update","title":"First"}`)
		a.update(`{"sessionUpdate":"session_info_update","updatedAt":"2030-01-01T00:00:00Z"}`)
		synctest.Wait()
		equal(t, s.Commands(), []SlashCommand{{Name: "old"}})
		equal(t, s.Title(), "First")

		a.prompt(s)
		a.update(`{"sessionUpdate":"available_commands_update","availableCommands":[7,
			{"name":"web","description":"Search","input":{"hint":"query"}},{"name":"context","description":"Show","input":null}]}`)
		a.update(`{"sessionUpdate":"session_info_update","title":null}`)
		synctest.Wait()
		equal(t, s.Commands(), []SlashCommand{{"web", "Search", "query"}, {"context", "Show", ""}})
		equal(t, s.Title(), "")
	})
}

func TestNativeForkDiscardsTheReplay(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		source, sourcePrompt := a.prompt(a.open(`{"sessionId":"source"}`))
		fork := func() (*Session, error) { return a.client.ForkSession(t.Context(), "source", workspace) }
		forked := async(fork)
		req := a.expect("session/fork")
		equal(t, string(req.Params), `{"sessionId":"source","cwd":"/work space","mcpServers":[]}`)
		a.update(chunk("replay"))
		a.reply(req, `{"sessionId":"s",`+configOptions("m2")+"}")
		a.update(`{"sessionUpdate":"session_info_update","title":"Copy"}`)
		s := must(forked())
		equal(t, settings(s)+" "+s.Title(), "perm=auto style=ask model=m2 Copy")
		turn, prompt := a.prompt(s)
		a.reply(prompt, endTurn)
		a.reply(sourcePrompt, endTurn)
		equal(t, append(finish(t, turn, StopEndTurn), finish(t, source, StopEndTurn)...), nil)

		forked = async(fork)
		a.reply(a.expect("session/fork"), `{"sessionId":"source"}`)
		equal(t, errOf(forked()).Error(), "session/fork: the agent gave no new session id")
	})
}

func TestReopen(t *testing.T) {
	for method, reopen := range map[string]func(*Client, context.Context, SessionID, SessionConfig) (*Session, error){
		"session/resume": (*Client).ResumeSession,
		"session/load":   (*Client).LoadSession,
	} {
		scenario(t, func(t *testing.T, a *fake) {
			old := a.session()
			opened := async(func() (*Session, error) { return reopen(a.client, t.Context(), "s", workspace) })
			req := a.expect(method)
			equal(t, string(req.Params), `{"sessionId":"s","cwd":"/work space","mcpServers":[]}`)
			a.update(chunk("replay"))
			a.update(`{"sessionUpdate":"config_option_update",` + configOptions("m2") + "}")
			a.reply(req, `{}`)
			s := must(opened())
			equal(t, s.ID(), "s")
			equal(t, settings(s), "perm=auto style=ask model=m2")

			is(t, errOf(old.Prompt(t.Context(), Text("go"))), ErrSessionClosed)
			is(t, old.Close(t.Context()), nil)
			turn, prompt := a.prompt(s)
			a.update(chunk("new"))
			a.reply(prompt, endTurn)
			equal(t, finish(t, turn, StopEndTurn), []Event{MessageChunk{Text: "new"}})
		})
	}
}

func TestNothingIsSentThatTheAgentCannotTake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		a := connect(t, Options{}, noCapabilities)
		is(t, errOf(a.client.ResumeSession(t.Context(), "s", workspace)), ErrUnsupported)
		is(t, errOf(a.client.LoadSession(t.Context(), "s", workspace)), ErrUnsupported)
		is(t, errOf(a.client.ForkSession(t.Context(), "s", workspace)), ErrUnsupported)
		is(t, a.client.DeleteSession(t.Context(), "s"), ErrUnsupported)
		is(t, errOf(listAll(t, a.client, "")), ErrUnsupported)
		equal(t, a.client.Capabilities(), Capabilities{})
		equal(t, errOf(a.client.NewSession(t.Context(), SessionConfig{Dir: "."})).Error(),
			`session/new: the directory "." is not an absolute path`)
		s := a.session()
		for _, c := range []Content{Image("image/png", nil), Audio("audio/wav", nil), TextResource("a:b", "", ""), BlobResource("a:b", "", nil), {Kind: "new"}} {
			err := errOf(s.Prompt(t.Context(), Text("see"), c))
			is(t, err, ErrUnsupported)
			is(t, err, ErrNotSent)
		}
		is(t, s.Close(t.Context()), nil)
		is(t, s.SetOption(t.Context(), "a", "b"), ErrSessionClosed)
		a.expectSilence()
	})
}

func TestSessionCloseEndsItsTurnFirst(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		turn, prompt := a.prompt(s)
		closed := asyncErr(func() error { return s.Close(t.Context()) })
		a.expect("session/cancel")
		a.expectSilence()
		a.reply(prompt, endTurn)
		a.reply(a.expect("session/close"), `{}`)
		is(t, closed(), nil)
		finish(t, turn, StopCancelled)
		is(t, s.Close(t.Context()), nil)
	})
}
