package discord

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/bwmarrin/discordgo"

	"chatbot/gateway"
)

// apiError is an answer other than success or a rate limit. It wraps the
// contract's failure for it, if there is one.
type apiError struct {
	status, code int
	message      string
}

const codeEditsUsedUp = discordgo.ErrCodeMaximumNumberOfEditsToMessagesOlderThanOneHourReached

func (e *apiError) Error() string {
	return fmt.Sprintf("%s (HTTP %d, code %d)", cmp.Or(e.message, http.StatusText(e.status)), e.status, e.code)
}

func (e *apiError) Unwrap() error {
	switch e.code {
	case discordgo.ErrCodeUnknownMessage, codeEditsUsedUp:
		return gateway.ErrPostGone
	case discordgo.ErrCodeUnknownChannel, discordgo.ErrCodeThreadIsLocked, discordgo.ErrCodePerformedOperationOnArchivedThread,
		discordgo.ErrCodeCannotSendMessagesToThisUser, discordgo.ErrCodeMaximumNumberOfActiveThreadsReached:
		return gateway.ErrThreadGone
	case discordgo.ErrCodeCannotExecuteActionOnThisChannelType, discordgo.ErrCodeCannotSendMessagesInVoiceChannel, codeForumNeedsPost:
		return gateway.ErrNotInvited
	case codeForumNeedsTag:
		return gateway.ErrNoThreads
	case codeAutoModContent, codeAutoModTitle:
		return gateway.ErrRefused
	}
	switch {
	case e.status == http.StatusForbidden && e.code != 0: // without a code it is a proxy's page
		return gateway.ErrNotInvited
	case e.status == http.StatusBadRequest, e.status == http.StatusRequestEntityTooLarge:
		return gateway.ErrRefused
	}
	return nil
}

// Codes that discordgo has no name for.
const (
	codeForumNeedsPost = 40058
	codeForumNeedsTag  = 40067
	codeAutoModContent = 200000
	codeAutoModTitle   = 200001
)

// refusal reads an unsuccessful answer.
func refusal(status int, header http.Header, body []byte) error {
	var said struct {
		Code       int
		Message    string
		RetryAfter float64 `json:"retry_after"`
		Global     bool
	}
	// A 429 that is not JSON is a ban on the whole address.
	banned := json.Unmarshal(body, &said) != nil
	if status != http.StatusTooManyRequests || said.Code == codeEditsUsedUp {
		return &apiError{status, said.Code, said.Message}
	}
	return &gateway.RateLimitError{
		RetryAfter: cmp.Or(seconds(said.RetryAfter), headerWait(header, "Retry-After"), time.Minute),
		Global:     said.Global || banned,
	}
}

func apiErrorOf(err error) apiError {
	if e, ok := errors.AsType[*apiError](err); ok {
		return *e
	}
	return apiError{}
}

func codeOf(err error) int   { return apiErrorOf(err).code }
func statusOf(err error) int { return apiErrorOf(err).status }

// refused reports whether Discord turned a call down, and would again. An answer
// without a code is some proxy's, and says nothing about the call.
func refused(err error) bool { return statusOf(err)/100 == 4 && codeOf(err) != 0 }

// limitOf returns the rate limit that err reports, or nil.
func limitOf(err error) *gateway.RateLimitError {
	limit, _ := errors.AsType[*gateway.RateLimitError](err)
	return limit
}
