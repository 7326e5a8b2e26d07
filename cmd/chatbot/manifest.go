package main

import (
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"chatbot/internal/ids"
)

func manifestCommand() *cobra.Command {
	var o options
	cmd := &cobra.Command{
		Use:       "manifest slack|discord",
		Short:     "Print what is needed to create the app on a platform",
		Example:   "  chatbot manifest slack\n  DISCORD_BOT_TOKEN=… chatbot manifest discord",
		ValidArgs: []string{"slack", "discord"},
		RunE: func(_ *cobra.Command, args []string) error {
			p, ok := platforms[ids.Platform(strings.ToLower(strings.Join(args, " ")))]
			if !ok {
				return errors.New("name one platform: `chatbot manifest slack` or `chatbot manifest discord`")
			}
			text, err := p.manifest(&o)
			if err == nil {
				fmt.Println(strings.TrimSpace(text))
			}
			return err
		},
	}
	o.addConfigFlag(cmd)
	return cmd
}
