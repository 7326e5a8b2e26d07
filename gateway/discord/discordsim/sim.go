// Package discordsim is a strict Discord, at the wire, for tests: one guild, one
// bot, the REST calls that a chat bot needs, the file host and the gateway socket.
//
// It shares no code with the adapter or its library. It follows Discord's
// documentation; where that is silent, [Options] chooses.
package discordsim

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// Options sets up a simulator. The zero value is the strictest Discord that is
// likely, with real rate limits.
type Options struct {
	// NoMessageContent turns the portal's switch for that intent off.
	NoMessageContent bool
	// PublicBot and InteractionsURL are as in the portal, and Uninvited has the bot list
	// no guild. They change only what Discord says of the application.
	PublicBot, Uninvited bool
	InteractionsURL      string
	// Speedup divides every rate limit's window. Unlimited lifts them all.
	Speedup   int
	Unlimited bool
	// Latency is added to every REST call, half before it takes effect.
	Latency time.Duration
	// Heartbeat is the interval that Hello names, 41.25 s if zero.
	Heartbeat time.Duration

	// The rest are points that the documentation leaves open.

	SeparateEditLimit bool // edits do not count against sends
	QuietEdits        bool // an edit notifies nobody, whatever it allows
	KeepWhitespace    bool // content is not trimmed
	NamesInCodePoints bool // a thread's name is not measured in UTF-16 units
	FlagStopsFetch    bool // SUPPRESS_EMBEDS alone keeps Discord from fetching a link
	BlocksEndAtLine   bool // subtext may come straight after a list or a quote
	BareStopEmoji     bool // ⏹ comes without U+FE0F
	LoserGetsUnknown  bool // a second callback gets 10062, not 40060
	OneSessionHears   bool // what people do reaches only the newest session
}

// object is a JSON object.
type object = map[string]any

// Sim is a simulated Discord. Its methods are safe for concurrent use.
type Sim struct {
	simtest.Signal
	t       testing.TB
	opts    Options
	token   string
	app     uint64
	guild   uint64
	bot     *user
	botRole uint64
	ended   chan struct{}
	sockets sync.WaitGroup

	mu           sync.Mutex // guards all below, and all that they point to
	lastID       uint64
	users        map[uint64]*user
	roles        map[uint64]string
	channels     map[uint64]*channel
	nonces       map[string]*message
	commands     []option
	interactions map[string]*interaction // by token
	private      map[uint64][]string
	pings        []string
	calls        []simtest.Call
	sightings    []simtest.Sighting
	violations   []string
	faults       []*fault
	revoked      bool
	files
	limits
	gateway
}

var _ simtest.Chat = (*Sim)(nil)

// New serves a Discord on the network until the test ends.
func New(t testing.TB, net *simtest.Network, opts Options) *Sim {
	t.Helper()
	if _, err := loadSpec(); err != nil {
		t.Fatal(err)
	}
	s := &Sim{
		t: t, opts: opts, ended: make(chan struct{}),
		users: map[uint64]*user{}, roles: map[uint64]string{}, channels: map[uint64]*channel{},
		nonces: map[string]*message{}, interactions: map[string]*interaction{}, private: map[uint64][]string{},
		attached: map[uint64]simtest.File{}, signature: "first",
		windows: map[string]*window{}, told: map[string]time.Time{},
		links: map[*link]bool{}, identifiesLeft: dailyIdentifies,
	}
	s.guild, s.botRole = s.newID(), s.newID()
	s.roles[s.guild], s.roles[s.botRole] = "@everyone", "anvil"
	s.bot = s.addUser("anvil", true)
	s.bot.roles = []string{str(s.botRole)}
	s.app = s.newID() // unlike a new application's, so that a client cannot mix the two up
	s.token = base64.RawURLEncoding.EncodeToString([]byte(str(s.bot.id))) + ".simulated.not-a-real-token"

	net.Serve("discord.com", s.routes())
	net.Serve(fileHost, http.HandlerFunc(s.serveFile))
	net.Serve(gatewayHost, http.HandlerFunc(s.serveSocket))
	net.Serve(resumeHost, http.HandlerFunc(s.serveSocket))
	t.Cleanup(func() {
		close(s.ended)
		s.Refuse(true)
		s.Drop()
		s.sockets.Wait()
	})
	return s
}

// Token is the bot's.
func (s *Sim) Token() string { return s.token }

// Env implements [simtest.Chat].
func (s *Sim) Env() []string { return []string{"DISCORD_BOT_TOKEN=" + s.token} }

// change locks the simulator. What it returns unlocks it and wakes those who wait.
func (s *Sim) change() (done func()) {
	s.mu.Lock()
	return func() {
		s.mu.Unlock()
		s.Notify()
	}
}

func (s *Sim) violate(format string, args ...any) {
	s.violations = append(s.violations, fmt.Sprintf(format, args...))
}

// newID makes a snowflake: milliseconds since 2015, then 22 bits that tell apart those of one instant.
func (s *Sim) newID() uint64 {
	s.lastID = max(s.lastID+1, uint64(time.Now().UnixMilli()-1420070400000)<<22)
	return s.lastID
}

func str(id uint64) string { return strconv.FormatUint(id, 10) }

func num(digits string) uint64 {
	n, _ := strconv.ParseUint(digits, 10, 64)
	return n
}

// last is the number that an id of any kind ends with, which is Discord's own id for the thing.
func last[ID ~string](id ID) uint64 {
	return num(string(id)[strings.LastIndexAny(string(id), ":/")+1:])
}

func userID(id uint64) ids.User { return ids.User("discord:" + str(id)) }

func (s *Sim) threadID(parent, id uint64) ids.Thread {
	return ids.Thread(fmt.Sprintf("discord:%d/%d/%d", s.guild, parent, id))
}
