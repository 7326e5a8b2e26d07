package discord

import (
	"encoding/base64"
	"fmt"
	"strings"

	"github.com/bwmarrin/discordgo"
)

// permissions leaves out Embed Links and Mention Everyone on purpose.
const permissions int64 = discordgo.PermissionViewChannel | discordgo.PermissionReadMessageHistory |
	discordgo.PermissionSendMessages | discordgo.PermissionSendMessagesInThreads |
	discordgo.PermissionCreatePublicThreads | discordgo.PermissionAttachFiles

// Manifest tells an operator how to set the application up and invite it. It
// calls nothing: a token starts with the bot's id, which is the application's.
func Manifest(token string) string {
	app, where := "APPLICATION_ID", "\n   For APPLICATION_ID, put the Application ID from the page General Information,\n   or set DISCORD_BOT_TOKEN and run this again.\n"
	first, _, _ := strings.Cut(bareToken(token), ".")
	if digits, err := base64.RawURLEncoding.DecodeString(strings.TrimRight(first, "=")); err == nil && parseSnowflake(string(digits)) != 0 {
		app, where = string(digits), ""
	}
	return fmt.Sprintf(`1. Create an application at https://discord.com/developers/applications

2. On its page Installation, set Install Link to None. On its page Bot:
   - turn Message Content Intent on (without it, every message needs a mention)
   - turn Public Bot off, so that only you can invite it
   - choose Reset Token, and put the token in DISCORD_BOT_TOKEN
   On General Information, leave Interactions Endpoint URL empty.

3. Invite the bot to your server:

   https://discord.com/oauth2/authorize?client_id=%s&scope=bot+applications.commands&permissions=%d
%s
   The link asks for View Channels, Read Message History, Send Messages,
   Send Messages in Threads, Create Public Threads and Attach Files.
`, app, permissions, where)
}
