// Package acp is a client for version 1 of the Agent Client Protocol.
//
// [Spawn] starts an agent and [Connect] talks to one over a stream. A [Client] opens sessions, a [Session] takes
// one prompt at a time, and the resulting [Turn] delivers its events in the order in which the agent sent them.
// Every method may be called from any goroutine. Some events are a [Question], on which the agent waits. What
// outlasts a turn is read from the session: [Session.Options], [Session.Commands] and [Session.Title].
//
// What the agent did not advertise in its [Capabilities] is refused with [ErrUnsupported] before it is sent, and
// the client advertises only what its [Options] serve. When a context ends, the agent is asked to give up that
// one request; a turn is stopped only by [Turn.Cancel].
//
// The connection outlasts what agents do in practice: bursts, very long lines, junk on standard output, and
// messages of kinds it does not know. A spawned agent ends with its Client, and so does whatever it started.
package acp
