package main

import (
	"errors"
	"io"
	"log/slog"
	"strings"

	"github.com/spf13/cobra"

	"chatbot/internal/agents"
	"chatbot/internal/config"
)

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
