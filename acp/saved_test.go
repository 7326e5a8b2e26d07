package acp

import (
	"testing"
	"time"
)

func listAll(t *testing.T, c *Client, dir string) (sessions []SessionInfo, err error) {
	for s, err := range c.ListSessions(t.Context(), dir) {
		if err != nil {
			return sessions, err
		}
		sessions = append(sessions, s)
	}
	return sessions, nil
}

func TestListSessionsFollowsPages(t *testing.T) {
	const first = `{"sessions":[{"sessionId":"a","cwd":"/w","title":"A","updatedAt":"2030-01-02T03:04:05.000+00:00"}],"nextCursor":"p2"}`
	scenario(t, func(t *testing.T, a *fake) {
		listed := async(func() ([]SessionInfo, error) { return listAll(t, a.client, "/w") })
		a.reply(a.expect("session/list"), first)
		req := a.expect("session/list")
		equal(t, string(req.Params), `{"cursor":"p2","cwd":"/w"}`)
		a.reply(req, `{"sessions":[{"sessionId":"b","cwd":"/w","title":null,"updatedAt":"lately"}],"nextCursor":null}`)
		equal(t, must(listed()), []SessionInfo{{"a", "/w", "A", time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)}, {ID: "b", Dir: "/w"}})

		listed = async(func() ([]SessionInfo, error) { return listAll(t, a.client, "") })
		a.reply(a.expect("session/list"), first)
		a.reply(a.expect("session/list"), first)
		equal(t, errOf(listed()).Error(), "session/list: the agent's pages go round in a circle")

		stopped := asyncErr(func() (err error) {
			for _, err = range a.client.ListSessions(t.Context(), "") {
				break
			}
			return err
		})
		a.reply(a.expect("session/list"), first)
		is(t, stopped(), nil)
		equal(t, errOf(listAll(t, a.client, "w")).Error(), `session/list: "w" is not an absolute path`)
		a.expectSilence()
	})
}

func TestDeleteSession(t *testing.T) {
	scenario(t, func(t *testing.T, a *fake) {
		s := a.session()
		turn, prompt := a.prompt(s)
		is(t, a.client.DeleteSession(t.Context(), "s"), ErrBusy)
		a.reply(prompt, endTurn)
		finish(t, turn, StopEndTurn)

		deleted := asyncErr(func() error { return a.client.DeleteSession(t.Context(), "s") })
		req := a.expect("session/delete")
		equal(t, string(req.Params), `{"sessionId":"s"}`)
		a.reply(req, `{}`)
		is(t, deleted(), nil)
		is(t, errOf(s.Prompt(t.Context(), Text("go"))), ErrSessionClosed)
		is(t, s.Close(t.Context()), nil)
		a.expectSilence()
	})
}
