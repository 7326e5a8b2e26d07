package main

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"chatbot/gateway/discord"
	"chatbot/internal/config"
	"chatbot/internal/intake"
	"chatbot/internal/sandbox"
	"chatbot/internal/secret"
	"chatbot/internal/state"
	"chatbot/internal/tasks"
	"chatbot/sessions"
)

// The gateway's secrets.
const (
	slackBotToken   = "SLACK_BOT_TOKEN"
	slackAppToken   = "SLACK_APP_TOKEN"
	discordBotToken = "DISCORD_BOT_TOKEN"
	redisURL        = "REDIS_URL"
	githubToken     = "GITHUB_TOKEN"
)

var secretNames = []string{slackBotToken, slackAppToken, discordBotToken, redisURL, githubToken}

// settings is the config together with the secrets.
type settings struct {
	*config.Config
	secrets map[string]secret.Secret
	tasks   tasks.Set
	// filed is what the secrets file has, even where the environment won.
	filed map[string]secret.Secret
	// private lists the files that no agent may see.
	private []string
}

func (o *options) load() (*settings, error) {
	cfg, err := config.Load(o.Flags)
	if err != nil {
		return nil, err
	}
	s, err := withSecrets(cfg, cfg.File())
	return s, errors.Join(s.loadTasks(), err)
}

func (s *settings) loadTasks() (err error) {
	s.tasks, err = tasks.Load(s.Config, append(intake.Names(nil), discord.Overflow))
	return err
}

// withSecrets returns, even with an error, all that it could read.
func withSecrets(cfg *config.Config, configFile string) (*settings, error) {
	filed, err := secret.ReadFile(config.SecretsFile(configFile), secretNames)
	errs := []error{err, sandbox.Harden()}
	s := &settings{Config: cfg, secrets: map[string]secret.Secret{}, filed: filed}
	files := []string{configFile, config.SecretsFile(configFile), config.SecretsFile(config.UserFile())}
	for _, name := range secretNames {
		value, file, err := secret.Take(name)
		s.secrets[name], files, errs = cmp.Or(value, filed[name]), append(files, file), append(errs, err)
	}
	for _, file := range files {
		if path, err := filepath.Abs(file); file != "" && err == nil {
			s.private = append(s.private, path)
		}
	}
	return s, errors.Join(errs...)
}

func (s *settings) retention() sessions.Retention {
	return sessions.Retention{Transcript: s.Retention.Transcript.Duration, Audit: s.Retention.Audit.Duration}
}

// known lists every secret value that the settings lead to.
func (s *settings) known() []secret.Secret {
	var values []secret.Secret
	for _, secrets := range []map[string]secret.Secret{s.secrets, s.filed} {
		values = slices.Concat(values, slices.Collect(maps.Values(secrets)), state.RedisPasswords(secrets[redisURL]))
	}
	for _, repo := range s.Repos {
		if strings.HasPrefix(repo.URL, "http") && strings.Contains(repo.URL, "@") {
			values = append(values, secret.Secret(repo.URL))
		}
	}
	for _, name := range []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"} {
		if proxy := os.Getenv(name); strings.Contains(proxy, "@") {
			values = append(values, secret.Secret(proxy))
		}
	}
	return values
}

// visit runs a command on the store, whether or not a gateway is running on it.
func (o *options) visit(ctx context.Context, use func(*settings, *sessions.Store, io.Writer) error) error {
	s, err := o.load()
	if err != nil {
		return err
	}
	store, err := state.Visit(ctx, s.StateDir, s.secrets[redisURL], s.retention())
	if err != nil {
		return err
	}
	out := bufio.NewWriter(os.Stdout)
	return errors.Join(use(s, store, out), out.Flush(), store.Close())
}
