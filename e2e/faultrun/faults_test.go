package faultrun

import (
	"context"
	"math/rand/v2"
	"net/http"
	"syscall"
	"time"

	"chatbot/gateway/discord/discordsim"
	"chatbot/gateway/slack/slacksim"
)

// pastLease is long enough for the other gateways to take over.
const pastLease = 13 * time.Second

type fault struct {
	name    string
	inflict func(*rand.Rand)
}

// wreak inflicts each fault once, in a shuffled order and with a rest of up to
// maxRest before each. It goes round again until ctx ends.
func (s *site) wreak(ctx context.Context, random *rand.Rand, maxRest time.Duration, faults []fault) {
	for round := 0; ctx.Err() == nil && len(faults) > 0; round++ {
		for _, i := range random.Perm(len(faults)) {
			if round > 0 && ctx.Err() != nil {
				return
			}
			time.Sleep(upTo(random, maxRest))
			s.locked(func() { s.timeline = append(s.timeline, time.Now().Format(time.StampMilli)+" "+faults[i].name) })
			s.count("fault: " + faults[i].name)
			faults[i].inflict(random)
		}
	}
}

func upTo(random *rand.Rand, d time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(d)))
}

func pick[T any](random *rand.Rand, from ...T) T { return from[random.IntN(len(from))] }

func (s *site) gatewayFaults() []fault {
	one := func(random *rand.Rand) *replica { return pick(random, s.replicas...) }
	return []fault{
		{"kill -9, back at once", func(r *rand.Rand) { one(r).restart(syscall.SIGKILL, 0) }},
		{"kill -9, back late", func(r *rand.Rand) { one(r).restart(syscall.SIGKILL, pastLease) }},
		{"SIGTERM", func(r *rand.Rand) { one(r).restart(syscall.SIGTERM, 0) }},
		{"SIGSTOP, short", func(r *rand.Rand) { one(r).pause(upTo(r, 9*time.Second)) }},
		{"SIGSTOP, long", func(r *rand.Rand) { one(r).pause(pastLease) }},
	}
}

func (r *replica) pause(d time.Duration) {
	r.signal(syscall.SIGSTOP)
	p := pause{from: time.Now()}
	time.Sleep(d)
	p.agents, p.until = r.agents(), time.Now()
	r.signal(syscall.SIGCONT)
	r.locked(func() { r.seen.pauses = append(r.seen.pauses, p) })
}

// storeFaults must be inflicted by the test's own goroutine.
func (s *site) storeFaults() []fault {
	cut := func(r *replica, d time.Duration) {
		r.relay.Cut()
		time.Sleep(d)
		r.relay.Heal()
	}
	return []fault{
		{"Redis restart", func(r *rand.Rand) {
			s.redis.Master.Kill()
			time.Sleep(upTo(r, 10*time.Second))
			s.redis.Master.Restart()
		}},
		{"Redis failover", func(*rand.Rand) { s.redis.Failover() }},
		{"Redis cut, short", func(r *rand.Rand) { cut(pick(r, s.replicas...), upTo(r, 5*time.Second)) }},
		{"Redis cut, long", func(r *rand.Rand) { cut(pick(r, s.replicas...), pastLease) }},
	}
}

// platformFaults are small and frequent.
func (s *site) platformFaults() []fault {
	fail := func(r *rand.Rand, onSlack slacksim.Fault, onDiscord discordsim.Fault) {
		onSlack.Method, onSlack.Times = pick(r, "chat.postMessage", "chat.postMessage", "chat.update", "chat.delete", "conversations.replies"), 1+r.IntN(6)
		s.slack.Fail(onSlack)
		s.discord.Fail(pick(r, "create", "create", "edit", "delete", "start-thread", "list-messages"), onSlack.Times, onDiscord)
	}
	return []fault{
		{"dropped sockets", func(r *rand.Rand) { pick(r, s.slack.DropSockets, s.discord.Drop, s.discord.DropSessions)() }},
		{"429", func(r *rand.Rand) {
			fail(r, slacksim.Fault{Status: http.StatusTooManyRequests, RetryAfter: time.Second}, discordsim.Fault{RetryAfter: time.Second, Global: r.IntN(4) == 0})
		}},
		{"5xx", func(r *rand.Rand) {
			fail(r, slacksim.Fault{Status: http.StatusServiceUnavailable}, discordsim.Fault{Status: http.StatusBadGateway})
		}},
		{"5xx after the effect", func(r *rand.Rand) {
			fail(r, slacksim.Fault{Status: http.StatusInternalServerError, After: true}, discordsim.Fault{Status: http.StatusBadGateway, AfterEffect: true})
		}},
		{"hang-up after the effect", func(r *rand.Rand) {
			fail(r, slacksim.Fault{Status: slacksim.Hangup, After: true}, discordsim.Fault{Hangup: true, AfterEffect: true})
		}},
		{"lost Redis reply", func(r *rand.Rand) { pick(r, s.replicas...).relay.LoseReply() }},
		{"kill -9 of an agent", func(r *rand.Rand) {
			victim, n := pick(r, s.replicas...), r.Int()
			if agents := victim.agents(); len(agents) > 0 {
				_ = syscall.Kill(agents[n%len(agents)], syscall.SIGKILL)
			}
		}},
	}
}
