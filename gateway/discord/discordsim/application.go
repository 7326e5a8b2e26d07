package discordsim

import "net/http"

// invited is what the invite link grants: to view, send, attach, read the history,
// start public threads and send in them.
const invited = 1<<10 | 1<<11 | 1<<15 | 1<<16 | 1<<35 | 1<<38

func (s *Sim) getApplication(*request) answer {
	app := object{"id": str(s.app), "flags": 1 << 23, "bot_public": s.opts.PublicBot, "interactions_endpoint_url": nil}
	if !s.opts.NoMessageContent {
		app["flags"] = 1<<23 | 1<<19 // as for any bot in under 100 guilds
	}
	if s.opts.InteractionsURL != "" {
		app["interactions_endpoint_url"] = s.opts.InteractionsURL
	}
	return ok(app)
}

func (s *Sim) listGuilds(*request) answer {
	if s.opts.Uninvited {
		return ok([]object{})
	}
	return ok([]object{{"id": str(s.guild), "name": "simulated", "permissions": str(invited)}})
}

func (s *Sim) listRoles(r *request) answer {
	if num(r.PathValue("guild_id")) != s.guild {
		return failure(http.StatusNotFound, 10004, "Unknown Guild")
	}
	return ok(s.guildJSON()["roles"])
}

// overwrites denies everything to @everyone, and gives the bot's role back what the
// bot may do, so that a client has to apply both.
func (s *Sim) overwrites(c *channel) []object {
	allowed := uint64(invited)
	for permission, bit := range map[Permission]uint64{View: 1 << 10, Send: 1<<11 | 1<<38, StartThreads: 1 << 35} {
		if c.denies(permission) {
			allowed &^= bit
		}
	}
	return []object{
		{"id": str(s.botRole), "type": 0, "allow": str(allowed), "deny": "0"},
		{"id": str(s.guild), "type": 0, "allow": "0", "deny": str(invited)},
	}
}
