package faultrun

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"chatbot/e2e/script"
	"chatbot/gateway/simtest"
	"chatbot/internal/ids"
)

// reaction is what a person does when a question's card, or its first words, appear.
type reaction int

const (
	wait reaction = iota
	allow
	reject
	pressStop
	reactStop
	writeStop
)

// message is a question, and what its asker means to do.
type message struct {
	question
	steps    []script.Step
	reaction reaction
	// hasty messages do not wait for the answer before.
	hasty bool
	id    ids.Message
}

func (s *site) message(steps ...script.Step) message {
	return message{tag: fmt.Sprintf("q%dz", s.tags.Add(1)), steps: steps}
}

// request is a message that brings up a card.
func (s *site) request(r reaction) message {
	m := s.message()
	m.steps, m.reaction = []script.Step{script.Ask("card-" + m.tag)}, r
	return m
}

func (s *site) compose(random *rand.Rand, crashes bool) message {
	m := s.message()
	card := "card-" + m.tag
	switch roll := random.IntN(100); {
	case roll < 6:
		m.steps, m.reaction = []script.Step{script.Edit(card, "x")}, allow
	case roll < 12:
		m.steps, m.reaction = []script.Step{script.Shell(": " + card + "; sleep 900 >/dev/null 2>&1 &")}, allow
	case roll < 18:
		m = s.request(reject)
	case roll < 20:
		m = s.request(pressStop)
	case roll < 26:
		m.steps, m.reaction = []script.Step{script.Words(4, 30*time.Second)}, pressStop+reaction(random.IntN(3))
	case roll < 28 && crashes:
		m.steps = []script.Step{script.Crash()}
	case roll < 34:
		m.lines = 150 // more than one of Discord's posts
		m.steps = []script.Step{script.Chunks("\n\n"), script.Lines(m.lines)}
	case roll < 64:
		m.steps = []script.Step{script.Words(5, time.Duration(1+random.IntN(10))*200*time.Millisecond)}
	}
	m.hasty = random.IntN(4) == 0
	return m
}

// conversation is one person's thread. One goroutine at a time attends to it.
type conversation struct {
	*site
	on      *platform
	asker   ids.User
	channel ids.Channel
	thread  ids.Thread
	sent    []message
	// acted is when the asker last did something about a post.
	acted map[ids.Message]time.Time
}

// open returns the nth conversation of a run. They take turns on the platforms.
func (s *site) open(n int) *conversation {
	p := s.platforms[n%2]
	c := &conversation{site: s, on: p, asker: p.people[n/2%len(p.people)], channel: p.channels[n/2%len(p.channels)], acted: map[ids.Message]time.Time{}}
	s.locked(func() { s.conversations = append(s.conversations, c) })
	return c
}

// load has 24 people at a time write, with at least gap between any two messages,
// for as long as left, given how many are planned, says that some are.
func (s *site) load(seed uint64, gap time.Duration, crashes bool, left func(planned int) int) {
	random, pace := rand.New(rand.NewPCG(seed, 0)), time.Tick(gap)
	var people errgroup.Group
	people.SetLimit(24)
	for threads, n := 0, 0; left(n) > 0; threads++ {
		messages := make([]message, min(1+random.IntN(longestThread), left(n)))
		for i := range messages {
			n++
			messages[i] = s.compose(random, crashes)
		}
		people.Go(func() error {
			c := s.open(threads)
			for _, m := range messages {
				if !m.hasty {
					c.follow()
				}
				<-pace
				c.send(m)
			}
			c.follow()
			return nil
		})
	}
	_ = people.Wait()
}

// longestThread is the most messages in a thread: all that its queue can hold.
const longestThread = 10

func (c *conversation) send(m message) {
	steps := append([]script.Step{script.Chunks("begin-" + m.tag + " ")}, m.steps...)
	if len(c.sent) > 0 {
		m.recalls = c.sent[len(c.sent)-1].tag
		steps = append(steps, script.Recall("end-"+m.recalls))
	}
	text := script.Run(append(steps, script.Say("end-"+m.tag))...)
	var sent simtest.Sent
	switch {
	case c.thread == "":
		sent = c.on.Mention(c.asker, c.channel, text)
	case len(c.on.Posts(c.thread)) == 0:
		sent = c.on.ReplyMention(c.asker, c.thread, text)
	default:
		sent = c.on.Reply(c.asker, c.thread, text)
	}
	m.id, c.thread = sent.ID, sent.Thread
	c.sent = append(c.sent, m)
}

func (c *conversation) look() thread {
	th := thread{id: c.thread, posts: c.on.Posts(c.thread)}
	for _, m := range c.sent {
		m.accepted = c.on.accepted(m.id)
		th.questions = append(th.questions, m.question)
	}
	return th
}

// follow attends to the thread until all that was asked has ended, or the asker tires.
func (c *conversation) follow() {
	within(c.tireAfter, 200*time.Millisecond, func() bool {
		if len(c.sent) == 0 {
			return true
		}
		endings, _ := thread{posts: c.on.Posts(c.thread)}.endings()
		// Asked before looking: a thread is also in order just before a message is accepted.
		heard := !slices.ContainsFunc(c.sent, c.unheard)
		return len(endings) >= len(c.sent) || c.attend() && heard
	})
}

// unheard reports whether Slack may yet deliver a message. Discord's are never waited for twice.
func (c *conversation) unheard(m message) bool {
	return c.on == c.platforms[0] && !c.on.accepted(m.id)
}

// attend reacts to what the thread shows, and reports whether it is in order.
func (c *conversation) attend() bool {
	th := c.look()
	for i, p := range th.posts {
		if time.Since(c.acted[p.ID]) > 3*time.Second && c.react(p, th.posts[i+1:]) {
			c.acted[p.ID] = time.Now()
		}
	}
	return len(th.check()) == 0
}

func (c *conversation) intent(tag string) reaction {
	if i := slices.IndexFunc(c.sent, func(m message) bool { return m.tag == tag }); i >= 0 {
		return c.sent[i].reaction
	}
	return wait
}

func (c *conversation) react(p simtest.Post, later []simtest.Post) bool {
	if yes, open := button(p, "Allow"); open {
		tag := tagIn(cardTag, shows(p))
		if c.intent(tag) == allow {
			c.locked(func() { c.seen.clicks = append(c.seen.clicks, click{tag, time.Now()}) })
			c.on.Click(c.asker, yes)
			return true
		}
		c.on.Click(c.on.stranger, yes)
		if no, _ := button(p, "Reject"); c.intent(tag) == reject {
			c.on.Click(c.asker, no)
		}
		return true
	}
	stop, running := button(p, "Stop")
	tag := tagIn(beginTag, p.Body)
	if tag == "" && len(later) > 0 { // streamed text has a post of its own
		tag = tagIn(beginTag, later[0].Body)
	}
	switch intent := c.intent(tag); {
	case !running || intent < pressStop:
		return false
	case intent == reactStop && c.acted[p.ID].IsZero():
		c.on.React(c.asker, p.ID, "🛑")
	case intent == writeStop && c.acted[p.ID].IsZero():
		c.on.Reply(c.asker, c.thread, "stop")
	default:
		c.on.Click(c.asker, stop)
	}
	return true
}
