package slack

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

const (
	name   = "slack"
	prefix = name + ":"
)

var (
	pastedID = regexp.MustCompile(`(?i)^<(?:@|#|!subteam\^)([^|>]*)(?:\|[^>]*)?>$`)
	// A digit, or else the length, tells an id from a name like "bob".
	idForm = regexp.MustCompile(`^[A-Z]+[0-9][A-Z0-9]*$|^[A-Z]{9,11}$`)

	idKinds = map[byte]gateway.IDKind{
		'U': gateway.UserID, 'W': gateway.UserID, 'B': gateway.UserID,
		'C': gateway.ChannelID, 'G': gateway.ChannelID, 'D': gateway.ChannelID,
		'S': gateway.GroupID,
	}
)

// ParseID cleans what an operator typed after "slack:", in any letter case or
// pasted as a mention, and says what it names. The result has no "slack:".
func ParseID(rest string) (string, gateway.IDKind, error) {
	typed := strings.TrimSpace(rest)
	if match := pastedID.FindStringSubmatch(typed); match != nil {
		typed = match[1]
	}
	id := strings.ToUpper(typed)
	// A few old ids are all letters. Only capitals tell those from a name.
	isID := idForm.MatchString(id) && (typed == id || strings.ContainsAny(id, "0123456789"))
	if !isID || idKinds[id[0]] == 0 {
		return "", 0, fmt.Errorf("%q is not a Slack id: use a member id such as U012AB3CD (profile, ⋮, Copy member ID), "+
			"a channel id such as C012AB3CD, or a user group id such as S012AB3CD", rest)
	}
	return id, idKinds[id[0]], nil
}

// bare is an id as Slack knows it.
func bare[ID ~string](id ID) string { return strings.TrimPrefix(string(id), prefix) }

// place is a message or a thread, written "slack:<channel>:<ts>". A thread has its
// root's ts. The top level of a DM is one thread with no ts: "slack:<channel>".
type place struct{ channel, ts string }

func placeOf[ID ids.Thread | ids.Message](id ID) place {
	channel, ts, _ := strings.Cut(bare(id), ":")
	return place{channel, ts}
}

func (at place) message() ids.Message { return ids.Message(prefix + at.channel + ":" + at.ts) }

func (at place) thread() ids.Thread {
	return ids.Thread(strings.TrimSuffix(string(at.message()), ":"))
}

// threadOf is the thread that a message belongs to. Slack gives a top-level
// message its own ts as thread_ts once it has replies, which in a DM must not
// move it to another thread.
func threadOf(message place, threadTS string) place {
	root := cmp.Or(threadTS, message.ts)
	if root == message.ts && isDM(message.channel) {
		root = ""
	}
	return place{message.channel, root}
}

func isDM(channel string) bool { return strings.HasPrefix(channel, "D") }

// timeOf reads a ts, which is Unix time in seconds. Anything else is the zero time.
func timeOf(ts string) time.Time {
	since, err := time.ParseDuration(ts + "s")
	if err != nil {
		return time.Time{}
	}
	return time.Unix(0, 0).Add(since)
}
