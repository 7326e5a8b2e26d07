// Package ids holds the typed names of people and places in chat, which the
// platform contract and the thread record share.
//
// Every id is "<platform>:<rest>". Only that platform's adapter reads the rest.
package ids

import "strings"

type (
	// Platform is the part of an id before its first colon, such as "slack".
	Platform string
	// User is a person or a bot, written as the operator lists it: "slack:U1".
	User string
	// Group is a Slack user group or a Discord role: "slack:S1", "discord:role:7".
	Group string
	// Channel is the place that holds a thread: "slack:C1".
	Channel string
	// Thread is one conversation. It holds all that its adapter needs to post there.
	Thread string
	// Message is unique across channels, and the same however it is delivered.
	Message string
)

// PlatformOf names the platform that an id belongs to.
func PlatformOf[ID User | Group | Channel | Thread | Message](id ID) Platform {
	name, _, _ := strings.Cut(string(id), ":")
	return Platform(name)
}
