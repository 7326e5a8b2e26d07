package discord

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// permissions leaves out Embed Links and Mention Everyone on purpose.
var permissions = map[int64]string{
	discordgo.PermissionViewChannel:           "View Channels",
	discordgo.PermissionReadMessageHistory:    "Read Message History",
	discordgo.PermissionSendMessages:          "Send Messages",
	discordgo.PermissionSendMessagesInThreads: "Send Messages in Threads",
	discordgo.PermissionCreatePublicThreads:   "Create Public Threads",
	discordgo.PermissionAttachFiles:           "Attach Files",
}

// Guide tells an operator how to create the application.
const Guide = `1. Create an application at https://discord.com/developers/applications

2. On its page Installation, set Install Link to None. On its page Bot:
   - turn Message Content Intent on (without it, every message needs a mention)
   - turn Public Bot off, so that only you can invite it
   - choose Reset Token: what it shows is DISCORD_BOT_TOKEN
   On General Information, leave Interactions Endpoint URL empty.`

// InviteLink adds the bot to a server.
func (p *Platform) InviteLink() string { return inviteLink(p.app.String()) }

func inviteLink(app string) string {
	var all int64
	for bit := range permissions {
		all |= bit
	}
	return fmt.Sprintf("https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d", app, all)
}

// Manifest tells an operator how to set the application up and invite it. It
// calls nothing: a token starts with the bot's id, which is the application's.
func Manifest(token string) string {
	app, where := "APPLICATION_ID", "\n   For APPLICATION_ID, put the Application ID from the page General Information,\n   or set DISCORD_BOT_TOKEN and run this again.\n"
	first, _, _ := strings.Cut(bareToken(token), ".")
	if digits, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(first, "=")); err == nil && parseSnowflake(string(digits)) != 0 {
		app, where = string(digits), ""
	}
	return fmt.Sprintf("%s\n\n3. Invite the bot to your server:\n\n   %s\n%s\n   The link asks for %s.\n", Guide, inviteLink(app), where, lacking(0))
}
