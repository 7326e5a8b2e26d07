package conversation

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"chatbot/acp"
	"chatbot/internal/agents"
	"chatbot/internal/view"
	"chatbot/sessions"
)

// ending is why a turn ended other than with an answer. It has two readers: the
// thread gets the reason, and the log the cause.
type ending struct {
	outcome sessions.Outcome
	reason  string
	cause   error
}

func (e *ending) Error() string { return cmp.Or(e.reason, string(e.outcome)) }

var (
	errStopped  = &ending{outcome: sessions.Stopped}
	errShutdown = &ending{outcome: sessions.Interrupted}
	errSwamped  = &ending{outcome: sessions.Refused, reason: "Nothing was run: too many questions are waiting for an agent. Retry in a while."}
	errTooLong  = &ending{outcome: sessions.CutShort, reason: "Stopped: the answer reached the limit of 8 MiB. Ask for less at once."}
)

func refusal(reason string, cause error) error {
	return &ending{outcome: sessions.Refused, reason: reason, cause: cause}
}

func overran(limit time.Duration) error {
	return &ending{outcome: sessions.TimedOut, reason: "Timed out: a turn may take " + view.Duration(limit) + "."}
}

func fellSilent(limit time.Duration) error {
	return &ending{outcome: sessions.TimedOut, reason: "Timed out: the agent sent nothing for " + view.Duration(limit) + "."}
}

// stoppedFor words a stop reason that the gateway did not bring about.
func stoppedFor(reason acp.StopReason) error {
	var words string
	switch reason {
	case acp.StopEndTurn:
		return nil
	case acp.StopMaxTokens:
		words = "The model reached its limit on length. Reply to have it go on."
	case acp.StopMaxTurnRequests:
		words = "The agent reached its limit on steps. Reply to have it go on."
	case acp.StopRefusal:
		words = "The model declined to go on with this."
	case acp.StopCancelled:
		words = "The agent ended the turn early. Reply to tell it what to do instead."
	default:
		words = fmt.Sprintf("The agent stopped, giving the reason “%s”.", view.Line(string(reason), 40))
	}
	return &ending{outcome: sessions.CutShort, reason: words}
}

// failedSaying is a failure in the words of the agent, or of git.
func (s *sitting) failedSaying(lead, words string, cause error) *ending {
	words = s.chatScrubber().With(s.HostPaths).Replace(words)
	return &ending{outcome: sessions.Failed, reason: lead + ": " + view.Line(words, 250), cause: cause}
}

// explain says what happened and what to do next. Nil is an answer.
func (s *sitting) explain(err error, prompted bool, stoppedBy *sessions.Person) (end *ending) {
	defer func() {
		if s.Attended && end.cause != nil && !strings.Contains(end.reason, end.cause.Error()) {
			s.remark("Cause: " + s.Scrubber.Replace(end.cause.Error()))
		}
	}()
	failed := func(reason string) *ending { return &ending{outcome: sessions.Failed, reason: reason, cause: err} }
	var (
		known   *ending
		setting *agents.SettingError
		login   *agents.LoginError
		reply   *acp.Error
		exit    *acp.ExitError
		long    *acp.LineTooLongError
	)
	switch {
	case err == nil:
		return &ending{outcome: sessions.Answered}
	case errors.Is(err, errStopped) && stoppedBy != nil:
		return &ending{outcome: sessions.Stopped, reason: "Stopped by " + view.Name(*stoppedBy) + "."}
	case errors.As(err, &known):
		return known
	case errors.As(err, &setting):
		end = s.failedSaying("Nothing was run, because the agent would not take a setting. Tell the operator", setting.Error(), err)
		end.outcome = sessions.Refused
		return end
	case errors.Is(err, agents.ErrNotReadOnly):
		return &ending{outcome: sessions.Refused, cause: err, reason: "This turn would have to be read-only, which this agent cannot be without a sandbox. Tell the operator."}
	case errors.Is(err, agents.ErrRunsRepoCode):
		end = s.failedSaying("Nothing was run. Tell the operator", err.Error(), err)
		end.outcome = sessions.Refused
		return end
	case errors.As(err, &login):
		return s.failedSaying("The agent is not logged in. The operator can cure that", login.Advice, err)
	case errors.As(err, &reply):
		return s.failedSaying("The agent reported an error", reply.Error(), err)
	case errors.As(err, &long):
		return failed("The agent sent a message too large to read, and was ended. The thread can go on.")
	case errors.As(err, &exit) && !prompted:
		said := errors.New(exit.Stderr)
		if s.record.Session.ID != "" { // it may be quoting earlier turns
			said = agents.WordsError(exit.Stderr)
		}
		err = fmt.Errorf("%w: %w", err, said)
		return failed("The agent would not start (" + exit.Status + "). Tell the operator.")
	case errors.As(err, &exit):
		return failed("The agent crashed (" + exit.Status + "). The thread can go on: it starts again with the next message.")
	case prompted:
		return failed("The connection to the agent broke. The thread can go on.")
	default:
		return failed("The agent could not be made ready for this question. Retry, or tell the operator.")
	}
}
