package acp

import (
	"encoding/json"
	"slices"
)

// SlashCommand is something that the agent does when a prompt starts with "/" and Name. Hint describes its
// arguments, if it takes any.
type SlashCommand struct{ Name, Description, Hint string }

// Commands returns the commands that the agent last announced. Most agents do that shortly after a session
// opens, so at first there may be none. Send one with [Session.PromptAlone].
func (s *Session) Commands() []SlashCommand {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.commands)
}

// Title returns the title that the agent has announced since the session was opened, if any.
func (s *Session) Title() string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.title
}

type commandsUpdate struct {
	AvailableCommands []struct {
		Name, Description string
		Input             struct{ Hint string }
	}
}

func (s *Session) replaceCommands(u commandsUpdate) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.commands = nil
	for _, c := range u.AvailableCommands {
		if c.Name != "" {
			s.commands = append(s.commands, SlashCommand{Name: c.Name, Description: c.Description, Hint: c.Input.Hint})
		}
	}
}

// infoUpdate is partial: a missing title stays, and null clears it.
type infoUpdate struct{ Title json.RawMessage }

func (s *Session) applyInfo(u infoUpdate) {
	var title string
	if json.Unmarshal(u.Title, &title) == nil {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.title = title
	}
}
