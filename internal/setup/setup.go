// Package setup is `chatbot init`: it finds out or asks what a first config needs,
// and writes that and the secrets file.
package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/kballard/go-shellquote"

	"chatbot/internal/config"
	"chatbot/internal/ids"
	"chatbot/internal/secret"
)

// Secrets are values by the names of their variables.
type Secrets = map[string]secret.Secret

// Platform is what the set-up needs to know of one.
type Platform struct {
	Name  ids.Platform
	Title string
	// Tokens names its secrets.
	Tokens []string
	// Guide tells how to make the app and get those.
	Guide func() string
	// FindID is where people find their own id.
	FindID string
	// OtherIDs, if set, tells how to write the ids that would otherwise pass for a person's.
	OtherIDs string
	// Swapped, if set, reports whether the first two tokens are in each other's place.
	Swapped func(first, second string) bool
	// SignIn tries the tokens. It returns who the bot is, and how to invite it.
	SignIn func(context.Context, Secrets) (who, invitation string, err error)
}

// Setup is one run. A flag that is set answers its question.
type Setup struct {
	config.Flags
	// Force replaces files unasked. Guided says that someone is there to ask.
	Force, Guided bool
	Platforms     []Platform
	Parsers       config.IDParsers
	// Given has every secret's name, with its value in the environment.
	Given Secrets
	Out   io.Writer

	// known is what the secrets file has, and over that what is given.
	known Secrets
	// kept is what the secrets file is to have.
	kept        Secrets
	invitations []string
}

// Run writes nothing until it has every answer.
func (s *Setup) Run(ctx context.Context) error {
	file, err := s.target()
	if err != nil {
		return err
	}
	secrets := config.SecretsFile(file)
	if err := s.mayReplace(file, secrets); err != nil {
		return err
	}
	s.recall(secrets)
	if err := s.chooseRepo(); err != nil {
		return err
	}
	if err := s.chooseAgent(); err != nil {
		return err
	}
	chosen, err := s.choosePlatforms()
	if err != nil {
		return err
	}
	for _, p := range chosen {
		if err := s.signIn(ctx, p); err != nil {
			return err
		}
	}
	access, err := s.choosePeople(chosen)
	if err != nil {
		return err
	}
	text, err := render(config.Flags{Repo: s.Repo, Agent: s.Agent}, access, filepath.Base(secrets))
	if err != nil {
		return err
	}
	if err := write(secrets, secret.Format(s.kept)); err != nil {
		return err
	}
	if err := write(file, text); err != nil {
		return err
	}
	s.conclude(file, secrets)
	return nil
}

func (s *Setup) target() (string, error) {
	if _, err := os.UserHomeDir(); err != nil && s.Config == "" && os.Getenv("XDG_CONFIG_HOME") == "" {
		return "", errors.New("there is no home directory to keep the config in: name a file with --config")
	}
	file, err := config.Find(config.Flags{Config: cmp.Or(s.Config, config.UserFile())})
	if err == nil {
		file, err = filepath.Abs(file)
	}
	if info, err := os.Stat(file); err == nil && info.IsDir() {
		return "", fmt.Errorf("--config: %s is a folder: name a file in it, such as chatbot.toml", file)
	}
	if checkout := config.CheckoutOf(filepath.Dir(file)); checkout != "" {
		return "", fmt.Errorf("%s is in the git checkout %s, where the secrets beside it could be committed: name a file elsewhere with --config", file, checkout)
	}
	return file, err
}

func (s *Setup) mayReplace(files ...string) error {
	i := slices.IndexFunc(files, func(file string) bool {
		_, err := os.Lstat(file)
		return err == nil
	})
	if i < 0 || s.Force {
		return nil
	}
	if !s.Guided {
		return fmt.Errorf("%s is there already: edit it, or add --force to replace it", files[i])
	}
	replace, err := choose(files[i]+" is there already.", []choice[bool]{{"Keep it, and stop", false}, {"Replace it, and the tokens beside it", true}})
	if err == nil && !replace {
		return errStopped
	}
	return err
}

// recall keeps what an earlier secrets file has besides tokens, such as REDIS_URL.
// Of the environment only tokens are saved: the rest may be there for other programs.
func (s *Setup) recall(file string) {
	s.kept, _ = secret.ReadFile(file, slices.Collect(maps.Keys(s.Given))) // its faults end with it
	s.known = Secrets{}
	for _, p := range s.Platforms {
		for _, name := range p.Tokens {
			s.known[name] = cmp.Or(s.Given[name], s.kept[name])
			delete(s.kept, name)
		}
	}
}

func (s *Setup) conclude(file, secrets string) {
	s.say("✓ Wrote %s\n✓ Wrote %s, which only you can read\n", file, secrets)
	for name, value := range s.kept {
		if given := s.Given[name]; given != "" && given != value {
			s.say("! %s in this environment differs, and would win: unset it.\n", name)
		}
	}
	var flag string
	if found, _ := config.Find(config.Flags{}); found != file {
		flag = " --config " + shellquote.Join(file)
	}
	for _, invitation := range s.invitations {
		s.say("%s\n", invitation)
	}
	s.say("Check it all, and start:\n\n  chatbot doctor%s\n  chatbot serve%[1]s", flag)
}

func (s *Setup) say(format string, args ...any) { fmt.Fprintf(s.Out, format+"\n", args...) }
