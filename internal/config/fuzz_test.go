package config

import (
	"testing"
	"time"
)

// FuzzFile holds that whatever is accepted has limits that can be run with.
func FuzzFile(f *testing.F) {
	f.Add("\ufeffState_Dir = '~/state'\r\n[repos.demo]\r\npath = 'src'\r\n[limits]\r\nturn_timeout = '2 H'\r\nrate_factor = 1.5")
	f.Add("access = { users = ['slack:U1', '<@&7>'], chanels = [] }\n[[agents]]\n")
	f.Add("[agents.a]\ncommand = ['./a']\n[agents.a.mcp.m]\nurl = 'https://example.test'\nheaders = { A = '${B}' }")
	f.Add("[limits]\nrate_factor = nan")
	f.Fuzz(func(t *testing.T, text string) {
		c, err := load(t, text, Flags{})
		if err != nil {
			return
		}
		if l := c.Limits; l.MaxAgents < 1 || l.MaxTurnsPerUser < 1 || l.TurnTimeout.Duration <= 0 || !(l.RateFactor > 0) {
			t.Errorf("took the limits %+v", l)
		}
		for name, repo := range c.Repos {
			if _, ok := c.Agents[repo.Agent]; !ok {
				t.Errorf("repo %q has no agent", name)
			}
		}
	})
}

func FuzzDuration(f *testing.F) {
	for _, text := range []string{"90s", "1H 30m", "65535d", "-1h", "1.5d", "1ns"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if d := ParseDuration(text); d != 0 && (d < time.Millisecond || ParseDuration(d.String()) != d) {
			t.Errorf("read %v", d)
		}
	})
}

// FuzzID holds that an id which has been cleaned stays as it is.
func FuzzID(f *testing.F) {
	for _, text := range []string{"Slack:u123 ", "<@U456|bob>", "discord:<@&7>", "“101”", "slack:"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if id, _, err := parsers.Parse(text); err == nil {
			if again, _, err := parsers.Parse(id); again != id || err != nil {
				t.Errorf("%q became %q, %v", id, again, err)
			}
		}
	})
}
