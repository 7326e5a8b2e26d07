// Package demoagent is an ACP agent that has no model. It searches its working
// directory for the words of a question, cites what it finds, and asks before it
// writes that down: enough to show a whole turn on a machine with no account.
package demoagent

import (
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"sync"

	sdk "github.com/coder/acp-go-sdk"
)

const (
	modeOption   sdk.SessionConfigId      = "mode"
	askMode      sdk.SessionConfigValueId = "ask"
	readOnlyMode sdk.SessionConfigValueId = "read-only"
)

// Run serves one client until ctx or the input ends. A read of in that is under
// way then is not interrupted.
func Run(ctx context.Context, in io.Reader, out io.Writer) error {
	a := &agent{sessions: map[sdk.SessionId]session{}}
	// The connection starts to read at once, and a prompt needs a.client.
	a.mu.Lock()
	a.client = sdk.NewAgentSideConnection(a, out, in)
	a.client.SetLogger(slog.New(slog.DiscardHandler))
	a.mu.Unlock()
	select {
	case <-a.client.Done():
	case <-ctx.Done():
	}
	return nil
}

type agent struct {
	unsupported

	mu       sync.Mutex // guards all below
	client   *sdk.AgentSideConnection
	sessions map[sdk.SessionId]session
}

type session struct {
	dir  string
	mode sdk.SessionConfigValueId
}

func (s session) options() []sdk.SessionConfigOption {
	option := sdk.NewSessionConfigOptionSelect(s.mode, sdk.SessionConfigSelectOptions{
		Ungrouped: &sdk.SessionConfigSelectOptionsUngrouped{
			{Value: askMode, Name: "Ask before writing"},
			{Value: readOnlyMode, Name: "Never write"},
		},
	})
	option.Select.Id, option.Select.Name, option.Select.Category = modeOption, "Mode", new(sdk.SessionConfigOptionCategoryMode)
	return []sdk.SessionConfigOption{option}
}

func (*agent) Initialize(context.Context, sdk.InitializeRequest) (sdk.InitializeResponse, error) {
	return sdk.InitializeResponse{
		ProtocolVersion: sdk.ProtocolVersionNumber,
		AgentInfo:       &sdk.Implementation{Name: "demo", Title: new("Demo agent (no model)"), Version: "1"},
		AgentCapabilities: sdk.AgentCapabilities{SessionCapabilities: sdk.SessionCapabilities{
			Resume: &sdk.SessionResumeCapabilities{},
			Close:  &sdk.SessionCloseCapabilities{},
		}},
	}, nil
}

func (a *agent) NewSession(_ context.Context, r sdk.NewSessionRequest) (sdk.NewSessionResponse, error) {
	id := sdk.SessionId(rand.Text())
	options, err := a.open(id, r.Cwd)
	return sdk.NewSessionResponse{SessionId: id, ConfigOptions: options}, err
}

// ResumeSession takes any id, since a session remembers nothing.
func (a *agent) ResumeSession(_ context.Context, r sdk.ResumeSessionRequest) (sdk.ResumeSessionResponse, error) {
	options, err := a.open(r.SessionId, r.Cwd)
	return sdk.ResumeSessionResponse{ConfigOptions: options}, err
}

func (a *agent) open(id sdk.SessionId, dir string) ([]sdk.SessionConfigOption, error) {
	if !filepath.IsAbs(dir) {
		return nil, invalid("cwd %q is not an absolute path", dir)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.sessions[id] = session{dir, askMode}
	return a.sessions[id].options(), nil
}

func (a *agent) CloseSession(_ context.Context, r sdk.CloseSessionRequest) (sdk.CloseSessionResponse, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	delete(a.sessions, r.SessionId)
	return sdk.CloseSessionResponse{}, nil
}

func (a *agent) SetSessionConfigOption(_ context.Context, r sdk.SetSessionConfigOptionRequest) (none sdk.SetSessionConfigOptionResponse, err error) {
	set := r.ValueId
	if set == nil || set.ConfigId != modeOption || set.Value != askMode && set.Value != readOnlyMode {
		return none, invalid("the only option is %q, which is %q or %q", modeOption, askMode, readOnlyMode)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	s, ok := a.sessions[set.SessionId]
	if !ok {
		return none, noSession(set.SessionId)
	}
	s.mode = set.Value
	a.sessions[set.SessionId] = s
	return sdk.SetSessionConfigOptionResponse{ConfigOptions: s.options()}, nil
}

func (a *agent) Prompt(ctx context.Context, r sdk.PromptRequest) (sdk.PromptResponse, error) {
	a.mu.Lock()
	s, ok := a.sessions[r.SessionId]
	t := turn{client: a.client, id: r.SessionId, session: s}
	a.mu.Unlock()
	if !ok {
		return sdk.PromptResponse{}, noSession(r.SessionId)
	}
	err := t.run(ctx, question(r.Prompt))
	if ctx.Err() != nil {
		return sdk.PromptResponse{StopReason: sdk.StopReasonCancelled}, nil //nolint:nilerr // ACP has a cancelled turn end without an error
	}
	return sdk.PromptResponse{StopReason: sdk.StopReasonEndTurn}, err
}

// Cancel has nothing to do: the connection ends the context of the prompt.
func (*agent) Cancel(context.Context, sdk.CancelNotification) error { return nil }

func invalid(format string, args ...any) error {
	return sdk.NewInvalidParams(fmt.Sprintf(format, args...))
}

func noSession(id sdk.SessionId) error { return invalid("there is no session %q", id) }

// unsupported refuses the methods that the agent does not advertise.
type unsupported struct{}

func (unsupported) Authenticate(context.Context, sdk.AuthenticateRequest) (sdk.AuthenticateResponse, error) {
	return sdk.AuthenticateResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodAuthenticate)
}

func (unsupported) Logout(context.Context, sdk.LogoutRequest) (sdk.LogoutResponse, error) {
	return sdk.LogoutResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodLogout)
}

func (unsupported) DeleteSession(context.Context, sdk.DeleteSessionRequest) (sdk.DeleteSessionResponse, error) {
	return sdk.DeleteSessionResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionDelete)
}

func (unsupported) ListSessions(context.Context, sdk.ListSessionsRequest) (sdk.ListSessionsResponse, error) {
	return sdk.ListSessionsResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionList)
}

func (unsupported) SetSessionMode(context.Context, sdk.SetSessionModeRequest) (sdk.SetSessionModeResponse, error) {
	return sdk.SetSessionModeResponse{}, sdk.NewMethodNotFound(sdk.AgentMethodSessionSetMode)
}
