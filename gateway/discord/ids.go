package discord

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"

	"chatbot/gateway"
	"chatbot/internal/ids"
)

const (
	name   = "discord"
	prefix = name + ":"
)

// snowflake is a Discord id. Ids sort by the time at which they were made.
type snowflake uint64

const (
	epochMillis = 1420070400000
	timeShift   = 22
)

// snowflakeAt returns the lowest id that can be made at t.
func snowflakeAt(t time.Time) snowflake { return snowflake(t.UnixMilli()-epochMillis) << timeShift }

// parseSnowflake returns zero for anything but an id.
func parseSnowflake(digits string) snowflake {
	n, err := strconv.ParseUint(digits, 10, 64)
	if err != nil {
		return 0
	}
	return snowflake(n)
}

func (s snowflake) time() time.Time { return time.UnixMilli(int64(s>>timeShift) + epochMillis) }
func (s snowflake) String() string  { return strconv.FormatUint(uint64(s), 10) }

func (s *snowflake) UnmarshalText(text []byte) error {
	*s = parseSnowflake(string(text))
	return nil
}

func userID(s snowflake) ids.User       { return ids.User(prefix + s.String()) }
func channelID(s snowflake) ids.Channel { return ids.Channel(prefix + s.String()) }
func groupID(s snowflake) ids.Group     { return ids.Group(prefix + "role:" + s.String()) }

// thread is "discord:<guild>/<parent>/<id>". A DM has guild 0 and is its own parent.
// A thread that hangs from a message has that message's id, so it can be named
// before it exists.
type thread struct{ guild, parent, id snowflake }

func (t thread) ID() ids.Thread {
	return ids.Thread(fmt.Sprintf("%s%d/%d/%d", prefix, t.guild, t.parent, t.id))
}

func (t thread) direct() bool { return t.guild == 0 }

func parseThread(id ids.Thread) (t thread, err error) {
	err = scan(id, &t.guild, &t.parent, &t.id)
	return t, err
}

// messageRef is "discord:<channel>/<id>".
type messageRef struct{ channel, id snowflake }

func (m messageRef) ID() ids.Message {
	return ids.Message(fmt.Sprintf("%s%d/%d", prefix, m.channel, m.id))
}

func parseMessage(id ids.Message) (m messageRef, err error) {
	err = scan(id, &m.channel, &m.id)
	return m, err
}

// scan reads the numbers of an id. Nothing else ever reaches a request's path.
func scan[ID ~string](id ID, into ...*snowflake) error {
	rest, ok := strings.CutPrefix(string(id), prefix)
	parts := strings.Split(rest, "/")
	ok = ok && len(parts) == len(into)
	for i := 0; ok && i < len(parts); i++ {
		*into[i] = parseSnowflake(parts[i])
		ok = into[i].String() == parts[i]
	}
	if !ok {
		return fmt.Errorf("%q is not a Discord id of the right kind", id)
	}
	return nil
}

var typedIDs = []struct {
	form  *regexp.Regexp
	clean string
	kind  gateway.IDKind
}{
	{regexp.MustCompile(`^(\d+)$`), "", gateway.UserID | gateway.ChannelID},
	{regexp.MustCompile(`^<@!?(\d+)>$`), "", gateway.UserID},
	{regexp.MustCompile(`^<#(\d+)>$`), "", gateway.ChannelID},
	{regexp.MustCompile(`^<@&(\d+)>$`), "role:", gateway.GroupID},
	{regexp.MustCompile(`^(?i:role):(\d+)$`), "role:", gateway.GroupID},
}

// ParseID cleans what an operator typed after "discord:", and says what it may name.
func ParseID(rest string) (string, gateway.IDKind, error) {
	for _, typed := range typedIDs {
		if match := typed.form.FindStringSubmatch(strings.TrimSpace(rest)); match != nil && parseSnowflake(match[1]) != 0 {
			return typed.clean + parseSnowflake(match[1]).String(), typed.kind, nil
		}
	}
	return "", 0, errors.New("a Discord id is a number of up to 20 digits, or role:<number>, and never a name: " +
		"turn on Settings > Advanced > Developer Mode, then right-click the person, channel or role and choose Copy ID")
}
