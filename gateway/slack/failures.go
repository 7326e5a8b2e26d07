package slack

import (
	"errors"
	"fmt"

	slackapi "github.com/slack-go/slack"

	"chatbot/gateway"
)

// codeOf is the "error" field of a failed call, or "".
func codeOf(err error) string {
	response, _ := errors.AsType[slackapi.SlackErrorResponse](err)
	return response.Err
}

// failure puts the error of an operation in the contract's terms. It keeps nil.
func failure(operation string, err error) error {
	if err == nil {
		return nil
	}
	if limit, ok := errors.AsType[*slackapi.RateLimitedError](err); ok {
		err = &gateway.RateLimitError{RetryAfter: limit.RetryAfter}
	} else if certain := certainFailure(codeOf(err)); certain != nil {
		err = fmt.Errorf("%w: %w", certain, err)
	} else if fault := botToken.blame(err); fault != nil {
		err = fault
	}
	return fmt.Errorf("slack: %s: %w", operation, err)
}

// certainFailure is nil for a code after which a write may have happened, or may yet succeed.
func certainFailure(code string) error {
	switch code {
	case "not_in_channel", "channel_not_found", "no_permission", "access_denied", "ekm_access_denied",
		"team_access_not_granted", "messages_tab_disabled", "posting_to_channel_denied", "restricted_action",
		"restricted_action_read_only_channel", "restricted_action_thread_only_channel":
		return gateway.ErrNotInvited
	case "is_archived", "is_inactive", "thread_not_found", "cannot_reply_to_message",
		"restricted_action_thread_locked", "restricted_action_non_threadable_channel":
		return gateway.ErrThreadGone
	case "message_not_found", "cant_update_message", "cant_delete_message", "edit_window_closed",
		"compliance_exports_prevent_deletion", "block_mismatch":
		return gateway.ErrPostGone
	case "message_not_in_streaming_state", "stopped_by_user":
		return gateway.ErrStreamEnded
	case "msg_too_long", "msg_blocks_too_long", "msg_blocks_too_many", "no_text", "invalid_blocks",
		"invalid_blocks_format", "invalid_arguments", "invalid_metadata_format", "invalid_metadata_schema",
		"metadata_too_large", "message_limit_exceeded", "slack_connect_blocked_file_type",
		"slack_connect_file_link_sharing_blocked", "slack_connect_file_upload_sharing_blocked",
		"file_uploads_disabled", "file_uploads_except_images_disabled", "file_upload_size_restricted",
		"file_type_not_allowed", "storage_limit_reached":
		return gateway.ErrRefused
	}
	return nil
}
