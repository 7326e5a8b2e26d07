package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"chatbot/gateway"
	"chatbot/internal/agents"
	"chatbot/internal/config"
	"chatbot/internal/ids"
	"chatbot/internal/progress"
	"chatbot/internal/secret"
)

func (s *Setup) chooseRepo() (err error) {
	if s.Repo == "" {
		if s.Repo = config.CheckoutOf("."); s.Guided {
			s.Repo, err = ask(question{
				title: "Which repository will people ask about?", hint: "A path or a URL. The agent works in clones, never in your checkout.",
				fallback: s.Repo, check: func(text string) error { return second(findRepo(text)) },
			})
		}
	}
	if err != nil {
		return err
	}
	name, err := findRepo(s.Repo)
	if err != nil {
		return fmt.Errorf("--repo: %w", err)
	}
	s.say("✓ Repository: %s", name)
	return nil
}

func findRepo(text string) (name string, err error) {
	cfg, err := config.FromFlags(config.Flags{Repo: text})
	if err != nil {
		return "", unflagged(err)
	}
	for name, repo := range cfg.Repos {
		if info, err := os.Stat(repo.Path); repo.URL == "" && (err != nil || !info.IsDir()) {
			return "", fmt.Errorf("there is no folder %s: give a path, or a URL such as https://github.com/team/app", repo.Path)
		}
		return name, nil
	}
	return "", errors.New("give the path or the URL of a repository")
}

func (s *Setup) chooseAgent() (err error) {
	installed := agents.Installed()
	switch {
	case s.Agent != "":
	case s.Guided:
		s.Agent, err = askAgent(installed)
	case len(installed) > 0:
		s.Agent = installed[0]
	}
	if err != nil {
		return err
	}
	name, err := findAgent(s.Agent)
	switch {
	case err == nil:
		s.say("✓ Agent: %s", name)
	case s.Guided && name == config.DefaultAgent: // it can be installed while the app is made
		s.say("! For now, chatbot %v", err)
	default:
		return err
	}
	return nil
}

func askAgent(installed []string) (string, error) {
	var choices []choice[string]
	for _, name := range installed {
		choices = append(choices, choice[string]{name, name})
	}
	if !slices.Contains(installed, config.DefaultAgent) {
		choices = append(choices, choice[string]{config.DefaultAgent + " (not installed yet)", config.DefaultAgent})
	}
	choices = append(choices, choice[string]{"demo (built in: it only searches, and needs no account)", "demo"}, choice[string]{"Another command", ""})
	name, err := choose("Which agent will answer?", choices)
	if name != "" || err != nil {
		return name, err
	}
	return ask(question{title: "Which command starts it?", hint: "It must speak ACP, as in: my-agent --acp", check: func(text string) error {
		if text == "" {
			return errors.New("type the command, or stop with Ctrl-C")
		}
		return second(findAgent(text))
	}})
}

// findAgent returns its name, even if it cannot run.
func findAgent(text string) (string, error) {
	cfg, err := config.FromFlags(config.Flags{Repo: "https://example.invalid/any", Agent: text})
	if err != nil {
		return "", unflagged(err)
	}
	_, err = agents.Load(cfg, &agents.Host{Attended: true, Scrubber: secret.NewScrubber()})
	return cfg.Repos["any"].Agent, unflagged(err)
}

// unflagged drops the flag that an error blames, since the answer may have come from a form.
func unflagged(err error) error {
	if err == nil || !strings.HasPrefix(err.Error(), "--") {
		return err
	}
	_, cause, _ := strings.Cut(err.Error(), ": ")
	return errors.New(cause)
}

func second(_ string, err error) error { return err }

// choosePlatforms takes, or offers first, those for which there are tokens.
func (s *Setup) choosePlatforms() ([]Platform, error) {
	var held []Platform
	var tokens []string
	offers := [][]Platform{}
	for _, p := range s.Platforms {
		offers, tokens = append(offers, []Platform{p}), append(tokens, strings.Join(p.Tokens, " and "))
		if slices.ContainsFunc(p.Tokens, func(name string) bool { return s.known[name] != "" }) {
			held = append(held, p)
		}
	}
	if !s.Guided && len(held) == 0 {
		return nil, fmt.Errorf("there are no tokens: set %s, or run this in a terminal to be guided", strings.Join(tokens, ", or "))
	}
	if !s.Guided {
		return held, nil
	}
	var choices []choice[int]
	offers = append(offers, s.Platforms)
	for i, offer := range offers {
		if c := (choice[int]{titleOf(offer), i}); c.label == titleOf(held) {
			choices = slices.Insert(choices, 0, c)
		} else {
			choices = append(choices, c)
		}
	}
	i, err := choose("Where will people ask?", choices)
	return offers[i], err
}

func titleOf(platforms []Platform) string {
	var titles []string
	for _, p := range platforms {
		titles = append(titles, p.Title)
	}
	return strings.Join(titles, " and ")
}

// signIn asks for the tokens until they work.
func (s *Setup) signIn(ctx context.Context, p Platform) error {
	if s.Guided && s.known[p.Tokens[0]] == "" {
		s.say("\nMake the %s app:\n\n%s", p.Title, p.Guide())
	}
	for {
		if err := s.askTokens(p); err != nil {
			return err
		}
		if t := p.Tokens; p.Swapped != nil && p.Swapped(string(s.known[t[0]]), string(s.known[t[1]])) {
			s.known[t[0]], s.known[t[1]] = s.known[t[1]], s.known[t[0]]
			s.say("! %s and %s were swapped. Each is saved under its right name.", t[0], t[1])
		}
		done := progress.Show("Signing in to " + p.Title)
		who, invitation, err := p.SignIn(ctx, s.known)
		done()
		if err != nil && (!s.Guided || ctx.Err() != nil) {
			return err
		} else if err != nil {
			s.say("✗ %s", strings.ReplaceAll(err.Error(), "\n", "\n✗ "))
			continue
		}
		for _, name := range p.Tokens {
			s.kept[name] = s.known[name]
		}
		s.invitations = append(s.invitations, invitation)
		s.say("✓ %s: signed in as %s", p.Title, who)
		return nil
	}
}

func (s *Setup) askTokens(p Platform) error {
	if !s.Guided {
		return nil
	}
	for _, name := range p.Tokens {
		q := question{title: "Paste " + name, hint: "It is not shown.", hidden: true, check: func(text string) error {
			if cmp.Or(secret.Clean(text), s.known[name]) == "" {
				return errors.New("paste it, or stop with Ctrl-C")
			}
			return nil
		}}
		if s.known[name] != "" {
			q.hint += " Enter alone keeps the one from before."
		}
		text, err := ask(q)
		if err != nil {
			return err
		}
		s.known[name] = cmp.Or(secret.Clean(text), s.known[name])
	}
	return nil
}

func (s *Setup) choosePeople(chosen []Platform) (config.Access, error) {
	typed := strings.Join(s.Allow, ",")
	if typed == "" && s.Guided {
		hints := []string{"Ids of people, groups or whole channels, with commas between them. Your own is:"}
		for _, p := range chosen {
			hints = append(hints, "in "+p.Title+", under "+p.FindID)
			if p.OtherIDs != "" {
				hints = append(hints, p.OtherIDs)
			}
		}
		var err error
		typed, err = ask(question{title: "Who may use the bot?", hint: strings.Join(hints, "\n"), check: func(text string) error {
			_, err := s.parsePeople(text, chosen)
			return err
		}})
		if err != nil {
			return config.Access{}, err
		}
	}
	access, err := s.parsePeople(typed, chosen)
	if err != nil {
		return access, fmt.Errorf("--allow: %w", err)
	}
	s.say("✓ May ask: %s", strings.Join(slices.Concat(access.Users, access.Channels), ", "))
	return access, nil
}

// pastedID matches one id of a list. A mention's label may hold spaces.
var pastedID = regexp.MustCompile(`(?:\w+:\s*)*(?:<[^>]*>|[^\s,;]+)`)

func (s *Setup) parsePeople(typed string, chosen []Platform) (access config.Access, err error) {
	for _, text := range pastedID.FindAllString(typed, -1) {
		id, kind, err := s.Parsers.Parse(text)
		switch {
		case err != nil:
			return access, err
		case !slices.ContainsFunc(chosen, func(p Platform) bool { return p.Name == ids.PlatformOf(ids.User(id)) }):
			return access, fmt.Errorf("%s is no id of %s", id, titleOf(chosen))
		case kind == gateway.ChannelID:
			access.Channels = append(access.Channels, id)
		default:
			access.Users = append(access.Users, id)
		}
	}
	if len(access.Users)+len(access.Channels) == 0 {
		return access, errors.New("nobody may ask until listed: give at least your own id, which is under " + chosen[0].FindID)
	}
	return access, nil
}
