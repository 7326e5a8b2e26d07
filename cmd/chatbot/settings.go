package main

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"chatbot/gateway/discord"
	"chatbot/internal/agents"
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

// options are the flags that commands share.
type options struct {
	config.Flags
	logLevel, logFormat string
}

func (o *options) addConfigFlag(cmd *cobra.Command) {
	cmd.PersistentFlags().StringVar(&o.Config, "config", "", "the config `file` (default: chatbot.toml here, or else in ~/.config/chatbot)")
}

func (o *options) addAllowFlag(cmd *cobra.Command) {
	cmd.Flags().StringSliceVar(&o.Allow, "allow", nil, "the `id` of someone who may ask, such as slack:U123; repeat it for more")
}

func (o *options) addChoiceFlags(cmd *cobra.Command) {
	o.addConfigFlag(cmd)
	cmd.Flags().StringVar(&o.Repo, "repo", "", "the repository to ask about, as a `path or URL`, in place of the config's")
	cmd.Flags().StringVar(&o.Agent, "agent", "", "the agent, as a `name or command` (default: anvil)")
}

func (o *options) addRunFlags(cmd *cobra.Command) {
	o.addChoiceFlags(cmd)
	cmd.Flags().StringVar(&o.logLevel, "log-level", "info", "the least `level` to log: debug, info, warn or error; debug can include what people and agents wrote")
	cmd.Flags().StringVar(&o.logFormat, "log-format", "text", "the log's `format`: text or json")
}

func (o *options) logger(w io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(o.logLevel)) != nil {
		return nil, errors.New("--log-level: write debug, info, warn or error")
	}
	opts := &slog.HandlerOptions{Level: level}
	if level > slog.LevelDebug {
		opts.ReplaceAttr = withoutContent
	}
	switch strings.ToLower(o.logFormat) {
	case "text":
		return slog.New(slog.NewTextHandler(w, opts)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(w, opts)), nil
	default:
		return nil, errors.New("--log-format: write text or json")
	}
}

// withoutContent keeps agents' own words out of the log, since they may quote people's.
func withoutContent(_ []string, a slog.Attr) slog.Attr {
	if err, ok := a.Value.Any().(error); ok {
		return slog.String(a.Key, agents.WithoutWords(err))
	}
	return a
}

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
